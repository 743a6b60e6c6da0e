//! AVX-512 multiplies bytes itself. AVX2 multiplies the even and the odd ones as 16-bit pairs.

#![expect(unsafe_code, reason = "`fearless_simd` has no dot products; each call is proved safe by `self`")]

use core::arch::x86_64::{__m256i, __m512i, _mm256_madd_epi16, _mm512_dpbusd_epi32};

use fearless_simd::{Avx2, Avx512, Bytes, SimdBase, SimdInto, i16x16, i32x8, i32x16};

use super::Dot;
use crate::simd::wide::Wide;

impl Dot for Wide<Avx512> {
    const LANES: usize = 16;
    const OFFSET: i32 = 128;
    type Quad = i32;
    type Inputs = __m512i;
    type Weights = __m512i;
    type Sums = __m512i;

    #[inline(always)]
    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        crate::simd::Simd::enter(self, work)
    }

    #[inline(always)]
    fn quad(self, bytes: i32) -> i32 {
        bytes ^ i32::from_le_bytes([0x80; 4])
    }

    #[inline(always)]
    fn inputs(self, quad: &i32) -> __m512i {
        i32x16::splat(self.0, *quad).into()
    }

    #[inline(always)]
    fn weights(self, words: &[i32]) -> __m512i {
        i32x16::from_slice(self.0, &words[..16]).into()
    }

    #[inline(always)]
    fn load(self, sums: &[i32]) -> __m512i {
        self.weights(sums)
    }

    #[inline(always)]
    fn store(self, sums: __m512i, to: &mut [i32]) {
        SimdInto::<i32x16<_>, _>::simd_into(sums, self.0).store_slice(&mut to[..16]);
    }

    #[inline(always)]
    fn add(self, sums: __m512i, weights: __m512i, inputs: __m512i) -> __m512i {
        // SAFETY: `fearless_simd`'s AVX-512 level includes VNNI.
        unsafe { _mm512_dpbusd_epi32(sums, inputs, weights) }
    }
}

impl Dot for Wide<Avx2> {
    const LANES: usize = 8;
    /// Bytes 0 and 2, then bytes 1 and 3.
    type Quad = [i32; 2];
    type Inputs = [__m256i; 2];
    type Weights = [__m256i; 2];
    type Sums = i32x8<Avx2>;

    #[inline(always)]
    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        crate::simd::Simd::enter(self, work)
    }

    #[inline(always)]
    fn quad(self, bytes: i32) -> [i32; 2] {
        // Within each half, flipping the sign bit and taking 128 away extends the sign. The top bit of
        // the half keeps the borrow in.
        [bytes, bytes >> 8].map(|pair| {
            ((pair as u32 & 0x00ff_00ff ^ 0x8080_8080).wrapping_sub(0x0080_0080) ^ 0x8000_8000) as i32
        })
    }

    #[inline(always)]
    fn inputs(self, [even, odd]: &[i32; 2]) -> [__m256i; 2] {
        [i32x8::splat(self.0, *even).into(), i32x8::splat(self.0, *odd).into()]
    }

    #[inline(always)]
    fn weights(self, words: &[i32]) -> [__m256i; 2] {
        let pairs: i16x16<Avx2> = self.load(words).bitcast();
        [((pairs << 8) >> 8).into(), (pairs >> 8).into()]
    }

    #[inline(always)]
    fn load(self, sums: &[i32]) -> i32x8<Avx2> {
        i32x8::from_slice(self.0, &sums[..8])
    }

    #[inline(always)]
    fn store(self, sums: i32x8<Avx2>, to: &mut [i32]) {
        sums.store_slice(&mut to[..8]);
    }

    #[inline(always)]
    fn add(self, mut sums: i32x8<Avx2>, weights: [__m256i; 2], inputs: [__m256i; 2]) -> i32x8<Avx2> {
        for half in 0..2 {
            // SAFETY: `self` proves AVX2.
            let products: i32x8<Avx2> =
                unsafe { _mm256_madd_epi16(weights[half], inputs[half]) }.simd_into(self.0);
            sums += products;
        }
        sums
    }
}
