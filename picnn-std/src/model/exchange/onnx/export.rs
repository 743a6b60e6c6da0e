//! Writes a float model as an ONNX graph, at opset 17.
//!
//! Maps are channels first there, as ONNX's operators want, and flat vectors have two axes.

use prost::Message;

use super::{CLASSES, COLUMNS, PICTURES, proto};
use crate::memory::{copy_of, with_capacity};
use crate::model::exchange::tensor::Tensor;
use crate::model::exchange::{Problem, unsupported};
use crate::model::parts::Part;
use crate::{Activation, Error, Kind, Layer, Model, Padding, Result, Shape};

fn float(name: &str, value: f32) -> proto::Attribute {
    proto::Attribute { name: name.into(), float: Some(value), kind: proto::A_FLOAT, ..Default::default() }
}

fn int(name: &str, value: usize) -> proto::Attribute {
    proto::Attribute { name: name.into(), int: Some(value as i64), kind: proto::AN_INT, ..Default::default() }
}

fn ints(name: &str, values: &[usize]) -> proto::Attribute {
    proto::Attribute {
        name: name.into(),
        ints: values.iter().map(|&value| value as i64).collect(),
        kind: proto::SOME_INTS,
        ..Default::default()
    }
}

/// A tensor of the graph: its name, and its axes after the batch's.
#[derive(Clone)]
struct Named(String, Vec<usize>);

fn as_maps(Shape { rows, columns, channels }: Shape) -> Vec<usize> {
    vec![channels, rows, columns]
}

fn usual_axes(shape: Shape) -> Vec<usize> {
    if shape.pixels() == 1 { vec![shape.channels] } else { as_maps(shape) }
}

fn port(Named(name, axes): Named) -> proto::Port {
    let batch = proto::Dimension { size: None, name: Some("batch".into()) };
    let dims = [batch]
        .into_iter()
        .chain(axes.into_iter().map(|size| proto::Dimension { size: Some(size as i64), name: None }));
    let tensor =
        proto::TensorType { element: proto::FLOAT, shape: Some(proto::Shape { dims: dims.collect() }) };
    proto::Port { name, kind: Some(proto::Type { tensor: Some(tensor) }) }
}

impl proto::Graph {
    fn constant(&mut self, data_type: i32, dims: &[usize], raw: Vec<u8>) -> String {
        let (name, dims) =
            (format!("constant{}", self.initializers.len()), dims.iter().map(|&size| size as i64).collect());
        self.initializers.push(proto::Tensor {
            dims,
            data_type,
            name: name.clone(),
            raw,
            ..Default::default()
        });
        name
    }

    fn floats(&mut self, dims: &[usize], values: &[f32]) -> Result<String> {
        Ok(self.constant(proto::FLOAT, dims, copy_of(bytemuck::cast_slice(values))?))
    }

    fn list(&mut self, values: &[usize]) -> String {
        self.constant(
            proto::INT64,
            &[values.len()],
            values.iter().flat_map(|&value| (value as i64).to_le_bytes()).collect(),
        )
    }

    /// A node on `x` and `others`, whose output has `x`'s axes.
    fn node(
        &mut self,
        operator: &str,
        x: &Named,
        others: &[String],
        attributes: Vec<proto::Attribute>,
    ) -> Named {
        let name = format!("{}{}", operator.to_lowercase(), self.nodes.len());
        let (inputs, outputs) = ([std::slice::from_ref(&x.0), others].concat(), vec![name.clone()]);
        self.nodes.push(proto::Node {
            inputs,
            outputs,
            name: name.clone(),
            operator: operator.into(),
            attributes,
            domain: String::new(),
        });
        Named(name, x.1.clone())
    }

    fn reshape(&mut self, x: &Named, axes: Vec<usize>) -> Named {
        if x.1 == axes {
            return x.clone();
        }
        let shape = self.list(&[&[0], &axes[..]].concat());
        Named(self.node("Reshape", x, &[shape], vec![]).0, axes)
    }

    /// In picnn's order, channels last.
    fn flatten(&mut self, x: &Named, shape: Shape) -> Named {
        let reorders = shape.pixels() > 1 && shape.channels > 1;
        let x = if reorders {
            self.node("Transpose", x, &[], vec![ints("perm", &[0, 2, 3, 1])])
        } else {
            x.clone()
        };
        self.reshape(&x, vec![shape.size()])
    }

