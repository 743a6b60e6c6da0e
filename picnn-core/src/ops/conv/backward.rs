//! The gradients of a convolution, and of a dense layer, which is a 1x1 convolution on one pixel.
//!
//! A kernel's row is usually a run of values both in θ and in the input, so the lanes can run along it ("by
//! patch"). Where that run is short, they hold output maps instead ("by map"). Where most of `dy` is zero,
//! [`sparse`] visits only the rest.

use core::ops::Range;

use super::{argmax, sparse};
use crate::kernels::Geometry;
use crate::kernels::float::band::{Padder, Unpadder};
use crate::kernels::float::product::{Plain, Product, Repeat};
use crate::kernels::float::reduction::Line;
use crate::kernels::simd::{Simd, dispatch, dispatch_wide};
use crate::kernels::strided::{Loop, Strided};
use crate::ops::Backward;
use crate::ops::estimate;
use crate::ops::weighted::{self, Piece};

/// The room for the weights' gradient by map. Larger kernels have runs long enough to go by patch.
const fn by_map_len(g: &Geometry, lanes: usize) -> usize {
    let weights = g.patch().saturating_mul(g.output.channels);
    if lanes > 1 && weights <= 8192 { weights.next_multiple_of(lanes) } else { 0 }
}

/// That room, a band's padded input and its gradient, then either the sparse lists or one quadrant of `dy`.
pub(in crate::ops) const fn scratch_len(g: &Geometry, lanes: usize) -> usize {
    let per_pixel = match g.output.channels {
        maps @ sparse::SCRATCH.. if g.fused_pool > 1 && lanes > 1 => maps,
        _ => sparse::SCRATCH,
    };
    let rest = g.band.saturating_mul(g.output.columns).saturating_mul(per_pixel).div_ceil(lanes);
    g.padded_len(lanes)
        .saturating_mul(2)
        .saturating_add(rest.saturating_mul(lanes))
        .saturating_add(by_map_len(g, lanes))
}

pub(in crate::ops) fn backward(work: Backward) {
    let maps = work.pass.geometry().output.channels;
    weighted::backward(work, maps, piece);
}

/// What the kernels read of one band.
#[derive(Clone)]
pub(super) struct Given<'a> {
    pub geometry: &'a Geometry,
    /// Through `x` and `dy`.
    pub pixels: Strided,
    pub maps: Range<usize>,
    pub weights: &'a [f32],
    pub x: &'a [f32],
    pub dy: &'a [f32],
    pub saved: &'a [f32],
}

impl Given<'_> {
    /// Where each of a kernel's runs starts in the input, from the first channel of the group, and in the kernel.
    pub fn runs(&self) -> Strided {
        let [outer, middle, _] = self.geometry.kernel();
        Strided([Loop::ONCE, outer, middle])
    }

    /// Calls `visit` for each window under a fused pool, with the gradients that came through it and its
    /// offset in the input. Without a pool there is one.
    pub fn each_quadrant(&self, lanes: usize, scratch: &mut [f32], visit: &mut dyn FnMut(&Given, usize)) {
        if self.geometry.fused_pool == 1 {
            return visit(self, 0);
        }
        let dy = self.dy;
        let saved = &self.saved[..self.dy.len()];
        let taken = &mut scratch[..self.dy.len()];
        for offset in self.geometry.quadrants() {
            dispatch_wide!(lanes, simd => simd.cover(dy.len(), #[inline(always)] |at, width| {
                let through = simd.if_equal(simd.get(saved, at, width), argmax(offset), simd.get(dy, at, width));
                simd.put(through, taken, at, width);
            }));
            visit(&Given { dy: taken, ..self.clone() }, offset);
        }
    }
}

/// Is given a band of one group, its part of the weights' gradient and of the input's, and scratch memory.
type BandKernel<'k> = &'k mut dyn FnMut(&Given, &mut [f32], &mut [f32], &mut [f32]);

pub(super) fn each_band(
    Piece { pass, dy, saved, dx, adds, maps, gradient, scratch }: Piece,
    kernel: BandKernel,
) {
    let geometry = pass.geometry();
    let patch = pass.weights().len() / pass.biases().len();
    let (padded_x, scratch) = scratch.split_at_mut(geometry.padded_len(pass.lanes));
    let (padded_dx, scratch) = scratch.split_at_mut(padded_x.len());
    let mut padder = Padder::new(if gradient.is_empty() { &mut [] } else { padded_x });
    let mut unpadder = Unpadder::new(pass.lanes, dx, adds, padded_dx);
    let per_group = pass.biases().len() / geometry.groups;
    for band in geometry.bands(0..pass.samples * geometry.output.rows) {
        let x = if gradient.is_empty() { &[] } else { padder.input(&band, pass.x) };
        let dy = &dy[band.outputs(0)];
        let saved = saved.get(band.outputs(0)).unwrap_or_default();
        unpadder.add(&band, &mut |dx| {
            for group in maps.start / per_group..maps.end.div_ceil(per_group) {
                let own = maps.start.max(group * per_group)..maps.end.min((group + 1) * per_group);
                let channel = group * geometry.group_channels();
                let x = x.get(channel..).unwrap_or_default();
                let dx = dx.get_mut(channel..).unwrap_or_default();
                let gradient = gradient.get_mut((own.start - maps.start) * patch..).unwrap_or_default();
                let given = Given {
                    geometry,
                    pixels: band.pixels(),
                    maps: own,
                    weights: pass.weights(),
                    x,
                    dy,
                    saved,
                };
                kernel(&given, gradient, dx, scratch);
            }
        });
    }
    unpadder.finish();
}

