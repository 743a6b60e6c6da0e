//! A tile of sums that stays in registers while `M` lines of one buffer meet `N` lines of another.
//!
//! Bounds are checked once for a tile: a check for each load would outnumber the multiply-adds.
#![expect(unsafe_code, reason = "see above")]

use super::reduction::Reduction;
use crate::kernels::simd::{Simd, unrolled};

/// Places in a buffer, from each of which a [`Reduction`] is followed.
#[derive(Clone, Copy)]
pub(crate) struct Lines<'a, const N: usize>([&'a [f32]; N]);

impl<'a, const N: usize> Lines<'a, N> {
    /// # Safety
    /// No start may lie beyond the values.
    #[inline(always)]
    pub unsafe fn unchecked(values: &'a [f32], starts: [usize; N]) -> Self {
        let mut lines = [values; N];
        for n in 0..N {
            // SAFETY: by this function's contract.
            lines[n] = unsafe { values.get_unchecked(starts[n]..) };
        }
        Self(lines)
    }

    /// Each must have `read` values at `reach`.
    #[inline(always)]
    pub fn checked(values: &'a [f32], starts: [usize; N], reach: usize, read: usize) -> Self {
        let mut furthest = 0;
        for start in starts {
            furthest = furthest.max(start);
        }
        assert!(furthest < (values.len() + 1).saturating_sub(reach.saturating_add(read)));
        // SAFETY: just checked.
        unsafe { Self::unchecked(values, starts) }
    }

    /// # Safety
    /// The line must have that many values there.
    #[inline(always)]
    unsafe fn at(&self, line: usize, at: usize, len: usize) -> &'a [f32] {
        // SAFETY: by this function's contract.
        unsafe { self.0[line].get_unchecked(at..).get_unchecked(..len) }
    }
}

/// A buffer, and where its lines start.
pub(crate) type Operand<'a, const N: usize> = (&'a [f32], [usize; N]);

/// Adds to each sum its line of values, broadcast, times its line of vectors.
#[inline(always)]
pub(crate) fn products<S: Simd, const M: usize, const N: usize>(
    simd: S,
    scalars: Operand<M>,
    vectors: Operand<N>,
    depth: &impl Reduction,
    sums: [[S::Vector; N]; M],
) -> [[S::Vector; N]; M] {
    let [first, second] = depth.reach();
    let scalars = Lines::checked(scalars.0, scalars.1, first, 1);
    let vectors = Lines::checked(vectors.0, vectors.1, second, S::LANES);
    // SAFETY: both were just checked against the depth's reach.
    unsafe { unchecked_products::<S, _, M, N, false>(simd, scalars, vectors, depth, S::LANES, sums) }
}

/// The same, and with `PART` for vectors of only `read` values.
///
/// # Safety
/// At the depth's reach, each line of scalars must have a value and each line of vectors `read` of them.
#[inline(always)]
pub(super) unsafe fn unchecked_products<
    S: Simd,
    D: Reduction,
    const M: usize,
    const N: usize,
    const PART: bool,
