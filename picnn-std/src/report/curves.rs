//! The learning curves.

use maud::{Markup, html};

use super::chart::{Series, chart};
use crate::{Epoch, History};

pub fn section(history: &History) -> Markup {
    let line = |name, style, value: fn(&Epoch) -> Option<f32>| {
        let points = history.epochs.iter().filter_map(|epoch| Some([epoch.number as f32, value(epoch)?]));
        Series { name, style, points: points.collect(), joined: true }
    };
    let losses = [
        line("training", "first", |epoch| Some(epoch.loss)),
        line("validation", "second", |epoch| Some(epoch.validation?.loss)),
    ];
    let by_epoch = |title, series: &[Series]| chart(title, ("epoch", 1.0), series);
    html! {
        @if !history.epochs.is_empty() {
            h2 { "Learning curves" }
            @if let Some(best) = history.best { p { "The model has the weights of epoch " (best) ", the best." } }
            .charts {
                (by_epoch("Loss", &losses))
                (by_epoch("Validation accuracy, %", &[line("", "second", |epoch| Some(100.0 * epoch.validation?.accuracy?))]))
                (by_epoch("Validation RMSE", &[line("", "second", |epoch| epoch.validation?.rmse)]))
                (by_epoch("Learning rate", &[line("", "first", |epoch| Some(epoch.rate))]))
            }
        }
    }
}
