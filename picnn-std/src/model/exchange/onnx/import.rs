//! Goes through an ONNX graph, a node at a time.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::rc::Rc;

use picnn_core::Pictures;
use prost::Message;

use super::node::{Node, Value};
use super::{CLASSES, COLUMNS, PICTURES, constants, operators, proto};
use crate::model::exchange::flow::Channels;
use crate::model::exchange::graph::Graph;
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
        let file = proto::File::decode(bytes).map_err(|error| damaged(&error))?;
        let graph = file.graph.as_ref().ok_or_else(|| damaged(&"it has no graph"))?;
        let opset = file.opsets.iter().find(|opset| ["", "ai.onnx"].contains(&opset.domain.as_str()));
        let opset = opset.ok_or_else(|| damaged(&"it names no opset, or is cut short"))?.version;
        let mut problems: BTreeSet<_> = graph.nodes.iter().flat_map(operators::check).collect();
        problems.extend((opset < 7).then(|| format!("opset {opset}, which is older than 7")));
        let ends = ends(graph);
        problems.extend(ends.as_ref().err().cloned());
        refuse(problems)?;
        let (input, dims) = ends.map_err(unsupported)?;
        let import = Import { file: &file, graph, opset, folder, input, dims };
        // Nothing says where the input has its channels, but only one of the two ways fits the operators.
        let is_colours = |size: Option<&usize>| matches!(size, Some(1 | 3));
        let is_ours = file.properties.iter().any(|entry| entry.key == CLASSES);
        let last = !is_ours && is_colours(import.dims.last()) && !is_colours(import.dims.get(1));
        let [likely, other] =
            if last { [Channels::Last, Channels::First] } else { [Channels::First, Channels::Last] };
        import
            .run(likely)
            .or_else(|first| {
                import.run(other).map_err(|second| if second.0 > first.0 { second } else { first })
            })
            .map_err(|(_, error)| error)
    }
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
        ));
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
        _ => Err(format!("an input whose axis {axis} has no fixed size")),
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
    /// A failure comes with the number of nodes that were understood.
    fn run(&self, channels: Channels) -> Result<Model, (usize, Error)> {
        let (mut graph, input) =
            Graph::new(&self.dims, channels).map_err(|problem| (0, unsupported(problem)))?;
        let mut values = Values::new(self.graph);
        values.insert(self.input, Value::Flow(input)).map_err(|problem| (0, unsupported(problem)))?;
        for tensor in &self.graph.initializers {
            let read =
                constants::read(tensor, self.folder).and_then(|value| values.insert(&tensor.name, value));
            read.map_err(|problem| (0, unsupported(format!("{:?}: {problem}", tensor.name))))?;
        }
        for (index, proto) in self.graph.nodes.iter().enumerate() {
            let named =
                |problem| (index, unsupported(format!("{} {:?} with {problem}", proto.operator, proto.name)));
            self.convert(proto, &mut graph, &mut values).map_err(named)?;
        }
        let finish = || match values.get(&self.graph.outputs[0].name).map_err(unsupported)?.as_deref() {
            Some(Value::Flow(output)) => {
                self.read_names(&mut graph)?;
                graph.finish(output)
            }
            _ => Err(unsupported("an output that does not depend on the input".into())),
        };
        finish().map_err(|error| (usize::MAX, error))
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
                    .ok_or_else(|| format!("the input {name:?}, which nothing makes"))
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
