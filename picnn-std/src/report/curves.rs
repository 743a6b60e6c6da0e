//! The learning curves.

use maud::{Html, html};

use super::axis::Axis;
use super::chart::Chart;
use super::figure::Range;
use crate::{Epoch, History};

struct Curve {
    /// Shown in the key, unless it is empty.
    name: &'static str,
    /// Its class in the style sheet.
    style: &'static str,
    points: Vec<[f32; 2]>,
}

pub fn section(history: &History) -> Html {
    let curve = |name, style, value: fn(&Epoch) -> Option<f32>| {
        let points = history.epochs.iter().filter_map(|epoch| Some([epoch.number as f32, value(epoch)?]));
        Curve { name, style, points: points.collect() }
    };
    let losses = [
        curve("training", "first", |epoch| Some(epoch.loss)),
        curve("validation", "second", |epoch| Some(epoch.validation?.loss)),
    ];
    html! {
        @if !history.epochs.is_empty() {
            h2 { "Learning curves" }
            @if let Some(best) = history.best { p { "The model has the weights of epoch " (best) ", the best." } }
            .charts {
                (by_epoch("Loss", &losses))
                (by_epoch("Validation accuracy, %", &[curve("", "second", |epoch| Some(100.0 * epoch.validation?.accuracy?))]))
                (by_epoch("Validation RMSE", &[curve("", "second", |epoch| epoch.validation?.rmse)]))
                (by_epoch("Learning rate", &[curve("", "first", |epoch| Some(epoch.rate))]))
            }
        }
    }
}

/// Nothing, if there are no points.
fn by_epoch(title: &str, curves: &[Curve]) -> Html {
    let curves: Vec<_> = curves.iter().filter(|curve| !curve.points.is_empty()).collect();
    if curves.is_empty() {
        return html! {};
    }
    let range =
        |axis: usize| Range::of(curves.iter().flat_map(|curve| &curve.points).map(|point| point[axis]));
    let chart = Chart::new(Axis::around(range(0), 1.0), Axis::around(range(1), 0.0));
    let key = html! {
        @for curve in curves.iter().filter(|curve| !curve.name.is_empty()) { span.key.(curve.style) { (curve.name) } " " }
    };
    chart.draw(
        title,
        key,
        "epoch",
        html! { @for curve in curves { (chart.line(curve.style, &curve.points)) } },
    )
}
