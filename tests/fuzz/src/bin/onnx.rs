//! An ONNX model.

#![no_main]

libfuzzer_sys::fuzz_target!(|contents: &[u8]| {
    if let Ok(model) = picnn_std::Model::from_onnx(contents) {
        picnn_fuzz::use_model(model);
    }
});
