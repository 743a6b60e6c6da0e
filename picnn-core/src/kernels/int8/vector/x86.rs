//! AVX-512 multiplies bytes itself. AVX2 does so only with saturation, so its values are widened to 16 bits.

#![expect(
    unsafe_code,
    reason = "`fearless_simd` lacks these instructions; each call is proved safe by `self`"
)]

use core::arch::asm;
use core::arch::x86_64::*;

use bytemuck::cast;
use fearless_simd::{Avx2, Avx512, Bytes, Simd, SimdBase, SimdInto, i32x8, i32x16};

use super::dot::{Dot, Form, Set};
use crate::kernels::simd::wide::Wide;

#[inline(always)]
fn first_16(bytes: &[i8]) -> __m128i {
    bytemuck::pod_read_unaligned(bytemuck::cast_slice(&bytes[..16]))
}

/// The 64-bit products of the even lanes. Given the intrinsic in a loop, the compiler takes three multiplications.
macro_rules! multiply_even {
    ($name:ident, $feature:literal, $vector:ty, $register:ident) => {
        #[inline]
        #[target_feature(enable = $feature)]
        fn $name(a: $vector, b: $vector) -> $vector {
            let products;
            // SAFETY: it touches only the registers that it names.
            unsafe {
                asm!("vpmuldq {}, {}, {}", lateout($register) products, in($register) a, in($register) b, options(pure, nomem, nostack, preserves_flags));
            }
            products
        }
    };
}
multiply_even!(multiply_even_8, "avx2", __m256i, ymm_reg);
multiply_even!(multiply_even_16, "avx512f", __m512i, zmm_reg);

/// A word in every lane. On AMD's cores the float instruction is just a load, and the integer one takes a shuffle too.
#[inline]
#[target_feature(enable = "avx2")]
fn broadcast(word: &[i8; 4]) -> __m256i {
    let mut words = _mm256_set1_ps(cast(*word));
    // SAFETY: there is no instruction. It only keeps the compiler from changing the one before.
    unsafe { asm!("/* {} */", inout(ymm_reg) words, options(pure, nomem, nostack, preserves_flags)) };
    _mm256_castps_si256(words)
}

/// Both roundings are one addition to the 64-bit product. Pairs are for the even lanes and the odd.
#[derive(Clone, Copy)]
pub struct Factor<S: Simd> {
    multipliers: [S::i64s; 2],
    halves: [S::i64s; 2],
    /// What is left to shift out of the upper half.
    down: S::i32s,
}

impl<S: Simd> Factor<S> {
    #[inline(always)]
    fn new(set: S, multipliers: S::i32s, shifts: S::i32s) -> Self {
        let down = (-shifts - 1).max(0) & 31;
        // Half a step of each rounding, in units of 2³⁰.
        let halves: S::u64s = ((S::i32s::splat(set, 2) << down) + 1).bitcast();
        let multipliers: S::u64s = multipliers.bitcast();
        Self {
            multipliers: [multipliers.bitcast(), (multipliers >> 32).bitcast()],
            halves: [(halves << 32 >> 2).bitcast(), (halves >> 32 << 30).bitcast()],
            down,
        }
    }

    /// The same with one less after the first rounding where a sum is negative, which sends its ties away from zero.
    #[inline(always)]
    fn signed(&self, set: S, [even, odd]: [S::i32s; 2]) -> Self {
        let sign = S::i64s::splat(set, 1 << 31);
        let [even, odd]: [S::i64s; 2] = [even.bitcast(), odd.bitcast()];
        Self { halves: [self.halves[0] - (even & sign), self.halves[1] - (odd & sign)], ..*self }
    }
}

