//! A Pi 5 has an instruction for the whole job. Older ones take three.

#![expect(
    unsafe_code,
    reason = "`fearless_simd` lacks these instructions; each call is proved safe by `self`"
)]

use core::arch::aarch64::*;
use core::arch::asm;

use bytemuck::cast;
use fearless_simd::{Neon, SimdBase, SimdInto, i8x16, i32x4};

use super::dot::{Dot, Form, Set};
use crate::kernels::simd::wide::{self, Wide};

impl Set for Neon {
    const FORM: Form = Form { lanes: 4, depth: 4, widest: 4, finish: 5 };

    #[inline(always)]
    fn high_product(self, a: i32x4<Self>, b: i32x4<Self>) -> i32x4<Self> {
        // SAFETY: `self` proves NEON.
        unsafe { vqrdmulhq_s32(a.into(), b.into()) }.simd_into(self)
    }

    /// The multipliers, and the shifts to the left.
    type ReluFactor = [i32x4<Self>; 2];

    #[inline(always)]
    fn relu_factor(self, multipliers: i32x4<Self>, down: i32x4<Self>) -> Self::ReluFactor {
        [multipliers, -down]
    }

    #[inline(always)]
    fn requantise_relu(self, sums: i32x4<Self>, &[multipliers, left]: &Self::ReluFactor) -> i32x4<Self> {
        // SAFETY: `self` proves NEON.
        let scaled: i32x4<Self> =
            unsafe { vrshlq_s32(self.high_product(sums, multipliers).into(), left.into()) }.simd_into(self);
        scaled - 128
    }

    #[inline(always)]
    fn narrow<const N: usize>(self, vectors: [i32x4<Self>; N], to: &mut [i8]) {
        // SAFETY: `self` proves NEON.
        let bytes: i8x16<Self> = unsafe {
            let halves =
                |n: usize| vqmovn_high_s32(vqmovn_s32(vectors[n % N].into()), vectors[(n + 1) % N].into());
            vqmovn_high_s16(vqmovn_s16(halves(0)), halves(2)).simd_into(self)
        };
        to[..4 * N].copy_from_slice(&bytes.as_slice()[..4 * N]);
    }

    #[inline(always)]
    fn load_each(self, bytes: &[i8]) -> i32x4<Self> {
        let word = bytemuck::pod_read_unaligned(bytemuck::cast_slice(&bytes[..4]));
        // SAFETY: `self` proves NEON.
        unsafe { vmovl_s16(vget_low_s16(vmovl_s8(vreinterpret_s8_s32(vdup_n_s32(word))))) }.simd_into(self)
    }
}

impl Dot for Wide<Neon> {
    type Set = Neon;
    const HALVED: bool = true;
    type Inputs = [int8x16_t; 2];
    type Weights = int8x16_t;

    #[inline(always)]
    fn set(self) -> Neon {
        self.0
    }

    #[inline(always)]
    fn shared(self, word: &[i8; 4]) -> [int8x16_t; 2] {
        // Read apart, each pair is loaded straight into every lane.
        let first = cast(word.as_chunks::<2>().0[0]);
        let second = cast(word.as_chunks::<2>().0[1]);
        // SAFETY: `self` proves NEON.
        unsafe { [vreinterpretq_s8_s16(vdupq_n_s16(first)), vreinterpretq_s8_s16(vdupq_n_s16(second))] }
    }

    #[inline(always)]
    fn weights(self, words: &[i8]) -> int8x16_t {
        i8x16::from_slice(self.0, &words[..16]).into()
    }

    /// No weight is −128, so two products fit in 16 bits.
    #[inline(always)]
    fn add<const EACH: bool>(
        self,
        sums: i32x4<Neon>,
        weights: int8x16_t,
        [first, second]: [int8x16_t; 2],
    ) -> i32x4<Neon> {
        // SAFETY: `self` proves NEON, and the instruction touches only its registers.
        unsafe {
            let low = vmull_s8(vget_low_s8(weights), vget_low_s8(first));
            let products = if EACH {
                // The intrinsic is compiled to two instructions.
                let high;
                asm!("smull2 {:v}.8h, {:v}.16b, {:v}.16b", lateout(vreg) high, in(vreg) weights, in(vreg) second, options(pure, nomem, nostack, preserves_flags));
                vpaddq_s16(low, high)
            } else {
                vmlal_high_s8(low, weights, second)
            };
            vpadalq_s16(sums.into(), products).simd_into(self.0)
        }
    }

