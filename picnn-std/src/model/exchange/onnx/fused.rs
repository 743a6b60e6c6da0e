//! ONNX Runtime's own quantised operators, in the domain `com.microsoft`. A scale and a zero follow each input.

use super::node::Node;
use super::quantised::Types;
use crate::Activation;
use crate::model::exchange::graph::{Decoded, Graph, Id, unknown};
use crate::model::exchange::op::{Binary, Op, Over, Reduction};
use crate::model::exchange::{Problem, require};

impl Node<'_> {
    pub fn decode_fused(
        &self,
        operator: &str,
        graph: &mut Graph,
        types: &mut Types,
    ) -> Result<Decoded, Problem> {
        // The places of the inputs, and of the output's scale.
        let unary = (vec![0], 3);
        let (op, (inputs, scale)) = match operator {
            "QGemm" => return self.fused_gemm(graph, types),
            "QLinearAdd" => (Op::Binary(Binary::Add), (vec![0, 3], 6)),
            "QLinearMul" => (Op::Binary(Binary::Multiply), (vec![0, 3], 6)),
            "QLinearConcat" => {
                (Op::Concat(self.int("axis", 0)), ((2..self.inputs.len()).step_by(3).collect(), 0))
            }
            "QLinearSigmoid" => (Op::Activate(Activation::Sigmoid), unary),
            "QLinearLeakyRelu" => (Op::LeakyRelu(self.float("alpha", 0.01)), unary),
            "QLinearSoftmax" => {
                (Op::Softmax { over: self.softmax_axes(self.int("opset", 13)), is_log: false }, unary)
            }
            "QLinearAveragePool" => (self.pool(false)?, unary),
            "QLinearGlobalAveragePool" => {
                (Op::Reduce { reduction: Reduction::Mean, usual: Over::From(2), keeps_axes: true }, unary)
            }
            _ => return Err(unknown()),
        };
        self.only("channels_last", 0)?;
        // Without a zero, the output's type would be unknown.
        self.input(scale + 1)?;
        self.gives_bytes(scale, graph, types)?;
        let inputs = inputs.into_iter().map(|index| self.operand(index, graph, types));
        Ok((op, inputs.collect::<Result<_, _>>()?))
    }

    fn fused_gemm(&self, graph: &mut Graph, types: &mut Types) -> Result<Decoded, Problem> {
        require(self.float("alpha", 1.0) == 1.0, "an alpha")?;
        let transposed = [self.int("transA", 0) != 0, self.int("transB", 0) != 0];
        self.gives_bytes(7, graph, types)?;
        let weights = self.weights(3, i64::from(!transposed[1]), graph, types)?;
        let inputs = vec![self.bytes(0, graph, types)?, Some(graph.constant(weights)), self.optional(6)];
        Ok((Op::MatMul { transposed }, inputs))
    }

    /// An input that may be computed or a constant.
    fn operand(&self, index: usize, graph: &mut Graph, types: &mut Types) -> Result<Option<Id>, Problem> {
        if self.given(index, graph).is_err() {
            return self.bytes(index, graph, types);
        }
        let constant = self.weights(index, 0, graph, types)?;
        Ok(Some(graph.constant(constant)))
    }
}
