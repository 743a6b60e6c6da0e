//! What can go wrong. Every error is plain data, so it needs no heap.

use crate::Shape;
use crate::plan::{MAX_LAYERS, MAX_VALUES};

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
    File(#[from] crate::FileError),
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
        "it adds {other} to {input}: give both branches the same shape, with \"same\" padding or a 1x1 convolution"
    )]
    Shapes { input: Shape, other: Shape },
    #[error(
        "it reads layer {0}, which does not come before it: layers are numbered from 1, and 0 is the input"
    )]
    Source(usize),
    #[error("int8 layers must come first, and the float ones may read only the last of them")]
    Int8Order,
    #[error(
        "it has no int8 form: quantising a model rewrites such layers, but for a radial basis layer with a softmax"
    )]
    NoInt8,
    #[error("no later layer reads its output: remove it, or join it with an `add`")]
    Unused,
    #[error("it has more than {MAX_VALUES} outputs or weights: make it smaller")]
    TooLarge,
}

impl Error {
    /// The message without its numbers, which a compile-time panic cannot print.
    pub(crate) const fn summary(&self) -> &'static str {
        match self {
            Self::Layer { misfit: Misfit::Window { .. }, .. } => "a layer's window is larger than its input",
            Self::Layer { misfit: Misfit::Shapes { .. }, .. } => "an `add` joins outputs of different shapes",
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
