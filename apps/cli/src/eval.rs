//! `picnn eval`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use picnn_std::Evaluation;
use picnn_std::report::Report;
use serde_json::json;

use crate::data::{DataOptions, announce, prepare_inputs};
use crate::guard::{self, check_output};
use crate::output::{Output, count, note, percent, table};
use crate::precision::Precision;

/// More classes than this make a matrix too wide to read.
const MOST_COLUMNS: usize = 30;

#[derive(clap::Args)]
pub struct Eval {
    /// A .picnn, .xml, .onnx or .tflite model
    model: PathBuf,
    /// A folder of IDX files (its t10k pair), a CSV file, a .npy array, or a folder of pictures by class
    data: PathBuf,
    /// Write a page with the confusion matrix, the worst mistakes and the first kernels
    #[arg(long, value_name = "FILE.html", value_parser = guard::page_name)]
    report: Option<PathBuf>,
    #[command(flatten)]
    precision: Precision,
    #[command(flatten)]
    options: DataOptions,
}

impl Eval {
    pub fn run(self, out: &mut Output) -> Result<()> {
        if let Some(report) = &self.report {
            check_output(report, self.options.files(&self.data).chain([self.model.clone()]))?;
        }
        let model = self.precision.apply(self.options.load_model(&self.model)?);
        let data = self.options.reader_for(&model).open_test(&self.data)?;
        announce(&data);
        let place = || self.data.display().to_string();
        let data = prepare_inputs(&model, &data).with_context(place)?;
        let data = model.match_data(&data).with_context(place)?;
        let result = model.evaluate(&data)?;
        if let Some(path) = &self.report {
            Report::new(&self.model.to_string_lossy(), &model).tested_on(&place(), &data).save(path)?;
            note(format_args!("report: {}", path.display()));
        }
        let mut names = data.class_names().to_vec();
        if result.correct.is_some() && names.is_empty() {
            names = (0..model.class_count()).map(|class| model.label(class)).collect();
        }
        let class = |(class, name)| json!({ "name": name, "samples": result.samples_of(class), "accuracy": result.accuracy_of(class) });
        let row = |truth| (0..names.len()).map(|chosen| result.count(truth, chosen)).collect::<Vec<_>>();
        let json = json!({
            "samples": result.samples,
            "accuracy": result.accuracy(),
            "rmse": result.rmse,
            "loss": result.loss,
            "classes": names.iter().enumerate().map(class).collect::<Vec<_>>(),
            "confusion": (names.len() <= 1000).then(|| (0..names.len()).map(row).collect::<Vec<_>>()),
        });
        out.result(json, || match result.accuracy() {
            Some(_) => format!("{}\n\n{}", by_class(&result, &names), summary(&result)),
            None => summary(&result),
        })
    }
}

pub fn summary(result: &Evaluation) -> String {
    match (result.accuracy(), result.correct) {
        (Some(share), Some(correct)) => {
            format!("accuracy {} ({} of {})", percent(share), count(correct), count(result.samples))
        }
        _ => format!("RMSE {} on {} samples", result.rmse.unwrap_or(f32::NAN), count(result.samples)),
    }
}

/// The confusion matrix, with a row for each true class that ends in its accuracy.
fn by_class(result: &Evaluation, names: &[String]) -> String {
    let columns = if names.len() <= MOST_COLUMNS { names } else { &[] };
    let corner = if columns.is_empty() { "class" } else { "true \\ chosen" };
    let mut rows = vec![[&[corner.to_owned()], columns, &["samples".into(), "accuracy".into()]].concat()];
    for (truth, name) in names.iter().enumerate() {
        let counts = (0..columns.len()).map(|chosen| result.count(truth, chosen).to_string());
        let totals =
            [result.samples_of(truth).to_string(), result.accuracy_of(truth).map_or("-".into(), percent)];
        rows.push([name.clone()].into_iter().chain(counts).chain(totals).collect());
    }
    table(&rows, 1)
}
