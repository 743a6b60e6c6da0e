//! Depthwise convolution: the lanes hold maps, and where those are few, several pixels of them.

use super::band::{Band, Padder};
use super::split::{self, Piece};
use super::{Backward, Forward, Geometry, Recipe, Setting};
use crate::error::{Misfit, tri};
use crate::simd::patch::{Patch, with_patch_size};
use crate::simd::walk::{Axis, Walk};
use crate::simd::{Simd, dispatch};
use crate::{Activation, Step, Window};

pub(super) const fn recipe(window: Window, Setting { input, job, .. }: Setting) -> Result<Recipe, Misfit> {
    let geometry = tri!(Geometry::new(input, input.channels, window, "kernel")).banded(job);
    let mut recipe =
        Recipe::new(input, geometry.output).with_weights(geometry.taps()).with_kernels(forward, backward);
    (recipe.geometry, recipe.limits) = (geometry, true);
    recipe.forward_scratch = geometry.padded_len(job.lanes);
    let gathering = if gathers(&geometry) { geometry.reversed().padded_len(job.lanes) } else { 0 };
    recipe.backward_scratch =
        if gathering > recipe.forward_scratch { gathering } else { recipe.forward_scratch };
    if job.lanes > 1 {
        recipe.packed =
            geometry.taps().saturating_add(1).saturating_mul(input.channels.next_multiple_of(job.lanes));
        recipe.pack = Some(pack);
    }
    Ok(recipe)
}

/// With a stride of 1 the input's gradient is a convolution too, which stores far less than scattering.
const fn gathers(geometry: &Geometry) -> bool {
    matches!(geometry.stride, [1, 1])
}

/// How many neighbouring pixels share a vector.
fn pixels_per_vector(g: &Geometry, lanes: usize) -> usize {
    if g.stride[1] == 1 { (lanes / g.input.channels).max(1) } else { 1 }
}

/// Gives each tap, and then the biases, whole vectors. With one lane, that is θ's own order.
fn pack(step: &Step, lanes: usize, learned: &[f32], packed: &mut [f32]) {
    let (maps, copies) = (step.recipe.biases, pixels_per_vector(&step.recipe.geometry, lanes));
    packed.fill(0.0);
    for (tap, row) in learned.chunks_exact(maps).zip(packed.chunks_exact_mut(maps.next_multiple_of(lanes))) {
        row.chunks_exact_mut(maps).take(copies).for_each(|copy| copy.copy_from_slice(tap));
    }
}

/// The vectors of a band that share their weights and their width.
struct Strip {
    /// Through the input and the output, both from `start`.
    walk: Walk,
    start: usize,
    map: usize,
    width: usize,
}

/// Calls `kernel` with each strip and each `N` taps: the number of the first, and where they lie.
#[inline(always)]
fn each_strip<S: Simd, const N: usize>(band: &Band, mut kernel: impl FnMut(&Strip, usize, &Patch<N>)) {
    let (g, [samples, rows]) = (band.geometry, band.lines());
    let (maps, together) = (g.input.channels, pixels_per_vector(g, S::LANES));
    let (whole, left) = (g.output.columns / together, g.output.columns % together);
    let along =
        |count| Walk::new([samples, rows, Axis::new(count, together * g.moves()[1], together * maps)]);
    let (mut row, mut column) = (0, 0);
    for first in (0..g.taps()).step_by(N) {
        let mut offsets = [0; N];
        for offset in offsets.iter_mut().take(g.taps() - first) {
            *offset = row * g.tap_steps()[0] + column * g.tap_steps()[1];
            (row, column) = if column + 1 < g.size[1] { (row, column + 1) } else { (row + 1, 0) };
        }
        let patch = Patch::new::<S>(offsets);
        let by_map =
            (0..maps).step_by(S::LANES).map(|map| (whole, map, map, (together * maps - map).min(S::LANES)));
        let ragged = (left.min(1), whole * together * maps, 0, left * maps);
        for (count, start, map, width) in by_map.chain([ragged]) {
            if count > 0 {
                kernel(&Strip { walk: along(count), start, map, width }, first, &patch);
            }
        }
    }
}

/// The packed weights, seen forward or turned half round.
#[derive(Clone, Copy)]
struct Kernels<'a> {
    packed: &'a [f32],
    geometry: &'a Geometry,
    turned: bool,
}

impl Kernels<'_> {
    #[inline(always)]
    fn row<S: Simd>(&self, simd: S, row: usize, map: usize) -> S::Vector {
        simd.load(&self.packed[row * self.geometry.input.channels.next_multiple_of(S::LANES) + map..])
    }

    /// Taps past the last have no weight.
    #[inline(always)]
    fn taps<S: Simd, const N: usize>(&self, simd: S, first: usize, map: usize) -> [S::Vector; N] {
        let (taps, mut weights) = (self.geometry.taps(), [simd.zero(); N]);
        for n in 0..N {
            if first + n < taps {
                weights[n] = self.row(simd, if self.turned { taps - 1 - first - n } else { first + n }, map);
            }
        }
        weights
    }
}

fn forward(work: Forward) {
    let (pass, limits) = (work.pass, work.limits);
    let kernels = Kernels { packed: pass.packed, geometry: pass.geometry(), turned: false };
    work.in_bands(&|band, x, y, _| convolve(pass.lanes, band, kernels, limits, x, y));
}

