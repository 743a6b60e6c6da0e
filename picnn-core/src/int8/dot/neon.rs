//! A Pi 5 has an instruction for the whole job. Older ones take three.

#![expect(unsafe_code, reason = "`fearless_simd` has no dot products; each call is proved safe by `self`")]

use core::arch::aarch64::*;
use core::arch::asm;

use fearless_simd::{Neon, SimdBase, SimdInto, i32x4};

use super::Dot;
use super::wide::{Rescale, whole_vectors};
use crate::MAX_LANES;
use crate::simd::wide::{self, Wide};

impl Dot for Wide<Neon> {
    whole_vectors!(Neon, |dot| dot.0);
    type Quad = [i16; 2];
    /// Bytes 0 and 1 of each lane, then bytes 2 and 3.
    type Inputs = int16x4x2_t;
    type Weights = int16x4x2_t;

    #[inline(always)]
    fn quad(self, bytes: i32) -> [i16; 2] {
        bytemuck::cast(bytes)
    }

    #[inline(always)]
    fn inputs(self, quad: &[i16; 2]) -> int16x4x2_t {
        // SAFETY: `self` proves NEON, and it reads the two values.
        unsafe { vld2_dup_s16(quad.as_ptr()) }
    }

    #[inline(always)]
    fn weights(self, words: &[i32]) -> int16x4x2_t {
        // SAFETY: `self` proves NEON, and it reads the four words.
        unsafe { vld2_s16(words[..4].as_ptr().cast()) }
    }

    /// No weight is −128, so two products fit in 16 bits.
    #[inline(always)]
    fn add(self, sums: Self::Sums, weights: int16x4x2_t, inputs: int16x4x2_t) -> Self::Sums {
        // SAFETY: `self` proves NEON.
        unsafe {
            let first = vmull_s8(vreinterpret_s8_s16(weights.0), vreinterpret_s8_s16(inputs.0));
            vpadalq_s16(
                sums.into(),
                vmlal_s8(first, vreinterpret_s8_s16(weights.1), vreinterpret_s8_s16(inputs.1)),
            )
            .simd_into(self.0)
        }
    }
}

impl Rescale for Neon {
    #[inline(always)]
    fn times_fraction(self, a: i32x4<Self>, b: i32x4<Self>) -> i32x4<Self> {
        // SAFETY: `self` proves NEON.
        unsafe { vqrdmulhq_s32(a.into(), b.into()) }.simd_into(self)
    }

    #[inline(always)]
    fn narrow(self, lanes: i32x4<Self>) -> [i8; MAX_LANES] {
        // SAFETY: `self` proves NEON.
        unsafe {
            let halves = vqmovn_s32(lanes.into());
            bytemuck::cast(vget_lane_s32(vreinterpret_s32_s8(vqmovn_s16(vcombine_s16(halves, halves))), 0))
        }
    }
}

/// Proof that the CPU has SDOT.
#[derive(Clone, Copy)]
pub(in crate::int8) struct DotProduct(Wide<Neon>);

impl DotProduct {
    pub fn detect() -> Option<Self> {
        wide::neon().filter(|_| std::arch::is_aarch64_feature_detected!("dotprod")).map(Self)
    }
}

impl Dot for DotProduct {
    whole_vectors!(Neon, |dot| dot.0.0);
    type Quad = i32;
    type Inputs = i32x4<Neon>;
    type Weights = int32x4_t;

    #[inline(always)]
    fn quad(self, bytes: i32) -> i32 {
        bytes
    }

    #[inline(always)]
    fn inputs(self, quad: &i32) -> i32x4<Neon> {
        i32x4::splat(self.0.0, *quad)
    }

    #[inline(always)]
    fn weights(self, words: &[i32]) -> int32x4_t {
        self.load(words).into()
    }

    #[inline(always)]
    fn add(self, sums: Self::Sums, weights: int32x4_t, inputs: i32x4<Neon>) -> Self::Sums {
        let mut sums = int32x4_t::from(sums);
        // SAFETY: `self` proves the instruction, which touches only its registers.
        unsafe {
            asm!(
                ".arch_extension dotprod",
                "sdot {:v}.4s, {:v}.16b, {:v}.16b",
                inout(vreg) sums,
                in(vreg) weights,
                in(vreg) int32x4_t::from(inputs),
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        sums.simd_into(self.0.0)
    }
}
