//! How threads share the backward pass of a layer with weights.

use core::ops::Range;

use super::{Backward, Pass, Recipe};
use crate::Job;
use crate::simd::{Simd, dispatch};
use crate::threads::Threads;

/// Some of a backward pass. Either of `dx` and `gradient` may be empty, and is then not wanted.
pub(super) struct Piece<'a> {
    pub pass: Pass<'a>,
    pub dy: &'a [f32],
    pub memo: &'a [f32],
    pub dx: &'a mut [f32],
    pub adds: bool,
    /// The output maps whose weights `gradient` is for.
    pub maps: Range<usize>,
    pub gradient: &'a mut [f32],
    pub scratch: &'a mut [f32],
}

/// The scratch memory for a thread's own gradient. Only kernels that slide have one: they are small beside
/// their work.
pub(crate) const fn own_gradient_len(recipe: &Recipe, job: Job) -> usize {
    let wanted = job.threads > 1 && job.samples > 1 && recipe.output.pixels() > 1 && recipe.statistics == 0;
    if wanted { (recipe.weights + recipe.biases).next_multiple_of(job.lanes) } else { 0 }
}

/// Adds the biases' gradient, and has `kernel` find the others. Threads take some samples each or, where
/// those are few, the weights' gradient in as many as `maps` pieces and the input's beside it.
pub(super) fn backward(work: Backward, maps: usize, kernel: fn(Piece)) {
    let Backward { pass, dy, memo, dx, adds, gradient, scratch } = work;
    let whole = |pass: Pass, dy: &[f32], memo: &[f32], [dx, gradient, scratch]: [&mut [f32]; 3]| {
        let gradient = biases(&pass, dy, gradient);
        kernel(Piece { pass, dy, memo, dx, adds, maps: 0..maps, gradient, scratch });
    };
    if !Threads::POSSIBLE || pass.threads.count < 2 {
        return whole(pass, dy, memo, [dx, gradient, scratch]);
    }
    let cut = |samples: &Range<usize>| {
        let [x, dy, memo] = [pass.x, dy, memo].map(|values| of_samples(values, samples, pass.samples));
        (Pass { samples: samples.len(), x, ..pass }, dy, memo)
    };
    if pass.samples > 1 && pass.step.output().pixels() > 1 && gradient.len() <= dy.len() {
        let threads = Threads { count: pass.threads.count.min(pass.samples), ..pass.threads };
        let (each, len) = (pass.step.recipe.backward_scratch, gradient.len());
        let scratch = &mut scratch[..threads.count * each];
        threads.share(0..pass.samples, [dx], scratch, &|samples, [dx], scratch| {
            let ((pass, dy, memo), (scratch, own)) = (cut(&samples), scratch.split_at_mut(each - len));
            own.fill(0.0);
            whole(pass, dy, memo, [dx, own, scratch]);
        });
        return dispatch!(pass.lanes, _simd => for scratch in scratch.chunks(each) {
            super::pointwise::accumulate(gradient, &scratch[each - len..]);
        });
    }
    let gradient = biases(&pass, dy, gradient);
    let by_map = |maps, [gradient]: [&mut [f32]; 1], scratch: &mut [f32]| {
        kernel(Piece { pass, dy, memo, dx: &mut [], adds, maps, gradient, scratch });
    };
    let by_sample = |samples: Range<usize>, [dx]: [&mut [f32]; 1], scratch: &mut [f32]| {
        let (pass, dy, memo) = cut(&samples);
        kernel(Piece { pass, dy, memo, dx, adds, maps: 0..maps, gradient: &mut [], scratch });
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
    let (of_weights, of_biases) = gradient.split_at_mut(pass.step.recipe.weights);
    if pass.step.layer.bias && !of_biases.is_empty() {
        dispatch!(pass.lanes, simd => add_columns(simd, dy, of_biases, pass.step.recipe.bundle()));
    }
    of_weights
}

/// The part of `values` that belongs to `some` of `all` samples.
pub(super) fn of_samples<'a>(values: &'a [f32], some: &Range<usize>, all: usize) -> &'a [f32] {
    let each = values.len() / all;
    &values[some.start * each..some.end * each]
}

/// Adds up each channel of `pixels`.
#[inline(always)]
pub(super) fn add_columns<S: Simd>(simd: S, pixels: &[f32], sums: &mut [f32], bundle: usize) {
    let len = sums.len() * bundle;
    // Blocks keep the reading close to the order of memory.
    for block in pixels.chunks(64 * len) {
        simd.cover(
            len,
            #[inline(always)]
            |at, width| {
                // Four running sums hide the adder's latency.
                let (mut totals, mut fours) = ([simd.zero(); 4], block.chunks_exact(4 * len));
                for four in &mut fours {
                    for (pixel, total) in totals.iter_mut().enumerate() {
                        *total = *total + simd.get(four, pixel * len + at, width);
                    }
                }
                for pixel in fours.remainder().chunks_exact(len) {
                    totals[0] = totals[0] + simd.get(pixel, at, width);
                }
                simd.add_by_channel(
                    (totals[0] + totals[1]) + (totals[2] + totals[3]),
                    sums,
                    at,
                    width,
                    bundle,
                );
            },
        );
    }
}
