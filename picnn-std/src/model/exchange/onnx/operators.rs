//! The operators that picnn has, and the layers that they become.

use std::path::Path;

use super::node::{Node, Value};
use super::{constants, proto, shapes, windows};
use crate::memory::{collect, copy_of, zeros};
use crate::model::exchange::flow::Flow;
use crate::model::exchange::graph::Graph;
use crate::model::exchange::tensor::{Tensor, axis, size};
use crate::model::exchange::{Problem, require};
use crate::model::parts::Part;
use crate::{Activation, Kind, Layer};

/// Each operator, then its attributes. One with `=` may have only that value.
const KNOWN: &[&str] = &[
    "Add",
    "Atan",
    "AveragePool auto_pad ceil_mode count_include_pad dilations=1 kernel_shape pads strides",
    "BatchNormalization epsilon momentum spatial=1 training_mode=0",
    "Cast round_mode saturate to",
    "Clip max min",
    "Concat axis",
    "Constant value value_float value_floats value_int value_ints",
    "ConstantOfShape value",
    "Conv auto_pad dilations group kernel_shape pads strides",
    "Div",
    "Dropout ratio seed",
    "Flatten axis",
    "Gather axis=0",
    "Gemm alpha beta transA=0 transB",
    "GlobalAveragePool",
    "GlobalMaxPool",
    "Identity",
    "LeakyRelu alpha",
    "LogSoftmax axis",
    "MatMul",
    "MaxPool auto_pad ceil_mode dilations=1 kernel_shape pads storage_order strides",
    "Mul",
    "Pad mode=constant pads value",
    "ReduceMax axes keepdims noop_with_empty_axes=0",
    "ReduceMean axes keepdims noop_with_empty_axes=0",
    "Relu",
    "Reshape allowzero",
    "Shape end start",
    "Sigmoid",
    "Slice axes ends starts",
    "Softmax axis",
    "Squeeze axes",
    "Sub",
    "Sum",
    "Tanh",
    "Transpose perm",
    "Unsqueeze axes",
];

/// What is plainly unsupported about a node, whatever its inputs.
pub fn check(node: &proto::Node) -> Vec<Problem> {
    let entry =
        KNOWN.iter().map(|entry| entry.split(' ')).find(|entry| entry.clone().next() == Some(&node.operator));
    let (Some(entry), "" | "ai.onnx") = (entry, node.domain.as_str()) else {
        return vec![[node.domain.as_str(), node.operator.as_str()].join(".").trim_start_matches('.').into()];
    };
    let check = |attribute: &proto::Attribute| {
        let rule = entry
            .clone()
            .skip(1)
            .map(|rule| rule.split_once('=').unwrap_or((rule, "")))
            .find(|(name, _)| *name == attribute.name);
        let mut values: Vec<_> = attribute.ints.iter().chain(&attribute.int).map(i64::to_string).collect();
        values.extend(
            (!attribute.text.is_empty()).then(|| String::from_utf8_lossy(&attribute.text).into_owned()),
        );
        let allowed =
            rule.is_some_and(|(_, only)| only.is_empty() || values.iter().all(|value| value == only));
        (!allowed)
            .then(|| format!("{} with {} = {}", node.operator, attribute.name, values.join(", ")).into())
    };
    node.attributes.iter().filter_map(check).collect()
}

pub fn convert(node: &Node, graph: &mut Graph, folder: Option<&Path>) -> Result<Value, Problem> {
    let operator = node.proto.operator.as_str();
    let computed = node.inputs.iter().flatten().any(|input| matches!(**input, Value::Flow(_)));
    let flow = match operator {
        "Constant" => return constant(node, folder),
        "Conv" => windows::conv(node, graph)?,
        "MaxPool" | "AveragePool" => windows::pool(node, graph)?,
        "Pad" => windows::pad(node)?,
        "GlobalAveragePool" | "GlobalMaxPool" | "ReduceMean" | "ReduceMax" => reduce(node, graph)?,
        "Gemm" | "MatMul" => dense(node, graph)?,
        "BatchNormalization" => batch_norm(node, graph)?,
        "Add" | "Sum" | "Sub" | "Mul" | "Div" if computed => arithmetic(node, graph)?,
        "Concat" if computed => {
            let same = node.proto.inputs.iter().all(|input| *input == node.proto.inputs[0])
                && node.int("axis", 0) == 1;
            require(same, "computed inputs")?;
            graph.spread(node.flow(0)?, node.inputs.len())?
        }
        "Relu" | "LeakyRelu" | "Clip" | "Tanh" | "Sigmoid" | "Atan" | "Softmax" | "LogSoftmax" => {
            graph.activate(node.flow(0)?, activation(node)?)?
        }
        "Dropout" if node.optional(2).is_some() && *node.whole(2)?.values != [0] => {
            return Err("training_mode".into());
        }
        _ => return shapes::convert(node),
    };
    Ok(Value::Flow(flow))
}

fn constant(node: &Node, folder: Option<&Path>) -> Result<Value, Problem> {
    let attribute = node.proto.attributes.first().ok_or("no value")?;
    Ok(match attribute.name.as_str() {
        "value_float" => Value::Real(Tensor::new(vec![], vec![attribute.float.unwrap_or(0.0)])?),
        "value_floats" => Value::Real(Tensor::list(copy_of(&attribute.floats)?)),
        "value_int" => Value::Whole(Tensor::new(vec![], vec![attribute.int.unwrap_or(0)])?),
        "value_ints" => Value::Whole(Tensor::list(copy_of(&attribute.ints)?)),
        _ => constants::read(attribute.tensor.as_ref().ok_or("no value")?, folder)?,
    })
}

