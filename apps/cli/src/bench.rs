//! `picnn bench`: the library's public calls, timed on random samples.

use std::hint::black_box;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use picnn_std::core::{MAX_LANES, MAX_VALUES, lanes};
use picnn_std::{Example, Learner, Model, Sample, Setup, Sgd, Target};
use serde_json::json;

use crate::output::{Output, count};
use crate::source;

#[derive(clap::Args)]
pub struct Bench {
    /// A model, a network file, or one of paper, figure1, lenet, convnet, colour and mobile
    #[arg(value_name = "MODEL|NET")]
    source: PathBuf,
    /// Samples in each training step
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = clap::value_parser!(u32).range(1..))]
    batch: u32,
    /// Run exactly N inferences on one thread, untimed, for instruction counters
    #[arg(long, value_name = "N")]
    repeat: Option<u64>,
    /// Run exactly N training steps on one thread, untimed
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
}

/// The median time of a call, in seconds. Calls are timed in runs, so that the clock's cost is lost in them.
fn median_time(budget: Duration, mut call: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut time = |calls: u32| {
        let start = Instant::now();
        (0..calls).try_for_each(|_| call()).map(|()| start.elapsed())
    };
    let mut calls = 1;
    while time(calls)? < budget / 100 {
        calls *= 2;
    }
    let (start, mut times) = (Instant::now(), vec![]);
    while times.len() < 3 || start.elapsed() < budget {
        times.push(time(calls)?);
    }
    times.sort();
    Ok(times[times.len() / 2].as_secs_f64() / f64::from(calls))
}

fn random_values(count: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..count).map(|_| random.f32()).collect()
}

impl Bench {
    pub fn only_counts(&self) -> bool {
        self.repeat.is_some() || self.steps.is_some()
    }

    pub fn run(self, out: &mut Output) -> Result<()> {
        let model = source::model_or_network(&self.source)?;
        let (sample, mut outputs) = (random_values(model.input().size()), vec![]);
        // An int8 model is given bytes, as a camera would give it.
        let pixels: Vec<u8> = sample.iter().map(|value| (value * 256.0) as u8).collect();
        let sample = if model.is_quantized() { Sample::Bytes(&pixels) } else { Sample::Floats(&sample) };
        let mut infer = || Ok(model.predict_into(black_box(sample), black_box(&mut outputs))?);
        if self.only_counts() {
            (0..self.repeat.unwrap_or(0)).try_for_each(|_| infer())?;
            if let Some(steps) = self.steps {
                self.with_steps(&model, |step| (0..steps).try_for_each(|_| step()))?;
            }
            return Ok(());
        }
        let infer_us = 1e6 * median_time(Duration::from_millis(500), infer)?;
        let step_time = |step: &mut dyn FnMut() -> Result<()>| median_time(Duration::from_secs(1), step);
        let learns = !model.plan().trainable().is_empty();
        let rate = learns
            .then(|| self.with_steps(&model, step_time))
            .transpose()?
            .map(|seconds| f64::from(self.batch) / seconds);
        let vectors = match lanes(MAX_LANES) {
            16 => "AVX-512",
            8 => "AVX2",
            4 => "NEON",
            _ => "none",
        };
        let json = json!({ "infer_us": infer_us, "train_samples_per_s": rate, "batch": self.batch, "vectors": vectors });
        out.result(json, || {
            let line =
                |rate| format!("training   {} samples/s in batches of {}\n", count(rate as u64), self.batch);
            format!(
                "inference  {infer_us:.2} µs a sample\n{}vectors    {vectors}",
                rate.map_or(String::new(), line)
            )
        })
    }

    /// Lends `measure` a training step. Labels change every step, so that the batch is never learned: its
    /// gradients would fade to zeros, which are skipped.
    fn with_steps<R>(
        &self,
        model: &Model,
        measure: impl FnOnce(&mut dyn FnMut() -> Result<()>) -> Result<R>,
    ) -> Result<R> {
        let (batch, len) = (self.batch as usize, model.input().size());
        ensure!(
            batch.saturating_mul(len) <= MAX_VALUES,
            "a batch of {batch} has more than {MAX_VALUES} values: use a smaller --batch"
        );
        let (values, mut random) = (random_values(batch * len), fastrand::Rng::with_seed(2));
        let mut examples: Vec<Example> =
            values.chunks(len).map(|sample| (Sample::Floats(sample), Target::Class(0))).collect();
        let mut learner = Learner::new(model.clone(), Sgd::new(0.9), Setup::new(batch))?;
        measure(&mut || {
            examples
                .iter_mut()
                .for_each(|(_, target)| *target = Target::Class(random.u32(..model.outputs().max(2) as u32)));
            Ok(learner.step(&examples, 1e-4).map(drop)?)
        })
    }
}
