//! Short ways to write the layers that join, cut and move tensors.

use super::{Alignment, Axes, Axis, Fill, Inputs, Interpolation, Kind, Layer, Window};
use crate::Shape;

impl Layer {
    /// A layer that reads the one before it, and then `others`.
    const fn joining(kind: Kind, others: &[usize]) -> Self {
        Self { inputs: Inputs::PREVIOUS.then_all(others), ..Self::new(kind) }
    }

    /// Adds the output of layer `with`: a residual connection. See [`Kind::Add`].
    pub const fn add(with: usize) -> Self {
        Self::joining(Kind::Add, &[with])
    }

    /// Takes away the output of layer `with`.
    pub const fn subtract(with: usize) -> Self {
        Self::joining(Kind::Subtract, &[with])
    }

    /// Multiplies by the output of layer `with`, as squeeze-and-excitation does.
    pub const fn multiply(with: usize) -> Self {
        Self::joining(Kind::Multiply, &[with])
    }

    /// Divides by the output of layer `with`.
    pub const fn divide(with: usize) -> Self {
        Self::joining(Kind::Divide, &[with])
    }

    /// The smaller of its input and the output of layer `with`.
    pub const fn minimum(with: usize) -> Self {
        Self::joining(Kind::Minimum, &[with])
    }

    /// The larger of its input and the output of layer `with`.
    pub const fn maximum(with: usize) -> Self {
        Self::joining(Kind::Maximum, &[with])
    }

    /// Its input's channels, then those of each of the layers `with`. See [`Kind::Concat`].
    pub const fn concat(with: &[usize]) -> Self {
        Self::joining(Kind::Concat { axis: Axis::Channels }, with)
    }

    /// Ends a network that has the outputs of these layers as its own. See [`Kind::Outputs`].
    pub const fn outputs(layers: &[usize]) -> Self {
        Self::new(Kind::Outputs).reading(layers)
    }

    /// See [`Kind::Constant`].
    pub const fn constant(shape: Shape) -> Self {
        Self::new(Kind::Constant { shape })
    }

    /// See [`Kind::Reshape`].
    pub const fn reshape(shape: Shape) -> Self {
        Self::new(Kind::Reshape { shape })
    }

    /// The cells from `start` up to `end` along `axis`. See [`Kind::Slice`].
    pub const fn slice(axis: Axis, start: usize, end: usize) -> Self {
        Self::new(Kind::Slice { axis, start, end, step: 1, reversed: false })
    }

    /// One of so many equal `parts` of the channels, counted from 0. See [`Kind::Split`].
    pub const fn split(parts: usize, part: usize) -> Self {
        Self::new(Kind::Split { axis: Axis::Channels, parts, part })
    }

    /// See [`Kind::Shuffle`].
    pub const fn shuffle(groups: usize) -> Self {
        Self::new(Kind::Shuffle { groups })
    }

    /// See [`Kind::Transpose`].
    pub const fn transpose(order: [Axis; 3]) -> Self {
        Self::new(Kind::Transpose { order })
    }

    /// Puts so many rows, columns and channels of zeros before and after its input. See [`Kind::Pad`].
    pub const fn pad(before: [usize; 3], after: [usize; 3]) -> Self {
        Self::new(Kind::Pad { before, after, fill: Fill::Constant, value: 0.0 })
    }

    /// Makes each map `scale` times as high and as wide. See [`Kind::Resize`].
    pub const fn upsample(scale: usize, interpolation: Interpolation) -> Self {
        Self::new(Kind::Resize {
            size: [0; 2],
            scale: [scale; 2],
            interpolation,
            alignment: Alignment::HalfPixel,
        })
    }

    /// Gives each map these rows and columns. See [`Kind::Resize`].
    pub const fn resize(size: [usize; 2], interpolation: Interpolation) -> Self {
        Self::new(Kind::Resize { size, scale: [1; 2], interpolation, alignment: Alignment::HalfPixel })
    }

    /// A transposed convolution with a square kernel, a stride of 1 and no padding.
    pub const fn conv_transpose(maps: usize, kernel: usize) -> Self {
        Self::new(Kind::ConvTranspose { maps, window: Window::sliding([kernel; 2]), output_padding: [0; 2] })
    }

    /// See [`Kind::Mean`].
    pub const fn mean(axes: &[Axis]) -> Self {
        Self::new(Kind::Mean { axes: Axes::of(axes) })
    }

    /// See [`Kind::Softmax`].
    pub const fn softmax_along(axes: &[Axis]) -> Self {
        Self::new(Kind::Softmax { axes: Axes::of(axes) })
    }

    /// See [`Kind::CellDense`].
    pub const fn cell_dense(units: usize) -> Self {
        Self::new(Kind::CellDense { units })
    }

    /// See [`Kind::ArgMax`].
    pub const fn arg_max(axis: Axis) -> Self {
        Self::new(Kind::ArgMax { axis })
    }

    /// See [`Kind::Clip`].
    pub const fn clip(low: f32, high: f32) -> Self {
        Self::new(Kind::Clip { low, high })
    }

    /// See [`Kind::PRelu`].
    pub const fn prelu() -> Self {
        Self::new(Kind::PRelu)
    }
}
