//! `picnn predict`.

use std::borrow::Cow;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use picnn_std::{Dataset, Model, Sample};

use crate::data::{DataOptions, announce};
use crate::output::{Output, note, percent};

#[derive(clap::Args)]
pub struct Predict {
    /// A .picnn or .xml model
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
}

/// A class's name, or its number if it has none.
pub fn label(model: &Model, class: usize) -> String {
    model.class_names().get(class).cloned().unwrap_or_else(|| class.to_string())
}

/// Refuses or points out inputs that would give confident nonsense.
pub fn check_inputs(model: &Model, data: &Dataset) -> Result<()> {
    if data.is_from_pictures() {
        model.check_takes_pictures()?;
    }
    let first = data.select(&(0..data.len().min(100) as u32).collect::<Vec<_>>());
    let Some(part) = first.parts(100).next().transpose()? else { return Ok(()) };
    let most = |test: &dyn Fn(Sample) -> bool| {
        2 * (0..part.len()).filter(|&index| test(part.sample(index))).count() > part.len()
    };
    if most(&|sample| model.looks_inverted(sample)) {
        note(format_args!(
            "warning: {} is {}, and the model learned from the reverse; invert it, or the answer is not to be trusted",
            data.origin(0),
            if model.learned_on_dark() { "dark on light" } else { "light on dark" }
        ));
    }
    if model.takes_pictures()
        && most(
            &|sample| matches!(sample, Sample::Floats(values) if values.iter().all(|value| value.abs() <= 1.0)),
        )
    {
        note(format_args!(
            "warning: the values of {} are all within 1, and the model learned from pixels of 0 to 255",
            data.origin(0)
        ));
    }
    Ok(())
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
                    label(&model, if model.outputs() == 1 && model.classifies() { 1 } else { output })
                )
            };
            write_csv(out, fixed.iter().map(|&name| name.into()).chain((0..model.outputs()).map(score)))?;
        }
        for input in &self.inputs {
            match self.predict(&model, input) {
                Ok((data, outputs)) => self.write(out, &model, &data, &outputs)?,
                Err(error) => {
                    note(format_args!("error: {error:#}"));
                    status = ExitCode::FAILURE;
                }
            }
        }
        out.flush().map(|()| status)
    }

    fn predict(&self, model: &Model, input: &Path) -> Result<(Dataset, Vec<f32>)> {
        let data = self.options.reader_for(model).open_inputs(input)?;
        announce(&data);
        let outputs = check_inputs(model, &data).and_then(|()| Ok(model.predict_all(&data)?));
        Ok((data, outputs.with_context(|| input.display().to_string())?))
    }

    fn write(&self, out: &mut Output, model: &Model, data: &Dataset, outputs: &[f32]) -> Result<()> {
        for (index, scores) in outputs.chunks_exact(model.outputs()).enumerate() {
            let (source, guess) = (data.origin(index), model.classifies().then(|| model.guess(scores)));
            let (label, confidence) =
                guess.map(|guess| (label(model, guess.class), guess.confidence)).unzip();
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
                Line { source: &source, label: label.as_deref(), confidence, scores },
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
