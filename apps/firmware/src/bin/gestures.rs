//! Tells gestures apart with an int8 network, straight from an accelerometer's 16-bit readings.

#![no_std]
#![no_main]

use picnn_core::{Tensor, class_of};
use picnn_firmware::{gesture, report};

picnn_core::model!(struct Gestures = "../../models/gestures.picnn");

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut ARENA: [f32; Gestures::ARENA] = [0.0; Gestures::ARENA];
    let mut model = Gestures::runner(ARENA);
    let mut readings = Gestures::sample::<i16>();
    let mut scores = Tensor::<{ Gestures::OUTPUTS }>::new();
    let mut random = fastrand::Rng::with_seed(2);
    let right = gesture::NAMES.iter().cycle().take(100).filter(|name| {
        for (step, acceleration) in gesture::perform(name, &mut random).enumerate() {
            for (axis, value) in acceleration.into_iter().enumerate() {
                readings[[0, step, axis]] = value;
            }
        }
        model.predict_into(&readings, &mut scores).unwrap();
        Gestures::FILE.class_names().nth(class_of(scores.values())) == Some(name)
    });
    report(right.count(), 100, 95)
}
