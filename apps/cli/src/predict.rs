//! `picnn predict`.

use std::borrow::Cow;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use picnn_std::data::Adaptation;
use picnn_std::{Dataset, Model};

use crate::data::{DataOptions, announce, prepare_inputs};
use crate::output::{Output, note_error, percent, printable};
use crate::precision::Precision;

#[derive(clap::Args)]
pub struct Predict {
    /// A .picnn, .xml, .onnx or .tflite model
    model: PathBuf,
    /// Pictures, folders of them, or CSV, IDX or .npy files
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    /// Write the results as CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    #[command(flatten)]
    precision: Precision,
    #[command(flatten)]
    options: DataOptions,
}

#[derive(serde::Serialize)]
struct Line<'a> {
    source: &'a str,
    label: Option<&'a str>,
    confidence: Option<f32>,
    scores: &'a [f32],
    /// Left out where there is only one, which `scores` has.
    #[serde(skip_serializing_if = "Option::is_none")]
    outputs: Option<Vec<&'a [f32]>>,
    inverted: bool,
    centred: bool,
}

impl Predict {
    /// An input that cannot be read is reported, and the others still run.
    pub fn run(self, out: &mut Output) -> Result<ExitCode> {
        let model = self.precision.apply(self.options.load_model(&self.model)?);
        let mut status = ExitCode::SUCCESS;
        if self.csv {
            let fixed = if model.classifies() { &["source", "label", "confidence"][..] } else { &["source"] };
            let score = |output| {
                format!(
                    "score_{}",
                    model.label(if model.outputs() == 1 && model.classifies() { 1 } else { output })
                )
            };
            write_csv(out, fixed.iter().map(|&name| name.into()).chain((0..model.outputs()).map(score)))?;
        }
        for input in &self.inputs {
            match self.read(&model, input) {
                Ok(data) => self.predict(out, &model, &data)?,
                Err(error) => {
                    note_error(&error);
                    status = ExitCode::FAILURE;
                }
            }
        }
        out.flush().map(|()| status)
    }

    fn read(&self, model: &Model, input: &Path) -> Result<Dataset> {
        let data = self.options.reader_for(model).open_inputs(input)?;
        announce(&data);
        prepare_inputs(model, &data).with_context(|| input.display().to_string())
    }

    /// Writes each answer as it comes, since all of them together may not fit in memory.
    fn predict(&self, out: &mut Output, model: &Model, data: &Dataset) -> Result<()> {
        let mut written = Ok(());
        model.predict_each(data, |index, scores| {
            if written.is_ok() {
                written = self.write(out, model, data, index, scores);
            }
        })?;
        written
    }

    fn write(
        &self,
        out: &mut Output,
        model: &Model,
        data: &Dataset,
        index: usize,
        scores: &[f32],
    ) -> Result<()> {
        let source = data.origin(index);
        let guess = model.classifies().then(|| model.guess(scores));
        let label = guess.map(|guess| model.label(guess.class));
        let confidence = guess.map(|guess| guess.confidence);
        let numbers = || scores.iter().map(f32::to_string);
        if self.csv {
            let answer = label.into_iter().chain(confidence.map(|share| share.to_string()));
            return write_csv(out, [source].into_iter().chain(answer).chain(numbers()));
        }
        let Adaptation { inverted, centred, .. } = data.adaptation(index);
        let outputs = Some(each_output(model, scores)).filter(|outputs| outputs.len() > 1);
        let line =
            Line { source: &source, label: label.as_deref(), confidence, scores, outputs, inverted, centred };
        out.result(line, || match label.as_ref().zip(confidence) {
            Some((label, confidence)) => format!("{source}: {label} ({})", percent(confidence)),
            None => format!("{source}: {}", numbers().collect::<Vec<_>>().join(" ")),
        })
    }
}

/// A model's outputs lie end to end.
fn each_output<'a>(model: &Model, mut scores: &'a [f32]) -> Vec<&'a [f32]> {
    model.output_shapes().iter().filter_map(|shape| scores.split_off(..shape.size())).collect()
}

fn write_csv(out: &mut Output, cells: impl Iterator<Item = String>) -> Result<()> {
    let mut row = csv::WriterBuilder::new().buffer_capacity(512).from_writer(vec![]);
    row.write_record(cells.map(|cell| as_text(&printable(cell)).into_owned()))?;
    Ok(out.stream.write_all(&row.into_inner()?)?)
}

/// A spreadsheet would run a name that starts like a formula. An apostrophe keeps it text.
fn as_text(cell: &str) -> Cow<'_, str> {
    let is_formula = cell.starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err();
    if is_formula { format!("'{cell}").into() } else { cell.into() }
}
