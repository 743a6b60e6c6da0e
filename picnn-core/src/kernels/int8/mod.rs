//! int8 kernels, by TensorFlow Lite's scheme: a value is `scale * (byte - zero)`, weights have a scale for each
//! channel, and sums are 32-bit. They take integers alone, so every CPU gives the same bytes.

pub(crate) mod arithmetic;
pub(crate) mod conv;
pub(crate) mod depthwise;
mod dot;
mod gather;
mod head;
pub(crate) mod input;
mod inside;
pub(crate) mod pool;
pub(crate) mod radial;
pub(crate) mod rescale;
pub(crate) mod softmax;
pub(crate) mod table;
#[cfg(simd)]
pub(crate) mod vector;

pub use head::Affine;
pub(crate) use head::{HEAD_WORDS, Head};

/// How vectors take a layer with weights.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    /// A word holds neighbouring values of a row, which all lanes share.
    Conv,
    /// The same, with one window. Its time goes to fetching the weights, so they are never widened.
    Dense,
    /// A word holds values that are below one another, and each lane has its own.
    Depthwise,
}
