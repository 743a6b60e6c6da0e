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

/// On its way to a byte, a value is in the upper half of its lane, with so many bits after the point.
const FRACTION: i32 = 7;

impl Set for Neon {
    const FORM: Form = Form { lanes: 4, depth: 4, block: 4, widest: 4, finish: 5 };

    #[inline(always)]
    fn high_product(self, a: i32x4<Self>, b: i32x4<Self>) -> i32x4<Self> {
        // SAFETY: `self` proves NEON.
        unsafe { vqrdmulhq_s32(a.into(), b.into()) }.simd_into(self)
    }

    type Factor = [i32x4<Self>; 2];

    #[inline(always)]
    fn factor(self, multipliers: i32x4<Self>, shifts: i32x4<Self>) -> Self::Factor {
        [multipliers, shifts]
    }

    #[inline(always)]
    fn requantise(self, sums: i32x4<Self>, &[multipliers, shifts]: &Self::Factor) -> i32x4<Self> {
        let product = self.high_product(sums, multipliers);
        // SAFETY: `self` proves NEON.
        unsafe { vrshlq_s32((product + (product >> 31)).into(), shifts.into()) }.simd_into(self)
    }

    /// The last rounding is left to [`narrowed`], which does it for eight lanes at once.
    #[inline(always)]
    fn to_narrow<const RELU: bool>(
        self,
        sums: i32x4<Self>,
        &[multipliers, shifts]: &Self::Factor,
    ) -> i32x4<Self> {
        let product = self.high_product(sums, multipliers);
        let product = if RELU { product } else { product + (product >> 31) };
        // SAFETY: `self` proves NEON.
        unsafe { vqshlq_s32(product.into(), (shifts + (16 + FRACTION)).into()) }.simd_into(self)
    }

    #[inline(always)]
    fn whole_to_narrow(self, values: i32x4<Self>) -> i32x4<Self> {
        // SAFETY: `self` proves NEON.
        unsafe { vqshlq_n_s32::<{ 16 + FRACTION }>(values.into()) }.simd_into(self)
    }

    #[inline(always)]
    fn narrow<const N: usize>(self, vectors: [i32x4<Self>; N], zero: i32, to: &mut [i8]) {
        to[..4 * N].copy_from_slice(&cast::<_, [i8; 16]>(narrowed(self, vectors, zero))[..4 * N]);
    }

    #[inline(always)]
    fn load_centred(self, bytes: &[i8], zero: i8) -> [i32x4<Self>; 4] {
        let bytes = i8x16::from_slice(self, &bytes[..16]).into();
        // SAFETY: `self` proves NEON.
        unsafe {
            let low = vsubl_s8(vget_low_s8(bytes), vdup_n_s8(zero));
            let high = vsubl_high_s8(bytes, vdupq_n_s8(zero));
            [
                vmovl_s16(vget_low_s16(low)),
                vmovl_high_s16(low),
                vmovl_s16(vget_low_s16(high)),
                vmovl_high_s16(high),
            ]
        }
        .map(|words| words.simd_into(self))
    }

    #[inline(always)]
    fn load_each(self, bytes: &[i8]) -> i32x4<Self> {
        let word = bytemuck::pod_read_unaligned(bytemuck::cast_slice(&bytes[..4]));
        // SAFETY: `self` proves NEON.
        unsafe { vmovl_s16(vget_low_s16(vmovl_s8(vreinterpret_s8_s32(vdup_n_s32(word))))) }.simd_into(self)
    }
}

/// The nearest bytes, once `zero` is added.
#[inline(always)]
fn narrowed<const N: usize>(_: Neon, vectors: [i32x4<Neon>; N], zero: i32) -> int8x16_t {
    // SAFETY: the first argument proves NEON.
    unsafe {
        let half = |n: usize| {
            let upper = vuzp2q_s16(cast(bytes(vectors[n % N])), cast(bytes(vectors[(n + 1) % N])));
            vqaddq_s16(upper, vdupq_n_s16((zero << FRACTION) as i16))
        };
        let low = vqrshrn_n_s16::<FRACTION>(half(0));
        if N > 2 { vqrshrn_high_n_s16::<FRACTION>(low, half(2)) } else { vcombine_s8(low, low) }
    }
}

