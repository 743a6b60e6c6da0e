//! Into bundles and out of them: the network's input, and the output of the last layer that works on them.

use core::ops::Range;

use super::Runner;
use crate::kernels::float::interleave::{deinterleave, interleave, lines_of};
use crate::ops::Pass;
use crate::plan::Role;

impl Runner<'_> {
    /// Where loaded samples wait for their bundle to fill.
    pub(super) fn waiting(&self) -> Range<usize> {
        let end = self.steps[0].slot(Role::Input).range().end;
        end - self.lanes * self.totals.input.size()..end
    }

    /// Interleaves the waiting samples, which are the last of `count`.
    pub(super) fn interleave_waiting(&mut self, count: usize) {
        let len = self.totals.input.size();
        let waiting = self.waiting();
        let end = self.output_range(0, count).end;
        let (inputs, samples) = self.work.split_at_mut(waiting.start);
        let samples = &samples[..((count - 1) % self.lanes + 1) * len];
        interleave(self.lanes, &lines_of(samples, len), &mut inputs[end - waiting.len()..end]);
    }
}

/// Writes the outputs in `bundles` a sample at a time.
pub(super) fn unbundle(pass: &Pass, bundles: &[f32], samples: &mut [f32]) {
    let len = pass.geometry().output.size();
    pass.threads.share_unevenly(
        0..pass.samples,
        &|bundle| bundle * len,
        [samples],
        &mut [],
        &|some, [samples], _| {
            for (bundle, samples) in bundles[some.start * len..].chunks(len).zip(samples.chunks_mut(len)) {
                deinterleave(pass.lanes, bundle, [len / pass.lanes, pass.lanes], samples);
            }
        },
    );
}

/// The reverse, for their gradients.
pub(super) fn bundle(pass: &Pass, samples: &[f32], bundles: &mut [f32]) {
    let len = pass.geometry().output.size();
    pass.threads.share(0..pass.samples, [bundles], &mut [], &|some, [bundles], _| {
        for (samples, bundle) in samples[some.start * len..].chunks(len).zip(bundles.chunks_mut(len)) {
            interleave(pass.lanes, &lines_of(samples, len / pass.lanes), bundle);
        }
    });
}