    /// A layer with a window, and with `weights` if it is a convolution.
    fn windowed(
        &mut self,
        x: &Named,
        input: Shape,
        part: &Part,
        weights: Option<(Tensor<f32>, usize)>,
    ) -> Result<Named> {
        let (x, mut others) = (self.reshape(x, as_maps(input)), vec![]);
        let Some(window) = part.layer.kind.window() else {
            return Ok(self.node("GlobalAveragePool", &x, &[], vec![]));
        };
        let ([top, bottom], [left, right]) =
            (window.padding_along(0, input.rows), window.padding_along(1, input.columns));
        let mut attributes = vec![
            ints("kernel_shape", &window.size),
            ints("strides", &window.stride),
            ints("pads", &[top, left, bottom, right]),
        ];
        let operator = match (weights, part.layer.kind) {
            (Some((weights, groups)), _) => {
                attributes
                    .extend([ints("dilations", &window.dilation.map(usize::from)), int("group", groups)]);
                others.push(self.floats(&weights.dims, &weights.values)?);
                others.extend(self.biases(part)?);
                "Conv"
            }
            (None, Kind::MaxPool(_)) => "MaxPool",
            (None, _) => {
                attributes.push(int("count_include_pad", matches!(window.padding, Padding::Zeros(_)).into()));
                "AveragePool"
            }
        };
        Ok(self.node(operator, &x, &others, attributes))
    }

    fn biases(&mut self, part: &Part) -> Result<Option<String>> {
        (part.layer.bias || part.biases.iter().any(|&bias| bias != 0.0))
            .then(|| self.floats(&[part.biases.len()], &part.biases))
            .transpose()
    }

    /// `earlier` has the network's input and each earlier layer's output.
    fn layer(
        &mut self,
        part: &Part,
        x: &Named,
        [input, output]: [Shape; 2],
        earlier: &[Named],
    ) -> Result<Named, Problem> {
        let kernels = |dims: [usize; 4], order: [usize; 4]| {
            Tensor::new(dims.to_vec(), copy_of(&part.weights)?)?.transposed(&order)
        };
        let (units, maps) = (output.channels, as_maps(output));
        let (Named(name, _), axes) = match part.layer.kind {
            Kind::Conv { window, groups, .. } => {
                let weights =
                    kernels([units, window.size[0], window.size[1], input.channels / groups], [0, 3, 1, 2])?;
                (self.windowed(x, input, part, Some((weights, groups)))?, maps)
            }
            Kind::Depthwise(window) => (
                self.windowed(
                    x,
                    input,
                    part,
                    Some((kernels([window.size[0], window.size[1], units, 1], [2, 3, 0, 1])?, units)),
                )?,
                maps,
            ),
            Kind::MaxPool(_) | Kind::AvgPool(_) | Kind::GlobalAvgPool => {
                (self.windowed(x, input, part, None)?, maps)
            }
            Kind::Input { maps: count } => {
                let x = self.reshape(x, as_maps(input));
                (
                    self.node(
                        "Concat",
                        &x,
                        &vec![x.0.clone(); count / input.channels - 1],
                        vec![int("axis", 1)],
                    ),
                    maps,
                )
            }
            Kind::Flatten => (self.flatten(x, input), vec![units]),
            Kind::Dense { .. } => {
                let (x, weights) =
                    (self.flatten(x, input), self.floats(&[units, input.size()], &part.weights)?);
                let others: Vec<_> = [weights].into_iter().chain(self.biases(part)?).collect();
                (self.node("Gemm", &x, &others, vec![int("transB", 1)]), vec![units])
            }
            Kind::RadialBasis { .. } => (self.radial_basis(part, x, input)?, vec![units]),
            Kind::Add => (
                self.node("Add", x, &[earlier[part.layer.inputs.source(1, earlier.len())].0.clone()], vec![]),
                x.1.clone(),
            ),
            Kind::BatchNorm { epsilon } => {
                let (mean, variance) = part.statistics.split_at(units);
                let lists =
                    [&part.weights[..], &part.biases, mean, variance].map(|list| self.floats(&[units], list));
                let lists = lists.into_iter().collect::<Result<Vec<_>>>()?;
                (self.node("BatchNormalization", x, &lists, vec![float("epsilon", epsilon)]), x.1.clone())
            }
            Kind::Dropout { .. } | Kind::Activation => (x.clone(), x.1.clone()),
            other => {
                return Err(Error::Text(format!("a {} layer is not written as ONNX", other.name())).into());
            }
        };
        let y = self.reshape(&Named(name, axes), usual_axes(output));
        Ok(self.activation(&part.layer, &y, output)?)
    }

