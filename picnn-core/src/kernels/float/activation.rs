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

/// The activation of a vector. Those that [`apply`] takes by value or by run are left to it.
#[inline(always)]
pub fn of_vector<S: Simd>(simd: S, activation: Activation, leak: f32, x: S::Vector) -> S::Vector {
    match activation {
        Activation::None
        | Activation::Sqrt
        | Activation::Log
        | Activation::Softmax
        | Activation::LogSoftmax => x,
        Activation::Relu => simd.max(simd.zero(), x),
        Activation::Relu6 => simd.clamp(x, [0.0, 6.0]),
        Activation::LeakyRelu => simd.max(x * simd.splat(leak), x),
        Activation::Tanh => math::tanh(simd, x),
        Activation::Sigmoid => math::sigmoid(simd, x),
        Activation::Arctan => math::atan(simd, x),
        Activation::HardSigmoid => hard_sigmoid(simd, x),
        Activation::HardSwish => x * hard_sigmoid(simd, x),
        Activation::Silu => x * math::sigmoid(simd, x),
        Activation::Exp => math::exp(simd, x),
        Activation::Elu => simd.if_above(x, simd.zero(), x, math::exp(simd, x) - simd.splat(1.0)),
        Activation::Abs => simd.abs(x),
        Activation::Gelu => x * normal_share(simd, x),
        Activation::Softplus => softplus(simd, x),
    }
}

/// A softmax spans each run of `len` values.
#[inline(always)]
pub fn apply<S: Simd>(simd: S, activation: Activation, leak: f32, y: &mut [f32], len: usize) {
    match activation {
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
        _ => update!(simd, y, |x| of_vector(simd, activation, leak, x)),
    }
}

#[inline(always)]
fn largest(values: &[f32]) -> f32 {
    values.iter().copied().fold(f32::NEG_INFINITY, f32::max)
}

/// Turns `d`, the gradient of an activation's output, into that of its input. `kept` is its input if it
/// [falls](Activation::falls) anywhere, and otherwise its output. A softmax is left to [`backward`].
#[inline(always)]
pub fn derive<S: Simd>(
    simd: S,
    activation: Activation,
    leak: f32,
    kept: S::Vector,
    d: S::Vector,
) -> S::Vector {
    // 1 / √(2π)
    const PEAK: f32 = 0.398_942_3;
    let zero = simd.zero();
    let one = simd.splat(1.0);
    let [x, y] = [kept; 2];
    match activation {
        Activation::None | Activation::Softmax | Activation::LogSoftmax => d,
        Activation::Relu => simd.if_above(y, zero, d, zero),
        Activation::Relu6 => simd.if_above(simd.min(y, simd.splat(6.0) - y), zero, d, zero),
        Activation::LeakyRelu => simd.if_above(y, zero, d, d * simd.splat(leak)),
        Activation::Tanh => d * (one - y * y),
        Activation::Sigmoid => d * y * (one - y),
        Activation::Arctan => d * math::cos(simd, y) * math::cos(simd, y),
        Activation::HardSigmoid => simd.if_above(simd.min(y, one - y), zero, d * simd.splat(1.0 / 6.0), zero),
        Activation::HardSwish => {
            let between = d * simd.mul_add(x, simd.splat(1.0 / 3.0), simd.splat(0.5));
            simd.if_above(simd.splat(3.0), x, simd.if_above(x, simd.splat(-3.0), between, zero), d)
        }
        Activation::Silu => {
            let sigmoid = math::sigmoid(simd, x);
            d * sigmoid * (one + x * (one - sigmoid))
        }
        Activation::Exp => d * y,
        Activation::Elu => simd.if_above(y, zero, d, d * (y + one)),
        Activation::Abs => simd.if_above(x, zero, d, simd.if_above(zero, x, zero - d, zero)),
        Activation::Gelu => {
            let density = simd.splat(PEAK) * math::exp(simd, simd.splat(-0.5) * x * x);
            d * simd.mul_add(x, density, normal_share(simd, x))
        }
        Activation::Softplus => d * (one - math::exp(simd, zero - y)),
        Activation::Sqrt => d / (y + y),
        Activation::Log => d * math::exp(simd, zero - y),
    }
}

/// The same for all of `dy`, in place.
#[inline(always)]
pub fn backward<S: Simd>(
    simd: S,
    activation: Activation,
    leak: f32,
    kept: &[f32],
    dy: &mut [f32],
    len: usize,
) {
    match activation {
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
        _ => update!(simd, dy, |d, own in kept| derive(simd, activation, leak, own, d)),
    }
}
