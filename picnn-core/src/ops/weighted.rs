//! How threads share the backward pass of a layer with weights.

use core::ops::Range;

use super::{Backward, Job, KernelPlan, Pass};
use crate::kernels::float::sums::{accumulate, add_columns};
use crate::kernels::simd::dispatch;
use crate::threads::Threads;

/// Some of a backward pass. Either of `dx` and `gradient` may be empty, and is then not wanted.
pub(super) struct Piece<'a> {
    pub pass: Pass<'a>,
    pub dy: &'a [f32],
    pub saved: &'a [f32],
    pub dx: &'a mut [f32],
    pub adds: bool,
    /// The output maps whose weights `gradient` is for.
    pub maps: Range<usize>,
    pub gradient: &'a mut [f32],
    pub scratch: &'a mut [f32],
}

/// The scratch memory for a thread's own gradient. Only kernels that slide have one: they are small beside
/// their work.
pub(crate) const fn own_gradient_len(kernel: &KernelPlan, job: Job) -> usize {
    let wanted = job.threads > 1 && job.samples > 1 && kernel.output.pixels() > 1 && kernel.statistics == 0;
    if wanted { (kernel.weights + kernel.biases).next_multiple_of(job.lanes) } else { 0 }
}

/// Adds the biases' gradient, and has `kernel` find the others. Threads take some samples each or, where
/// those are few, the weights' gradient in as many as `maps` pieces and the input's beside it.
pub(super) fn backward(work: Backward, maps: usize, kernel: fn(Piece)) {
    let Backward { pass, dy, saved, dx, adds, gradient, scratch, .. } = work;
    let whole = |pass: Pass, dy: &[f32], saved: &[f32], [dx, gradient, scratch]: [&mut [f32]; 3]| {
        let gradient = biases(&pass, dy, gradient);
        kernel(Piece { pass, dy, saved, dx, adds, maps: 0..maps, gradient, scratch });
    };
    if !Threads::POSSIBLE || pass.threads.count < 2 {
        return whole(pass, dy, saved, [dx, gradient, scratch]);
    }
    let cut = |samples: &Range<usize>| {
        let [x, dy, saved] = [pass.x, dy, saved].map(|values| of_samples(values, samples, pass.samples));
        (Pass { samples: samples.len(), x, ..pass }, dy, saved)
    };
    if pass.samples > 1 && pass.node.output().pixels() > 1 && gradient.len() <= dy.len() {
        let threads = Threads { count: pass.threads.count.min(pass.samples), ..pass.threads };
        let each = pass.node.kernel.backward_scratch;
        let len = gradient.len();
        let scratch = &mut scratch[..threads.count * each];
        threads.share(0..pass.samples, [dx], scratch, &|samples, [dx], scratch| {
            let (pass, dy, saved) = cut(&samples);
            let (scratch, own) = scratch.split_at_mut(each - len);
            own.fill(0.0);
            whole(pass, dy, saved, [dx, own, scratch]);
        });
        return dispatch!(pass.lanes, _simd => for scratch in scratch.chunks(each) {
            accumulate(gradient, &scratch[each - len..]);
        });
    }
    let gradient = biases(&pass, dy, gradient);
    let by_map = |maps, [gradient]: [&mut [f32]; 1], scratch: &mut [f32]| {
        kernel(Piece { pass, dy, saved, dx: &mut [], adds, maps, gradient, scratch });
    };
    let by_sample = |samples: Range<usize>, [dx]: [&mut [f32]; 1], scratch: &mut [f32]| {
        let (pass, dy, saved) = cut(&samples);
        kernel(Piece { pass, dy, saved, dx, adds, maps: 0..maps, gradient: &mut [], scratch });
    };
    if dx.is_empty() {
        return pass.threads.share(0..maps, [gradient], scratch, &by_map);
    }
    pass.threads.both(
        scratch,
        |threads, scratch| threads.share(0..maps, [gradient], scratch, &by_map),
        |threads, scratch| threads.share(0..pass.samples, [dx], scratch, &by_sample),
    );
}

/// Adds the biases' gradient, if `gradient` reaches that far, and returns the weights' part.
fn biases<'a>(pass: &Pass, dy: &[f32], gradient: &'a mut [f32]) -> &'a mut [f32] {
    let (of_weights, of_biases) = gradient.split_at_mut(pass.node.kernel.weights);
    if pass.node.layer.bias && !of_biases.is_empty() {
        dispatch!(pass.lanes, simd => add_columns(simd, dy, of_biases, pass.node.kernel.bundle()));
    }
    of_weights
}

/// The part of `values` that belongs to `some` of `all` samples.
pub(super) fn of_samples<'a>(values: &'a [f32], some: &Range<usize>, all: usize) -> &'a [f32] {
    let each = values.len() / all;
    &values[some.start * each..some.end * each]
}
