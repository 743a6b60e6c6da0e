//! The forward pass: each step's kernel, then its activation.

use core::cell::Cell;
use core::ops::Range;

use super::batch::Until;
use super::{Batch, Observer, buffers, bundles};
use crate::Activation;
use crate::ops::{Forward, Pass};
use crate::plan::Role;

impl Batch<'_, '_> {
    pub(super) fn run_forward(&mut self, seed: Option<u64>, until: Until, mut observer: Option<Observer>) {
        for (index, step) in self.runner.steps.iter().enumerate().filter(|(_, step)| step.runs()) {
            self.compute(index, seed);
            let is_plain = !step.layer().int8 && (step.kernel().bundle() == 1 || step.kernel().unbundles());
            let observer = observer.as_mut().filter(|_| is_plain).map(|observer| &mut **observer as _);
            self.activate(index, if index + 1 == self.last() { until } else { Until::Outputs }, observer);
        }
    }

    /// Runs a step's kernel: once, or once for each input.
    #[inline(never)] // keeps a microcontroller's stack shallow
    fn compute(&mut self, index: usize, seed: Option<u64>) {
        let step = &self.runner.steps[index];
        let Some(kernel) = step.kernel().forward else { return };
        let calls = if step.kernel().per_input { step.layer().inputs.len() } else { 1 };
        let interleaved_len = step.kernel().computed_len(self.samples);
        for input in 0..calls {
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
            move_words(self.runner.work, core::mem::take(&mut x), y.start + in_place);
        }
        let operand = self.operand(step, input);
        let pass = self.runner.pass(index, self.samples, seed);
        let clamp = step.node.activation.clamp().unwrap_or(Activation::UNLIMITED);
        let ranges = [x, other, y, self.saved(step), step.slot(Role::ForwardScratch).range()];
        let [x, other, y, saved, scratch] = buffers(self.runner.work, ranges);
        Forward { pass: Pass { x, ..pass }, operand: operand.beside(x, other), clamp, y, saved, scratch }
    }

    #[inline(never)] // as above
    fn activate(&mut self, index: usize, until: Until, mut observer: Option<Observer>) {
        let pass = self.runner.activation_pass(index, self.samples);
        let kernel = &pass.node.kernel;
        let len = self.output(index + 1).len();
        let range = self.activated(index);
        let y = &mut self.runner.work[range];
        if let Some(activate) = kernel.activate.filter(|_| until != Until::Logits) {
            observer.iter_mut().for_each(|observer| observer(index + 1, false, &y[..len]));
            activate(&pass, y);
        }
        observer.iter_mut().for_each(|observer| observer(index + 1, true, &y[..len]));
        if let Some(dequantise) = kernel.dequantise.filter(|_| until != Until::Bytes) {
            dequantise(&pass, y);
        }
    }
}

/// `copy_within`, without the kilobyte of code that it would add to firmware.
fn move_words(work: &mut [f32], from: Range<usize>, to: usize) {
    let work = Cell::from_mut(bytemuck::cast_slice_mut::<_, u32>(work)).as_slice_of_cells();
    let pairs = work[to..][..from.len()].iter().zip(&work[from.clone()]);
    let copy = |(to, from): (&Cell<u32>, &Cell<u32>)| to.set(from.get());
    if to > from.start { pairs.rev().for_each(copy) } else { pairs.for_each(copy) }
}
