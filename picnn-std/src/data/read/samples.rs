//! Samples as files give them, before their labels are understood and the bad ones are dealt with.

use std::sync::Arc;

use super::faults::Faults;
use super::labels::Labels;
use super::options::Reader;
use crate::data::dataset::{Far, Origins, Sink};
use crate::data::{Dataset, Problem, Result, Target};

pub struct Samples {
    /// Without targets. Zeros stand in for a bad sample, so that each label still meets its own.
    pub data: Dataset,
    pub labels: Labels,
    /// The indices of the bad samples, in order.
    pub bad: Vec<usize>,
    /// What is wrong with those, and with any labels.
    pub faults: Faults,
}

impl Samples {
    /// Good samples, with no labels.
    pub fn new(data: Dataset) -> Self {
        Self { data, labels: Labels::new(0), bad: Vec::new(), faults: Faults::default() }
    }

    /// Puts the samples of several files end to end, without their labels. Only one file is held at a time.
    pub fn join(files: impl Iterator<Item = Result<Self>>, options: &Reader) -> Result<Self> {
        let mut sink = Sink::new(options.budget());
        let mut origins = Vec::new();
        let mut len = 0;
        let mut notes = Vec::new();
        let mut bad = Vec::new();
        let mut faults = Faults::default();
        let mut first = None;
        for file in files {
            let file = file?;
            let (shape, _) = *first.get_or_insert_with(|| (file.data.shape, file.data.columns.clone()));
            if file.data.shape.size() != shape.size() {
                let expected = format!("samples of {shape}, as in the other files");
                return Err(Problem::unexpected(expected, file.data.shape).at(file.data.origin(0)));
            }
            file.data.for_each(|_, sample| sink.push(sample))?;
            origins.push((len, Arc::clone(&file.data.origins)));
            bad.extend(file.bad.iter().map(|index| len + index));
            len += file.data.len();
            faults.append(file.faults);
            notes.extend(file.data.notes);
        }
        let (shape, columns) = first.ok_or(Problem::Empty)?;
        let mut data = Dataset::new(shape, sink.finish()?, len, Origins::Joined(origins))?.noting(notes);
        data.columns = columns;
        Ok(Self { data, labels: Labels::new(0), bad, faults })
    }

    pub fn check_label_count(&self) -> Result<()> {
        if self.labels.rows() == self.data.len() {
            return Ok(());
        }
        let expected = format!("a label for each of {} samples", self.data.len());
        Err(Problem::unexpected(expected, format!("{} labels", self.labels.rows())).at(&self.labels.file))
    }

    /// The data set of the good samples, or the list of the bad ones unless those may be skipped.
    pub fn finish(mut self, options: &Reader) -> Result<Dataset> {
        self.bad.extend(self.labels.gaps());
        self.bad.sort_unstable();
        let good: Vec<u32> = match self.bad.is_empty() {
            true => Vec::new(),
            false => (0..self.data.len() as u32)
                .filter(|&i| self.bad.binary_search(&(i as usize)).is_err())
                .collect(),
        };
        let mut data = self.data;
        if !self.bad.is_empty() {
            self.labels = self.labels.select(good.iter().map(|&index| Some(index as usize)));
            data = data.select(&good);
        }
        let mut data = skip(data, self.faults, options)?;
        data.keeps_outliers = options.keep_outliers;
        let data = self.labels.attach_to(data, options)?;
        Ok(if options.as_is { data.as_is() } else { data })
    }
}

/// Takes a target that is far from all the others as a fault. One would outweigh all the rest in the loss.
pub fn check_targets(data: Dataset, options: &Reader) -> Result<Dataset> {
    if options.keep_outliers || !matches!(data.target(0), Some(Target::Values(_))) {
        return Ok(data);
    }
    let values = |index| if let Some(Target::Values(values)) = data.target(index) { values } else { &[] };
    let column = |output: usize| (0..data.len()).map(|index| values(index)[output]).collect::<Vec<_>>();
    let outputs: Vec<Far> = (0..data.target_width()).map(|output| Far::among(&column(output))).collect();
    let mut faults = Faults::default();
    let mut good = Vec::new();
    for index in 0..data.len() {
        match outputs.iter().zip(values(index)).find_map(|(far, &value)| far.describe(value)) {
            Some(oddity) => {
                let problem = Problem::ambiguous(
                    format!("the target {oddity}"),
                    "if it is right, give --keep-outliers",
                );
                faults.add_row(problem.at(data.origin(index)));
            }
            None => good.push(index as u32),
        }
    }
    if good.len() == data.len() { Ok(data) } else { skip(data.select(&good), faults, options) }
}

/// Goes on with the `good` samples, if that is allowed and there are any.
fn skip(good: Dataset, faults: Faults, options: &Reader) -> Result<Dataset> {
    if options.skip_bad && !good.is_empty() {
        return Ok(good.noting(faults.into_notes()));
    }
    let them = if faults.len() == 1 { "it" } else { "them" };
    let remedy = match (good.is_empty(), good.column_names().is_empty()) {
        (true, true) => "there is no good sample to go on with".into(),
        (true, false) => "there is no good row to go on with; --ignore-column leaves a column out".into(),
        (_, true) => format!("mend {them}, or go on without {them} with --skip-bad"),
        _ => format!(
            "mend {them}, or go on without {them} with --skip-bad, or without a column with --ignore-column"
        ),
    };
    faults.into_error(&remedy).map_or(Ok(good), Err)
}
