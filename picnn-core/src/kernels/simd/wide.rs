//! NEON, AVX2 and AVX-512, through `fearless_simd`.

use fearless_simd::{Bytes, Level, Select, SimdBase, SimdFloat};

use super::Simd;

/// What `fearless_simd` lacks: vectors that end early.
pub(crate) trait Partial: fearless_simd::Simd {
    const REGISTERS: usize;
    fn load_first(self, values: &[f32]) -> Self::f32s;
    fn store_first(self, vector: Self::f32s, values: &mut [f32]);
    #[cfg(simd = "neon")]
    fn splat_both(self, values: &[f32]) -> [Self::f32s; 2];
}

#[derive(Clone, Copy)]
pub(crate) struct Wide<S>(pub S);

impl<S: Partial> Simd for Wide<S> {
    type Vector = S::f32s;
    const LANES: usize = S::f32s::LEN;
    const ROOMY: bool = S::REGISTERS >= 32;

    #[inline(always)]
    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        #[inline(never)]
        fn apart<S: Partial, R>(simd: S, work: impl FnOnce() -> R) -> R {
            simd.vectorize(work)
        }
        apart(self.0, work)
    }

    #[inline(always)]
    fn splat(self, value: f32) -> S::f32s {
        S::f32s::splat(self.0, value)
    }

    #[inline(always)]
    fn load(self, values: &[f32]) -> S::f32s {
        S::f32s::from_slice(self.0, &values[..Self::LANES])
    }

    #[inline(always)]
    fn store(self, vector: S::f32s, values: &mut [f32]) {
        vector.store_slice(&mut values[..Self::LANES]);
    }

    #[inline(always)]
    fn load_part(self, values: &[f32]) -> S::f32s {
        self.0.load_first(values)
    }

    #[inline(always)]
    fn store_part(self, vector: S::f32s, values: &mut [f32]) {
        self.0.store_first(vector, values);
    }

    #[inline(always)]
    fn mul_add(self, a: S::f32s, b: S::f32s, c: S::f32s) -> S::f32s {
        a.mul_add(b, c)
    }

    #[inline(always)]
    fn max(self, a: S::f32s, b: S::f32s) -> S::f32s {
        a.max(b)
    }

    #[inline(always)]
    fn min(self, a: S::f32s, b: S::f32s) -> S::f32s {
        a.min(b)
    }

    #[inline(always)]
    fn abs(self, vector: S::f32s) -> S::f32s {
        vector.abs()
    }

    #[inline(always)]
    fn if_above(self, a: S::f32s, b: S::f32s, yes: S::f32s, no: S::f32s) -> S::f32s {
        a.simd_gt(b).select(yes, no)
    }

    #[inline(always)]
    fn if_equal(self, a: S::f32s, b: f32, yes: S::f32s) -> S::f32s {
        a.simd_eq(b).select(yes, self.zero())
    }

    #[inline(always)]
    fn shift_to_exponent(self, vector: S::f32s) -> S::f32s {
        (vector.bitcast::<S::u32s>() << 23).bitcast()
    }

    #[inline(always)]
    fn add_pairs(self, a: S::f32s, b: S::f32s) -> S::f32s {
        let (even, odd) = a.deinterleave(b);
        even + odd
    }

    #[inline(always)]
    fn interleave(self, a: S::f32s, b: S::f32s) -> [S::f32s; 2] {
        a.interleave(b).into()
    }

    #[inline(always)]
    fn total(self, vector: S::f32s) -> f32 {
        vector.reduce_sum()
    }

    #[cfg(simd = "neon")]
    #[inline(always)]
    fn splat_both(self, values: &[f32]) -> [S::f32s; 2] {
        self.0.splat_both(values)
    }
}

#[cfg(simd = "neon")]
pub(crate) use neon::neon;
#[cfg(simd = "x86")]
pub(crate) use x86::{avx2, avx512};

#[cfg(simd = "neon")]
mod neon {
    use core::arch::aarch64::{vdupq_lane_f32, vld1_f32};

    use fearless_simd::{Neon, SimdInto, f32x4};

    use super::{Level, Partial, SimdBase, Wide};

    #[inline(always)]
    pub(crate) fn neon() -> Option<Wide<Neon>> {
        Level::new().as_neon().map(Wide)
    }

    impl Partial for Neon {
        const REGISTERS: usize = 32;

        #[inline(always)]
        fn load_first(self, values: &[f32]) -> f32x4<Self> {
            match *values {
                [] => [0.0; 4],
                [a] => [a, 0.0, 0.0, 0.0],
                [a, b] => [a, b, 0.0, 0.0],
                [a, b, c] => [a, b, c, 0.0],
                [a, b, c, d, ..] => [a, b, c, d],
            }
            .simd_into(self)
        }

