//! Reads an ONNX file into a graph.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use bytes::Bytes;
use prost::Message;

use super::node::Node;
use super::quantised::Types;
use super::{constants, properties, proto};
use crate::buffer::Buffer;
use crate::memory::check_room;
use crate::model::Import;
use crate::model::exchange::graph::{Convention, Graph, Id, Input, MOST_PORTS};
use crate::model::exchange::tensor::dimension;
use crate::model::exchange::{Problem, require, unsupported};
use crate::{Error, Model, Result};

impl Model {
    /// Reads an ONNX model whose weights are all inside it. [`Model::load`] also finds external ones.
    pub fn from_onnx(bytes: &[u8]) -> Result<Self> {
        Import::new().read_onnx(bytes)
    }
}

impl Import {
    /// Reads the contents of an ONNX file whose weights are all inside it.
    pub fn read_onnx(&self, bytes: &[u8]) -> Result<Model> {
        self.read_onnx_in(Buffer::copy_of(bytes)?, None)
    }

    pub(in crate::model) fn read_onnx_in(&self, bytes: Buffer<u8>, folder: Option<&Path>) -> Result<Model> {
        let damaged =
            |why: &dyn std::fmt::Display| Error::Text(format!("not an ONNX model, or a damaged one: {why}"));
        // The decoder copies weights that are not raw bytes, into lists that double as they grow.
        check_room(bytes.len().saturating_mul(3))?;
        let file = proto::File::decode(Bytes::from_owner(bytes)).map_err(|error| damaged(&error))?;
        let source = file.graph.as_ref().ok_or_else(|| damaged(&"it has no graph"))?;
        let opset = file.opsets.iter().find(|opset| is_standard(&opset.domain));
        let opset = opset.ok_or_else(|| damaged(&"it names no opset, or is cut short"))?.version;
        let metadata = properties::read(&file.properties)?;
        let mut graph = Reader::new(source, opset, folder).read().map_err(unsupported)?;
        graph.convention = if metadata.ours.is_some() { Convention::Ours } else { Convention::ChannelsFirst };
        let is_quantised = graph.edges.iter().any(|edge| edge.scale.is_some());
        graph.is_simulated = is_quantised && !self.int8 && metadata.ours.is_none();
        graph.outputs_as_stored = properties::outputs_as_stored(&file.properties)?;
        drop(file);
        self.convert(graph, metadata)
    }
}

/// Whether some bytes are an ONNX file, though perhaps not one that picnn can run.
pub fn is_onnx(bytes: &[u8]) -> bool {
    proto::Outline::decode(bytes).is_ok_and(|file| file.ir_version > 0 && !file.opsets.is_empty())
}

fn is_standard(domain: &str) -> bool {
    ["", "ai.onnx"].contains(&domain)
}

struct Reader<'a> {
    source: &'a proto::Graph,
    opset: i64,
    folder: Option<&'a Path>,
    graph: Graph,
    ids: HashMap<&'a str, Id>,
    types: Types,
}

impl proto::Port {
    fn tensor(&self) -> Option<&proto::TensorType> {
        self.kind.as_ref()?.tensor.as_ref()
    }

    /// With 0 for a size that it leaves open.
    fn dims(&self) -> Option<Vec<usize>> {
        let side = |dim: &proto::Dimension| dim.size.and_then(|size| dimension(size).ok()).unwrap_or(0);
        Some(self.tensor()?.shape.as_ref()?.dims.iter().map(side).collect())
    }
}

impl<'a> Reader<'a> {
    fn new(source: &'a proto::Graph, opset: i64, folder: Option<&'a Path>) -> Self {
        Self { source, opset, folder, graph: Graph::default(), ids: HashMap::new(), types: Types::default() }
    }

