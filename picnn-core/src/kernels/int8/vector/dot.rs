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
    /// The same for a depthwise layer. One vector of its inputs gives this many vectors of sums: a *block*.
    pub block: usize,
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

    /// Multipliers and shifts, made ready for the functions below. They must suit [`Rounding::Down`](super::factor::Rounding).
    type Factor: Copy;

    fn factor(self, multipliers: Self::i32s, shifts: Self::i32s) -> Self::Factor;

    /// [`requantise`](crate::kernels::int8::rescale::requantise) in each lane.
    fn requantise(self, sums: Self::i32s, factor: &Self::Factor) -> Self::i32s;

    /// The same in whatever form [`Set::narrow`] takes. With `RELU`, ties go up, which is faster.
    fn to_narrow<const RELU: bool>(self, sums: Self::i32s, factor: &Self::Factor) -> Self::i32s;

    /// Whole numbers in that form.
    #[inline(always)]
    fn whole_to_narrow(self, values: Self::i32s) -> Self::i32s {
        values
    }

    /// Adds `zero` to each lane, and writes it as the nearest byte.
    fn narrow<const N: usize>(self, vectors: [Self::i32s; N], zero: i32, to: &mut [i8]);

    /// The first four bytes for each lane.
    #[inline(always)]
    fn load(self, bytes: &[i8]) -> Self::i32s {
        Self::i8s::from_slice(self, &bytes[..Self::i8s::LEN]).bitcast()
    }

    #[inline(always)]
    fn store(self, words: Self::i32s, to: &mut [i8]) {
        words.bitcast::<Self::i8s>().store_slice(&mut to[..Self::i8s::LEN]);
    }

    /// The first two bytes for each lane, widened, where words have that depth.
    #[inline(always)]
    fn load_widened(self, bytes: &[i8]) -> Self::i32s {
        self.load(bytes)
    }

    /// The first byte for each lane.
    fn load_each(self, bytes: &[i8]) -> Self::i32s;

    /// The same for four vectors, less `zero`.
    #[inline(always)]
    fn load_centred(self, bytes: &[i8], zero: i8) -> [Self::i32s; 4] {
        let mut vectors = [self.load_each(bytes); 4];
        for n in 0..4 {
            vectors[n] = self.load_each(&bytes[n * Self::FORM.lanes..]) - i32::from(zero);
        }
        vectors
    }
}

/// Adds the products of a word of weights and a word of inputs to a sum, in each lane.
pub trait Dot: Copy {
    type Set: Set;
    const FORM: Form = Self::Set::FORM;
    const LANES: usize = Self::FORM.lanes;
    /// Whether inputs must be unsigned, which they become by adding 128.
    const UNSIGNED: bool = false;
    /// Whether weights must have bytes 0 and 1 of every lane, then bytes 2 and 3.
    const HALVED: bool = false;
    type Inputs: Copy;
    type Weights: Copy;

    fn set(self) -> Self::Set;
    fn weights(self, words: &[i8]) -> Self::Weights;
    /// One word for all lanes.
    fn shared(self, word: &[i8; 4]) -> Self::Inputs;
    fn add(self, sums: Words<Self>, weights: Self::Weights, inputs: Self::Inputs) -> Words<Self>;

    /// Adds two taps of a depthwise kernel to a block's `N` vectors of sums.
    fn add_taps<const N: usize>(
        self,
        sums: &mut [Words<Self>; N],
        weights: &[Words<Self>; N],
        inputs: [Words<Self>; 2],
    );

    /// Which of a block's channels a lane of those sums holds.
    fn channel(lane: usize) -> usize;

    /// Writes a lane's weights for two taps among the `4 * N` bytes of each lane.
    fn put_taps(lane: usize, weights: [i8; 2], to: &mut [i8]);

    /// [`Set::narrow`] for a block, in the order of its channels.
    fn narrow_block<const N: usize>(self, vectors: [Words<Self>; N], zero: i32, to: &mut [i8]);

    /// Four [`Dot::add`]s at once, which a CPU that runs in order can overlap.
    #[inline(always)]
    fn add_four(self, sums: &mut [Words<Self>; 4], operands: [(Self::Weights, Self::Inputs); 4]) {
        for which in 0..4 {
            sums[which] = self.add(sums[which], operands[which].0, operands[which].1);
        }
    }

    /// Adds to each of a tile's sums. `operands` is given its row and column.
    #[inline(always)]
    fn add_all<const M: usize, const N: usize>(
        self,
        sums: &mut [[Words<Self>; N]; M],
        operands: impl Fn(usize, usize) -> (Self::Weights, Self::Inputs),
    ) {
        let (fours, rest) = sums.as_flattened_mut().as_chunks_mut();
        for (four, sums) in fours.iter_mut().enumerate() {
            let [a, b, c, d] = [4 * four, 4 * four + 1, 4 * four + 2, 4 * four + 3];
            self.add_four(
                sums,
                [
                    operands(a / N, a % N),
                    operands(b / N, b % N),
                    operands(c / N, c % N),
                    operands(d / N, d % N),
                ],
            );
        }
        for (sums, at) in rest.iter_mut().zip(4 * fours.len()..) {
            let (weights, inputs) = operands(at / N, at % N);
            *sums = self.add(*sums, weights, inputs);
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
                dot.add_all::<4, 2>(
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
