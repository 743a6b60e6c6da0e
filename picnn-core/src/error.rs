//! What can go wrong. Every error is plain data, so it needs no heap.

use crate::{FORMAT_VERSION, MAX_LAYERS, MAX_VALUES, Shape};

/// A network, a buffer or a target that does not fit.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages explain the variants")]
pub enum Error {
    #[error("a network has from 1 to {MAX_LAYERS} layers, and this one has {0}")]
    LayerCount(usize),
    #[error("the input is {}x{}x{}: each size must be at least 1, with at most {MAX_VALUES} values in all", .0.rows, .0.columns, .0.channels)]
    InputShape(Shape),
    #[error("layer {number} ({kind}): {misfit}")]
    Layer { number: usize, kind: &'static str, misfit: Misfit },
    #[error(
        "the network needs more than {MAX_VALUES} values in one buffer: use smaller layers or a smaller batch"
    )]
    TooLarge,
    #[error("{buffer} has {found} values, and the network needs {expected}")]
    Length { buffer: &'static str, expected: usize, found: usize },
    #[error("the sample is {found}, and the network takes {expected}")]
    SampleShape { expected: Shape, found: Shape },
    #[error("the kernels were packed for another plan: pack them with this one")]
    OtherPlan,
    #[error("the plan takes from 1 to {most} samples at a time, and was given {found}")]
    Samples { most: usize, found: usize },
    #[error("the label is {label}, and the network tells {classes} classes apart: labels run from 0 to {}", classes - 1)]
    Label { label: u32, classes: usize },
    #[error(
        "the plan has nothing to learn: make it with `Job::train`, and leave a layer with weights unfrozen"
    )]
    NothingToLearn,
    #[error(
        "{bytes} bytes do not hold a {width}x{height} frame with rows {stride} bytes apart: each size must be at least 1, and the stride at least the width"
    )]
    Frame { bytes: usize, width: usize, height: usize, stride: usize },
    #[error("the region is empty, or does not lie within the {width}x{height} frame")]
    Region { width: usize, height: usize },
    #[error(transparent)]
    File(#[from] FileError),
}

/// Why a layer cannot be where it is.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages explain the variants")]
pub enum Misfit {
    #[error("its {}x{} window is larger than its {}x{} input: use a smaller one, \"same\" padding or fewer pools before it", size[0], size[1], input.rows, input.columns)]
    Window { size: [usize; 2], input: Shape },
    #[error("`{option}` is {found}, and must be from 1 to {most}")]
    Size { option: &'static str, found: usize, most: usize },
    #[error("`rate` is {0}, and must be at least 0 and less than 1")]
    Rate(f32),
    #[error("`leak` is {0}, and must be above 0 and at most 1")]
    Leak(f32),
    #[error(
        "it pads a side with {cells} cells, and must pad with fewer than the {span} that its window spans"
    )]
    Padding { cells: usize, span: usize },
    #[error("its {channels} channels and {maps} maps cannot both be cut into {groups} equal groups")]
    Groups { groups: usize, channels: usize, maps: usize },
    #[error("pools, and `method = \"fft\"`, take no dilation or groups")]
    NotPlain,
    #[error("`epsilon` is {0}, and must be above 0 and at most 1")]
    Epsilon(f32),
    #[error("it cannot spread {channels} channels evenly over {maps} maps: use a multiple of {channels}")]
    Spread { channels: usize, maps: usize },
    #[error(
        "it cannot join {other} to {input}: give both branches the same shape, with \"same\" padding or a 1x1 convolution"
    )]
    Shapes { input: Shape, other: Shape },
    #[error(
        "it reads layer {0}, which does not come before it: layers are numbered from 1, and 0 is the input"
    )]
    Source(usize),
    #[error(
        "it is int8 and reads floats, or reads an output that both int8 and float layers do: put a `quantize` or a `dequantize` between them"
    )]
    Int8Order,
    #[error("it has no int8 form: quantising a model rewrites such layers, or leaves them float")]
    NoInt8,
    #[error("it has no float form: only an int8 model has such layers")]
    NoFloat,
    #[error("it has {found} inputs, and must have from {least} to {most}")]
    Inputs { found: usize, least: usize, most: usize },
    #[error("it cannot give {input} the shape {output}: the two must have as many values")]
    Reshape { input: Shape, output: Shape },
    #[error("`{option}` must be {expected}")]
    Option { option: &'static str, expected: &'static str },
    #[error("it takes no cell of the {len} along its axis: lower `start`, or raise `end`")]
    EmptySlice { len: usize },
    #[error("its {len} cells cannot be cut into {parts} equal parts")]
    Parts { len: usize, parts: usize },
    #[error("no later layer reads its output: remove it, or join it with an `add`, a `concat` or `outputs`")]
    Unused,
    #[error("it has more than {MAX_VALUES} outputs or weights: make it smaller")]
    TooLarge,
}

