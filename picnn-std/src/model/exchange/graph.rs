//! A model as its file describes it: tensors, and the operators that make them.

use picnn_core::Affine;

use super::op::{Binary, Op, Over, Reduction};
use super::tensor::{Tensor, size};
use super::value::Value;
use super::{Problem, require};
use crate::Activation;

/// More than this could not become a network anyway.
pub const MOST_TENSORS: usize = 1 << 17;

/// The most inputs, or outputs, of one operator.
pub const MOST_PORTS: usize = 256;

/// Some converters join the names of all that they fused.
const LONGEST_NAME: usize = 1024;

/// A tensor's place in its graph's list.
pub type Id = usize;

#[derive(Default)]
pub struct Edge {
    /// Empty for one that a reader added.
    pub name: String,
    pub constant: Option<Value>,
    /// What its bytes stand for, if it is computed and 8-bit.
    pub scale: Option<Affine>,
    pub sign: Sign,
    /// Its shape, if the file gives that. It lets a refusal go on past an operator that picnn lacks.
    pub dims: Option<Vec<usize>>,
}

/// The type that ONNX Runtime gives an 8-bit tensor on x86-64.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Sign {
    #[default]
    Unsigned,
    Signed,
    /// The file has int8, but one operator alone reads it, and is given uint8.
    MadeUnsigned,
}

pub struct Node {
    pub op: Op,
    pub origin: Origin,
    /// `None` for an optional one that is left out.
    pub inputs: Vec<Option<Id>>,
    pub outputs: Vec<Id>,
}

/// The operator of the file that a node is, or is a step of.
#[derive(Clone, Default)]
pub struct Origin {
    pub operator: String,
    /// Its first output.
    pub output: Option<Id>,
}

/// The node that gives an operator's outputs.
pub type Decoded = (Op, Vec<Option<Id>>);

/// The problem of an operator that picnn lacks altogether.
pub fn unknown() -> Problem {
    "".into()
}

/// For an operator whose last step has been added already.
pub fn ending_in(last: Id) -> Decoded {
    (Op::Identity, vec![Some(last)])
}

/// The one input.
#[derive(Default)]
pub struct Input {
    pub id: Id,
    /// With the batch's first. 0 stands for a size that the file does not give.
    pub dims: Vec<usize>,
    /// The axes that may have any size.
    pub open: Vec<usize>,
    pub is_whole: bool,
}

/// What is usual for the axes of a file's input and outputs.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Convention {
    #[default]
    ChannelsLast,
    ChannelsFirst,
    /// picnn wrote it, and put the channels of all its maps first.
    Ours,
}

#[derive(Default)]
pub struct Graph {
    pub edges: Vec<Edge>,
    /// Each comes after those that it reads.
    pub nodes: Vec<Node>,
    pub input: Input,
    pub outputs: Vec<Id>,
    pub convention: Convention,
    /// Whether its 8-bit operators become float layers that round as ONNX Runtime does, and not int8 ones.
    pub is_simulated: bool,
    /// The places among the outputs of those that picnn wrote with their axes in its own order.
    pub outputs_as_stored: Vec<usize>,
    /// What is wrong with the file as a whole.
    pub problems: Vec<String>,
    /// The operator that is being decoded, for the nodes that are added.
    origin: Origin,
    /// The values of its constants. Many tensors may share one buffer of a small file.
    held: usize,
}

impl Graph {
    pub fn edge(&mut self, name: &str) -> Id {
        let name = name[..name.floor_char_boundary(LONGEST_NAME)].into();
        self.edges.push(Edge { name, ..Edge::default() });
        self.edges.len() - 1
    }

    /// Refuses a file that asks for more than any network could use.
    pub fn check_size(&self) -> Result<(), Problem> {
        require(self.edges.len() <= MOST_TENSORS, format_args!("more than {MOST_TENSORS} tensors"))?;
        require(self.nodes.len() <= MOST_TENSORS, format_args!("more than {MOST_TENSORS} operators"))?;
        let most = picnn_core::MAX_VALUES;
        require(self.held <= most, format_args!("constants of more than {most} values in all"))
    }

    /// Gives a tensor its values, or else makes it refuse whatever needs it.
    pub fn define(&mut self, id: Id, constant: Result<Value, Problem>) -> crate::Result<()> {
        match constant {
            Ok(constant) => {
                self.held = self.held.saturating_add(size(constant.dims()));
                self.edges[id].constant = Some(constant);
            }
            Err(problem) => {
                self.origin = Origin { operator: String::new(), output: Some(id) };
                self.add(Op::Unsupported(problem.into_words()?), vec![], vec![id]);
            }
        }
        Ok(())
    }

