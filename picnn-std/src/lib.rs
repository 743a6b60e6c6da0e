//! Train and run convolutional networks on a Raspberry Pi or a PC.
//!
//! A [`Network`] describes layers, a [`Model`] is a network with weights, and a [`Trainer`] fits a model
//! to a [`Dataset`]. For a loop of your own there is [`Learner`], and for a solver of your own
//! [`Objective`]. The maths is in `picnn-core`.
//!
//! ```
//! use picnn_std::{Dataset, Layer, Network, Sample, Trainer};
//!
//! let lines = Dataset::from_bytes([2, 2, 1], vec![9, 0, 9, 0, 9, 9, 0, 0])?
//!     .with_classes(vec![0, 1])?
//!     .with_class_names(["upright", "level"])?;
//! let mut model = Network::new([2, 2, 1]).then(Layer::conv(8, 2).tanh()).then(Layer::dense(2).softmax()).build(1)?;
//! Trainer::new().epochs(100).fit(&mut model, &lines)?;
//! assert_eq!(model.classify(Sample::Bytes(&[8, 9, 1, 0]))?.name, "level");
//! # Ok::<(), picnn_std::Error>(())
//! ```

mod buffer;
pub mod cluster;
pub mod data;
#[cfg(feature = "digits")]
pub mod digits;
mod error;
mod memory;
mod model;
mod network;
mod read;
#[cfg(feature = "report")]
pub mod report;
mod save;
mod teach;
mod threads;
mod train;
pub mod video;

pub use data::{Dataset, Reader, image};
pub use error::Error;
pub use model::{Deviation, Evaluation, Guess, Import, Model, Normalise, Profile, Quantized, Saved};
pub use network::{Network, Plan, describe};
pub use picnn_core as core;
pub use picnn_core::{
    Activation, Alignment, Augment, Axes, Axis, Cost, Fill, Inputs, Interpolation, Kind, Layer, Method,
    Padding, Region, Sample, Schedule, Shape, Target, Window,
};
pub use picnn_core::{Adagrad, Adam, GradientCheck, Optimizer, RmsProp, Sgd, Update};
pub use save::{check_writable, copy_new, write_atomically, write_new};
pub use teach::{Teacher, Teaching};
pub use threads::Threads;
pub use train::{Advice, Epoch, Example, History, Learner, Objective, Setup, Stop, Trainer, Validation};

/// A result whose error is picnn's.
pub type Result<T, E = Error> = std::result::Result<T, E>;
