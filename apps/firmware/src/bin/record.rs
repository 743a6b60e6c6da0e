//! Writes labelled gestures as CSV, for `picnn train`.

#![no_std]
#![no_main]

use picnn_firmware::{exit, gesture, hprint, hprintln};

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut random = fastrand::Rng::with_seed(1);
    for name in gesture::NAMES.iter().cycle().take(600) {
        hprint!("{}", name);
        gesture::perform(name, &mut random).for_each(|[x, y, z]| hprint!(",{},{},{}", x, y, z));
        hprintln!();
    }
    exit(true)
}
