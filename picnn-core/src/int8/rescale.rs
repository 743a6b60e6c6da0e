//! Multiplying a 32-bit sum by a real number, with integers, and rounding as LiteRT's reference kernels do.

/// A factor's words: a fraction of 2³¹ that is at least a half, and a power of two.
pub(super) const WORDS: usize = 2;

pub(super) fn encode(factor: f64) -> [i32; WORDS] {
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
pub(super) fn twice(sum: i32, fraction: i32, power: i32) -> i32 {
    let (up, down) = (power.max(0), power.wrapping_neg().max(0));
    let doubled = sum.wrapping_shl(up as u32).wrapping_mul(2);
    let product = ((i64::from(doubled) * i64::from(fraction) + (1 << 31)) >> 32) as i32;
    let mask = 1_i32.wrapping_shl(down as u32).wrapping_sub(1);
    product.wrapping_shr(down as u32) + i32::from(product & mask > (mask >> 1) - (product >> 31))
}

/// Rounds once, with ties away from zero: the way of dense layers.
#[inline(always)]
pub(super) fn once(sum: i32, fraction: i32, power: i32) -> i32 {
    let halves = (u64::from(sum.unsigned_abs()) * u64::from(fraction as u32))
        .wrapping_shr(30_i32.wrapping_sub(power) as u32);
    let size = halves.div_ceil(2).min(1 << 30) as i32;
    if sum < 0 { -size } else { size }
}
