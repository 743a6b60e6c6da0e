//! Convolutional networks that train and run with no heap, from a Cortex-M0 to AVX-512.
//!
//! A network is a list of [`Layer`]s. A [`Plan`] works out its shapes and its exact memory, at compile
//! time if it is a `const`. A [`Runner`] then borrows the plan, the weights θ and an arena.
//!
//! ```
//! use picnn_core::{Cost, FixedPlan, Job, Layer, Lesson, Runner, Sample, Sgd, Shape, Target, class_of};
//!
//! const LAYERS: [Layer; 2] = [Layer::conv(4, 2).tanh(), Layer::dense(2).softmax()];
//! const PLAN: FixedPlan<2> = FixedPlan::new(Shape::new(2, 2, 1), &LAYERS, Job::train());
//! let upright_and_level = [[1, 0, 1, 0], [1, 1, 0, 0]];
//!
//! let mut theta = [0.0; PLAN.parameters()];
//! let mut velocity = [0.0; PLAN.parameters()];
//! let mut arena = [0.0; PLAN.arena_len()];
//! PLAN.initialise(1, &mut theta)?;
//!
//! for step in 0..100 {
//!     let class = step % 2;
//!     let lesson = Lesson { cost: Cost::CrossEntropy, weight: 1.0, noise: step as u64 };
//!     let mut runner = Runner::new(&PLAN, &theta, &mut arena)?;
//!     let batch = runner.load([Sample::Bytes(&upright_and_level[class])])?;
//!     batch.learn([Target::Class(class as u32)], lesson, &mut velocity)?;
//!     Sgd::step_in_place(&mut theta, &mut velocity, 0.05, 0.9);
//! }
//!
//! let mut runner = Runner::new(&PLAN, &theta, &mut arena)?;
//! assert_eq!(class_of(runner.predict(Sample::Bytes(&[1, 0, 1, 0]))?), 0);
//! assert_eq!(class_of(runner.predict(Sample::Bytes(&[1, 1, 0, 0]))?), 1);
//! # Ok::<(), picnn_core::Error>(())
//! ```

#![no_std]
#![expect(clippy::needless_range_loop, reason = "counted loops over a tile unroll into registers")]

#[cfg(simd)]
extern crate std;

pub mod digits;
mod error;
mod file;
mod int8;
mod layers;
mod learn;
mod network;
mod peers;
mod plan;
mod runner;
mod sample;
mod scaling;
mod shape;
mod shrink;
mod simd;
mod tensor;
mod threads;

pub use error::{Error, Misfit};
pub use file::{Contents, FORMAT_VERSION, FileError, ModelFile, Pictures};
pub use int8::{Affine, Scales};
pub use learn::{
    Adagrad, Adam, Augment, Cost, GradientCheck, Optimizer, Progress, RmsProp, Schedule, Sgd, Target, Update,
    check_gradient, class_of,
};
pub use network::{Activation, Kind, Layer, Method, Padding, Window};
pub use peers::Sum;
pub use plan::{FixedPlan, Job, MAX_LAYERS, MAX_VALUES, Plan, Step};
pub use runner::{Batch, Lesson, Observer, Runner};
pub use sample::Sample;
pub use scaling::Scaling;
pub use shape::Shape;
pub use shrink::overlaps;
pub use simd::{MAX_LANES, lanes};
pub use tensor::{Tensor, View};
pub use threads::Join;
