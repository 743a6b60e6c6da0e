//! Elementary functions on vectors, good to a few parts in ten million.

use core::f32::consts::{FRAC_PI_2, FRAC_PI_4, LOG2_E, SQRT_2};

use super::Simd;

/// The polynomial with these coefficients, highest power first.
#[inline(always)]
pub(crate) fn polynomial<S: Simd, const N: usize>(
    simd: S,
    x: S::Vector,
    coefficients: [f32; N],
) -> S::Vector {
    let mut sum = simd.splat(coefficients[0]);
    for &coefficient in &coefficients[1..] {
        sum = simd.mul_add(sum, x, simd.splat(coefficient));
    }
    sum
}

/// Splits eˣ into `scale * (1 + rest)`, where `scale` is a power of two. Saturates at e^±87.
#[inline(always)]
fn exp_parts<S: Simd>(simd: S, x: S::Vector) -> (S::Vector, S::Vector) {
    // Adding this rounds to a whole number, and leaves it in the low bits with an exponent's bias.
    const ROUNDER: f32 = 12_582_912.0 + 127.0;
    // ln 2 in two pieces, the first so short that its multiples are exact.
    const LN_2: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];
    let x = simd.clamp(x, [-87.0, 87.0]);
    let biased = simd.mul_add(x, simd.splat(LOG2_E), simd.splat(ROUNDER));
    let power = biased - simd.splat(ROUNDER);
    let r = simd.mul_add(power, simd.splat(-LN_2[1]), simd.mul_add(power, simd.splat(-LN_2[0]), x));
    let series =
        polynomial(simd, r, [1.0 / 5040.0, 1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0]);
    (simd.shift_to_exponent(biased), series * r)
}

/// eˣ. Results too small to matter are zero, since denormal numbers slow whatever they reach.
#[inline(always)]
pub(crate) fn exp<S: Simd>(simd: S, x: S::Vector) -> S::Vector {
    let (scale, rest) = exp_parts(simd, x);
    simd.if_above(simd.splat(-60.0), x, simd.zero(), simd.mul_add(scale, rest, scale))
}

#[inline(always)]
pub(crate) fn sigmoid<S: Simd>(simd: S, x: S::Vector) -> S::Vector {
    let one = simd.splat(1.0);
    let small = exp(simd, simd.zero() - simd.abs(x));
    simd.if_above(x, simd.zero(), one, small) / (one + small)
}

#[inline(always)]
pub(crate) fn tanh<S: Simd>(simd: S, x: S::Vector) -> S::Vector {
    let (scale, rest) = exp_parts(simd, x + x);
    let less_one = simd.mul_add(scale, rest, scale - simd.splat(1.0));
    less_one / (less_one + simd.splat(2.0))
}

#[inline(always)]
pub(crate) fn atan<S: Simd>(simd: S, x: S::Vector) -> S::Vector {
    let zero = simd.zero();
    let one = simd.splat(1.0);
    let size = simd.abs(x);
    // Turning by 0, 45 or 90 degrees leaves an angle within 22.5, where the series is short.
    let low = simd.splat(SQRT_2 - 1.0);
    let high = simd.splat(SQRT_2 + 1.0);
    let turn = simd.if_above(
        size,
        high,
        simd.splat(FRAC_PI_2),
        simd.if_above(size, low, simd.splat(FRAC_PI_4), zero),
    );
    let rise = simd.if_above(size, high, zero - one, simd.if_above(size, low, size - one, size));
    let run = simd.if_above(size, high, size, simd.if_above(size, low, size + one, one));
    let t = rise / run;
    let series = [-1.0 / 15.0, 1.0 / 13.0, -1.0 / 11.0, 1.0 / 9.0, -1.0 / 7.0, 1.0 / 5.0, -1.0 / 3.0, 1.0];
    let angle = simd.mul_add(polynomial(simd, t * t, series), t, turn);
    simd.if_above(zero, x, zero - angle, angle)
}

/// The cosine of an angle within ±π/2.
#[inline(always)]
pub(crate) fn cos<S: Simd>(simd: S, x: S::Vector) -> S::Vector {
    let series =
        [1.0 / 479_001_600.0, -1.0 / 3_628_800.0, 1.0 / 40_320.0, -1.0 / 720.0, 1.0 / 24.0, -0.5, 1.0];
    polynomial(simd, x * x, series)
}
