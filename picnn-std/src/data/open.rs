//! From a path to a data set: finding its files, and choosing the format's reader.

use std::path::{Path, PathBuf};

use super::array::{self, Array};
use super::input::{Format, Input};
use super::labels::{Labels, doubts};
use super::origin::Origins;
use super::{DataError, Dataset, LabelColumn, Problem, Reader, Result, beside, folder, idx, table};

/// Whether labels are read from the file that has the samples.
#[derive(Clone, Copy, PartialEq)]
pub enum OwnLabels {
    Needed,
    /// They are in another file, or not wanted. A column of them is left out.
    Ignored,
}

impl Reader {
    /// Reads labelled data. Of a folder with training and test data, that is the training data.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Dataset, DataError> {
        let mut data = self.read(&locate(path.as_ref(), false)?, OwnLabels::Needed)?;
        data.notes.extend(doubts(&data.targets));
        Ok(data)
    }

    /// Like [`open`](Self::open), but of a folder with training and test data it reads the test data.
    pub fn open_test(&self, path: impl AsRef<Path>) -> Result<Dataset, DataError> {
        self.read(&locate(path.as_ref(), true)?, OwnLabels::Needed)
    }

    /// Reads the test data of a folder that has it beside training data.
    pub fn companion_test(&self, path: impl AsRef<Path>) -> Result<Option<Dataset>, DataError> {
        let (training, test) = (locate(path.as_ref(), false)?, locate(path.as_ref(), true)?);
        (test != training)
            .then(|| Self { labels: None, ..self.clone() }.read(&test, OwnLabels::Needed))
            .transpose()
    }

    /// Reads samples without labels: a picture, a folder of them, or an IDX, CSV or `.npy` file.
    pub fn open_inputs(&self, path: impl AsRef<Path>) -> Result<Dataset, DataError> {
        Self { labels: None, ..self.clone() }.read(&locate(path.as_ref(), true)?, OwnLabels::Ignored)
    }

    /// The files that opening `path` for training and testing would read.
    pub fn files(&self, path: impl AsRef<Path>) -> Vec<PathBuf> {
        let mut files: Vec<PathBuf> = self.labels.iter().cloned().collect();
        for path in [false, true].into_iter().filter_map(|test| locate(path.as_ref(), test).ok()) {
            if path.is_dir() {
                files.extend(folder::walk(&path).unwrap_or_default().0);
            } else {
                files
                    .extend(idx::find_labels(&path).or(beside::find_labels(&path)).into_iter().chain([path]));
            }
        }
        files.sort();
        files.dedup();
        files
    }

    fn read(&self, path: &Path, own: OwnLabels) -> Result<Dataset> {
        let needed = own == OwnLabels::Needed && self.label_column != Some(LabelColumn::None);
        if path.is_dir() {
            if self.labels.is_some() {
                let question = "pictures take their labels from their folders' names";
                return Err(Problem::ambiguous(question, "leave out --labels").at(path.display()));
            }
            return folder::read(path, needed, self);
        }
        if needed
            && self.labels.is_none()
            && self.label_column.is_none()
            && let Some(labels) = beside::find_labels(path)
        {
            let mut data = match self.clone().labels(&labels).read_file(path, own, needed) {
                Ok(data) => data,
                // The other file may be something else, such as a list of the classes.
                Err(error) => return self.read_file(path, own, needed).or(Err(error)),
            };
            data.notes.push(format!("{}: the labels are from {}", path.display(), labels.display()));
            return Ok(data);
        }
        self.read_file(path, own, needed)
    }

    fn read_file(&self, path: &Path, own: OwnLabels, needed: bool) -> Result<Dataset> {
        let input = Input::open(path)?;
        let labels = self.labels.clone().or_else(|| idx::find_labels(path).filter(|_| needed));
        let (data, ids) = match input.format {
            Format::Idx | Format::Npy => (array::read_samples(Array::open(input)?, self)?, None),
            Format::Zip => return Err(zip_archive(path)),
            _ if folder::is_picture(path) => (folder::read_pictures(vec![path.into()], self)?, None),
            _ => table::read_samples(path, if labels.is_some() { OwnLabels::Ignored } else { own }, self)?,
        };
        match labels {
            Some(labels) => self.add_labels(data, ids, &labels),
            None if needed && data.target_width() == 0 => {
                let remedy = "give their file with --labels, or their column with --label-column";
                Err(Problem::ambiguous("found samples but no labels", remedy).at(path.display()))
            }
            None => Ok(data),
        }
    }

    fn add_labels(&self, mut data: Dataset, ids: Option<u64>, path: &Path) -> Result<Dataset> {
        let input = Input::open(path)?;
        let (labels, origins) = match input.format {
            Format::Zip => return Err(zip_archive(path)),
            Format::Text => table::read_labels(path, &mut data, ids, self)?,
            _ => (array::read_labels(Array::open(input)?)?, Origins::Array(path.display().to_string())),
        };
        data.with_labels(labels, &origins, self)
    }
}

impl Dataset {
    /// Attaches the labels from a file of their own.
    pub(super) fn with_labels(self, labels: Labels, origins: &Origins, options: &Reader) -> Result<Self> {
        if labels.rows() != self.len() {
            let expected = format!("a label for each of {} samples", self.len());
            return Err(Problem::unexpected(expected, format!("{} labels", labels.rows())).at(origins.file()));
        }
        Ok(self.with_targets(labels.finish(options, origins)?))
    }
}

/// The training or test data that `path` stands for. If a folder has only one of them, that serves.
fn locate(path: &Path, test: bool) -> Result<PathBuf> {
    if path.is_dir() {
        for test in [test, !test] {
            if let Some(found) = idx::find_images(path, test)?.or(folder::find_half(path, test)?) {
                return Ok(found);
            }
        }
        for test in [test, !test] {
            if let Some(found) = beside::find_samples(path, test)? {
                return Ok(found);
            }
        }
    }
    Ok(path.into())
}

fn zip_archive(path: &Path) -> DataError {
    Problem::format("this is a zip archive; unzip a .zip or .npz, or save a spreadsheet as CSV")
        .at(path.display())
}