    fn radial_basis(&mut self, part: &Part, x: &Named, input: Shape) -> Result<Named> {
        let (x, centres) =
            (self.flatten(x, input), self.floats(&[part.biases.len(), input.size()], &part.weights)?);
        let (x, last_axis) = (self.reshape(&x, vec![1, input.size()]), self.list(&[2]));
        let gaps = self.node("Sub", &x, &[centres], vec![]);
        let squares = self.node("Mul", &gaps, std::slice::from_ref(&gaps.0), vec![]);
        let distances = self.node("ReduceSum", &squares, &[last_axis], vec![int("keepdims", 0)]);
        let mut sharpness = copy_of(&part.biases)?;
        sharpness.iter_mut().for_each(|bias| *bias = -bias.exp());
        let sharpness = self.floats(&[sharpness.len()], &sharpness)?;
        let exponents = self.node("Mul", &distances, &[sharpness], vec![]);
        Ok(self.node("Exp", &exponents, &[], vec![]))
    }

    fn activation(&mut self, layer: &Layer, x: &Named, shape: Shape) -> Result<Named> {
        let (operator, others, attributes) = match layer.activation {
            Activation::None => return Ok(x.clone()),
            Activation::Relu => ("Relu", vec![], vec![]),
            Activation::Relu6 => ("Clip", vec![self.floats(&[], &[0.0])?, self.floats(&[], &[6.0])?], vec![]),
            Activation::LeakyRelu => ("LeakyRelu", vec![], vec![float("alpha", layer.leak)]),
            Activation::Tanh => ("Tanh", vec![], vec![]),
            Activation::Sigmoid => ("Sigmoid", vec![], vec![]),
            Activation::Arctan => ("Atan", vec![], vec![]),
            Activation::Softmax | Activation::LogSoftmax => {
                let (flat, operator) = (
                    self.reshape(x, vec![shape.size()]),
                    if layer.activation == Activation::Softmax { "Softmax" } else { "LogSoftmax" },
                );
                let shares = self.node(operator, &flat, &[], vec![int("axis", 1)]);
                return Ok(self.reshape(&shares, x.1.clone()));
            }
            other => return Err(Error::Text(format!("{} is not written as ONNX", other.name()))),
        };
        Ok(self.node(operator, x, &others, attributes))
    }
}

impl Model {
    /// The model as an ONNX file. Its input is raw values, channels first: the preprocessing is part of the graph.
    pub fn to_onnx(&self) -> Result<Vec<u8>> {
        if self.is_quantized() {
            return Err(Error::mismatch(
                "an int8 model is not written as ONNX",
                "convert the float model that it came from",
            ));
        }
        let mut x = Named("input".into(), usual_axes(self.input()));
        let mut graph =
            proto::Graph { name: "picnn".into(), inputs: vec![port(x.clone())], ..Default::default() };
        for (operator, which) in
            [("Mul", 0), ("Add", 1)].into_iter().filter(|_| !self.labels.scaling.is_empty())
        {
            let values: Vec<f32> = self.labels.scaling.iter().map(|pair| pair[which]).collect();
            let constant = graph.floats(&[values.len(), 1, 1][..x.1.len()], &values)?;
            x = graph.node(operator, &x, &[constant], vec![]);
        }
        let mut outputs = vec![x];
        for (step, part) in self.plan.steps().iter().zip(self.parts()?) {
            let source = part.layer.inputs.source(0, outputs.len());
            let input = source.checked_sub(1).map_or(self.input(), |index| self.plan.steps()[index].output());
            outputs.push(
                graph
                    .layer(&part, &outputs[source], [input, step.output()], &outputs)
                    .map_err(unsupported)?,
            );
        }
        let Named(_, axes) = graph.node("Identity", &outputs[outputs.len() - 1], &[], vec![]);
        graph.nodes.last_mut().into_iter().for_each(|last| last.outputs = vec!["output".into()]);
        graph.outputs.push(port(Named("output".into(), axes)));
        let names = |names: &[String]| serde_json::Value::from(names).to_string();
        let properties = [
            (CLASSES, names(&self.labels.classes)),
            (COLUMNS, names(&self.labels.columns)),
            (PICTURES, self.labels.pictures.name().into()),
        ];
        let properties = properties.map(|(key, value)| proto::Entry { key: key.into(), value }).to_vec();
        let opsets = vec![proto::Opset { domain: String::new(), version: 17 }];
        let file =
            proto::File { ir_version: 8, producer: "picnn".into(), graph: Some(graph), opsets, properties };
        let mut bytes = with_capacity(file.encoded_len())?;
        file.encode(&mut bytes).map_err(|error| Error::Text(error.to_string()))?;
        Ok(bytes)
    }
}
