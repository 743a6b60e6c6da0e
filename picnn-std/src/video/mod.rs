//! Between a camera and a model: raw frames become pictures, which are turned, cropped and compared.
//!
//! ```
//! use picnn_std::video::{Chroma, Rotation, View, Yuv, YuvFormat};
//!
//! let format = YuvFormat { width: 2, height: 2, chroma: Chroma::C420, limited: false };
//! let frame = Yuv::new(format, vec![10, 20, 30, 40, 128, 128])?;
//! let view = View { rotation: Rotation::Half, ..View::default() };
//! assert_eq!(view.of(&frame.grey().into()).as_bytes(), [40, 30, 20, 10]);
//! # Ok::<(), picnn_std::Error>(())
//! ```

mod likeness;
mod view;
mod yuv;

pub use likeness::Likeness;
pub use view::{Region, Rotation, View};
pub use yuv::{Chroma, Yuv, YuvFormat};
