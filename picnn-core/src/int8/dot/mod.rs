//! The one operation that int8 convolution needs from a CPU: four weights times four inputs, added to a
//! sum, in each lane. A word holds the four bytes.

#[cfg(simd = "neon")]
pub(super) mod neon;
#[cfg(simd = "x86")]
pub(super) mod x86;

use bytemuck::Pod;

pub(super) trait Dot: Copy {
    const LANES: usize;
    /// What is added to each input byte, for an instruction that wants them unsigned.
    const OFFSET: i32 = 0;
    /// Four inputs as they wait in scratch memory, at most two words long.
    type Quad: Pod;
    /// Four inputs, ready to multiply.
    type Inputs: Copy;
    type Weights: Copy;
    type Sums: Copy;

    fn enter<R>(self, work: impl FnOnce() -> R) -> R;
    fn quad(self, bytes: i32) -> Self::Quad;
    fn inputs(self, quad: &Self::Quad) -> Self::Inputs;
    /// From a word for each lane.
    fn weights(self, words: &[i32]) -> Self::Weights;
    fn load(self, sums: &[i32]) -> Self::Sums;
    fn store(self, sums: Self::Sums, to: &mut [i32]);
    fn add(self, sums: Self::Sums, weights: Self::Weights, inputs: Self::Inputs) -> Self::Sums;
}

/// Runs `$work` with the best instructions for `$lanes` lanes, which the CPU is known to have.
macro_rules! with_dot {
    ($lanes:expr, $dot:ident => $work:expr) => {
        match $lanes {
            #[cfg(simd = "x86")]
            16 if let Some($dot) = $crate::simd::wide::avx512() => $dot.enter(
                #[inline(always)]
                || $work,
            ),
            #[cfg(simd = "x86")]
            8 if let Some($dot) = $crate::simd::wide::avx2() => $dot.enter(
                #[inline(always)]
                || $work,
            ),
            #[cfg(simd = "neon")]
            4 if let Some($dot) = $crate::int8::dot::neon::DotProduct::detect() => $dot.enter(
                #[inline(always)]
                || $work,
            ),
            #[cfg(simd = "neon")]
            4 if let Some($dot) = $crate::simd::wide::neon() => $dot.enter(
                #[inline(always)]
                || $work,
            ),
            _ => {
                let $dot = $crate::int8::dot::OneLane;
                $dot.enter(
                    #[inline(always)]
                    || $work,
                )
            }
        }
    };
}
pub(super) use with_dot;

/// Microcontrollers. Inputs wait as 16-bit values.
#[derive(Clone, Copy)]
pub(super) struct OneLane;

impl Dot for OneLane {
    const LANES: usize = 1;
    type Quad = halves::Quad;
    type Inputs = halves::Quad;
    type Weights = halves::Quad;
    type Sums = i32;

    #[inline(always)]
    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    fn quad(self, bytes: i32) -> halves::Quad {
        halves::widen(bytes)
    }

    #[inline(always)]
    fn inputs(self, quad: &halves::Quad) -> halves::Quad {
        *quad
    }

    #[inline(always)]
    fn weights(self, words: &[i32]) -> halves::Quad {
        halves::widen(words[0])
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
    fn add(self, sum: i32, weights: halves::Quad, inputs: halves::Quad) -> i32 {
        halves::add(sum, weights, inputs)
    }
}

/// The Cortex-M4 and M7, and a Pi with a 32-bit system, multiply two 16-bit pairs in one instruction.
#[cfg(dsp)]
#[expect(unsafe_code, reason = "stable Rust reaches these instructions only through `asm!`")]
mod halves {
    use core::arch::asm;

    /// Bytes 0 and 2, then bytes 1 and 3.
    pub type Quad = [i32; 2];

    #[inline(always)]
    pub fn widen(bytes: i32) -> Quad {
        let (even, odd);
        // SAFETY: the target has the DSP instructions, and these touch only their registers.
        unsafe {
            asm!("sxtb16 {}, {}", lateout(reg) even, in(reg) bytes, options(pure, nomem, nostack, preserves_flags));
            asm!("sxtb16 {}, {}, ror #8", lateout(reg) odd, in(reg) bytes, options(pure, nomem, nostack, preserves_flags));
        }
        [even, odd]
    }

    #[inline(always)]
    pub fn add(mut sum: i32, a: Quad, b: Quad) -> i32 {
        for half in 0..2 {
            // SAFETY: as above. The only flag that it may set, Q, is one that Rust never reads.
            unsafe {
                asm!("smlad {0}, {1}, {2}, {0}", inout(reg) sum, in(reg) a[half], in(reg) b[half], options(pure, nomem, nostack, preserves_flags))
            };
        }
        sum
    }
}

#[cfg(not(dsp))]
mod halves {
    pub type Quad = [i16; 4];

    #[inline(always)]
    pub fn widen(bytes: i32) -> Quad {
        bytes.to_le_bytes().map(|byte| i16::from(byte as i8))
    }

    #[inline(always)]
    pub fn add(sum: i32, a: Quad, b: Quad) -> i32 {
        (0..4).fold(sum, |sum, at| sum.wrapping_add(i32::from(a[at]) * i32::from(b[at])))
    }
}
