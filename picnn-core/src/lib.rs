//! Convolutional networks that train and run with no heap.

#![no_std]

mod sample;
mod shape;

pub use sample::Sample;
pub use shape::Shape;
