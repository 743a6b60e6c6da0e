//! The operators that picnn has, and the layers that they become. Options are known by their place.

use std::collections::HashMap;

use picnn_core::Affine;

use super::dilation::Dilation;
use super::schema::{Table, tensor};
use super::tensors::Tensors;
use crate::memory::{collect, zeros};
use crate::model::exchange::flow::{Channels, Flow};
use crate::model::exchange::graph::Graph;
use crate::model::exchange::tensor::{axis, dimension};
use crate::model::exchange::{Problem, require};
use crate::model::parts::{Part, Quantisation};
use crate::{Activation, Kind, Layer, Method, Padding, Window};

/// Each operator, with the place of its fused activation among its options.
const KNOWN: [(&str, Option<usize>); 27] = [
    ("ADD", Some(0)),
    ("AVERAGE_POOL_2D", Some(5)),
    ("CONV_2D", Some(3)),
    ("DEPTHWISE_CONV_2D", Some(4)),
    ("DEQUANTIZE", None),
    ("DIV", Some(0)),
    ("EXPAND_DIMS", None),
    ("FULLY_CONNECTED", Some(0)),
    ("LEAKY_RELU", None),
    ("LOGISTIC", None),
    ("LOG_SOFTMAX", None),
    ("MAX_POOL_2D", Some(5)),
    ("MEAN", None),
    ("MUL", Some(0)),
    ("PACK", None),
    ("PAD", None),
    ("QUANTIZE", None),
    ("REDUCE_MAX", None),
    ("RELU", None),
    ("RELU6", None),
    ("RESHAPE", None),
    ("SHAPE", None),
    ("SOFTMAX", None),
    ("SQUEEZE", None),
    ("STRIDED_SLICE", None),
    ("SUB", Some(0)),
    ("TANH", None),
];

pub struct Operator<'a> {
    pub name: String,
    pub inputs: Vec<i32>,
    pub output: i32,
    pub options: Option<Table<'a>>,
    pub dilation: Option<Dilation>,
}

