//! Running a model.

use std::cell::Cell;
use std::sync::OnceLock;

use picnn_core::{Runner, Scaling, class_of};
use rayon::prelude::*;

use super::Model;
use crate::buffer::Buffer;
use crate::data::Part;
use crate::image::DynamicImage;
use crate::memory::{with_capacity, zeros};
use crate::{Activation, Cost, Dataset, Plan, Result, Sample, threads};

/// How many output values are computed before they are handed on.
const HELD_OUTPUTS: usize = 1 << 20;

/// The class that a model chose.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Guess<'m> {
    /// Its place among the model's classes.
    pub class: usize,
    /// Its name; empty if the classes have none.
    pub name: &'m str,
    /// The probability that the model gives it.
    pub confidence: f32,
    /// Whether the picture was inverted first, being dark on light where the model learned from light on
    /// dark, or the reverse.
    pub inverted: bool,
    /// Whether the sample is like nothing that the model learned from. The class is then only the nearest.
    /// A model that does not [know that](Model::knows_unknown) never says so.
    pub unknown: bool,
}

/// A plan with its kernels packed, for any number of threads to run.
struct Engine {
    plan: Plan,
    packed: picnn_core::Packed<Buffer<f32>>,
}

/// A model made ready to predict.
pub(super) struct Compiled {
    /// The model without its batch normalisation, if it has any to fold away.
    folded: Option<Box<Model>>,
    /// For one sample at a time. Batches have no need of it.
    single: OnceLock<Engine>,
}

thread_local! {
    /// Kept between calls, so that predicting allocates nothing.
    static WORK: Cell<Buffer<f32>> = const { Cell::new(Buffer::Heap(vec![])) };
}

fn get_or_make<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(made) => Ok(made),
        None => make().map(|made| cell.get_or_init(|| made)),
    }
}

impl Engine {
    fn new(model: &Model, plan: Plan) -> Result<Self> {
        let packed = plan.pack(&model.theta, Buffer::zeros(plan.packed_len())?)?;
        Ok(Self { plan, packed })
    }

    fn run<R>(
        &self,
        model: &Model,
        scaling: Scaling,
        task: impl FnOnce(&mut Runner) -> Result<R, picnn_core::Error>,
    ) -> Result<R> {
        // Taken, not borrowed: while this thread waits for a piece, rayon may give it another prediction.
        let mut work = WORK.take();
        if work.len() < self.plan.work_len() {
            work = Buffer::zeros(self.plan.work_len())?;
        }
        let runner = Runner::sharing(&self.plan, &model.theta, &self.packed, &mut work);
        let result = runner.and_then(|runner| task(&mut runner.scaling(scaling).joining(threads::join)));
        WORK.set(work);
        Ok(result?)
    }

    /// Fills `outputs` for the samples of `part` from `first` on, and returns the sum of their costs.
    fn run_group(
        &self,
        model: &Model,
        scaling: Scaling,
        part: &Part,
        first: usize,
        cost: Option<Cost>,
        outputs: &mut [f32],
    ) -> Result<f64> {
        let samples = first..first + outputs.len() / model.outputs();
        let task = |runner: &mut Runner| {
            let batch = runner.load(samples.clone().map(|i| part.sample(i)))?;
            let (total, found) = match cost {
                Some(cost) => batch.test(samples.filter_map(|i| part.target(i)), cost)?,
                None => (0.0, batch.predict()),
            };
            outputs.copy_from_slice(found);
            Ok(total.into())
        };
        threads::together(self.plan.job().threads, self.plan.macs(), || self.run(model, scaling, task))
    }
}

impl Model {
    /// The model to run, and the place of its engine for one sample.
    fn runnable(&self) -> Result<(&Self, &OnceLock<Engine>)> {
        let compile = || Ok(Compiled { folded: self.try_fold()?.map(Box::new), single: OnceLock::new() });
        let compiled = get_or_make(&self.compiled, compile)?;
        Ok((compiled.folded.as_deref().unwrap_or(self), &compiled.single))
    }

    /// The model to run, and its engine for one sample.
    fn compiled(&self) -> Result<(&Self, &Engine)> {
        let (model, single) = self.runnable()?;
        let job = || self.job().here().threads(threads::worth(self.plan.macs()));
        Ok((model, get_or_make(single, || Engine::new(model, model.network.plan(job())?))?))
    }

    /// Gives `task` a runner for one sample like this.
    fn with_runner<R: Send>(
        &self,
        sample: Sample,
        task: impl FnOnce(&mut Runner) -> Result<R, picnn_core::Error> + Send,
    ) -> Result<R> {
        let (model, engine) = self.compiled()?;
        threads::together(engine.plan.job().threads, engine.plan.macs(), || {
            engine.run(model, model.scaling_of(sample), task)
        })
    }

    fn with_outputs<R: Send>(&self, sample: Sample, read: impl FnOnce(&[f32]) -> R + Send) -> Result<R> {
        self.with_runner(sample, |runner| runner.predict(sample).map(read))
    }

