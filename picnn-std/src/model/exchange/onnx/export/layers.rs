//! From each kind of layer to its operators.

use super::layout::{CHANNELS_FIRST, axis_number, transposed};
use super::proto;
use super::twin::Twin;
use super::writer::{Value, Writer, int, ints};
use crate::{Axes, Axis, Kind, Padding, Result, Shape, Window};

impl Writer {
    /// Applies a scale and an offset to each channel, if there are any.
    pub fn preprocess(&mut self, mut x: Value, scaling: &[[f32; 2]]) -> Result<Value> {
        for (which, operator) in ["Mul", "Add"].into_iter().enumerate().filter(|_| !scaling.is_empty()) {
            let values: Vec<f32> = scaling.iter().map(|pair| pair[which]).collect();
            let constant = self.by_channel(&x, &values)?;
            x = self.node(operator, &x, &[constant], vec![]);
        }
        Ok(x)
    }

    /// A layer without its activation.
    pub fn layer(&mut self, twin: &Twin, inputs: &[Value], output: Shape) -> Result<Value> {
        let part = &twin.part;
        // Planning has checked that each kind has its inputs.
        let x = || &inputs[0];
        Ok(match part.layer.kind {
            Kind::Conv { window, groups, .. } => self.conv(twin, x(), window, groups, output)?,
            Kind::CellDense { .. } => self.conv(twin, x(), Window::sliding([1, 1]), 1, output)?,
            Kind::Depthwise(window) => self.depthwise(twin, x(), window, output)?,
            Kind::ConvTranspose { window, .. } => self.conv_transpose(twin, x(), window, output)?,
            Kind::Dense { .. } => self.dense(twin, x())?,
            Kind::RadialBasis { .. } => self.radial_basis(part, x())?,
            Kind::BatchNorm { epsilon } => self.batch_norm(part, x(), epsilon)?,
            Kind::PRelu => {
                let slopes = self.by_channel(x(), &part.weights)?;
                self.node("PRelu", x(), &[slopes], vec![])
            }
            Kind::Constant { shape } => self.values(&part.weights, shape)?,

            Kind::MaxPool(window) => self.sliding("MaxPool", x(), &[], window, vec![]).as_maps(output),
            Kind::AvgPool(window) => {
                let counts = int("count_include_pad", matches!(window.padding, Padding::Zeros(_)).into());
                self.sliding("AveragePool", x(), &[], window, vec![counts]).as_maps(output)
            }
            Kind::GlobalAvgPool => {
                let x = self.maps(x());
                self.node("GlobalAveragePool", &x, &[], vec![]).as_maps(output)
            }
            Kind::Mean { axes } => self.reduce("ReduceMean", x(), axes, output),
            Kind::Sum { axes } => self.reduce("ReduceSum", x(), axes, output),
            Kind::ReduceMax { axes } => self.reduce("ReduceMax", x(), axes, output),
            Kind::ArgMax { axis } => self.arg_max(x(), axis).as_maps(output),
            Kind::Softmax { axes } => self.softmax_along(x(), axes),
            Kind::Clip { low, high } => self.clip(x(), low, high),

            Kind::Add => self.binary("Add", inputs, output),
            Kind::Subtract => self.binary("Sub", inputs, output),
            Kind::Multiply => self.binary("Mul", inputs, output),
            Kind::Divide => self.binary("Div", inputs, output),
            Kind::Minimum => self.binary("Min", inputs, output),
            Kind::Maximum => self.binary("Max", inputs, output),

            Kind::Input { maps } => {
                self.concat(&vec![x().clone(); maps / x().shape.channels], Axis::Channels, output)
            }
            Kind::Concat { axis } => self.concat(inputs, axis, output),
            Kind::Outputs => {
                let vectors: Vec<Value> = inputs.iter().map(|input| self.flatten(input)).collect();
                self.concat(&vectors, Axis::Channels, output)
            }
            Kind::Flatten | Kind::Reshape { .. } => self.rearrange(x(), output),
            Kind::Slice { axis, start, step, reversed: false, .. } => {
                self.slice(x(), axis, start, step as i64, output.side(axis))
            }
            Kind::Slice { axis, start, step, reversed: true, .. } => {
                let count = output.side(axis);
                self.slice(x(), axis, start + (count - 1) * step, -(step as i64), count)
            }
            Kind::Split { axis, part, .. } => {
                self.slice(x(), axis, part * output.side(axis), 1, output.side(axis))
            }
            Kind::Shuffle { groups } => self.shuffle(x(), groups),
            Kind::Transpose { order: [rows, columns, channels] } => {
                let x = self.maps(x());
                self.transpose(&x, &[channels, rows, columns].map(axis_number)).as_maps(output)
            }
            Kind::Pad { before, after, fill, value } => self.pad(x(), [before, after], fill, value),
            Kind::Resize { interpolation, alignment, .. } => {
                self.resize(x(), interpolation, alignment, output)?
            }

            Kind::Dropout { .. } | Kind::Activation | Kind::Quantize | Kind::Dequantize => x().clone(),
        })
    }

    fn values(&mut self, values: &[f32], shape: Shape) -> Result<Value> {
        let (values, dims) =
            transposed(values, [1, shape.rows, shape.columns, shape.channels], [0, 3, 1, 2])?;
        Ok(Value { name: self.floats(&dims, &values)?, dims: dims[1..].into(), shape, is_constant: true })
    }

    fn binary(&mut self, operator: &str, inputs: &[Value], output: Shape) -> Value {
        let is_constant = inputs.iter().all(|input| input.is_constant);
        let are_flat = inputs.iter().all(|input| input.dims.len() == 1);
        let [a, b] = [&inputs[0], &inputs[1]].map(|x| if are_flat { x.clone() } else { self.maps(x) });
        let y = Value { is_constant, ..self.node(operator, &a, &[b.name], vec![]) };
        if are_flat { y.as_flat(output.channels) } else { y.as_maps(output) }
    }

    fn reduce(&mut self, operator: &str, x: &Value, axes: Axes, output: Shape) -> Value {
        let axes: Vec<usize> =
            CHANNELS_FIRST.into_iter().filter(|&axis| axes.has(axis)).map(axis_number).collect();
        // To ONNX, no axes mean all of them.
        if axes.is_empty() {
            return x.clone();
        }
        let x = self.maps(x);
        let (others, attributes) = match operator {
            "ReduceSum" => (vec![self.list(&axes)], vec![]),
            _ => (vec![], vec![ints("axes", &axes)]),
        };
        self.node(operator, &x, &others, attributes).as_maps(output)
    }

    fn arg_max(&mut self, x: &Value, axis: Axis) -> Value {
        let x = self.maps(x);
        let indices = self.node("ArgMax", &x, &[], vec![int("axis", axis_number(axis))]);
        self.node("Cast", &indices, &[], vec![int("to", proto::FLOAT as usize)])
    }
}
