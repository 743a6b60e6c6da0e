//! Activations that exporters spell out as arithmetic.

use std::f32::consts::FRAC_1_SQRT_2;

use picnn_core::Affine;

use super::{Draft, Role, Step, activation, bare};
use crate::model::exchange::Problem;
use crate::model::parts::Quantisation;
use crate::{Activation, Kind, Layer};

/// Constants such as 1/6 differ in their last bits from one exporter to the next.
fn is_near(value: f32, wanted: f32) -> bool {
    (value - wanted).abs() <= 1e-6 * wanted.abs()
}

impl Draft {
    /// The layer that this one is a multiple of, with the scale and the offset. It may be itself.
    fn unscaled(&self, layer: usize) -> (usize, [f32; 2]) {
        let step = &self[layer];
        let is_uniform = |values: &[f32]| values.iter().all(|&value| value == values[0]);
        if step.role == Role::Scale && is_uniform(&step.part.weights) && is_uniform(&step.part.biases) {
            return (step.inputs[0], [step.part.weights[0], step.part.biases[0]]);
        }
        (layer, [1.0, 0.0])
    }

    /// `factor` times an activation of a float layer.
    fn activated(&mut self, layer: usize, function: Activation, factor: f32) -> Result<usize, Problem> {
        let activated = self.push(bare(activation(function)), &[layer], None)?;
        self.scale(activated, &[[factor, 0.0]])
    }

    /// A clip that starts to rise at -3 and stops at 3, as a hard sigmoid.
    pub fn hard_sigmoid(&mut self, layer: usize, [low, high]: [f32; 2]) -> Result<Option<usize>, Problem> {
        let (x, [scale, offset]) = self.unscaled(layer);
        let fits =
            low == 0.0 && high.is_finite() && is_near(6.0 * scale, high) && is_near(2.0 * offset, high);
        fits.then(|| self.activated(x, Activation::HardSigmoid, high)).transpose()
    }

    /// The product of x and a gate that is made from x, as one activation.
    pub fn gated(&mut self, value: usize, gate: usize) -> Result<Option<usize>, Problem> {
        let (gate, [gate_scale, gate_offset]) = self.unscaled(gate);
        let step = &self[gate];
        let (Kind::Activation, None, &[source]) = (step.kind(), &step.int8, &step.inputs[..]) else {
            return Ok(None);
        };
        let (function, factor) = match (step.role, step.part.layer.activation) {
            (Role::Erf, _) if gate_offset == gate_scale => (Activation::Gelu, 2.0 * gate_scale),
            (_, Activation::Sigmoid) if gate_offset == 0.0 => (Activation::Silu, gate_scale),
            (_, Activation::HardSigmoid) if gate_offset == 0.0 => (Activation::HardSwish, gate_scale),
            _ => return Ok(None),
        };
        // Both may be multiples of one layer, since scales that follow each other were made one.
        let (base, [value_scale, value_offset]) = self.unscaled(value);
        let (gate_base, [scale, offset]) = self.unscaled(source);
        let widening = if function == Activation::Gelu { 1.0 / FRAC_1_SQRT_2 } else { 1.0 };
        let [scale, offset] = [scale * widening, offset * widening];
        let ratio = value_scale / scale;
        if base != gate_base || !ratio.is_normal() || !is_near(value_offset, ratio * offset) {
            return Ok(None);
        }
        let snapped = |value: f32| if is_near(value, 1.0) { 1.0 } else { value };
        let x = match function {
            Activation::Gelu => self.scale(base, &[[snapped(scale), offset]])?,
            _ => source,
        };
        self.activated(x, function, snapped(factor * ratio)).map(Some)
    }

    /// The int8 product of x and its sigmoid as a SiLU, which gives the same bytes from one table.
    pub fn int8_silu(&mut self, [a, b]: [usize; 2], output: Affine) -> Result<Option<usize>, Problem> {
        let is_gate = |x: usize, gate: usize| {
            let Step { part, inputs, .. } = &self[gate];
            let is_sigmoid =
                (part.layer.kind, part.layer.activation) == (Kind::Activation, Activation::Sigmoid);
            is_sigmoid && inputs == &[x] && self[gate].affine() == Some(Affine::PROBABILITY)
        };
        let x = [(a, b), (b, a)].into_iter().find(|&(x, gate)| is_gate(x, gate)).map(|(x, _)| x);
        let Some((x, sums)) = x.and_then(|x| Some((x, self[x].affine()?))) else { return Ok(None) };
        self.push(bare(activation(Activation::Silu)), &[x], Some(Quantisation::new(sums, output))).map(Some)
    }

    /// The error function of a layer. Unless [`Draft::gated`] makes a GELU of it, the model is refused.
    pub fn erf(&mut self, layer: usize) -> Result<usize, Problem> {
        let erf = self.computing(bare(Layer::new(Kind::Activation)), &[layer], None)?;
        self.steps[erf].role = Role::Erf;
        Ok(erf)
    }
}
