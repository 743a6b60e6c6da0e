//! A network file.

#![no_main]

use picnn_std::Network;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(network) = text.parse::<Network>() {
        assert_eq!(network.to_string().parse::<Network>().unwrap(), network);
        picnn_fuzz::use_network(network);
    }
});
