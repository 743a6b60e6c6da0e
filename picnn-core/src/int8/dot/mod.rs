//! The one operation that int8 convolution needs from a CPU: four weights times four inputs, added to a
//! sum, in each lane. A word holds the four bytes.

#[cfg(cortex_m0)]
mod cortex_m0;
#[cfg(dsp)]
mod dsp;
#[cfg(simd = "neon")]
pub(super) mod neon;
mod one_lane;
#[cfg(simd)]
mod wide;
#[cfg(simd = "x86")]
mod x86;

#[cfg(dsp)]
pub(super) use self::dsp::add_each;
use bytemuck::Pod;
pub(super) use one_lane::OneLane;

use crate::MAX_LANES;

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

    fn max(self, a: Self::Sums, b: Self::Sums) -> Self::Sums;
    /// A byte for each lane, by [`twice`](super::rescale::twice) with these fractions and powers.
    fn bytes(self, sums: Self::Sums, factors: [&[i32]; 2], zero: i32) -> [i8; MAX_LANES];

    /// The sums of `M` patches with each of one or two panels, from their biases.
    #[inline(always)]
    fn tile<const M: usize, const N: usize>(
        self,
        biases: [&[i32]; N],
        kernels: [&[i32]; N],
        patches: &[[Self::Quad; M]],
    ) -> [[Self::Sums; M]; N] {
        let mut sums = [[self.load(biases[0]); M]; N];
        sums[N - 1] = [self.load(biases[N - 1]); M];
        for ((quads, first), last) in patches
            .iter()
            .zip(kernels[0].chunks_exact(Self::LANES))
            .zip(kernels[N - 1].chunks_exact(Self::LANES))
        {
            let weights = [self.weights(first), self.weights(last)];
            for m in 0..M {
                let inputs = self.inputs(&quads[m]);
                for n in 0..N {
                    sums[n][m] = self.add(sums[n][m], weights[n], inputs);
                }
            }
        }
        sums
    }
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
                $work
            }
        }
    };
}
pub(super) use with_dot;