impl<'a> Operator<'a> {
    fn option<T: planus::TableRead<'a> + Copy>(&self, place: usize, usual: T) -> Result<T, Problem> {
        self.options.map_or(Ok(usual), |options| options.or(place, usual))
    }

    fn input(&self, index: usize) -> i32 {
        self.inputs.get(index).copied().unwrap_or(-1)
    }

    /// Every tensor's shape is in the file already. If one of these works on values, its reader finds none.
    pub fn only_makes_shapes(&self) -> bool {
        matches!(self.name.as_str(), "SHAPE" | "STRIDED_SLICE" | "PACK")
    }

    fn fused_activation(&self) -> Result<Activation, Problem> {
        let place = KNOWN.iter().find(|(name, _)| *name == self.name).and_then(|(_, place)| *place);
        match place.map_or(Ok(0), |place| self.option(place, 0_i8))? {
            0 => Ok(Activation::None),
            1 => Ok(Activation::Relu),
            3 => Ok(Activation::Relu6),
            other => Err(format!("fused_activation_function = {other}").into()),
        }
    }

    /// What is plainly unsupported about it, whatever its inputs.
    pub fn check(&self) -> Option<Problem> {
        let options = || match self.name.as_str() {
            "SOFTMAX" => {
                self.option(0, 0.0_f32).and_then(|beta| require(beta == 1.0, format_args!("beta = {beta}")))
            }
            "FULLY_CONNECTED" if self.option(1, 0_i8)? != 0 => Err("a shuffled weights_format".into()),
            "FULLY_CONNECTED" if !self.option(5, &[0_u8; 0][..])?.is_empty() => Err("a quant_spec".into()),
            _ => self.fused_activation().map(drop),
        };
        match KNOWN.iter().any(|(name, _)| *name == self.name) {
            true => options().err().map(|problem| problem.after(format_args!("{} with", self.name))),
            false => Some(self.name.as_str().into()),
        }
    }

    /// `first` says whether it reads the graph's input.
    pub fn convert(
        &self,
        tensors: &Tensors,
        flows: &HashMap<i32, Flow>,
        graph: &mut Graph,
        first: bool,
    ) -> Result<Flow, Problem> {
        let (name, activation) = (self.name.as_str(), self.fused_activation()?);
        let own = usize::from(matches!(name, "ADD" | "MUL" | "SUB") && !flows.contains_key(&self.input(0)));
        let x = flows
            .get(&self.input(own))
            .ok_or("an input that SHAPE, STRIDED_SLICE, PACK or a constant gives")?;
        let (from, to) = (tensors.affine(self.input(own))?, tensors.affine(self.output)?);
        let converts = matches!(name, "QUANTIZE" | "DEQUANTIZE");
        let in_kind = |index| {
            tensors
                .kind(index)
                .map(|kind| kind == if graph.int8.is_some() { tensor::INT8 } else { tensor::FLOAT32 })
        };
        require(
            converts || (in_kind(self.input(own))? && in_kind(self.output)?),
            "uint8 values, or floats in an int8 graph",
        )?;
        let mut scales = to.map(|output| Quantisation::new(output, output));
        let output = match name {
            "QUANTIZE" if first || from == to => x.clone(),
            "DEQUANTIZE" => x.clone(),
            "RESHAPE" | "EXPAND_DIMS" | "SQUEEZE" => {
                x.rearranged(x.places.reshaped(self.output_dims(tensors)?)?)?
            }
            "PAD" => {
                let sides = tensors
                    .stored(self.input(1))?
                    .values
                    .iter()
                    .map(|&cells| dimension(cells as i64))
                    .collect::<Result<Vec<_>, _>>()?;
                x.with_zeros(sides.as_chunks().0.iter().copied().enumerate())?
            }
            "CONV_2D" | "DEPTHWISE_CONV_2D" | "FULLY_CONNECTED" => {
                let part = self.weighted(tensors, scales.as_mut(), graph.channels(x))?;
                match name {
                    "FULLY_CONNECTED" => graph
                        .dense(&x.rearranged(x.places.reshaped(vec![1, x.places.values.len()])?)?, part)?,
                    _ => {
                        let zeros = self
                            .dilation
                            .iter()
                            .flat_map(|dilation| (1..).zip(dilation.zeros.iter().copied()));
                        graph.windowed(&x.with_zeros(zeros)?, Channels::Last, part)?
                    }
                }
            }
            "MAX_POOL_2D" | "AVERAGE_POOL_2D" => {
                let window = self
                    .window([dimension(self.option(4, 0_i32)?)?, dimension(self.option(3, 0_i32)?)?], None)?;
                let kind = if name == "MAX_POOL_2D" { Kind::MaxPool(window) } else { Kind::AvgPool(window) };
                graph.windowed(
                    x,
                    Channels::Last,
                    Part::new(Layer::new(kind).activation(activation), vec![], vec![]),
                )?
            }
            "MEAN" | "REDUCE_MAX" => {
                let axes = tensors
                    .stored(self.input(1))?
                    .values
                    .iter()
                    .map(|&one| axis(one as i64, x.places.dims.len()))
                    .collect::<Result<Vec<_>, _>>()?;
                require(name == "MEAN" || from == to, "a change of scale")?;
                graph.reduce(x, &axes, true, name != "MEAN")?
            }
            "ADD" if let (0, Some(other)) = (own, flows.get(&self.input(1))) => {
                graph.add(x, other, activation)?
            }
            "ADD" | "SUB" | "MUL" | "DIV" => {
                let rule = |c: f32| match (name, own) {
                    ("ADD", _) => [1.0, c],
                    ("SUB", 0) => [1.0, -c],
                    ("SUB", _) => [-1.0, c],
                    ("MUL", _) => [c, 0.0],
                    _ => [1.0 / c, 0.0],
                };
                let constants = graph.by_channel(x, &tensors.real(self.input(1 - own))?)?;
                let pairs = collect(constants.len(), constants.into_iter().map(rule))?;
                graph.scale(x, &pairs, activation)?
            }
            _ => {
                let layer = self.activation(x)?;
                match &mut scales {
                    // A weight of 1 rescales and rounds just as these do.
                    Some(scales) if matches!(name, "RELU" | "RELU6" | "QUANTIZE") => {
                        scales.weights = vec![1.0];
                        graph.scale(
                            x,
                            &collect(graph.channels(x), std::iter::repeat([1.0, 0.0]))?,
                            layer.activation,
                        )?
                    }
                    _ => {
                        scales.iter_mut().zip(from).for_each(|(scales, from)| scales.sums = from);
                        let in_256ths = to.is_none_or(|to| to == Affine { scale: 1.0 / 256.0, zero: -128 });
                        require(name != "SOFTMAX" || in_256ths, "an output that is not in 256ths")?;
                        graph.activate(x, layer)?
                    }
                }
            }
        };
        require(!converts || graph.int8.is_some(), "a graph that is int8 only in part")?;
        scales.into_iter().for_each(|scales| graph.quantise(scales));
        if name == "PAD" {
            Ok(output)
        } else {
            output.rearranged(output.places.reshaped(self.output_dims(tensors)?)?)
        }
    }

    /// For a batch of one.
    fn output_dims(&self, tensors: &Tensors) -> Result<Vec<usize>, Problem> {
        let mut dims = tensors.dims(self.output)?;
        dims.first_mut().into_iter().for_each(|batch| *batch = 1);
        Ok(dims)
    }

    fn activation(&self, x: &Flow) -> Result<Layer, Problem> {
        let mut layer = Layer::new(Kind::Activation);
        layer.activation = match self.name.as_str() {
            "RELU" => Activation::Relu,
            "RELU6" => Activation::Relu6,
            "TANH" => Activation::Tanh,
            "LOGISTIC" => Activation::Sigmoid,
            "SOFTMAX" => Activation::Softmax,
            "LOG_SOFTMAX" => Activation::LogSoftmax,
            "LEAKY_RELU" if self.option(0, 0.0_f32)? == 0.0 => Activation::Relu,
            "LEAKY_RELU" => {
                layer.leak = self.option(0, 0.0)?;
                Activation::LeakyRelu
            }
            _ => Activation::None,
        };
        let whole = x.places.dims.last() == Some(&x.places.values.len());
        require(whole || !layer.activation.is_softmax(), "a last axis that is not all of a sample's values")
            .map(|()| layer)
    }

    /// `dilation` is the place of the first of those two options.
    fn window(&self, size: [usize; 2], dilation: Option<usize>) -> Result<Window, Problem> {
        let apart = |offset: usize| {
            dilation
                .map_or(Ok(1), |place| self.option(place + offset, 1_i32))?
                .try_into()
                .map_err(|_| Problem::from("too large a dilation"))
        };
        let padding = if self.option(0, 0_i8)? == 0 { Padding::Same } else { Padding::Valid };
        let stride = [dimension(self.option(2, 0_i32)?)?, dimension(self.option(1, 0_i32)?)?];
        let window = Window { size, stride, dilation: [apart(1)?, apart(0)?], padding };
        let Some(outer) = &self.dilation else { return Ok(window) };
        require(window == Window::sliding(size), "a stride or padding within SPACE_TO_BATCH_ND")?;
        Ok(Window { dilation: outer.apart, ..window })
    }

    /// The layer with its weights. For int8 it fills in their scales and the biases.
    fn weighted(
        &self,
        tensors: &Tensors,
        int8: Option<&mut Quantisation>,
        channels: usize,
    ) -> Result<Part, Problem> {
        let mut weights = tensors.real(self.input(1))?;
        let (scales, zero_points, _) = tensors.scales(self.input(1))?;
        let (kind, maps) = match (self.name.as_str(), &weights.dims[..]) {
            ("FULLY_CONNECTED", &[units, _]) => (Kind::Dense { units }, units),
            ("CONV_2D", &[maps, rows, columns, each @ (1..)]) => (
                Kind::Conv {
                    maps,
                    window: self.window([rows, columns], Some(4))?,
                    groups: channels / each,
                    method: Method::Auto,
                },
                maps,
            ),
            ("DEPTHWISE_CONV_2D", &[1, rows, columns, maps]) => {
                let window = self.window([rows, columns], Some(5))?;
                if maps != channels {
                    weights = weights.transposed(&[3, 1, 2, 0])?;
                }
                (
                    if maps == channels {
                        Kind::Depthwise(window)
                    } else {
                        Kind::Conv { maps, window, groups: channels, method: Method::Auto }
                    },
                    maps,
                )
            }
            (_, dims) => return Err(format!("weights of shape {dims:?}").into()),
        };
        let biases = match self.input(2) {
            biases @ 0.. if int8.is_none() => tensors.real(biases)?.into_values()?,
            _ => zeros(maps)?,
        };
        if let Some(int8) = int8 {
            let symmetric = zero_points.iter().all(|&zero| zero == 0)
                && !tensors.stored(self.input(1))?.values.contains(&-128.0);
            require(
                symmetric && [1, maps].contains(&scales.len()),
                "weights that are not symmetric int8, by output channel",
            )?;
            if self.input(2) >= 0 {
                int8.biases = tensors.stored(self.input(2))?.map(|bias| bias as i32)?.into_values()?;
                require(int8.biases.len() == maps, "biases that are not one for each output")?;
            }
            int8.weights = scales;
        }
        let layer =
            Layer { bias: self.input(2) >= 0, ..Layer::new(kind).activation(self.fused_activation()?) };
        Ok(Part::new(layer, weights.into_values()?, biases))
    }
}
