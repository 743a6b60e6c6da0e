//! The options for reading data.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use picnn_core::Shape;

use crate::data::dataset::{Budget, default_budget};
use crate::data::{Problem, picture_of};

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

/// How the rows of a file of labels are paired with the samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatchLabels {
    /// By its column of keys: the samples' own keys or, if they have none, their numbers.
    Key,
    /// The first with the first, and so on.
    Order,
}

/// What files such as `wave_1.csv` and `wave_2.csv` are, where each file is named after its class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberedFiles {
    /// Parts of one class, `wave`.
    Join,
    /// A class each.
    Apart,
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
    pub(super) match_labels: Option<MatchLabels>,
    pub(super) numbered_files: Option<NumberedFiles>,
    pub(super) ignored: Vec<String>,
    pub(super) shape: Option<Shape>,
    pub(super) header: Option<bool>,
    pub(super) index_column: Option<bool>,
    pub(super) regression: bool,
    pub(super) transpose: bool,
    pub(super) skip_bad: bool,
    pub(super) keep_case: bool,
    pub(super) keep_outliers: bool,
    pub(super) as_is: bool,
    pub(super) memory: Option<usize>,
    pub(super) ranks: usize,
    pub(super) expecting: Option<Shape>,
    pub(super) planar_rows: bool,
    pub(super) columns: Vec<String>,
}

impl Reader {
    /// A reader with no option set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the labels from their own CSV, IDX or `.npy` file. Those of pictures are in a table that names them.
    pub fn labels(self, path: impl AsRef<Path>) -> Self {
        Self { labels: Some(path.as_ref().into()), ..self }
    }

    /// Says which column has the labels: `"first"`, `"last"`, `"none"`, or names separated by commas.
    pub fn label_column(self, column: impl Into<LabelColumn>) -> Self {
        Self { label_column: Some(column.into()), ..self }
    }

    /// Says how labels from their own file are paired with the samples, where the two ways differ.
    pub fn match_labels(self, by: MatchLabels) -> Self {
        Self { match_labels: Some(by), ..self }
    }

    /// Says whether files whose names differ only by a number are of one class.
    pub fn numbered_files(self, are: NumberedFiles) -> Self {
        Self { numbered_files: Some(are), ..self }
    }

    /// Leaves a column of a table out. It is named as in the header, or by its number from 1.
    pub fn ignore_column(mut self, column: impl Into<String>) -> Self {
        self.ignored.push(column.into());
        self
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

    /// Goes on without the rows and pictures that cannot be read, and lists them in the [notes](crate::Dataset::notes).
    pub fn skip_bad(self, skip_bad: bool) -> Self {
        Self { skip_bad, ..self }
    }

    /// Takes spellings of one name, such as `Aa`, `AA` and `AA.`, as different classes or words.
    pub fn keep_case(self, keep_case: bool) -> Self {
        Self { keep_case, ..self }
    }

    /// Takes values and targets that are far from all the others as they are.
    pub fn keep_outliers(self, keep_outliers: bool) -> Self {
        Self { keep_outliers, ..self }
    }

    /// Keeps a model from [inverting or centring](crate::Model::adapt) the pictures.
    pub fn as_is(self, as_is: bool) -> Self {
        Self { as_is, ..self }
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

    /// Reads data for a model that [takes planar rows](crate::Model::takes_planar_rows). They are left flat, so
    /// that the model puts their values in order.
    pub fn expecting_planar_rows(self, planar_rows: bool) -> Self {
        Self { planar_rows, ..self }
    }

    /// Reads data for a model that was trained on these [columns](crate::Dataset::column_names). A table with a
    /// header must have them all, in any order. An empty list changes nothing.
    pub fn expecting_columns(self, names: &[String]) -> Self {
        Self { columns: names.to_vec(), ..self }
    }

    pub(super) fn budget(&self) -> Budget {
        Budget { bytes: self.memory.unwrap_or_else(default_budget), ranks: self.ranks.max(1) }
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
            true if self.planar_rows && shape.pixels() == 1 => Ok(shape),
            true => Ok(input),
            false => Err(Problem::unexpected(
                format!("samples of {input} for the model"),
                format!("samples of {shape}"),
            )),
        }
    }

    /// The shape that stored samples of `found` have once they are transposed, if they are to be.
    pub(super) fn transposed(&self, found: Shape) -> Result<Option<Shape>, Problem> {
        if !self.transpose {
            return Ok(None);
        }
        let turned = Shape::new(found.columns, found.rows, found.channels);
        let known = [self.shape, Some(turned), self.expecting, picture_of(found.size())];
        let shape =
            known.into_iter().flatten().find(|shape| shape.pixels() > 1 && shape.size() == found.size());
        let flat = || {
            Problem::ambiguous("--transpose needs rows and columns, and the samples are flat", "give --shape")
        };
        shape.ok_or_else(flat).map(Some)
    }
}

/// A stored sample in the order of the shape that it is [`transposed`](Reader::transposed) to.
pub fn upright<T: Copy>(stored: &[T], transposed: Option<Shape>) -> Cow<'_, [T]> {
    let Some(shape @ Shape { rows, columns, channels }) = transposed else { return stored.into() };
    let pixel = |i| &stored[(i % columns * rows + i / columns) * channels..][..channels];
    (0..shape.pixels()).flat_map(pixel).copied().collect()
}
