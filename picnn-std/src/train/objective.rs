//! A batch's cost and gradient, as a function of θ.

use std::ops::Range;

use picnn_core::{GradientCheck, Job, Lesson, Packed, Runner, Scaling, Sum, check_gradient};

use crate::memory::zeros;
use crate::{Augment, Cost, Error, Model, Network, Plan, Result, Sample, Target, threads};

/// A sample's raw values, and what the network should give for it.
pub type Example<'a> = (Sample<'a>, Target<'a>);

/// The least vector multiply-adds that are worth a thread of their own.
const WORTH_A_THREAD: u64 = 60_000;

/// How batches are worked through.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Setup {
    /// The most examples in a batch.
    pub batch: usize,
    /// How many pieces a batch may be cut into; 0 is one for each of the pool's threads. Results depend on
    /// this in their last bits.
    pub threads: usize,
    /// If none, cross entropy for classes and after a softmax, else the mean squared error.
    pub cost: Option<Cost>,
    /// Random changes to each sample.
    pub augment: Option<Augment>,
    /// The seed of dropout and augmentation.
    pub seed: u64,
}

impl Setup {
    /// The defaults, for batches of up to `batch` examples.
    pub fn new(batch: usize) -> Self {
        Self { batch, threads: 0, cost: None, augment: None, seed: 0 }
    }
}

/// Where some examples stand in a batch whose rest is on other ranks.
#[derive(Clone, Copy)]
pub(super) struct Share<'a> {
    /// How many of the batch's examples come before them, and how many it has in all.
    pub before: usize,
    pub whole: usize,
    /// For batch normalisation.
    pub sum: Sum<'a>,
    /// Turns their part of the mean cost and of its gradient into the whole batch's, which it returns.
    pub combine: &'a dyn Fn(f32, &mut [f32]) -> f32,
}

/// The mean cost of a batch and its gradient, for any θ: what a general solver needs.
///
/// Large batches are cut by sample, each thread with a gradient of its own. Small ones, and those that
/// batch normalisation must see whole, are cut within each layer.
pub struct Objective {
    plan: Plan,
    packed: Packed<Vec<f32>>,
    scaling: Vec<[f32; 2]>,
    /// For values, and for classes.
    costs: [Cost; 2],
    class_weights: Vec<f32>,
    setup: Setup,
    workers: Vec<Worker>,
}

struct Worker {
    work: Vec<f32>,
    gradient: Vec<f32>,
    /// A group of augmented samples, and one more as scratch.
    changed: Vec<f32>,
    total: Result<f64, picnn_core::Error>,
}

impl Objective {
    /// Allocates all that it will need.
    pub fn new(model: &Model, setup: Setup) -> Result<Self> {
        Error::require(setup.batch > 0, "the batch size", setup.batch, "at least 1")?;
        let threads = if setup.threads == 0 { rayon::current_num_threads() } else { setup.threads };
        let (plan, workers) = divide(model.network(), setup.batch, threads)?;
        if plan.trainable().is_empty() {
            return Err(Error::mismatch(
                "every layer with weights is frozen or int8, or there is none",
                "freeze fewer layers, or give it a new head",
            ));
        }
        let changed =
            if setup.augment.is_some() { (plan.job().samples + 1) * plan.input().size() } else { 0 };
        let worker = |_| {
            let (work, gradient) = (zeros(plan.work_len())?, zeros(plan.trainable().len())?);
            Ok(Worker { work, gradient, changed: zeros(changed)?, total: Ok(0.0) })
        };
        Ok(Self {
            packed: plan.pack(model.theta(), zeros(plan.packed_len())?)?,
            scaling: model.scaling().0.to_vec(),
            costs: [false, true].map(|on_classes| setup.cost.unwrap_or(model.usual_cost(on_classes))),
            class_weights: Vec::new(),
            workers: (0..workers).map(worker).collect::<Result<_>>()?,
            setup,
            plan,
        })
    }

    /// Multiplies the cost of each class's samples by its weight. Classes past the end of `weights` have 1.
    pub fn class_weights(self, weights: &[f32]) -> Self {
        Self { class_weights: weights.into(), ..self }
    }

    /// The part of θ that the gradient is for: all of it, but for frozen layers and running statistics.
    pub fn trainable(&self) -> Range<usize> {
        self.plan.trainable()
    }