/// The items that differ between AVX2 and AVX-512 only in their instructions' names.
macro_rules! requantising {
    ($words:ident, $multiply:ident, $add:ident, $shuffle:ident, |$even:ident, $odd:ident| $upper_halves:expr) => {
        type Factor = Factor<Self>;

        #[inline(always)]
        fn factor(self, multipliers: $words<Self>, shifts: $words<Self>) -> Factor<Self> {
            Factor::new(self, multipliers, shifts)
        }

        #[inline(always)]
        fn requantise(self, sums: $words<Self>, factor: &Factor<Self>) -> $words<Self> {
            self.to_narrow::<false>(sums, factor)
        }

        #[inline(always)]
        fn to_narrow<const RELU: bool>(self, sums: $words<Self>, factor: &Factor<Self>) -> $words<Self> {
            // SAFETY: `self` proves the instructions.
            let odd = unsafe { $shuffle(sums.into(), 0xf5) };
            let Factor { multipliers, halves, down } =
                if RELU { *factor } else { factor.signed(self, [sums, odd.simd_into(self)]) };
            // SAFETY: `self` proves the instructions.
            let upper: $words<Self> = unsafe {
                let $even = $add($multiply(sums.into(), multipliers[0].into()), halves[0].into());
                let $odd = $add($multiply(odd, multipliers[1].into()), halves[1].into());
                $upper_halves.simd_into(self)
            };
            upper >> down
        }
    };
}

/// A depthwise layer's values are widened, and two taps are interleaved within each 128 bits.
macro_rules! depthwise_layout {
    () => {
        fn channel(lane: usize) -> usize {
            lane % Self::LANES / 4 * 8 + lane / Self::LANES * 4 + lane % 4
        }

        fn put_taps(lane: usize, weights: [i8; 2], to: &mut [i8]) {
            to[4 * lane..][..4].copy_from_slice(&cast::<_, [i8; 4]>(weights.map(i16::from)));
        }
    };
}

impl Set for Avx512 {
    const FORM: Form = Form { lanes: 16, depth: 4, block: 2, widest: 2, finish: 7 };

    #[inline(always)]
    fn high_product(self, a: i32x16<Self>, b: i32x16<Self>) -> i32x16<Self> {
        // SAFETY: `self` proves AVX-512.
        unsafe {
            let a = a.into();
            let b = b.into();
            let half = _mm512_set1_epi64(1 << 30);
            let even = _mm512_add_epi64(multiply_even_16(a, b), half);
            let odd =
                _mm512_add_epi64(multiply_even_16(_mm512_srli_epi64(a, 32), _mm512_srli_epi64(b, 32)), half);
            _mm512_mask_blend_epi32(0xaaaa, _mm512_srli_epi64(even, 31), _mm512_add_epi64(odd, odd))
                .simd_into(self)
        }
    }

    requantising!(i32x16, multiply_even_16, _mm512_add_epi64, _mm512_shuffle_epi32, |even, odd| {
        _mm512_mask_shuffle_epi32(odd, 0x5555, even, 0xf5)
    });

    #[inline(always)]
    fn narrow<const N: usize>(self, vectors: [i32x16<Self>; N], zero: i32, to: &mut [i8]) {
        for n in 0..N {
            // SAFETY: `self` proves AVX-512.
            let bytes: [i8; 16] = cast(unsafe { _mm512_cvtsepi32_epi8((vectors[n] + zero).into()) });
            to[16 * n..][..16].copy_from_slice(&bytes);
        }
    }

    #[inline(always)]
    fn load_widened(self, bytes: &[i8]) -> i32x16<Self> {
        let bytes = bytemuck::pod_read_unaligned(bytemuck::cast_slice(&bytes[..32]));
        // SAFETY: `self` proves AVX-512.
        unsafe { _mm512_cvtepi8_epi16(bytes) }.simd_into(self)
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
    fn add(self, sums: i32x16<Avx512>, weights: __m512i, inputs: __m512i) -> i32x16<Avx512> {
        // SAFETY: `fearless_simd`'s AVX-512 level includes VNNI.
        unsafe { _mm512_dpbusd_epi32(sums.into(), inputs, weights) }.simd_into(self.0)
    }

    #[inline(always)]
    fn add_taps<const N: usize>(
        self,
        sums: &mut [i32x16<Avx512>; N],
        weights: &[i32x16<Avx512>; N],
        [x, y]: [i32x16<Avx512>; 2],
    ) {
        // SAFETY: as above.
        unsafe {
            let pairs =
                [_mm512_unpacklo_epi16(x.into(), y.into()), _mm512_unpackhi_epi16(x.into(), y.into())];
            for n in 0..N {
                sums[n] = _mm512_dpwssd_epi32(sums[n].into(), pairs[n], weights[n].into()).simd_into(self.0);
            }
        }
    }

    depthwise_layout!();

    #[inline(always)]
    fn narrow_block<const N: usize>(self, vectors: [i32x16<Avx512>; N], zero: i32, to: &mut [i8]) {
        // SAFETY: `self` proves AVX-512.
        let bytes: [i8; 32] = cast(unsafe {
            let halves = _mm512_packs_epi32(vectors[0].into(), vectors[N - 1].into());
            _mm512_cvtsepi16_epi8(_mm512_adds_epi16(halves, _mm512_set1_epi16(zero as i16)))
        });
        to[..32].copy_from_slice(&bytes);
    }
}

/// The nearest 16-bit values, with `zero` added. Within each 128 bits, those of the first vector come first.
#[inline(always)]
fn halves(_: Avx2, [first, second]: [i32x8<Avx2>; 2], zero: i32) -> __m256i {
    // SAFETY: the first argument proves AVX2.
    unsafe {
        _mm256_adds_epi16(_mm256_packs_epi32(first.into(), second.into()), _mm256_set1_epi16(zero as i16))
    }
}

impl Set for Avx2 {
    const FORM: Form = Form { lanes: 8, depth: 2, block: 2, widest: 2, finish: 7 };