        #[inline(always)]
        fn store_first(self, vector: f32x4<Self>, values: &mut [f32]) {
            let lanes = vector.to_array();
            match values {
                [] => {}
                [a] => *a = lanes[0],
                [a, b] => [*a, *b] = [lanes[0], lanes[1]],
                [a, b, c] => [*a, *b, *c] = [lanes[0], lanes[1], lanes[2]],
                [a, b, c, d, ..] => [*a, *b, *c, *d] = lanes,
            }
            // Keeps the compiler from sharing these stores with a whole one, which it would then split.
            core::sync::atomic::compiler_fence(core::sync::atomic::Ordering::Release);
        }

        #[inline(always)]
        #[expect(unsafe_code, reason = "a load of half a vector takes a pointer")]
        fn splat_both(self, values: &[f32]) -> [f32x4<Self>; 2] {
            // SAFETY: `self` proves NEON, and two values are read from a slice of two.
            unsafe {
                let both = vld1_f32(values[..2].as_ptr());
                [vdupq_lane_f32::<0>(both).simd_into(self), vdupq_lane_f32::<1>(both).simd_into(self)]
            }
        }
    }
}

#[cfg(simd = "x86")]
#[expect(unsafe_code, reason = "masked loads and stores take pointers")]
mod x86 {
    use core::arch::x86_64::{__m256i, _mm512_mask_storeu_ps, _mm512_maskz_loadu_ps};
    use core::arch::x86_64::{_mm256_maskload_ps, _mm256_permutevar8x32_ps};

    use fearless_simd::{Avx2, Avx512, SimdInto, f32x8, f32x16, i32x8};

    use super::{Level, Partial, SimdBase, Wide};

    #[inline(always)]
    pub(crate) fn avx512() -> Option<Wide<Avx512>> {
        Level::new().as_avx512().map(Wide)
    }

    #[inline(always)]
    pub(crate) fn avx2() -> Option<Wide<Avx2>> {
        Level::new().as_avx2().map(Wide)
    }

    #[inline(always)]
    fn first_of_16(count: usize) -> u16 {
        ((1_u32 << count.min(16)) - 1) as u16
    }

    #[inline(always)]
    fn first_of_8(simd: Avx2, count: usize) -> __m256i {
        static EDGE: [i32; 16] = [-1, -1, -1, -1, -1, -1, -1, -1, 0, 0, 0, 0, 0, 0, 0, 0];
        i32x8::from_slice(simd, &EDGE[8 - count.min(8)..][..8]).into()
    }

    impl Partial for Avx512 {
        const REGISTERS: usize = 32;

        #[inline(always)]
        fn load_first(self, values: &[f32]) -> f32x16<Self> {
            // SAFETY: `self` proves AVX-512, and the mask touches no lane past the slice.
            unsafe { _mm512_maskz_loadu_ps(first_of_16(values.len()), values.as_ptr()) }.simd_into(self)
        }

        #[inline(always)]
        fn store_first(self, vector: f32x16<Self>, values: &mut [f32]) {
            // SAFETY: as for the load.
            unsafe { _mm512_mask_storeu_ps(values.as_mut_ptr(), first_of_16(values.len()), vector.into()) }
        }
    }

    impl Partial for Avx2 {
        const REGISTERS: usize = 16;

        #[inline(always)]
        fn load_first(self, values: &[f32]) -> f32x8<Self> {
            // SAFETY: `self` proves AVX2, and the mask touches no lane past the slice.
            unsafe { _mm256_maskload_ps(values.as_ptr(), first_of_8(self, values.len())) }.simd_into(self)
        }

        /// In two pieces that may overlap. A masked store takes AMD's cores a dozen cycles or more.
        #[inline(always)]
        fn store_first(self, vector: f32x8<Self>, values: &mut [f32]) {
            static TURNS: [i32; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7];
            let piece = if values.len() >= 4 { 4 } else { 2 };
            let last = values.len().min(8).saturating_sub(piece);
            let turn = i32x8::from_slice(self, &TURNS[last..][..8]);
            // SAFETY: `self` proves AVX2.
            let turned: f32x8<Self> =
                unsafe { _mm256_permutevar8x32_ps(vector.into(), turn.into()) }.simd_into(self);
            macro_rules! pieces {
                ($len:literal) => {{
                    values[..$len].copy_from_slice(&vector.to_array()[..$len]);
                    values[last..][..$len].copy_from_slice(&turned.to_array()[..$len]);
                }};
            }
            match values.len() {
                4.. => pieces!(4),
                2.. => pieces!(2),
                1 => values[0] = vector.to_array()[0],
                0 => {}
            }
        }
    }
}
