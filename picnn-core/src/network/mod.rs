//! A network as data: an input shape and a list of layers.

mod activation;
mod kind;
mod layer;
mod window;

pub use activation::Activation;
pub use kind::{Kind, Method};
pub use layer::Layer;
pub use window::{Padding, Window};
