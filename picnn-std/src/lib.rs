//! Train and run convolutional networks on a Raspberry Pi or a PC.

pub mod data;

pub use picnn_core::{Sample, Shape};
