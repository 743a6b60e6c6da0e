//! ONNX's quantised forms. Its 8-bit tensors have no scale of their own: the operators around them say it.

use std::collections::HashMap;

use picnn_core::Affine;

use super::node::Node;
use super::{constants, proto};
use crate::memory::collect;
use crate::model::exchange::graph::{Decoded, Graph, Id, Sign};
use crate::model::exchange::op::Op;
use crate::model::exchange::stored::{Element, Stored};
use crate::model::exchange::tensor::{Tensor, axis, check_size, dimensions};
use crate::model::exchange::value::{Quantised, Value};
use crate::model::exchange::{Problem, require};

/// Operators that do the same to bytes as to the values that those stand for.
const KEEP_SCALE: [&str; 15] = [
    "DepthToSpace",
    "Expand",
    "Flatten",
    "Gather",
    "GlobalMaxPool",
    "Identity",
    "MaxPool",
    "Reshape",
    "Shape",
    "Slice",
    "SpaceToDepth",
    "Squeeze",
    "Tile",
    "Transpose",
    "Unsqueeze",
];

/// Which tensors are 8-bit.
#[derive(Default)]
pub struct Types {
    /// The data types of those, and of 32-bit constants.
    elements: HashMap<Id, i32>,
    /// The computed ones, with their scales. An input has none until an operator says it.
    computed: HashMap<Id, Option<Affine>>,
}

impl Types {
    pub fn note(&mut self, id: Id, element: i32) {
        if [proto::UINT8, proto::INT8, proto::INT32].contains(&element) {
            self.elements.insert(id, element);
        }
    }

    pub fn note_input(&mut self, id: Id, element: i32) {
        if element != proto::FLOAT {
            self.note(id, element);
            self.computed.insert(id, None);
        }
    }

    /// Gives the graph's computed int8 tensors their signs, once it has all its nodes.
    pub fn mark_signs(&self, graph: &mut Graph) {
        let readers = graph.readers();
        let mut is_quantised = vec![false; graph.edges.len()];
        for &id in self.computed.keys().filter(|&&id| self.of(Some(id)) == Some(proto::INT8)) {
            graph.edges[id].sign = Sign::Signed;
        }
        for node in &graph.nodes {
            let (&[Some(input)], &[output]) = (&node.inputs[..], &node.outputs[..]) else { continue };
            is_quantised[output] = node.origin.operator == "QuantizeLinear";
            let is_lone_pair = is_quantised[input] && readers[input] == 1 && readers[output] == 1;
            if node.origin.operator == "DequantizeLinear"
                && is_lone_pair
                && graph.edges[input].sign == Sign::Signed
            {
                graph.edges[input].sign = Sign::MadeUnsigned;
            }
        }
    }

    fn of(&self, id: Option<Id>) -> Option<i32> {
        self.elements.get(&id?).copied()
    }
}

/// What is taken from numbers of a type, since uint8 is held as int8.
fn shift(element: i32) -> i64 {
    if element == proto::UINT8 { 128 } else { 0 }
}

