//! The forward pass: each step's kernel, then its activation.

use super::batch::Until;
use super::memory::Memory;
use super::{Batch, buffers, bundles};
use crate::Activation;
use crate::ops::{Forward, Node, Pass};
use crate::plan::Role;

/// Is shown what a layer has just computed, and whether its activation has been applied.
pub(crate) type Watcher<'w> = &'w mut dyn FnMut(&Node, bool, &[f32]);

impl Batch<'_, '_> {
    pub(super) fn run_forward(&mut self, seed: Option<u64>, until: Until, mut watcher: Option<Watcher>) {
        for (index, step) in self.runner.steps.iter().enumerate().filter(|(_, step)| step.runs()) {
            let is_last = index + 1 == self.runner.last();
            match (&step.stage, self.runner.run_chain) {
                (Some(stage), _) if index + 1 < stage.steps().end => continue,
                (Some(stage), Some(run_chain)) => {
                    run_chain(self.runner, index, stage, watcher.as_mut().map(|watcher| &mut **watcher as _));
                }
                _ => self.compute(index, seed),
            }
            self.finish(
                index,
                if is_last { until } else { Until::Outputs },
                watcher.as_mut().map(|watcher| &mut **watcher as _),
            );
        }
    }

    /// Runs a step's kernel: once, or once for each input.
    #[inline(never)] // keeps a microcontroller's stack shallow
    fn compute(&mut self, index: usize, seed: Option<u64>) {
        let step = &self.runner.steps[index];
        let Some(kernel) = step.kernel().forward else { return };
        let interleaved_len = step.kernel().computed_len(self.samples);
        for input in 0..step.calls() {
            let work = self.forward_work(index, input, seed);
            if step.kernel().unbundles() {
                let Forward { pass, y, scratch, .. } = work;
                let (interleaved, scratch) = scratch.split_at_mut(interleaved_len);
                kernel(Forward { y: interleaved, scratch, ..work });
                bundles::unbundle(&pass, interleaved, y);
            } else {
                kernel(work);
            }
        }
    }

    /// What one call of a step's kernel is given.
    #[inline(never)] // so that its temporaries are off the stack when the kernel runs
    fn forward_work(&mut self, index: usize, input: usize, seed: Option<u64>) -> Forward<'_> {
        let step = &self.runner.steps[index];
        let [mut x, other] = self.operands(step, input);
        let mut y = self.output(index + 1);
        if let Some(in_place) = step.kernel().in_place {
            y = step.slot(Role::Output).range();
            self.runner.work.shift(core::mem::take(&mut x), y.start + in_place);
        }
        let operand = self.operand(step, input);
        let pass = self.runner.pass(index, self.samples, seed);
        let clamp = step.node.activation.clamp().unwrap_or(Activation::UNLIMITED);
        let ranges = [x, other, y, self.saved(step), step.slot(Role::ForwardScratch).range()];
        let [x, other, y, saved, scratch] = buffers(self.runner.work, ranges);
        Forward { pass: Pass { x, ..pass }, operand: operand.beside(x, other), clamp, y, saved, scratch }
    }

    /// Applies a step's activation, unless its chain has, and turns its bytes into floats where those are wanted.
    #[inline(never)] // as above
    fn finish(&mut self, index: usize, until: Until, watcher: Option<Watcher>) {
        let step = &self.runner.steps[index];
        let is_activated = step.stage.is_some() && index + 1 != self.runner.last();
        let dequantise = step.kernel().dequantise.filter(|_| until != Until::Bytes);
        if step.kernel().activate.is_none() && dequantise.is_none() && watcher.is_none() {
            return;
        }
        let pass = self.runner.activation_pass(index, self.samples);
        let len = self.output(index + 1).len();
        let range = self.activated(index);
        let y = &mut self.runner.work[range];
        if !is_activated {
            activate(&pass, len, y, until != Until::Logits, watcher);
        }
        if let Some(dequantise) = dequantise {
            dequantise(&pass, y);
        }
    }
}

/// Applies the activation, if it `is_wanted`, and shows `watcher` the `len` outputs before and after.
pub(super) fn activate(
    pass: &Pass,
    len: usize,
    y: &mut [f32],
    is_wanted: bool,
    mut watcher: Option<Watcher>,
) {
    if let Some(activate) = pass.node.kernel.activate.filter(|_| is_wanted) {
        watcher.iter_mut().for_each(|watcher| watcher(pass.node, false, &y[..len]));
        activate(pass, y);
    }
    watcher.iter_mut().for_each(|watcher| watcher(pass.node, true, &y[..len]));
}
