//! From a path to a data set.
//!
//! `layout` finds the files. `file`, `class_files` and `folder` read each kind of source, through `array`,
//! `table` and `pictures`, into `Samples`. Those become a data set once their `labels` are understood.

mod array;
mod class_files;
mod faults;
mod file;
mod file_classes;
mod folder;
mod input;
mod keys;
mod labels;
mod layout;
mod listing;
mod options;
mod pictures;
mod samples;
mod table;

use std::path::{Path, PathBuf};

use self::array::Array;
use self::input::Input;
use self::layout::{Layout, Source};
pub use self::options::{LabelColumn, MatchLabels, NumberedFiles, Reader};
use super::{DataError, Dataset, Result};

impl Reader {
    /// Reads labelled data. Of a folder with training and test data, that is the training data.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Dataset, DataError> {
        let layout = Layout::of(path.as_ref())?;
        let mut data = samples::check_targets(self.read(&layout.training)?, self)?;
        data.notes.extend(labels::doubts(&data));
        data.notes
            .extend(folder::left_out("folders that are neither training nor test data", &layout.left_out));
        for source in [&layout.validation, &layout.test].into_iter().flatten() {
            if matches!(self.labelled(source, &layout), Ok(None)) {
                data.notes.push(format!("left out {}, which has no labels", source.describe()));
            }
        }
        Ok(data)
    }

    /// Like [`open`](Self::open), but of a folder with training and test data it reads the test data. Where
    /// that has no labels, validation data stands in.
    pub fn open_test(&self, path: impl AsRef<Path>) -> Result<Dataset, DataError> {
        let layout = Layout::of(path.as_ref())?;
        let any = || layout.test.clone().or(layout.validation.clone()).unwrap_or(layout.training.clone());
        match self.labels {
            Some(_) => self.read(&any()),
            None => self.read(&self.labelled_test(&layout)?.unwrap_or_else(any)),
        }
    }

    /// Reads the test data of a folder that has it beside training data, with labels. Where there is none,
    /// validation data stands in.
    pub fn companion_test(&self, path: impl AsRef<Path>) -> Result<Option<Dataset>, DataError> {
        self.read_companion(self.labelled_test(&Layout::of(path.as_ref())?)?)
    }

    /// Reads the validation data of a folder that has it beside training data, with labels.
    pub fn companion_validation(&self, path: impl AsRef<Path>) -> Result<Option<Dataset>, DataError> {
        let layout = Layout::of(path.as_ref())?;
        let source = layout.validation.as_ref().map(|source| self.labelled(source, &layout)).transpose()?;
        self.read_companion(source.flatten())
    }

    /// Reads samples without labels: a picture, a folder of them, or an IDX, CSV or `.npy` file.
    pub fn open_inputs(&self, path: impl AsRef<Path>) -> Result<Dataset, DataError> {
        let Layout { training, validation, test, .. } = Layout::of(path.as_ref())?;
        self.without_labels().read_inputs(&test.or(validation).unwrap_or(training))
    }

    /// The files that opening `path` for training and testing would read.
    pub fn files(&self, path: impl AsRef<Path>) -> Vec<PathBuf> {
        let mut files: Vec<PathBuf> = self.labels.iter().cloned().collect();
        if let Ok(Layout { training, validation, test, .. }) = Layout::of(path.as_ref()) {
            files.extend([Some(training), validation, test].iter().flatten().flat_map(Source::files));
        }
        files.sort();
        files.dedup();
        files
    }

    fn read(&self, source: &Source) -> Result<Dataset> {
        let samples = match source {
            Source::File(path) => file::read_labelled(path, self)?,
            Source::Classes(paths) => class_files::read(paths, true, self)?,
            Source::Pictures { .. } if self.label_column == Some(LabelColumn::None) => {
                return self.read_inputs(source);
            }
            Source::Pictures { folder, table } => folder::read_labelled(folder, table.as_deref(), self)?,
        };
        samples.finish(self)
    }

    fn read_inputs(&self, source: &Source) -> Result<Dataset> {
        let samples = match source {
            Source::File(path) => file::read_inputs(path, self)?,
            Source::Classes(paths) => class_files::read(paths, false, self)?,
            Source::Pictures { folder, .. } => folder::read_inputs(folder, self)?,
        };
        samples.finish(self)
    }

    fn read_companion(&self, source: Option<Source>) -> Result<Option<Dataset>> {
        source.map(|source| self.without_labels().read(&source)).transpose()
    }

    fn labelled_test(&self, layout: &Layout) -> Result<Option<Source>> {
        let mut labelled = [&layout.test, &layout.validation]
            .into_iter()
            .flatten()
            .map(|source| self.labelled(source, layout));
        labelled.find_map(Result::transpose).transpose()
    }

    /// A source beside the training data, if it has labels.
    fn labelled(&self, source: &Source, layout: &Layout) -> Result<Option<Source>> {
        let source = match (source, &layout.training) {
            // One class is enough for a test.
            (Source::File(path), Source::Classes(paths)) => return Ok(layout::one_class(path, paths)),
            (Source::Pictures { folder, table: None }, Source::Pictures { folder: training, table }) => {
                let shared = self
                    .labels
                    .as_ref()
                    .or(table.as_ref())
                    .filter(|_| layout::have_own_names(folder, training));
                Source::Pictures { folder: folder.clone(), table: shared.cloned() }
            }
            _ => source.clone(),
        };
        let training = layout.training.path();
        let has_labels = match &source {
            Source::File(path) => file::has_labels(path, training, self)?,
            Source::Classes(_) => true,
            Source::Pictures { folder, table } => {
                folder::has_labels(folder, table.as_deref(), training, self)?
            }
        };
        Ok(has_labels.then_some(source))
    }

    /// `labels` is about the training data.
    fn without_labels(&self) -> Self {
        Self { labels: None, ..self.clone() }
    }
}

impl Dataset {
    /// Reads labelled data with a [`Reader`]'s defaults.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, DataError> {
        Reader::new().open(path)
    }

    /// Reads samples, one a row, and their labels from another file.
    pub fn from_csv(samples: impl AsRef<Path>, labels: impl AsRef<Path>) -> Result<Self, DataError> {
        Reader::new().labels(labels).open(samples)
    }

    /// Reads the contents of two IDX files, gzipped or not.
    pub fn from_idx_bytes(images: &[u8], labels: &[u8]) -> Result<Self, DataError> {
        let options = Reader::new().memory(usize::MAX);
        let mut samples = array::read_samples(Array::open(Input::from_bytes("images", images)?)?, &options)?;
        let labels = Array::open(Input::from_bytes("labels", labels)?)?;
        samples.labels = array::read_labels(labels, &options, &mut samples.faults)?;
        samples.check_label_count()?;
        samples.finish(&options)
    }
}
