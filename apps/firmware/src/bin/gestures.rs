//! Tells gestures apart with an int8 network, straight from an accelerometer's 16-bit readings.

#![no_std]
#![no_main]

use picnn_core::class_of;
use picnn_firmware::{gesture, report};

picnn_core::model!(struct Gestures = "../../models/gestures.picnn");

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut ARENA: [f32; Gestures::ARENA] = [0.0; Gestures::ARENA];
    let (mut model, mut random) = (Gestures::runner(ARENA), fastrand::Rng::with_seed(2));
    let right = gesture::NAMES.iter().cycle().take(100).filter(|name| {
        let scores = model.predict(gesture::perform(name, &mut random).as_flattened()).unwrap();
        Gestures::FILE.class_names().nth(class_of(scores)) == Some(name)
    });
    report(right.count(), 100, 95)
}
