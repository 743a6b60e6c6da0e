//! Saving and loading a model.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use picnn_core::{Contents, FileError, ModelFile};

use super::{Labels, Model};
use crate::{Error, Network, Result, save};

fn is_xml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xml"))
}

impl Model {
    /// Reads a `.picnn` file, or an `.xml` one.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let model = if is_xml(path) {
            Self::load_xml(path)?
        } else {
            Self::from_bytes(&read_model(path).map_err(Error::io("read", path))?)
        };
        model.map_err(|error| error.in_file(path))
    }

    /// Writes it as a `.picnn` file, or as XML if `path` ends in `.xml`. A file that is there already is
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
        if is_xml(path) { self.to_xml().map(String::into_bytes) } else { Ok(self.to_bytes()) }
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
        let contents = Contents {
            input: self.input(),
            layers: &self.network.layers,
            theta: &self.theta,
            scaling: self.scaling(),
            pictures: self.labels.pictures,
            class_names: &self.labels.classes,
            column_names: &self.labels.columns,
        };
        contents.write(|piece| bytes.extend_from_slice(piece));
        bytes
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

#[cfg(not(feature = "xml"))]
impl Model {
    fn load_xml(_: &Path) -> Result<Result<Self>> {
        Ok(Err(without_xml()))
    }

    fn to_xml(&self) -> Result<String> {
        Err(without_xml())
    }
}

#[cfg(not(feature = "xml"))]
fn without_xml() -> Error {
    Error::Text("XML models need picnn-std's `xml` feature; turn it on, or use a .picnn file".into())
}
