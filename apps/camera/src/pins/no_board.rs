//! Only Linux has pins.

use anyhow::{Result, bail};

use super::bank::Driver;
use super::servo::Pulses;
use crate::wiring::Wiring;

const NO_PI: &str = "--gpio needs a Raspberry Pi; add --dry-run";

pub fn open(_: &Wiring, _active_low: bool) -> Result<Driver> {
    bail!(NO_PI)
}

pub fn open_servo(_number: u8) -> Result<Pulses> {
    bail!(NO_PI)
}
