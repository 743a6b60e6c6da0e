//! The gradients of a convolution, and of a dense layer, which is a 1x1 convolution on one pixel.
//!
//! Each band takes the cheapest of three ways. A kernel's row is a run of values both in θ and in the
//! input, so the lanes can run along it ("by patch"). Where that run is short, they hold output maps
//! instead ("by map"). Where most of `dy` is zero, [`sparse`] visits only the rest.

use core::ops::Range;

use super::{QUADRANTS, sparse};
use crate::layers::split::{self, Piece};
use crate::layers::{Backward, Geometry};
use crate::simd::tile::Product;
use crate::simd::walk::{Axis, Walk};
use crate::simd::{Simd, dispatch};

/// A band's padded input and its gradient, then either the sparse lists or one quadrant of `dy`.
pub(in crate::layers) const fn scratch_len(g: &Geometry, lanes: usize) -> usize {
    let per_pixel = match g.output.channels {
        maps @ sparse::SCRATCH.. if g.fold > 1 && lanes > 1 => maps,
        _ => sparse::SCRATCH,
    };
    let rest = g.band.saturating_mul(g.output.columns).saturating_mul(per_pixel).div_ceil(lanes);
    g.padded_len(lanes).saturating_mul(2).saturating_add(rest.saturating_mul(lanes))
}

pub(in crate::layers) fn backward(work: Backward) {
    without_biases(split::biases(work));
}

pub(in crate::layers) fn without_biases(work: Backward) {
    let maps = work.pass.geometry().output.channels;
    split::backward(work, maps, |piece| dispatch!(piece.pass.lanes, simd => bands(simd, piece)));
}

/// What the kernels read of one band.
pub(super) struct Given<'a> {
    pub geometry: &'a Geometry,
    /// Through `x` and `dy`.
    pub pixels: Walk,
    pub maps: Range<usize>,
    pub weights: &'a [f32],
    pub x: &'a [f32],
    pub dy: &'a [f32],
    pub memo: &'a [f32],
}

impl Given<'_> {
    /// The values in one row of a kernel.
    pub fn run(&self) -> usize {
        self.geometry.size[1] * self.geometry.input.channels
    }

    /// The values in a kernel.
    pub fn patch(&self) -> usize {
        self.geometry.size[0] * self.run()
    }
}

#[inline(always)]
fn bands<S: Simd>(simd: S, piece: Piece) {
    let Piece { pass, dy, memo, dx, maps, gradient, scratch } = piece;
    let geometry = pass.geometry();
    let (padded_x, scratch) = scratch.split_at_mut(geometry.padded_len(S::LANES));
    let (padded_dx, scratch) = scratch.split_at_mut(padded_x.len());
    for band in geometry.bands(0..pass.samples * geometry.output.rows) {
        let given = Given {
            geometry,
            pixels: band.pixels(),
            maps: maps.clone(),
            weights: pass.weights(),
            x: if gradient.is_empty() { &[] } else { band.input(pass.x, padded_x) },
            dy: &dy[band.outputs(0)],
            memo: memo.get(band.outputs(0)).unwrap_or_default(),
        };
        let is_sparse = S::LANES == 1 || geometry.fold > 1 || given.pixels.count() < 4;
        let by_map = S::LANES > 1 && !gradient.is_empty() && by_map_is_cheapest(&given, S::LANES, is_sparse);
        if by_map {
            weights_by_map(simd, &given, gradient, scratch);
        }
        let gradient = if by_map { &mut [] } else { &mut *gradient };
        band.add_to_input(
            dx,
            padded_dx,
            #[inline(always)]
            |dx| match is_sparse {
                true => sparse::backward(simd, &given, gradient, dx, scratch),
                false => by_patch(simd, &given, gradient, dx),
            },
        );
    }
}

/// Compares the ways to the weights' gradient, in multiply-add slots for each stored pixel.
fn by_map_is_cheapest(given: &Given, lanes: usize, is_sparse: bool) -> bool {
    let (g, maps) = (given.geometry, given.maps.len() as u64);
    let (patch, vectors) = (given.patch() as u64, (g.size[0] * given.run().div_ceil(lanes)) as u64);
    let multiplying = patch.next_multiple_of(8) * maps.div_ceil(lanes as u64);
    let transposing = 3 * patch * maps / given.pixels.count() as u64;
    let otherwise = if is_sparse { maps * (2 * vectors + 4) } else { maps.next_multiple_of(8) * vectors };
    (multiplying + transposing) * ((g.fold * g.fold) as u64) < otherwise
}

#[inline(always)]
fn weights_by_map<S: Simd>(simd: S, given: &Given, gradient: &mut [f32], scratch: &mut [f32]) {
    let (g, run, patch) = (given.geometry, given.run(), given.patch());
    for (offset, quadrant) in g.quadrants().into_iter().zip(QUADRANTS).take(g.fold * g.fold) {
        let mut dy = given.dy;
        if g.fold > 1 {
            simd.cover(
                dy.len(),
                #[inline(always)]
                |at, width| {
                    let taken =
                        simd.if_equal(simd.get(given.memo, at, width), quadrant, simd.get(dy, at, width));
                    simd.put(taken, scratch, at, width);
                },
            );
            dy = scratch;
        }
        let product = Product {
            scalars: &given.x[offset..],
            rows: Walk::new([Axis::ONCE, Axis::new(g.size[0], g.pitch(), run), Axis::new(run, 1, 1)]),
            group: [0],
            vectors: &dy[given.maps.start..],
            columns: given.maps.len(),
            column_step: S::LANES,
            depth: given.pixels,
        };
        product.run::<S, false>(
            simd,
            #[inline(always)]
            |_, _| simd.zero(),
            #[inline(always)]
            |tap, map, width, [sums]| {
                let mut lanes = [0.0; 16];
                simd.store(sums, &mut lanes);
                for (lane, sum) in lanes[..width].iter().enumerate() {
                    gradient[(map + lane) * patch + tap] += sum;
                }
            },
        );
    }
}

#[inline(always)]
fn by_patch<S: Simd>(simd: S, given: &Given, gradient: &mut [f32], dx: &mut [f32]) {
    let (g, patch) = (given.geometry, given.patch());
    let maps = Walk::line(Axis::new(given.maps.len(), 1, patch));
    let pixels = given.pixels.swapped();
    for row in 0..g.size[0] {
        let (in_input, in_kernel) = (row * g.pitch(), row * given.run());
        if !gradient.is_empty() {
            add_product(simd, given, [maps, pixels], &given.x[in_input..], &mut gradient[in_kernel..]);
        }
        if !dx.is_empty() {
            add_product(simd, given, [pixels, maps], &given.weights[in_kernel..], &mut dx[in_input..]);
        }
    }
}

/// Adds `dy` times runs of `vectors` to runs of `sums`. The two gradients differ only in whether maps
/// or pixels are summed over.
#[inline(always)]
fn add_product<S: Simd>(simd: S, given: &Given, [rows, depth]: [Walk; 2], vectors: &[f32], sums: &mut [f32]) {
    let scalars = &given.dy[given.maps.start..];
    Product { scalars, rows, group: [0], vectors, columns: given.run(), column_step: S::LANES, depth }
        .run::<S, false>(
            simd,
            #[inline(always)]
            |_, _| simd.zero(),
            #[inline(always)]
            move |row, column, width, [sum]| simd.add_to(sum, sums, row + column, width),
        );
}
