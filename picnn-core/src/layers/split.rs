//! How threads share the backward pass of a layer with weights.

use core::ops::Range;

use super::{Backward, Pass};
use crate::simd::{Simd, dispatch};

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

/// Adds the biases' gradient, and returns the work that is left.
pub(super) fn biases(work: Backward) -> Backward {
    let (gradient, of_biases) = work.gradient.split_at_mut(work.pass.step.recipe.weights);
    if work.pass.step.layer.bias {
        dispatch!(work.pass.lanes, simd => add_columns(simd, work.dy, of_biases, work.pass.step.recipe.bundle()));
    }
    Backward { gradient, ..work }
}

/// Has `kernel` find the weights' gradient in as many as `maps` pieces, and beside it the input's, by sample.
pub(super) fn backward(
    Backward { pass, dy, memo, dx, adds, gradient, scratch }: Backward,
    maps: usize,
    kernel: fn(Piece),
) {
    if !crate::threads::Threads::POSSIBLE || pass.threads.count < 2 {
        return kernel(Piece { pass, dy, memo, dx, adds, maps: 0..maps, gradient, scratch });
    }
    let by_map = |maps, [gradient]: [&mut [f32]; 1], scratch: &mut [f32]| {
        kernel(Piece { pass, dy, memo, dx: &mut [], adds, maps, gradient, scratch });
    };
    let by_sample = |samples: Range<usize>, [dx]: [&mut [f32]; 1], scratch: &mut [f32]| {
        let cut = |values| of_samples(values, &samples, pass.samples);
        let pass = Pass { samples: samples.len(), x: cut(pass.x), ..pass };
        kernel(Piece {
            pass,
            dy: cut(dy),
            memo: cut(memo),
            dx,
            adds,
            maps: 0..maps,
            gradient: &mut [],
            scratch,
        });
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
