//! Operators that put tensors side by side.

use picnn_core::MAX_INPUTS;

use super::Builder;
use crate::model::exchange::tensor::{Tensor, check_size, common_dims, dimensions, size, with_rank};
use crate::model::exchange::value::Value;
use crate::model::exchange::{Problem, require};
use crate::{Axis, Kind, Layer};

/// The most copies that are made of a computed tensor along one axis.
const MOST_REPEATS: usize = 4096;

impl Builder {
    /// A layer that lays any number of inputs end to end, or a tree of them where one cannot read them all.
    pub fn join(&mut self, layer: Layer, inputs: &[usize]) -> Result<usize, Problem> {
        match inputs.len() {
            1 => Ok(inputs[0]),
            ..=MAX_INPUTS => self.draft.moving(layer, inputs),
            _ => {
                let first = self.join(layer, &inputs[..MAX_INPUTS])?;
                let joined = inputs[MAX_INPUTS..].chunks(MAX_INPUTS - 1);
                joined
                    .into_iter()
                    .try_fold(first, |so_far, more| self.draft.moving(layer, &[&[so_far], more].concat()))
            }
        }
    }

    pub fn concat(&mut self, parts: &[Value], axis: i64) -> Result<Value, Problem> {
        let first = parts.iter().find(|part| part.is_computed()).or(parts.first()).ok_or("no inputs")?;
        let axis = self.axis(first, axis)?;
        // An int8 output has one scale, which its parts are brought to.
        let is_int8 = |part: &Value| part.view().is_ok_and(|view| self.draft[view.layer].affine().is_some());
        let target = self.target.filter(|_| parts.iter().any(is_int8));
        let mut alike = vec![];
        for part in parts {
            alike.push(match part {
                Value::Computed(view) => Value::Computed(view.of(self.draft.in_scale(view.layer, target)?)),
                constant => constant.clone(),
            });
        }
        self.concat_alike(&alike, axis)
    }

    /// The computed parts are all float, or all in one scale.
    pub fn concat_alike(&mut self, parts: &[Value], axis: usize) -> Result<Value, Problem> {
        let mut dims = parts[0].dims().to_vec();
        let others = |dims: &[usize]| Some([dims.get(..axis)?, dims.get(axis + 1..)?].concat());
        for part in parts {
            let fits = others(part.dims()).is_some_and(|own| Some(own) == others(&dims));
            require(fits, format_args!("tensors of shapes {dims:?} and {:?}", part.dims()))?;
        }
        dims[axis] = parts.iter().map(|part| part.dims()[axis]).fold(0, usize::saturating_add);
        check_size(&dims)?;
        let views = parts.iter().filter_map(|part| part.view().ok());
        let Some(lead) = views.rev().max_by_key(|view| size(&view.dims)) else {
            return concat_constants(parts, axis, dims);
        };
        let frame = self.frame_along(lead, axis)?;
        let affine = self.draft[lead.layer].affine();
        let parts = parts.iter().filter(|part| part.dims()[axis] > 0);
        let layers =
            parts.map(|part| self.framed_value(part, &frame, affine)).collect::<Result<Vec<_>, _>>()?;
        let along = frame.holder(axis);
        let is_repeated = layers.len() > 1 && layers.iter().all(|&layer| layer == layers[0]);
        let layer = match along {
            Axis::Channels if is_repeated => self.draft.moving(Layer::input(dims[axis]), &layers[..1])?,
            _ => self.join(Layer::new(Kind::Concat { axis: along }), &layers)?,
        };
        Ok(frame.value(layer, dims))
    }

    pub fn stack(&mut self, parts: &[Value], axis: i64) -> Result<Value, Problem> {
        let parts = parts.iter().map(|part| self.unsqueeze(part, &[axis])).collect::<Result<Vec<_>, _>>()?;
        self.concat(&parts, axis)
    }

    pub fn tile(&mut self, x: &Value, repeats: &[i64]) -> Result<Value, Problem> {
        require(repeats.len() == x.dims().len(), format_args!("the repeats {repeats:?}"))?;
        self.repeat(x, &dimensions(repeats)?)
    }

    fn repeat(&mut self, x: &Value, repeats: &[usize]) -> Result<Value, Problem> {
        let mut x = x.clone();
        for (axis, &times) in repeats.iter().enumerate().filter(|(_, times)| **times != 1) {
            self.check_not_batch(&x, axis)?;
            require((1..=MOST_REPEATS).contains(&times), format_args!("{times} repeats"))?;
            x = self.concat_alike(&vec![x; times], axis)?;
        }
        Ok(x)
    }

    pub fn expand(&mut self, x: &Value, asked: &[i64]) -> Result<Value, Problem> {
        let dims = common_dims(x.dims(), &dimensions(asked)?)?;
        check_size(&dims)?;
        match x {
            Value::Computed(_) => {
                if dims.len() > x.dims().len() {
                    self.check_not_batch(x, 0)?;
                }
                let x = self.reshape(x, with_rank(x.dims(), dims.len()))?;
                let repeats: Vec<usize> =
                    dims.iter().zip(x.dims()).map(|(wanted, own)| wanted / own).collect();
                self.repeat(&x, &repeats)
            }
            Value::Whole(whole) => whole.broadcast(&dims).map(Value::Whole),
            constant => constant.real()?.broadcast(&dims).map(Value::Real),
        }
    }
}

fn concat_constants(parts: &[Value], axis: usize, dims: Vec<usize>) -> Result<Value, Problem> {
    if let Ok(whole) = parts.iter().map(|part| part.whole().cloned()).collect::<Result<Vec<_>, _>>() {
        return Tensor::concat(&whole, axis, dims).map(Value::Whole);
    }
    let real = parts.iter().map(Value::real).collect::<Result<Vec<_>, _>>()?;
    Tensor::concat(&real, axis, dims).map(Value::Real)
}
