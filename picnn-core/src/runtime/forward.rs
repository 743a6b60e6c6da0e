//! The forward pass: each step's kernel, then its activation.

use core::cell::Cell;
use core::ops::Range;

use super::batch::Until;
use super::{Batch, Observer, buffers, bundles};
use crate::Activation;
use crate::ops::{Forward, Operand, Pass};
use crate::plan::Role;

impl Batch<'_, '_> {
    pub(super) fn forward(&mut self, seed: Option<u64>, until: Until, mut observer: Option<Observer>) {
        for (index, step) in self.runner.steps.iter().enumerate().filter(|(_, step)| step.runs()) {
            let calls = if step.kernel().per_input { step.layer().inputs.len() } else { 1 };
            let mut before = 0;
            for input in 0..calls {
                before += self.compute(index, input, before, seed);
            }
            let is_plain = !step.layer().int8 && (step.kernel().bundle() == 1 || step.kernel().unbundles());
            let observer = observer.as_mut().filter(|_| is_plain).map(|observer| &mut **observer as _);
            self.activate(index, if index + 1 == self.last() { until } else { Until::Outputs }, observer);
        }
    }

    /// Calls a step's kernel once, for an input that follows `before` values of others. Returns that input's size.
    #[inline(never)] // keeps a microcontroller's stack shallow
    fn compute(&mut self, index: usize, input: usize, before: usize, seed: Option<u64>) -> usize {
        let step = &self.runner.steps[index];
        let Some(kernel) = step.kernel().forward else { return 0 };
        let [mut x, other] = self.operands(step, input);
        let mut y = self.output(index + 1);
        if let Some(in_place) = step.kernel().in_place {
            y = step.slot(Role::Output).range();
            move_words(self.runner.work, core::mem::take(&mut x), y.start + in_place);
        }
        let len = self.runner.shape(step.source(input)).size();
        let pass = self.runner.pass(index, self.samples, seed);
        let clamp = step.node.activation.clamp().unwrap_or(Activation::UNLIMITED);
        let ranges = [x, other, y, self.saved(step), step.slot(Role::ForwardScratch).range()];
        let [x, other, y, saved, scratch] = buffers(self.runner.work, ranges);
        let operand = Operand { index: input, before, len, other: if other.is_empty() { x } else { other } };
        let pass = Pass { x, ..pass };
        if step.kernel().unbundles() {
            let (woven, scratch) = scratch.split_at_mut(step.kernel().computed_len(self.samples));
            kernel(Forward { pass, operand, clamp, y: woven, saved, scratch });
            bundles::unbundle(&pass, woven, y);
        } else {
            kernel(Forward { pass, operand, clamp, y, saved, scratch });
        }
        len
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
