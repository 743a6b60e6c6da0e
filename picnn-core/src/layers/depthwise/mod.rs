//! Depthwise convolution: the lanes hold maps, and where those are few, several pixels of them.

mod kernels;
mod regions;
mod sliding;

use kernels::Kernels;

use super::split::{self, Piece};
use super::{Backward, Forward, Geometry, Recipe, Setting};
use crate::error::{Misfit, tri};
use crate::simd::dispatch;
use crate::{Activation, Step, Window};

pub(super) const fn recipe(window: Window, Setting { input, job, .. }: Setting) -> Result<Recipe, Misfit> {
    let geometry = tri!(Geometry::new(input, input.channels, window, "kernel"));
    // What one vector reads of a band should stay in the first cache for the next, which shares its lines.
    let line = if input.channels < 16 { input.channels } else { 16 };
    let rows = 6144
        / (geometry.stride[0].saturating_mul(input.columns).saturating_add(geometry.output.columns))
            .saturating_mul(line);
    let geometry = geometry.with_band(super::larger(rows, 8), job.samples);
    let rows = geometry.taps().saturating_add(1).saturating_mul(input.channels.next_multiple_of(job.lanes));
    let is_wide = job.lanes > 1;
    Ok(Recipe {
        geometry,
        limits: true,
        backward_scratch: rows,
        packed: if is_wide { rows } else { 0 },
        pack: if is_wide { Some(pack) } else { None },
        ..Recipe::new(input, geometry.output).with_weights(geometry.taps()).with_kernels(forward, backward)
    })
}

/// How many neighbouring pixels share a vector.
fn pixels_per_vector(g: &Geometry, lanes: usize) -> usize {
    if g.stride[1] == 1 { (lanes / g.input.channels).max(1) } else { 1 }
}

/// Gives each tap, and then the biases, whole vectors. With one lane, that is θ's own order.
fn pack(step: &Step, lanes: usize, learned: &[f32], packed: &mut [f32]) {
    let (g, bundle) = (&step.recipe.geometry, step.recipe.bundle());
    let (maps, copies) = (g.input.channels, pixels_per_vector(g, lanes));
    packed.fill(0.0);
    for (tap, row) in
        learned.chunks_exact(maps / bundle).zip(packed.chunks_exact_mut(maps.next_multiple_of(lanes)))
    {
        for copy in row.chunks_exact_mut(maps).take(copies) {
            match bundle {
                1 => copy.copy_from_slice(tap),
                _ => copy.chunks_exact_mut(bundle).zip(tap).for_each(|(lanes, weight)| lanes.fill(*weight)),
            }
        }
    }
}

fn forward(Forward { pass, limits, y, .. }: Forward) {
    let g = pass.geometry();
    let biases = &pass.packed[g.taps() * g.input.channels.next_multiple_of(pass.lanes)..];
    let kernels = Kernels { packed: pass.packed, biases: Some(biases), limits, adds: false };
    pass.threads.share(0..pass.samples * g.output.rows, [y], &mut [], &|rows, [y], _| {
        for band in g.bands(rows.clone()) {
            kernels.convolve(pass.lanes, &band, pass.x, &mut y[band.outputs(rows.start)]);
        }
    });
}

fn backward(work: Backward) {
    split::backward(work, 1, |Piece { pass, dy, dx, adds, gradient, scratch, .. }| {
        let (g, lanes) = (pass.geometry(), pass.lanes);
        // With a stride of 1 the input's gradient is a convolution too, which stores far less than scattering.
        let scatters = !dx.is_empty() && g.stride != [1, 1];
        if scatters {
            super::begin(dx, adds);
        } else if !dx.is_empty() {
            let (g, kernels) = (
                g.reversed(),
                Kernels { packed: pass.packed, biases: None, limits: Activation::UNLIMITED, adds },
            );
            for band in g.bands(0..pass.samples * g.output.rows) {
                kernels.convolve(lanes, &band, dy, &mut dx[band.outputs(0)]);
            }
        }
        // The weights' gradient, laid out as they are packed.
        let row = g.input.channels.next_multiple_of(lanes);
        let slopes = &mut scratch[..if gradient.is_empty() { 0 } else { g.taps() * row }];
        slopes.fill(0.0);
        for band in g.bands(0..pass.samples * g.output.rows) {
            let dy = &dy[band.outputs(0)];
            if !slopes.is_empty() {
                kernels::weight_gradient(lanes, &band, pass.x, dy, slopes);
            }
            if scatters {
                kernels::scatter(lanes, &band, pass.packed, dy, dx);
            }
        }
        let (bundle, used) = (pass.step.recipe.bundle(), g.input.channels * pixels_per_vector(g, lanes));
        for (tap, slopes) in gradient.chunks_exact_mut(pass.biases().len()).zip(slopes.chunks_exact(row)) {
            for pixel in slopes[..used].chunks_exact(g.input.channels) {
                dispatch!(lanes, simd => simd.cover(pixel.len(), #[inline(always)] |at, width| {
                    simd.add_by_channel(simd.get(pixel, at, width), tap, at, width, bundle);
                }));
            }
        }
    });
}
