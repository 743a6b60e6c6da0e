//! Writes a model as an ONNX graph, at opset 17.
//!
//! Maps are channels first there, as ONNX's operators want, and flat vectors have two axes.

mod activations;
mod layers;
mod layout;
mod moves;
mod quantised;
mod resize;
mod tidy;
mod twin;
mod weighted;
mod writer;

use std::collections::BTreeMap;

use prost::Message;

use self::writer::{Value, Writer};
use super::{AS_STORED, CLASSES, COLUMNS, PICTURES, PLANAR_ROWS, proto};
use crate::memory::with_capacity;
use crate::{Activation, Axis, Error, Kind, Model, Result, Shape};

const OPSET: i64 = 17;

/// The version of the file format that came with that opset.
const IR_VERSION: i64 = 8;

/// One of the graph's outputs.
struct End {
    /// The layer that gives it. `None` where the list of outputs has an activation, and so alone has its values.
    layer: Option<usize>,
    shape: Shape,
    /// Whether its axes stay in picnn's order.
    as_stored: bool,
}

impl Model {
    /// The model as an ONNX file. Its input is raw values, channels first: the preprocessing is part of the graph.
    /// A layer's name becomes that of its output tensor.
    ///
    /// int8 layers are in the QDQ form. Other runtimes round in their own ways, so their bytes may differ a little.
    pub fn to_onnx(&self) -> Result<Vec<u8>> {
        let file = proto::File {
            ir_version: IR_VERSION,
            producer: "picnn".into(),
            graph: Some(self.onnx_graph()?),
            opsets: vec![proto::Opset { domain: String::new(), version: OPSET }],
            properties: self.onnx_properties(),
        };
        let mut bytes = with_capacity(file.encoded_len())?;
        file.encode(&mut bytes).map_err(|error| Error::Text(error.to_string()))?;
        Ok(bytes)
    }

    fn onnx_graph(&self) -> Result<proto::Graph> {
        let (mut writer, input) = Writer::new(self.input(), self.network.names.values());
        let input = writer.preprocess(input, &self.labels.scaling)?;
        let input = writer.round(input, self.sample_scale());
        let ends = self.onnx_ends();
        // The network's input, then each layer's output.
        let mut values = vec![input.clone()];
        let mut outputs = BTreeMap::from([(0, input)]);
        for ((step, twin), number) in self.plan.steps().iter().zip(self.twins()?).zip(1..) {
            let inputs: Vec<Value> =
                step.layer().sources(number).map(|source| values[source].clone()).collect();
            let sums = writer.layer(&twin, &inputs, step.output())?;
            let sums = writer.round(sums, twin.int8.as_ref().and_then(|int8| int8.sums));
            let value = writer.activation(step.layer(), sums)?;
            let value = writer.round(value, twin.int8.map(|int8| int8.output));
            let name = self.network.names.get(&number);
            // The graph's output has the name, where that is another tensor than the layer's.
            if let Some(end) = ends.iter().find(|end| end.layer == Some(number)) {
                let output = writer.shape_as_output(value.clone(), end.as_stored);
                outputs.insert(number, writer.name(output, name));
                values.push(value);
            } else {
                values.push(writer.name(value, name));
            }
        }
        let mut start = 0;
        for (end, number) in ends.iter().zip(1..) {
            let output = match end.layer {
                Some(layer) => outputs[&layer].clone(),
                None => {
                    let own =
                        writer.slice(&values[values.len() - 1], Axis::Channels, start, 1, end.shape.size());
                    let own = writer.rearrange(&own, end.shape);
                    writer.shape_as_output(own, false)
                }
            };
            writer.output(output, &if ends.len() == 1 { "output".into() } else { format!("output{number}") });
            start += end.shape.size();
        }
        Ok(writer.finish())
    }

    fn onnx_ends(&self) -> Vec<End> {
        let layers = &self.network.layers;
        let is_activated =
            layers.iter().any(|layer| layer.kind == Kind::Outputs && layer.activation != Activation::None);
        // An import ends so to give its file's order of axes, which the new file should have too.
        let arranges = |number: usize| {
            let mut layer = &layers[number.checked_sub(1)?];
            if layer.kind == Kind::Dequantize {
                layer = &layers[layer.inputs.source(0, number).checked_sub(1)?];
            }
            Some(matches!(layer.kind, Kind::Reshape { .. } | Kind::Transpose { .. }))
        };
        let mut ends = vec![];
        self.plan.each_output(|number, shape| {
            let layer = (!is_activated || number == layers.len()).then_some(number);
            ends.push(End {
                layer,
                shape,
                as_stored: shape.pixels() > 1 && layer.and_then(arranges) == Some(true),
            });
        });
        ends
    }

    fn onnx_properties(&self) -> Vec<proto::Entry> {
        let list = |names: &[String]| serde_json::Value::from(names).to_string();
        let as_stored = self.onnx_ends().into_iter().enumerate().filter(|(_, end)| end.as_stored);
        let as_stored: Vec<usize> = as_stored.map(|(place, _)| place).collect();
        let properties = [
            (AS_STORED, serde_json::Value::from(as_stored).to_string()),
            (CLASSES, list(&self.labels.classes)),
            (COLUMNS, list(&self.labels.columns)),
            (PICTURES, self.labels.pictures.name().into()),
        ];
        let planar_rows = self.labels.planar_rows.then(|| (PLANAR_ROWS, "true".into()));
        properties
            .into_iter()
            .chain(planar_rows)
            .map(|(key, value)| proto::Entry { key: key.into(), value })
            .collect()
    }
}
