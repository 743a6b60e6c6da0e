//! Microcontrollers. They multiply two pairs of 16-bit values at a time: bytes 0 and 2, then 1 and 3.

use super::Dot;
#[cfg(cortex_m0)]
use super::cortex_m0::four_patches;
#[cfg(dsp)]
use super::dsp::{self as pairs, four_patches};
use crate::MAX_LANES;
use crate::int8::rescale;

#[derive(Clone, Copy)]
pub(in crate::int8) struct OneLane;

impl Dot for OneLane {
    const LANES: usize = 1;
    type Quad = [i32; 2];
    type Inputs = [i32; 2];
    type Weights = [i32; 2];
    type Sums = i32;

    #[inline(never)]
    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    fn quad(self, bytes: i32) -> [i32; 2] {
        pairs::inputs(bytes)
    }

    #[inline(always)]
    fn inputs(self, quad: &[i32; 2]) -> [i32; 2] {
        *quad
    }

    #[inline(always)]
    fn weights(self, words: &[i32]) -> [i32; 2] {
        pairs::weights(words[0])
    }

    #[inline(always)]
    fn load(self, sums: &[i32]) -> i32 {
        sums[0]
    }

    #[inline(always)]
    fn store(self, sums: i32, to: &mut [i32]) {
        to[0] = sums;
    }

    #[inline(always)]
    fn add(self, sum: i32, weights: [i32; 2], inputs: [i32; 2]) -> i32 {
        pairs::add(pairs::add(sum, weights[0], inputs[0]), weights[1], inputs[1])
    }

    #[inline(always)]
    fn max(self, a: i32, b: i32) -> i32 {
        a.max(b)
    }

    #[inline(always)]
    fn bytes(self, sum: i32, [fractions, powers]: [&[i32]; 2], zero: i32) -> [i8; MAX_LANES] {
        [rescale::byte(rescale::twice(sum, fractions[0], powers[0]), zero); MAX_LANES]
    }

    #[cfg(any(dsp, cortex_m0))]
    #[inline(always)]
    fn tile<const M: usize, const N: usize>(
        self,
        biases: [&[i32]; N],
        kernels: [&[i32]; N],
        patches: &[[[i32; 2]; M]],
    ) -> [[i32; M]; N] {
        let sums = four_patches(biases[0][0], kernels[0], patches.as_flattened().as_chunks().0);
        [core::array::from_fn(|m| sums[m % 4]); N]
    }
}

/// A CPU without DSP instructions gets both products from one multiplication: with the weights in the opposite order,
/// their sum lands in the upper half. No weight is −128, so it fits.
#[cfg(not(dsp))]
mod pairs {
    /// Bytes 0 and 2 as `low + 65536 * high`. Flipping a sign bit and taking it away extends the sign.
    #[inline(always)]
    fn pair(bytes: i32) -> i32 {
        (bytes & 0x00ff_00ff ^ 0x0080_0080) - 0x0080_0080
    }

    #[inline(always)]
    pub fn inputs(bytes: i32) -> [i32; 2] {
        [pair(bytes), pair(bytes >> 8)]
    }

    #[inline(always)]
    pub fn weights(bytes: i32) -> [i32; 2] {
        let [odd, even] = inputs(bytes.swap_bytes());
        [even, odd]
    }

    #[inline(always)]
    pub fn add(sum: i32, a: i32, b: i32) -> i32 {
        // The lower half is signed, and may have borrowed from the upper.
        sum.wrapping_add(a.wrapping_mul(b).wrapping_add(0x8000) >> 16)
    }
}
