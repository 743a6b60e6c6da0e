//! The operators of a graph, in no framework's terms. Each one's inputs are listed after its description.

use crate::{Activation, Alignment, Interpolation};

#[derive(Clone)]
pub enum Op {
    /// What a reader could not decode, with the words for it. It is refused only if an output needs it.
    Unsupported(String),
    /// x, brought to its output's scale if that has one.
    Identity,
    /// x, whose bytes are then taken to be in its output's scale.
    Reinterpret,
    /// x as floats.
    Dequantize,
    /// x as another type of number.
    Cast(Number),

    /// x, kernels, biases.
    Conv(Sliding, Kernels),
    /// x, kernels, biases, the output's rows and columns or all its dimensions.
    ConvTranspose { sliding: Sliding, kernels: Kernels, groups: usize, output_padding: [usize; 2] },
    /// x.
    Pool { sliding: Sliding, size: [usize; 2], pooling: Pooling, rounds_up: bool },
    /// x, weights with a row for each unit, biases. Unless it keeps x's axes, x is taken as rows of that length.
    Dense { keeps_axes: bool },
    /// a, b, a bias for each column. Either of a and b may have its last two axes exchanged first.
    MatMul { transposed: [bool; 2] },
    /// x, scales, biases, means, variances. Channels are axis 1.
    BatchNorm { epsilon: f32 },
    /// x, scales, biases. Channels are axis 1.
    InstanceNorm { epsilon: f32 },
    /// x, scales, biases.
    LayerNorm { from_axis: i64, epsilon: f32 },

    /// x.
    Activate(Activation),
    /// x.
    LeakyRelu(f32),
    /// x, slopes.
    PRelu,
    /// x, low, high.
    Clip,
    /// x.
    Function(Function),
    /// a, b.
    Binary(Binary),
    /// condition, a, b.
    Select,
    /// x.
    Softmax { over: Over, is_log: bool },
    /// x, axes.
    Reduce { reduction: Reduction, usual: Over, keeps_axes: bool },
    /// x, axis.
    ArgMax { keeps_axis: bool },

    /// x, dimensions. One may be -1, and 0 may stand for x's own.
    Reshape { zero_copies: bool },
    /// x, as a matrix whose columns start at this axis.
    Flatten(i64),
    /// x, axes.
    Squeeze,
    /// x, axes.
    Unsqueeze,
    /// x, order.
    Transpose,
    /// All its inputs, along an axis that they have.
    Concat(i64),
    /// All its inputs, along a new axis.
    Stack(i64),
    /// x, into an output for each index of an axis.
    Unstack(i64),
    /// x, axis, sizes.
    Split,
    /// x, starts, ends, axes, steps.
    Slice,
    /// x, starts, sizes.
    Crop,
    /// x, starts, ends, steps.
    StridedSlice(Masks),
    /// x, axes.
    Reverse,
    /// x, indices.
    Gather(i64),
    /// x, indices whose last axis holds a position in x.
    GatherNd,
    /// x, repeats.
    Tile,
    /// x, dimensions to broadcast with.
    Expand,
    /// x, cells, value, axes. The cells are a pair for each axis, or else all befores and then all afters.
    Pad { mode: PadMode, in_pairs: bool },
    /// x, sizes, scales, axes.
    Resize(Resampling),
    /// x.
    DepthToSpace(Blocks),
    /// x.
    SpaceToDepth(Blocks),
    /// x, block, padding. It is taken only as part of a dilated convolution.
    SpaceToBatch,
    /// x, block, crops. The same.
    BatchToSpace,

    /// x, whose dimensions it lists.
    Shape,
    /// start, limit, step.
    Range,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Number {
    Real,
    Whole,
    Truth,
}

/// Where an operator has its channels.
#[derive(Clone, Copy, PartialEq)]
pub enum Channels {
    First,
    Last,
}

impl Channels {
    /// The order of axes that takes a tensor of this rank to channels last.
    pub fn to_last(self, rank: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..rank).collect();
        if self == Self::First && rank > 1 {
            order[1..].rotate_left(1);
        }
        order
    }

