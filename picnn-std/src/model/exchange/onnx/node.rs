//! One node of an ONNX graph, and its attributes.

use std::cell::RefCell;

use super::proto;
use crate::model::exchange::graph::{Graph, Id};
use crate::model::exchange::value::Value;
use crate::model::exchange::{Problem, require};

/// Attributes that change nothing in inference on floats.
const HARMLESS: [&str; 8] = [
    "cubic_coeff_a",
    "extrapolation_value",
    "momentum",
    "ratio",
    "round_mode",
    "saturate",
    "seed",
    "stash_type",
];

pub struct Node<'a> {
    pub proto: &'a proto::Node,
    /// With its domain, if that is not ONNX's own.
    pub operator: &'a str,
    pub opset: i64,
    /// `None` for an optional one that is left out.
    pub inputs: Vec<Option<Id>>,
    pub output: Id,
    /// The attributes that have been asked for. Any other might change the result, and is refused.
    read: RefCell<Vec<&'static str>>,
}

impl<'a> Node<'a> {
    pub fn new(
        proto: &'a proto::Node,
        operator: &'a str,
        opset: i64,
        inputs: Vec<Option<Id>>,
        output: Id,
    ) -> Self {
        Self { proto, operator, opset, inputs, output, read: RefCell::new(HARMLESS.into()) }
    }

    pub fn attribute(&self, name: &'static str) -> Option<&'a proto::Attribute> {
        self.read.borrow_mut().push(name);
        self.proto.attributes.iter().find(|attribute| attribute.name == name)
    }

    pub fn check_all_read(&self) -> Result<(), Problem> {
        let names = self.proto.attributes.iter().map(|attribute| attribute.name.as_str());
        let unread: Vec<_> = names.filter(|name| !self.read.borrow().contains(name)).collect();
        require(unread.is_empty(), format_args!("the attribute {}", unread.join(", ")))
    }

    pub fn int(&self, name: &'static str, usual: i64) -> i64 {
        self.attribute(name).map_or(usual, |attribute| attribute.int.unwrap_or(0))
    }

    /// Refuses any value but the usual one.
    pub fn only(&self, name: &'static str, usual: i64) -> Result<(), Problem> {
        let given = self.int(name, usual);
        require(given == usual, format_args!("{name} = {given}"))
    }

    pub fn float(&self, name: &'static str, usual: f32) -> f32 {
        self.attribute(name).map_or(usual, |attribute| attribute.float.unwrap_or(0.0))
    }

    pub fn ints(&self, name: &'static str) -> Option<&'a [i64]> {
        self.attribute(name).map(|attribute| &attribute.ints[..])
    }

    /// What a text stands for among some `choices`, of which the first is the usual one.
    pub fn choice<T: Copy>(&self, name: &'static str, choices: &[(&str, T)]) -> Result<T, Problem> {
        let text = self.attribute(name).map(|attribute| String::from_utf8_lossy(&attribute.text));
        let Some(text) = text.filter(|text| !text.is_empty()) else { return Ok(choices[0].1) };
        let found = choices.iter().find(|(known, _)| *known == text);
        found.map(|&(_, choice)| choice).ok_or_else(|| format!("{name} = {text:.100}").into())
    }

    pub fn optional(&self, index: usize) -> Option<Id> {
        self.inputs.get(index).copied().flatten()
    }

    pub fn input(&self, index: usize) -> Result<Id, Problem> {
        self.optional(index).ok_or_else(|| format!("no input {index}").into())
    }

    /// An input that the file has as a constant.
    pub fn given<'g>(&self, index: usize, graph: &'g Graph) -> Result<&'g Value, Problem> {
        let constant = graph.edges[self.input(index)?].constant.as_ref();
        constant.ok_or_else(|| format!("an input {index} that is not a plain constant").into())
    }

    /// A list that older opsets have as an attribute, and newer ones as an input.
    pub fn list(&self, name: &'static str, index: usize, graph: &mut Graph) -> Option<Id> {
        self.ints(name).map(|list| graph.constant(list)).or(self.optional(index))
    }

    /// The same for a number.
    pub fn number(&self, name: &'static str, index: usize, graph: &mut Graph) -> Option<Id> {
        self.attribute(name).map(|_| graph.constant(self.float(name, 0.0))).or(self.optional(index))
    }
}
