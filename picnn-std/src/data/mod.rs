//! Data sets, and the files that they come from.
//!
//! A [`Dataset`] is samples of one shape with their labels. A [`Reader`] makes one from IDX files, CSV
//! files, `.npy` arrays or a folder of pictures. Its samples are read through [`Dataset::parts`], which
//! works the same whether they are in memory or, being too many for that, on disk.
//!
//! ```
//! use picnn_std::data::{Dataset, Target};
//!
//! let data = Dataset::from_bytes([2, 2, 1], vec![0, 0, 9, 9, 9, 9, 0, 0])?.with_classes(vec![0, 1])?;
//! for part in data.shuffled(1).parts(32) {
//!     let part = part?;
//!     assert_eq!(part.sample(0).size(), 4);
//!     assert!(matches!(part.target(0), Some(Target::Class(0 | 1))));
//! }
//! # Ok::<(), picnn_std::data::DataError>(())
//! ```

// Each of these uses only those above it.
mod error;

mod names;

mod dataset;

mod picture;

mod read;

#[cfg(feature = "fetch")]
mod fetch;

pub(crate) use dataset::spread;
pub use dataset::{Adaptation, Dataset, Limits, Part};
pub use error::{DataError, Problem};
#[cfg(feature = "fetch")]
pub use fetch::{Known, fetch};
pub use picnn_core::Target;
pub use picture::{Pixels, open_picture, prepare_picture};
pub(crate) use picture::{picture_of, prepare_pixels, unflattened};
pub use read::{LabelColumn, MatchLabels, NumberedFiles, Reader};

/// The picture library whose types [`prepare_picture`] and [`open_picture`] use.
pub use image;

type Result<T, E = DataError> = std::result::Result<T, E>;
