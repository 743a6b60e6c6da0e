//! Decodes each operator's attributes.

use std::path::Path;

use super::node::Node;
use super::quantised::Types;
use super::{constants, proto};
use crate::Activation;
use crate::memory::copy_of;
use crate::model::exchange::graph::{Decoded, Graph, Id, ending_in, unknown};
use crate::model::exchange::op::{Binary, Blocks, Channels, Function, Number, Op, Over, PadMode, Reduction};
use crate::model::exchange::tensor::{Tensor, dimension};
use crate::model::exchange::value::Value;
use crate::model::exchange::{Problem, require};

impl Node<'_> {
    /// Its output, if it only states a constant or says how one is quantised.
    pub fn constant(
        &self,
        graph: &Graph,
        types: &mut Types,
        folder: Option<&Path>,
    ) -> Result<Option<Value>, Problem> {
        if self.operator != "Constant" {
            return self.quantised_constant(graph, types);
        }
        let attribute = self.proto.attributes.first().ok_or("no value")?;
        Ok(Some(match attribute.name.as_str() {
            "value_float" => attribute.float.unwrap_or(0.0).into(),
            "value_floats" => Value::Real(Tensor::list(copy_of(&attribute.floats)?)),
            "value_int" => Value::Whole(Tensor::scalar(attribute.int.unwrap_or(0))),
            "value_ints" => Value::Whole(Tensor::list(copy_of(&attribute.ints)?)),
            name => {
                let tensor = attribute.tensor.as_ref().ok_or_else(|| format!("a {name:.100}"))?;
                types.note(self.output, tensor.data_type);
                constants::read(tensor, folder)?
            }
        }))
    }

    pub fn decode(&self, graph: &mut Graph) -> Result<Decoded, Problem> {
        if let Some(last) = self.steps(graph)? {
            return Ok(ending_in(last));
        }
        let x = self.optional(0);
        let op = match self.operator {
            "Conv" => self.conv()?,
            "ConvTranspose" => return self.conv_transpose(graph),
            "MaxPool" => self.pool(true)?,
            "AveragePool" => self.pool(false)?,
            "Resize" | "Upsample" => return self.resize(graph),
            "MatMul" => Op::MatMul { transposed: [false; 2] },
            "Gemm" => return self.gemm(graph),
            "BatchNormalization" => {
                self.only("spatial", 1)?;
                self.only("training_mode", 0)?;
                // Before opset 14 it is further outputs, used or not, that ask for the batch's own statistics.
                require(
                    self.proto.outputs[1..].iter().all(String::is_empty),
                    "the outputs of training mode",
                )?;
                Op::BatchNorm { epsilon: self.float("epsilon", 1e-5) }
            }
            "InstanceNormalization" => Op::InstanceNorm { epsilon: self.float("epsilon", 1e-5) },
            "LayerNormalization" => {
                Op::LayerNorm { from_axis: self.int("axis", -1), epsilon: self.float("epsilon", 1e-5) }
            }

            "Relu" => Op::Activate(Activation::Relu),
            "LeakyRelu" => Op::LeakyRelu(self.float("alpha", 0.01)),
            "PRelu" => Op::PRelu,
            "Clip" => {
                return Ok((Op::Clip, vec![x, self.number("min", 1, graph), self.number("max", 2, graph)]));
            }
            "Tanh" => Op::Activate(Activation::Tanh),
            "Sigmoid" => Op::Activate(Activation::Sigmoid),
            "Atan" => Op::Activate(Activation::Arctan),
            "HardSigmoid" => Op::Activate(Activation::HardSigmoid),
            "HardSwish" => Op::Activate(Activation::HardSwish),
            "Elu" => Op::Activate(Activation::Elu),
            "Gelu" => Op::Activate(Activation::Gelu),
            "Softplus" => Op::Activate(Activation::Softplus),
            "Exp" => Op::Activate(Activation::Exp),
            "Log" => Op::Activate(Activation::Log),
            "Abs" => Op::Activate(Activation::Abs),
            "Sqrt" => Op::Activate(Activation::Sqrt),
            "Erf" => Op::Function(Function::Erf),
            "Floor" => Op::Function(Function::Floor),
            "Ceil" => Op::Function(Function::Ceil),
            "Round" => Op::Function(Function::Round),
            "Sin" => Op::Function(Function::Sin),
            "Cos" => Op::Function(Function::Cos),
            "Softmax" | "LogSoftmax" => {
                Op::Softmax { over: self.softmax_axes(self.opset), is_log: self.operator == "LogSoftmax" }
            }

            "Add" => Op::Binary(Binary::Add),
            "Sub" => Op::Binary(Binary::Subtract),
            "Mul" => Op::Binary(Binary::Multiply),
            "Div" => Op::Binary(Binary::Divide),
            "Pow" => Op::Binary(Binary::Power),
            "Mod" => self.only("fmod", 0).map(|()| Op::Binary(Binary::Modulo))?,
            "Equal" => Op::Binary(Binary::Equal),
            "Less" => Op::Binary(Binary::Less),
            "Greater" => Op::Binary(Binary::Greater),
            "Where" => Op::Select,

            "GlobalAveragePool" => {
                Op::Reduce { reduction: Reduction::Mean, usual: Over::From(2), keeps_axes: true }
            }
            "GlobalMaxPool" => {
                Op::Reduce { reduction: Reduction::Max, usual: Over::From(2), keeps_axes: true }
            }
            "ReduceMean" => return self.reduce(Reduction::Mean, self.input(0)?, graph),
            "ReduceSum" => return self.reduce(Reduction::Sum, self.input(0)?, graph),
            "ReduceMax" => return self.reduce(Reduction::Max, self.input(0)?, graph),
            "ReduceMin" => return self.reduce(Reduction::Min, self.input(0)?, graph),
            "ReduceProd" => return self.reduce(Reduction::Product, self.input(0)?, graph),
            "ArgMax" | "ArgMin" => {
                self.only("select_last_index", 0)?;
                let x = if self.operator == "ArgMin" { Some(graph.negate(self.input(0)?)) } else { x };
                let axis = graph.constant(&[self.int("axis", 0)][..]);
                return Ok((Op::ArgMax { keeps_axis: self.int("keepdims", 1) != 0 }, vec![x, Some(axis)]));
            }

            "Identity" => Op::Identity,
            "Dropout" => {
                require(
                    self.optional(2).is_none() || self.given(2, graph)?.number()? == 0.0,
                    "training_mode",
                )?;
                return Ok((Op::Identity, vec![x]));
            }
            "Reshape" => Op::Reshape { zero_copies: self.int("allowzero", 0) == 0 },
            "Flatten" => Op::Flatten(self.int("axis", 1)),
            "Squeeze" => return Ok((Op::Squeeze, vec![x, self.list("axes", 1, graph)])),
            "Unsqueeze" => return Ok((Op::Unsqueeze, vec![x, self.list("axes", 1, graph)])),
            "Transpose" => return Ok((Op::Transpose, vec![x, self.list("perm", 1, graph)])),
            "Concat" => Op::Concat(self.int("axis", 0)),
            "Split" => {
                self.only("num_outputs", self.proto.outputs.len() as i64)?;
                let axis = graph.constant(&[self.int("axis", 0)][..]);
                return Ok((Op::Split, vec![x, Some(axis), self.list("split", 1, graph)]));
            }
            "Slice" => {
                let [starts, ends, axes] = [("starts", 1), ("ends", 2), ("axes", 3)]
                    .map(|(name, index)| self.list(name, index, graph));
                return Ok((Op::Slice, vec![x, starts, ends, axes, self.optional(4)]));
            }
            "Gather" => Op::Gather(self.int("axis", 0)),
            "GatherND" => self.only("batch_dims", 0).map(|()| Op::GatherNd)?,
            "Tile" => Op::Tile,
            "Expand" => Op::Expand,
            "Pad" => return self.pad(graph),
            "DepthToSpace" => Op::DepthToSpace(self.blocks()?),
            "SpaceToDepth" => Op::SpaceToDepth(self.blocks()?),

            "Cast" => match self.int("to", 0) as i32 {
                proto::FLOAT | proto::DOUBLE => Op::Cast(Number::Real),
                proto::INT32 | proto::INT64 => Op::Cast(Number::Whole),
                proto::BOOL => Op::Cast(Number::Truth),
                to => return Err(format!("to = {to}").into()),
            },
            "ConstantOfShape" => {
                let given = self.attribute("value").and_then(|attribute| attribute.tensor.as_ref());
                let filling =
                    graph.constant(given.map_or(Ok(0.0.into()), |tensor| constants::read(tensor, None))?);
                let number = graph.apply(Op::Squeeze, &[filling]);
                return Ok((Op::Expand, vec![Some(number), x]));
            }
            "Shape" => {
                let dims = graph.apply(Op::Shape, &[self.input(0)?]);
                let [start, end] =
                    [self.int("start", 0), self.int("end", i64::MAX)].map(|end| graph.constant(&[end][..]));
                return Ok((Op::Slice, vec![Some(dims), Some(start), Some(end)]));
            }
            "Range" => Op::Range,
            _ => return Err(unknown()),
        };
        Ok((op, self.inputs.clone()))
    }

    /// The last step of an operator that is made of simpler ones.
    fn steps(&self, graph: &mut Graph) -> Result<Option<Id>, Problem> {
        let Some(x) = self.optional(0) else { return Ok(None) };
        Ok(Some(match self.operator {
            "Sum" => graph.chain(Binary::Add, &self.inputs)?,
            "Max" => graph.chain(Binary::Maximum, &self.inputs)?,
            "Min" => graph.chain(Binary::Minimum, &self.inputs)?,
            "Mean" => {
                let sum = graph.chain(Binary::Add, &self.inputs)?;
                graph.with_number(Binary::Divide, sum, self.inputs.len() as f32)
            }
            "Neg" => graph.negate(x),
            "Not" => graph.with_number(Binary::Equal, x, 0.0),
            "Reciprocal" => graph.with_number(Binary::Power, x, -1.0),
            "HardSigmoid" if [self.float("alpha", 0.2), self.float("beta", 0.5)] != [1.0 / 6.0, 0.5] => {
                let sloped = graph.with_number(Binary::Multiply, x, self.float("alpha", 0.2));
                let raised = graph.with_number(Binary::Add, sloped, self.float("beta", 0.5));
                graph.clip(raised, [0.0, 1.0])
            }
            "Swish" => {
                let logit = graph.with_number(Binary::Multiply, x, self.float("alpha", 1.0));
                let gate = graph.activate(Activation::Sigmoid, logit);
                graph.binary(Binary::Multiply, x, gate)
            }
            "Mish" => {
                let soft = graph.activate(Activation::Softplus, x);
                let gate = graph.activate(Activation::Tanh, soft);
                graph.binary(Binary::Multiply, x, gate)
            }
            "Softsign" => {
                let size = graph.activate(Activation::Abs, x);
                let divisor = graph.with_number(Binary::Add, size, 1.0);
                graph.binary(Binary::Divide, x, divisor)
            }
            "Gelu" if self.choice("approximate", &[("none", false), ("tanh", true)])? => graph.tanh_gelu(x),
            "Elu" if self.float("alpha", 1.0) != 1.0 => scaled_elu(graph, x, self.float("alpha", 1.0)),
            "Selu" => {
                let elu = scaled_elu(graph, x, self.float("alpha", 1.673_263_2));
                graph.with_number(Binary::Multiply, elu, self.float("gamma", 1.050_701))
            }
            "LpNormalization" => {
                self.only("p", 2)?;
                graph.unit_length(x, self.int("axis", -1), f32::MIN_POSITIVE)
            }
            "ReduceL2" | "ReduceSumSquare" => {
                let squares = graph.binary(Binary::Multiply, x, x);
                let (op, inputs) = self.reduce(Reduction::Sum, squares, graph)?;
                let sum = graph.edge("");
                graph.add(op, inputs, vec![sum]);
                if self.operator == "ReduceL2" { graph.activate(Activation::Sqrt, sum) } else { sum }
            }
            "Size" => {
                let dims = graph.apply(Op::Shape, &[x]);
                graph.apply(
                    Op::Reduce { reduction: Reduction::Product, usual: Over::From(0), keeps_axes: false },
                    &[dims],
                )
            }
            _ => return Ok(None),
        }))
    }

    pub fn softmax_axes(&self, opset: i64) -> Over {
        if opset < 13 { Over::From(self.int("axis", 1)) } else { Over::Axis(self.int("axis", -1)) }
    }

    fn gemm(&self, graph: &mut Graph) -> Result<Decoded, Problem> {
        let transposed = [self.int("transA", 0) != 0, self.int("transB", 0) != 0];
        let [alpha, beta] = [self.float("alpha", 1.0), self.float("beta", 1.0)];
        let factors = [self.input(0)?, self.input(1)?];
        // A list of biases goes into the layer itself, which can then be int8.
        let units = self
            .given(1, graph)
            .ok()
            .and_then(|weights| weights.dims().get(usize::from(!transposed[1])).copied());
        let is_list = self.optional(2).is_none()
            || self
                .given(2, graph)
                .is_ok_and(|biases| Some(biases.dims()) == units.as_ref().map(std::slice::from_ref));
        if [alpha, beta] == [1.0, 1.0] && is_list {
            return Ok((Op::MatMul { transposed }, self.inputs.clone()));
        }
        let product = graph.apply(Op::MatMul { transposed }, &factors);
        let product = graph.with_number(Binary::Multiply, product, alpha);
        let Some(biases) = self.optional(2) else { return Ok(ending_in(product)) };
        let biases = graph.with_number(Binary::Multiply, biases, beta);
        Ok(ending_in(graph.binary(Binary::Add, product, biases)))
    }

    fn reduce(&self, reduction: Reduction, x: Id, graph: &mut Graph) -> Result<Decoded, Problem> {
        let axes = self.list("axes", 1, graph);
        let has_axes = axes
            .and_then(|id| graph.edges[id].constant.as_ref())
            .is_some_and(|axes| !axes.dims().contains(&0));
        require(self.int("noop_with_empty_axes", 0) == 0 || has_axes, "noop_with_empty_axes")?;
        let keeps_axes = self.int("keepdims", 1) != 0;
        Ok((Op::Reduce { reduction, usual: Over::From(0), keeps_axes }, vec![Some(x), axes]))
    }

    fn pad(&self, graph: &mut Graph) -> Result<Decoded, Problem> {
        let modes = [
            ("constant", PadMode::Constant),
            ("edge", PadMode::Edge),
            ("reflect", PadMode::Reflect),
            ("wrap", PadMode::Wrap),
        ];
        let op = Op::Pad { mode: self.choice("mode", &modes)?, in_pairs: false };
        Ok((
            op,
            vec![
                self.optional(0),
                self.list("pads", 1, graph),
                self.number("value", 2, graph),
                self.optional(3),
            ],
        ))
    }

    fn blocks(&self) -> Result<Blocks, Problem> {
        let by_map = self.choice("mode", &[("DCR", false), ("CRD", true)])?;
        Ok(Blocks { channels: Channels::First, side: dimension(self.int("blocksize", 0))?, by_map })
    }
}

/// An ELU whose part below zero is `alpha` times the usual.
fn scaled_elu(graph: &mut Graph, x: Id, alpha: f32) -> Id {
    let elu = graph.activate(Activation::Elu, x);
    let alpha = graph.constant(alpha);
    graph.apply(Op::PRelu, &[elu, alpha])
}
