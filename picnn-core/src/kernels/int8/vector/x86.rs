//! AVX-512 multiplies bytes itself. AVX2 does so only with saturation, so its values are widened to 16 bits.

#![expect(
    unsafe_code,
    reason = "`fearless_simd` lacks these instructions; each call is proved safe by `self`"
)]

use core::arch::x86_64::*;

use bytemuck::cast;
use fearless_simd::{Avx2, Avx512, Bytes, Simd, SimdBase, SimdInto, i32x8, i32x16};

use super::dot::{Dot, Form, Set};
use crate::kernels::simd::wide::Wide;

#[inline(always)]
fn first_16(bytes: &[i8]) -> __m128i {
    bytemuck::pod_read_unaligned(bytemuck::cast_slice(&bytes[..16]))
}

/// Both roundings and the zero are one addition to the 64-bit product. Pairs are for the even lanes and the odd.
#[derive(Clone, Copy)]
pub struct ReluFactor<S: Simd> {
    multipliers: [S::i64s; 2],
    added: [S::i64s; 2],
    /// What is left to shift out of the upper half.
    down: S::i32s,
}

impl<S: Simd> ReluFactor<S> {
    #[inline(always)]
    fn new(set: S, multipliers: S::i32s, down: S::i32s) -> Self {
        // Half a step and the zero, in units of 2³⁰.
        let added: S::i64s = (S::i32s::splat(set, 1 - 2 * 128) << down).bitcast();
        let (multipliers, half): (S::i64s, _) = (multipliers.bitcast(), S::i64s::splat(set, 1 << 30));
        Self {
            multipliers: [multipliers, multipliers >> 32],
            added: [(added << 32 >> 2) + half, (added >> 32 << 30) + half],
            down: down - 1,
        }
    }
}

impl Set for Avx512 {
    const FORM: Form = Form { lanes: 16, depth: 4, widest: 2, finish: 7 };

    #[inline(always)]
    fn high_product(self, a: i32x16<Self>, b: i32x16<Self>) -> i32x16<Self> {
        // SAFETY: `self` proves AVX-512.
        unsafe {
            let a = a.into();
            let b = b.into();
            let half = _mm512_set1_epi64(1 << 30);
            let even = _mm512_add_epi64(_mm512_mul_epi32(a, b), half);
            let odd =
                _mm512_add_epi64(_mm512_mul_epi32(_mm512_srli_epi64(a, 32), _mm512_srli_epi64(b, 32)), half);
            _mm512_mask_blend_epi32(0xaaaa, _mm512_srli_epi64(even, 31), _mm512_add_epi64(odd, odd))
                .simd_into(self)
        }
    }

    type ReluFactor = ReluFactor<Self>;

    #[inline(always)]
    fn relu_factor(self, multipliers: i32x16<Self>, down: i32x16<Self>) -> ReluFactor<Self> {
        ReluFactor::new(self, multipliers, down)
    }

    #[inline(always)]
    fn requantise_relu(self, sums: i32x16<Self>, with: &ReluFactor<Self>) -> i32x16<Self> {
        // SAFETY: `self` proves AVX-512.
        let upper: i32x16<Self> = unsafe {
            let even = _mm512_add_epi64(
                _mm512_mul_epi32(sums.into(), with.multipliers[0].into()),
                with.added[0].into(),
            );
            let odd = _mm512_mul_epi32(_mm512_shuffle_epi32(sums.into(), 0xf5), with.multipliers[1].into());
            let odd = _mm512_add_epi64(odd, with.added[1].into());
            _mm512_mask_shuffle_epi32(odd, 0x5555, even, 0xf5).simd_into(self)
        };
        upper >> with.down
    }

    #[inline(always)]
    fn narrow<const N: usize>(self, vectors: [i32x16<Self>; N], to: &mut [i8]) {
        for n in 0..N {
            // SAFETY: `self` proves AVX-512.
            let bytes: [i8; 16] = cast(unsafe { _mm512_cvtsepi32_epi8(vectors[n].into()) });
            to[16 * n..][..16].copy_from_slice(&bytes);
        }
    }

    #[inline(always)]
    fn load_each(self, bytes: &[i8]) -> i32x16<Self> {
        // SAFETY: `self` proves AVX-512.
        unsafe { _mm512_cvtepi8_epi32(first_16(bytes)) }.simd_into(self)
    }
}

impl Dot for Wide<Avx512> {
    type Set = Avx512;
    const UNSIGNED: bool = true;
    type Inputs = __m512i;
    type Weights = __m512i;

    #[inline(always)]
    fn set(self) -> Avx512 {
        self.0
    }

    #[inline(always)]
    fn shared(self, word: &[i8; 4]) -> __m512i {
        i32x16::splat(self.0, cast(*word)).into()
    }

