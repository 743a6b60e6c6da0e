//! AVX-512 multiplies bytes itself. AVX2 multiplies the even and the odd ones as 16-bit pairs.

#![expect(unsafe_code, reason = "`fearless_simd` has no dot products; each call is proved safe by `self`")]

use core::arch::x86_64::*;

use fearless_simd::{Avx2, Avx512, Bytes, SimdBase, SimdInto, i16x16, i32x8, i32x16};

use super::Dot;
use super::wide::{Rescale, whole_vectors};
use crate::MAX_LANES;
use crate::simd::wide::Wide;

impl Dot for Wide<Avx512> {
    whole_vectors!(Avx512, |dot| dot.0);
    const OFFSET: i32 = 128;
    type Quad = i32;
    type Inputs = __m512i;
    type Weights = __m512i;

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
        self.load(words).into()
    }

    #[inline(always)]
    fn add(self, sums: Self::Sums, weights: __m512i, inputs: __m512i) -> Self::Sums {
        // SAFETY: `fearless_simd`'s AVX-512 level includes VNNI.
        unsafe { _mm512_dpbusd_epi32(sums.into(), inputs, weights) }.simd_into(self.0)
    }
}

impl Rescale for Avx512 {
    #[inline(always)]
    fn times_fraction(self, a: i32x16<Self>, b: i32x16<Self>) -> i32x16<Self> {
        // SAFETY: `self` proves AVX-512.
        unsafe {
            let (a, b, half) = (a.into(), b.into(), _mm512_set1_epi64(1 << 30));
            let even = _mm512_add_epi64(_mm512_mul_epi32(a, b), half);
            let odd =
                _mm512_add_epi64(_mm512_mul_epi32(_mm512_srli_epi64(a, 32), _mm512_srli_epi64(b, 32)), half);
            _mm512_mask_blend_epi32(0xaaaa, _mm512_srli_epi64(even, 31), _mm512_slli_epi64(odd, 1))
                .simd_into(self)
        }
    }

    #[inline(always)]
    fn narrow(self, lanes: i32x16<Self>) -> [i8; 16] {
        // SAFETY: `self` proves AVX-512.
        bytemuck::cast(unsafe { _mm512_cvtsepi32_epi8(lanes.into()) })
    }
}

impl Rescale for Avx2 {
    #[inline(always)]
    fn times_fraction(self, a: i32x8<Self>, b: i32x8<Self>) -> i32x8<Self> {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let (a, b, half) = (a.into(), b.into(), _mm256_set1_epi64x(1 << 30));
            let even = _mm256_add_epi64(_mm256_mul_epi32(a, b), half);
            let odd =
                _mm256_add_epi64(_mm256_mul_epi32(_mm256_srli_epi64(a, 32), _mm256_srli_epi64(b, 32)), half);
            _mm256_blend_epi32(_mm256_srli_epi64(even, 31), _mm256_slli_epi64(odd, 1), 0xaa).simd_into(self)
        }
    }

    #[inline(always)]
    fn narrow(self, lanes: i32x8<Self>) -> [i8; 16] {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let halves = _mm_packs_epi32(
                _mm256_castsi256_si128(lanes.into()),
                _mm256_extracti128_si256(lanes.into(), 1),
            );
            bytemuck::cast(_mm_packs_epi16(halves, halves))
        }
    }
}

impl Dot for Wide<Avx2> {
    whole_vectors!(Avx2, |dot| dot.0);
    /// Bytes 0 and 2, then bytes 1 and 3.
    type Quad = [i32; 2];
    type Inputs = [__m256i; 2];
    type Weights = [__m256i; 2];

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
