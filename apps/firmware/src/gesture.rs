//! Made-up movements, in place of an accelerometer.

use core::f32::consts::TAU;

use fastrand::Rng;
use libm::{cosf, expf, sinf};

/// The gestures.
pub const NAMES: [&str; 4] = ["circle", "rest", "shake", "tap"];

/// Readings in a gesture: about a second's.
pub const STEPS: usize = 64;

/// One of [`NAMES`], at a random strength, speed and tilt: x, y and z for each step, in thousandths of g.
pub fn perform(name: &str, random: &mut Rng) -> impl Iterator<Item = [i16; 3]> {
    let mut between = move |low: f32, high: f32| low + (high - low) * random.f32();
    let (strength, speed, start) = (between(300.0, 1200.0), between(0.7, 1.4), between(0.15, 0.85));
    let gravity = [between(-300.0, 300.0), between(-300.0, 300.0), between(850.0, 1000.0)];
    (0..STEPS).map(move |step| {
        let time = step as f32 / STEPS as f32 - start;
        let movement = match name {
            "circle" => [cosf(TAU * speed * time), sinf(TAU * speed * time), 0.0],
            "shake" => [sinf(5.0 * TAU * speed * time), 0.0, 0.0],
            "tap" if time > 0.0 => [0.0, 0.0, expf(-25.0 * time) * cosf(12.0 * TAU * speed * time)],
            _ => [0.0; 3],
        };
        core::array::from_fn(|axis| (gravity[axis] + strength * movement[axis] + between(-60.0, 60.0)) as i16)
    })
}
