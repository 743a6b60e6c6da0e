//! Arithmetic on the bytes of two inputs.

use super::rescale::Fraction;
use super::{Head, rescale};

/// Inputs are made this many bits finer before they are brought to one scale.
pub const COMMON_BITS: u32 = 20;

/// A quotient is found this many bits finer than its inputs.
pub const QUOTIENT_BITS: u32 = 22;

/// The second input's zero, then the factors of the first input, of the second and of the result.
pub const WORDS: usize = 1 + 3 * rescale::WORDS;

const HALF: [i32; rescale::WORDS] = [1 << 30, 0];

#[derive(Clone, Copy)]
pub struct Operands {
    pub head: Head,
    pub words: [i32; WORDS],
}

impl Operands {
    #[inline(always)]
    pub fn new(head: Head, body: &[i32]) -> Self {
        Self { head, words: core::array::from_fn(|at| body[at]) }
    }

    /// Two bytes, less their zeros.
    #[inline(always)]
    pub fn centred(&self, [first, second]: [i8; 2]) -> [i32; 2] {
        [i32::from(first).wrapping_sub(self.head.input_zero), i32::from(second).wrapping_sub(self.words[0])]
    }

    /// Two bytes in one fine scale, in which they can be added and compared.
    #[inline(always)]
    pub fn in_common_scale(&self, bytes: [i8; 2]) -> [i32; 2] {
        let [first, second] = self.centred(bytes);
        [self.scaled(first.wrapping_shl(COMMON_BITS), 0), self.scaled(second.wrapping_shl(COMMON_BITS), 1)]
    }

    #[inline(always)]
    pub fn result(&self, value: i32) -> i8 {
        self.head.byte(self.scaled(value, 2))
    }

    #[inline(always)]
    fn scaled(&self, value: i32, factor: usize) -> i32 {
        rescale::requantise(value, self.words[1 + 2 * factor], self.words[2 + 2 * factor])
    }
}

/// Adds two inputs that are as long as `y`.
#[inline(always)]
#[cfg_attr(not(simd), expect(unused_variables, reason = "there are no lanes to choose"))]
pub fn add(lanes: usize, operands: &Operands, [first, second]: [&[i8]; 2], y: &mut [i8]) {
    #[cfg(simd)]
    if super::vector::add(lanes, operands, [first, second], y) {
        return;
    }
    if add_by_fractions(operands, [first, second], y).is_none() {
        for ((y, &a), &b) in y.iter_mut().zip(first).zip(second) {
            *y = add_bytes(operands, [a, b]);
        }
    }
}

#[cold]
#[inline(never)]
fn add_bytes(operands: &Operands, bytes: [i8; 2]) -> i8 {
    let [a, b] = operands.in_common_scale(bytes);
    operands.result(a.wrapping_add(b))
}

/// The same in about half the instructions, if the factors are the usual ones.
#[inline(never)]
fn add_by_fractions(operands: &Operands, [first, second]: [&[i8]; 2], y: &mut [i8]) -> Option<()> {
    let Operands { head, words } = *operands;
    let input = |index: usize| match [words[1 + 2 * index], words[2 + 2 * index]] {
        // The coarser input's factor is ½, which is just too large. A quarter of twice the value is as exact.
        HALF => Some((COMMON_BITS + 1, Fraction::new(HALF[0], -1)?)),
        [multiplier, shift] => Some((COMMON_BITS, Fraction::new(multiplier, shift)?)),
    };
    let inputs = [input(0)?, input(1)?];
    let result = Fraction::new(words[5], words[6])?;
    for ((y, &a), &b) in y.iter_mut().zip(first).zip(second) {
        let centred = operands.centred([a, b]);
        let scaled = |index: usize| inputs[index].1.apply(centred[index] << inputs[index].0, 0);
        *y = head.byte_by(scaled(0).wrapping_add(scaled(1)), result);
    }
    Some(())
}
