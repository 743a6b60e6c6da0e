//! One pass: forward through a plan's steps, and backward.

use core::cell::Cell;
use core::ops::Range;

use super::{Runner, bundles};
use crate::layers::{Backward, Forward, Pass, activation};
use crate::plan::{Role, Timeline};
use crate::{Activation, Cost, Error, Step, Target, int8};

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

/// Is shown a layer's number, whether its activation has been applied, and its values. See [`Batch::observe`].
pub type Observer<'o> = &'o mut dyn FnMut(usize, bool, &[f32]);

/// Samples that are loaded, and ready for one pass.
pub struct Batch<'r, 'a> {
    pub(super) runner: &'r mut Runner<'a>,
    pub(super) samples: usize,
}

/// How much of the last layer a forward pass does.
#[derive(Clone, Copy, PartialEq)]
enum Until {
    Logits,
    Bytes,
    Outputs,
}

impl<'r, 'a> Batch<'r, 'a> {
    /// The last layer's outputs, one sample's after another's.
    pub fn predict(mut self) -> &'r [f32] {
        self.forward(None, Until::Outputs, None);
        self.into_outputs()
    }

    /// The outputs of a network that is int8 to its end, as bytes, reached with no floating point at all.
    /// `None` for any other network.
    pub fn predict_int8(mut self) -> Option<&'r [i8]> {
        self.last_step().filter(|step| step.layer.int8)?;
        self.forward(None, Until::Bytes, None);
        let outputs = self.into_outputs();
        Some(&bytemuck::cast_slice(outputs)[..outputs.len()])
    }

    /// Predicts, and shows `observer` the scaled samples as layer 0, then each float layer that computes
    /// anything: before its activation, where that is a step of its own, and after. A convolution that is
    /// merged with its pool shows the pool's outputs. Values in [bundles](crate::Job::bundles) are not shown.
    pub fn observe(mut self, observer: Observer) -> &'r [f32] {
        if !self.runner.steps[0].layer.int8 && self.runner.steps[0].recipe.bundle() == 1 {
            observer(0, true, &self.runner.work[self.output(0)]);
        }
        self.forward(None, Until::Outputs, Some(observer));
        self.into_outputs()
    }

    /// The sum of the samples' costs as [`Batch::predict`] sees them, and its outputs.
    pub fn test<'t>(
        mut self,
        targets: impl IntoIterator<Item = Target<'t>>,
        cost: Cost,
    ) -> Result<(f32, &'r [f32]), Error> {
        let (total, until) = self.take_cost(
            &mut targets.into_iter().map(|target| (target, 1.0)),
            Lesson { cost, weight: 0.0, noise: 0 },
            false,
        )?;
        if until == Until::Logits {
            let outputs = self.output(self.last());
            activation::forward(
                &self.runner.activation_pass(self.last() - 1, self.samples),
                &mut self.runner.work[outputs],
            );
        }
        Ok((total, self.into_outputs()))
    }

    /// Adds the gradient of the samples' costs to `gradient`, which stands for
    /// [`Plan::trainable`](crate::Plan::trainable). Returns the sum of the costs.
    pub fn learn<'t>(
        self,
        targets: impl IntoIterator<Item = Target<'t>>,
        lesson: Lesson,
        gradient: &mut [f32],
    ) -> Result<f32, Error> {
        self.learn_weighted(targets.into_iter().map(|target| (target, 1.0)), lesson, gradient)
    }

    /// [`Batch::learn`], where each target comes with what its sample's cost is multiplied by.
    pub fn learn_weighted<'t>(
        mut self,
        targets: impl IntoIterator<Item = (Target<'t>, f32)>,
        lesson: Lesson,
        gradient: &mut [f32],
    ) -> Result<f32, Error> {
        if self.gradient(self.last()).is_empty() {
            return Err(Error::NothingToLearn);
        }
        Error::check_length("the gradient", self.runner.totals.trainable().len(), gradient.len())?;
        let (total, until) = self.take_cost(&mut targets.into_iter(), lesson, true)?;
        self.backward(lesson.noise, until, gradient);
        Ok(total)
    }

    /// The layer that holds the network's output.
    fn last(&self) -> usize {
        self.runner.steps.last().map_or(0, |step| step.holder)
    }

    fn last_step(&self) -> Option<&'a Step> {
        self.runner.steps.get(self.last().checked_sub(1)?)
    }

    fn output(&self, holder: usize) -> Range<usize> {
        self.runner.output_range(holder, self.samples)
    }

    fn gradient(&self, holder: usize) -> Range<usize> {
        self.runner.gradient_range(holder, self.samples)
    }

    fn memo(&self, step: &Step) -> Range<usize> {
        step.slot(Role::Memo).first(step.recipe.memo.len(self.samples.div_ceil(step.recipe.bundle())))
    }

    fn into_outputs(self) -> &'r [f32] {
        let outputs = self.output(self.last());
        &self.runner.work[outputs]
    }

    /// Runs forward and sums the costs. Also says whether the cost took over the last activation.
    fn take_cost(
        &mut self,
        targets: &mut dyn Iterator<Item = (Target<'_>, f32)>,
        lesson: Lesson,
        training: bool,
    ) -> Result<(f32, Until), Error> {
        let (activation, is_int8) =
            self.last_step().map_or((Activation::None, false), |step| (step.activation, step.layer.int8));
        let until = if lesson.cost.includes(activation) { Until::Logits } else { Until::Outputs };
        self.forward(training.then_some(lesson.noise), if is_int8 { Until::Outputs } else { until }, None);
        let (len, expected) = (self.runner.totals.output.size(), self.samples);
        let ranges = [self.output(self.last()), if training { self.gradient(self.last()) } else { 0..0 }];
        let [outputs, slopes] = buffers(self.runner.work, ranges);
        if is_int8 && until == Until::Logits {
            int8::to_logits(activation, outputs);
        }
        let (mut slopes, mut total, mut found) = (slopes.chunks_exact_mut(len), 0.0, 0);
        for (outputs, (target, weight)) in outputs.chunks_exact(len).zip(&mut *targets) {
            total += weight
                * lesson.cost.take(
                    activation,
                    outputs,
                    target,
                    weight * lesson.weight,
                    slopes.next().unwrap_or_default(),
                )?;
            found += 1;
        }
        Error::check_length("the list of targets", expected, found + targets.take(1).count())?;
        Ok((total, until))
    }

    fn forward(&mut self, noise: Option<u64>, until: Until, mut observer: Option<Observer>) {
        for (index, step) in
            self.runner.steps.iter().enumerate().filter(|(_, step)| step.recipe.forward.is_some())
        {
            for which in 0..1 + usize::from(step.reads[1].is_some()) {
                self.compute(index, which, noise);
            }
            let is_plain = !step.layer.int8 && (step.recipe.bundle() == 1 || step.recipe.unbundles());
            let observer = observer.as_mut().filter(|_| is_plain).map(|observer| &mut **observer as _);
            self.activate(index, if index + 1 == self.last() { until } else { Until::Outputs }, observer);
        }
    }

    /// Runs a step's kernel on one of its inputs.
    #[inline(never)] // keeps a microcontroller's stack shallow
    fn compute(&mut self, index: usize, which: usize, noise: Option<u64>) {
        let step = &self.runner.steps[index];
        let (Some(kernel), Some(holder)) = (step.recipe.forward, step.reads[which]) else { return };
        let (mut x, mut y) = (self.output(holder), self.output(index + 1));
        if let Some(lead) = step.recipe.lead {
            y = step.slot(Role::Output).range();
            move_words(self.runner.work, core::mem::take(&mut x), y.start + lead);
        }
        let (pass, limits) = (
            self.runner.pass(index, self.samples, noise),
            step.activation.limits().unwrap_or(Activation::UNLIMITED),
        );
        let ranges = [x, y, self.memo(step), step.slot(Role::ForwardScratch).range()];
        let [x, y, memo, scratch] = buffers(self.runner.work, ranges);
        let (pass, second_input) = (Pass { x, ..pass }, which > 0);
        if step.recipe.unbundles() {
            let (woven, scratch) = scratch.split_at_mut(step.recipe.computed_len(self.samples));
            kernel(Forward { pass, second_input, limits, y: woven, memo, scratch });
            return bundles::unbundle(&pass, woven, y);
        }
        kernel(Forward { pass, second_input, limits, y, memo, scratch });
    }

    #[inline(never)] // as above
    fn activate(&mut self, index: usize, until: Until, mut observer: Option<Observer>) {
        let (pass, output) = (self.runner.activation_pass(index, self.samples), self.output(index + 1));
        let (recipe, y) = (&pass.step.recipe, &mut self.runner.work[output]);
        if let Some(activate) = recipe.activate.filter(|_| until != Until::Logits) {
            observer.iter_mut().for_each(|observer| observer(index + 1, false, y));
            activate(&pass, y);
        }
        observer.iter_mut().for_each(|observer| observer(index + 1, true, y));
        if let Some(dequantise) = recipe.dequantise.filter(|_| until != Until::Bytes) {
            dequantise(&pass, y);
        }
    }

    fn backward(&mut self, noise: u64, until: Until, gradient: &mut [f32]) {
        let (steps, frozen) = (self.runner.steps, self.runner.totals.trainable().start);
        for (index, step) in steps.iter().enumerate().rev() {
            let Some(kernel) = step.recipe.backward else { continue };
            let (pass, dy) = (self.runner.pass(index, self.samples, Some(noise)), self.gradient(index + 1));
            if step.activation != Activation::None && !(until == Until::Logits && index + 1 == self.last()) {
                let (pass, y) = (self.runner.activation_pass(index, self.samples), self.output(index + 1));
                let [y, dy] = buffers(self.runner.work, [y, dy.clone()]);
                activation::backward(&pass, y, dy);
            }
            let (mut dy, mut scratch) = (dy, step.slot(Role::BackwardScratch).range());
            if step.recipe.unbundles() {
                let woven = scratch.start..scratch.start + step.recipe.computed_len(self.samples);
                let [samples, bundled] = buffers(self.runner.work, [dy, woven.clone()]);
                bundles::bundle(&pass, samples, bundled);
                (scratch.start, dy) = (woven.end, woven);
            }
            for (which, holder) in step.reads.into_iter().flatten().enumerate() {
                let born = holder.checked_sub(1).map(|source| steps[source].slot(Role::Gradient).born);
                let adds = born != Some(Timeline(steps.len()).backward(index))
                    || (which > 0 && step.reads[0] == Some(holder));
                let x = if step.recipe.weights > 0 { self.output(holder) } else { 0..0 };
                let ranges = [x, dy.clone(), self.memo(step), self.gradient(holder), scratch.clone()];
                let [x, dy, memo, dx, scratch] = buffers(self.runner.work, ranges);
                let gradient = &mut gradient[step.learned().start - frozen..step.learned().end - frozen];
                kernel(Backward { pass: Pass { x, ..pass }, dy, memo, dx, adds, gradient, scratch });
            }
        }
    }
}

/// `copy_within`, without the kilobyte of code that it would add to firmware.
fn move_words(work: &mut [f32], from: Range<usize>, to: usize) {
    let work = Cell::from_mut(bytemuck::cast_slice_mut::<_, u32>(work)).as_slice_of_cells();
    let (pairs, up) = (work[to..][..from.len()].iter().zip(&work[from.clone()]), to > from.start);
    let copy = |(to, from): (&Cell<u32>, &Cell<u32>)| to.set(from.get());
    if up { pairs.rev().for_each(copy) } else { pairs.for_each(copy) }
}

fn buffers<const N: usize>(work: &mut [f32], ranges: [Range<usize>; N]) -> [&mut [f32]; N] {
    work.get_disjoint_mut(ranges).unwrap_or_else(|_| unreachable!("the plan keeps live buffers apart"))
}
