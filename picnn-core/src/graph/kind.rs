//! The kinds of layer.

use super::{Alignment, Axes, Axis, Fill, Interpolation, Method, Window};
use crate::Shape;

/// What a layer computes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Spreads the input over feature maps: map m is a copy of channel m mod channels.
    Input {
        /// A multiple of the input's channels.
        maps: usize,
    },
    /// Each output map sums a window of every input map.
    Conv {
        /// How many maps it makes.
        maps: usize,
        /// Its kernel.
        window: Window,
        /// The channels and the maps are cut into so many equal groups, and a map sums only its own group.
        groups: usize,
        /// How it is computed.
        method: Method,
    },
    /// Convolves each map alone, with one kernel and one bias a map.
    Depthwise(Window),
    /// The largest value in each window.
    MaxPool(Window),
    /// The mean of each window.
    AvgPool(Window),
    /// The mean of each map.
    GlobalAvgPool,
    /// The same values as a flat vector, in the order rows, columns, channels.
    Flatten,
    /// Each unit sums all of the input.
    Dense {
        /// How many outputs it has.
        units: usize,
    },
    /// While training, zeroes values at random and scales up the rest.
    Dropout {
        /// The share that is zeroed, from 0 to less than 1.
        rate: f32,
    },
    /// The sum of two inputs. Along an axis where one has a length of 1, it is repeated to fit the other.
    Add,
    /// Nothing but its activation.
    Activation,
    /// Brings each channel to a mean of 0 and a variance of 1, then scales and shifts it by learned
    /// amounts. Training measures each pass, so a pass should hold the whole batch.
    BatchNorm {
        /// Added to the variance, to keep the divisor from zero.
        epsilon: f32,
    },
    /// Each unit gives exp(−eᵇ ‖x − c‖²), for a learned centre c and log-precision b.
    RadialBasis {
        /// How many outputs it has.
        units: usize,
    },
    /// The first input less the second, broadcast as for [`Kind::Add`].
    Subtract,
    /// The product of two inputs, broadcast likewise.
    Multiply,
    /// The first input over the second, broadcast likewise.
    Divide,
    /// The smaller of two inputs, broadcast likewise.
    Minimum,
    /// The larger of two inputs, broadcast likewise.
    Maximum,
    /// Reads nothing, and gives values of its own. They learn unless [`Layer::bias`](super::Layer::bias) is off,
    /// and are then among θ's statistics.
    Constant {
        /// The shape of its values.
        shape: Shape,
    },
    /// Its inputs one after another along an axis. They must agree along the other two.
    Concat {
        /// The axis that grows.
        axis: Axis,
    },
    /// Ends a network that has several outputs. It gives its inputs end to end, each whole.
    Outputs,
    /// The same values in the same order, in another shape. It costs nothing.
    Reshape {
        /// A shape of as many values as the input has.
        shape: Shape,
    },
    /// Some of the cells along an axis.
    Slice {
        /// The axis that is cut.
        axis: Axis,
        /// The first cell, from 0.
        start: usize,
        /// The cell that it stops before. It may be past the input's end.
        end: usize,
        /// From one cell that is taken to the next.
        step: usize,
        /// Whether those cells are given last first.
        reversed: bool,
    },
    /// One of several equal parts of an axis.
    Split {
        /// The axis that is cut.
        axis: Axis,
        /// How many parts there are.
        parts: usize,
        /// The one that it gives, from 0.
        part: usize,
    },
    /// ShuffleNet's channel shuffle: the first channel of each group, then the second of each, and so on.
    Shuffle {
        /// How many equal groups the channels are in.
        groups: usize,
    },
    /// Exchanges axes.
    Transpose {
        /// The input's axis that becomes the rows, the columns and the channels.
        order: [Axis; 3],
    },
    /// Adds cells around its input.
    Pad {
        /// The rows, columns and channels that come before the input's.
        before: [usize; 3],
        /// Those that come after.
        after: [usize; 3],
        /// What they are made of.
        fill: Fill,
        /// Their value, for [`Fill::Constant`].
        value: f32,
    },
    /// Stretches or shrinks each map.
    Resize {
        /// The output's rows and columns. A 0 stands for the input's, times the scale.
        size: [usize; 2],
        /// How many times as many rows and columns it gives, where `size` is 0.
        scale: [usize; 2],
        /// How values between cells are found.
        interpolation: Interpolation,
        /// Where the output's cells lie on the input.
        alignment: Alignment,
    },
    /// Each input cell adds a kernel to the output, a stride from the last. Padding is cut off the output.
    ConvTranspose {
        /// How many maps it makes.
        maps: usize,
        /// Its kernel. With `Same` padding the output is the input's size times the stride.
        window: Window,
        /// More rows and columns at the output's end.
        output_padding: [usize; 2],
    },
    /// The mean along some axes, each of which then has a length of 1.
    Mean {
        /// The axes that it is taken along.
        axes: Axes,
    },
    /// The sum along some axes, likewise.
    Sum {
        /// The axes that it is taken along.
        axes: Axes,
    },
    /// The largest value along some axes, likewise.
    ReduceMax {
        /// The axes that it is taken along.
        axes: Axes,
    },
    /// Probabilities that sum to 1 along some axes. The softmax activation is that along all three.
    Softmax {
        /// The axes that they sum along.
        axes: Axes,
    },
    /// A dense layer on each cell's channels, with the same weights for every cell.
    CellDense {
        /// How many channels it gives.
        units: usize,
    },
    /// Where along an axis the first of the largest values is. It is a float layer, and may read an int8 one.
    ArgMax {
        /// The axis, which then has a length of 1.
        axis: Axis,
    },
    /// Holds each value between two bounds, either of which may be infinite.
    Clip {
        /// The lowest output.
        low: f32,
        /// The highest output.
        high: f32,
    },
    /// A leaky ReLU that learns a slope for each channel.
    PRelu,
    /// An int8 layer that gives its input in its own scale. The input may be float or int8.
    Quantize,
    /// An int8 layer that gives its input as floats. It is needed only where int8 layers read that input too.
    Dequantize,
}

impl Kind {
    /// Its window, if it slides one.
    pub const fn window(mut self) -> Option<Window> {
        self.window_mut().copied()
    }

    pub(super) const fn window_mut(&mut self) -> Option<&mut Window> {
        if let Self::Conv { window, .. }
        | Self::ConvTranspose { window, .. }
        | Self::Depthwise(window)
        | Self::MaxPool(window)
        | Self::AvgPool(window) = self
        {
            return Some(window);
        }
        None
    }
}