    /// The order that takes it back.
    pub fn back(self, rank: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..rank).collect();
        if self == Self::First && rank > 1 {
            order[1..].rotate_right(1);
        }
        order
    }
}

/// Rows above and below, then columns left and right.
pub type Sides = [[usize; 2]; 2];

pub const NO_SIDES: Sides = [[0; 2]; 2];

/// How a window moves. Pairs are rows, then columns, and a signal is a single row.
#[derive(Clone, Copy)]
pub struct Sliding {
    pub channels: Channels,
    pub stride: [usize; 2],
    pub dilation: [usize; 2],
    pub padding: Pads,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pads {
    Sides(Sides),
    /// Enough that n inputs give ⌈n / stride⌉ outputs, with an odd cell last.
    SameUpper,
    /// The same with it first.
    SameLower,
}

/// The axes of a convolution's weights. A signal's have no rows.
#[derive(Clone, Copy, PartialEq)]
pub enum Kernels {
    /// Maps, channels, rows, columns. A transposed convolution's have channels before maps.
    ChannelsFirst,
    /// Maps, rows, columns, channels.
    ChannelsLast,
    /// 1, rows, columns, maps.
    Depthwise,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pooling {
    Max,
    Average,
    /// An average that counts its padding as zeros.
    AverageWithZeros,
}

/// Functions of one number that are not activations of picnn's.
#[derive(Clone, Copy, PartialEq)]
pub enum Function {
    Floor,
    Ceil,
    /// With ties to even.
    Round,
    Sin,
    Cos,
    Erf,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Minimum,
    Maximum,
    Power,
    FloorDivide,
    /// With the divisor's sign.
    Modulo,
    Equal,
    Less,
    Greater,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reduction {
    Mean,
    Sum,
    Max,
    Min,
    Product,
}

/// Some of a tensor's axes.
#[derive(Clone, Copy)]
pub enum Over {
    Axis(i64),
    /// This axis and all after it.
    From(i64),
}

/// Each has a bit for each entry of a slice, as TensorFlow's `strided_slice` has.
#[derive(Clone, Copy, Default)]
pub struct Masks {
    pub open_start: i32,
    pub open_end: i32,
    pub ellipsis: i32,
    pub new_axis: i32,
    pub single: i32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum PadMode {
    Constant,
    Edge,
    /// Mirrored about the edge cell.
    Reflect,
    /// Mirrored with the edge cell.
    Symmetric,
    Wrap,
}

#[derive(Clone, Copy)]
pub struct Resampling {
    pub interpolation: Interpolation,
    pub placing: Placing,
}

/// Where a resize takes each output cell from.
#[derive(Clone, Copy)]
pub enum Placing {
    /// As picnn's layer does, which is as TensorFlow Lite does. It multiplies by the ratio of the sizes.
    Aligned(Alignment),
    /// As ONNX does. It divides by the scale, so a tie can fall the other way.
    Scaled(Coordinates, Rounding),
}

/// Where an output cell lies in the input.
#[derive(Clone, Copy, PartialEq)]
pub enum Coordinates {
    Asymmetric,
    Corners,
    HalfPixel,
    /// The same, but a lone output cell lies at 0.
    HalfPixelUnlessOne,
    /// Half a cell further on than `HalfPixel`.
    Centres,
}

/// How a position becomes the index of its nearest cell.
#[derive(Clone, Copy, PartialEq)]
pub enum Rounding {
    Down,
    Up,
    TiesDown,
    TiesUp,
}

/// Squares of cells that are exchanged with channels.
#[derive(Clone, Copy)]
pub struct Blocks {
    pub channels: Channels,
    pub side: usize,
    /// Whether the cells of one map's square are neighbours among the channels, as in PyTorch's pixel shuffle.
    pub by_map: bool,
}