impl Node<'_> {
    /// The scales and zeros that are the inputs from `index` on, for numbers of this type.
    fn scales(&self, index: usize, element: i32, graph: &Graph) -> Result<(Vec<f32>, Vec<i32>), Problem> {
        let scales = self.given(index, graph)?.real()?.into_values()?;
        let zeros = match self.optional(index + 1) {
            Some(_) => self.given(index + 1, graph)?.decoded()?.whole()?.clone(),
            None => Tensor::scalar(0),
        };
        Ok((scales, zeros.map(|zero| zero.saturating_sub(shift(element)) as i32)?.into_values()?))
    }

    fn affine(&self, index: usize, element: i32, graph: &Graph) -> Result<Affine, Problem> {
        let (scales, zeros) = self.scales(index, element, graph)?;
        match (&scales[..], &zeros[..]) {
            (&[scale], &[zero @ -128..128]) if scale.is_normal() && scale > 0.0 => Ok(Affine { scale, zero }),
            _ => Err("computed values that have no one scale and zero".into()),
        }
    }

    /// The type of an output whose zero is the input at `index`.
    fn output_type(&self, index: usize, types: &Types) -> Result<i32, Problem> {
        let asked =
            Some(self.int("output_dtype", 0) as i32).filter(|&asked| asked != 0).unwrap_or(proto::UINT8);
        match self.optional(index).map_or(Some(asked), |zero| types.of(Some(zero))) {
            Some(element @ (proto::UINT8 | proto::INT8)) => Ok(element),
            _ => Err("an output that is not 8-bit".into()),
        }
    }

    /// Checks what the attributes of QuantizeLinear and DequantizeLinear share, and gives their axis.
    fn quantised_axis(&self) -> Result<i64, Problem> {
        self.only("block_size", 0)?;
        self.only("precision", 0)?;
        Ok(self.int("axis", 1))
    }

    /// A constant input with the scales and zeros that follow it.
    pub fn weights(&self, index: usize, along: i64, graph: &Graph, types: &Types) -> Result<Value, Problem> {
        let element = types.of(self.optional(index)).ok_or("constants that are neither 8-bit nor 32-bit")?;
        let stored = match self.given(index, graph)? {
            Value::Stored(stored) if stored.element.is_whole() => stored.clone(),
            other => Stored::of(other.whole()?.map(|value| (value - shift(element)) as i32)?, Element::I32)?,
        };
        let (scales, zeros) = self.scales(index + 1, element, graph)?;
        let axis = if scales.len() > 1 { axis(along, stored.dims.len())? } else { 0 };
        Quantised { stored, scales, zeros, axis }.checked()
    }

    /// Its output, if its input is a constant that it passes on, quantises or dequantises.
    pub fn quantised_constant(&self, graph: &Graph, types: &mut Types) -> Result<Option<Value>, Problem> {
        let Ok(x) = self.given(0, graph) else { return Ok(None) };
        let (value, element) = match self.operator {
            "Identity" => (x.clone(), types.of(self.optional(0))),
            "Cast" if let Value::Whole(whole) = x.decoded()? => match self.int("to", 0) as i32 {
                proto::UINT8 => (Value::Whole(whole.map(|value| (value as u8).into())?), Some(proto::UINT8)),
                proto::INT8 => (Value::Whole(whole.map(|value| (value as i8).into())?), Some(proto::INT8)),
                proto::INT32 => (x.clone(), Some(proto::INT32)),
                _ => return Ok(None),
            },
            // PyTorch writes a list of zero points so.
            "ConstantOfShape"
                if let Some(tensor) = self.attribute("value").and_then(|value| value.tensor.as_ref()) =>
            {
                let Ok(Value::Whole(filling)) =
                    constants::read(tensor, None).and_then(|value| value.decoded())
                else {
                    return Ok(None);
                };
                let dims = dimensions(x.list()?)?;
                check_size(&dims)?;
                (Value::Whole(filling.reshaped(vec![])?.broadcast(&dims)?), Some(tensor.data_type))
            }
            "DequantizeLinear" => (self.weights(0, self.quantised_axis()?, graph, types)?, None),
            "QuantizeLinear" => {
                let element = self.output_type(2, types)?;
                (self.quantised_bytes(&x.real()?, element, graph)?, Some(element))
            }
            _ => return Ok(None),
        };
        types.note(self.output, element.unwrap_or(proto::FLOAT));
        Ok(Some(value))
    }

    fn quantised_bytes(&self, real: &Tensor<f32>, element: i32, graph: &Graph) -> Result<Value, Problem> {
        let (scales, zeros) = self.scales(1, element, graph)?;
        let along = self.quantised_axis()?;
        let axis = if scales.len() > 1 { axis(along, real.dims.len())? } else { 0 };
        let stored = Stored::of(real.map(|_| 0_i8)?, Element::I8)?;
        let Value::Quantised(rule) = Quantised { stored, scales, zeros, axis }.checked()? else {
            return Err("scales that do not fit their tensor".into());
        };
        let bytes = real.values.iter().enumerate().map(|(index, &value)| {
            let Affine { scale, zero } = rule.affine_at(index);
            let byte = ((value / scale).round_ties_even() as i32).saturating_add(zero).clamp(-128, 127);
            i64::from(byte) + shift(element)
        });
        Tensor::new(real.dims.clone(), collect(real.values.len(), bytes)?).map(Value::Whole)
    }

    /// Checks that a computed input has the scale that follows it, or gives that to the graph's input.
    pub fn bytes(&self, index: usize, graph: &mut Graph, types: &mut Types) -> Result<Option<Id>, Problem> {
        let id = self.input(index)?;
        let element = types.of(Some(id)).ok_or("an input that is not 8-bit")?;
        let affine = self.affine(index + 1, element, graph)?;
        let own = types.computed.get_mut(&id).ok_or("a constant where a computed input must be")?;
        require(
            own.is_some() || id == graph.input.id,
            "an 8-bit input that was moved before it had a scale",
        )?;
        require(*own.get_or_insert(affine) == affine, "another scale than its input was quantised in")?;
        graph.edges[id].scale = Some(affine);
        Ok(Some(id))
    }

    /// Gives its output the scale and zero that are the inputs from `index` on.
    pub fn gives_bytes(&self, index: usize, graph: &mut Graph, types: &mut Types) -> Result<(), Problem> {
        let element = self.output_type(index + 1, types)?;
        let affine = self.affine(index, element, graph)?;
        graph.edges[self.output].scale = Some(affine);
        types.note(self.output, element);
        types.computed.insert(self.output, Some(affine));
        Ok(())
    }

    /// `None` for an operator that is decoded as it is for floats.
    pub fn decode_quantised(&self, graph: &mut Graph, types: &mut Types) -> Result<Option<Decoded>, Problem> {
        let decoded = match self.operator {
            "QuantizeLinear" => {
                self.quantised_axis()?;
                self.gives_bytes(1, graph, types)?;
                (Op::Identity, vec![self.optional(0)])
            }
            // Its output stays int8 until an operator needs floats.
            "DequantizeLinear" => {
                self.quantised_axis()?;
                self.only("output_dtype", 0)?;
                (Op::Identity, vec![self.bytes(0, graph, types)?])
            }
            "QLinearConv" | "QLinearMatMul" => {
                self.gives_bytes(6, graph, types)?;
                let is_conv = self.operator == "QLinearConv";
                let weights = self.weights(3, if is_conv { 0 } else { -1 }, graph, types)?;
                let op = if is_conv { self.conv()? } else { Op::MatMul { transposed: [false; 2] } };
                (op, vec![self.bytes(0, graph, types)?, Some(graph.constant(weights)), self.optional(8)])
            }
            operator if let Some(operator) = operator.strip_prefix("com.microsoft.") => {
                self.decode_fused(operator, graph, types)?
            }
            _ => return self.pass_bytes(types),
        };
        Ok(Some(decoded))
    }

    /// Follows a computed 8-bit input through an operator, or refuses one that would compute with its bytes.
    fn pass_bytes(&self, types: &mut Types) -> Result<Option<Decoded>, Problem> {
        let mut inputs = self.inputs.iter().flatten();
        let Some((id, affine)) = inputs.find_map(|id| Some((*id, *types.computed.get(id)?))) else {
            return Ok(None);
        };
        let element = types.of(Some(id)).unwrap_or(0);
        let cast = (self.operator == "Cast").then(|| self.int("to", 0) as i32);
        if cast == Some(proto::FLOAT) && affine.is_none() {
            return Ok(None);
        }
        let keeps_scale = KEEP_SCALE.contains(&self.operator) || cast == Some(element);
        require(keeps_scale && self.optional(0) == Some(id), "8-bit integers")?;
        if self.operator != "Shape" {
            types.note(self.output, element);
            types.computed.insert(self.output, affine);
        }
        Ok(cast.map(|_| (Op::Identity, vec![Some(id)])))
    }
}
