//! Convolution's outputs: input values are broadcast, and the lanes hold output maps.

use super::QUADRANTS;
use crate::Step;
use crate::layers::band::Band;
use crate::layers::{Forward, Pass};
use crate::simd::tile::Product;
use crate::simd::walk::{Axis, Walk};
use crate::simd::{Simd, dispatch};

/// Puts each `lanes` kernels side by side, tap by tap. With one lane, that is θ's own order.
pub(super) fn pack(step: &Step, lanes: usize, theta: &[f32], packed: &mut [f32]) {
    let patch = step.recipe.weights / step.recipe.biases;
    for (kernels, panel) in theta[step.weights()].chunks(patch * lanes).zip(packed.chunks_mut(patch * lanes))
    {
        if kernels.len() < panel.len() {
            panel.fill(0.0);
        }
        for (lane, kernel) in kernels.chunks_exact(patch).enumerate() {
            for (vector, &weight) in panel.chunks_exact_mut(lanes).zip(kernel) {
                vector[lane] = weight;
            }
        }
    }
}

pub(super) fn plain(work: Forward) {
    let (pass, limits) = (work.pass, work.limits);
    work.in_bands(&|band, x, y, _| {
        dispatch!(pass.lanes, simd => convolve(simd, &pass, band, x, [0], #[inline(always)] |at, width, [sum]| {
            simd.put(simd.clamp(sum, limits), y, at, width);
        }));
    });
}

/// Keeps the largest sum of each 2x2 block. With `NOTE`, the memo says which it was.
pub(super) fn pooled<const NOTE: bool>(work: Forward) {
    let (pass, limits) = (work.pass, work.limits);
    let quadrants = pass.geometry().quadrants();
    work.in_bands(&|band, x, y, memo| {
        dispatch!(pass.lanes, simd => convolve(simd, &pass, band, x, quadrants, #[inline(always)] |at, width, [a, b, c, d]| {
            let (upper, lower) = (simd.max(a, b), simd.max(c, d));
            simd.put(simd.clamp(simd.max(upper, lower), limits), y, at, width);
            if NOTE {
                let in_upper = simd.if_above(b, a, simd.splat(QUADRANTS[1]), simd.splat(QUADRANTS[0]));
                let in_lower = simd.if_above(d, c, simd.splat(QUADRANTS[3]), simd.splat(QUADRANTS[2]));
                simd.put(simd.if_above(lower, upper, in_lower, in_upper), memo, at, width);
            }
        }));
    });
}

/// Calls `finish` with the place, width and sums of each vector of the band's output.
#[inline(always)]
fn convolve<S: Simd, const GROUP: usize>(
    simd: S,
    pass: &Pass,
    band: &Band,
    x: &[f32],
    group: [usize; GROUP],
    mut finish: impl FnMut(usize, usize, [S::Vector; GROUP]),
) {
    let (g, biases) = (band.geometry, pass.biases());
    let run = g.size[1] * g.input.channels;
    let product = Product {
        scalars: x,
        rows: band.pixels(),
        group,
        vectors: pass.packed,
        columns: g.output.channels,
        column_step: g.size[0] * run * S::LANES,
        depth: Walk::new([
            Axis::ONCE,
            Axis::new(g.size[0], g.pitch(), run * S::LANES),
            Axis::new(run, 1, S::LANES),
        ]),
    };
    product.run::<S, true>(
        simd,
        #[inline(always)]
        |map, width| simd.get(biases, map, width),
        #[inline(always)]
        move |pixel, map, width, sums| finish(pixel + map, width, sums),
    );
}
