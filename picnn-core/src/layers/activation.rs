//! Activations, in place. Each one's slope follows from its output, so its input need not be kept.

use super::Pass;
use super::split::of_samples;
use crate::simd::{Scalar, Simd, dispatch, math};
use crate::{Activation, Layer};

pub(crate) fn forward(pass: &Pass, y: &mut [f32]) {
    let (layer, len) = (pass.step.as_applied(), y.len() / pass.samples);
    pass.threads.share(0..pass.samples, [y], &mut [], &|_, [y], _| {
        dispatch!(pass.lanes, simd => apply(simd, &layer, y, len));
    });
}

/// Turns the gradient of the activation's output into that of its input.
pub(crate) fn backward(pass: &Pass, y: &[f32], dy: &mut [f32]) {
    let (layer, len) = (pass.step.as_applied(), y.len() / pass.samples);
    pass.threads.share(0..pass.samples, [dy], &mut [], &|samples, [dy], _| {
        let y = of_samples(y, &samples, pass.samples);
        dispatch!(pass.lanes, simd => chain(simd, &layer, y, dy, len));
    });
}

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
pub(crate) fn apply<S: Simd>(simd: S, &Layer { activation, leak, .. }: &Layer, y: &mut [f32], len: usize) {
    match activation {
        Activation::None | Activation::Relu | Activation::Relu6 => {
            let limits = activation.limits().unwrap_or(Activation::UNLIMITED);
            update!(simd, y, |x| simd.clamp(x, limits));
        }
        Activation::LeakyRelu => update!(simd, y, |x| simd.max(x * simd.splat(leak), x)),
        Activation::Tanh => update!(simd, y, |x| math::tanh(simd, x)),
        Activation::Sigmoid => update!(simd, y, |x| math::sigmoid(simd, x)),
        Activation::Arctan => update!(simd, y, |x| math::atan(simd, x)),
        Activation::Softmax | Activation::LogSoftmax => {
            for sample in y.chunks_exact_mut(len) {
                let largest = sample.iter().copied().fold(f32::NEG_INFINITY, f32::max);
                if activation == Activation::LogSoftmax {
                    let log_total = libm::logf(sample.iter().map(|x| math::exp(Scalar, x - largest)).sum());
                    sample.iter_mut().for_each(|x| *x = *x - largest - log_total);
                    continue;
                }
                update!(simd, sample, |x| math::exp(simd, x - simd.splat(largest)));
                let total = simd.splat(sample.iter().sum());
                update!(simd, sample, |x| x / total);
            }
        }
    }
}

#[inline(always)]
fn chain<S: Simd>(
    simd: S,
    &Layer { activation, leak, .. }: &Layer,
    outputs: &[f32],
    dy: &mut [f32],
    len: usize,
) {
    let (zero, one, six) = (simd.zero(), simd.splat(1.0), simd.splat(6.0));
    match activation {
        Activation::None => {}
        Activation::Relu => update!(simd, dy, |d, y in outputs| simd.if_above(y, zero, d, zero)),
        Activation::Relu6 => {
            update!(simd, dy, |d, y in outputs| simd.if_above(simd.min(y, six - y), zero, d, zero))
        }
        Activation::LeakyRelu => {
            update!(simd, dy, |d, y in outputs| simd.if_above(y, zero, d, d * simd.splat(leak)))
        }
        Activation::Tanh => update!(simd, dy, |d, y in outputs| d * (one - y * y)),
        Activation::Sigmoid => update!(simd, dy, |d, y in outputs| d * y * (one - y)),
        Activation::Arctan => {
            update!(simd, dy, |d, y in outputs| d * math::cos(simd, y) * math::cos(simd, y))
        }
        Activation::LogSoftmax => {
            for (outputs, dy) in outputs.chunks_exact(len).zip(dy.chunks_exact_mut(len)) {
                let total = simd.splat(dy.iter().sum());
                update!(simd, dy, |d, y in outputs| d - math::exp(simd, y) * total);
            }
        }
        Activation::Softmax => {
            for (outputs, dy) in outputs.chunks_exact(len).zip(dy.chunks_exact_mut(len)) {
                let mean = simd.splat(outputs.iter().zip(&*dy).map(|(y, d)| y * d).sum());
                update!(simd, dy, |d, y in outputs| y * (d - mean));
            }
        }
    }
}
