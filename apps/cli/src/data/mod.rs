//! The data that commands work on.

mod notes;
mod options;

use anyhow::Result;
use picnn_std::Dataset;

pub use self::notes::{announce, describe, list_classes, prepare_inputs};
pub use self::options::{DataOptions, parse_shape};

/// The sample of MNIST that is built in: its training part and its test part.
pub fn sample_digits() -> Result<(Dataset, Dataset)> {
    macro_rules! digits {
        ($part:literal) => {
            Dataset::from_idx_bytes(
                include_bytes!(concat!("../../digits/", $part, "-images-idx3-ubyte.gz")),
                include_bytes!(concat!("../../digits/", $part, "-labels-idx1-ubyte.gz")),
            )
        };
    }
    Ok((digits!("train")?, digits!("t10k")?))
}