fn activation(node: &Node) -> Result<Layer, Problem> {
    let (mut layer, dims) = (Layer::new(Kind::Activation), node.input(0)?.dims());
    layer.activation = match node.proto.operator.as_str() {
        "Relu" => Activation::Relu,
        "Tanh" => Activation::Tanh,
        "Sigmoid" => Activation::Sigmoid,
        "Atan" => Activation::Arctan,
        "LeakyRelu" if node.float("alpha", 0.01) == 0.0 => Activation::Relu,
        "LeakyRelu" => {
            layer.leak = node.float("alpha", 0.01);
            Activation::LeakyRelu
        }
        "Clip" => match (node.number("min", 1, f32::MIN)?, node.number("max", 2, f32::MAX)?) {
            (0.0, 6.0) => Activation::Relu6,
            (0.0, f32::MAX..) => Activation::Relu,
            (..=f32::MIN, f32::MAX..) => Activation::None,
            (min, max) => return Err(format!("min = {min:e} and max = {max:e}").into()),
        },
        softmax => {
            // Before opset 13 it covers all the axes from this one on.
            let first = axis(node.int("axis", if node.opset < 13 { 1 } else { -1 }), dims.len())?;
            let covered = if node.opset < 13 { size(&dims[first..]) } else { dims[first] };
            require(
                first > 0 && covered == size(dims),
                format_args!("axis = {first}, which is not all of a sample's values"),
            )?;
            if softmax == "Softmax" { Activation::Softmax } else { Activation::LogSoftmax }
        }
    };
    Ok(layer)
}

fn reduce(node: &Node, graph: &mut Graph) -> Result<Flow, Problem> {
    let (flow, operator) = (node.flow(0)?, &node.proto.operator);
    let rank = flow.places.dims.len();
    let axes = match node.list("axes", 1)? {
        _ if operator.starts_with("Global") => (2..rank).collect(),
        Some(axes @ [_, ..]) => axes.iter().map(|&one| axis(one, rank)).collect::<Result<Vec<_>, _>>()?,
        _ => (0..rank).collect(),
    };
    graph.reduce(flow, &axes, node.int("keepdims", 1) != 0, operator.contains("Max"))
}

fn dense(node: &Node, graph: &mut Graph) -> Result<Flow, Problem> {
    let by_unit = node.real(1)?.transposed(if node.int("transB", 0) == 0 { &[1, 0] } else { &[0, 1] })?;
    let units = by_unit.dims[0];
    let times = |tensor: Tensor<f32>, name| {
        let factor = node.float(name, 1.0);
        let mut values = tensor.into_values()?;
        values.iter_mut().for_each(|value| *value *= factor);
        Ok::<_, Problem>(values)
    };
    require(size(&by_unit.dims) > 0, "no weights")?;
    let biases = if node.optional(2).is_some() {
        times(node.real(2)?.broadcast(&[1, units])?, "beta")?
    } else {
        zeros(units)?
    };
    let layer = Layer { bias: node.optional(2).is_some(), ..Layer::dense(units) };
    graph.dense(node.flow(0)?, Part::new(layer, times(by_unit, "alpha")?, biases))
}

fn batch_norm(node: &Node, graph: &mut Graph) -> Result<Flow, Problem> {
    // Before opset 14 it is further outputs, used or not, that ask for the batch's own statistics.
    require(node.proto.outputs.iter().skip(1).all(String::is_empty), "the outputs of training mode")?;
    let flow = &graph.flatten(node.flow(0)?)?;
    let list = |index: usize| {
        let (list, mut dims) = (node.real(index)?.clone(), vec![1; flow.places.dims.len().max(2) - 1]);
        dims[0] = list.values.len();
        require(dims[0] == graph.channels(flow), "statistics that are not one for each map")?;
        graph.by_channel(flow, &list.reshaped(dims)?)
    };
    let lists = [list(1)?, list(2)?, list(3)?, list(4)?];
    graph.batch_norm(flow, node.float("epsilon", 1e-5), lists)
}

fn arithmetic(node: &Node, graph: &mut Graph) -> Result<Flow, Problem> {
    require(node.inputs.len() == 2, "other than two inputs")?;
    let (flow, constant, rule): (_, _, fn(f32) -> [f32; 2]) =
        match (node.proto.operator.as_str(), node.input(0)?, node.input(1)?) {
            ("Add" | "Sum", Value::Flow(first), Value::Flow(second)) => {
                return graph.add(first, second, Activation::None);
            }
            ("Add" | "Sum", Value::Flow(flow), Value::Real(c))
            | ("Add" | "Sum", Value::Real(c), Value::Flow(flow)) => (flow, c, |c| [1.0, c]),
            ("Mul", Value::Flow(flow), Value::Real(c)) | ("Mul", Value::Real(c), Value::Flow(flow)) => {
                (flow, c, |c| [c, 0.0])
            }
            ("Sub", Value::Flow(flow), Value::Real(c)) => (flow, c, |c| [1.0, -c]),
            ("Sub", Value::Real(c), Value::Flow(flow)) => (flow, c, |c| [-1.0, c]),
            ("Div", Value::Flow(flow), Value::Real(c)) => (flow, c, |c| [1.0 / c, 0.0]),
            _ => return Err("a computed second input".into()),
        };
    let pairs = collect(graph.channels(flow), graph.by_channel(flow, constant)?.into_iter().map(rule))?;
    graph.scale(flow, &pairs, Activation::None)
}
