//! Saving and loading a model.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use picnn_core::{Contents, Extras, FileError, Job, ModelFile, Pictures, Scaling};

use super::format::Format;
use super::unknown::Known;
use super::{Import, Labels, Model};
use crate::buffer::Buffer;
use crate::memory::{copy_of, with_capacity, zeros};
use crate::{Error, Network, Result, save};

impl Import {
    /// Reads a file as [`Model::load`] does.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Model> {
        let path = path.as_ref();
        let model = match Format::of(path).map_err(|error| error.in_file(path))? {
            Format::Picnn | Format::Xml if self.bgr => Err(Error::mismatch(
                "the order of colours is changed only while a model is imported",
                "convert the .onnx or .tflite file that it came from",
            )),
            Format::Picnn => Model::from_bytes(&read_model(path)?),
            #[cfg(feature = "xml")]
            Format::Xml => Model::from_xml(&crate::read::text(path, 1 << 30)?),
            #[cfg(feature = "onnx")]
            Format::Onnx => self.read_onnx_in(crate::read::bytes(path, 1 << 28)?, path.parent()),
            #[cfg(feature = "tflite")]
            Format::Tflite => self.read_tflite_file(crate::read::bytes(path, 1 << 28)?),
            #[allow(unreachable_patterns, reason = "with every feature there is no other")]
            other => Err(other.unavailable()),
        };
        model.map_err(|error| error.in_file(path))
    }
}

impl Model {
    /// Reads a `.picnn` file, or with the features of those names an `.xml`, `.onnx` or `.tflite` one.
    /// [`Import`] has options for the last two.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Import::new().load(path)
    }

    /// Writes it as a `.picnn` file, or as XML or ONNX if `path` ends so. A file that is there already is
    /// replaced in one step, so a power cut leaves one or the other.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save_to(path.as_ref(), true)
    }

    /// Like [`Model::save`], but fails if the file exists.
    pub fn save_new(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save_to(path.as_ref(), false)
    }

    fn save_to(&self, path: &Path, replace: bool) -> Result<()> {
        self.check_finite()?;
        match Format::to_write(path) {
            Format::Picnn => save::write(path, replace, |file| self.write_to(file)),
            #[cfg(feature = "xml")]
            Format::Xml => {
                self.check_has_xml()?;
                save::write(path, replace, |file| self.write_xml(file))
            }
            #[cfg(feature = "onnx")]
            Format::Onnx => {
                let bytes = self.to_onnx()?;
                save::write(path, replace, |file| file.write_all(&bytes))
            }
            other => Err(other.unavailable()),
        }
    }

    /// Reads the contents of a `.picnn` file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        if !bytes.as_ptr().cast::<u32>().is_aligned() {
            let mut aligned = zeros(bytes.len().div_ceil(4))?;
            bytemuck::cast_slice_mut(&mut aligned)[..bytes.len()].copy_from_slice(bytes);
            return Self::from_bytes(&bytemuck::cast_slice(&aligned)[..bytes.len()]);
        }
        let file = ModelFile::parse_with(bytes, crc32fast::hash).map_err(Error::ModelFile)?;
        let exemplars = file.exemplars().map_err(Error::ModelFile)?;
        let labels = Labels {
            scaling: copy_of(file.scaling().map_err(Error::ModelFile)?.0)?,
            pictures: file.pictures(),
            classes: file.class_names().map(Into::into).collect(),
            columns: file.column_names().map(Into::into).collect(),
            planar_rows: file.has_planar_rows(),
            region: file.region().map_err(Error::ModelFile)?,
            known: Known {
                least_cosines: copy_of(exemplars.least_cosines)?,
                features: copy_of(exemplars.features)?,
            },
        };
        let names = (1..).zip(file.layer_names()).filter(|(_, name)| !name.is_empty());
        let names = names.map(|(number, name)| (number, name.into())).collect();
        let network = Network { layers: file.layers().collect(), names, ..Network::new(file.input()) };
        Self::assemble(network, Buffer::copy_of(file.theta().map_err(Error::ModelFile)?)?, labels)
    }

    /// The contents of its `.picnn` file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.append_to(Vec::with_capacity(self.file_size()))
    }

    /// The same, or [`Error::Memory`] where [`Model::to_bytes`] would abort the program.
    pub fn try_to_bytes(&self) -> Result<Vec<u8>> {
        Ok(self.append_to(with_capacity(self.file_size())?))
    }

    /// How many bytes its `.picnn` file has.
    pub fn file_size(&self) -> usize {
        let mut size = size_of_val(&self.theta[..]);
        self.write_pieces(Contents { theta: &[], ..self.contents() }, |piece| size += piece.len());
        size
    }

    fn append_to(&self, mut bytes: Vec<u8>) -> Vec<u8> {
        self.write_pieces(self.contents(), |piece| bytes.extend_from_slice(piece));
        bytes
    }

    fn write_to(&self, file: &mut dyn Write) -> io::Result<()> {
        let mut written = Ok(());
        self.write_pieces(self.contents(), |piece| {
            if written.is_ok() {
                written = file.write_all(piece);
            }
        });
        written
    }

    fn write_pieces(&self, contents: Contents<String>, sink: impl FnMut(&[u8])) {
        let layer_names = &self.network.layer_names();
        let Labels { planar_rows, region, .. } = self.labels;
        contents.write_with(Extras { layer_names, planar_rows, region, exemplars: self.exemplars() }, sink);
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

impl Network {
    /// How many bytes the `.picnn` file of its model has, before that has preprocessing or names.
    pub fn file_size(&self) -> Result<usize> {
        let contents: Contents = Contents {
            input: self.input,
            layers: &self.layers,
            theta: &[],
            scaling: Scaling::NONE,
            pictures: Pictures::No,
            class_names: &[],
            column_names: &[],
        };
        let mut size = self.plan(Job::infer())?.parameters() * size_of::<f32>();
        let extras = Extras { layer_names: &self.layer_names(), ..Extras::default() };
        contents.write_with(extras, |piece| size += piece.len());
        Ok(size)
    }

    fn layer_names(&self) -> Vec<&str> {
        (1..=self.layers.len()).map(|number| self.names.get(&number).map_or("", String::as_str)).collect()
    }
}

/// Reads no more of a file than its header says that the model takes.
fn read_model(path: &Path) -> Result<Buffer<u8>> {
    let failed = Error::io("read", path);
    let mut file = File::open(path).map_err(&failed)?;
    let mut bytes = vec![];
    (&mut file).take(256).read_to_end(&mut bytes).map_err(&failed)?;
    if let Err(FileError::Short { expected, found }) = ModelFile::parse(&bytes) {
        // The header may claim more than the file has, and a pipe has no length.
        if file.metadata().is_ok_and(|file| file.len() >= expected as u64) {
            let mut all = Buffer::zeros(expected).map_err(|error| error.in_file(path))?;
            return bytes.chain(file).read_exact(&mut all).map(|()| all).map_err(failed);
        }
        file.take((expected - found) as u64).read_to_end(&mut bytes).map_err(&failed)?;
    }
    Ok(bytes.into())
}
