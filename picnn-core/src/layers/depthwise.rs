//! Depthwise convolution: the lanes hold maps, and where those are few, several pixels of them.

use super::band::Band;
use super::split::{self, Piece};
use super::{Backward, Forward, Geometry, Recipe, Setting};
use crate::error::{Misfit, tri};
use crate::simd::depth::Table;
use crate::simd::tile::{each_step, put_row};
use crate::simd::walk::{Axis, Walk};
use crate::simd::{Simd, dispatch};
use crate::{Activation, Step, Window};

/// The pixels that share each load of a weight.
const M: usize = 4;

pub(super) const fn recipe(window: Window, Setting { input, job, .. }: Setting) -> Result<Recipe, Misfit> {
    let geometry = tri!(Geometry::new(input, input.channels, window, "kernel"));
    // A band stays in the second cache while its regions take their turns.
    let rows = 32_768 / geometry.moves()[0].saturating_add(geometry.row_len());
    let geometry = geometry.with_band(super::larger(rows, M), job.samples);
    let rows = geometry.taps().saturating_add(1).saturating_mul(input.channels.next_multiple_of(job.lanes));
    let (table, is_wide) = (Table::room(geometry.taps(), job.lanes), job.lanes > 1);
    Ok(Recipe {
        geometry,
        limits: true,
        forward_scratch: table,
        backward_scratch: table.saturating_add(rows),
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

/// One vector of each of `M` pixels.
struct Tile<'a> {
    /// Where they are in the input and in the band. Only the first `count` are new.
    from: [usize; M],
    to: [usize; M],
    count: usize,
    /// Where the vector is in its pixel.
    map: usize,
    width: usize,
    /// Through the input and the packed weights.
    taps: &'a Table<'a>,
}

/// `turned` kernels are read from their last tap to their first.
#[inline(always)]
fn each_tile<S: Simd>(simd: S, band: &Band, turned: bool, room: &mut [f32], mut kernel: impl FnMut(&Tile)) {
    let g = band.geometry;
    let (maps, together) = (g.input.channels, pixels_per_vector(g, S::LANES));
    let (row, [down, right]) = (maps.next_multiple_of(S::LANES), g.dilation.map(usize::from));
    band.each_region(
        #[inline(always)]
        |region| {
            let ([rows, columns], [samples, lines, along]) = (&region.taps, region.axes);
            let entries = rows.clone().flat_map(|i| columns.clone().map(move |j| (i, j))).map(|(i, j)| {
                let (tap, cell) = (
                    i * g.size[1] + j,
                    (i - rows.start) * down * g.input.columns + (j - columns.start) * right,
                );
                [cell * maps, row * if turned { g.taps() - 1 - tap } else { tap }]
            });
            let taps = &Table::listing(room, entries);
            // The pixels that fill no vector are a strip of their own.
            let (whole, left) = (along.count / together, along.count % together);
            for (vectors, skipped, len) in
                [(whole, 0, together * maps), (left.min(1), whole * together * maps, left * maps)]
            {
                let walk = Walk::new([
                    samples,
                    lines,
                    Axis::new(vectors, together * along.steps[0], together * maps),
                ]);
                let mut cursor = walk.cursor();
                for done in (0..walk.count()).step_by(M) {
                    let (pixels, count) = (cursor.take::<M>(), walk.count() - done);
                    simd.cover(
                        len,
                        #[inline(always)]
                        |map, width| {
                            let (mut from, mut to) = ([0; M], [0; M]);
                            for m in 0..M {
                                from[m] = region.start[0] + skipped + pixels[m][0] + map;
                                to[m] = region.start[1] + skipped + pixels[m][1] + map;
                            }
                            kernel(&Tile { from, to, count, map, width, taps });
                        },
                    );
                }
            }
        },
    );
}

fn forward(Forward { pass, limits, y, scratch, .. }: Forward) {
    let g = pass.geometry();
    let biases = &pass.packed[g.taps() * g.input.channels.next_multiple_of(pass.lanes)..];
    let kernels = Kernels { packed: pass.packed, biases: Some(biases), limits, adds: false };
    pass.threads.share(0..pass.samples * g.output.rows, [y], scratch, &|rows, [y], room| {
        for band in g.bands(rows.clone()) {
            kernels.convolve(pass.lanes, &band, pass.x, &mut y[band.outputs(rows.start)], room);
        }
    });
}

#[derive(Clone, Copy)]
struct Kernels<'a> {
    packed: &'a [f32],
    /// None for kernels that are turned, to gather the input's gradient.
    biases: Option<&'a [f32]>,
    limits: [f32; 2],
    /// Whether to add to the outputs.
    adds: bool,
}

impl Kernels<'_> {
    fn convolve(self, lanes: usize, band: &Band, x: &[f32], y: &mut [f32], room: &mut [f32]) {
        dispatch!(lanes, simd => self.convolve_with(simd, band, x, y, room));
    }

    #[inline(always)]
    fn convolve_with<S: Simd>(self, simd: S, band: &Band, x: &[f32], y: &mut [f32], room: &mut [f32]) {
        let Self { packed, biases, limits, adds } = self;
        each_tile(
            simd,
            band,
            biases.is_none(),
            room,
            #[inline(always)]
            |&Tile { from, to, count, map, width, taps }| {
                let (weights, mut sums) = (&packed[map..], [simd.zero(); M]);
                if let Some(biases) = biases {
                    sums = [simd.load(&biases[map..]); M];
                }
                each_step(
                    simd,
                    (x, from),
                    taps,
                    width,
                    #[inline(always)]
                    |tap, values| {
                        let weight = simd.load(&weights[tap..tap + S::LANES]);
                        for m in 0..M {
                            sums[m] = simd.mul_add(values[m], weight, sums[m]);
                        }
                    },
                );
                for m in 0..M {
                    if m < count {
                        put_row(simd, [simd.clamp(sums[m], limits)], y, [to[m], 0, width], adds);
                    }
                }
            },
        );
    }
}