    /// The class of one sample, whose outputs `read` is shown.
    fn classify_with(&self, sample: Sample, read: impl FnOnce(&[f32]) + Send) -> Result<Guess<'_>> {
        self.with_runner(sample, |runner| {
            let outputs = runner.predict(sample)?;
            read(outputs);
            let guess = self.guess(outputs);
            Ok(Guess { unknown: self.knows_unknown() && runner.is_unknown(self.exemplars())?, ..guess })
        })
    }

    /// The last layer's outputs for one sample's raw values. A large sample is shared among threads.
    pub fn predict<'s>(&self, sample: impl Into<Sample<'s>>) -> Result<Vec<f32>> {
        self.with_outputs(sample.into(), <[f32]>::to_vec)
    }

    /// [`Model::predict`] without allocating: `outputs` is cleared and filled.
    pub fn predict_into<'s>(&self, sample: impl Into<Sample<'s>>, outputs: &mut Vec<f32>) -> Result<()> {
        self.with_outputs(sample.into(), |found| found.clone_into(outputs))
    }

    /// The class of one sample.
    pub fn classify<'s>(&self, sample: impl Into<Sample<'s>>) -> Result<Guess<'_>> {
        self.classify_with(sample.into(), |_| ())
    }

    /// The same, with every class's score: `outputs` is cleared and filled.
    pub fn classify_into<'s>(
        &self,
        sample: impl Into<Sample<'s>>,
        outputs: &mut Vec<f32>,
    ) -> Result<Guess<'_>> {
        self.classify_with(sample.into(), |found| found.clone_into(outputs))
    }

    /// The class of a picture of any size, once it is [prepared](Model::prepare) as those in training were.
    pub fn classify_picture(&self, picture: &DynamicImage) -> Result<Guess<'_>> {
        let (pixels, adaptation) = self.prepare(picture)?;
        Ok(Guess { inverted: adaptation.inverted, ..self.classify(pixels.sample())? })
    }

    /// The class that one sample's outputs stand for. They do not show whether it is unknown.
    pub fn guess(&self, outputs: &[f32]) -> Guess<'_> {
        let class = class_of(outputs);
        let confidence = match (outputs, self.network.last_activation()) {
            ([], _) => 0.0,
            ([only], _) => {
                if class == 1 {
                    *only
                } else {
                    1.0 - only
                }
            }
            (logits, Activation::None) => {
                1.0 / logits.iter().map(|logit| (logit - logits[class]).exp()).sum::<f32>()
            }
            (_, Activation::LogSoftmax) => outputs[class].exp(),
            _ => outputs[class],
        };
        let name = self.labels.classes.get(class).map_or("", String::as_str);
        Guess { class, name, confidence: confidence.clamp(0.0, 1.0), inverted: false, unknown: false }
    }

    /// The outputs for every sample of `data`, one sample's after another's. Uses all the threads.
    pub fn predict_all(&self, data: &Dataset) -> Result<Vec<f32>> {
        let mut all = with_capacity(data.len().saturating_mul(self.outputs()))?;
        self.predict_each(data, |_, outputs| all.extend_from_slice(outputs))?;
        Ok(all)
    }

    /// Hands `take` the index and the outputs of every sample of `data`, in order. Unlike
    /// [`Model::predict_all`], it holds only a few megabytes of outputs at a time.
    pub fn predict_each(&self, data: &Dataset, take: impl FnMut(usize, &[f32])) -> Result<()> {
        self.run_through(&self.match_shape(data)?, None, take).map(drop)
    }

    /// Hands `take` each sample's index and outputs. Returns the sum of their costs, if there is a `cost`.
    pub(super) fn run_through(
        &self,
        data: &Dataset,
        cost: Option<Cost>,
        mut take: impl FnMut(usize, &[f32]),
    ) -> Result<f64> {
        self.check_takes(data)?;
        let model = self.runnable()?.0;
        let engine = match data.len() {
            ..=1 => self.compiled()?.1,
            len => &Engine::new(model, model.network.plan_passes(self.job(), len.min(64))?)?,
        };
        let group = engine.plan.job().samples;
        let width = self.outputs();
        let at_once = (HELD_OUTPUTS / (group * width)).max(rayon::current_num_threads()) * group;
        let mut outputs = zeros(at_once.min(data.len()).saturating_mul(width))?;
        let mut index = 0;
        let mut total = 0.0;
        for part in data.parts(group) {
            let part = part?;
            for first in (0..part.len()).step_by(at_once) {
                let outputs = &mut outputs[..at_once.min(part.len() - first) * width];
                let groups = outputs.par_chunks_mut(group * width).enumerate();
                let costs = groups.map(|(number, outputs)| {
                    engine.run_group(
                        model,
                        model.scaling_for(data),
                        &part,
                        first + number * group,
                        cost,
                        outputs,
                    )
                });
                total += costs.collect::<Result<Vec<f64>>>()?.iter().sum::<f64>();
                for outputs in outputs.chunks_exact(width) {
                    take(index, outputs);
                    index += 1;
                }
            }
        }
        Ok(total)
    }
}
