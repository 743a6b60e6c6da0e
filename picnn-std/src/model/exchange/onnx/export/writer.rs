//! A graph that is being written: its nodes, its constants, and the names of their tensors.

use std::collections::BTreeSet;

use super::layout::usual_dims;
use super::proto::{self, Attribute};
use crate::memory::copy_of;
use crate::{Result, Shape};

const INPUT: &str = "input";

/// A tensor of the graph.
#[derive(Clone)]
pub struct Value {
    pub name: String,
    /// Its axes after the batch's.
    pub dims: Vec<usize>,
    /// The shape that picnn gives it.
    pub shape: Shape,
    /// Whether it is made of constants alone. Its first axis then has a length of 1, whatever the batch's is.
    pub is_constant: bool,
}

pub struct Writer {
    graph: proto::Graph,
    /// The layers' names, which no other tensor may take.
    reserved: BTreeSet<String>,
    taken: BTreeSet<String>,
}

pub fn float(name: &str, value: f32) -> Attribute {
    Attribute { name: name.into(), float: Some(value), kind: proto::A_FLOAT, ..Default::default() }
}

pub fn int(name: &str, value: usize) -> Attribute {
    Attribute { name: name.into(), int: Some(value as i64), kind: proto::AN_INT, ..Default::default() }
}

pub fn ints(name: &str, values: &[usize]) -> Attribute {
    Attribute { name: name.into(), ints: signed(values), kind: proto::SOME_INTS, ..Default::default() }
}

pub fn text(name: &str, value: &str) -> Attribute {
    Attribute { name: name.into(), text: value.into(), kind: proto::A_TEXT, ..Default::default() }
}

fn signed(values: &[usize]) -> Vec<i64> {
    values.iter().map(|&value| value as i64).collect()
}

fn port(name: String, dims: &[usize]) -> proto::Port {
    let batch = proto::Dimension { size: None, name: Some("batch".into()) };
    let sides = signed(dims).into_iter().map(|size| proto::Dimension { size: Some(size), name: None });
    let shape = proto::Shape { dims: [batch].into_iter().chain(sides).collect() };
    let tensor = proto::TensorType { element: proto::FLOAT, shape: Some(shape) };
    proto::Port { name, kind: Some(proto::Type { tensor: Some(tensor) }) }
}

impl Writer {
    /// An empty graph, and its input.
    pub fn new<'a>(shape: Shape, names: impl Iterator<Item = &'a String>) -> (Self, Value) {
        let input = Value { name: INPUT.into(), dims: usual_dims(shape), shape, is_constant: false };
        let inputs = vec![port(INPUT.into(), &input.dims)];
        let graph = proto::Graph { name: "picnn".into(), inputs, ..Default::default() };
        // An empty name stands for an input that is left out.
        let taken = [INPUT.into(), String::new()].into();
        (Self { graph, reserved: names.cloned().collect(), taken }, input)
    }

    fn new_name(&mut self, mut name: String) -> String {
        while self.reserved.contains(&name) || !self.taken.insert(name.clone()) {
            name.push('_');
        }
        name
    }

    pub fn constant(&mut self, data_type: i32, dims: &[usize], raw: Vec<u8>) -> String {
        let name = self.new_name(format!("constant{}", self.graph.initializers.len()));
        let tensor = proto::Tensor {
            dims: signed(dims),
            data_type,
            name: name.clone(),
            raw: raw.into(),
            ..Default::default()
        };
        self.graph.initializers.push(tensor);
        name
    }

    pub fn floats(&mut self, dims: &[usize], values: &[f32]) -> Result<String> {
        Ok(self.constant(proto::FLOAT, dims, copy_of(bytemuck::cast_slice(values))?))
    }

    pub fn number(&mut self, value: f32) -> String {
        self.constant(proto::FLOAT, &[], value.to_le_bytes().into())
    }

    pub fn signed_list(&mut self, values: &[i64]) -> String {
        self.constant(
            proto::INT64,
            &[values.len()],
            values.iter().flat_map(|value| value.to_le_bytes()).collect(),
        )
    }

    pub fn list(&mut self, values: &[usize]) -> String {
        self.signed_list(&signed(values))
    }

    /// Adds a node, and gives the name of its output.
    pub fn push(&mut self, operator: &str, inputs: Vec<String>, attributes: Vec<Attribute>) -> String {
        let name = self.new_name(format!("{}{}", operator.to_lowercase(), self.graph.nodes.len()));
        self.graph.nodes.push(proto::Node {
            inputs,
            outputs: vec![name.clone()],
            name: name.clone(),
            operator: operator.into(),
            attributes,
            domain: String::new(),
        });
        name
    }

    /// A node on `x` and `others`. Its output is taken to be of the same shape as `x`.
    pub fn node(
        &mut self,
        operator: &str,
        x: &Value,
        others: &[String],
        attributes: Vec<Attribute>,
    ) -> Value {
        let inputs = [std::slice::from_ref(&x.name), others].concat();
        Value { name: self.push(operator, inputs, attributes), ..x.clone() }
    }

    /// A list of the batch size that `x` has, then `dims`.
    pub fn with_batch(&mut self, x: &str, dims: &[usize]) -> String {
        let batch = self.push("Shape", vec![x.into()], vec![int("end", 1)]);
        let dims = self.list(dims);
        self.push("Concat", vec![batch, dims], vec![int("axis", 0)])
    }

    /// `x` with a copy for each sample, if it is a constant.
    pub fn for_each_sample(&mut self, x: Value) -> Value {
        if !x.is_constant {
            return x;
        }
        let dims = self.with_batch(INPUT, &x.dims);
        Value { is_constant: false, ..self.node("Expand", &x, &[dims], vec![]) }
    }

    /// `x` under a layer's `name`, if there is one and it is free.
    pub fn name(&mut self, x: Value, name: Option<&String>) -> Value {
        match name.filter(|&name| self.taken.insert(name.clone())) {
            Some(name) => self.copy_as(&x, name.clone()),
            None => x,
        }
    }

    fn copy_as(&mut self, x: &Value, name: String) -> Value {
        self.graph.nodes.push(proto::Node {
            inputs: vec![x.name.clone()],
            outputs: vec![name.clone()],
            operator: "Identity".into(),
            ..Default::default()
        });
        Value { name, ..x.clone() }
    }

    /// Makes `x` an output of the graph. It is called `usual` unless it has a layer's name.
    pub fn output(&mut self, mut x: Value, usual: &str) {
        let is_listed = self.graph.outputs.iter().any(|port| port.name == x.name);
        if is_listed || x.name == INPUT || !self.reserved.contains(&x.name) {
            let name = self.new_name(usual.into());
            x = self.copy_as(&x, name);
        }
        self.graph.outputs.push(port(x.name, &x.dims));
    }

    pub fn finish(mut self) -> proto::Graph {
        super::tidy::drop_unused(&mut self.graph);
        super::tidy::drop_copies(&mut self.graph);
        self.graph
    }
}
