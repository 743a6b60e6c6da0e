//! Other systems have no pins to switch off and no camera program to stop.

use std::process::Command;

use anyhow::Result;

pub fn on_signals(
    _lock_pins_off: impl Fn(bool),
    _set_suspended: impl Fn(bool),
    _stop: impl Fn(u8),
) -> Result<()> {
    Ok(())
}

pub fn kill_with_parent(_: &mut Command) {}

pub fn lower_thread_priority() {}

pub fn stdin_is_file() -> bool {
    std::fs::metadata("/dev/stdin").is_ok_and(|metadata| metadata.is_file())
}

pub fn host_name() -> String {
    "localhost".into()
}
