//! Multiplying a 32-bit sum by a real number, with integers, and rounding as LiteRT's reference kernels do.

use core::num::NonZeroI32;

/// A factor's words, as in LiteRT: a multiplier from 2³⁰ to 2³¹, and a shift. It is multiplier · 2^(shift − 31).
pub const WORDS: usize = 2;

/// The factor 1.
pub const ONE: [i32; WORDS] = [1 << 30, 1];

pub fn encode(factor: f64) -> [i32; WORDS] {
    let (mantissa, shift) = libm::frexp(factor);
    match (libm::round(mantissa * f64::from(1_u32 << 31)) as i64, shift) {
        (_, ..-31) | (0, _) => [0, 0],
        (_, 30..) => [i32::MAX, 30],
        (0x8000_0000, _) => [1 << 30, shift + 1],
        (multiplier, _) => [multiplier as i32, shift],
    }
}

/// Rounds twice, as LiteRT's convolutions and sums do: after the multiplier with ties up, and after the shift with
/// ties away from zero.
#[inline(always)]
pub fn requantise(sum: i32, multiplier: i32, shift: i32) -> i32 {
    let sum = sum << (shift.max(0) & 31);
    let down = shift.max(0).wrapping_sub(shift) & 31;
    // The product is wanted over 2³¹, and the CPU gives it over 2³², so one factor is doubled. The sum may need all
    // its bits. A doubled multiplier overflows into its sign bit and so reads 2³² too low, which adding `sum` undoes.
    let doubled = multiplier << 1;
    let product = upper_half(doubled, sum, sum & doubled >> 31);
    // A negative product gets one less than half a step, which sends its ties away from zero.
    let half = (1_u32 << down >> 1) as i32;
    product.wrapping_add(half + (product >> 31 & -half >> 31)) >> down
}

/// A factor from 2⁻²⁴ to ½, as nearly all are. It gives what [`requantise`] does in a third of the instructions.
#[derive(Clone, Copy)]
pub struct Fraction {
    doubled: NonZeroI32,
    /// One less than the shift down, which leaves a bit to round by.
    down: u32,
}

impl Fraction {
    const MOST_DOWN: u32 = 22;

    #[inline(always)]
    pub fn new(multiplier: i32, shift: i32) -> Option<Self> {
        let doubled = multiplier << 1;
        let down = !shift as u32;
        // The multiplier must leave room for half a step, or the sum in `requantise` could wrap.
        if down > Self::MOST_DOWN || doubled >= -2 << Self::MOST_DOWN {
            return None;
        }
        Some(Self { doubled: NonZeroI32::new(doubled)?, down })
    }

    /// The product of `sum`, plus `zero`.
    #[inline(always)]
    pub fn apply(self, sum: i32, zero: i32) -> i32 {
        let product = upper_half(self.doubled.get(), sum, sum);
        let halves = product.wrapping_add(product >> 31) >> self.down;
        halves.wrapping_add(zero << 1 | 1) >> 1
    }
}

/// The upper 32 bits of the product of an even `a` and `b`, rounded, plus `addend`.
#[inline(always)]
fn upper_half(a: i32, b: i32, addend: i32) -> i32 {
    #[cfg(dsp)]
    return super::dot::add_upper_half(addend, a, b);
    #[cfg(not(dsp))]
    addend.wrapping_add(portable_upper_half(a, b))
}

#[cfg(not(dsp))]
#[inline(always)]
fn portable_upper_half(a: i32, b: i32) -> i32 {
    if cfg!(not(cortex_m0)) {
        return ((i64::from(a) * i64::from(b) + (1 << 31)) >> 32) as i32;
    }
    // An M0 multiplies to 32 bits only, and the library's way to 64 takes twice as long as this.
    let [a_high, b_high] = [a >> 16, b >> 16];
    let [a_low, b_low] = [a & 0xffff, b & 0xffff];
    let first = a_high * b_low + ((a_low as u32 * b_low as u32) >> 16) as i32;
    let second = (a_low * b_high).wrapping_add((first & 0xffff) + 0x8000);
    a_high * b_high + (first >> 16) + (second >> 16)
}

/// The nearest byte, to a value that is in its scale.
#[inline(always)]
pub fn byte(scaled: i32, zero: i32) -> i8 {
    scaled.wrapping_add(zero).clamp(-128, 127) as i8
}

/// Rounds once, with ties away from zero, as LiteRT's dense layers do.
#[inline(always)]
pub fn requantise_once(sum: i32, multiplier: i32, shift: i32) -> i32 {
    let halves = (u64::from(sum.unsigned_abs()) * u64::from(multiplier as u32))
        .wrapping_shr(30_i32.wrapping_sub(shift) as u32);
    let size = halves.div_ceil(2).min(1 << 30) as i32;
    if sum < 0 { -size } else { size }
}

/// Divides by 2 to the power of `bits`, with ties away from zero.
#[inline(always)]
pub fn shift_down(value: i64, bits: i32) -> i64 {
    let bits = bits.clamp(0, 62);
    value.signum() * ((value.abs() + (1 << bits >> 1)) >> bits)
}
