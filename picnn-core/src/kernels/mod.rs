//! The inner loops. They take slices, strides and ranges of output rows, and know nothing of graphs or plans.
//!
//! Every buffer is in the order sample, row, column, channel, and vectors run along the channels.

pub(crate) mod bilinear;
pub(crate) mod broadcast;
pub(crate) mod float;
mod geometry;
pub(crate) mod half;
pub(crate) mod int8;
mod peak;
pub(crate) mod remap;
pub(crate) mod runs;
mod scaling;
pub(crate) mod simd;
pub(crate) mod strided;
pub(crate) mod transposed;

pub(crate) use geometry::{Geometry, MAX_SIDE, each_window};
pub use peak::multiply_adds;
pub use scaling::Scaling;

/// `min`, for a `const fn`.
pub(crate) const fn smaller(a: usize, b: usize) -> usize {
    if a < b { a } else { b }
}

/// `max`, for a `const fn`.
pub(crate) const fn larger(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}
