//! One picture: decoding it, and bringing it to a network's input.

mod decode;
mod resize;

pub use decode::{decoder, open_picture};
pub use resize::{Pixels, check_picture_shape, picture_of, prepare_picture, prepare_pixels, unflattened};
