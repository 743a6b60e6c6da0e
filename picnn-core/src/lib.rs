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
mod format;
mod graph;
mod kernels;
mod limits;
mod ops;
mod peers;
mod plan;
mod runtime;
mod sample;
mod shape;
mod shrink;
mod tensor;
mod threads;
mod train;

pub use error::{Error, FileError, Misfit};
pub use format::{Contents, Extras, ModelFile, Pictures, Region};
pub use graph::{
    Activation, Alignment, Axes, Axis, Fill, Inputs, Interpolation, Kind, Layer, Method, Padding, Window,
};
pub use kernels::half::HalfPrecision;
pub use kernels::int8::Affine;
pub use kernels::simd::{MAX_LANES, lanes};
pub use kernels::{Scaling, multiply_adds};
pub use limits::{FORMAT_VERSION, MAX_INPUTS, MAX_LAYERS, MAX_VALUES};
pub use ops::{Algorithm, Attribute, Attributes, Fusion, Int8Record, Int8Table, Job, Scales, Value, Weights};
pub use peers::Sum;
pub use plan::{FixedPlan, Plan, Step};
pub use runtime::{Batch, Exemplars, Features, Feed, Lesson, Observer, Packed, Runner, Traced};
pub use sample::Sample;
pub use shape::Shape;
pub use shrink::overlaps;
pub use tensor::{Tensor, View};
pub use threads::Join;
pub use train::{
    Adagrad, Adam, Augment, Cost, GradientCheck, Optimizer, Progress, RmsProp, Schedule, Sgd, Target, Update,
    check_gradient, class_of,
};