    pub fn constant(&mut self, constant: impl Into<Value>) -> Id {
        let constant = constant.into();
        self.held = self.held.saturating_add(size(constant.dims()));
        self.edges.push(Edge { constant: Some(constant), ..Edge::default() });
        self.edges.len() - 1
    }

    /// Adds an operator of the file. If it cannot be decoded, it refuses whatever needs it.
    pub fn operator(
        &mut self,
        name: &str,
        inputs: &[Option<Id>],
        outputs: Vec<Id>,
        decode: impl FnOnce(&mut Self) -> Result<Decoded, Problem>,
    ) -> crate::Result<()> {
        let operator = name[..name.floor_char_boundary(LONGEST_NAME)].to_owned();
        self.origin = Origin { operator, output: outputs.first().copied() };
        let (op, inputs) = match decode(self) {
            Ok(decoded) => decoded,
            Err(problem) => {
                let name = &self.origin.operator;
                let what = problem.into_words()?;
                let what = if what.is_empty() { name.clone() } else { format!("{name} with {what}") };
                (Op::Unsupported(what), inputs.into())
            }
        };
        self.add(op, inputs, outputs);
        Ok(())
    }

    pub fn add(&mut self, op: Op, inputs: Vec<Option<Id>>, outputs: Vec<Id>) {
        self.nodes.push(Node { op, origin: self.origin.clone(), inputs, outputs });
    }

    /// Adds a step of an operator that is made of several, and gives its output.
    pub fn apply(&mut self, op: Op, inputs: &[Id]) -> Id {
        let output = self.edge("");
        self.add(op, inputs.iter().copied().map(Some).collect(), vec![output]);
        output
    }

    pub fn binary(&mut self, binary: Binary, a: Id, b: Id) -> Id {
        self.apply(Op::Binary(binary), &[a, b])
    }

    pub fn with_number(&mut self, binary: Binary, x: Id, number: f32) -> Id {
        let number = self.constant(number);
        self.binary(binary, x, number)
    }

    /// It keeps integers whole.
    pub fn negate(&mut self, x: Id) -> Id {
        let minus_one = self.constant(Value::Whole(Tensor::scalar(-1)));
        self.binary(Binary::Multiply, x, minus_one)
    }

    pub fn activate(&mut self, activation: Activation, x: Id) -> Id {
        self.apply(Op::Activate(activation), &[x])
    }

    pub fn clip(&mut self, x: Id, limits: [f32; 2]) -> Id {
        let [low, high] = limits.map(|limit| self.constant(limit));
        self.apply(Op::Clip, &[x, low, high])
    }

    /// All of `inputs`, taken two at a time.
    pub fn chain(&mut self, binary: Binary, inputs: &[Option<Id>]) -> Result<Id, Problem> {
        let inputs = inputs.iter().flatten().copied();
        Ok(inputs.reduce(|a, b| self.binary(binary, a, b)).ok_or("no inputs")?)
    }

    /// GELU as it is approximated with tanh.
    pub fn tanh_gelu(&mut self, x: Id) -> Id {
        // (1 + tanh z) / 2 is sigmoid(2z), and z is √(2/π) (x + 0.044715 x³).
        let factor = (8.0 / std::f32::consts::PI).sqrt();
        let square = self.binary(Binary::Multiply, x, x);
        let slope = self.with_number(Binary::Multiply, square, 0.044715 * factor);
        let slope = self.with_number(Binary::Add, slope, factor);
        let logit = self.binary(Binary::Multiply, x, slope);
        let gate = self.activate(Activation::Sigmoid, logit);
        self.binary(Binary::Multiply, x, gate)
    }

    /// `x` over its Euclidean length along an axis, or over `least` if that is more.
    pub fn unit_length(&mut self, x: Id, axis: i64, least: f32) -> Id {
        let squares = self.binary(Binary::Multiply, x, x);
        let sum = Op::Reduce { reduction: Reduction::Sum, usual: Over::Axis(axis), keeps_axes: true };
        let sum = self.apply(sum, &[squares]);
        let length = self.activate(Activation::Sqrt, sum);
        let length = self.clip(length, [least, f32::INFINITY]);
        self.binary(Binary::Divide, x, length)
    }

    /// How many nodes read each tensor's values. An output counts as one more.
    pub fn readers(&self) -> Vec<usize> {
        let mut readers = vec![0; self.edges.len()];
        let nodes = self.nodes.iter().filter(|node| !matches!(node.op, Op::Shape));
        for &id in nodes.flat_map(|node| node.inputs.iter().flatten()).chain(&self.outputs) {
            readers[id] += 1;
        }
        readers
    }
}
