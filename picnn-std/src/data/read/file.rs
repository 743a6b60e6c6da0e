//! One file of samples, with its labels from a column or from another file.

use std::path::Path;

use super::array::{self, Array};
use super::input::{Format, Input};
use super::keys::{Keys, pair};
use super::layout::{self, is_picture};
use super::options::{LabelColumn, Reader};
use super::pictures;
use super::samples::Samples;
use super::table::{LabelTable, OwnLabels, Table};
use crate::data::error::At;
use crate::data::{DataError, Problem, Result};

/// What a file of samples turned out to be.
pub enum Opened {
    Array(Array<'static>),
    Picture,
    Table(Box<Table>),
}

impl Opened {
    /// `key` names a column that a file of labels has too.
    pub fn new(path: &Path, own: OwnLabels, key: Option<&str>, options: &Reader) -> Result<Self> {
        let input = Input::open(path)?;
        Ok(match input.format {
            Format::Idx | Format::Npy => Self::Array(Array::open(input)?),
            Format::Zip => return Err(zip_archive(path)),
            _ if is_picture(path) => Self::Picture,
            _ => Self::Table(Table::open(path, own, key, options)?.into()),
        })
    }

    fn read(self, path: &Path, options: &Reader) -> Result<Samples> {
        match self {
            Self::Array(array) => array::read_samples(array, options),
            Self::Picture => pictures::read(vec![path.into()], options),
            Self::Table(mut table) => {
                Table::learn_words(std::slice::from_mut(&mut table), options)?;
                table.read(options)
            }
        }
    }
}

pub fn read_inputs(path: &Path, options: &Reader) -> Result<Samples> {
    Opened::new(path, OwnLabels::Ignored, None, options)?.read(path, options)
}

pub fn read_labelled(path: &Path, options: &Reader) -> Result<Samples> {
    let is_needed = options.label_column != Some(LabelColumn::None);
    if let Some(labels) =
        options.labels.clone().or_else(|| layout::find_idx_labels(path).filter(|_| is_needed))
    {
        return read_with_labels(path, &labels, options);
    }
    match layout::find_labels(path).filter(|_| options.label_column.is_none()) {
        Some(labels) => match read_with_labels(path, &labels, &options.clone().labels(&labels)) {
            Ok(mut samples) => {
                samples.data.notes.push(format!(
                    "{}: the labels are from {}",
                    path.display(),
                    labels.display()
                ));
                Ok(samples)
            }
            // The other file may be something else, such as a list of the classes.
            Err(error) => read_with_own_labels(path, options).or(Err(error)),
        },
        None => read_with_own_labels(path, options),
    }
}

/// Whether the file at `path` has labels, where the `training` data's are.
pub fn has_labels(path: &Path, training: &Path, options: &Reader) -> Result<bool> {
    if layout::find_labels(path).is_some() {
        return Ok(true);
    } else if options.labels.is_some() || layout::find_labels(training).is_some() {
        let opened = Opened::new(path, OwnLabels::IfAny, None, &Reader { labels: None, ..options.clone() });
        return Ok(matches!(opened, Ok(Opened::Table(table)) if table.has_labels()));
    }
    match Opened::new(training, OwnLabels::Needed, None, options) {
        Ok(Opened::Table(table)) if Input::open(path)?.format == Format::Text => {
            Ok(!table.labels_are_missing_from(path, options)?)
        }
        _ => Ok(true),
    }
}

fn read_with_own_labels(path: &Path, options: &Reader) -> Result<Samples> {
    let samples = Opened::new(path, OwnLabels::Needed, None, options)?.read(path, options)?;
    // A bad file is named as such first.
    if samples.labels.width() == 0
        && samples.bad.len() < samples.data.len()
        && options.label_column != Some(LabelColumn::None)
    {
        let remedy = "give their file with --labels, or their column with --label-column";
        return Err(Problem::ambiguous("found samples but no labels", remedy).at(path.display()));
    }
    Ok(samples)
}

fn read_with_labels(path: &Path, labels: &Path, options: &Reader) -> Result<Samples> {
    let input = Input::open(labels)?;
    let table = match input.format {
        Format::Zip => return Err(zip_archive(labels)),
        Format::Text => Some(LabelTable::open(labels, options)?),
        _ => None,
    };
    let opened =
        Opened::new(path, OwnLabels::Ignored, table.as_ref().and_then(LabelTable::key_name), options)?;
    let own_keys =
        if let (Opened::Table(samples), Some(_)) = (&opened, &table) { samples.keys()? } else { None };
    let mut samples = opened.read(path, options)?;
    match table {
        Some(table) => pair_labels(&mut samples, own_keys, table, options)?,
        None => samples.labels = array::read_labels(Array::open(input)?, options, &mut samples.faults)?,
    }
    samples.check_label_count().map(|()| samples)
}

fn pair_labels(
    samples: &mut Samples,
    own_keys: Option<Keys>,
    table: LabelTable,
    options: &Reader,
) -> Result<()> {
    let listed = table.read_for(&samples.data, options)?;
    let rows = pair(own_keys.as_ref(), listed.keys.as_ref(), options.match_labels).at(&listed.labels.file)?;
    samples.data.notes.extend(listed.notes);
    samples.faults.append(listed.faults);
    samples.labels = listed.labels;
    let Some(rows) = rows else { return Ok(()) };
    let file = samples.labels.file.clone();
    for (index, key) in
        own_keys.iter().flat_map(|keys| &keys.cells).enumerate().filter(|&(index, _)| rows[index].is_none())
    {
        samples.faults.add_row(
            Problem::unexpected(format!("a label for {key:?} in {file}"), "none")
                .at(samples.data.origin(index)),
        );
    }
    samples.data.notes.push(format!("{file}: its labels are paired with the samples by their keys"));
    samples.labels = std::mem::take(&mut samples.labels).select(rows.into_iter());
    Ok(())
}

fn zip_archive(path: &Path) -> DataError {
    Problem::format("this is a zip archive; unzip a .zip or .npz, or save a spreadsheet as CSV")
        .at(path.display())
}
