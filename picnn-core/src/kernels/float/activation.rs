//! Activations and their derivatives, in place.

use core::f32::consts::FRAC_1_SQRT_2;

use crate::Activation;
use crate::kernels::simd::{Scalar, Simd, math};

/// Replaces each vector of `$values`, known as `$value`, and reads `$other`'s beside it.
macro_rules! update {
    ($simd:ident, $values:ident, |$value:ident $(, $beside:ident in $other:ident)?| $result:expr) => {
        $simd.cover($values.len(), #[inline(always)] |at, width| {
            let $value = $simd.get($values, at, width);
            $(let $beside = $simd.get($other, at, width);)?
            $simd.put($result, $values, at, width);
        })
    };
}

#[inline(always)]
fn hard_sigmoid<S: Simd>(simd: S, x: S::Vector) -> S::Vector {
    simd.clamp(simd.mul_add(x, simd.splat(1.0 / 6.0), simd.splat(0.5)), [0.0, 1.0])
}

/// The share of a standard normal distribution that lies below `x`. The tail is Numerical Recipes' Chebyshev fit
/// to erfc, whose relative error is under 1.2e-7.
#[inline(always)]
fn normal_share<S: Simd>(simd: S, x: S::Vector) -> S::Vector {
    const FIT: [f32; 10] = [
        0.170_872_77,
        -0.822_152_23,
        1.488_515_9,
        -1.135_204,
        0.278_868_07,
        -0.186_288_06,
        0.096_784_18,
        0.374_091_96,
        1.000_023_7,
        -1.265_512_2,
    ];
    let one = simd.splat(1.0);
    let half = simd.splat(0.5);
    let z = simd.abs(x) * simd.splat(FRAC_1_SQRT_2);
    let t = one / simd.mul_add(z, half, one);
    let tail = half * t * math::exp(simd, math::polynomial(simd, t, FIT) - z * z);
    simd.if_above(x, simd.zero(), one - tail, tail)
}

/// max(x, 0) + ln(1 + u) for u = exp(−|x|). That logarithm is 2 atanh(t) for t = u / (2 + u), at most a third.
#[inline(always)]
fn softplus<S: Simd>(simd: S, x: S::Vector) -> S::Vector {
    const SERIES: [f32; 7] = [2.0 / 13.0, 2.0 / 11.0, 2.0 / 9.0, 2.0 / 7.0, 2.0 / 5.0, 2.0 / 3.0, 2.0];
    let u = math::exp(simd, simd.zero() - simd.abs(x));
    let t = u / (simd.splat(2.0) + u);
    simd.mul_add(math::polynomial(simd, t * t, SERIES), t, simd.max(simd.zero(), x))
}

/// A softmax spans each run of `len` values.
#[inline(always)]
pub fn apply<S: Simd>(simd: S, activation: Activation, leak: f32, y: &mut [f32], len: usize) {
    let zero = simd.zero();
    match activation {
        Activation::None | Activation::Relu | Activation::Relu6 => {
            let clamp = activation.clamp().unwrap_or(Activation::UNLIMITED);
            update!(simd, y, |x| simd.clamp(x, clamp));
        }
        Activation::LeakyRelu => update!(simd, y, |x| simd.max(x * simd.splat(leak), x)),
        Activation::Tanh => update!(simd, y, |x| math::tanh(simd, x)),
        Activation::Sigmoid => update!(simd, y, |x| math::sigmoid(simd, x)),
        Activation::Arctan => update!(simd, y, |x| math::atan(simd, x)),
        Activation::HardSigmoid => update!(simd, y, |x| hard_sigmoid(simd, x)),
        Activation::HardSwish => update!(simd, y, |x| x * hard_sigmoid(simd, x)),
        Activation::Silu => update!(simd, y, |x| x * math::sigmoid(simd, x)),
        Activation::Exp => update!(simd, y, |x| math::exp(simd, x)),
        Activation::Elu => {
            update!(simd, y, |x| simd.if_above(x, zero, x, math::exp(simd, x) - simd.splat(1.0)))
        }
        Activation::Abs => update!(simd, y, |x| simd.abs(x)),
        Activation::Gelu => update!(simd, y, |x| x * normal_share(simd, x)),
        Activation::Softplus => update!(simd, y, |x| softplus(simd, x)),
        Activation::Sqrt => y.iter_mut().for_each(|x| *x = libm::sqrtf(*x)),
        Activation::Log => y.iter_mut().for_each(|x| *x = libm::logf(*x)),
        Activation::Softmax => {
            for run in y.chunks_exact_mut(len) {
                let largest = simd.splat(largest(run));
                update!(simd, run, |x| math::exp(simd, x - largest));
                let total = simd.splat(run.iter().sum());
                update!(simd, run, |x| x / total);
            }
        }
        Activation::LogSoftmax => {
            for run in y.chunks_exact_mut(len) {
                let largest = largest(run);
                let log_total = libm::logf(run.iter().map(|x| math::exp(Scalar, x - largest)).sum());
                run.iter_mut().for_each(|x| *x = *x - largest - log_total);
            }
        }
    }
}

