//! Goes through an ONNX graph, a node at a time.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::rc::Rc;

use picnn_core::Pictures;
use prost::Message;

use super::node::{Node, Value};
use super::{CLASSES, COLUMNS, PICTURES, constants, operators, proto};
use crate::memory::check_room;
use crate::model::exchange::graph::Graph;
use crate::model::exchange::layout::{Layout, Stopped, first_that_fits};
use crate::model::exchange::tensor::{dimension, size};
use crate::model::exchange::{Problem, refuse, require, unsupported};
use crate::{Error, Model, Result};

/// The most values that all of a graph's tensors may have together, so that a small file cannot claim much memory.
const MOST_IN_ALL: usize = 1 << 28;

impl Model {
    /// Reads an ONNX model whose weights are all inside it. [`Model::load`] also finds external ones.
    pub fn from_onnx(bytes: &[u8]) -> Result<Self> {
        Self::from_onnx_in(bytes, None)
    }

    pub(in crate::model) fn from_onnx_in(bytes: &[u8], folder: Option<&Path>) -> Result<Self> {
        let damaged =
            |why: &dyn std::fmt::Display| Error::Text(format!("not an ONNX model, or a damaged one: {why}"));
        // The decoder copies the weights, into lists that double as they grow.
        check_room(bytes.len().saturating_mul(3))?;
        let file = proto::File::decode(bytes).map_err(|error| damaged(&error))?;
        let graph = file.graph.as_ref().ok_or_else(|| damaged(&"it has no graph"))?;
        let opset = file.opsets.iter().find(|opset| ["", "ai.onnx"].contains(&opset.domain.as_str()));
        let opset = opset.ok_or_else(|| damaged(&"it names no opset, or is cut short"))?.version;
        let mut problems: Vec<_> = graph.nodes.iter().flat_map(operators::check).collect();
        problems.extend(require(opset >= 7, format_args!("opset {opset}, which is older than 7")).err());
        problems.extend(ends(graph).err());
        refuse(problems)?;
        let (input, dims) = ends(graph).map_err(unsupported)?;
        let is_ours = file.properties.iter().any(|entry| entry.key == CLASSES);
        let has_windows =
            graph.nodes.iter().any(|node| node.operator == "Conv" || node.operator.ends_with("Pool"));
        let layouts = if is_ours { vec![Layout::FIRST] } else { Layout::any(&dims, has_windows) };
        let import = Import { file: &file, graph, opset, folder, input, dims };
        first_that_fits(&layouts, |layout| import.run(layout))
    }
}

/// Whether some bytes are an ONNX file, though perhaps not one that picnn can run.
pub fn is_onnx(bytes: &[u8]) -> bool {
    proto::Outline::decode(bytes).is_ok_and(|file| file.ir_version > 0 && !file.opsets.is_empty())
}

/// The one input's name and dimensions.
fn ends(graph: &proto::Graph) -> Result<(&str, Vec<usize>), Problem> {
    let constants: BTreeSet<&str> =
        graph.initializers.iter().map(|constant| constant.name.as_str()).collect();
    let inputs: Vec<_> =
        graph.inputs.iter().filter(|input| !constants.contains(input.name.as_str())).collect();
    let ([input], [_]) = (&inputs[..], &graph.outputs[..]) else {
        return Err(format!(
            "{} inputs and {} outputs, where there must be one of each",
            inputs.len(),
            graph.outputs.len()
        )
        .into());
    };
    let tensor = input
        .kind
        .as_ref()
        .and_then(|kind| kind.tensor.as_ref())
        .filter(|tensor| tensor.element == proto::FLOAT);
    let dims = &tensor
        .and_then(|tensor| tensor.shape.as_ref())
        .ok_or("an input that is not a float tensor of known rank")?
        .dims;
    let size = |(axis, dim): (usize, &proto::Dimension)| match dim.size {
        Some(size @ 1..) => dimension(size),
        _ if axis == 0 => Ok(1),
        _ => Err(format!("an input whose axis {axis} has no fixed size").into()),
    };
    Ok((&input.name, dims.iter().enumerate().map(size).collect::<Result<_, _>>()?))
}

struct Import<'a> {
    file: &'a proto::File,
    graph: &'a proto::Graph,
    opset: i64,
    folder: Option<&'a Path>,
    input: &'a str,
    dims: Vec<usize>,
}

