//! Between lines of values that lie apart, and vectors that have a lane for each line.

use super::places::Places;
use crate::kernels::simd::{MAX_LANES, Simd, dispatch_wide, unrolled};

/// Makes vector `i` of `interleaved` from value `i` of each line. An empty line gives zeros.
pub(crate) fn interleave(lanes: usize, lines: &[&[f32]; MAX_LANES], interleaved: &mut [f32]) {
    dispatch_wide!(lanes, simd => interleave_with(simd, lines, interleaved));
}

#[inline(always)]
fn interleave_with<S: Simd>(simd: S, lines: &[&[f32]; MAX_LANES], interleaved: &mut [f32]) {
    simd.cover(
        interleaved.len() / S::LANES,
        #[inline(always)]
        |at, width| {
            let mut block = [simd.zero(); MAX_LANES];
            for lane in 0..S::LANES {
                if !lines[lane].is_empty() {
                    block[lane] = simd.get(lines[lane], at, width);
                }
            }
            let block = transpose(simd, block);
            let interleaved = &mut interleaved[at * S::LANES..][..width * S::LANES];
            for index in 0..S::LANES {
                if index < width {
                    simd.store(block[index], &mut interleaved[index * S::LANES..]);
                }
            }
        },
    );
}

/// The lines that follow one another in `values`, each of `len`, and then empty ones.
pub(crate) fn lines_of(values: &[f32], len: usize) -> [&[f32]; MAX_LANES] {
    core::array::from_fn(|line| values.get(line * len..(line + 1) * len).unwrap_or_default())
}

/// The reverse of [`interleave`], for as many lines as `lines` has room for, one after another. The `len`
/// vectors are `step` apart.
pub(crate) fn deinterleave(lanes: usize, interleaved: &[f32], [len, step]: [usize; 2], lines: &mut [f32]) {
    dispatch_wide!(lanes, simd => deinterleave_with(simd, interleaved, [len, step], lines));
}

#[inline(always)]
fn deinterleave_with<S: Simd>(simd: S, interleaved: &[f32], [len, step]: [usize; 2], lines: &mut [f32]) {
    let count = lines.len() / len;
    simd.cover(
        len,
        #[inline(always)]
        |at, width| {
            let mut block = [simd.zero(); MAX_LANES];
            for index in 0..S::LANES {
                if index < width {
                    block[index] = simd.load(&interleaved[(at + index) * step..]);
                }
            }
            let block = transpose(simd, block);
            for lane in 0..S::LANES {
                if lane < count {
                    Places::new([lane * len], [at, width]).put::<S, 1, 1>(simd, [[block[lane]]], lines);
                }
            }
        },
    );
}

/// Each round moves one bit of a value's row into its lane, and one of its lane into its row.
#[inline(always)]
fn transpose<S: Simd>(simd: S, mut rows: [S::Vector; MAX_LANES]) -> [S::Vector; MAX_LANES] {
    unrolled!(_round in S::LANES.ilog2() as usize => {
        let before = rows;
        unrolled!(row in S::LANES / 2 => {
            [rows[2 * row], rows[2 * row + 1]] = simd.interleave(before[row], before[row + S::LANES / 2]);
        });
    });
    rows
}
