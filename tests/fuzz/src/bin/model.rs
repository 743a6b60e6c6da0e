//! A `.picnn` file. Its length and checksum are put right, so that the fuzzer gets past them.

#![no_main]

use picnn_std::core::ModelFile;
use picnn_std::{Model, Network};

static CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(Model::from_bytes(bytes));
    let (mut bytes, len) = (bytes.to_vec(), bytes.len() as u32);
    if len >= 20 {
        bytes[16..20].copy_from_slice(&len.to_le_bytes());
        let checksum = CRC.checksum(&bytes[16..]);
        bytes[12..16].copy_from_slice(&checksum.to_le_bytes());
    }
    match (Model::from_bytes(&bytes), ModelFile::parse(&bytes)) {
        (Ok(model), _) => picnn_fuzz::use_model(model),
        // Most changes to a layer change the length of θ.
        (_, Ok(file)) => {
            picnn_fuzz::use_network(file.layers().fold(Network::new(file.input()), Network::then))
        }
        _ => {}
    }
});
