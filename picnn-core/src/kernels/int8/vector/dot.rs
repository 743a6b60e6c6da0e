//! What the int8 kernels need from an instruction set, beyond what `fearless_simd` has.

use core::hint::black_box;

use fearless_simd::{Bytes, SimdBase};

use crate::kernels::simd::Simd as _;
use crate::kernels::simd::wide::{Partial, Wide};

/// What the planner must know of an instruction set.
#[derive(Clone, Copy)]
pub struct Form {
    pub lanes: usize,
    /// The values in a 32-bit word: four bytes, or two that are widened.
    pub depth: usize,
    /// The most vectors of outputs in a tile.
    pub widest: usize,
    /// What it costs to turn a vector of sums into bytes, counted in [`Dot::add`]s.
    pub finish: usize,
}

pub const FORMS: &[Form] = cfg_select! {
    simd = "x86" => &[fearless_simd::Avx512::FORM, fearless_simd::Avx2::FORM],
    simd = "neon" => &[fearless_simd::Neon::FORM],
};

/// A 32-bit word in each lane.
pub type Words<D> = <<D as Dot>::Set as fearless_simd::Simd>::i32s;

/// The operations that do not depend on how a CPU multiplies bytes.
pub trait Set: Partial {
    const FORM: Form;

    /// Each product of `a` and `b`, over 2³¹ and rounded.
    fn high_product(self, a: Self::i32s, b: Self::i32s) -> Self::i32s;

    /// A factor, made ready for [`Set::requantise_relu`].
    type ReluFactor: Copy;

    /// `down` is from 1 to 23, and half of its power of two does not take the multiplier past 31 bits.
    fn relu_factor(self, multipliers: Self::i32s, down: Self::i32s) -> Self::ReluFactor;

    /// Scales sums for a zero of −128, as a ReLU has. Negative sums all end as that byte, so their ties do not matter.
    fn requantise_relu(self, sums: Self::i32s, relu_factor: &Self::ReluFactor) -> Self::i32s;

    /// Writes each lane as the nearest byte.
    fn narrow<const N: usize>(self, vectors: [Self::i32s; N], to: &mut [i8]);

    /// The first four bytes for each lane.
    #[inline(always)]
    fn load(self, bytes: &[i8]) -> Self::i32s {
        Self::i8s::from_slice(self, &bytes[..Self::i8s::LEN]).bitcast()
    }

    #[inline(always)]
    fn store(self, words: Self::i32s, to: &mut [i8]) {
        words.bitcast::<Self::i8s>().store_slice(&mut to[..Self::i8s::LEN]);
    }

    /// The first [`Form::depth`] bytes for each lane, as its word.
    #[inline(always)]
    fn load_values(self, bytes: &[i8]) -> Self::i32s {
        self.load(bytes)
    }

    /// The first byte for each lane.
    fn load_each(self, bytes: &[i8]) -> Self::i32s;
}

/// Adds the products of a word of weights and a word of inputs to a sum, in each lane.
pub trait Dot: Copy {
    type Set: Set;
    const FORM: Form = Self::Set::FORM;
    const LANES: usize = Self::FORM.lanes;
    /// Whether inputs must be unsigned, which they become by adding 128.
    const UNSIGNED: bool = false;
    /// Whether weights for [shared](Dot::shared) inputs must have bytes 0 and 1 of every lane, then bytes 2 and 3.
    const HALVED: bool = false;
    type Inputs: Copy;
    type Weights: Copy;

    fn set(self) -> Self::Set;
    fn weights(self, words: &[i8]) -> Self::Weights;
    /// One word for all lanes.
    fn shared(self, word: &[i8; 4]) -> Self::Inputs;
    /// A word for each lane.
    fn each(self, words: &[i8]) -> Self::Inputs;
    /// `EACH` says where `inputs` came from.
    fn add<const EACH: bool>(
        self,
        sums: Words<Self>,
        weights: Self::Weights,
        inputs: Self::Inputs,
    ) -> Words<Self>;

    /// Four at once, which a CPU that runs in order can overlap.
    #[inline(always)]
    fn add_four<const EACH: bool>(
        self,
        sums: &mut [Words<Self>; 4],
        operands: [(Self::Weights, Self::Inputs); 4],
    ) {
        for which in 0..4 {
            sums[which] = self.add::<EACH>(sums[which], operands[which].0, operands[which].1);
        }
    }

    /// Adds to each of a tile's sums. `operands` is given its row and column.
    #[inline(always)]
    fn add_all<const M: usize, const N: usize, const EACH: bool>(
        self,
        sums: &mut [[Words<Self>; N]; M],
        operands: impl Fn(usize, usize) -> (Self::Weights, Self::Inputs),
    ) {
        const { assert!((M * N).is_multiple_of(4)) };
        for (four, sums) in sums.as_flattened_mut().as_chunks_mut().0.iter_mut().enumerate() {
            let [a, b, c, d] = [4 * four, 4 * four + 1, 4 * four + 2, 4 * four + 3];
            self.add_four::<EACH>(
                sums,
                [
                    operands(a / N, a % N),
                    operands(b / N, b % N),
                    operands(c / N, c % N),
                    operands(d / N, d % N),
                ],
            );
        }
    }

    /// [`Dot::weights`] for weights that were left as bytes.
    #[inline(always)]
    fn narrow_weights(self, bytes: &[i8]) -> Self::Weights {
        self.weights(bytes)
    }

    /// Calls `work` in a function of its own that may use these instructions.
    #[inline(always)]
    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        Wide(self.set()).enter(work)
    }
}

/// Runs a tile on the same operands, over and over.
pub fn multiply_adds<D: Dot>(dot: D, rounds: u32) -> u64 {
    dot.enter(
        #[inline(always)]
        || {
            let mut sums = black_box([[Words::<D>::splat(dot.set(), 0); 2]; 4]);
            let weights = black_box([dot.weights(&[0; 4 * crate::MAX_LANES]); 2]);
            let words = black_box([[0; 4]; 8]);
            for round in 0..rounds as usize {
                let words = &words[round % 2 * 4..][..4];
                dot.add_all::<4, 2, false>(
                    &mut sums,
                    #[inline(always)]
                    |m, n| (weights[n], dot.shared(&words[m])),
                );
            }
            black_box(sums);
        },
    );
    u64::from(rounds) * (8 * D::LANES * D::FORM.depth) as u64
}

/// Gives `$work` the best instructions for `$lanes` lanes.
macro_rules! with_dot {
    ($lanes:expr, $dot:ident => $work:expr, else $otherwise:expr) => {
        match $lanes {
            #[cfg(simd = "x86")]
            16 if let Some($dot) = $crate::kernels::simd::wide::avx512() => $work,
            #[cfg(simd = "x86")]
            8 if let Some($dot) = $crate::kernels::simd::wide::avx2() => $work,
            #[cfg(simd = "neon")]
            4 if let Some($dot) = $crate::kernels::int8::vector::neon::DotProduct::detect() => $work,
            #[cfg(simd = "neon")]
            4 if let Some($dot) = $crate::kernels::simd::wide::neon() => $work,
            _ => $otherwise,
        }
    };
}
pub(super) use with_dot;
