//! Functions of each value by itself.

use super::{Builder, fold};
use crate::memory::collect;
use crate::model::exchange::Problem;
use crate::model::exchange::draft::{activation, bare};
use crate::model::exchange::op::Binary;
use crate::model::exchange::value::{Value, View};
use crate::model::parts::{Part, Quantisation};
use crate::{Activation, Layer};

impl Builder {
    pub fn activate(&mut self, x: &Value, function: Activation) -> Result<Value, Problem> {
        match (x, function) {
            (_, Activation::Relu) => self.clip(x, [0.0, f32::MAX]),
            (_, Activation::Relu6) => self.clip(x, [0.0, 6.0]),
            (Value::Computed(view), _) => self.by_table(view, activation(function)),
            (constant, _) => fold::activate(constant, function),
        }
    }

    /// A layer that in int8 goes from its input's scale to the output's.
    pub fn by_table(&mut self, view: &View, layer: Layer) -> Result<Value, Problem> {
        let scales = self.draft[view.layer].affine().zip(self.target);
        let int8 = scales.map(|(input, output)| Quantisation::new(input, output));
        Ok(Value::Computed(view.of(self.draft.computing(bare(layer), &[view.layer], int8)?)))
    }

    pub fn clip(&mut self, x: &Value, [low, high]: [f32; 2]) -> Result<Value, Problem> {
        let view = match x {
            Value::Computed(view) => view,
            constant => {
                let raised = fold::binary(Binary::Maximum, constant, &fold::like(constant, low))?;
                return fold::binary(Binary::Minimum, &raised, &fold::like(constant, high));
            }
        };
        let low = if low <= f32::MIN { f32::NEG_INFINITY } else { low.min(high) };
        let high = if high >= f32::MAX { f32::INFINITY } else { high };
        let layer = match [low, high] {
            [f32::NEG_INFINITY, f32::INFINITY] => return Ok(x.clone()),
            [0.0, f32::INFINITY] => activation(Activation::Relu),
            [0.0, 6.0] => activation(Activation::Relu6),
            _ => Layer::clip(low, high),
        };
        // int8 values are brought to the output's scale, and are clamped there.
        let target = self.target.filter(|_| self.draft[view.layer].affine().is_some());
        let source = self.draft.in_scale(view.layer, target)?;
        let layer = match self.draft.hard_sigmoid(source, [low, high])? {
            Some(hard_sigmoid) => hard_sigmoid,
            None => self.draft.moving(layer, &[source])?,
        };
        Ok(Value::Computed(view.of(layer)))
    }

    pub fn leaky_relu(&mut self, x: &Value, slope: f32) -> Result<Value, Problem> {
        match slope {
            0.0 => self.activate(x, Activation::Relu),
            0.0..=1.0 => self.by_table(x.view()?, Layer { leak: slope, ..activation(Activation::LeakyRelu) }),
            _ => self.prelu(x, &slope.into()),
        }
    }

    pub fn prelu(&mut self, x: &Value, slopes: &Value) -> Result<Value, Problem> {
        let by_channel = if slopes.is_computed() { None } else { self.by_channel(x, slopes)? };
        let Some((view, values)) = by_channel else {
            let x = self.floats(x)?;
            let above = self.clip(&x, [0.0, f32::MAX])?;
            let below = self.clip(&x, [f32::MIN, 0.0])?;
            let below = self.binary(Binary::Multiply, &below, slopes)?;
            return self.binary(Binary::Add, &above, &below);
        };
        let weights = collect(self.draft[view.layer].shape.channels, values.into_iter().cycle())?;
        let scales = self.target.zip(self.affine_of(slopes));
        let int8 = scales.map(|(output, slopes)| Quantisation {
            weights: vec![slopes.scale],
            ..Quantisation::new(output, output)
        });
        let layer = self.draft.computing(Part::new(Layer::prelu(), weights, vec![]), &[view.layer], int8)?;
        Ok(Value::Computed(view.of(layer)))
    }
}
