//! A model's answers on labelled data, and the worst of them.

use maud::{Markup, html};
use picnn_core::class_of;

use super::Figure;
use super::html::{figure, number};
use crate::{Dataset, Evaluation, Model, Result, Target};

/// How many mistakes are shown.
const SHOWN: usize = 24;

/// The most samples in a scatter plot.
const DOTS: usize = 500;

/// The samples whose outputs are held at once.
const CHUNK: usize = 1024;

pub struct Answers<'a> {
    pub model: &'a Model,
    pub evaluation: Evaluation,
    /// In regression, the truth and the answer for each output of evenly spaced samples.
    pub spread: Vec<[f32; 2]>,
    data: Dataset,
    worst: Vec<Mistake>,
}

struct Mistake {
    index: u32,
    /// The confidence in the wrong class, or the squared error.
    size: f32,
    outputs: Vec<f32>,
}

impl<'a> Answers<'a> {
    pub fn of(model: &'a Model, data: &Dataset) -> Result<Self> {
        let (data, evaluation) = (model.match_data(data)?, model.evaluate(data)?);
        let (mut worst, mut spread) = (vec![], vec![]);
        for start in (0..data.len()).step_by(CHUNK) {
            let indices: Vec<u32> = (start as u32..data.len() as u32).take(CHUNK).collect();
            let outputs = model.predict_all(&data.select(&indices))?;
            for (index, outputs) in indices.into_iter().zip(outputs.chunks_exact(model.outputs())) {
                let size = match data.target(index as usize) {
                    Some(Target::Values(truth)) if evaluation.correct.is_none() => {
                        let pairs = truth.iter().zip(outputs).map(|(&truth, &answer)| [truth, answer]);
                        if (index as usize).is_multiple_of(data.len().div_ceil(DOTS)) {
                            spread.extend(pairs.clone());
                        }
                        pairs.map(|[truth, answer]| (truth - answer).powi(2)).sum()
                    }
                    truth if truth.map(class) == Some(class_of(outputs)) => continue,
                    _ => model.guess(outputs).confidence,
                };
                worst.push(Mistake { index, size, outputs: outputs.to_vec() });
            }
            worst.sort_by(|a, b| b.size.total_cmp(&a.size));
            worst.truncate(SHOWN);
        }
        Ok(Self { model, evaluation, spread, data, worst })
    }

    pub fn name(&self, class: usize) -> String {
        self.data.class_names().get(class).cloned().unwrap_or_else(|| self.model.label(class))
    }

    pub fn section(&self) -> Result<Markup> {
        let samples = self.data.select(&self.worst.iter().map(|mistake| mistake.index).collect::<Vec<_>>());
        let figures = Figure::all(&samples)?;
        Ok(html! {
            h2 { "Worst mistakes" }
            p {
                @match self.evaluation.correct {
                    _ if self.worst.is_empty() => "There are none.",
                    Some(_) => "The wrong answers that the model was surest of. Look for wrong labels among them.",
                    None => "The answers that are furthest from the truth.",
                }
            }
            .mistakes.wide[!matches!(figures.first(), Some(Figure::Picture(_)))] {
                @for (index, (mistake, drawn)) in self.worst.iter().zip(&figures).enumerate() {
                    @let origin = samples.origin(index);
                    figure {
                        (figure(drawn, &origin, self.data.column_names())?)
                        figcaption { (self.caption(mistake)) small title=(origin) { bdi { (origin) } } }
                    }
                }
            }
        })
    }

    fn caption(&self, Mistake { index, size, outputs }: &Mistake) -> Markup {
        let list = |values: &[f32]| {
            let first: Vec<_> = values.iter().take(4).map(|&value| number(value)).collect();
            first.join(", ") + if values.len() > first.len() { ", …" } else { "" }
        };
        html! {
            @match self.data.target(*index as usize) {
                Some(Target::Values(truth)) if self.evaluation.correct.is_none() => {
                    div { "is " b.first { (list(truth)) } }
                    div { "taken for " b.second { (list(outputs)) } }
                }
                truth => {
                    div { "is " b.first { (self.name(truth.map_or(0, class))) } }
                    div { "taken for " b.second { bdi { (self.name(class_of(outputs))) } } (format!(" ({:.0}%)", 100.0 * size)) }
                }
            }
        }
    }
}

fn class(target: Target) -> usize {
    match target {
        Target::Class(class) => class as usize,
        Target::Values(shares) => class_of(shares),
    }
}
