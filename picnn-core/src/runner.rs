//! Running a plan: forward through its steps, and backward.

use core::ops::Range;

use crate::layers::{Backward, Forward, Pass, activation};
use crate::plan::{Role, Timeline};
use crate::threads::Threads;
use crate::{Activation, Cost, Error, Join, Plan, Sample, Scaling, Step, Target, simd};

/// The least work that is worth a thread, in vector multiply-adds: some tens of microseconds.
const WORTH_A_THREAD: u64 = 50_000;

/// A plan, its weights and the memory to run it in. It allocates nothing.
pub struct Runner<'a> {
    plan: Plan<&'a [Step]>,
    lanes: usize,
    theta: &'a [f32],
    packed: &'a [f32],
    work: &'a mut [f32],
    scaling: Scaling<'a>,
    join: Option<Join>,
}

/// What a cost is taken with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lesson {
    /// How outputs are compared with targets.
    pub cost: Cost,
    /// What each sample's gradient is multiplied by: for the mean, 1 over the size of the whole batch.
    pub weight: f32,
    /// The seed of the first sample's dropout. Each next sample takes the next number.
    pub noise: u64,
}

/// Where a buffer's vectors stop straddling cache lines.
fn alignment(values: &[f32], lanes: usize) -> usize {
    (values.as_ptr().addr().wrapping_neg() / size_of::<f32>() % lanes).min(values.len())
}

fn at_least(buffer: &'static str, expected: usize, values: &[f32]) -> Result<(), Error> {
    Error::check_length(buffer, expected, values.len().min(expected))
}

impl<Steps: AsRef<[Step]>> Plan<Steps> {
    /// Lays θ's kernels out for vectors, in [`Plan::packed_len`] values, for [`Runner::sharing`]. The
    /// layout depends on where `packed` is, so a copy of it must be packed anew.
    pub fn pack(&self, theta: &[f32], packed: &mut [f32]) -> Result<(), Error> {
        Error::check_length("θ", self.parameters(), theta.len())?;
        at_least("the buffer for packed kernels", self.packed_len(), packed)?;
        let lanes = simd::lanes(self.job().lanes);
        let start = alignment(packed, lanes);
        for step in self.steps() {
            if let Some(pack) = step.recipe.pack {
                pack(step, lanes, theta, &mut packed[start + step.packed..][..step.recipe.packed]);
            }
        }
        Ok(())
    }

    /// Where in `arena` the plan's buffers are counted from.
    pub(crate) fn start_of_work(&self, arena: &[f32]) -> Result<usize, Error> {
        at_least("the arena", self.work_len(), arena)?;
        Ok(alignment(arena, simd::lanes(self.job().lanes)))
    }
}

impl<'a> Runner<'a> {
    /// `arena` needs [`Plan::arena_len`] values, of any content.
    pub fn new(
        plan: &'a Plan<impl AsRef<[Step]>>,
        theta: &'a [f32],
        arena: &'a mut [f32],
    ) -> Result<Self, Error> {
        at_least("the arena", plan.arena_len(), arena)?;
        let (work, packed) = arena.split_at_mut(plan.work_len());
        plan.pack(theta, packed)?;
        Self::sharing(plan, theta, packed, work)
    }

    /// One of several runners that share what [`Plan::pack`] made. `work` needs [`Plan::work_len`] values.
    pub fn sharing(
        plan: &'a Plan<impl AsRef<[Step]>>,
        theta: &'a [f32],
        packed: &'a [f32],
        work: &'a mut [f32],
    ) -> Result<Self, Error> {
        Error::check_length("θ", plan.parameters(), theta.len())?;
        at_least("the buffer for packed kernels", plan.packed_len(), packed)?;

        let lanes = simd::lanes(plan.job().lanes);
        let (packed, start) = (&packed[alignment(packed, lanes)..], plan.start_of_work(work)?);
        let work = &mut work[start..];
        Ok(Self { plan: plan.borrowed(), lanes, theta, packed, work, scaling: Scaling::NONE, join: None })
    }

    /// Applies `scaling` to every sample that it loads.
    pub fn scaling(self, scaling: Scaling<'a>) -> Self {
        Self { scaling, ..self }
    }

    /// Lets the [`Job::threads`](crate::Job) of its plan share each layer that is large enough: forward
    /// by rows of the feature maps, backward by feature map and by sample.
    pub fn joining(self, join: Join) -> Self {
        Self { join: Some(join), ..self }
    }

