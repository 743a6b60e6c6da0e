//! A model in XML.

#![no_main]

libfuzzer_sys::fuzz_target!(|contents: &str| {
    if let Ok(model) = picnn_std::Model::from_xml(contents) {
        picnn_fuzz::use_model(model);
    }
});