    /// The batch's mean cost at `theta`, and its gradient. Dropout and augmentation are the same each time.
    pub fn evaluate(&mut self, theta: &[f32], batch: &[Example]) -> Result<(f32, &[f32])> {
        self.evaluate_from(0, theta, batch, None)
    }

    /// How many threads a batch can keep busy, and about how many multiply-adds it takes.
    pub(super) fn threads_for(&self, samples: usize) -> (usize, u64) {
        (self.workers.len().max(self.plan.job().threads), effort(&self.plan, samples))
    }

    /// Compares the gradient with finite differences over every trainable weight.
    pub fn check_gradient(&mut self, theta: &[f32], batch: &[Example]) -> Result<GradientCheck> {
        let (gradient, range) = (self.evaluate(theta, batch)?.1.to_vec(), self.trainable());
        let mut moved = theta.to_vec();
        check_gradient(&mut theta[range.clone()].to_vec(), &gradient, |trainable| {
            moved[range.clone()].copy_from_slice(trainable);
            Ok(self.evaluate(&moved, batch)?.0)
        })
    }

    /// `seen` numbers the first example among all of the run's. Each one's randomness follows from its number.
    pub(super) fn evaluate_from(
        &mut self,
        seen: u64,
        theta: &[f32],
        batch: &[Example],
        ranks: Option<Share>,
    ) -> Result<(f32, &[f32])> {
        if batch.is_empty() || batch.len() > self.setup.batch {
            return Err(picnn_core::Error::Samples { most: self.setup.batch, found: batch.len() }.into());
        }
        self.packed.repack(&self.plan, theta)?;
        let (before, whole) = ranks.map_or((0, batch.len()), |share| (share.before, share.whole));
        let noise = fastrand::Rng::with_seed(self.setup.seed).u64(..).wrapping_add(seen + before as u64);
        let lesson = Lesson {
            cost: self.costs[usize::from(matches!(batch[0].1, Target::Class(_)))],
            weight: 1.0 / whole as f32,
            noise,
        };
        let shared = Shared {
            plan: &self.plan,
            theta,
            packed: &self.packed,
            scaling: Scaling(&self.scaling),
            augment: self.setup.augment,
            class_weights: &self.class_weights,
            sum: ranks.map(|share| share.sum),
        };
        let share = share_of(batch.len(), self.workers.len(), self.plan.bundle());
        let (threads, macs) = self.threads_for(batch.len());
        let busy = &mut self.workers[..batch.len().div_ceil(share)];
        threads::together(threads, macs, || shared.spread(busy, batch, share, lesson));
        let total = busy.iter().map(|worker| worker.total).sum::<Result<f64, _>>()?;
        let (cost, gradient) = ((total / whole as f64) as f32, &mut busy[0].gradient);
        Ok((ranks.map_or(cost, |share| (share.combine)(cost, gradient)), gradient))
    }

    pub(super) fn gradient(&self) -> &[f32] {
        &self.workers[0].gradient
    }

    /// Moves θ's running statistics towards those of the last batch.
    pub(super) fn update_statistics(&self, theta: &mut [f32]) -> Result<()> {
        Ok(self.plan.update_statistics(&self.workers[0].work, theta)?)
    }
}

/// The multiply-adds to learn from so many samples, with an allowance for the values that are moved.
fn effort(plan: &Plan, samples: usize) -> u64 {
    let moved: usize = plan.steps().iter().map(|step| step.output().size()).sum();
    (3 * plan.macs() + 32 * moved as u64).saturating_mul(samples as u64)
}

/// Each worker's part of a batch, in whole bundles.
fn share_of(batch: usize, workers: usize, bundle: usize) -> usize {
    batch.div_ceil(workers).next_multiple_of(bundle).min(batch)
}

