//! The backward pass: from the last step to the first, each one's activation and then its kernel.

use core::ops::Range;

use super::batch::Until;
use super::{Batch, buffers, bundles};
use crate::ops::{Backward, Pass};
use crate::plan::{Role, Timeline};

impl Batch<'_, '_> {
    pub(super) fn run_backward(&mut self, seed: u64, until: Until, gradient: &mut [f32]) {
        let steps = self.runner.steps;
        let frozen = self.runner.totals.trainable().start;
        for (index, step) in steps.iter().enumerate().rev() {
            let Some(kernel) = step.kernel().backward else { continue };
            let time = Timeline(steps.len()).backward(index);
            let pass = self.runner.pass(index, self.samples, Some(seed));
            let [dy, scratch] = self.derive_activation(index, until, &pass);
            let gradient = &mut gradient[step.learned().start - frozen..step.learned().end - frozen];
            // A layer with no input has weights, whose gradient takes one call.
            for input in 0..step.layer().inputs.len().max(1) {
                let buffer = step.source_buffer(input, steps);
                let is_first = buffer > 0
                    && steps[buffer - 1].slot(Role::Gradient).born == time
                    && (0..input).all(|earlier| step.source_buffer(earlier, steps) != buffer);
                let operand = self.operand(step, input);
                let [x, other] = if step.keeps_inputs() { self.operands(step, input) } else { [0..0, 0..0] };
                let ranges = [x, other, dy.clone(), self.saved(step), self.gradient(buffer), scratch.clone()];
                let [x, other, dy, saved, dx, scratch] = buffers(self.runner.work, ranges);
                let operand = operand.beside(x, other);
                kernel(Backward {
                    pass: Pass { x, ..pass },
                    operand,
                    dy,
                    saved,
                    dx,
                    adds: !is_first,
                    gradient,
                    scratch,
                });
            }
        }
    }

    /// Turns the gradient of a step's output into that of its kernel's. Returns where that is, and the scratch memory.
    fn derive_activation(&mut self, index: usize, until: Until, pass: &Pass) -> [Range<usize>; 2] {
        let step = &self.runner.steps[index];
        let dy = self.gradient(index + 1);
        if step.slot(Role::Gradient).born == Timeline(self.runner.steps.len()).backward(index) {
            // Only layers that pass no gradient back read it.
            self.runner.work[dy.clone()].fill(0.0);
        }
        let is_in_cost = until == Until::Logits && index + 1 == self.last();
        if let Some(derive) = step.kernel().activate_backward.filter(|_| !is_in_cost) {
            let pass = self.runner.activation_pass(index, self.samples);
            let ranges = [self.activated(index), dy.clone()];
            let [y, dy] = buffers(self.runner.work, ranges);
            derive(&pass, y, dy);
        }
        let scratch = step.slot(Role::BackwardScratch).range();
        if !step.kernel().unbundles() {
            return [dy, scratch];
        }
        let interleaved = scratch.start..scratch.start + step.kernel().computed_len(self.samples);
        let [samples, bundled] = buffers(self.runner.work, [dy, interleaved.clone()]);
        bundles::bundle(pass, samples, bundled);
        [interleaved.clone(), interleaved.end..scratch.end]
    }
}