/// Turned kernels add to `y`; the others start from their biases.
fn convolve(lanes: usize, band: &Band, kernels: Kernels, limits: [f32; 2], x: &[f32], y: &mut [f32]) {
    let taps = band.geometry.taps();
    with_patch_size!(taps, N => dispatch!(lanes, simd => convolve_by::<_, N>(simd, band, kernels, limits, x, y)));
}

#[inline(always)]
fn convolve_by<S: Simd, const N: usize>(
    simd: S,
    band: &Band,
    kernels: Kernels,
    limits: [f32; 2],
    x: &[f32],
    y: &mut [f32],
) {
    let taps = band.geometry.taps();
    each_strip::<S, N>(
        band,
        #[inline(always)]
        |&Strip { walk, start, map, width }, first, patch| {
            let (weights, bias) = (kernels.taps::<S, N>(simd, first, map), kernels.row(simd, taps, map));
            let (adds, x, y) = (kernels.turned || first > 0, &x[start..], &mut y[start..]);
            let limits = if first + N < taps { Activation::UNLIMITED } else { limits };
            const M: usize = 4;
            let (mut cursor, mut left) = (walk.cursor(), walk.count());
            while left > 0 {
                let (mut pixels, mut sums) = ([[0; 2]; M], [bias; M]);
                cursor.take(&mut pixels);
                if adds {
                    for m in 0..M {
                        sums[m] = simd.get(y, pixels[m][1], width);
                    }
                }
                patch.weigh(
                    simd,
                    x,
                    [pixels[0][0], pixels[1][0], pixels[2][0], pixels[3][0]],
                    &weights,
                    &mut sums,
                );
                for m in 0..M {
                    if m < left {
                        simd.put(simd.clamp(sums[m], limits), y, pixels[m][1], width);
                    }
                }
                left = left.saturating_sub(M);
            }
        },
    );
}

fn backward(work: Backward) {
    split::backward(split::biases(work), 1, |Piece { pass, dy, dx, gradient, scratch, .. }| {
        let g = pass.geometry();
        let kernels = Kernels { packed: pass.packed, geometry: g, turned: gathers(g) };
        let (rows, padded) = (0..pass.samples * g.output.rows, g.padded_len(pass.lanes));
        if !gradient.is_empty() {
            let mut padder = Padder::new(&mut scratch[..padded]);
            with_patch_size!(g.taps(), N => dispatch!(pass.lanes, simd => for band in g.bands(rows.clone()) {
                weight_gradient::<_, N>(simd, &band, padder.input(&band, pass.x), &dy[band.outputs(0)], gradient);
            }));
        }
        if !dx.is_empty() && kernels.turned {
            let g = g.reversed();
            let mut padder = Padder::new(&mut scratch[..g.padded_len(pass.lanes)]);
            for band in g.bands(0..pass.samples * g.output.rows) {
                convolve(
                    pass.lanes,
                    &band,
                    kernels,
                    Activation::UNLIMITED,
                    padder.input(&band, dy),
                    &mut dx[band.outputs(0)],
                );
            }
        } else if !dx.is_empty() {
            with_patch_size!(g.taps(), N => dispatch!(pass.lanes, simd => for band in g.bands(rows) {
                let dy = &dy[band.outputs(0)];
                band.add_to_input(dx, &mut scratch[..padded], #[inline(always)] |dx| scatter::<_, N>(simd, &band, kernels, dy, dx));
            }));
        }
    });
}

#[inline(always)]
fn weight_gradient<S: Simd, const N: usize>(
    simd: S,
    band: &Band,
    x: &[f32],
    dy: &[f32],
    gradient: &mut [f32],
) {
    let (maps, taps) = (band.geometry.input.channels, band.geometry.taps());
    each_strip::<S, N>(
        band,
        #[inline(always)]
        |&Strip { walk, start, map, width }, first, patch| {
            let (mut sums, x, dy) = ([simd.zero(); N], &x[start..], &dy[start..]);
            walk.each(
                #[inline(always)]
                |from, to| {
                    let (x, dy) = (patch.load(simd, x, from), simd.get(dy, to, width));
                    for n in 0..N {
                        sums[n] = simd.mul_add(x[n], dy, sums[n]);
                    }
                },
            );
            for n in 0..N {
                if first + n < taps && width <= maps {
                    simd.add_to(sums[n], gradient, (first + n) * maps + map, width);
                } else if first + n < taps {
                    let mut lanes = [0.0; crate::MAX_LANES];
                    simd.store(sums[n], &mut lanes);
                    add_pixels(&lanes[..width], &mut gradient[(first + n) * maps..][..maps]);
                }
            }
        },
    );
}

/// Adds up the pixels that shared a vector.
#[inline(never)]
fn add_pixels(pixels: &[f32], sums: &mut [f32]) {
    pixels.chunks(sums.len()).for_each(|pixel| super::pointwise::accumulate(sums, pixel));
}

#[inline(always)]
fn scatter<S: Simd, const N: usize>(simd: S, band: &Band, kernels: Kernels, dy: &[f32], dx: &mut [f32]) {
    each_strip::<S, N>(
        band,
        #[inline(always)]
        |&Strip { walk, start, map, width }, first, patch| {
            let (weights, dx, dy) = (kernels.taps(simd, first, map), &mut dx[start..], &dy[start..]);
            walk.each(
                #[inline(always)]
                |from, to| patch.add(simd, dx, from, simd.get(dy, to, width), &weights),
            );
        },
    );
}