#[inline(always)]
fn bytes(words: i32x4<Neon>) -> int8x16_t {
    cast(int32x4_t::from(words))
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
        bytes(self.0.load(words))
    }

    /// No weight is −128, so two products fit in 16 bits.
    #[inline(always)]
    fn add(self, sums: i32x4<Neon>, weights: int8x16_t, [first, second]: [int8x16_t; 2]) -> i32x4<Neon> {
        // SAFETY: `self` proves NEON.
        unsafe {
            let low = vmull_s8(vget_low_s8(weights), vget_low_s8(first));
            vpadalq_s16(sums.into(), vmlal_high_s8(low, weights, second)).simd_into(self.0)
        }
    }

    /// Left to itself, the compiler starts so many products at once that it runs out of registers.
    #[inline(always)]
    fn add_four(self, sums: &mut [i32x4<Neon>; 4], operands: [(int8x16_t, [int8x16_t; 2]); 4]) {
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

    /// The compiler would take the upper halves out of the vectors before it multiplied them.
    #[inline(always)]
    fn add_taps<const N: usize>(
        self,
        sums: &mut [i32x4<Neon>; N],
        weights: &[i32x4<Neon>; N],
        [x, y]: [i32x4<Neon>; 2],
    ) {
        let [mut a, mut b, mut c, mut d] = [0, 1, 2, 3].map(|n| int32x4_t::from(sums[n]));
        let (low, high): (int16x8_t, int16x8_t);
        // SAFETY: `self` proves NEON, and it touches only the registers that it names.
        unsafe {
            asm!(
                "smull {p:v}.8h, {u:v}.8b, {x:v}.8b",
                "smull2 {q:v}.8h, {u:v}.16b, {x:v}.16b",
                "smlal {p:v}.8h, {v:v}.8b, {y:v}.8b",
                "smlal2 {q:v}.8h, {v:v}.16b, {y:v}.16b",
                u = in(vreg) bytes(weights[0]), v = in(vreg) bytes(weights[1]),
                x = in(vreg) bytes(x), y = in(vreg) bytes(y),
                p = out(vreg) low, q = out(vreg) high,
                options(pure, nomem, nostack, preserves_flags),
            );
            a = vaddw_s16(a, vget_low_s16(low));
            b = vaddw_high_s16(b, low);
            c = vaddw_s16(c, vget_low_s16(high));
            d = vaddw_high_s16(d, high);
        }
        *sums = core::array::from_fn(|n| [a, b, c, d][n].simd_into(self.0));
    }

    fn channel(lane: usize) -> usize {
        lane
    }

    fn put_taps(lane: usize, weights: [i8; 2], to: &mut [i8]) {
        [to[lane], to[16 + lane]] = weights;
    }

    #[inline(always)]
    fn narrow_block<const N: usize>(self, vectors: [i32x4<Neon>; N], zero: i32, to: &mut [i8]) {
        self.0.narrow(vectors, zero, to);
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

impl Dot for DotProduct {
    type Set = Neon;
    type Inputs = int8x16_t;
    type Weights = int8x16_t;

    #[inline(always)]
    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        #[inline(never)]
        #[target_feature(enable = "dotprod")]
        fn apart<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `self` proves the feature.
        unsafe { apart(work) }
    }

    #[inline(always)]
    fn set(self) -> Neon {
        self.0
    }

    #[inline(always)]
    fn shared(self, word: &[i8; 4]) -> int8x16_t {
        // Only the first lane is read, so one plain load does it.
        bytes(i32x4::load_array(self.0, [cast(*word), 0, 0, 0]))
    }

    #[inline(always)]
    fn weights(self, words: &[i8]) -> int8x16_t {
        bytes(self.0.load(words))
    }

    /// With the intrinsic, the compiler would spend an instruction on copying the word to every lane.
    #[inline(always)]
    fn add(self, sums: i32x4<Neon>, weights: int8x16_t, inputs: int8x16_t) -> i32x4<Neon> {
        let mut sums = int32x4_t::from(sums);
        // SAFETY: `self` proves the instruction, which touches only its registers.
        unsafe {
            asm!(
                ".arch_extension dotprod",
                "sdot {:v}.4s, {:v}.16b, {:v}.4b[0]",
                inout(vreg) sums,
                in(vreg) weights,
                in(vreg) inputs,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        sums.simd_into(self.0)
    }

    /// Each word gets both taps of two channels, and the weights of one of those are zero.
    #[inline(always)]
    fn add_taps<const N: usize>(
        self,
        sums: &mut [i32x4<Neon>; N],
        weights: &[i32x4<Neon>; N],
        [x, y]: [i32x4<Neon>; 2],
    ) {
        // SAFETY: `self` proves the instructions.
        unsafe {
            let pairs = [vtrn1q_s8(bytes(x), bytes(y)), vtrn2q_s8(bytes(x), bytes(y))];
            for n in 0..N {
                sums[n] = vdotq_s32(sums[n].into(), bytes(weights[n]), pairs[n % 2]).simd_into(self.0);
            }
        }
    }

    fn channel(lane: usize) -> usize {
        lane % 4 * 4 + lane / 4
    }

    fn put_taps(lane: usize, weights: [i8; 2], to: &mut [i8]) {
        to[4 * lane + lane / 8 * 2..][..2].copy_from_slice(&weights);
    }

    #[inline(always)]
    fn narrow_block<const N: usize>(self, vectors: [i32x4<Neon>; N], zero: i32, to: &mut [i8]) {
        const LANES: [u8; 16] = [0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15];
        // SAFETY: `self` proves NEON.
        let ordered = unsafe { vqtbl1q_s8(narrowed(self.0, vectors, zero), cast(LANES)) };
        to[..16].copy_from_slice(&cast::<_, [i8; 16]>(ordered));
    }
}
