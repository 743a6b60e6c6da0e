//! A network as data: a list of layers, each of which reads the input or the outputs of earlier ones.

mod activation;
mod axis;
mod builder;
mod inputs;
mod kind;
mod layer;
mod options;
mod window;

pub use activation::Activation;
pub use axis::{Axes, Axis};
pub use inputs::Inputs;
pub use kind::Kind;
pub use layer::Layer;
pub use options::{Alignment, Fill, Interpolation, Method};
pub use window::{Padding, Window};
