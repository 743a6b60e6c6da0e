//! Trains the PiCNN report's network from scratch, in 256 KB of RAM, and sends it to the host.

#![no_std]
#![no_main]

use picnn_core::{
    Contents, Cost, Error, FixedPlan, Job, Layer, Lesson, Pictures, Runner, Scaling, Sgd, Shape, Target,
    class_of,
};
use picnn_firmware::{camera, hprintln, report, send};

const LAYERS: [Layer; 4] =
    [Layer::conv(3, 3).relu(), Layer::max_pool(2), Layer::dense(50).tanh(), Layer::dense(10).softmax()];
static PLAN: FixedPlan<4> = FixedPlan::new(Shape::new(28, 28, 1), &LAYERS, Job::train());
const SCALING: Scaling = Scaling(&[[1.0 / 255.0, 0.0]]);
const BATCH: usize = 10;

fn train_epoch(theta: &mut [f32], velocity: &mut [f32], arena: &mut [f32]) -> Result<(), Error> {
    let lesson = Lesson { cost: Cost::CrossEntropy, weight: 1.0 / BATCH as f32, noise: 0 };
    for ((pixels, digit), count) in camera::training_digits().zip(1_usize..) {
        let mut runner = Runner::new(&PLAN, theta, arena)?.scaling(SCALING);
        runner.load([pixels.into()])?.learn([Target::Class(digit.into())], lesson, velocity)?;
        if count.is_multiple_of(BATCH) {
            Sgd::step_in_place(theta, velocity, 0.02, 0.9);
        }
    }
    Ok(())
}

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut THETA: [f32; PLAN.parameters()] = [0.0; PLAN.parameters()];
    static mut VELOCITY: [f32; PLAN.parameters()] = [0.0; PLAN.parameters()];
    static mut ARENA: [f32; PLAN.arena_len()] = [0.0; PLAN.arena_len()];
    PLAN.initialise(1, THETA).unwrap();
    let (total, mut right) = (camera::test_digits().len(), 0);
    for epoch in 1..=2 {
        train_epoch(THETA, VELOCITY, ARENA).unwrap();
        let mut runner = Runner::new(&PLAN, THETA, ARENA).unwrap().scaling(SCALING);
        right = camera::test_digits()
            .filter(|&(pixels, digit)| runner.predict(pixels).map(class_of) == Ok(digit.into()))
            .count();
        hprintln!("epoch {}: {} of {} test digits", epoch, right, total);
    }
    let class_names = &["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"];
    let model = Contents {
        input: PLAN.input(),
        layers: &LAYERS,
        theta: THETA,
        scaling: SCALING,
        pictures: Pictures::OnDark,
        class_names,
        column_names: &[],
    };
    send(c"learned.picnn", |sink| model.write(sink));
    report(right, total, 90)
}
