//! Reads handwritten digits with an int8 LeNet.

#![no_std]
#![no_main]

use picnn_core::class_of;
use picnn_firmware::{camera, report};

picnn_core::model!(struct Digits = "../../models/digits.picnn");

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut ARENA: [f32; Digits::ARENA] = [0.0; Digits::ARENA];
    let mut model = Digits::runner(ARENA);
    let right = camera::a_few_digits()
        .filter(|&(pixels, digit)| model.predict(pixels).map(class_of) == Ok(digit.into()));
    report(right.count(), camera::a_few_digits().len(), 93)
}
