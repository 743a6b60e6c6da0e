//! The operators: a module for each [`Kind`] of layer.
//!
//! Each module has the same items, which the table below ties to its kind:
//!
//! | Item | Gives |
//! |---|---|
//! | `SIGNATURE` | How many inputs it takes, how its weights are laid out, and how it treats int8 scales |
//! | `attributes` | Its options by name, for network files and model files, if it has any |
//! | `plan` | Its output's shape, the memory that it needs, and its float kernels forward and backward |
//! | `plan_int8` | The length of its int8 record, and its int8 kernel |
//! | `write_int8` | That record, from float weights and scales |

mod arg_max;
mod arithmetic;
mod batch_norm;
mod cell_dense;
mod clip;
mod concat;
mod constant;
pub(crate) mod conv;
mod conv_transpose;
mod dense;
mod depthwise;
mod dequantize;
mod dropout;
mod flatten;
mod identity;
mod input;
mod outputs;
mod pad;
mod pool;
mod prelu;
mod quantize;
mod radial;
mod reduce;
mod reshape;
mod resize;
mod shuffle;
mod slice;
mod softmax;
mod split;
mod transpose;

// What the operators share.
pub(crate) mod activation;
mod attributes;
mod copy;
pub(crate) mod estimate;
pub(crate) mod int8;
mod job;
mod node;
mod pass;
mod permute;
mod registry;
mod remap;
mod signature;
mod weighted;

pub use attributes::{Attribute, Attributes, Value};
pub(crate) use batch_norm::{MOMENTUM, inverse_std};
pub use conv::Algorithm;
pub use int8::{Int8Record, Int8Table, Scales};
pub use job::{Fusion, Job};
pub(crate) use node::{Context, Epilogue, KernelPlan, Node, Saved};
pub(crate) use pass::{Backward, Forward, Operand, Pass, begin, load};
use pool::{average as avg_pool, global_average as global_avg_pool, max as max_pool};
pub(crate) use registry::plan;
pub use signature::Weights;
pub(crate) use signature::{Numbers, Scale, Signature};
pub(crate) use weighted::own_gradient_len;

use crate::error::Misfit;
use crate::{Alignment, Axes, Axis, Fill, Interpolation, Kind, Method, Shape, Window};

/// The size of a window that a network file has yet to give.
const UNSIZED: Window = Window::sliding([0; 2]);

// Each kind with its options' defaults, its name in a network file, and its module. A model file stores a kind's
// place in this table, so new ones go last.
registry::operators! {
    Input { maps: 0 } => "input", input;
    Conv { maps: 0, window: UNSIZED, groups: 1, method: Method::Auto } => "conv", conv;
    Depthwise(window: UNSIZED) => "depthwise", depthwise;
    MaxPool(window: UNSIZED) => "max_pool", max_pool;
    AvgPool(window: UNSIZED) => "avg_pool", avg_pool;
    GlobalAvgPool => "global_avg_pool", global_avg_pool;
    Flatten => "flatten", flatten;
    Dense { units: 0 } => "dense", dense;
    Dropout { rate: 0.0 } => "dropout", dropout;
    Add => "add", arithmetic;
    Activation => "activation", identity;
    BatchNorm { epsilon: 1e-5 } => "batch_norm", batch_norm;
    RadialBasis { units: 0 } => "radial_basis", radial;
    Subtract => "subtract", arithmetic;
    Multiply => "multiply", arithmetic;
    Divide => "divide", arithmetic;
    Minimum => "minimum", arithmetic;
    Maximum => "maximum", arithmetic;
    Constant { shape: Shape::flat(0) } => "constant", constant;
    Concat { axis: Axis::Channels } => "concat", concat;
    Outputs => "outputs", outputs;
    Reshape { shape: Shape::flat(0) } => "reshape", reshape;
    Slice { axis: Axis::Channels, start: 0, end: slice::TO_THE_END, step: 1, reversed: false } => "slice", slice;
    Split { axis: Axis::Channels, parts: 0, part: 0 } => "split", split;
    Shuffle { groups: 0 } => "shuffle", shuffle;
    Transpose { order: Axis::ALL } => "transpose", transpose;
    Pad { before: [0; 3], after: [0; 3], fill: Fill::Constant, value: 0.0 } => "pad", pad;
    Resize { size: [0; 2], scale: [1; 2], interpolation: Interpolation::Nearest, alignment: Alignment::HalfPixel } => "resize", resize;
    ConvTranspose { maps: 0, window: UNSIZED, output_padding: [0; 2] } => "conv_transpose", conv_transpose;
    Mean { axes: Axes::NONE } => "mean", reduce;
    Sum { axes: Axes::NONE } => "sum", reduce;
    ReduceMax { axes: Axes::NONE } => "reduce_max", reduce;
    Softmax { axes: Axes::NONE } => "softmax", softmax;
    CellDense { units: 0 } => "cell_dense", cell_dense;
    ArgMax { axis: Axis::Channels } => "arg_max", arg_max;
    Clip { low: f32::NEG_INFINITY, high: f32::INFINITY } => "clip", clip;
    PRelu => "prelu", prelu;
    Quantize => "quantize", quantize;
    Dequantize => "dequantize", dequantize;
}
