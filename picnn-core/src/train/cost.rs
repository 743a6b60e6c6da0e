//! How far a sample's outputs are from its target.

use crate::kernels::simd::{Scalar, math};
use crate::{Activation, Error};

/// What a network should give for a sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target<'a> {
    /// 1 at this output and 0 at the others. A network with a single output tells class 0 from class 1.
    Class(u32),
    /// A value for each output: probabilities, or anything for regression.
    Values(&'a [f32]),
}

impl Target<'_> {
    fn check(self, outputs: usize) -> Result<(), Error> {
        match self {
            Self::Class(label) if label as usize >= outputs.max(2) => {
                Err(Error::Label { label, classes: outputs.max(2) })
            }
            Self::Class(_) => Ok(()),
            Self::Values(values) => Error::check_length("the target", outputs, values.len()),
        }
    }

    fn at(self, index: usize, outputs: usize) -> f32 {
        match self {
            Self::Class(label) if outputs == 1 => label as f32,
            Self::Class(label) => f32::from(label as usize == index),
            Self::Values(values) => values[index],
        }
    }
}

/// The class that a sample's outputs choose: the first of the largest, or for a single output whether
/// it is above a half.
pub fn class_of(outputs: &[f32]) -> usize {
    match outputs {
        [only] => usize::from(*only > 0.5),
        _ => (1..outputs.len()).fold(0, |best, next| if outputs[next] > outputs[best] { next } else { best }),
    }
}

/// A measure of error, for outputs y and targets t.
///
/// Cross entropy and KL divergence work from what goes into a closing softmax or sigmoid, so they stay
/// finite however sure the network is. After a sigmoid each output is a yes or no of its own, and their
/// costs are summed. Outputs that pass through neither are taken as logits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cost {
    /// Σ (y − t)² / 2N, over the N outputs.
    Mse,
    /// −Σ t ln y.
    CrossEntropy,
    /// Σ t ln (t / y): cross entropy less the targets' own entropy.
    KlDivergence,
}

impl Cost {
    /// Whether it takes the outputs from before this last activation.
    pub(crate) fn includes(self, activation: Activation) -> bool {
        self != Self::Mse && (activation.is_softmax() || activation == Activation::Sigmoid)
    }

    /// One sample's cost. Fills `gradients`, unless it is empty, with `weight` times the cost's gradient.
    pub(crate) fn take(
        self,
        activation: Activation,
        outputs: &[f32],
        target: Target,
        weight: f32,
        gradients: &mut [f32],
    ) -> Result<f32, Error> {
        let count = outputs.len();
        target.check(count)?;
        let own = |t: f32| if self == Self::KlDivergence && t > 0.0 { t * libm::logf(t) } else { 0.0 };
        let mut total = |term: &dyn Fn(f32, f32) -> (f32, f32)| {
            let costs = outputs.iter().enumerate().map(|(index, &y)| {
                let (cost, slope) = term(y, target.at(index, count));
                if let Some(place) = gradients.get_mut(index) {
                    // What is this small moves nothing, and would turn denormal further back.
                    *place = if slope.abs() < 1e-15 { 0.0 } else { slope * weight };
                }
                cost
            });
            costs.sum()
        };
        Ok(if self == Self::Mse {
            let share = 1.0 / count as f32;
            total(&|y, t| ((y - t) * (y - t) * 0.5 * share, (y - t) * share))
        } else if activation == Activation::Sigmoid || (count == 1 && !activation.is_softmax()) {
            total(&|z, t| {
                let cost = z.max(0.0) - z * t + libm::log1pf(math::exp(Scalar, -z.abs()));
                (cost + own(t) + own(1.0 - t), math::sigmoid(Scalar, z) - t)
            })
        } else {
            let largest = outputs.iter().copied().fold(f32::NEG_INFINITY, f32::max);
            let sum: f32 = outputs.iter().map(|z| math::exp(Scalar, z - largest)).sum();
            let mass: f32 = (0..count).map(|index| target.at(index, count)).sum();
            let log_sum = libm::logf(sum);
            let share = mass / sum;
            total(&|z, t| {
                (t * (log_sum - (z - largest)) + own(t), math::exp(Scalar, z - largest) * share - t)
            })
        })
    }
}
