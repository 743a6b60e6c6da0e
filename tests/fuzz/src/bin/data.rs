//! Two bytes of options, then a file of samples: CSV, IDX or `.npy`. A file of labels may follow `@@@@`.

#![no_main]

use picnn_fuzz::{file, use_data};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, files)) = bytes.split_first_chunk() else { return };
    match files.windows(4).position(|four| four == b"@@@@") {
        Some(end) => use_data(file("first", &files[..end]), Some(file("second", &files[end + 4..])), choice),
        None => use_data(file("first", files), None, choice),
    }
});
