//! The options for reading data, and the choice of a format for a path.

use std::borrow::Cow;
use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use picnn_core::Shape;

use super::array::{self, Array};
use super::input::{Format, Input};
use super::labels::{Labels, doubts};
use super::origin::Origins;
use super::store::Budget;
use super::{DataError, Dataset, Problem, Result, beside, folder, idx, system, table};

/// Which columns of a table are its labels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LabelColumn {
    /// The first, not counting an index column.
    First,
    /// The last.
    Last,
    /// The data has no labels.
    None,
    /// Those with these names in the header; several make a regression with several outputs.
    Named(Vec<String>),
}

impl From<&str> for LabelColumn {
    /// Reads `first`, `last`, `none`, or names separated by commas.
    fn from(text: &str) -> Self {
        match text {
            "first" => Self::First,
            "last" => Self::Last,
            "none" => Self::None,
            names => Self::Named(names.split(',').map(|name| name.trim().into()).collect()),
        }
    }
}

impl FromStr for LabelColumn {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(text.into())
    }
}

/// Reads data sets from files. What an option does not settle is worked out from the data, or refused.
///
/// Messages name each option as the `picnn` command's flag: `--label-column` for [`label_column`].
///
/// [`label_column`]: Self::label_column
#[derive(Clone, Debug, Default)]
pub struct Reader {
    pub(super) labels: Option<PathBuf>,
    pub(super) label_column: Option<LabelColumn>,
    pub(super) shape: Option<Shape>,
    pub(super) header: Option<bool>,
    pub(super) index_column: Option<bool>,
    pub(super) regression: bool,
    pub(super) transpose: bool,
    pub(super) memory: Option<usize>,
    pub(super) ranks: usize,
    pub(super) expecting: Option<Shape>,
    pub(super) columns: Vec<String>,
}

/// Whether labels are read from the file that has the samples.
#[derive(Clone, Copy, PartialEq)]
pub enum OwnLabels {
    Needed,
    /// They are in another file, or not wanted. A column of them is left out.
    Ignored,
}

impl Reader {
    /// A reader with no option set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the labels from their own CSV, IDX or `.npy` file, in the order of the samples.
    pub fn labels(self, path: impl AsRef<Path>) -> Self {
        Self { labels: Some(path.as_ref().into()), ..self }
    }

    /// Says which column has the labels: `"first"`, `"last"`, `"none"`, or names separated by commas.
    pub fn label_column(self, column: impl Into<LabelColumn>) -> Self {
        Self { label_column: Some(column.into()), ..self }
    }

    /// Sets the shape of a sample. Pictures are resized to it; other data must have as many values.
    pub fn shape(self, shape: impl Into<Shape>) -> Self {
        Self { shape: Some(shape.into()), ..self }
    }

    /// Says whether a table starts with a row of names.
    pub fn header(self, header: bool) -> Self {
        Self { header: Some(header), ..self }
    }

    /// Says whether a table's first column only identifies the row. With `false`, no column is left out.
    pub fn index_column(self, index_column: bool) -> Self {
        Self { index_column: Some(index_column), ..self }
    }

    /// Takes labels as quantities even if they are all whole numbers.
    pub fn regression(self, regression: bool) -> Self {
        Self { regression, ..self }
    }

    /// Swaps the rows and columns of each sample of an array or a table, as EMNIST needs.
    pub fn transpose(self, transpose: bool) -> Self {
        Self { transpose, ..self }
    }

    /// Streams samples that take more than `bytes`. The default is up to half of the available memory.
    pub fn memory(self, bytes: usize) -> Self {
        Self { memory: Some(bytes), ..self }
    }

    /// Reads data for one of so many ranks of a [cluster](crate::cluster). Samples of more than 1 MiB stay on
    /// disk, and only a rank's share of them is in memory at a time. Their order does not change.
    pub fn ranks(self, ranks: usize) -> Self {
        Self { ranks, ..self }
    }

    /// Reads data for a model with this input. It settles the shape, whether a table has a column of
    /// labels, and the size and colour of pictures.
    pub fn expecting(self, input: impl Into<Shape>) -> Self {
        Self { expecting: Some(input.into()), ..self }
    }

    /// Reads data for a model that was trained on these [columns](Dataset::column_names). A table with a
    /// header must have them all, in any order. An empty list changes nothing.
    pub fn expecting_columns(self, names: &[String]) -> Self {
        Self { columns: names.to_vec(), ..self }
    }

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

    pub(super) fn budget(&self) -> Budget {
        Budget { bytes: self.memory.unwrap_or_else(system::default_budget), ranks: self.ranks.max(1) }
    }

    /// The shape that the options ask for.
    pub(super) fn wanted(&self) -> Option<Shape> {
        self.shape.or(self.expecting)
    }

    /// The shape to give samples that a file shows as `found`.
    pub(super) fn settle(&self, found: Shape) -> Result<Shape, Problem> {
        let sides =
            |shape: Shape| [shape.rows, shape.columns, shape.channels].into_iter().filter(|&side| side > 1);
        let shape = match self.shape {
            Some(shape) if shape.size() != found.size() => {
                let expected = format!("samples of {} values for --shape {shape}", shape.size());
                return Err(Problem::unexpected(expected, format!("samples of {found}")));
            }
            given => given.unwrap_or(found),
        };
        let Some(input) = self.expecting else { return Ok(shape) };
        let either_flat = shape.pixels() == 1 || input.pixels() == 1;
        match input.size() == shape.size() && (either_flat || sides(input).eq(sides(shape))) {
            true => Ok(input),
            false => Err(Problem::unexpected(
                format!("samples of {input} for the model"),
                format!("samples of {shape}"),
            )),
        }
    }

    /// A stored sample in the order of `shape`, which differs if it has to be transposed.
    pub(super) fn upright<'a, T: Copy>(&self, stored: &'a [T], shape: Shape) -> Cow<'a, [T]> {
        if !self.transpose {
            return stored.into();
        }
        let Shape { rows, columns, channels } = shape;
        let pixel = |i| &stored[(i % columns * rows + i / columns) * channels..][..channels];
        (0..shape.pixels()).flat_map(pixel).copied().collect()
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
