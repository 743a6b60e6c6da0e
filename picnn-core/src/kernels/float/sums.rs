//! Adding slices up.

use crate::kernels::simd::Simd;

/// A plain loop, which the compiler turns into vector code inside `dispatch!`.
#[inline(always)]
pub fn accumulate(sums: &mut [f32], values: &[f32]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += value;
    }
}

/// Adds up each channel of `pixels`.
#[inline(always)]
pub fn add_columns<S: Simd>(simd: S, pixels: &[f32], sums: &mut [f32], bundle: usize) {
    let len = sums.len() * bundle;
    // Blocks keep the reading close to the order of memory.
    for block in pixels.chunks(64 * len) {
        simd.cover(
            len,
            #[inline(always)]
            |at, width| {
                // Four running sums hide the adder's latency.
                let mut totals = [simd.zero(); 4];
                let mut fours = block.chunks_exact(4 * len);
                for four in &mut fours {
                    for (pixel, total) in totals.iter_mut().enumerate() {
                        *total = *total + simd.get(four, pixel * len + at, width);
                    }
                }
                for pixel in fours.remainder().chunks_exact(len) {
                    totals[0] = totals[0] + simd.get(pixel, at, width);
                }
                simd.add_by_channel(
                    (totals[0] + totals[1]) + (totals[2] + totals[3]),
                    sums,
                    at,
                    width,
                    bundle,
                );
            },
        );
    }
}
