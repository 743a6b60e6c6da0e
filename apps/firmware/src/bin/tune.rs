//! Teaches the int8 digit model, which stays in flash, a new question: odd or even? The result is written
//! out as a model file, then loaded again as an update would be.

#![no_std]
#![no_main]

use picnn_core::{
    Contents, Cost, Error, FixedPlan, Job, Layer, Lesson, ModelFile, Runner, Sgd, Step, Target, class_of,
};
use picnn_firmware::{camera, report, send};

const BODY: ModelFile = picnn_core::include_model!("../../models/digits.picnn");
const COUNT: usize = BODY.layer_count();
const LAYERS: [Layer; COUNT] = BODY.with_head(Layer::dense(2).softmax());
static PLAN: FixedPlan<COUNT> = FixedPlan::new(BODY.input(), &LAYERS, Job::train());

fn train(head: &mut [f32], velocity: &mut [f32], arena: &mut [f32]) -> Result<(), Error> {
    PLAN.initialise_head(1, head)?;
    let lesson = Lesson { cost: Cost::CrossEntropy, weight: 1.0, noise: 0 };
    for (pixels, digit) in camera::training_digits().take(500) {
        let mut runner = Runner::with_head(&PLAN, BODY.theta()?, head, arena)?;
        runner.load([pixels.into()])?.learn([Target::Class(u32::from(digit % 2))], lesson, velocity)?;
        Sgd::step_in_place(head, velocity, 0.0005, 0.9);
    }
    Ok(())
}

/// `storage` stands for a page of flash or an SD card.
fn save(head: &[f32], storage: &mut [u8]) -> Result<usize, Error> {
    let (scaling, pictures, mut len) = (BODY.scaling()?, BODY.pictures(), 0);
    let model = Contents {
        input: BODY.input(),
        layers: &LAYERS,
        theta: head,
        scaling,
        pictures,
        class_names: &["even", "odd"],
        column_names: &[],
    };
    model.write_with_body(&BODY.theta()?[..PLAN.trainable().start], |bytes| {
        storage[len..][..bytes.len()].copy_from_slice(bytes);
        len += bytes.len();
    });
    Ok(len)
}

/// How many test digits the model in `bytes` gets right. Whatever the bytes are, it does not panic.
fn test(bytes: &[u8], steps: &mut [Step], arena: &mut [f32]) -> Result<usize, Error> {
    let file = ModelFile::parse(bytes)?;
    let plan = file.plan_within(steps, Job::infer())?;
    let mut runner = file.runner(&plan, arena)?;
    Ok(camera::a_few_digits()
        .filter(|&(pixels, digit)| runner.predict(pixels).map(class_of) == Ok((digit % 2).into()))
        .count())
}

#[repr(align(4))]
struct Storage([u8; BODY.byte_len()]);

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut HEAD: [f32; PLAN.head_len()] = [0.0; PLAN.head_len()];
    static mut VELOCITY: [f32; PLAN.head_len()] = [0.0; PLAN.head_len()];
    static mut ARENA: [f32; PLAN.arena_len()] = [0.0; PLAN.arena_len()];
    static mut STORAGE: Storage = Storage([0; BODY.byte_len()]);
    static mut STEPS: [Step; 16] = [Step::EMPTY; 16];
    train(HEAD, VELOCITY, ARENA).unwrap();
    let len = save(HEAD, &mut STORAGE.0).unwrap();
    send(c"tuned.picnn", |sink| sink(&STORAGE.0[..len]));
    report(test(&STORAGE.0, STEPS, ARENA).unwrap(), camera::a_few_digits().len(), 92)
}
