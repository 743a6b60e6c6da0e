//! The gradients of a convolution, and of a dense layer, which is a 1x1 convolution on one pixel.
//!
//! Each band takes the cheapest of three ways. A kernel's row is usually a run of values both in θ and in the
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
    /// The values in each of a kernel's runs.
    pub fn run(&self) -> usize {
        self.geometry.kernel()[2].count
    }

    /// Where each run starts in the input, from the first channel of the group, and in the kernel.
    pub fn runs(&self) -> Walk {
        let [outer, middle, _] = self.geometry.kernel();
        Walk([Axis::ONCE, outer, middle])
    }

    /// The values in a kernel.
    pub fn patch(&self) -> usize {
        self.geometry.taps() * self.geometry.group_channels()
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
        let x = if gradient.is_empty() { &[] } else { padder.input(&band, pass.x) };
        let (dy, memo) = (&dy[band.outputs(0)], memo.get(band.outputs(0)).unwrap_or_default());
        band.add_to_input(
            dx,
            padded_dx,
            #[inline(always)]
            |dx| {
                let per_group = geometry.output.channels / geometry.groups;
                for group in maps.start / per_group..maps.end.div_ceil(per_group) {
                    let (own, channel) = (
                        maps.start.max(group * per_group)..maps.end.min((group + 1) * per_group),
                        group * geometry.group_channels(),
                    );
                    let (x, dx) =
                        (x.get(channel..).unwrap_or_default(), dx.get_mut(channel..).unwrap_or_default());
                    let given = Given {
                        geometry,
                        pixels: band.pixels(),
                        maps: own,
                        weights: pass.weights(),
                        x,
                        dy,
                        memo,
                    };
                    let gradient = gradient
                        .get_mut((given.maps.start - maps.start) * given.patch()..)
                        .unwrap_or_default();
                    cheapest_way(simd, &given, gradient, dx, scratch);
                }
            },
        );
    }
}

#[inline(always)]
fn cheapest_way<S: Simd>(
    simd: S,
    given: &Given,
    mut gradient: &mut [f32],
    dx: &mut [f32],
    scratch: &mut [f32],
) {
    let is_sparse = S::LANES == 1 || given.geometry.fold > 1 || given.pixels.count() < 4;
    if S::LANES > 1 && !gradient.is_empty() && by_map_is_cheapest(given, S::LANES, is_sparse) {
        weights_by_map(simd, given, core::mem::take(&mut gradient), scratch);
    }
    if is_sparse {
        sparse::backward(simd, given, gradient, dx, scratch)
    } else {
        by_patch(simd, given, gradient, dx)
    }
}

/// Compares the ways to the weights' gradient, in multiply-add slots for each stored pixel.
fn by_map_is_cheapest(given: &Given, lanes: usize, is_sparse: bool) -> bool {
    let (g, maps) = (given.geometry, given.maps.len() as u64);
    let (patch, vectors) =
        (given.patch() as u64, (given.runs().count() * given.run().div_ceil(lanes)) as u64);
    let multiplying = patch.next_multiple_of(8) * maps.div_ceil(lanes as u64);
    let transposing = 3 * patch * maps / given.pixels.count() as u64;
    let otherwise = if is_sparse { maps * (2 * vectors + 4) } else { maps.next_multiple_of(8) * vectors };
    (multiplying + transposing) * ((g.fold * g.fold) as u64) < otherwise
}

#[inline(always)]
fn weights_by_map<S: Simd>(simd: S, given: &Given, gradient: &mut [f32], scratch: &mut [f32]) {
    let (g, patch) = (given.geometry, given.patch());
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
            rows: Walk::new(g.kernel()),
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
    let maps = Walk::line(Axis::new(given.maps.len(), 1, given.patch()));
    let kernels = &given.weights[given.maps.start * given.patch()..];
    let pixels = given.pixels.swapped();
    given.runs().each(
        #[inline(always)]
        |in_input, in_kernel| {
            if !gradient.is_empty() {
                add_product(simd, given, [maps, pixels], &given.x[in_input..], &mut gradient[in_kernel..]);
            }
            if !dx.is_empty() {
                add_product(simd, given, [pixels, maps], &kernels[in_kernel..], &mut dx[in_input..]);
            }
        },
    );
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