/// The plan for each worker, and how many workers there are.
fn divide(network: &Network, batch: usize, threads: usize) -> Result<(Plan, usize)> {
    let job = Job::train().here();
    let probe = network.plan(job)?;
    if probe.steps().iter().skip(network.frozen).any(|step| !step.statistics().is_empty()) {
        return Ok((network.plan(job.samples(batch).threads(threads))?, 1));
    }
    // Carrying a weight and its gradient between cores costs about as much as 4 vector multiply-adds.
    let (work, weights) = (effort(&probe, batch) / job.lanes as u64, probe.trainable().len() as u64);
    let worthwhile =
        usize::try_from(work / (WORTH_A_THREAD + 4 * weights)).unwrap_or(usize::MAX).clamp(1, threads);
    let bundle = network.plan_passes(job, batch)?.bundle();
    let share = share_of(batch, worthwhile, bundle);
    match batch.div_ceil(share) {
        workers @ 2.. if 2 * workers > worthwhile => Ok((network.plan_passes(job, share)?, workers)),
        _ => Ok((network.plan_passes(job.threads(threads), batch)?, 1)),
    }
}

/// Halves them as an optimiser does, so that each thread goes on to the weights whose gradient it has summed.
fn add_gradients(sums: &mut [f32], slopes: &[f32]) {
    if sums.len() < 1 << 15 {
        return sums.iter_mut().zip(slopes).for_each(|(sum, slope)| *sum += slope);
    }
    let ((front, back), (early, late)) =
        (sums.split_at_mut(slopes.len() / 2), slopes.split_at(slopes.len() / 2));
    threads::join(&mut || add_gradients(front, early), &mut || add_gradients(back, late));
}

/// What all the workers read.
struct Shared<'a> {
    plan: &'a Plan,
    theta: &'a [f32],
    packed: &'a Packed<Vec<f32>>,
    scaling: Scaling<'a>,
    augment: Option<Augment>,
    class_weights: &'a [f32],
    sum: Option<Sum<'a>>,
}

impl Shared<'_> {
    fn weight_of(&self, target: Target) -> f32 {
        match target {
            Target::Class(class) => self.class_weights.get(class as usize).copied().unwrap_or(1.0),
            Target::Values(_) => 1.0,
        }
    }

    /// Gives each worker `share` examples, and leaves the sum of their gradients with the first. The order
    /// of the sums is fixed, so results repeat.
    fn spread(&self, workers: &mut [Worker], batch: &[Example], share: usize, lesson: Lesson) {
        if let [worker] = workers {
            worker.total = self.learn(worker, batch, lesson);
            return;
        }
        let (front, back) = workers.split_at_mut(workers.len() / 2);
        let (early, late) = batch.split_at(front.len() * share);
        let later = Lesson { noise: lesson.noise.wrapping_add(early.len() as u64), ..lesson };
        threads::join(&mut || self.spread(front, early, share, lesson), &mut || {
            self.spread(back, late, share, later)
        });
        add_gradients(&mut front[0].gradient, &back[0].gradient);
    }

    fn learn(
        &self,
        worker: &mut Worker,
        examples: &[Example],
        mut lesson: Lesson,
    ) -> Result<f64, picnn_core::Error> {
        let runner = Runner::sharing(self.plan, self.theta, self.packed, &mut worker.work)?;
        let (mut runner, shape, mut total) =
            (runner.scaling(self.scaling).joining(threads::join).summing(self.sum), self.plan.input(), 0.0);
        worker.gradient.fill(0.0);
        for group in examples.chunks(self.plan.job().samples) {
            let batch = match self.augment {
                None => runner.load(group.iter().map(|(sample, _)| *sample))?,
                Some(augment) => {
                    let (scratch, changed) = worker.changed.split_at_mut(shape.size());
                    for (((sample, _), changed), index) in
                        group.iter().zip(changed.chunks_mut(shape.size())).zip(0..)
                    {
                        augment.apply(lesson.noise.wrapping_add(index), shape, *sample, changed, scratch)?;
                    }
                    runner.load(changed.chunks(shape.size()).take(group.len()).map(Sample::Floats))?
                }
            };
            total += f64::from(batch.learn_weighted(
                group.iter().map(|&(_, target)| (target, self.weight_of(target))),
                lesson,
                &mut worker.gradient,
            )?);
            lesson.noise = lesson.noise.wrapping_add(group.len() as u64);
        }
        Ok(total)
    }
}

impl crate::data::Part {
    /// Its labelled samples, for a [`Learner`](crate::Learner) or an [`Objective`].
    pub fn examples(&self) -> impl Iterator<Item = Example<'_>> {
        (0..self.len()).filter_map(|index| Some((self.sample(index), self.target(index)?)))
    }
}
