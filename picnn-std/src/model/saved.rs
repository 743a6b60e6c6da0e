//! What a file holds, so that saving a model replaces nothing else.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use picnn_core::{FileError, ModelFile};

use super::format::Format;
use crate::{Error, Result};

/// Enough of a file's start to know it by.
const START: u64 = 4096;

/// What is saved under a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Saved {
    /// No file, or an empty one.
    Nothing,
    /// A model in the format that the name stands for. It may be damaged.
    Model,
    /// A model that is followed by the state of its training.
    Checkpoint,
    /// Anything else.
    Other,
}

impl Saved {
    /// Looks at the contents of the file at `path`.
    pub fn at(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let len = match path.metadata() {
            Ok(file) if !file.is_file() => return Ok(Self::Other),
            Ok(file) if file.len() > 0 => file.len(),
            _ => return Ok(Self::Nothing),
        };
        let mut start = vec![];
        let read = File::open(path).and_then(|file| file.take(START).read_to_end(&mut start));
        read.map_err(Error::io("read", path))?;
        let model_len = match ModelFile::parse(&start) {
            Ok(model) => model.byte_len() as u64,
            Err(FileError::Short { expected, .. }) => expected as u64,
            Err(FileError::NotAModel) => {
                return Ok(if is_foreign_model(path, &start)? { Self::Model } else { Self::Other });
            }
            Err(_) => len,
        };
        Ok(if len > model_len { Self::Checkpoint } else { Self::Model })
    }
}

/// Whether a file that begins with `start` is the XML or ONNX model that its name says.
#[cfg_attr(not(feature = "xml"), expect(unused_variables))]
fn is_foreign_model(path: &Path, start: &[u8]) -> Result<bool> {
    Ok(match Format::to_write(path) {
        #[cfg(feature = "xml")]
        Format::Xml => super::xml::starts_model(start),
        #[cfg(feature = "onnx")]
        Format::Onnx => super::exchange::is_onnx(&crate::read::bytes(path, 1 << 28)?),
        _ => false,
    })
}
