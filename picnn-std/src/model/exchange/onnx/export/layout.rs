//! Between picnn's order of values, channels last, and ONNX's, channels first.

use super::writer::{Value, Writer, ints};
use crate::memory::collect;
use crate::{Axis, Result, Shape};

/// picnn's axes in ONNX's order.
pub const CHANNELS_FIRST: [Axis; 3] = [Axis::Channels, Axis::Rows, Axis::Columns];

/// The number of an axis of some maps, where 0 is the batch's.
pub fn axis_number(axis: Axis) -> usize {
    match axis {
        Axis::Channels => 1,
        Axis::Rows => 2,
        Axis::Columns => 3,
    }
}

pub fn map_dims(shape: Shape) -> Vec<usize> {
    CHANNELS_FIRST.map(|axis| shape.side(axis)).into()
}

/// The axes that the graph's input and outputs have.
pub fn usual_dims(shape: Shape) -> Vec<usize> {
    if shape.pixels() == 1 { vec![shape.channels] } else { map_dims(shape) }
}

/// Whether the two orders differ.
fn is_reordered(shape: Shape) -> bool {
    shape.pixels() > 1 && shape.channels > 1
}

/// The `values` of a tensor of these `dims`, with its axes in another `order`, and its new dims.
pub fn transposed(values: &[f32], dims: [usize; 4], order: [usize; 4]) -> Result<(Vec<f32>, [usize; 4])> {
    let strides = order.map(|axis| dims[axis + 1..].iter().product::<usize>());
    let dims = order.map(|axis| dims[axis]);
    let value = |mut index: usize| {
        let mut source = 0;
        for (len, stride) in dims.iter().zip(strides).rev() {
            source += index % len * stride;
            index /= len;
        }
        values[source]
    };
    Ok((collect(values.len(), (0..values.len()).map(value))?, dims))
}

impl Value {
    /// The same tensor, known to be maps of this shape.
    pub fn as_maps(&self, shape: Shape) -> Self {
        Self { dims: map_dims(shape), shape, ..self.clone() }
    }

    /// The same tensor, known to be a vector of so many values.
    pub fn as_flat(&self, len: usize) -> Self {
        Self { dims: vec![len], shape: Shape::flat(len), ..self.clone() }
    }
}

impl Writer {
    pub fn reshape(&mut self, x: &Value, dims: Vec<usize>) -> Value {
        if x.dims == dims {
            return x.clone();
        }
        // A 0 keeps the batch size.
        let list = self.list(&[&[0], &dims[..]].concat());
        Value { dims, ..self.node("Reshape", x, &[list], vec![]) }
    }

    /// `order` leaves out the batch's axis, and so counts from 1.
    pub fn transpose(&mut self, x: &Value, order: &[usize]) -> Value {
        if order.is_sorted() {
            return x.clone();
        }
        let dims = order.iter().map(|axis| x.dims[axis - 1]).collect();
        Value { dims, ..self.node("Transpose", x, &[], vec![ints("perm", &[&[0], order].concat())]) }
    }

    /// `x` with four axes, even if it is one pixel.
    pub fn maps(&mut self, x: &Value) -> Value {
        self.reshape(x, map_dims(x.shape))
    }

    /// `x` with the axes that an output of the graph has. No layer may read one that is `as_stored`.
    pub fn shape_as_output(&mut self, x: Value, as_stored: bool) -> Value {
        let x = self.for_each_sample(x);
        let x = self.reshape(&x, usual_dims(x.shape));
        if as_stored { self.transpose(&x, &[2, 3, 1]) } else { x }
    }

    /// The same values in picnn's order, in another shape.
    pub fn rearrange(&mut self, x: &Value, shape: Shape) -> Value {
        if x.shape == shape {
            return self.reshape(x, usual_dims(shape));
        }
        let x = if is_reordered(x.shape) { self.transpose(x, &[2, 3, 1]) } else { x.clone() };
        if !is_reordered(shape) {
            return Value { shape, ..self.reshape(&x, usual_dims(shape)) };
        }
        let channels_last = self.reshape(&x, shape.sides().into());
        self.transpose(&channels_last, &[3, 1, 2]).as_maps(shape)
    }

    pub fn flatten(&mut self, x: &Value) -> Value {
        self.rearrange(x, Shape::flat(x.shape.size()))
    }

    /// A constant that has one value for each channel of `x`, or one for all.
    pub fn by_channel(&mut self, x: &Value, values: &[f32]) -> Result<String> {
        self.floats(&[values.len(), 1, 1][..x.dims.len()], values)
    }
}