    #[inline(always)]
    fn high_product(self, a: i32x8<Self>, b: i32x8<Self>) -> i32x8<Self> {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let a = a.into();
            let b = b.into();
            let half = _mm256_set1_epi64x(1 << 30);
            let even = _mm256_add_epi64(multiply_even_8(a, b), half);
            let odd =
                _mm256_add_epi64(multiply_even_8(_mm256_srli_epi64(a, 32), _mm256_srli_epi64(b, 32)), half);
            _mm256_blend_epi32(_mm256_srli_epi64(even, 31), _mm256_add_epi64(odd, odd), 0xaa).simd_into(self)
        }
    }

    requantising!(i32x8, multiply_even_8, _mm256_add_epi64, _mm256_shuffle_epi32, |even, odd| {
        _mm256_blend_epi32(_mm256_shuffle_epi32(even, 0xf5), odd, 0xaa)
    });

    #[inline(always)]
    fn narrow<const N: usize>(self, vectors: [i32x8<Self>; N], zero: i32, to: &mut [i8]) {
        let low = halves(self, [vectors[0], vectors[1 % N]], zero);
        let high = if N > 2 { halves(self, [vectors[2], vectors[3 % N]], zero) } else { low };
        // SAFETY: `self` proves AVX2.
        let bytes: [i8; 32] = cast(unsafe {
            _mm256_permutevar8x32_epi32(
                _mm256_packs_epi16(low, high),
                _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7),
            )
        });
        to[..8 * N].copy_from_slice(&bytes[..8 * N]);
    }

    #[inline(always)]
    fn load_widened(self, bytes: &[i8]) -> i32x8<Self> {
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
        // SAFETY: `self` proves AVX2.
        unsafe { broadcast(word) }
    }

    #[inline(always)]
    fn weights(self, words: &[i8]) -> __m256i {
        self.0.load(words).into()
    }

    #[inline(always)]
    fn narrow_weights(self, bytes: &[i8]) -> __m256i {
        self.0.load_widened(bytes).into()
    }

    #[inline(always)]
    fn add(self, sums: i32x8<Avx2>, weights: __m256i, inputs: __m256i) -> i32x8<Avx2> {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_add_epi32(sums.into(), _mm256_madd_epi16(weights, inputs)) }.simd_into(self.0)
    }

    #[inline(always)]
    fn add_taps<const N: usize>(
        self,
        sums: &mut [i32x8<Avx2>; N],
        weights: &[i32x8<Avx2>; N],
        [x, y]: [i32x8<Avx2>; 2],
    ) {
        // SAFETY: `self` proves AVX2.
        let pairs =
            unsafe { [_mm256_unpacklo_epi16(x.into(), y.into()), _mm256_unpackhi_epi16(x.into(), y.into())] };
        for n in 0..N {
            sums[n] = self.add(sums[n], weights[n].into(), pairs[n]);
        }
    }

    depthwise_layout!();

    #[inline(always)]
    fn narrow_block<const N: usize>(self, vectors: [i32x8<Avx2>; N], zero: i32, to: &mut [i8]) {
        let halves = halves(self.0, [vectors[0], vectors[N - 1]], zero);
        // SAFETY: `self` proves AVX2.
        let bytes: [i8; 16] = cast(unsafe {
            _mm_packs_epi16(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1))
        });
        to[..16].copy_from_slice(&bytes);
    }
}