    fn read(mut self) -> Result<Graph, Problem> {
        if self.opset < 7 {
            self.graph.problems.push(format!("opset {}, which is older than 7", self.opset));
        }
        for tensor in &self.source.initializers {
            let id = self.make(&tensor.name)?;
            self.graph.define(id, constants::read(tensor, self.folder))?;
            self.types.note(id, tensor.data_type);
        }
        self.input()?;
        for node in &self.source.nodes {
            self.node(node)?;
        }
        for output in &self.source.outputs {
            let id = self.find(&output.name)?;
            self.graph.outputs.push(id);
        }
        for port in self.source.shapes.iter().chain(&self.source.outputs) {
            if let (Some(&id), Some(mut dims)) = (self.ids.get(port.name.as_str()), port.dims()) {
                dims.first_mut().into_iter().for_each(|batch| *batch = (*batch).max(1));
                self.graph.edges[id].dims = Some(dims).filter(|dims| !dims.contains(&0));
            }
        }
        self.types.mark_signs(&mut self.graph);
        Ok(self.graph)
    }

    fn make(&mut self, name: &'a str) -> Result<Id, Problem> {
        let id = self.graph.edge(name);
        self.ids.insert(name, id);
        self.graph.check_size().map(|()| id)
    }

    fn find(&mut self, name: &'a str) -> Result<Id, Problem> {
        if let Some(&id) = self.ids.get(name) {
            return Ok(id);
        }
        let id = self.make(name)?;
        self.graph.define(id, Err("a tensor that nothing makes".into()))?;
        Ok(id)
    }

    /// Older files list their constants as inputs too, and an input that nothing reads does not count.
    fn input(&mut self) -> Result<(), Problem> {
        let read: BTreeSet<&String> = self.source.nodes.iter().flat_map(|node| &node.inputs).collect();
        let is_input =
            |port: &&proto::Port| !self.ids.contains_key(port.name.as_str()) && read.contains(&port.name);
        let inputs: Vec<_> = self.source.inputs.iter().filter(is_input).collect();
        if inputs.len() != 1 {
            self.graph.problems.push(format!("{} inputs, where there must be one", inputs.len()));
        }
        let ids = inputs.iter().map(|port| self.make(&port.name)).collect::<Result<Vec<_>, _>>()?;
        let port = inputs.first().ok_or("no input")?;
        let element = port.tensor().map_or(0, |tensor| tensor.element);
        if ![proto::FLOAT, proto::UINT8, proto::INT8].contains(&element) {
            self.graph
                .problems
                .push(format!("an input of data type {element}, which is neither float nor 8-bit"));
        }
        self.types.note_input(ids[0], element);
        let dims = port.dims().unwrap_or_default();
        let open = (0..dims.len()).filter(|&axis| dims[axis] == 0).collect();
        self.graph.input = Input { id: ids[0], dims, open, is_whole: false };
        Ok(())
    }

    fn node(&mut self, proto: &'a proto::Node) -> Result<(), Problem> {
        let ports = proto.inputs.len().max(proto.outputs.len());
        require(ports <= MOST_PORTS, format_args!("an operator with {ports} inputs or outputs"))?;
        let find = |name: &'a String| (!name.is_empty()).then(|| self.find(name)).transpose();
        let inputs = proto.inputs.iter().map(find).collect::<Result<Vec<_>, _>>()?;
        let mut outputs = proto.outputs.iter().map(|name| self.make(name)).collect::<Result<Vec<_>, _>>()?;
        let Some(&output) = outputs.first() else { return Ok(()) };
        if proto.operator != "Split" {
            for unused in outputs.drain(1..) {
                self.graph
                    .define(unused, Err(format!("{:.100} with a second output", proto.operator).into()))?;
            }
        }
        let operator = match is_standard(&proto.domain) {
            true => proto.operator.clone(),
            false => format!("{}.{}", proto.domain, proto.operator),
        };
        let node = Node::new(proto, &operator, self.opset, inputs, output);
        if let Some(constant) = node.constant(&self.graph, &mut self.types, self.folder).transpose() {
            return Ok(self.graph.define(
                output,
                constant.map_err(|problem| problem.after(format_args!("{operator} with"))),
            )?);
        }
        Ok(self.graph.operator(&operator, &node.inputs, outputs, |graph| {
            let decoded = match node.decode_quantised(graph, &mut self.types)? {
                Some(decoded) => decoded,
                None => node.decode(graph)?,
            };
            node.check_all_read().map(|()| decoded)
        })?)
    }
}
