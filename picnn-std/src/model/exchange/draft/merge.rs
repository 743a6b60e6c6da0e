//! Makes one layer of two, where the second is all that reads the first.

use picnn_core::Weights;

use super::{Draft, Role, Step};
use crate::model::normalise::compose;
use crate::{Activation, Kind};

impl Draft {
    /// Removes the layers that `output` does not need, which leaves it last.
    pub fn keep_only(&mut self, output: usize) {
        let mut is_needed = vec![false; self.steps.len()];
        is_needed[0] = true;
        is_needed[output] = true;
        for layer in (0..=output).rev() {
            if is_needed[layer] {
                self[layer].inputs.iter().for_each(|&input| is_needed[input] = true);
            }
        }
        let mut numbers = vec![];
        let mut kept = 0;
        self.steps.retain_mut(|step| {
            let is_needed = is_needed[numbers.len()];
            numbers.push(kept);
            kept += usize::from(is_needed);
            if is_needed {
                step.inputs.iter_mut().for_each(|input| *input = numbers[*input]);
            }
            is_needed
        });
        self.dequantised.clear();
    }

    /// Gives the scaling that the input took over, if it `may_scale`.
    pub(super) fn merge(&mut self, may_scale: bool) -> Vec<[f32; 2]> {
        let mut readers = vec![0; self.steps.len()];
        let mut feeds_int8 = vec![false; self.steps.len()];
        for step in &self.steps {
            for &input in &step.inputs {
                readers[input] += 1;
                feeds_int8[input] |= step.int8.is_some();
            }
        }
        let mut scaling = vec![];
        // The layer that now gives each one's output.
        let mut givers: Vec<usize> = (0..self.steps.len()).collect();
        for layer in 1..self.steps.len() {
            self.steps[layer].inputs.iter_mut().for_each(|input| *input = givers[*input]);
            let &[source] = &self[layer].inputs[..] else { continue };
            let may_reshape = scaling.len() <= 1 && self.input_could_be(self[layer].shape);
            // An int8 layer that only float layers read gives floats by itself.
            let may_give_floats = !feeds_int8[layer] && self.has_own_buffer(source, &readers);
            let (earlier, later) = self.steps.split_at_mut(layer);
            let (first, second) = (&mut earlier[source], &mut later[0]);
            let is_merged = readers[source] == 1
                && match source {
                    0 => into_input(first, second, may_reshape, may_scale.then_some(&mut scaling)),
                    _ if second.kind() == Kind::Dequantize => may_give_floats,
                    _ => into_weights(first, second) || into_activation(first, second),
                };
            if is_merged {
                givers[layer] = source;
                readers[source] = readers[layer];
                if !second.name.is_empty() {
                    first.name = std::mem::take(&mut second.name);
                }
            }
        }
        self.keep_only(givers[self.steps.len() - 1]);
        scaling
    }

    /// Whether no other layer reads the memory that this one's output is in. A reshape uses its input's.
    fn has_own_buffer(&self, layer: usize, readers: &[usize]) -> bool {
        let owner = self.before_reshapes(layer);
        owner > 0 && readers[owner] == 1
    }
}

fn into_input(input: &mut Step, next: &Step, may_reshape: bool, scaling: Option<&mut Vec<[f32; 2]>>) -> bool {
    match (next.kind(), scaling) {
        (_, Some(scaling)) if next.role == Role::Scale => {
            let pairs =
                next.part.weights.iter().zip(&next.part.biases).map(|(&scale, &offset)| [scale, offset]);
            *scaling = compose(scaling, &pairs.collect::<Vec<_>>());
        }
        (Kind::Quantize, _) if input.int8.is_none() => input.int8.clone_from(&next.int8),
        (Kind::Reshape { shape }, _) if may_reshape => input.shape = shape,
        _ => return false,
    }
    true
}

fn into_weights(first: &mut Step, scale: &Step) -> bool {
    let part = &mut first.part;
    if scale.role != Role::Scale || first.int8.is_some() || part.layer.activation != Activation::None {
        return false;
    }
    if !matches!(part.layer.kind.weights(), Weights::ByMap | Weights::ByTap) {
        return false;
    }
    let (scales, offsets) = (&scale.part.weights, &scale.part.biases);
    first.factors.push(scales.clone());
    for ((bias, scale), offset) in part.biases.iter_mut().zip(scales).zip(offsets) {
        *bias = *bias * scale + offset;
    }
    part.layer.bias |= offsets.iter().any(|&offset| offset != 0.0);
    true
}

/// In int8 the first layer still rounds to its own scale, so the bytes stay the same.
fn into_activation(first: &mut Step, second: &Step) -> bool {
    let layer = second.part.layer;
    let only_moves = first.inputs.is_empty()
        || matches!(
            first.kind(),
            Kind::Reshape { .. } | Kind::Dequantize | Kind::Softmax { .. } | Kind::Clip { .. }
        );
    let is_free = first.part.layer.activation == Activation::None && !only_moves;
    if layer.kind != Kind::Activation || !is_free {
        return false;
    }
    match (&mut first.int8, &second.int8) {
        (None, None) => {}
        (Some(own), Some(int8)) if !layer.activation.is_softmax() => own.output = int8.output,
        _ => return false,
    }
    first.part.layer.activation = layer.activation;
    first.part.layer.leak = layer.leak;
    true
}