#[inline(always)]
fn largest(values: &[f32]) -> f32 {
    values.iter().copied().fold(f32::NEG_INFINITY, f32::max)
}

/// Turns `dy`, the gradient of the activation's output, into that of its input. `kept` is its input if it
/// [falls](Activation::falls) anywhere, and otherwise its output.
#[inline(always)]
pub fn backward<S: Simd>(
    simd: S,
    activation: Activation,
    leak: f32,
    kept: &[f32],
    dy: &mut [f32],
    len: usize,
) {
    let zero = simd.zero();
    let one = simd.splat(1.0);
    match activation {
        Activation::None => {}
        Activation::Relu => update!(simd, dy, |d, y in kept| simd.if_above(y, zero, d, zero)),
        Activation::Relu6 => {
            update!(simd, dy, |d, y in kept| simd.if_above(simd.min(y, simd.splat(6.0) - y), zero, d, zero))
        }
        Activation::LeakyRelu => {
            update!(simd, dy, |d, y in kept| simd.if_above(y, zero, d, d * simd.splat(leak)))
        }
        Activation::Tanh => update!(simd, dy, |d, y in kept| d * (one - y * y)),
        Activation::Sigmoid => update!(simd, dy, |d, y in kept| d * y * (one - y)),
        Activation::Arctan => update!(simd, dy, |d, y in kept| d * math::cos(simd, y) * math::cos(simd, y)),
        Activation::HardSigmoid => {
            update!(simd, dy, |d, y in kept| simd.if_above(simd.min(y, one - y), zero, d * simd.splat(1.0 / 6.0), zero))
        }
        Activation::HardSwish => update!(simd, dy, |d, x in kept| {
            let between = d * simd.mul_add(x, simd.splat(1.0 / 3.0), simd.splat(0.5));
            simd.if_above(simd.splat(3.0), x, simd.if_above(x, simd.splat(-3.0), between, zero), d)
        }),
        Activation::Silu => update!(simd, dy, |d, x in kept| {
            let sigmoid = math::sigmoid(simd, x);
            d * sigmoid * (one + x * (one - sigmoid))
        }),
        Activation::Exp => update!(simd, dy, |d, y in kept| d * y),
        Activation::Elu => update!(simd, dy, |d, y in kept| simd.if_above(y, zero, d, d * (y + one))),
        Activation::Abs => {
            update!(simd, dy, |d, x in kept| simd.if_above(x, zero, d, simd.if_above(zero, x, zero - d, zero)))
        }
        Activation::Gelu => {
            // 1 / √(2π)
            const PEAK: f32 = 0.398_942_3;
            update!(simd, dy, |d, x in kept| {
                let density = simd.splat(PEAK) * math::exp(simd, simd.splat(-0.5) * x * x);
                d * simd.mul_add(x, density, normal_share(simd, x))
            });
        }
        Activation::Softplus => update!(simd, dy, |d, y in kept| d * (one - math::exp(simd, zero - y))),
        Activation::Sqrt => update!(simd, dy, |d, y in kept| d / (y + y)),
        Activation::Log => update!(simd, dy, |d, y in kept| d * math::exp(simd, zero - y)),
        Activation::Softmax => {
            for (outputs, dy) in kept.chunks_exact(len).zip(dy.chunks_exact_mut(len)) {
                let mean = simd.splat(outputs.iter().zip(&*dy).map(|(y, d)| y * d).sum());
                update!(simd, dy, |d, y in outputs| y * (d - mean));
            }
        }
        Activation::LogSoftmax => {
            for (outputs, dy) in kept.chunks_exact(len).zip(dy.chunks_exact_mut(len)) {
                let total = simd.splat(dy.iter().sum());
                update!(simd, dy, |d, y in outputs| d - math::exp(simd, y) * total);
            }
        }
    }
}
