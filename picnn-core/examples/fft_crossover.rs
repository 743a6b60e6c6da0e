//! Times convolution directly and through the FFT as its kernel grows, and shows what `auto` chooses.
//!
//! `cargo run --release -p picnn-core --example fft_crossover`

use std::time::{Duration, Instant};

use picnn_core::{
    Cost, Error, FixedPlan, Job, Layer, Lesson, MAX_LANES, Method, Runner, Sample, Shape, Target, lanes,
};

/// The least time of a pass, in microseconds a sample. A training pass includes packing its new weights.
fn time(plan: &FixedPlan<1>) -> Result<f64, Error> {
    let (job, mut theta, mut arena) = (plan.job(), vec![0.0; plan.parameters()], vec![0.0; plan.arena_len()]);
    plan.initialise(1, &mut theta)?;
    let (x, mut gradient) = (vec![0.5; plan.input().size()], theta.clone());
    let (samples, lesson) =
        (vec![Sample::Floats(&x); job.samples], Lesson { cost: Cost::Mse, weight: 1.0, noise: 0 });
    let (began, mut least) = (Instant::now(), Duration::MAX);
    while began.elapsed() < Duration::from_millis(40) {
        let mut start = Instant::now();
        let mut runner = Runner::new(plan, &theta, &mut arena)?;
        if job.training {
            runner.load(samples.clone())?.learn(
                vec![Target::Class(0); job.samples],
                lesson,
                &mut gradient,
            )?;
        } else {
            start = Instant::now();
            runner.predict(samples[0])?;
        }
        least = least.min(start.elapsed());
    }
    Ok(least.as_secs_f64() * 1e6 / job.samples as f64)
}

fn main() -> Result<(), Error> {
    let cases: [(Shape, usize, &[usize]); 3] = [
        (Shape::new(64, 64, 1), 1, &[3, 5, 7, 11, 15, 21, 31]),
        (Shape::new(64, 64, 8), 8, &[3, 5, 7, 11, 15, 21, 31]),
        (Shape::new(1, 2048, 8), 16, &[8, 16, 32, 64, 128, 256, 512]),
    ];
    println!("Direct time over FFT time, by kernel. A star marks where `auto` takes the FFT.");
    for (input, maps, kernels) in cases {
        for job in [Job::infer(), Job::train().samples(8)]
            .into_iter()
            .flat_map(|job| [job.lanes(1), job.lanes(lanes(MAX_LANES))])
        {
            print!(
                "{input} to {maps} maps, {}, {:2} lanes:",
                if job.training { "train" } else { "infer" },
                job.lanes
            );
            for &kernel in kernels {
                let layer = Layer::conv_rect(maps, [kernel.min(input.rows), kernel]);
                let plan = |method| FixedPlan::try_new(input, &[layer.method(method)], job);
                let (auto, direct, fft) = (plan(Method::Auto)?, plan(Method::Direct)?, plan(Method::Fft)?);
                let star = if auto.packed_len() == fft.packed_len() { "*" } else { " " };
                print!("  {kernel}: {:5.2}{star}", time(&direct)? / time(&fft)?);
            }
            println!();
        }
    }
    Ok(())
}
