//! What an operator does to its output besides: it may give the bytes another scale, and it may clamp them.

use picnn_core::Affine;

use super::decode::clip;
use super::operator::Operator;
use super::schema::{ActivationFunctionType, BuiltinOptionsRef, TensorType};
use crate::model::exchange::graph::{Decoded, Graph};
use crate::model::exchange::op::{Binary, Op};
use crate::model::exchange::{Problem, require};

impl Operator<'_, '_> {
    /// An operator that only moves or pools bytes does not rescale them, even if its output has another scale.
    pub fn in_output_scale(&self, (op, mut inputs): Decoded, graph: &mut Graph) -> Result<Decoded, Problem> {
        let Some(Some(x)) = inputs.first_mut().filter(|_| keeps_bytes(&op)) else { return Ok((op, inputs)) };
        let place = self.inputs.iter().position(|input| *input == Some(*x)).unwrap_or(0);
        let input = self.table.inputs()?.and_then(|inputs| inputs.get(place)).unwrap_or(-1);
        match [input, self.output].map(|index| self.tensors.affine(index).ok().flatten()) {
            [Some(from), Some(to)] if from != to && self.tensors.are_floats => {
                let scaled = graph.with_number(Binary::Multiply, *x, to.scale / from.scale);
                *x = graph.with_number(Binary::Add, scaled, to.scale * (from.zero - to.zero) as f32);
            }
            [Some(from), Some(to)] if from != to => {
                *x = graph.apply(Op::Reinterpret, &[*x]);
                graph.edges[*x].scale = Some(to);
            }
            _ => {}
        }
        Ok((op, inputs))
    }

    fn fused_activation(&self) -> Result<ActivationFunctionType, Problem> {
        // The options of some operators are newer than the schema, and have no activation.
        Ok(match self.table.builtin_options().ok().flatten() {
            Some(BuiltinOptionsRef::Conv2DOptions(options)) => options.fused_activation_function()?,
            Some(BuiltinOptionsRef::DepthwiseConv2DOptions(options)) => {
                options.fused_activation_function()?
            }
            Some(BuiltinOptionsRef::TransposeConvOptions(options)) => options.fused_activation_function()?,
            Some(BuiltinOptionsRef::Pool2DOptions(options)) => options.fused_activation_function()?,
            Some(BuiltinOptionsRef::FullyConnectedOptions(options)) => options.fused_activation_function()?,
            Some(BuiltinOptionsRef::ConcatenationOptions(options)) => options.fused_activation_function()?,
            Some(BuiltinOptionsRef::AddOptions(options)) => options.fused_activation_function()?,
            Some(BuiltinOptionsRef::SubOptions(options)) => options.fused_activation_function()?,
            Some(BuiltinOptionsRef::MulOptions(options)) => options.fused_activation_function()?,
            Some(BuiltinOptionsRef::DivOptions(options)) => options.fused_activation_function()?,
            Some(BuiltinOptionsRef::L2NormOptions(options)) => options.fused_activation_function()?,
            _ => ActivationFunctionType::NONE,
        })
    }

    /// The operator, then its fused activation. Where floats stand in for its output's bytes, they are also held
    /// to the range of those, since that range may be all that is left of an activation.
    pub fn clamped(&self, (op, inputs): Decoded, graph: &mut Graph) -> Result<Decoded, Problem> {
        let [mut low, mut high] = match self.fused_activation()? {
            ActivationFunctionType::NONE => [f32::MIN, f32::MAX],
            ActivationFunctionType::RELU => [0.0, f32::MAX],
            ActivationFunctionType::RELU6 => [0.0, 6.0],
            ActivationFunctionType::RELU_N1_TO_1 => [-1.0, 1.0],
            other => return Err(format!("the fused activation {other:?}").into()),
        };
        let affine = self.tensors.affine(self.output).ok().flatten();
        let has_weights = matches!(op, Op::Conv(..) | Op::ConvTranspose { .. } | Op::Dense { .. });
        if has_weights && affine.is_none() {
            // LiteRT reads these as int8, whatever their type says.
            let weights = self.table.inputs()?.and_then(|inputs| inputs.get(1)).unwrap_or(-1);
            require(self.tensors.table(weights)?.type_()? != TensorType::UINT8, "uint8 weights on floats")?;
        }
        let rescales = has_weights || matches!(op, Op::Binary(_) | Op::Concat(_) | Op::Identity | Op::PRelu);
        if let Some(affine) = affine.filter(|_| self.tensors.are_floats && rescales) {
            let [least, most] = range(affine);
            low = low.max(least);
            high = high.min(most);
        }
        if [low, high] == [f32::MIN, f32::MAX] {
            return Ok((op, inputs));
        }
        let sums = graph.edge("");
        graph.edges[sums].scale = affine.filter(|_| !self.tensors.are_floats);
        graph.add(op, inputs, vec![sums]);
        Ok(clip(graph, sums, [low, high]))
    }
}

fn keeps_bytes(op: &Op) -> bool {
    let reshapes = matches!(op, Op::Reshape { .. } | Op::Squeeze | Op::Unsqueeze | Op::Transpose);
    let cuts = matches!(
        op,
        Op::Crop | Op::StridedSlice(_) | Op::Split | Op::Unstack(_) | Op::Gather(_) | Op::GatherNd
    );
    let spreads = matches!(op, Op::Pad { .. } | Op::Tile | Op::Expand | Op::Resize(_));
    let moves = matches!(op, Op::Reverse | Op::DepthToSpace(_) | Op::SpaceToDepth(_));
    reshapes || cuts || spreads || moves || matches!(op, Op::Pool { .. })
}

/// The least and the most that bytes stand for. A most that is within a step of a ReLU6's is taken for that.
fn range(affine: Affine) -> [f32; 2] {
    let [least, most] = [-128, 127].map(|byte| affine.scale * (byte - affine.zero) as f32);
    [least, if (most - 6.0).abs() < affine.scale { 6.0 } else { most }]
}
