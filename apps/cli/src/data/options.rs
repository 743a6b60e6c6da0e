//! The options that say how data is read.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use picnn_std::data::{MatchLabels, NumberedFiles};
use picnn_std::{Import, Model, Reader, Shape};

use crate::source;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Reading data")]
pub struct DataOptions {
    /// The labels, where they have a file of their own
    #[arg(long, value_name = "FILE")]
    pub labels: Option<PathBuf>,
    /// A table's label column: first, last, none, or names with commas between them
    #[arg(long, value_name = "COLUMN")]
    label_column: Option<String>,
    /// How the rows of --labels meet the samples: by their key, or in their order
    #[arg(long, value_name = "BY")]
    match_labels: Option<MatchBy>,
    /// Whether files such as wave_1.csv and wave_2.csv are of one class, or a class each
    #[arg(long, value_name = "HOW")]
    numbered_files: Option<Numbered>,
    /// Columns to leave out, by name or by number from 1, with commas between them
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', aliases = ["ignore-columns", "drop-column"])]
    ignore_column: Vec<String>,
    /// A sample's shape, such as 28x28 or 64x64x3; pictures are resized to it, and a model's open sides take it
    #[arg(long, value_name = "ROWSxCOLUMNSxCHANNELS", value_parser = parse_shape)]
    shape: Option<Shape>,
    /// Whether a table starts with a row of names
    #[arg(long, value_name = "yes|no", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    header: Option<bool>,
    /// Whether a table's first column only identifies the row
    #[arg(long, value_name = "yes|no", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    index_column: Option<bool>,
    /// Take labels as quantities even if they are whole numbers, and an imported model's outputs too
    #[arg(long)]
    regression: bool,
    /// Swap each sample's rows and columns, as EMNIST needs
    #[arg(long)]
    transpose: bool,
    /// Go on without the rows and pictures that cannot be read, and list them
    #[arg(long)]
    skip_bad: bool,
    /// Take names that differ only in case, such as Aa and AA, as different
    #[arg(long)]
    keep_case: bool,
    /// Take values and targets that are far from all the others as they are
    #[arg(long)]
    keep_outliers: bool,
    /// Neither invert nor centre pictures that are unlike the model's
    #[arg(long)]
    as_is: bool,
    /// Stream data that is larger than this, such as 64M [default: up to half of the free memory]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    memory: Option<usize>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum MatchBy {
    Key,
    Order,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Numbered {
    Join,
    Apart,
}

pub fn parse_shape(text: &str) -> Result<Shape> {
    match text
        .split(['x', 'X', ','])
        .map(|size| size.trim().parse())
        .collect::<Result<Vec<_>, _>>()
        .as_deref()
    {
        Ok(&[values]) => Ok(Shape::flat(values)),
        Ok(&[rows, columns]) => Ok(Shape::new(rows, columns, 1)),
        Ok(&[rows, columns, channels]) => Ok(Shape::new(rows, columns, channels)),
        _ => bail!("expected a shape such as 28x28, 64x64x3, or 1x128x3 for a signal"),
    }
}

fn parse_size(text: &str) -> Result<usize> {
    Ok(parse_size::Config::new().with_binary().parse_size(text)?.try_into().unwrap_or(usize::MAX))
}

impl DataOptions {
    /// Where DATA may be left out, the options that would then be ignored.
    pub fn need_data() -> clap::ArgGroup {
        let options = [
            "labels",
            "label_column",
            "shape",
            "header",
            "index_column",
            "regression",
            "transpose",
            "match_labels",
            "numbered_files",
            "ignore_column",
        ];
        clap::ArgGroup::new("about_data").args(options).multiple(true).requires("data")
    }

    pub fn reader(&self) -> Reader {
        fn with<T>(reader: Reader, option: Option<T>, set: fn(Reader, T) -> Reader) -> Reader {
            option.into_iter().fold(reader, set)
        }
        let reader = Reader::new().regression(self.regression).transpose(self.transpose);
        let reader = reader.skip_bad(self.skip_bad).as_is(self.as_is);
        let reader = reader.keep_case(self.keep_case).keep_outliers(self.keep_outliers);
        let reader = self.ignore_column.iter().map(|name| name.trim()).fold(reader, Reader::ignore_column);
        let by = self.match_labels.map(|by| [MatchLabels::Key, MatchLabels::Order][by as usize]);
        let reader = with(reader, by, Reader::match_labels);
        let numbered =
            self.numbered_files.map(|are| [NumberedFiles::Join, NumberedFiles::Apart][are as usize]);
        let reader = with(reader, numbered, Reader::numbered_files);
        let reader = with(reader, self.labels.as_ref(), Reader::labels);
        let reader = with(reader, self.label_column.as_deref(), Reader::label_column);
        let reader = with(reader, self.shape, Reader::shape);
        let reader = with(reader, self.header, Reader::header);
        let reader = with(reader, self.index_column, Reader::index_column);
        with(reader, self.memory, Reader::memory)
    }

    /// The files that reading `path` opens. The search waits until the first is asked for.
    pub fn files(&self, path: &Path) -> impl Iterator<Item = PathBuf> {
        std::iter::once(path).flat_map(|path| self.reader().files(path))
    }

    /// Whether the user said where the labels are, so that failing to read them is an error.
    pub fn locates_labels(&self) -> bool {
        self.labels.is_some() || self.label_column.is_some()
    }

    /// Loads a model to run on the data. With `--regression`, its outputs stand for no classes.
    pub fn load_model(&self, path: &Path) -> Result<Model> {
        self.load_with(self.import(), path)
    }

    /// The same, but a quantised ONNX file is taken as int8.
    pub fn load_as_stored(&self, path: &Path) -> Result<Model> {
        self.load_with(self.import().int8(true), path)
    }

    fn import(&self) -> Import {
        source::import(self.shape)
    }

    fn load_with(&self, import: Import, path: &Path) -> Result<Model> {
        let mut model = import.load(path)?;
        if self.regression {
            model.clear_class_names();
        }
        Ok(model)
    }

    /// A reader of data like that which `model` learned from.
    pub fn reader_for(&self, model: &Model) -> Reader {
        self.reader_of_inputs(model).regression(self.regression || !model.classifies())
    }

    /// The same for data whose targets may be of another kind.
    pub fn reader_of_inputs(&self, model: &Model) -> Reader {
        let reader = self.reader().expecting(model.input()).expecting_columns(model.column_names());
        reader.expecting_planar_rows(model.takes_planar_rows())
    }
}
