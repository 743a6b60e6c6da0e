//! TensorFlow Lite, in.

mod dilation;
mod operators;
mod schema;
mod tensors;

use std::collections::HashMap;

use self::operators::Operator;
use self::schema::{Table, model, operator, subgraph};
use self::tensors::Tensors;
use super::graph::Graph;
use super::layout::{Layout, Stopped, first_that_fits};

use super::{Problem, refuse, require, unsupported};
use crate::{Error, Model, Result};

/// More operators than this could not become a network anyway.
const MOST_OPERATORS: usize = 4096;

impl Model {
    /// Reads a TensorFlow Lite model. An int8 one stays int8.
    pub fn from_tflite(bytes: &[u8]) -> Result<Self> {
        let file = File::read(bytes).map_err(|problem| match problem {
            Problem::Unsupported(why) => {
                Error::Text(format!("not a TensorFlow Lite model, or a damaged one: {why}"))
            }
            Problem::Failed(error) => error,
        })?;
        let mut problems: Vec<_> = file.operators.iter().filter_map(Operator::check).collect();
        let (inputs, outputs) = (file.inputs.len(), file.outputs.len());
        problems.extend((inputs != 1 || outputs != 1).then(|| {
            format!("{inputs} inputs and {outputs} outputs, where there must be one of each").into()
        }));
        refuse(problems)?;
        let dims = file.tensors.dims(file.inputs[0]).map_err(unsupported)?;
        first_that_fits(&Layout::in_order(&dims), |layout| {
            let mut after = 0;
            file.convert(&dims, layout, &mut after).map_err(|problem| Stopped { after, problem })
        })
    }
}

struct File<'a> {
    tensors: Tensors<'a>,
    operators: Vec<Operator<'a>>,
    inputs: Vec<i32>,
    outputs: Vec<i32>,
}

/// Weights that were made smaller pass through a DEQUANTIZE. Their readers get them as they are stored.
fn skip_widening(operators: &mut Vec<Operator>, tensors: &Tensors) {
    let widens = |operator: &mut Operator| {
        let is_constant = |index| tensors.bytes(index).is_ok_and(|bytes| !bytes.is_empty());
        operator.name == "DEQUANTIZE" && matches!(operator.inputs[..], [only] if is_constant(only))
    };
    let stored: HashMap<_, _> =
        operators.extract_if(.., widens).map(|operator| (operator.output, operator.inputs[0])).collect();
    for input in operators.iter_mut().flat_map(|operator| &mut operator.inputs) {
        *input = *stored.get(input).unwrap_or(input);
    }
}

impl<'a> File<'a> {
    fn read(bytes: &'a [u8]) -> Result<Self, Problem> {
        let root = Table::root(bytes)?;
        let version = root.or(model::VERSION, 0_u32)?;
        require(version == 3, format_args!("its schema has version {version}, not 3"))?;
        let (main, codes) = (
            *root.tables(model::SUBGRAPHS)?.first().ok_or("it has no graph")?,
            root.tables(model::OPERATOR_CODES)?,
        );
        let (operators, tensors) = (
            main.tables(subgraph::OPERATORS)?,
            Tensors::new(bytes, main.tables(subgraph::TENSORS)?, root.tables(model::BUFFERS)?),
        );
        require(
            operators.len() <= MOST_OPERATORS,
            format_args!("it has more than {MOST_OPERATORS} operators"),
        )?;
        let read = |table: &Table<'a>| {
            let name = schema::operator_name(
                codes.get(table.or(operator::CODE, 0_u32)? as usize).ok_or("an operator has no code")?,
            )?;
            let (inputs, outputs) =
                (table.list::<i32>(operator::INPUTS)?, table.list::<i32>(operator::OUTPUTS)?);
            require(inputs.len() <= 256, "an operator has too many inputs")?;
            Ok(Operator {
                name,
                inputs,
                output: outputs.first().copied().unwrap_or(-1),
                options: table.get(operator::OPTIONS)?,
                dilation: None,
            })
        };
        let mut operators = operators.iter().map(read).collect::<Result<_, Problem>>()?;
        skip_widening(&mut operators, &tensors);
        dilation::restore(&mut operators, &tensors);
        Ok(Self {
            tensors,
            operators,
            inputs: main.list(subgraph::INPUTS)?,
            outputs: main.list(subgraph::OUTPUTS)?,
        })
    }

    /// Counts the operators that are `understood`.
    fn convert(&self, dims: &[usize], layout: Layout, understood: &mut usize) -> Result<Model, Problem> {
        self.tensors.start_again();
        let mut readers = HashMap::<i32, usize>::new();
        let read = self
            .operators
            .iter()
            .filter(|operator| operator.name != "SHAPE")
            .flat_map(|operator| &operator.inputs);
        read.chain(&self.outputs).for_each(|&tensor| *readers.entry(tensor).or_default() += 1);
        let (mut graph, mut input) = Graph::new(dims, layout)?;
        // An int8 graph's input is that of the QUANTIZE which it starts with, if it does.
        let quantised = self
            .operators
            .iter()
            .find(|operator| operator.name == "QUANTIZE" && operator.inputs == self.inputs);
        graph.int8 = self
            .tensors
            .affine(quantised.map_or(self.inputs[0], |operator| operator.output))?
            .map(|affine| (affine, vec![]));
        input.alone = readers.get(&self.inputs[0]) == Some(&1);
        let (mut flows, mut held) = (HashMap::from([(self.inputs[0], input)]), 0);
        for operator in self.operators.iter().filter(|operator| !operator.only_makes_shapes()) {
            let output = operator.convert(&self.tensors, &flows, &mut graph, operator.inputs == self.inputs);
            let mut output =
                output.map_err(|problem| problem.after(format_args!("{} with", operator.name)))?;
            output.alone &= readers.get(&operator.output) == Some(&1);
            held += output.places.values.len();
            require(
                held <= picnn_core::MAX_VALUES,
                format_args!("more than {} values in all", picnn_core::MAX_VALUES),
            )?;
            flows.insert(operator.output, output);
            *understood += 1;
        }
        let output = flows.remove(&self.outputs[0]).ok_or("an output that does not depend on the input")?;
        graph.finish(&output)
    }
}
