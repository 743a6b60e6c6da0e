//! Loaded samples, and what can be asked of them: a prediction, a cost or a gradient.

use core::ops::Range;

use super::{Runner, buffers};
use crate::ops::{Node, Operand, activation, int8};
use crate::plan::Role;
use crate::{Activation, Cost, Error, Step, Target};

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
pub(super) enum Until {
    Logits,
    Bytes,
    Outputs,
}

impl<'r, 'a> Batch<'r, 'a> {
    /// The last layer's outputs, one sample's after another's.
    pub fn predict(mut self) -> &'r [f32] {
        self.run_forward(None, Until::Outputs, None);
        self.into_outputs()
    }

    /// The outputs of a network that is int8 to its end, as bytes, reached with no floating point at all.
    /// `None` for any other network.
    pub fn predict_int8(mut self) -> Option<&'r [i8]> {
        self.last_step().filter(|step| step.layer().int8)?;
        self.run_forward(None, Until::Bytes, None);
        let outputs = self.into_outputs();
        Some(&bytemuck::cast_slice(outputs)[..outputs.len()])
    }

    /// Predicts, and shows `observer` the scaled samples as layer 0, then each float layer that computes
    /// anything: before its activation, where that is a step of its own, and after. A convolution that is
    /// fused with its pool shows the pool's outputs. Values in [bundles](crate::Job::bundles) are not shown,
    /// and a layer in a [chain](crate::Fusion) is shown a band of rows at a time.
    pub fn observe(mut self, observer: Observer) -> &'r [f32] {
        if !self.runner.steps[0].layer().int8 && self.runner.steps[0].kernel().bundle() == 1 {
            observer(0, true, &self.runner.work[self.output(0)]);
        }
        let mut watcher = |node: &Node, is_activated: bool, values: &[f32]| {
            if !node.layer.int8 && (node.kernel.bundle() == 1 || node.kernel.unbundles()) {
                observer(node.number.into(), is_activated, values);
            }
        };
        self.run_forward(None, Until::Outputs, Some(&mut watcher));
        self.into_outputs()
    }

    /// Predicts, and calls `finished` with a layer's number whenever some of that layer's work ends. The time since
    /// the call before is that layer's. Chains stay on one thread.
    pub fn profile(mut self, finished: &mut dyn FnMut(usize)) -> &'r [f32] {
        self.run_forward(None, Until::Outputs, Some(&mut |node, _, _| finished(node.number.into())));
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
            let pass = self.runner.activation_pass(self.last() - 1, self.samples);
            activation::of_logits(&pass, &mut self.runner.work[outputs]);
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
        self.run_backward(lesson.noise, until, gradient);
        Ok(total)
    }

    /// The layer that holds the network's output.
    pub(super) fn last(&self) -> usize {
        self.runner.last()
    }

    fn last_step(&self) -> Option<&'a Step> {
        self.runner.steps.get(self.last().checked_sub(1)?)
    }

    pub(super) fn output(&self, buffer: usize) -> Range<usize> {
        self.runner.output_range(buffer, self.samples)
    }

    pub(super) fn gradient(&self, buffer: usize) -> Range<usize> {
        self.runner.gradient_range(buffer, self.samples)
    }

    pub(super) fn saved(&self, step: &Step) -> Range<usize> {
        step.slot(Role::Saved).first(step.kernel().saved.len(self.samples.div_ceil(step.kernel().bundle())))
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
        let (activation, is_int8) = self
            .last_step()
            .map_or((Activation::None, false), |step| (step.node.activation, step.layer().int8));
        let until = if lesson.cost.includes(activation) { Until::Logits } else { Until::Outputs };
        self.run_forward(
            training.then_some(lesson.noise),
            if is_int8 { Until::Outputs } else { until },
            None,
        );
        let len = self.runner.totals.output.size();
        let expected = self.samples;
        let ranges = [self.output(self.last()), if training { self.gradient(self.last()) } else { 0..0 }];
        let [outputs, gradients] = buffers(self.runner.work, ranges);
        if is_int8 && until == Until::Logits {
            int8::to_logits(activation, outputs);
        }
        let mut gradients = gradients.chunks_exact_mut(len);
        let mut total = 0.0;
        let mut found = 0;
        for (outputs, (target, weight)) in outputs.chunks_exact(len).zip(&mut *targets) {
            total += weight
                * lesson.cost.take(
                    activation,
                    outputs,
                    target,
                    weight * lesson.weight,
                    gradients.next().unwrap_or_default(),
                )?;
            found += 1;
        }
        Error::check_length("the list of targets", expected, found + targets.take(1).count())?;
        Ok((total, until))
    }

    /// Where the inputs of one call of a step's kernel are: that which it is for, or else both of two. The second
    /// is empty if it is the first again.
    pub(super) fn operands(&self, step: &Step, input: usize) -> [Range<usize>; 2] {
        let steps = self.runner.steps;
        if step.layer().inputs.is_empty() {
            return [0..0, 0..0];
        }
        let first = step.source_buffer(if step.kernel().per_input { input } else { 0 }, steps);
        let second = if step.takes_pair() { step.source_buffer(1, steps) } else { first };
        [self.output(first), if second == first { 0..0 } else { self.output(second) }]
    }

    /// Where one of a step's inputs lies among them all.
    pub(super) fn operand(&self, step: &Step, input: usize) -> Operand<'a> {
        let size = |input: usize| self.runner.shape(step.source(input)).size();
        Operand { index: input, before: (0..input).map(size).sum(), len: size(input), other: &[] }
    }

    /// Where step `index` has its output, and after that any copy of its activation's input.
    pub(super) fn activated(&self, index: usize) -> Range<usize> {
        let step = &self.runner.steps[index];
        step.slot(Role::Output).first(step.activated_len(self.samples))
    }
}
