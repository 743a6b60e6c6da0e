//! One node of an ONNX graph, with its inputs at hand.

use std::rc::Rc;

use super::proto;
use crate::model::exchange::flow::Flow;
use crate::model::exchange::tensor::Tensor;
use crate::model::exchange::{Problem, require};

/// What a name in the graph stands for.
#[derive(Clone)]
pub enum Value {
    Flow(Flow),
    Real(Tensor<f32>),
    Whole(Tensor<i64>),
}

impl Value {
    pub fn dims(&self) -> &[usize] {
        match self {
            Self::Flow(flow) => &flow.places.dims,
            Self::Real(tensor) => &tensor.dims,
            Self::Whole(tensor) => &tensor.dims,
        }
    }
}

pub struct Node<'a> {
    pub proto: &'a proto::Node,
    pub opset: i64,
    /// The batch size that the graph was exported with.
    pub batch: usize,
    /// `None` for an optional one that is left out.
    pub inputs: Vec<Option<Rc<Value>>>,
}

impl proto::Node {
    pub fn attribute(&self, name: &str) -> Option<&proto::Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }
}

impl Node<'_> {
    pub fn int(&self, name: &str, usual: i64) -> i64 {
        self.proto.attribute(name).map_or(usual, |attribute| attribute.int.unwrap_or(0))
    }

    pub fn float(&self, name: &str, usual: f32) -> f32 {
        self.proto.attribute(name).map_or(usual, |attribute| attribute.float.unwrap_or(0.0))
    }

    pub fn ints(&self, name: &str) -> Option<&[i64]> {
        self.proto.attribute(name).map(|attribute| &attribute.ints[..])
    }

    pub fn optional(&self, index: usize) -> Option<&Value> {
        self.inputs.get(index)?.as_deref()
    }

    pub fn input(&self, index: usize) -> Result<&Value, Problem> {
        self.optional(index).ok_or_else(|| format!("no input {index}").into())
    }

    pub fn flow(&self, index: usize) -> Result<&Flow, Problem> {
        match self.input(index)? {
            Value::Flow(flow) => Ok(flow),
            _ => Err(format!("a constant as input {index}").into()),
        }
    }

    pub fn real(&self, index: usize) -> Result<&Tensor<f32>, Problem> {
        match self.input(index)? {
            Value::Real(tensor) => Ok(tensor),
            _ => Err(format!("an input {index} that is not constant floats").into()),
        }
    }

    pub fn whole(&self, index: usize) -> Result<&Tensor<i64>, Problem> {
        match self.input(index)? {
            Value::Whole(tensor) => Ok(tensor),
            _ => Err(format!("an input {index} that is not constant whole numbers").into()),
        }
    }

    /// A list that older opsets have as an attribute, and newer ones as an input.
    pub fn list(&self, name: &str, index: usize) -> Result<Option<&[i64]>, Problem> {
        let input = self.optional(index).map(|_| self.short_list(index)).transpose()?;
        Ok(self.ints(name).or(input))
    }

    /// An input that has a number or two for each axis.
    pub fn short_list(&self, index: usize) -> Result<&[i64], Problem> {
        let list = &self.whole(index)?.values;
        require(list.len() <= 16, format_args!("an input {index} of {} numbers", list.len()))?;
        Ok(list)
    }

    /// The same for a number.
    pub fn number(&self, name: &str, index: usize, usual: f32) -> Result<f32, Problem> {
        let given = self.optional(index).map(|_| self.real(index)).transpose()?;
        Ok(given.and_then(|tensor| tensor.values.first().copied()).unwrap_or(self.float(name, usual)))
    }
}