    #[inline(always)]
    fn weights(self, words: &[i8]) -> __m512i {
        self.0.load(words).into()
    }

    #[inline(always)]
    fn add<const EACH: bool>(
        self,
        sums: i32x16<Avx512>,
        weights: __m512i,
        inputs: __m512i,
    ) -> i32x16<Avx512> {
        // SAFETY: `fearless_simd`'s AVX-512 level includes VNNI.
        unsafe { _mm512_dpbusd_epi32(sums.into(), inputs, weights) }.simd_into(self.0)
    }

    #[inline(always)]
    fn each(self, words: &[i8]) -> __m512i {
        self.weights(words)
    }
}

impl Set for Avx2 {
    const FORM: Form = Form { lanes: 8, depth: 2, widest: 2, finish: 7 };

    #[inline(always)]
    fn high_product(self, a: i32x8<Self>, b: i32x8<Self>) -> i32x8<Self> {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let a = a.into();
            let b = b.into();
            let half = _mm256_set1_epi64x(1 << 30);
            let even = _mm256_add_epi64(_mm256_mul_epi32(a, b), half);
            let odd =
                _mm256_add_epi64(_mm256_mul_epi32(_mm256_srli_epi64(a, 32), _mm256_srli_epi64(b, 32)), half);
            _mm256_blend_epi32(_mm256_srli_epi64(even, 31), _mm256_add_epi64(odd, odd), 0xaa).simd_into(self)
        }
    }

    type ReluFactor = ReluFactor<Self>;

    #[inline(always)]
    fn relu_factor(self, multipliers: i32x8<Self>, down: i32x8<Self>) -> ReluFactor<Self> {
        ReluFactor::new(self, multipliers, down)
    }

    #[inline(always)]
    fn requantise_relu(self, sums: i32x8<Self>, with: &ReluFactor<Self>) -> i32x8<Self> {
        // SAFETY: `self` proves AVX2.
        let upper: i32x8<Self> = unsafe {
            let even = _mm256_add_epi64(
                _mm256_mul_epi32(sums.into(), with.multipliers[0].into()),
                with.added[0].into(),
            );
            let odd = _mm256_mul_epi32(_mm256_shuffle_epi32(sums.into(), 0xf5), with.multipliers[1].into());
            let odd = _mm256_add_epi64(odd, with.added[1].into());
            _mm256_blend_epi32(_mm256_shuffle_epi32(even, 0xf5), odd, 0xaa).simd_into(self)
        };
        upper >> with.down
    }

    #[inline(always)]
    fn narrow<const N: usize>(self, vectors: [i32x8<Self>; N], to: &mut [i8]) {
        // SAFETY: `self` proves AVX2.
        let bytes: [i8; 32] = cast(unsafe {
            let halves = _mm256_packs_epi32(vectors[0].into(), vectors[N - 1].into());
            _mm256_permutevar8x32_epi32(
                _mm256_packs_epi16(halves, halves),
                _mm256_setr_epi32(0, 4, 1, 5, 0, 4, 1, 5),
            )
        });
        to[..8 * N].copy_from_slice(&bytes[..8 * N]);
    }

    #[inline(always)]
    fn load_values(self, bytes: &[i8]) -> i32x8<Self> {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_cvtepi8_epi16(first_16(bytes)) }.simd_into(self)
    }

    #[inline(always)]
    fn load_each(self, bytes: &[i8]) -> i32x8<Self> {
        let bytes = bytemuck::pod_read_unaligned(bytemuck::cast_slice(&bytes[..8]));
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_cvtepi8_epi32(_mm_cvtsi64_si128(bytes)) }.simd_into(self)
    }
}

impl Dot for Wide<Avx2> {
    type Set = Avx2;
    type Inputs = __m256i;
    type Weights = __m256i;

    #[inline(always)]
    fn set(self) -> Avx2 {
        self.0
    }

    #[inline(always)]
    fn shared(self, word: &[i8; 4]) -> __m256i {
        i32x8::splat(self.0, cast(*word)).into()
    }

    #[inline(always)]
    fn weights(self, words: &[i8]) -> __m256i {
        self.0.load(words).into()
    }

    #[inline(always)]
    fn narrow_weights(self, bytes: &[i8]) -> __m256i {
        self.0.load_values(bytes).into()
    }

    #[inline(always)]
    fn add<const EACH: bool>(self, sums: i32x8<Avx2>, weights: __m256i, inputs: __m256i) -> i32x8<Avx2> {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_add_epi32(sums.into(), _mm256_madd_epi16(weights, inputs)) }.simd_into(self.0)
    }

    #[inline(always)]
    fn each(self, words: &[i8]) -> __m256i {
        self.weights(words)
    }
}
