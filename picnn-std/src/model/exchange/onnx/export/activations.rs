//! Activations, and the layers that are like them.

use std::f32::consts::SQRT_2;

use picnn_core::Affine;

use super::layout::{CHANNELS_FIRST, axis_number};
use super::writer::{Value, Writer, float, int};
use crate::{Activation, Axes, Error, Layer, Result};

impl Writer {
    pub fn activation(&mut self, layer: &Layer, x: Value) -> Result<Value> {
        let (operator, attributes) = match layer.activation {
            Activation::None => return Ok(x),
            Activation::Relu => ("Relu", vec![]),
            Activation::Relu6 => return Ok(self.clip(&x, 0.0, 6.0)),
            Activation::LeakyRelu => ("LeakyRelu", vec![float("alpha", layer.leak)]),
            Activation::Tanh => ("Tanh", vec![]),
            Activation::Sigmoid => ("Sigmoid", vec![]),
            Activation::Arctan => ("Atan", vec![]),
            Activation::Softmax => return Ok(self.over_sample("Softmax", &x)),
            Activation::LogSoftmax => return Ok(self.over_sample("LogSoftmax", &x)),
            Activation::HardSigmoid => ("HardSigmoid", vec![float("alpha", 1.0 / 6.0), float("beta", 0.5)]),
            Activation::HardSwish => ("HardSwish", vec![]),
            Activation::Silu => {
                let gate = self.node("Sigmoid", &x, &[], vec![]);
                let gate = self.round(gate, layer.int8.then_some(Affine::PROBABILITY));
                return Ok(self.node("Mul", &x, &[gate.name], vec![]));
            }
            Activation::Exp => ("Exp", vec![]),
            Activation::Elu => ("Elu", vec![]),
            Activation::Gelu => return Ok(self.gelu(&x)),
            Activation::Softplus => ("Softplus", vec![]),
            Activation::Abs => ("Abs", vec![]),
            Activation::Sqrt => ("Sqrt", vec![]),
            Activation::Log => ("Log", vec![]),
            other => return Err(Error::Text(format!("{} is not written as ONNX", other.name()))),
        };
        Ok(self.node(operator, &x, &[], attributes))
    }

    /// Spelt as PyTorch spells it before opset 20, which runtimes recognise.
    fn gelu(&mut self, x: &Value) -> Value {
        let [root, one, half] = [SQRT_2, 1.0, 0.5].map(|value| self.number(value));
        let scaled = self.node("Div", x, &[root], vec![]);
        let erf = self.node("Erf", &scaled, &[], vec![]);
        let gate = self.node("Add", &erf, &[one], vec![]);
        let gated = self.node("Mul", x, &[gate.name], vec![]);
        self.node("Mul", &gated, &[half], vec![])
    }

    /// A bound that is left out would be the largest finite float, so an infinite one is written too.
    pub fn clip(&mut self, x: &Value, low: f32, high: f32) -> Value {
        let bounds = [low, high].map(|bound| self.number(bound));
        self.node("Clip", x, &bounds, vec![])
    }

    fn over_sample(&mut self, operator: &str, x: &Value) -> Value {
        let flat = self.reshape(x, vec![x.shape.size()]);
        let shares = self.node(operator, &flat, &[], vec![int("axis", 1)]);
        self.reshape(&shares, x.dims.clone())
    }

    /// ONNX's softmax has one axis, so several are moved to the end and merged.
    pub fn softmax_along(&mut self, x: &Value, axes: Axes) -> Value {
        let (along, others): (Vec<_>, Vec<_>) = CHANNELS_FIRST.into_iter().partition(|&axis| axes.has(axis));
        if along.iter().all(|&axis| x.shape.side(axis) == 1) {
            // Each value is alone in its group, and so becomes 1.
            let zeros = self.node("Sub", x, std::slice::from_ref(&x.name), vec![]);
            return self.node("Exp", &zeros, &[], vec![]);
        }
        if others.iter().all(|&axis| x.shape.side(axis) == 1) {
            return self.over_sample("Softmax", x);
        }
        let x = self.maps(x);
        if let [axis] = along[..] {
            return self.node("Softmax", &x, &[], vec![int("axis", axis_number(axis))]);
        }
        let order: Vec<usize> = others.iter().chain(&along).copied().map(axis_number).collect();
        let moved = self.transpose(&x, &order);
        let (kept, merged) = moved.dims.split_at(others.len());
        let groups = self.reshape(&moved, [kept, &[merged.iter().product()]].concat());
        let shares = self.node("Softmax", &groups, &[], vec![int("axis", groups.dims.len())]);
        let shares = self.reshape(&shares, moved.dims.clone());
        let mut back = [1, 2, 3];
        back.sort_by_key(|&place| order[place - 1]);
        self.transpose(&shares, &back)
    }
}
