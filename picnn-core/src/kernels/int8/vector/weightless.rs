//! Pools, sums and activations.

use core::ops::Range;

use bytemuck::cast_slice_mut;
use fearless_simd::{Select, Simd, SimdBase, SimdFloat, SimdInt};

use super::dot::{Dot, Set, Words};
use super::factor::Factors;
use crate::kernels::int8::Head;
use crate::kernels::int8::arithmetic::{COMMON_BITS, Operands};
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

#[inline(always)]
fn factor<S: Set>(set: S, words: &[i32], zero: i32) -> Factors<S, 1> {
    Factors::new(set, [S::i32s::splat(set, words[0])], [S::i32s::splat(set, words[1])], zero)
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
                to,
                #[inline(always)]
                |sum, cells| {
                    let half = Words::<D>::splat(set, cells / 2);
                    let rounded = sum + sum.simd_gt(0).select(half, -half);
                    (rounded.to_float::<<D::Set as Simd>::f32s>() / cells as f32).to_int()
                },
            ),
            Pool::GlobalAverage(body) => sums(
                set,
                g,
                rows,
                from,
                to,
                #[inline(always)]
                |sum, cells| {
                    let mut mean = sum - head.input_zero.wrapping_mul(cells);
                    factor(set, body, head.sum_zero).apply(
                        &mut [[mean]],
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

/// `mean` is given a vector of a window's sums, and how many cells it has.
#[inline(always)]
fn sums<S: Set>(
    set: S,
    g: &Geometry,
    rows: Range<usize>,
    x: &[i8],
    y: &mut [i8],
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
                    set.narrow([mean(sums[n], cells.count() as i32)], &mut run[n * lanes..]);
                }
            }
        },
    );
}

pub fn add<D: Dot>(dot: D, operands: &Operands, inputs: [&[i8]; 2], y: &mut [i8]) {
    let run = ADDED * D::LANES;
    add_runs(dot, operands, inputs, y);
    // What is left goes through copies that are a whole run long.
    let done = y.len() - y.len() % run;
    let left = y.len() - done;
    let [first, second] = inputs.map(|input| {
        let mut end = [0; ADDED * crate::MAX_LANES];
        end[..left].copy_from_slice(&input[done..]);
        end
    });
    let mut sums = [0; ADDED * crate::MAX_LANES];
    add_runs(dot, operands, [&first, &second], &mut sums[..run]);
    y[done..].copy_from_slice(&sums[..left]);
}

/// The vectors in a run.
const ADDED: usize = 4;

fn add_runs<D: Dot>(
    dot: D,
    &Operands { head, words: ref body }: &Operands,
    inputs: [&[i8]; 2],
    y: &mut [i8],
) {
    dot.enter(
        #[inline(always)]
        || {
            let set = dot.set();
            let zeros = [head.input_zero, body[0]];
            let run = ADDED * D::LANES;
            let factors = [
                factor(set, &body[1..], 0),
                factor(set, &body[3..], 0),
                factor(set, &body[5..], head.sum_zero),
            ];
            // The factor of the input with the coarser scale is always a half.
            let halves = [1, 3].map(|at| body[at..][..2] == [1 << 30, 0]);
            for ((y, first), second) in
                y.chunks_exact_mut(run).zip(inputs[0].chunks_exact(run)).zip(inputs[1].chunks_exact(run))
            {
                let mut sums = [[Words::<D>::splat(set, 0)]; ADDED];
                let mut take = core::convert::identity(
                    #[inline(always)]
                    |input: usize, bytes: &[i8]| {
                        let mut finer = sums;
                        for m in 0..ADDED {
                            finer[m][0] =
                                (set.load_each(&bytes[m * D::LANES..]) - zeros[input]) << COMMON_BITS;
                        }
                        if halves[input] {
                            for m in 0..ADDED {
                                sums[m][0] += finer[m][0] >> 1;
                            }
                        } else {
                            factors[input].apply(
                                &mut finer,
                                #[inline(always)]
                                |m, [scaled]| sums[m][0] += scaled,
                            );
                        }
                    },
                );
                take(0, first);
                take(1, second);
                let mut results = [sums[0][0]; ADDED];
                factors[2].apply(
                    &mut sums,
                    #[inline(always)]
                    |m, [scaled]| results[m] = scaled,
                );
                for (&pair, y) in results.as_chunks::<2>().0.iter().zip(y.chunks_exact_mut(2 * D::LANES)) {
                    set.narrow(pair, y);
                }
            }
        },
    );
}

/// Only AVX-512 has a shuffle that is wide enough to beat looking each byte up.
#[cfg(simd = "x86")]
pub fn look_up(words: &[i32], y: &mut [i8]) {
    use crate::kernels::int8::table::look_up_each;
    if let Some(dot) = crate::kernels::simd::wide::avx512() {
        use fearless_simd::u8x64;
        let table = bytemuck::cast_slice::<_, u8>(words);
        return dot.enter(
            #[inline(always)]
            || {
                let load = |bytes: &[u8]| u8x64::from_slice(dot.0, &bytes[..64]);
                let parts = [load(table), load(&table[64..]), load(&table[128..]), load(&table[192..])];
                let (runs, rest) = cast_slice_mut::<_, u8>(y).as_chunks_mut::<64>();
                for run in runs {
                    let bytes = load(run);
                    let index = load(run) & 127;
                    let [negative, positive] = [
                        parts[0].concat_swizzle_dyn(parts[1], index),
                        parts[2].concat_swizzle_dyn(parts[3], index),
                    ];
                    bytes.simd_gt(127).select(negative, positive).store_slice(run);
                }
                look_up_each(words, cast_slice_mut(rest));
            },
        );
    }
    look_up_each(words, y);
}
