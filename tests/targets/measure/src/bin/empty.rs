//! All but picnn: what the other programs' code is measured against.

#![no_std]
#![no_main]

#[cortex_m_rt::entry]
fn main() -> ! {
    picnn_measure::measure(&mut || _ = core::hint::black_box(picnn_measure::sample!()));
    picnn_measure::finish(&[0.0])
}
