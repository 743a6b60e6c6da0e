//! Writes a float model as an ONNX graph, at opset 17.
//!
//! Maps are channels first there, as ONNX's operators want, and flat vectors have two axes.

mod activations;
mod layers;
mod layout;
mod moves;
mod resize;
mod tidy;
mod weighted;
mod writer;

use prost::Message;

use self::writer::{Value, Writer};
use super::{CLASSES, COLUMNS, PICTURES, proto};
use crate::memory::with_capacity;
use crate::{Activation, Axis, Error, Kind, Model, Result};

const OPSET: i64 = 17;

/// The version of the file format that came with that opset.
const IR_VERSION: i64 = 8;

impl Model {
    /// The model as an ONNX file. Its input is raw values, channels first: the preprocessing is part of the graph.
    /// A layer's name becomes that of its output tensor.
    pub fn to_onnx(&self) -> Result<Vec<u8>> {
        if self.is_quantized() {
            return Err(Error::mismatch(
                "an int8 model is not written as ONNX",
                "convert the float model that it came from",
            ));
        }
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
        let mut ends = vec![];
        self.plan.each_output(|number, _| ends.push(number));
        // The network's input, then each layer's output.
        let mut values = vec![writer.preprocess(input, &self.labels.scaling)?];
        for ((step, part), number) in self.plan.steps().iter().zip(self.parts()?).zip(1..) {
            let inputs: Vec<Value> =
                part.layer.sources(number).map(|source| values[source].clone()).collect();
            let sums = writer.layer(&part, &inputs, step.output())?;
            let output = writer.activation(&part.layer, sums)?;
            let output = match self.network.names.get(&number) {
                // It takes an output's axes first, so that the output has the name.
                Some(name) if ends.contains(&number) => {
                    let output = writer.shape_as_output(output);
                    writer.name(output, name)
                }
                Some(name) => writer.name(output, name),
                None => output,
            };
            values.push(output);
        }
        let outputs = self.onnx_outputs(&mut writer, &values);
        let is_single = outputs.len() == 1;
        for (output, number) in outputs.into_iter().zip(1..) {
            let output = writer.shape_as_output(output);
            writer.output(output, &if is_single { "output".into() } else { format!("output{number}") });
        }
        Ok(writer.finish())
    }

    fn onnx_outputs(&self, writer: &mut Writer, values: &[Value]) -> Vec<Value> {
        // An activation on the list of outputs leaves their values only in that list.
        let is_activated = (self.network.layers.iter())
            .any(|layer| layer.kind == Kind::Outputs && layer.activation != Activation::None);
        let last = &values[values.len() - 1];
        let mut outputs = vec![];
        let mut start = 0;
        self.plan.each_output(|number, shape| {
            if is_activated && number < self.network.layers.len() {
                let own = writer.slice(last, Axis::Channels, start, 1, shape.size());
                outputs.push(writer.rearrange(&own, shape));
            } else {
                outputs.push(values[number].clone());
            }
            start += shape.size();
        });
        outputs
    }

    fn onnx_properties(&self) -> Vec<proto::Entry> {
        let list = |names: &[String]| serde_json::Value::from(names).to_string();
        let properties = [
            (CLASSES, list(&self.labels.classes)),
            (COLUMNS, list(&self.labels.columns)),
            (PICTURES, self.labels.pictures.name().into()),
        ];
        properties.map(|(key, value)| proto::Entry { key: key.into(), value }).to_vec()
    }
}