/// Why some bytes are not a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages explain the variants")]
pub enum FileError {
    #[error("it does not start as a .picnn model does: give a file that `picnn train` saved")]
    NotAModel,
    #[error("it has format version {0}, and this picnn reads up to {FORMAT_VERSION}: update picnn")]
    Version(u32),
    #[error("it has {found} bytes, and should have {expected}: it was cut short, so copy it again")]
    Short { expected: usize, found: usize },
    #[error("its checksum is {found:08x}, and should be {expected:08x}: it is damaged, so copy it again")]
    Checksum { expected: u32, found: u32 },
    #[error("its {0} cannot be understood: it was written by a newer picnn or by another program")]
    Malformed(&'static str),
    #[error(
        "its bytes do not start at a multiple of 4 in memory: use `include_model!`, or an aligned buffer"
    )]
    Misaligned,
}

impl FileError {
    /// The message without its numbers, which a compile-time panic cannot print.
    pub(crate) const fn summary(self) -> &'static str {
        match self {
            Self::NotAModel => "the file is not a .picnn model",
            Self::Version(_) | Self::Malformed(_) => "the model was written by a newer picnn",
            _ => "the model file is damaged",
        }
    }
}

impl Error {
    /// The message without its numbers, which a compile-time panic cannot print.
    pub(crate) const fn summary(&self) -> &'static str {
        match self {
            Self::Layer { misfit: Misfit::Window { .. }, .. } => "a layer's window is larger than its input",
            Self::Layer { misfit: Misfit::Shapes { .. }, .. } => {
                "a layer joins outputs whose shapes do not fit"
            }
            Self::Layer { misfit: Misfit::Source(_), .. } => "a layer reads one that does not come before it",
            Self::Layer { misfit: Misfit::Unused, .. } => "a layer's output is never read",
            _ => "a size in the network is out of range; `Plan::try_new` says which",
        }
    }

    /// Checks that a buffer has exactly the `expected` length.
    pub(crate) const fn check_length(
        buffer: &'static str,
        expected: usize,
        found: usize,
    ) -> Result<(), Self> {
        if expected == found { Ok(()) } else { Err(Self::Length { buffer, expected, found }) }
    }
}

/// Checks an option that counts something.
pub(crate) const fn count(option: &'static str, found: usize, most: usize) -> Result<usize, Misfit> {
    if found == 0 || found > most { Err(Misfit::Size { option, found, most }) } else { Ok(found) }
}

/// `?` for a `const fn`.
macro_rules! tri {
    ($result:expr) => {
        match $result {
            Ok(value) => value,
            Err(error) => return Err(error),
        }
    };
}
pub(crate) use tri;

/// `for` over a range, for a `const fn`.
macro_rules! each {
    ($index:ident in $range:expr => $body:block) => {{
        let range = $range;
        let mut next = range.start;
        while next < range.end {
            let $index = next;
            next += 1;
            $body
        }
    }};
}
pub(crate) use each;
