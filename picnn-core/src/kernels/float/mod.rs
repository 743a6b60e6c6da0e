//! Kernels on `f32`, and the register tiles that they share.

pub(crate) mod activation;
pub(crate) mod band;
pub(crate) mod depthwise;
pub(crate) mod grid;
pub(crate) mod interleave;
pub(crate) mod patch;
pub(crate) mod places;
pub(crate) mod product;
pub(crate) mod reduction;
pub(crate) mod sums;
pub(crate) mod tile;
