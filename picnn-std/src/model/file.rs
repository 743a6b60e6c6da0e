//! Saving and loading a model.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use picnn_core::{Contents, FileError, ModelFile};

use super::format::Format;
use super::{Labels, Model};
use crate::memory::with_capacity;
use crate::{Error, Network, Result, save};

impl Model {
    /// Reads a `.picnn` file, or with the features of those names an `.xml`, `.onnx` or `.tflite` one.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let model = match Format::of(path).map_err(|error| error.in_file(path))? {
            Format::Picnn => Self::from_bytes(&read_model(path).map_err(Error::io("read", path))?),
            #[cfg(feature = "xml")]
            Format::Xml => Self::from_xml(&crate::read::text(path, 1 << 30)?),
            #[cfg(feature = "onnx")]
            Format::Onnx => Self::from_onnx_in(&crate::read::bytes(path, 1 << 28)?, path.parent()),
            #[cfg(feature = "tflite")]
            Format::Tflite => Self::from_tflite(&crate::read::bytes(path, 1 << 28)?),
            #[allow(unreachable_patterns, reason = "with every feature there is no other")]
            other => Err(other.unavailable()),
        };
        model.map_err(|error| error.in_file(path))
    }

    /// Writes it as a `.picnn` file, or as XML or ONNX if `path` ends so. A file that is there already is
    /// replaced in one step, so a power cut leaves one or the other.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        save::write(path.as_ref(), &self.bytes_for(path.as_ref())?, true)
    }

    /// Like [`Model::save`], but fails if the file exists.
    pub fn save_new(&self, path: impl AsRef<Path>) -> Result<()> {
        save::write(path.as_ref(), &self.bytes_for(path.as_ref())?, false)
    }

    fn bytes_for(&self, path: &Path) -> Result<Vec<u8>> {
        self.check_finite()?;
        match Format::of(path).unwrap_or(Format::Picnn) {
            Format::Picnn => self.try_to_bytes(),
            #[cfg(feature = "xml")]
            Format::Xml => self.to_xml().map(String::into_bytes),
            #[cfg(feature = "onnx")]
            Format::Onnx => self.to_onnx(),
            other => Err(other.unavailable()),
        }
    }

    /// Reads the contents of a `.picnn` file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        if !bytes.as_ptr().cast::<u32>().is_aligned() {
            let aligned: Vec<u32> = bytemuck::pod_collect_to_vec(bytes);
            return Self::from_bytes(&bytemuck::cast_slice(&aligned)[..bytes.len()]);
        }
        let file = ModelFile::parse(bytes).map_err(Error::ModelFile)?;
        let labels = Labels {
            scaling: file.scaling().map_err(Error::ModelFile)?.0.to_vec(),
            pictures: file.pictures(),
            classes: file.class_names().map(Into::into).collect(),
            columns: file.column_names().map(Into::into).collect(),
        };
        let network = Network { layers: file.layers().collect(), ..Network::new(file.input()) };
        Self::assemble(network, file.theta().map_err(Error::ModelFile)?.to_vec(), labels)
    }

    /// The contents of its `.picnn` file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = vec![];
        self.contents().write(|piece| bytes.extend_from_slice(piece));
        bytes
    }

    /// The same, or [`Error::Memory`] where there is no room for them.
    pub fn try_to_bytes(&self) -> Result<Vec<u8>> {
        let mut len = 0;
        self.contents().write(|piece| len += piece.len());
        let mut bytes = with_capacity(len)?;
        self.contents().write(|piece| bytes.extend_from_slice(piece));
        Ok(bytes)
    }

    pub(crate) fn contents(&self) -> Contents<'_, String> {
        Contents {
            input: self.input(),
            layers: &self.network.layers,
            theta: &self.theta,
            scaling: self.scaling(),
            pictures: self.labels.pictures,
            class_names: &self.labels.classes,
            column_names: &self.labels.columns,
        }
    }
}

/// Reads no more of a file than its header says that the model takes.
fn read_model(path: &Path) -> std::io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, vec![]);
    (&mut file).take(256).read_to_end(&mut bytes)?;
    if let Err(FileError::Short { expected, found }) = ModelFile::parse(&bytes) {
        file.take((expected - found) as u64).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}
