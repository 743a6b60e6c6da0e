//! The gradients of a convolution, and of a dense layer, which is a 1x1 convolution on one pixel.
//!
//! Each band takes the cheapest of three ways. A kernel's row is a run of values both in θ and in the
//! input, so the lanes can run along it ("by patch"). Where that run is short, they hold output maps
//! instead ("by map"). Where most of `dy` is zero, [`sparse`] visits only the rest.

use core::ops::Range;

use super::{note, sparse};
use crate::layers::band::Padder;
use crate::layers::split::{self, Piece};
use crate::layers::{Backward, Geometry};
use crate::simd::tile::{Plain, Product, Sink};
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
    let mut padder = Padder::new(if gradient.is_empty() { &mut [] } else { padded_x });
    for band in geometry.bands(0..pass.samples * geometry.output.rows) {
        let given = Given {
            geometry,
            pixels: band.pixels(),
            maps: maps.clone(),
            weights: pass.weights(),
            x: if gradient.is_empty() { &[] } else { padder.input(&band, pass.x) },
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
    for offset in g.quadrants().into_iter().take(g.fold * g.fold) {
        let mut dy = given.dy;
        if g.fold > 1 {
            simd.cover(
                dy.len(),
                #[inline(always)]
                |at, width| {
                    let taken =
                        simd.if_equal(simd.get(given.memo, at, width), note(offset), simd.get(dy, at, width));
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
        product.run::<S, false>(simd, Transposed { gradient, patch });
    }
}

/// Adds sums that run along the maps to a gradient that runs along the taps.
struct Transposed<'a> {
    gradient: &'a mut [f32],
    patch: usize,
}

impl Sink<1> for Transposed<'_> {
    #[inline(always)]
    fn finish<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        tap: usize,
        map: usize,
        width: usize,
        [sums]: [[S::Vector; N]; 1],
    ) {
        let mut lanes = [0.0; 4 * crate::MAX_LANES];
        simd.put_run::<N, false>(sums, &mut lanes[..N * S::LANES]);
        add_strided(&lanes[..width], &mut self.gradient[map * self.patch + tap..], self.patch);
    }
}

/// Out of line, since each row of each tile would otherwise get a copy.
#[inline(never)]
fn add_strided(values: &[f32], sums: &mut [f32], step: usize) {
    sums.iter_mut().step_by(step).zip(values).for_each(|(sum, value)| *sum += value);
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
    let product =
        Product { scalars, rows, group: [0], vectors, columns: given.run(), column_step: S::LANES, depth };
    product.run::<S, false>(simd, Plain::<true>(sums));
}