fn backward(work: Backward) {
    split::backward(work, 1, |Piece { pass, dy, dx, adds, gradient, scratch, .. }| {
        let (g, lanes) = (pass.geometry(), pass.lanes);
        let (room, scratch) = scratch.split_at_mut(Table::room(g.taps(), lanes));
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
                kernels.convolve(lanes, &band, dy, &mut dx[band.outputs(0)], room);
            }
        }
        // The weights' gradient, laid out as they are packed.
        let row = g.input.channels.next_multiple_of(lanes);
        let slopes = &mut scratch[..if gradient.is_empty() { 0 } else { g.taps() * row }];
        slopes.fill(0.0);
        for band in g.bands(0..pass.samples * g.output.rows) {
            let dy = &dy[band.outputs(0)];
            if !slopes.is_empty() {
                dispatch!(lanes, simd => weight_gradient(simd, &band, pass.x, dy, slopes, room));
            }
            if scatters {
                dispatch!(lanes, simd => scatter(simd, &band, pass.packed, dy, dx, room));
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

/// A tile's part of `dy`, and zeros for the pixels that it repeats.
#[inline(always)]
fn slopes_of<S: Simd>(simd: S, tile: &Tile, dy: &[f32]) -> [S::Vector; M] {
    let mut slopes = [simd.zero(); M];
    for m in 0..M {
        if m < tile.count {
            slopes[m] = simd.get(dy, tile.to[m], tile.width);
        }
    }
    slopes
}

#[inline(always)]
fn weight_gradient<S: Simd>(
    simd: S,
    band: &Band,
    x: &[f32],
    dy: &[f32],
    slopes: &mut [f32],
    room: &mut [f32],
) {
    each_tile(
        simd,
        band,
        false,
        room,
        #[inline(always)]
        |tile| {
            let (dy, slopes) = (slopes_of(simd, tile, dy), &mut slopes[tile.map..]);
            each_step(
                simd,
                (x, tile.from),
                tile.taps,
                tile.width,
                #[inline(always)]
                |tap, x| {
                    let sum =
                        simd.mul_add(x[0], dy[0], x[1] * dy[1]) + simd.mul_add(x[2], dy[2], x[3] * dy[3]);
                    simd.add_to(sum, &mut slopes[tap..tap + S::LANES], 0, S::LANES);
                },
            );
        },
    );
}

#[inline(always)]
fn scatter<S: Simd>(simd: S, band: &Band, packed: &[f32], dy: &[f32], dx: &mut [f32], room: &mut [f32]) {
    each_tile(
        simd,
        band,
        false,
        room,
        #[inline(always)]
        |tile| {
            let (dy, weights) = (slopes_of(simd, tile, dy), &packed[tile.map..]);
            for &[cell, tap] in tile.taps.singles() {
                let weight = simd.load(&weights[tap as usize..tap as usize + S::LANES]);
                for m in 0..M {
                    put_row(simd, [dy[m] * weight], dx, [tile.from[m] + cell as usize, 0, tile.width], true);
                }
            }
        },
    );
}
