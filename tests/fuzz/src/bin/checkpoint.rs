//! A checkpoint of the run in tests/fixtures, which is then resumed. Its checksum is put right.

#![no_main]

#[expect(dead_code, reason = "only the first of its runs is resumed here")]
#[path = "../../../suite/old_run.rs"]
mod old_run;

use std::sync::LazyLock;

use picnn_std::Model;

static MODEL: LazyLock<Model> = LazyLock::new(|| old_run::network().build(1).unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let contents = &bytes[..bytes.len().saturating_sub(8)];
    let checksum = twox_hash::XxHash64::oneshot(0, contents).to_le_bytes();
    let path = picnn_fuzz::file("checkpoint", &[contents, &checksum].concat());
    drop(old_run::trainer().checkpoint(path).resume(true).fit(&mut MODEL.clone(), &old_run::data()));
});
