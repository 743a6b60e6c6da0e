//! The layers that have weights or a window.

use super::layout::transposed;
use super::proto::Attribute;
use super::twin::Twin;
use super::writer::{Value, Writer, float, int, ints};
use crate::memory::collect;
use crate::model::parts::Part;
use crate::{Axis, Fill, Kind, Result, Shape, Window};

/// `pads` are the cells before and after the rows, then the columns.
fn window_attributes(window: Window, pads: [[usize; 2]; 2]) -> Vec<Attribute> {
    let [[top, bottom], [left, right]] = pads;
    vec![
        ints("kernel_shape", &window.size),
        ints("strides", &window.stride),
        ints("pads", &[top, left, bottom, right]),
    ]
}

fn dilations(window: Window) -> Attribute {
    ints("dilations", &window.dilation.map(usize::from))
}

impl Writer {
    /// A convolution or a pool, with `more` attributes than its window's.
    pub fn sliding(
        &mut self,
        operator: &str,
        x: &Value,
        others: &[String],
        window: Window,
        more: Vec<Attribute>,
    ) -> Value {
        let x = self.maps(x);
        let pads = [0, 1].map(|axis| window.padding_along(axis, x.shape.sides()[axis]));
        self.node(operator, &x, others, [window_attributes(window, pads), more].concat())
    }

    pub fn conv(
        &mut self,
        twin: &Twin,
        x: &Value,
        window: Window,
        groups: usize,
        output: Shape,
    ) -> Result<Value> {
        let dims = [output.channels, window.size[0], window.size[1], x.shape.channels / groups];
        let kernels = self.kernels(twin, dims, [0, 3, 1, 2])?;
        let others = self.with_biases(kernels, twin)?;
        Ok(self
            .sliding("Conv", x, &others, window, vec![dilations(window), int("group", groups)])
            .as_maps(output))
    }

    pub fn depthwise(&mut self, twin: &Twin, x: &Value, window: Window, output: Shape) -> Result<Value> {
        let kernels =
            self.kernels(twin, [window.size[0], window.size[1], output.channels, 1], [2, 3, 0, 1])?;
        let others = self.with_biases(kernels, twin)?;
        let attributes = vec![dilations(window), int("group", output.channels)];
        Ok(self.sliding("Conv", x, &others, window, attributes).as_maps(output))
    }

    pub fn conv_transpose(&mut self, twin: &Twin, x: &Value, window: Window, output: Shape) -> Result<Value> {
        let x = self.maps(x);
        let dims = [output.channels, window.size[0], window.size[1], x.shape.channels];
        let kernels = self.kernels(twin, dims, [3, 0, 1, 2])?;

        // The output is the cells from `start` to `end` among all that the kernels reach, and may go beyond them.
        let strided = [0, 1].map(|axis| x.shape.sides()[axis] * window.stride[axis]);
        let reached = [0, 1].map(|axis| strided[axis] - window.stride[axis] + window.span(axis));
        let start = [0, 1].map(|axis| window.padding_along(axis, strided[axis])[0]);
        let end = [0, 1].map(|axis| start[axis] + output.sides()[axis]);
        let beyond = [0, 1].map(|axis| end[axis].saturating_sub(reached[axis]));

        if beyond[0] < window.stride[0] && beyond[1] < window.stride[1] {
            let pads = [0, 1].map(|axis| [start[axis], reached[axis].saturating_sub(end[axis])]);
            let mut attributes = window_attributes(window, pads);
            attributes.extend([dilations(window), ints("output_padding", &beyond)]);
            let others = self.with_biases(kernels, twin)?;
            return Ok(self.node("ConvTranspose", &x, &others, attributes).as_maps(output));
        }

        // ONNX allows no output padding of a stride or more.
        let mut attributes = window_attributes(window, [[0; 2]; 2]);
        attributes.push(dilations(window));
        let whole = Shape::new(reached[0], reached[1], output.channels);
        let y = self.node("ConvTranspose", &x, &[kernels], attributes).as_maps(whole);
        let y = self.pad(&y, [[0; 3], [beyond[0], beyond[1], 0]], Fill::Constant, 0.0);
        let y = self.slice(&y, Axis::Rows, start[0], 1, output.rows);
        let y = self.slice(&y, Axis::Columns, start[1], 1, output.columns);
        let biases = self.by_channel(&y, &twin.part.biases)?;
        Ok(self.node("Add", &y, &[biases], vec![]))
    }

    pub fn dense(&mut self, twin: &Twin, x: &Value) -> Result<Value> {
        let units = twin.part.biases.len();
        let x = self.flatten(x);
        let weights = self.weights(twin, &[units, x.shape.size()], 0, &twin.part.weights)?;
        let others = self.with_biases(weights, twin)?;
        Ok(self.node("Gemm", &x, &others, vec![int("transB", 1)]).as_flat(units))
    }

    pub fn radial_basis(&mut self, part: &Part, x: &Value) -> Result<Value> {
        let units = part.biases.len();
        let x = self.flatten(x);
        let x = self.reshape(&x, vec![1, x.shape.size()]);
        let centres = self.floats(&[units, x.shape.size()], &part.weights)?;
        let gaps = self.node("Sub", &x, &[centres], vec![]);
        let squares = self.node("Mul", &gaps, std::slice::from_ref(&gaps.name), vec![]);
        let last_axis = self.list(&[2]);
        let distances =
            self.node("ReduceSum", &squares, &[last_axis], vec![int("keepdims", 0)]).as_flat(units);
        let factors = collect(units, part.biases.iter().map(|bias| -bias.exp()))?;
        let factors = self.floats(&[units], &factors)?;
        let exponents = self.node("Mul", &distances, &[factors], vec![]);
        Ok(self.node("Exp", &exponents, &[], vec![]))
    }

    pub fn batch_norm(&mut self, part: &Part, x: &Value, epsilon: f32) -> Result<Value> {
        let channels = x.shape.channels;
        let (means, variances) = part.statistics.split_at(channels);
        let lists =
            [&part.weights[..], &part.biases, means, variances].map(|list| self.floats(&[channels], list));
        let lists = lists.into_iter().collect::<Result<Vec<_>>>()?;
        Ok(self.node("BatchNormalization", x, &lists, vec![float("epsilon", epsilon)]))
    }

    /// The weights, which have these `dims` in θ, with their axes in ONNX's `order`.
    fn kernels(&mut self, twin: &Twin, dims: [usize; 4], order: [usize; 4]) -> Result<String> {
        let (values, dims) = transposed(&twin.part.weights, dims, order)?;
        // Only a transposed convolution has its maps second.
        let axis = usize::from(matches!(twin.part.layer.kind, Kind::ConvTranspose { .. }));
        self.weights(twin, &dims, axis, &values)
    }

    /// Folding can give biases to a layer that learns none.
    fn with_biases(&mut self, weights: String, twin: &Twin) -> Result<Vec<String>> {
        let mut inputs = vec![weights];
        if twin.part.layer.bias || twin.part.biases.iter().any(|&bias| bias != 0.0) {
            inputs.push(self.biases(twin)?);
        }
        Ok(inputs)
    }
}
