//! Operators that bring values to a mean of 0 and a variance of 1.

use super::Builder;
use super::operands::Operands;
use super::storage::Frame;
use crate::memory::collect;
use crate::model::exchange::op::{Binary, Channels, Over, Reduction};
use crate::model::exchange::tensor::size;
use crate::model::exchange::value::{Value, View};
use crate::model::exchange::{Problem, require};
use crate::model::parts::Part;
use crate::{Activation, Kind, Layer};

impl Builder {
    pub fn batch_norm(&mut self, inputs: &Operands, epsilon: f32) -> Result<Value, Problem> {
        let x = inputs.get(0)?.view()?;
        require(x.dims.len() >= 2, "an input that has no channels")?;
        let list = |index| inputs.get(index)?.real()?.into_values();
        let [weights, biases, mean, variance] = [list(1)?, list(2)?, list(3)?, list(4)?];
        require(mean.len() == variance.len(), "statistics that are not one for each map")?;
        let statistics = collect(2 * mean.len(), mean.into_iter().chain(variance))?;
        let part = Part { statistics, ..Part::new(Layer::new(Kind::BatchNorm { epsilon }), weights, biases) };
        let order = Channels::First.to_last(x.dims.len());
        let view = View { layer: self.reordered(x, &order)?, order, ..x.clone() };
        let frame = Frame::with_channels(&view, self.draft[view.layer].shape);
        let source = self.framed(&view, &frame)?;
        Ok(frame.value(self.draft.computing(part, &[source], None)?, view.dims))
    }

    pub fn instance_norm(&mut self, inputs: &Operands, epsilon: f32) -> Result<Value, Problem> {
        let x = inputs.get(0)?;
        let axes = self.axes(x, Over::From(2))?;
        let mut by_channel =
            |list: &Value| self.reshape(list, [vec![size(list.dims())], vec![1; axes.len()]].concat());
        let scales = by_channel(inputs.get(1)?)?;
        let biases = by_channel(inputs.get(2)?)?;
        self.standardise(x, &axes, epsilon, &scales, &biases)
    }

    pub fn layer_norm(&mut self, inputs: &Operands, from_axis: i64, epsilon: f32) -> Result<Value, Problem> {
        let x = inputs.get(0)?;
        let axes = self.axes(x, Over::From(from_axis))?;
        self.standardise(x, &axes, epsilon, inputs.get(1)?, inputs.optional(2).unwrap_or(&0.0.into()))
    }

    fn standardise(
        &mut self,
        x: &Value,
        axes: &[usize],
        epsilon: f32,
        scales: &Value,
        biases: &Value,
    ) -> Result<Value, Problem> {
        let x = self.floats(x)?;
        let mean = self.reduce(&x, axes, Reduction::Mean, true)?;
        let gaps = self.binary(Binary::Subtract, &x, &mean)?;
        let squares = self.binary(Binary::Multiply, &gaps, &gaps)?;
        let variance = self.reduce(&squares, axes, Reduction::Mean, true)?;
        let variance = self.binary(Binary::Add, &variance, &epsilon.into())?;
        let deviation = self.activate(&variance, Activation::Sqrt)?;
        let standard = self.binary(Binary::Divide, &gaps, &deviation)?;
        let scaled = self.binary(Binary::Multiply, &standard, scales)?;
        self.binary(Binary::Add, &scaled, biases)
    }
}
