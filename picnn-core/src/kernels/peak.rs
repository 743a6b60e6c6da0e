//! Loops that do nothing but multiply and add, by which a core's peak is measured.

use core::hint::black_box;

use super::simd::{Simd, dispatch};

/// Enough sums that none waits for the one before.
const SUMS: usize = 12;

/// Does some `rounds` of multiply-adds in registers, as fast as this core can, and returns how many it did. They are
/// on bytes if `is_int8` and the core has vectors, and otherwise on floats.
#[cfg_attr(not(simd), expect(unused_variables, reason = "there are no vectors of bytes"))]
pub fn multiply_adds(is_int8: bool, rounds: u32) -> u64 {
    let lanes = crate::lanes(crate::MAX_LANES);
    #[cfg(simd)]
    if is_int8 && super::int8::vector::serve(lanes) {
        return super::int8::vector::multiply_adds(lanes, rounds);
    }
    dispatch!(lanes, simd => floats(simd, rounds));
    u64::from(rounds) * (SUMS * lanes) as u64
}

#[inline(always)]
fn floats<S: Simd>(simd: S, rounds: u32) {
    let mut sums = black_box([simd.zero(); SUMS]);
    let [a, b] = black_box([simd.zero(); 2]);
    for _ in 0..rounds {
        for sum in 0..SUMS {
            sums[sum] = simd.mul_add(a, b, sums[sum]);
        }
    }
    black_box(sums);
}