    #[inline(always)]
    fn each(self, words: &[i8]) -> [int8x16_t; 2] {
        [self.weights(words); 2]
    }

    /// Left to itself, the compiler starts so many products at once that it runs out of registers.
    #[inline(always)]
    fn add_four<const EACH: bool>(
        self,
        sums: &mut [i32x4<Neon>; 4],
        operands: [(int8x16_t, [int8x16_t; 2]); 4],
    ) {
        if EACH {
            return *sums =
                core::array::from_fn(|at| self.add::<EACH>(sums[at], operands[at].0, operands[at].1));
        }
        let [mut a, mut b, mut c, mut d] = sums.map(int32x4_t::from);
        let [(wa, xa), (wb, xb), (wc, xc), (wd, xd)] = operands;
        // SAFETY: `self` proves NEON, and it touches only the registers that it names.
        unsafe {
            asm!(
                "smull {p:v}.8h, {wa:v}.8b, {0:v}.8b",
                "smull {q:v}.8h, {wb:v}.8b, {1:v}.8b",
                "smull {r:v}.8h, {wc:v}.8b, {2:v}.8b",
                "smull {s:v}.8h, {wd:v}.8b, {3:v}.8b",
                "smlal2 {p:v}.8h, {wa:v}.16b, {4:v}.16b",
                "smlal2 {q:v}.8h, {wb:v}.16b, {5:v}.16b",
                "smlal2 {r:v}.8h, {wc:v}.16b, {6:v}.16b",
                "smlal2 {s:v}.8h, {wd:v}.16b, {7:v}.16b",
                "sadalp {a:v}.4s, {p:v}.8h",
                "sadalp {b:v}.4s, {q:v}.8h",
                "sadalp {c:v}.4s, {r:v}.8h",
                "sadalp {d:v}.4s, {s:v}.8h",
                in(vreg) xa[0], in(vreg) xb[0], in(vreg) xc[0], in(vreg) xd[0],
                in(vreg) xa[1], in(vreg) xb[1], in(vreg) xc[1], in(vreg) xd[1],
                wa = in(vreg) wa, wb = in(vreg) wb, wc = in(vreg) wc, wd = in(vreg) wd,
                a = inout(vreg) a, b = inout(vreg) b, c = inout(vreg) c, d = inout(vreg) d,
                p = out(vreg) _, q = out(vreg) _, r = out(vreg) _, s = out(vreg) _,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        *sums = [a, b, c, d].map(|sums| sums.simd_into(self.0));
    }
}

/// Proof that the CPU has SDOT.
#[derive(Clone, Copy)]
pub struct DotProduct(Neon);

impl DotProduct {
    pub fn detect() -> Option<Self> {
        wide::neon().filter(|_| std::arch::is_aarch64_feature_detected!("dotprod")).map(|neon| Self(neon.0))
    }
}

macro_rules! sdot {
    ($dot:expr, $sums:expr, $weights:expr, $inputs:expr, $arrangement:literal) => {{
        let mut sums = int32x4_t::from($sums);
        // SAFETY: `DotProduct` proves the instruction, which touches only its registers.
        unsafe {
            asm!(
                ".arch_extension dotprod",
                concat!("sdot {:v}.4s, {:v}.16b, {:v}.", $arrangement),
                inout(vreg) sums,
                in(vreg) $weights,
                in(vreg) $inputs,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        sums.simd_into($dot.0)
    }};
}

impl Dot for DotProduct {
    type Set = Neon;
    type Inputs = int32x4_t;
    type Weights = int32x4_t;

    #[inline(always)]
    fn set(self) -> Neon {
        self.0
    }

    #[inline(always)]
    fn shared(self, word: &[i8; 4]) -> int32x4_t {
        // Only the first lane is read, so one plain load does it.
        i32x4::load_array(self.0, [cast(*word), 0, 0, 0]).into()
    }

    #[inline(always)]
    fn weights(self, words: &[i8]) -> int32x4_t {
        self.0.load(words).into()
    }

    #[inline(always)]
    fn each(self, words: &[i8]) -> int32x4_t {
        self.weights(words)
    }

    #[inline(always)]
    fn add<const EACH: bool>(self, sums: i32x4<Neon>, weights: int32x4_t, inputs: int32x4_t) -> i32x4<Neon> {
        if EACH {
            sdot!(self, sums, weights, inputs, "16b")
        } else {
            sdot!(self, sums, weights, inputs, "4b[0]")
        }
    }
}
