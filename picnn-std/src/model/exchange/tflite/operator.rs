//! One operator of the file, and the steps by which it joins the graph.

use super::schema::{self, BuiltinOperator};
use super::tensors::Tensors;
use super::{code_of, list};
use crate::model::exchange::Problem;
use crate::model::exchange::graph::{Decoded, Graph, Id, unknown};
use crate::model::exchange::op::Op;

pub struct Operator<'a, 't> {
    pub table: schema::OperatorRef<'a>,
    pub tensors: &'t Tensors<'a>,
    pub inputs: Vec<Option<Id>>,
    /// Its first output's place in the file.
    pub output: i32,
}

impl<'a> Operator<'a, '_> {
    pub fn add(
        model: schema::ModelRef,
        table: schema::OperatorRef<'a>,
        tensors: &mut Tensors<'a>,
        graph: &mut Graph,
    ) -> Result<(), Problem> {
        let (code, name) = code_of(model, table)?;
        let find = |index: i32| (index >= 0).then(|| tensors.find(index, graph)).transpose();
        let inputs = list(table.inputs()?)?.into_iter().map(find).collect::<Result<Vec<_>, _>>()?;
        let outputs = list(table.outputs()?)?;
        let Some(&output) = outputs.first() else { return Ok(()) };
        // Sparse constants were filled in as they were read.
        if let (Some(BuiltinOperator::DENSIFY), &[Some(dense)]) = (code, &inputs[..]) {
            tensors.alias(output, dense);
            return Ok(());
        }
        let outputs = outputs.iter().map(|&index| tensors.make(index, graph)).collect::<Result<_, _>>()?;
        let operator = Operator { table, tensors, inputs, output };
        if name.ends_with("TFLite_Detection_PostProcess") {
            let what =
                "TFLite_Detection_PostProcess, which picks a detector's boxes: export the model without it";
            return Ok(graph.operator(what, &operator.inputs, outputs, |_| Err(unknown()))?);
        }
        Ok(graph.operator(&name, &operator.inputs, outputs, |graph| {
            let decoded = operator.decode(code.ok_or_else(unknown)?, graph)?;
            let decoded = operator.in_output_scale(decoded, graph)?;
            operator.clamped(decoded, graph)
        })?)
    }

    pub fn input(&self, index: usize) -> Result<Id, Problem> {
        self.inputs.get(index).copied().flatten().ok_or_else(|| format!("no input {index}").into())
    }

    /// `op` on these of its inputs.
    pub fn reading(&self, op: Op, indices: &[usize]) -> Decoded {
        (op, indices.iter().map(|&index| self.input(index).ok()).collect())
    }
}
