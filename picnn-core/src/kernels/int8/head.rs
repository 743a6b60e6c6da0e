//! What bytes stand for.

use super::rescale::{self, Fraction};

/// What a byte stands for: `scale * (byte - zero)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Affine {
    /// The step between two bytes.
    pub scale: f32,
    /// The byte that stands for 0.
    pub zero: i32,
}

impl Affine {
    /// Probabilities, in 256ths.
    pub const PROBABILITY: Self = Self { scale: 1.0 / 256.0, zero: -128 };
    /// A radial basis unit's exponent, down to where its output rounds to 0.
    pub(crate) const EXPONENT: Self = Self { scale: 6.5 / 255.0, zero: 127 };

    /// The finest that reaches from `least` to `most`, and has a byte for 0.
    pub fn spanning([least, most]: [f32; 2]) -> Self {
        let scale = Some(most.max(0.0) / 255.0 - least.min(0.0) / 255.0)
            .filter(|scale| scale.is_normal())
            .unwrap_or(1.0);
        Self { scale, zero: -128 - libm::roundf(least.min(0.0) / scale).max(-255.0) as i32 }
    }

    pub(crate) fn value(self, byte: i32) -> f32 {
        self.scale * byte.wrapping_sub(self.zero) as f32
    }

    pub(crate) fn byte(self, value: f32) -> i32 {
        (libm::roundf(value / self.scale) as i32).saturating_add(self.zero).clamp(-128, 127)
    }
}

pub const HEAD_WORDS: usize = 6;

/// The scales that every int8 layer has.
#[derive(Clone, Copy)]
pub struct Head {
    /// The output's scale and zero.
    pub scale: f32,
    pub zero: i32,
    /// The zero of what the kernel reads, and of what it writes before any table.
    pub input_zero: i32,
    pub sum_zero: i32,
    /// The range of what the kernel writes, which is how a ReLU is applied.
    pub low: i32,
    pub high: i32,
}

impl Head {
    #[inline(always)]
    pub fn read(words: &[i32]) -> Self {
        let words = &words[..HEAD_WORDS];
        Self {
            scale: f32::from_bits(words[0] as u32),
            zero: words[1],
            input_zero: words[2],
            sum_zero: words[3],
            low: words[4],
            high: words[5],
        }
    }

    pub fn words(self) -> [i32; HEAD_WORDS] {
        [self.scale.to_bits() as i32, self.zero, self.input_zero, self.sum_zero, self.low, self.high]
    }

    /// From a sum that is in the output's scale.
    #[inline(always)]
    pub fn byte(&self, scaled: i32) -> i8 {
        rescale::byte(scaled, self.sum_zero)
    }

    /// From a sum whose factor is a `fraction`.
    #[inline(always)]
    pub fn byte_by(&self, sum: i32, fraction: Fraction) -> i8 {
        rescale::byte(fraction.apply(sum, self.sum_zero), 0)
    }

    /// From a sum with any factor.
    #[cold]
    #[inline(never)]
    pub fn requantise(&self, sum: i32, multiplier: i32, shift: i32) -> i8 {
        self.byte(rescale::requantise(sum, multiplier, shift))
    }

    /// Kept out of the kernels, since a ReLU's limits are nearly always those of a byte anyway.
    pub fn limit(&self, bytes: &mut [i8]) {
        let low = self.low as i8;
        let high = self.high as i8;
        if (low, high) != (i8::MIN, i8::MAX) {
            bytes.iter_mut().for_each(|byte| *byte = (*byte).max(low).min(high));
        }
    }
}
