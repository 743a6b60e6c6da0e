//! `picnn predict`.

use std::borrow::Cow;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use picnn_std::{Dataset, Model};

use crate::data::{DataOptions, announce, check_inputs};
use crate::output::{Output, note, percent};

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
    options: DataOptions,
}

#[derive(serde::Serialize)]
struct Line<'a> {
    source: &'a str,
    label: Option<&'a str>,
    confidence: Option<f32>,
    scores: &'a [f32],
    inverted: bool,
}

/// One input's samples, and what the model made of each.
struct Answers {
    data: Dataset,
    outputs: Vec<f32>,
    inverted: Vec<bool>,
}

impl Predict {
    /// An input that cannot be read is reported, and the others still run.
    pub fn run(self, out: &mut Output) -> Result<ExitCode> {
        let (model, mut status) = (Model::load(&self.model)?, ExitCode::SUCCESS);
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
            match self.predict(&model, input) {
                Ok(answers) => self.write(out, &model, &answers)?,
                Err(error) => {
                    note(format_args!("error: {error:#}"));
                    status = ExitCode::FAILURE;
                }
            }
        }
        out.flush().map(|()| status)
    }

    fn predict(&self, model: &Model, input: &Path) -> Result<Answers> {
        let data = self.options.reader_for(model).open_inputs(input)?;
        announce(&data);
        let place = || input.display().to_string();
        let inverted = check_inputs(model, &data).with_context(place)?;
        Ok(Answers { outputs: model.predict_all(&data).with_context(place)?, inverted, data })
    }

    fn write(&self, out: &mut Output, model: &Model, answers: &Answers) -> Result<()> {
        let Answers { data, outputs, inverted } = answers;
        for (index, scores) in outputs.chunks_exact(model.outputs()).enumerate() {
            let (source, guess) = (data.origin(index), model.classifies().then(|| model.guess(scores)));
            let (label, confidence) = guess.map(|guess| (model.label(guess.class), guess.confidence)).unzip();
            let numbers = || scores.iter().map(f32::to_string);
            if self.csv {
                write_csv(
                    out,
                    [source]
                        .into_iter()
                        .chain(label)
                        .chain(confidence.map(|share| share.to_string()))
                        .chain(numbers()),
                )?;
                continue;
            }
            out.result(
                Line {
                    source: &source,
                    label: label.as_deref(),
                    confidence,
                    scores,
                    inverted: inverted[index],
                },
                || match label.as_ref().zip(confidence) {
                    Some((label, confidence)) => format!("{source}: {label} ({})", percent(confidence)),
                    None => format!("{source}: {}", numbers().collect::<Vec<_>>().join(" ")),
                },
            )?;
        }
        Ok(())
    }
}

fn write_csv(out: &mut Output, cells: impl Iterator<Item = String>) -> Result<()> {
    let mut row = csv::WriterBuilder::new().buffer_capacity(512).from_writer(vec![]);
    row.write_record(cells.map(|cell| as_text(&cell).into_owned()))?;
    Ok(out.stream.write_all(&row.into_inner()?)?)
}

/// A spreadsheet would run a name that starts like a formula. An apostrophe keeps it text.
fn as_text(cell: &str) -> Cow<'_, str> {
    let is_formula = cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && cell.parse::<f64>().is_err();
    if is_formula { format!("'{cell}").into() } else { cell.into() }
}
