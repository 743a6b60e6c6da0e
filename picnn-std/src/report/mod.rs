//! Seeing data and results: a [`Figure`] of a sample, and a [`Report`] on a model.

mod axis;
mod chart;
mod classes;
mod confusion;
mod curves;
mod figure;
mod fit;
mod html;
mod kernels;
mod mistakes;
mod quantities;
mod scatter;
mod sheet;

use std::path::Path;

pub use figure::{Figure, examples};
use maud::{DOCTYPE, Html, html};
pub use sheet::save_sheet;

use self::html::{number, percent, scrolling};
use crate::{Dataset, Evaluation, History, Model, Result, describe, write_atomically};

/// One HTML page on a model, which needs no scripts and no other files: its learning curves, confusion
/// matrix, worst mistakes, first kernels and layers.
///
/// ```
/// use picnn_std::{Dataset, Network, Trainer, report::Report};
///
/// let data = Dataset::from_bytes([2, 2, 1], vec![9, 0, 9, 0, 9, 9, 0, 0])?.with_classes(vec![0, 1])?;
/// let mut model = Network::for_data(&data)?.build(1)?;
/// let history = Trainer::new().fit(&mut model, &data)?;
/// let page = Report::new("lines", &model).history(&history).tested_on("the training data", &data).to_html()?;
/// assert!(page.contains("Confusion matrix"));
/// # Ok::<(), picnn_std::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Report<'a> {
    title: &'a str,
    model: &'a Model,
    history: Option<&'a History>,
    test: Option<(&'a str, &'a Dataset)>,
}

impl<'a> Report<'a> {
    /// A report on the model alone.
    pub fn new(title: &'a str, model: &'a Model) -> Self {
        Self { title, model, history: None, test: None }
    }

    /// Adds the learning curves.
    pub fn history(self, history: &'a History) -> Self {
        Self { history: Some(history), ..self }
    }

    /// Adds the results on `data`, which the page calls `name`.
    pub fn tested_on(self, name: &'a str, data: &'a Dataset) -> Self {
        Self { test: Some((name, data)), ..self }
    }

    /// Writes the page, in one step.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path, self.to_html()?.as_bytes())
    }

    /// The page.
    pub fn to_html(&self) -> Result<String> {
        let result = self.test.map(|(_, data)| self.model.evaluate(data)).transpose()?;
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) " · picnn" }
                    style { (Html::from_already_escaped_const(include_str!("style.css"))) }
                }
                body {
                    h1 { (self.title) }
                    @if let Some((name, _)) = self.test { p { "Results on " (name) "." } }
                    (self.headlines(result.as_ref()))
                    @if let Some(history) = self.history { (curves::section(history)) }
                    @if let Some(((_, data), result)) = self.test.zip(result.as_ref()) { (self.results(data, result)?) }
                    (kernels::section(self.model)?)
                    (layers(self.model))
                }
            }
        };
        Ok(page.into_string())
    }

    fn results(&self, data: &Dataset, result: &Evaluation) -> Result<Html> {
        let data = self.model.match_data(data)?;
        match result.correct {
            Some(_) => classes::sections(self.model, &data, result),
            None => quantities::sections(self.model, &data),
        }
    }

    fn headlines(&self, result: Option<&Evaluation>) -> Html {
        let seconds = |history: &History| history.epochs.iter().map(|epoch| epoch.seconds).sum::<f32>();
        let parameters: usize = self.model.plan().steps().iter().map(|step| step.parameters()).sum();
        let facts = [
            ("accuracy", result.and_then(Evaluation::accuracy).map(percent)),
            ("RMSE", result.and_then(|result| result.rmse).map(number)),
            ("samples", result.map(|result| result.samples.to_string())),
            ("epochs", self.history.map(|history| history.epochs.len().to_string())),
            ("training time", self.history.map(|history| format!("{:.1} s", seconds(history)))),
            ("parameters", Some(parameters.to_string())),
        ];
        html! {
            dl { @for (name, value) in facts { @if let Some(value) = value { div { dt { (name) } dd { (value) } } } } }
        }
    }
}

fn layers(model: &Model) -> Html {
    let table = html! {
        table.list {
            tr { th { "layer" } th { "options" } th.number { "output" } th.number { "parameters" } }
            tr { td { "sample" } td {} td.number { (model.input()) } td {} }
            @for step in model.plan().steps() {
                tr {
                    td { (step.layer().kind.name()) }
                    td { (describe(step.layer())) }
                    td.number { (step.output()) }
                    td.number { (step.parameters()) }
                }
            }
        }
    };
    html! { h2 { "Network" } (scrolling(table)) }
}