fn piece(mut piece: Piece) {
    let g = piece.pass.geometry();
    let lanes = piece.pass.lanes;
    let maps = piece.maps.clone();
    let pixels = piece.pass.samples * g.output.pixels();
    let is_sparse = crate::MAX_LANES == 1 || lanes == 1 || g.fused_pool > 1 || pixels < 4;
    if is_sparse && by_map_len(g, lanes) == 0 || crate::MAX_LANES == 1 {
        return each_band(piece, &mut |given, gradient, dx, scratch| {
            dispatch!(lanes, simd => sparse::backward(simd, given, gradient, dx, scratch));
        });
    }
    let [by_map, by_patch] = estimate::of_weights(g, lanes);
    let room = by_map_len(g, lanes);
    let goes_by_map =
        room > 0 && !piece.gradient.is_empty() && by_map + 4.0 * room as f32 / (pixels as f32) < by_patch;
    // Tap by tap, then map by map.
    let transposed = piece.scratch.split_off_mut(..if goes_by_map { room } else { 0 }).unwrap_or_default();
    transposed.fill(0.0);
    // Each input has one tap that reads it, so its gradient is stored and need not be zeroed.
    let stores =
        !is_sparse && !piece.adds && g.taps() == 1 && g.input.pixels() == g.output.pixels() && !g.is_padded();
    let all = core::mem::take(&mut piece.gradient);
    each_band(
        Piece { gradient: all, adds: piece.adds || stores, ..piece },
        &mut |given, mut gradient, dx, scratch| {
            if goes_by_map {
                given.each_quadrant(lanes, scratch, &mut |given, offset| {
                dispatch_wide!(lanes, simd => weights_by_map(simd, given, &given.x[offset..], transposed));
            });
                gradient = &mut [];
            }
            match is_sparse {
                true => dispatch!(lanes, simd => sparse::backward(simd, given, gradient, dx, scratch)),
                false => {
                    dispatch_wide!(lanes, simd => by_patches(simd, given, gradient, Plain { values: dx, adds: !stores }))
                }
            }
        },
    );
    for (map, kernel) in maps.zip(all.chunks_exact_mut(g.patch())).filter(|_| goes_by_map) {
        let gradients = transposed[map..].iter().step_by(g.output.channels);
        kernel.iter_mut().zip(gradients).for_each(|(sum, gradient)| *sum += gradient);
    }
}

#[inline(always)]
fn weights_by_map<S: Simd>(simd: S, given: &Given, x: &[f32], transposed: &mut [f32]) {
    let g = given.geometry;
    let first = given.maps.start;
    let rows = Strided::new(
        g.kernel().map(|axis| Loop::new(axis.count, axis.steps[0], axis.steps[1] * g.output.channels)),
    );
    let vectors = &given.dy[first..];
    let columns = given.maps.len();
    let product =
        Product { scalars: x, rows, group: [0], vectors, columns, depth: given.pixels, repeat: Repeat::ONCE };
    product.run::<S, 9>(simd, Plain { values: &mut transposed[first..], adds: true });
}

/// Adds `dy` times runs of one buffer to runs of another. The gradients differ in whether maps or pixels are
/// summed over.
#[inline(always)]
fn by_patches<S: Simd>(simd: S, given: &Given, gradient: &mut [f32], dx: Plain) {
    let g = given.geometry;
    let maps = given.maps.len();
    let pixels = given.pixels.swapped();
    let scalars = &given.dy[given.maps.start..];
    let columns = g.run();
    let patch = g.patch();
    let kernels = &given.weights[given.maps.start * patch..];
    // A load that overlaps a recent store in part waits for it, so a tile takes pixels from different rows.
    let apart = if pixels.0[1].count > 1 { pixels.crosswise() } else { pixels };
    let [outer, middle, _] = g.kernel();
    let [in_input, in_kernel] = middle.steps;
    let runs = middle.count;
    for [input, kernel] in (0..outer.count).map(|row| outer.steps.map(|step| row * step)) {
        if !gradient.is_empty() {
            let rows = Strided::line(Loop::new(maps, 1, patch));
            let vectors = &given.x[input..];
            let repeat = Repeat(runs, [0, in_input, in_kernel]);
            let product = Product { scalars, rows, group: [0], vectors, columns, depth: pixels, repeat };
            product.run::<S, 8>(simd, Plain { values: &mut gradient[kernel..], adds: true });
        }
        if !dx.values.is_empty() {
            let vectors = &kernels[kernel..];
            let depth = Line { count: maps, step: patch };
            let repeat = Repeat(runs, [0, in_kernel, in_input]);
            let product = Product { scalars, rows: apart, group: [0], vectors, columns, depth, repeat };
            product.run::<S, 8>(simd, Plain { values: &mut dx.values[input..], ..dx });
        }
    }
}
