//! Multiplying a 32-bit sum by a real number, with integers, and rounding as LiteRT's reference kernels do.

/// A factor's words: a fraction of 2³¹ that is at least a half, and a power of two.
pub const WORDS: usize = 2;

/// The factor 1.
pub const ONE: [i32; WORDS] = [1 << 30, 1];

pub fn encode(factor: f64) -> [i32; WORDS] {
    let (fraction, power) = libm::frexp(factor);
    match (libm::round(fraction * f64::from(1_u32 << 31)) as i64, power) {
        (_, ..-31) | (0, _) => [0, 0],
        (_, 30..) => [i32::MAX, 30],
        (0x8000_0000, _) => [1 << 30, power + 1],
        (fraction, _) => [fraction as i32, power],
    }
}

/// Rounds after the fraction, with ties up, and again after the power, with ties away from zero: the way
/// of convolutions and of sums.
#[inline(always)]
pub fn requantise(sum: i32, fraction: i32, power: i32) -> i32 {
    let (sum, down) = (sum << (power.max(0) & 31), power.max(0).wrapping_sub(power) & 31);
    // The fraction is doubled, not the sum, which may need all its bits. That sets the sign, and the sum makes up for it.
    let doubled = fraction << 1;
    let (product, half) =
        (upper_half(doubled, sum).wrapping_add(sum & doubled >> 31), (1_u32 << down >> 1) as i32);
    // One less than the half, for a negative product, unless nothing is shifted out.
    product.wrapping_add(half + (product >> 31 & -half >> 31)) >> down
}

/// The upper 32 bits of the product of an even `a` and `b`, rounded.
#[inline(always)]
fn upper_half(a: i32, b: i32) -> i32 {
    if cfg!(not(cortex_m0)) {
        return ((i64::from(a) * i64::from(b) + (1 << 31)) >> 32) as i32;
    }
    // An M0 multiplies to 32 bits only, and the library's way to 64 takes twice as long as this.
    let ([a_high, b_high], [a_low, b_low]) = ([a >> 16, b >> 16], [a & 0xffff, b & 0xffff]);
    let first = a_high * b_low + ((a_low as u32 * b_low as u32) >> 16) as i32;
    let second = (a_low * b_high).wrapping_add((first & 0xffff) + 0x8000);
    a_high * b_high + (first >> 16) + (second >> 16)
}

/// The nearest byte, to a value that is in its scale.
#[inline(always)]
pub fn byte(scaled: i32, zero: i32) -> i8 {
    scaled.wrapping_add(zero).clamp(-128, 127) as i8
}

/// Rounds once, with ties away from zero: the way of dense layers.
#[inline(always)]
pub fn requantise_once(sum: i32, fraction: i32, power: i32) -> i32 {
    let halves = (u64::from(sum.unsigned_abs()) * u64::from(fraction as u32))
        .wrapping_shr(30_i32.wrapping_sub(power) as u32);
    let size = halves.div_ceil(2).min(1 << 30) as i32;
    if sum < 0 { -size } else { size }
}

/// Divides by 2 to the power of `bits`, with ties away from zero.
#[inline(always)]
pub fn shift_down(value: i64, bits: i32) -> i64 {
    let bits = bits.clamp(0, 62);
    value.signum() * ((value.abs() + (1 << bits >> 1)) >> bits)
}