    /// The last layer's outputs for one sample.
    pub fn predict<'s>(&mut self, sample: impl Into<Sample<'s>>) -> Result<&[f32], Error> {
        Ok(self.load([sample.into()])?.predict())
    }

    /// Takes in as many samples as the plan has room for, or fewer.
    pub fn load<'s>(
        &mut self,
        samples: impl IntoIterator<Item = Sample<'s>>,
    ) -> Result<Batch<'_, 'a>, Error> {
        let (shape, most, mut count) = (self.plan.input(), self.plan.job().samples, 0);
        let inputs = self.output_range(0, most);
        let mut inputs = self.work[inputs].chunks_exact_mut(shape.size());
        for sample in samples {
            count += 1;
            if let Some(input) = inputs.next() {
                self.scaling.apply(sample, shape.channels, self.lanes, input)?;
            }
        }
        if count == 0 || count > most {
            return Err(Error::Samples { most, found: count });
        }
        Ok(Batch { runner: self, samples: count })
    }

    /// Where layer `holder` keeps its output, with 0 for the network's input.
    fn output_range(&self, holder: usize, samples: usize) -> Range<usize> {
        let (index, role) = Role::of_output(holder);
        let step = &self.plan.steps()[index];
        let shape = if holder == 0 { self.plan.input() } else { step.recipe.geometry.output };
        step.slot(role).first(samples * shape.size())
    }

    /// Where its gradient is. Empty if it needs none.
    fn gradient_range(&self, holder: usize, samples: usize) -> Range<usize> {
        let len = self.output_range(holder, samples).len();
        holder.checked_sub(1).map_or(0..0, |index| self.plan.steps()[index].slot(Role::Gradient).first(len))
    }
}

/// Samples that are loaded, and ready for one pass.
pub struct Batch<'r, 'a> {
    runner: &'r mut Runner<'a>,
    samples: usize,
}

