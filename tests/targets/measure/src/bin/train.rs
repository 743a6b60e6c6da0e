//! One step of momentum SGD on one sample, and then that sample's outputs.

#![no_std]
#![no_main]

use core::hint::black_box;

use picnn_core::{Cost, Error, FixedPlan, Job, Lesson, ModelFile, Runner, Sample, Sgd, Target};
use picnn_measure::{finish, measure, sample};

static SAMPLE: &[u8] = sample!();
const CLASS: u32 = 1;
const FILE: ModelFile = picnn_core::include_model!(concat!(env!("PICNN_CASE"), "/model.picnn"));
static PLAN: FixedPlan<{ FILE.layer_count() }> = FILE.plan(Job::train());

fn step(theta: &mut [f32], velocity: &mut [f32], arena: &mut [f32]) -> Result<(), Error> {
    let mut runner = Runner::new(&PLAN, theta, arena)?.scaling(FILE.scaling()?);
    let lesson = Lesson { cost: Cost::CrossEntropy, weight: 1.0, noise: 0 };
    runner.load([Sample::Bytes(black_box(SAMPLE))])?.learn([Target::Class(CLASS)], lesson, velocity)?;
    Sgd::step_in_place(theta, velocity, 0.01, 0.9);
    Ok(())
}

fn run(theta: &mut [f32], velocity: &mut [f32], arena: &mut [f32]) -> Result<(), Error> {
    theta.copy_from_slice(FILE.theta()?);
    let mut result = Ok(());
    measure(&mut || result = step(theta, velocity, arena));
    result?;
    finish(Runner::new(&PLAN, theta, arena)?.scaling(FILE.scaling()?).predict(SAMPLE)?)
}

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut THETA: [f32; PLAN.parameters()] = [0.0; PLAN.parameters()];
    static mut VELOCITY: [f32; PLAN.parameters()] = [0.0; PLAN.parameters()];
    static mut ARENA: [f32; PLAN.arena_len()] = [0.0; PLAN.arena_len()];
    run(THETA, VELOCITY, ARENA).ok();
    panic!()
}
