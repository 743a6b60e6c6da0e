//! Pools.

use core::ops::Range;

use bytemuck::cast_slice_mut;
use fearless_simd::{Select, Simd, SimdBase, SimdFloat, SimdInt};

use super::dot::{Dot, Set, Words};
use super::factor::Factors;
use crate::kernels::int8::Head;
use crate::kernels::int8::pool::Pool;
use crate::kernels::{Geometry, each_window};

/// The most cells in a window whose mean `f32`'s division gives exactly.
pub const MOST_AVERAGED: usize = 1 << 15;

/// The channels that are summed at once.
const RUN: usize = 16;

/// The most that any pool takes at once.
const SPARE: usize = 4 * crate::MAX_LANES;

/// A copy of the input and one of the output, with room for a vector to hang over each.
pub const fn pool_scratch_len(g: &Geometry) -> usize {
    (g.input.size() + g.output.size() + 2 * SPARE).div_ceil(4)
}

pub fn pool<D: Dot>(
    dot: D,
    (kind, g, head): (Pool, &Geometry, &Head),
    rows: Range<usize>,
    x: &[i8],
    y: &mut [i8],
    scratch: &mut [f32],
) {
    let set = dot.set();
    let (from, to) = cast_slice_mut::<_, i8>(scratch).split_at_mut(x.len() + SPARE);
    from[..x.len()].copy_from_slice(x);
    dot.enter(
        #[inline(always)]
        || match kind {
            Pool::Max => largest(set, g, rows, from, to),
            Pool::Average => sums(
                set,
                g,
                rows,
                from,
                (to, 0),
                #[inline(always)]
                |sum, cells| {
                    let half = Words::<D>::splat(set, cells / 2);
                    let rounded = sum + sum.simd_gt(0).select(half, -half);
                    set.whole_to_narrow(
                        (rounded.to_float::<<D::Set as Simd>::f32s>() / cells as f32).to_int(),
                    )
                },
            ),
            Pool::GlobalAverage(body) => sums(
                set,
                g,
                rows,
                from,
                (to, head.sum_zero),
                #[inline(always)]
                |sum, cells| {
                    let mut mean = sum - head.input_zero.wrapping_mul(cells);
                    Factors::splat(set, body, head.sum_zero).apply(
                        &[[mean]],
                        #[inline(always)]
                        |_, [scaled]| mean = scaled,
                    );
                    mean
                },
            ),
        },
    );
    y.copy_from_slice(&to[..y.len()]);
}

#[inline(always)]
fn largest<S: Set>(set: S, g: &Geometry, rows: Range<usize>, x: &[i8], y: &mut [i8]) {
    let run = S::i8s::LEN;
    each_window(
        g,
        rows,
        #[inline(always)]
        |to, from, cells| {
            for map in (0..g.input.channels).step_by(run) {
                let mut most = S::i8s::splat(set, i8::MIN);
                cells.each(
                    #[inline(always)]
                    |offset, _| most = most.max(S::i8s::from_slice(set, &x[from + offset + map..][..run])),
                );
                most.store_slice(&mut y[to + map..][..run]);
            }
        },
    );
}

/// `mean` is given a vector of a window's sums, and how many cells it has. `zero` is added to its result.
#[inline(always)]
fn sums<S: Set>(
    set: S,
    g: &Geometry,
    rows: Range<usize>,
    x: &[i8],
    (y, zero): (&mut [i8], i32),
    mean: impl Fn(S::i32s, i32) -> S::i32s,
) {
    let lanes = S::FORM.lanes;
    each_window(
        g,
        rows,
        #[inline(always)]
        |to, from, cells| {
            for map in (0..g.input.channels).step_by(RUN) {
                let mut sums = [S::i32s::splat(set, 0); RUN / 4];
                cells.each(
                    #[inline(always)]
                    |offset, _| {
                        let run = &x[from + offset + map..][..RUN];
                        for n in 0..RUN / lanes {
                            sums[n] += set.load_each(&run[n * lanes..]);
                        }
                    },
                );
                let run = &mut y[to + map..][..RUN];
                for n in 0..RUN / lanes {
                    set.narrow([mean(sums[n], cells.count() as i32)], zero, &mut run[n * lanes..]);
                }
            }
        },
    );
}
