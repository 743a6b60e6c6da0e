//! int8 softmax. Its outputs are in 256ths, from −128.

use super::rescale::{self, shift_down};
use crate::kernels::strided::Groups;

/// A softmax over all of `y`, within one step of LiteRT's and with far less code. The table has 65535 e⁻ᵈ for
/// each distance d below the largest logit.
#[inline(always)]
pub fn whole(table: &[u16], y: &mut [i8]) {
    let table = &table[..256];
    let largest = y.iter().copied().max().unwrap_or(0);
    let share = |logit: i8| u32::from(table[usize::from(largest.abs_diff(logit))]);
    let total = y.iter().fold(0_u32, |total, &logit| total.saturating_add(share(logit))).max(1);
    y.iter_mut().for_each(|y| *y = ((256 * share(*y) + total / 2) / total).min(255) as u8 as i8 ^ i8::MIN);
}

/// The whole bits of a logit's distance below the largest, and of a sum of exponentials.
const DISTANCE_BITS: i32 = 5;
const SUM_BITS: i32 = 12;

/// A softmax over each group of one sample, with the bytes of LiteRT's reference kernel, since later layers
/// may magnify a step. The table is that of [`exponential`].
pub fn along(groups: &Groups, table: &[i32], x: &[i8], y: &mut [i8]) {
    let table = &table[..256];
    groups.starts.each(|start, _| {
        let largest = groups.maximum(x, start);
        let exponential = |at: usize| table[usize::from(largest.abs_diff(x[start + at]))];
        let mut sum = 0;
        groups.members.each(|at, _| sum += rounded(exponential(at), SUM_BITS));
        // The sum is (1 + fraction) times 2 to this power.
        let power = (sum | 1).ilog2() as i32 - (31 - SUM_BITS);
        let fraction = (sum << (sum | 1).leading_zeros() >> 32) as i32 & i32::MAX;
        let reciprocal = one_over_one_plus(fraction);
        let bits = (power + 31 - 8).clamp(0, 62);
        groups.members.each(|at, _| {
            let share = rounded(product(reciprocal, exponential(at)), bits);
            y[start + at] = share.min(255) as u8 as i8 ^ i8::MIN;
        });
    });
}

/// [`shift_down`] for a value that is not negative.
#[inline(always)]
fn rounded(value: i32, bits: i32) -> u64 {
    (u64::from(value as u32) + (1 << bits >> 1)) >> bits
}

/// e to the power of minus so many `steps` of `scale`, as a fraction of 2³¹.
pub fn exponential(steps: i32, scale: f32) -> i32 {
    const ONE: i64 = 1 << (31 - DISTANCE_BITS);
    let [multiplier, shift] = rescale::encode(f64::from(scale) * ONE as f64);
    let distance = i64::from(steps) << shift.max(0);
    if distance > ((1 << DISTANCE_BITS) - 1) * ONE {
        return 0;
    }
    let exponent = shift_down(product(-distance as i32, multiplier).into(), -shift) as i32;
    if exponent >= 0 {
        return i32::MAX;
    }
    // The last quarter of the exponent goes through a series, and each higher bit has a factor of its own.
    let quarter = ONE as i32 / 4;
    let rest = (exponent & (quarter - 1)) - quarter;
    let quarters = (rest - exponent) / quarter;
    let factor = |bit: i32| as_fraction(libm::exp(-0.25 * f64::from(1 << bit)));
    let bits = (0..DISTANCE_BITS + 2).filter(|bit| quarters >> bit & 1 == 1);
    bits.map(factor).fold(exponential_near_zero(rest << DISTANCE_BITS), product)
}

/// eˣ for x from −1/4 up to 0, by its Taylor series about −1/8.
fn exponential_near_zero(x: i32) -> i32 {
    let centre = as_fraction(libm::exp(-0.125));
    let x = x + (1 << 28);
    let square = product(x, x);
    let cube = product(square, x);
    let quarter_of_fourth = shift_down(product(square, square).into(), 2) as i32;
    let higher =
        shift_down((product(quarter_of_fourth + cube, as_fraction(1.0 / 3.0)) + square).into(), 1) as i32;
    centre.saturating_add(product(centre, x + higher))
}

/// 1 / (1 + x) for a fraction x, by three of Newton's steps on numbers with two whole bits.
fn one_over_one_plus(x: i32) -> i32 {
    const ONE: i32 = 1 << 29;
    // The first guess is 48/17 − 32/17 d, for d = (1 + x) / 2.
    const GUESS: [i32; 2] = [1_515_870_810, -1_010_580_540];
    let half = ((i64::from(x) + (1 << 31)) / 2) as i32;
    let mut inverse = GUESS[0] + product(half, GUESS[1]);
    for _ in 0..3 {
        inverse = inverse.wrapping_add(product(inverse, ONE - product(half, inverse)).saturating_mul(4));
    }
    inverse.saturating_mul(2)
}

fn as_fraction(value: f64) -> i32 {
    libm::round(value * f64::from(1_u32 << 31)) as i32
}

/// The product of two fractions of 2³¹, with ties up.
fn product(a: i32, b: i32) -> i32 {
    ((i64::from(a) * i64::from(b) + (1 << 30)) >> 31) as i32
}