>(
    simd: S,
    scalars: Lines<M>,
    vectors: Lines<N>,
    depth: &D,
    read: usize,
    mut sums: [[S::Vector; N]; M],
) -> [[S::Vector; N]; M] {
    macro_rules! vector {
        ($n:expr, $at:expr) => {{
            // SAFETY: by this function's contract.
            let values = unsafe { vectors.at($n, $at, read) };
            if PART { simd.load_part(values) } else { simd.load(values) }
        }};
    }
    macro_rules! step {
        ($sums:ident, $first:expr, $second:expr) => {
            update(
                simd.zero(),
                &mut $sums,
                // SAFETY: by this function's contract.
                #[inline(always)]
                |m| simd.splat(unsafe { scalars.at(m, $first, 1) }[0]),
                #[inline(always)]
                |n| vector!(n, $second),
                #[inline(always)]
                |a, b, sum| simd.mul_add(a, b, sum),
            )
        };
    }
    if const { S::BY_LANE } {
        depth.each_pair(
            #[inline(always)]
            |[first, _], [even, odd]| {
                update(
                    [simd.zero(); 2],
                    &mut sums,
                    // SAFETY: by this function's contract, as both values are steps of the depth.
                    #[inline(always)]
                    |m| simd.splat_both(unsafe { scalars.at(m, first, 2) }),
                    #[inline(always)]
                    |n| [vector!(n, even), vector!(n, odd)],
                    #[inline(always)]
                    |a, b, sum| simd.mul_add(a[1], b[1], simd.mul_add(a[0], b[0], sum)),
                );
            },
        );
    } else if const { D::PAIRS && M * N < if S::ROOMY { 12 } else { 7 } } {
        // So few sums cannot hide the multiplier's latency, so each pair's second step has its own.
        let mut others = [[simd.zero(); N]; M];
        depth.each_pair(
            #[inline(always)]
            |first, second| {
                step!(sums, first[0], second[0]);
                step!(others, first[1], second[1]);
            },
        );
        for m in 0..M {
            for n in 0..N {
                sums[m][n] = sums[m][n] + others[m][n];
            }
        }
    } else {
        depth.each(
            #[inline(always)]
            |first, second| step!(sums, first, second),
        );
        return sums;
    }
    depth.each_odd(
        #[inline(always)]
        |first, second| step!(sums, first, second),
    );
    sums
}

/// For each pair of lines, `term` folded over their vectors, lane by lane.
#[inline(always)]
pub(crate) fn dots<S: Simd, const M: usize, const N: usize>(
    simd: S,
    left: Operand<M>,
    right: Operand<N>,
    depth: &impl Reduction,
    term: impl Fn(S::Vector, S::Vector, S::Vector) -> S::Vector + Copy,
) -> [[S::Vector; N]; M] {
    let [first, second] = depth.reach();
    let mut sums = [[simd.zero(); N]; M];
    let left = Lines::checked(left.0, left.1, first, S::LANES);
    let right = Lines::checked(right.0, right.1, second, S::LANES);
    depth.each(
        #[inline(always)]
        |first, second| {
            update(
                simd.zero(),
                &mut sums,
                // SAFETY: the lines were checked against the depth's reach.
                #[inline(always)]
                |m| simd.load(unsafe { left.at(m, first, S::LANES) }),
                // SAFETY: likewise.
                #[inline(always)]
                |n| simd.load(unsafe { right.at(n, second, S::LANES) }),
                term,
            )
        },
    );
    sums
}

/// One step. The tile's shorter side is held in registers, and the longer passes through one.
#[inline(always)]
pub(crate) fn update<T: Copy, V: Copy, const M: usize, const N: usize>(
    blank: T,
    sums: &mut [[V; N]; M],
    of_row: impl Fn(usize) -> T,
    of_column: impl Fn(usize) -> T,
    term: impl Fn(T, T, V) -> V,
) {
    let mut rows = [blank; M];
    let mut columns = [blank; N];
    if const { M < N } {
        for m in 0..M {
            rows[m] = of_row(m);
        }
        for n in 0..N {
            let column = of_column(n);
            for m in 0..M {
                sums[m][n] = term(rows[m], column, sums[m][n]);
            }
        }
    } else {
        for n in 0..N {
            columns[n] = of_column(n);
        }
        for m in 0..M {
            let row = of_row(m);
            for n in 0..N {
                sums[m][n] = term(row, columns[n], sums[m][n]);
            }
        }
    }
}

/// The sum of each vector's lanes, row by row. Adding vectors in pairs shares the shuffles.
#[inline(always)]
pub(crate) fn add_lanes<S: Simd, const M: usize, const N: usize>(
    simd: S,
    mut sums: [[S::Vector; N]; M],
) -> [f32; 32] {
    let vectors = sums.as_flattened_mut();
    let mut totals = [0.0; 32];
    unrolled!(round in S::LANES.ilog2() as usize => {
        let count = (M * N).div_ceil(1 << round);
        for pair in 0..count.div_ceil(2) {
            vectors[pair] = simd.add_pairs(vectors[2 * pair], vectors[(2 * pair + 1).min(count - 1)]);
        }
    });
    for index in 0..(M * N).div_ceil(S::LANES) {
        simd.store(vectors[index], &mut totals[index * S::LANES..]);
    }
    totals
}
