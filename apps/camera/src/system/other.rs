//! Other systems have no pins to switch off and no camera program to stop.

use std::process::Command;

use anyhow::Result;

pub fn on_signals(_lock_pins_off: impl Fn(bool), _stop: impl Fn(u8)) -> Result<()> {
    Ok(())
}

pub fn tie_to_this_process(_: &mut Command) {}

pub fn yield_to_other_threads() {}

pub fn stdin_is_file() -> bool {
    std::fs::metadata("/dev/stdin").is_ok_and(|facts| facts.is_file())
}

pub fn host_name() -> String {
    "localhost".into()
}
