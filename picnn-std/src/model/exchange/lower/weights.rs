//! The weights and biases of a convolution or a dense layer, in floats and in int8.

use super::Builder;
use crate::Layer;
use crate::memory::{collect, zeros};
use crate::model::exchange::arranged::Arranged;
use crate::model::exchange::draft::unchanged;
use crate::model::exchange::value::{LEAST_SCALE, Quantised, Value};
use crate::model::exchange::{Problem, require};
use crate::model::parts::Quantisation;

pub struct Weights {
    /// With an output on each index of the first axis.
    pub kernels: Arranged,
    /// The scale of each output's weights, if they are quantised by output.
    scales: Option<Vec<f32>>,
    /// Whether they are also what int8 kernels take: from -127 to 127, with 0 for 0.
    are_symmetric: bool,
}

impl Weights {
    /// `order` puts the axis of the outputs first.
    pub fn new(value: &Value, order: &[usize]) -> Result<Self, Problem> {
        require(!value.is_whole(), "whole weights that have no scale")?;
        let kernels = Arranged::new(value)?.transposed(order)?;
        require(kernels.len() > 0, format_args!("weights of shape {:?}", value.dims()))?;
        let Value::Quantised(quantised) = value else {
            return Ok(Self { kernels, scales: None, are_symmetric: false });
        };
        let Quantised { scales, axis, .. } = &**quantised;
        let are_by_output = scales.len() == 1 || *axis == order[0];
        Ok(Self {
            scales: are_by_output
                .then(|| collect(kernels.dims[0], scales.iter().copied().cycle()))
                .transpose()?,
            are_symmetric: quantised.is_symmetric(),
            kernels,
        })
    }

    pub fn outputs(&self) -> usize {
        self.kernels.dims[0]
    }

    /// Leaves them to a float layer.
    pub fn without_scales(kernels: Arranged) -> Self {
        Self { kernels, scales: None, are_symmetric: false }
    }
}

impl Builder {
    /// Adds a layer whose weights are by now in θ's order. It is int8 if its input, output and weights allow.
    ///
    /// Biases that are whole numbers are in the unit of the sums, as those of an int8 operator are.
    pub fn weighted(
        &mut self,
        layer: Layer,
        input: usize,
        weights: Weights,
        biases: Option<&Value>,
        outputs: usize,
    ) -> Result<usize, Problem> {
        let Weights { kernels, scales, are_symmetric } = weights;
        let mut real = match biases {
            Some(biases) => biases.real()?.into_values()?,
            None => zeros(outputs)?,
        };
        require(real.len() == outputs, "biases that are not one for each output")?;
        let mut sums = vec![];
        if let Some(Value::Whole(whole)) = biases {
            let (Some(input), Some(scales)) = (self.draft[input].affine(), &scales) else {
                return Err("whole biases, but no scales for them".into());
            };
            real.iter_mut().zip(scales).for_each(|(bias, scale)| *bias *= input.scale * scale);
            sums = whole.map(|sum| sum as i32)?.into_values()?;
        }
        let int8 = self.target.zip(scales).filter(|_| are_symmetric).map(|(target, mut scales)| {
            make_positive(&mut scales, &mut sums);
            Quantisation { weights: scales, biases: sums, ..unchanged(target) }
        });
        let layer = Layer { bias: biases.is_some(), ..layer };
        self.draft.weighted(layer, kernels, real, input, int8)
    }
}

/// Gives each output a scale that a layer can take, and that leaves its bytes the same. Its real weights are
/// rounded in that scale, so they change sign or become 0 with its bias, which is among the `sums`.
fn make_positive(scales: &mut [f32], sums: &mut [i32]) {
    for (output, scale) in scales.iter_mut().enumerate() {
        let sign = if scale.abs() < LEAST_SCALE { 0 } else { scale.signum() as i32 };
        *scale = if sign == 0 { 1.0 } else { scale.abs() };
        if let Some(sum) = sums.get_mut(output) {
            *sum = sum.wrapping_mul(sign);
        }
    }
}