impl<'r, 'a> Batch<'r, 'a> {
    /// The last layer's outputs, one sample's after another's.
    pub fn predict(mut self) -> &'r [f32] {
        self.forward(None, false);
        let outputs = self.runner.output_range(self.last(), self.samples);
        &self.runner.work[outputs]
    }

    /// The sum of the samples' costs as [`Batch::predict`] sees them, and its outputs.
    pub fn test<'t>(
        mut self,
        targets: impl IntoIterator<Item = Target<'t>>,
        cost: Cost,
    ) -> Result<(f32, &'r [f32]), Error> {
        let (lesson, last) = (Lesson { cost, weight: 0.0, noise: 0 }, self.last());
        let (total, skipped) = self.take_cost(&mut targets.into_iter(), lesson, false)?;
        let outputs = self.runner.output_range(last, self.samples);
        if skipped {
            activation::forward(&self.pass(last - 1, None), &mut self.runner.work[outputs.clone()]);
        }
        Ok((total, &self.runner.work[outputs]))
    }

    /// Adds the gradient of the samples' costs to `gradient`, which stands for [`Plan::trainable`].
    /// Returns the sum of the costs.
    pub fn learn<'t>(
        mut self,
        targets: impl IntoIterator<Item = Target<'t>>,
        lesson: Lesson,
        gradient: &mut [f32],
    ) -> Result<f32, Error> {
        if self.runner.gradient_range(self.last(), self.samples).is_empty() {
            return Err(Error::NothingToLearn);
        }
        Error::check_length("the gradient", self.runner.plan.trainable().len(), gradient.len())?;
        let (total, skipped) = self.take_cost(&mut targets.into_iter(), lesson, true)?;
        self.backward(lesson.noise, skipped, gradient);
        Ok(total)
    }

    fn steps(&self) -> &'a [Step] {
        self.runner.plan.into_steps()
    }

    /// The layer that holds the network's output.
    fn last(&self) -> usize {
        self.steps().last().map_or(0, |step| step.holder)
    }

    /// Runs forward and sums the costs. Also says whether the cost took over the last activation.
    fn take_cost(
        &mut self,
        targets: &mut dyn Iterator<Item = Target<'_>>,
        lesson: Lesson,
        training: bool,
    ) -> Result<(f32, bool), Error> {
        let (last, len) = (self.last(), self.runner.plan.output().size());
        let activation = last.checked_sub(1).map_or(Activation::None, |index| self.steps()[index].activation);
        let skip = lesson.cost.includes(activation);
        self.forward(training.then_some(lesson.noise), skip);
        let slopes = if training { self.runner.gradient_range(last, self.samples) } else { 0..0 };
        let outputs = self.runner.output_range(last, self.samples);
        let [outputs, slopes] = buffers(self.runner.work, [outputs, slopes]);
        let (mut slopes, mut total) = (slopes.chunks_exact_mut(len), 0.0);
        for (found, outputs) in outputs.chunks_exact(len).enumerate() {
            let target = targets.next().ok_or(Error::Length {
                buffer: "the list of targets",
                expected: self.samples,
                found,
            })?;
            total += lesson.cost.take(
                activation,
                outputs,
                target,
                lesson.weight,
                slopes.next().unwrap_or_default(),
            )?;
        }
        Error::check_length(
            "the list of targets",
            self.samples,
            self.samples + usize::from(targets.next().is_some()),
        )?;
        Ok((total, skip))
    }

    fn pass(&self, index: usize, noise: Option<u64>) -> Pass<'a> {
        let (step, &Runner { lanes, theta, packed, join, .. }) = (&self.steps()[index], &*self.runner);
        let moved = (step.input().size() + step.output().size()) as u64;
        let work = ((step.macs() + 4 * moved) * self.samples as u64) >> lanes.ilog2();
        let most = if join.is_some() { self.runner.plan.job().threads } else { 1 };
        let count = if most > 1 { (work / WORTH_A_THREAD).clamp(1, most as u64) as usize } else { 1 };
        let packed = if step.recipe.pack.is_some() {
            &packed[step.packed..][..step.recipe.packed]
        } else {
            &theta[step.learned()]
        };
        Pass {
            step,
            samples: self.samples,
            lanes,
            threads: Threads { count, join },
            noise,
            theta,
            packed,
            x: &[],
        }
    }

    fn memo_range(&self, step: &Step) -> Range<usize> {
        step.slot(Role::Memo).first(step.recipe.memo.len(self.samples))
    }

    fn forward(&mut self, noise: Option<u64>, skip_last_activation: bool) {
        for (index, step) in self.steps().iter().enumerate() {
            let Some(kernel) = step.recipe.forward else { continue };
            let (pass, output) = (self.pass(index, noise), self.runner.output_range(index + 1, self.samples));
            let limits = step
                .activation
                .limits()
                .filter(|_| step.recipe.limits || step.activation == Activation::None);
            for (which, holder) in step.reads.into_iter().flatten().enumerate() {
                let (x, memo) = (self.runner.output_range(holder, self.samples), self.memo_range(step));
                let scratch = step.slot(Role::ForwardScratch).range();
                let [x, y, memo, scratch] = buffers(self.runner.work, [x, output.clone(), memo, scratch]);
                let (pass, limits) = (Pass { x, ..pass }, limits.unwrap_or(Activation::UNLIMITED));
                kernel(Forward { pass, second_input: which > 0, limits, y, memo, scratch });
            }
            if limits.is_none() && !(skip_last_activation && index + 1 == self.last()) {
                activation::forward(&pass, &mut self.runner.work[output]);
            }
        }
    }

    fn backward(&mut self, noise: u64, skip_last_activation: bool, gradient: &mut [f32]) {
        let (steps, frozen) = (self.steps(), self.runner.plan.trainable().start);
        for (index, step) in steps.iter().enumerate().rev() {
            let Some(kernel) = step.recipe.backward else { continue };
            let (pass, dy) =
                (self.pass(index, Some(noise)), self.runner.gradient_range(index + 1, self.samples));
            if step.activation != Activation::None && !(skip_last_activation && index + 1 == self.last()) {
                let y = self.runner.output_range(index + 1, self.samples);
                let [y, dy] = buffers(self.runner.work, [y, dy.clone()]);
                activation::backward(&pass, y, dy);
            }
            for holder in step.reads.into_iter().flatten().filter(|&holder| holder > 0) {
                if steps[holder - 1].slot(Role::Gradient).born == Timeline(steps.len()).backward(index) {
                    let dx = self.runner.gradient_range(holder, self.samples);
                    self.runner.work[dx].fill(0.0);
                }
            }
            for holder in step.reads.into_iter().flatten() {
                let x = if step.recipe.weights > 0 {
                    self.runner.output_range(holder, self.samples)
                } else {
                    0..0
                };
                let (dx, memo) = (self.runner.gradient_range(holder, self.samples), self.memo_range(step));
                let scratch = step.slot(Role::BackwardScratch).range();
                let [x, dy, memo, dx, scratch] =
                    buffers(self.runner.work, [x, dy.clone(), memo, dx, scratch]);
                let gradient = &mut gradient[step.learned().start - frozen..step.learned().end - frozen];
                kernel(Backward { pass: Pass { x, ..pass }, dy, memo, dx, gradient, scratch });
            }
        }
    }
}

fn buffers<const N: usize>(work: &mut [f32], ranges: [Range<usize>; N]) -> [&mut [f32]; N] {
    work.get_disjoint_mut(ranges).unwrap_or_else(|_| unreachable!("the plan keeps live buffers apart"))
}
