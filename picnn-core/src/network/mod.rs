//! A network as data: an input shape and a list of layers.

mod layer;
mod window;

pub use layer::{Activation, Kind, Layer, Method};
pub use window::{Padding, Window};
