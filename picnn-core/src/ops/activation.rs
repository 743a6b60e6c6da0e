//! The activation that follows a float layer's kernel, in place.
//!
//! Most derivatives follow from the output. For an activation that falls anywhere, training keeps a copy of
//! the input just after the output, in the same buffer.

use super::Pass;
use super::weighted::of_samples;
use crate::Activation;
use crate::kernels::float::activation as kernel;
use crate::kernels::simd::dispatch;

pub(crate) type Activate = fn(&Pass, &mut [f32]);

/// Is given the buffer that [`Activate`] was, and turns the gradient of the output into that of the input.
pub(crate) type Derive = fn(&Pass, &[f32], &mut [f32]);

/// Each activation has kernels of its own, so that firmware links only those that it uses.
pub(crate) const fn kernels(activation: Activation) -> (Activate, Derive) {
    macro_rules! each_of {
        ($($name:ident)*) => {
            match activation {$(
                Activation::$name => (forward::<{ Activation::$name as usize }>, backward::<{ Activation::$name as usize }>),
            )*}
        };
    }
    each_of!(None Relu Relu6 LeakyRelu Tanh Sigmoid Arctan Softmax LogSoftmax HardSigmoid HardSwish Silu Exp Elu
        Gelu Softplus Abs Sqrt Log)
}

/// Applies a closing activation that a cost has taken over.
pub(crate) fn of_logits(pass: &Pass, y: &mut [f32]) {
    match pass.node.activation {
        Activation::Sigmoid => forward::<{ Activation::Sigmoid as usize }>(pass, y),
        Activation::Softmax => forward::<{ Activation::Softmax as usize }>(pass, y),
        _ => forward::<{ Activation::LogSoftmax as usize }>(pass, y),
    }
}

fn forward<const INDEX: usize>(pass: &Pass, mut y: &mut [f32]) {
    if const { Activation::ALL[INDEX].falls() } && pass.node.kernel.saves_preactivation {
        let copy;
        (y, copy) = y.split_at_mut(y.len() / 2);
        copy.copy_from_slice(y);
    }
    let len = y.len() / pass.samples;
    pass.threads.share(0..pass.samples, [y], &mut [], &|_, [y], _| {
        dispatch!(pass.lanes, simd => kernel::apply(simd, const { Activation::ALL[INDEX] }, pass.node.layer.leak, y, len));
    });
}

fn backward<const INDEX: usize>(pass: &Pass, y: &[f32], dy: &mut [f32]) {
    let kept = &y[y.len() - dy.len()..];
    let len = dy.len() / pass.samples;
    pass.threads.share(0..pass.samples, [dy], &mut [], &|samples, [dy], _| {
        let kept = of_samples(kept, &samples, pass.samples);
        dispatch!(pass.lanes, simd => kernel::backward(simd, const { Activation::ALL[INDEX] }, pass.node.layer.leak, kept, dy, len));
    });
}
