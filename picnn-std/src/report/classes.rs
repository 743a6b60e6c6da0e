//! The results of a model that chooses classes.

use maud::{Html, html};
use picnn_core::class_of;

use super::confusion;
use super::mistakes::Mistakes;
use crate::{Dataset, Evaluation, Model, Result, Target};

/// `data` is matched to the model.
pub fn sections(model: &Model, data: &Dataset, result: &Evaluation) -> Result<Html> {
    let name = |class: usize| data.class_names().get(class).cloned().unwrap_or_else(|| model.label(class));
    let names: Vec<String> = (0..model.class_count()).map(name).collect();
    let truth = |index| match data.target(index) {
        Some(Target::Class(class)) => class as usize,
        Some(Target::Values(shares)) => class_of(shares),
        None => 0,
    };
    let mut mistakes = Mistakes::default();
    model.predict_each(data, |index, outputs| {
        if class_of(outputs) != truth(index) {
            mistakes.offer(index, model.guess(outputs).confidence.into(), outputs);
        }
    })?;
    let caption = |index, outputs: &[f32]| {
        let guess = model.guess(outputs);
        html! {
            div { "is " b.first { bdi { (name(truth(index))) } } }
            div { "taken for " b.second { bdi { (name(guess.class)) } } (format!(" ({:.0}%)", 100.0 * guess.confidence)) }
        }
    };
    let ranking = "The wrong answers that the model was surest of. Look for wrong labels among them.";
    Ok(html! { (confusion::section(result, &names)) (mistakes.section(data, ranking, caption)?) })
}
