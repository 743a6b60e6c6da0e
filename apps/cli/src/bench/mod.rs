//! `picnn bench`: the library's public calls, timed on random samples.

mod layers;

use std::hint::black_box;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use picnn_std::core::{MAX_LANES, MAX_VALUES, lanes};
use picnn_std::{
    Adam, Advice, Dataset, Error, Example, Learner, Model, Optimizer, Sample, Setup, Sgd, Target,
};
use serde_json::json;

use crate::output::{Output, count};
use crate::precision::Precision;
use crate::source;

#[derive(clap::Args)]
pub struct Bench {
    /// A model, a network file, or one of paper, figure1, lenet, convnet, colour and mobile
    #[arg(value_name = "MODEL|NET")]
    source: PathBuf,
    #[command(flatten)]
    sides: source::OpenSides,
    #[command(flatten)]
    precision: Precision,
    /// Samples in each training step, and in each call of batch prediction
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = clap::value_parser!(u32).range(1..))]
    batch: u32,
    /// Time only this
    #[arg(long, value_name = "WHAT")]
    only: Option<Work>,
    /// What training uses
    #[arg(long, value_name = "NAME", default_value = "sgd", alias = "optimiser")]
    optimizer: OptimizerName,
    /// Change each training sample at random, as `train --augment` does
    #[arg(long)]
    augment: bool,
    /// How long each timing takes
    #[arg(long, value_name = "X", default_value = "0.5", value_parser = seconds)]
    seconds: Duration,
    /// Time each layer of one inference instead, on one thread
    #[arg(long, conflicts_with_all = ["only", "repeat", "steps"])]
    layers: bool,
    /// Run exactly N inferences on one thread, untimed, for instruction counters
    #[arg(long, value_name = "N")]
    repeat: Option<u64>,
    /// Run exactly N training steps on one thread, untimed
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Work {
    /// One sample at a time
    Infer,
    /// A batch at a time
    Predict,
    /// Training steps
    Train,
}

#[derive(Clone, Copy, ValueEnum)]
enum OptimizerName {
    Sgd,
    Adam,
}

fn seconds(text: &str) -> Result<Duration> {
    let seconds: f64 = text.parse()?;
    ensure!((0.001..=3600.0).contains(&seconds), "it must be from 0.001 to 3600");
    Ok(Duration::from_secs_f64(seconds))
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

/// So many values, or an error where `collect` would abort the program.
fn filled<T>(count: usize, next: impl FnMut() -> T) -> Result<Vec<T>> {
    let mut values = Vec::new();
    values.try_reserve_exact(count).map_err(|_| Error::Memory(count.saturating_mul(size_of::<T>())))?;
    values.resize_with(count, next);
    Ok(values)
}

fn random_values(count: usize) -> Result<Vec<f32>> {
    let mut random = fastrand::Rng::with_seed(1);
    filled(count, || random.f32())
}

fn random_bytes(count: usize) -> Result<Vec<u8>> {
    let mut random = fastrand::Rng::with_seed(1);
    filled(count, || (random.f32() * 256.0) as u8)
}

impl Bench {
    pub fn only_counts(&self) -> bool {
        self.repeat.is_some() || self.steps.is_some()
    }

    pub fn run(self, out: &mut Output) -> Result<()> {
        let model = self.precision.apply(source::model_or_network(&self.source, &self.sides)?);
        let mut outputs = filled(model.outputs(), || 0.0)?;
        // An int8 model is given bytes, as a camera would give it.
        let sample = match model.is_quantized() {
            true => Sample::Bytes(&random_bytes(model.input().size())?),
            false => Sample::Floats(&random_values(model.input().size())?),
        };
        if self.layers {
            return layers::run(&model, sample, self.seconds, out);
        }
        let mut infer = || Ok(model.predict_into(black_box(sample), black_box(&mut outputs))?);
        if self.only_counts() {
            (0..self.repeat.unwrap_or(0)).try_for_each(|_| infer())?;
            if let Some(steps) = self.steps {
                self.with_steps(&model, |step| (0..steps).try_for_each(|_| step()))?;
            }
            return Ok(());
        }
        let wanted = |work| self.only.is_none_or(|only| only == work);
        let rate = |call: &mut dyn FnMut() -> Result<()>| {
            Ok(f64::from(self.batch) / median_time(self.seconds, call)?)
        };
        let infer_us =
            wanted(Work::Infer).then(|| median_time(self.seconds, infer)).transpose()?.map(|time| 1e6 * time);
        let predict = || {
            let data = self.batch_for(&model)?;
            rate(&mut || Ok(model.predict_all(&data).map(drop)?))
        };
        let predicted = wanted(Work::Predict).then(predict).transpose()?;
        let learns = wanted(Work::Train) && !model.plan().trainable().is_empty();
        let trained = learns.then(|| self.with_steps(&model, rate)).transpose()?;
        let vectors = match lanes(MAX_LANES) {
            16 => "AVX-512",
            8 => "AVX2",
            4 => "NEON",
            _ => "none",
        };
        let json = json!({
            "infer_us": infer_us,
            "predict_samples_per_s": predicted,
            "train_samples_per_s": trained,
            "batch": self.batch,
            "vectors": vectors,
        });
        out.result(json, || {
            let batches = |name, rate| {
                format!("{name:10} {} samples/s in batches of {}", count(rate as u64), self.batch)
            };
            let lines = [
                infer_us.map(|time| format!("inference  {time:.2} µs a sample")),
                predicted.map(|rate| batches("prediction", rate)),
                trained.map(|rate| batches("training", rate)),
                Some(format!("vectors    {vectors}")),
            ];
            lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
        })
    }

    /// The values in a batch.
    fn batch_len(&self, model: &Model) -> Result<usize> {
        let (batch, len) = (self.batch, (self.batch as usize).saturating_mul(model.input().size()));
        ensure!(
            len <= MAX_VALUES,
            "a batch of {batch} has more than {MAX_VALUES} values: use a smaller --batch"
        );
        Ok(len)
    }

    fn batch_for(&self, model: &Model) -> Result<Dataset> {
        Ok(Dataset::from_floats(model.input(), random_values(self.batch_len(model)?)?)?)
    }

    /// Lends `measure` a training step. Labels change every step, so that the batch is never learned: its
    /// gradients would fade to zeros, which are skipped.
    fn with_steps<R>(
        &self,
        model: &Model,
        measure: impl FnOnce(&mut dyn FnMut() -> Result<()>) -> Result<R>,
    ) -> Result<R> {
        let values = random_values(self.batch_len(model)?)?;
        let mut random = fastrand::Rng::with_seed(2);
        let mut samples = values.chunks(model.input().size());
        let example = || (Sample::Floats(samples.next().unwrap_or_default()), Target::Class(0));
        let mut examples: Vec<Example> = filled(self.batch as usize, example)?;
        let optimizer: Box<dyn Optimizer> = match self.optimizer {
            OptimizerName::Sgd => Box::new(Sgd::new(0.9)),
            OptimizerName::Adam => Box::new(Adam::new()),
        };
        let picture = || anyhow::Ok(Dataset::from_bytes(model.input(), random_bytes(model.input().size())?)?);
        let augment = self.augment.then(picture).transpose()?.as_ref().map(Advice::augment_for);
        let mut learner =
            Learner::new(model.try_clone()?, &*optimizer, Setup { augment, ..Setup::new(examples.len()) })?;
        measure(&mut || {
            examples
                .iter_mut()
                .for_each(|(_, target)| *target = Target::Class(random.u32(..model.class_count() as u32)));
            Ok(learner.step(&examples, 1e-4).map(drop)?)
        })
    }
}