impl Import<'_> {
    fn run(&self, layout: Layout) -> Result<Model, Stopped> {
        let (mut graph, mut values) = self.start(layout).map_err(|problem| Stopped { after: 0, problem })?;
        for (after, proto) in self.graph.nodes.iter().enumerate() {
            self.convert(proto, &mut graph, &mut values).map_err(|problem| {
                let problem = problem.after(format_args!("{} {:?} with", proto.operator, proto.name));
                Stopped { after, problem }
            })?;
        }
        self.finish(graph, values).map_err(|problem| Stopped { after: usize::MAX, problem })
    }

    /// An empty graph, and the input and the constants that its nodes will read.
    fn start(&self, layout: Layout) -> Result<(Graph, Values<'_>), Problem> {
        let (graph, input) = Graph::new(&self.dims, layout)?;
        let mut values = Values::new(self.graph);
        values.insert(self.input, Value::Flow(input))?;
        for tensor in &self.graph.initializers {
            let read =
                constants::read(tensor, self.folder).and_then(|value| values.insert(&tensor.name, value));
            read.map_err(|problem| problem.after(format_args!("{:?}:", tensor.name)))?;
        }
        Ok((graph, values))
    }

    fn finish(&self, mut graph: Graph, values: Values) -> Result<Model, Problem> {
        let output = values.get(&self.graph.outputs[0].name)?;
        // The constants make room for θ.
        drop(values);
        let Some(Value::Flow(output)) = output.as_deref() else {
            return Err("an output that does not depend on the input".into());
        };
        self.read_names(&mut graph)?;
        graph.finish(output)
    }

    fn convert<'v>(
        &self,
        proto: &'v proto::Node,
        graph: &mut Graph,
        values: &mut Values<'v>,
    ) -> Result<(), Problem> {
        let inputs = proto.inputs.iter().map(|name| values.get(name)).collect::<Result<_, _>>()?;
        let output = operators::convert(
            &Node { proto, opset: self.opset, batch: self.dims[0], inputs },
            graph,
            self.folder,
        )?;
        let (name, others) = proto.outputs.split_first().ok_or("no output")?;
        require(
            others.iter().all(|other| !values.readers.contains_key(other.as_str())),
            "a second output that is used",
        )?;
        values.insert(name, output)
    }

    /// What picnn itself wrote beside the graph.
    fn read_names(&self, graph: &mut Graph) -> Result<()> {
        for proto::Entry { key, value } in &self.file.properties {
            let names = || {
                serde_json::from_str(value)
                    .map_err(|error| Error::Text(format!("the property {key}: {error}")))
            };
            match key.as_str() {
                CLASSES => (graph.labels.classes, graph.is_ours) = (names()?, true),
                COLUMNS => graph.labels.columns = names()?,
                PICTURES => {
                    graph.labels.pictures =
                        Pictures::ALL.into_iter().find(|kind| kind.name() == value).unwrap_or_default()
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// The tensors so far, by name.
struct Values<'a> {
    known: HashMap<&'a str, Rc<Value>>,
    /// How often each name's values are read.
    readers: HashMap<&'a str, usize>,
    held: usize,
}

impl<'a> Values<'a> {
    fn new(graph: &'a proto::Graph) -> Self {
        let read = graph.nodes.iter().filter(|node| node.operator != "Shape").flat_map(|node| &node.inputs);
        let mut readers = HashMap::new();
        for name in
            read.chain(graph.outputs.iter().map(|output| &output.name)).filter(|name| !name.is_empty())
        {
            *readers.entry(name.as_str()).or_default() += 1;
        }
        Self { known: HashMap::new(), readers, held: 0 }
    }

    fn get(&self, name: &str) -> Result<Option<Rc<Value>>, Problem> {
        (!name.is_empty())
            .then(|| {
                self.known
                    .get(name)
                    .cloned()
                    .ok_or_else(|| format!("the input {name:?}, which nothing makes").into())
            })
            .transpose()
    }

    fn insert(&mut self, name: &'a str, mut value: Value) -> Result<(), Problem> {
        if let Value::Flow(flow) = &mut value {
            flow.alone &= self.readers.get(name).is_none_or(|&readers| readers == 1);
        }
        self.held = self.held.saturating_add(size(value.dims()));
        self.known.insert(name, Rc::new(value));
        require(self.held <= MOST_IN_ALL, format_args!("more than {MOST_IN_ALL} values in all"))
    }
}
