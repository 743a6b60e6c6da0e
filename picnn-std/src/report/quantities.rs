//! The results of a model that gives quantities.

use maud::{Html, html};

use super::fit::{Fit, truths, worst};
use super::html::exact;
use super::mistakes::Mistakes;
use super::scatter;
use crate::{Dataset, Model, Result};

/// How many of a mistake's outputs are given.
const MOST_OUTPUTS: usize = 4;

/// `data` is matched to the model.
pub fn sections(model: &Model, data: &Dataset) -> Result<Html> {
    let mut fits = Fit::for_targets(data);
    let mut mistakes = Mistakes::default();
    model.predict_each(data, |index, outputs| {
        let mut size = 0.0;
        for ((fit, &truth), &answer) in fits.iter_mut().zip(truths(data, index)).zip(outputs) {
            fit.add(truth, answer);
            size += fit.error(truth, answer).powi(2);
        }
        if size != 0.0 {
            mistakes.offer(index, size, outputs);
        }
    })?;
    let ranking = match fits.len() {
        1 => "The answers that are furthest from the truth.",
        _ => "The answers that are furthest from the truth, in standard deviations of each target.",
    };
    let caption = |index, outputs: &[f32]| caption(&fits, truths(data, index), outputs);
    Ok(html! { (scatter::section(model, data, &fits)?) (mistakes.section(data, ranking, caption)?) })
}

fn caption(fits: &[Fit], truths: &[f32], answers: &[f32]) -> Html {
    let error = |output: usize| fits[output].error(truths[output], answers[output]);
    html! {
        @for output in worst(fits.len(), MOST_OUTPUTS, error) {
            div {
                bdi { (fits[output].name) } " is " b.first { (exact(truths[output])) }
                ", taken for " b.second { (exact(answers[output])) }
            }
        }
        @if fits.len() > MOST_OUTPUTS { div { "and " (fits.len() - MOST_OUTPUTS) " more, none further off" } }
    }
}
