//! Sums for each channel over a whole pass, and the rows of factors that go with them.

use crate::kernels::float::activation;
use crate::kernels::float::sums::{accumulate, add_columns};
use crate::kernels::simd::{MAX_LANES, Simd, dispatch};
use crate::ops::Pass;
use crate::{Activation, Shape};

/// Samples are worked through in rows of this many values: whole pixels and, where that is worth it, whole
/// vectors. A table with a row's factors then serves for every row, and memory is read in order.
pub(super) const fn row_len(input: Shape, samples: usize, lanes: usize) -> usize {
    let pixel = input.channels;
    let pixels = input.pixels();
    let whole =
        lanes >> if pixel.trailing_zeros() < lanes.ilog2() { pixel.trailing_zeros() } else { lanes.ilog2() };
    let whole = if pixels.saturating_mul(samples) < 8 * whole { 1 } else { whole };
    let long = (8 * lanes).div_ceil(pixel).next_multiple_of(whole);
    pixel.saturating_mul(if long < pixels { long } else { pixels })
}

/// The samples are summed in a few parts, so that the result does not depend on the threads.
pub(super) const fn parts(samples: usize) -> usize {
    if samples < 8 { samples } else { 8 }
}

/// The rows of factors.
pub(super) const ROWS: usize = 5;

/// A step's scratch memory.
pub(super) struct Tables<'a> {
    pub totals: &'a mut [f32],
    pub rows: [&'a mut [f32]; ROWS],
    sums: &'a mut [f32],
}

impl<'a> Tables<'a> {
    pub fn new(pass: &Pass, scratch: &'a mut [f32]) -> Self {
        let row = row_len(pass.geometry().input, pass.samples, pass.lanes);
        let (rows, rest) = scratch.split_at_mut(ROWS * row);
        let (sums, totals) = rest.split_at_mut(2 * row * parts(pass.samples));
        let mut rows = rows.chunks_exact_mut(row);
        let rows = core::array::from_fn(|_| rows.next().unwrap_or_default());
        Self { totals: &mut totals[..2 * pass.biases().len() + 1], rows, sums }
    }
}

/// Fills a row with each channel's value.
pub(super) fn spread(pass: &Pass, row: &mut [f32], of_channel: impl Fn(usize) -> f32) {
    let (first, others) = row.split_at_mut(pass.geometry().input.channels);
    for (channel, lanes) in first.chunks_exact_mut(pass.node.kernel.bundle()).enumerate() {
        lanes.fill(of_channel(channel));
    }
    others.chunks_exact_mut(first.len()).for_each(|pixel| pixel.copy_from_slice(first));
}

/// One in the lanes of a sample or bundle that count, else zero.
#[inline(always)]
pub(super) fn live_lanes<S: Simd>(simd: S, pass: &Pass, sample: usize) -> S::Vector {
    let idle = pass.node.kernel.bundle() - pass.live(sample);
    simd.load(&core::array::from_fn::<_, MAX_LANES, _>(|lane| f32::from(lane + idle < S::LANES)))
}

/// The gradient before the activation, from that after it and from x's deviation, scale and shift.
#[inline(always)]
pub(super) fn before_activation<S: Simd, const ACTIVATION: usize>(
    simd: S,
    [deviation, scale, shift]: [S::Vector; 3],
    dy: S::Vector,
) -> S::Vector {
    // A ReLU's gradient is said to follow from its output, but its input passes the same tests.
    activation::derive(
        simd,
        const { Activation::ALL[ACTIVATION] },
        0.0,
        simd.mul_add(deviation, scale, shift),
        dy,
    )
}

/// For each channel Σ u, then for each Σ u (x − centre), then how many values each is of. u is x's deviation, or
/// else a gradient that is first taken through the activation. The first rows have the centres, scales and shifts.
pub(super) fn moments<const OF_DEVIATION: bool, const ACTIVATION: usize>(
    pass: &Pass,
    u: &[f32],
    tables: &mut Tables,
) {
    let [centre, scale, shift, ..] = &tables.rows;
    let len = u.len() / pass.samples;
    let parts = parts(pass.samples);
    let row = centre.len();
    let sums = &mut tables.sums[..2 * centre.len() * parts];
    pass.threads.share(0..parts, [sums], &mut [], &|some, [sums], _| {
        sums.fill(0.0);
        for (part, sums) in some.zip(sums.chunks_exact_mut(2 * row)) {
            let (firsts, seconds) = sums.split_at_mut(row);
            dispatch!(pass.lanes, simd => for sample in part * pass.samples / parts..(part + 1) * pass.samples / parts {
                let live = live_lanes(simd, pass, sample);
                for (x, u) in pass.x[sample * len..][..len].chunks(row).zip(u[sample * len..][..len].chunks(row)) {
                    let [centre, scale, shift, u] = [&centre[..x.len()], &scale[..x.len()], &shift[..x.len()], &u[..x.len()]];
                    let firsts = &mut firsts[..x.len()];
                    let seconds = &mut seconds[..x.len()];
                    simd.cover(x.len(), #[inline(always)] |at, width| {
                        let deviation = simd.get(x, at, width) - simd.get(centre, at, width);
                        let u = match OF_DEVIATION {
                            true => deviation * live,
                            false => before_activation::<_, ACTIVATION>(simd, [deviation, simd.get(scale, at, width), simd.get(shift, at, width)], simd.get(u, at, width)),
                        };
                        simd.add_to(u, firsts, at, width);
                        simd.put(simd.mul_add(u, deviation, simd.get(seconds, at, width)), seconds, at, width);
                    });
                }
            });
        }
    });
    let channels = pass.biases().len();
    let pixel = pass.geometry().input.channels;
    let bundle = pass.node.kernel.bundle();
    let (first, others) = sums.split_at_mut(2 * row);
    tables.totals.fill(0.0);
    dispatch!(pass.lanes, simd => {
        others.chunks_exact(2 * row).for_each(#[inline(always)] |part| accumulate(first, part));
        for (totals, sums) in tables.totals.chunks_exact_mut(channels).zip(first.chunks_exact(row)) {
            add_columns(simd, sums, totals, bundle);
        }
    });
    tables.totals[2 * channels] = ((pass.samples * bundle - usize::from(pass.idle)) * (len / pixel)) as f32;
}
