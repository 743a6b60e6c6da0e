//! Lines and dots on two axes, as SVG.

use maud::{Markup, html};

use super::figure::Range;

/// The plotted area's edges, in a drawing of 360 by 240.
const LEFT: f32 = 56.0;
const RIGHT: f32 = 340.0;
const TOP: f32 = 10.0;
const BOTTOM: f32 = 200.0;

pub struct Series {
    /// Shown in the key, unless it is empty.
    pub name: &'static str,
    /// Its class in the style sheet.
    pub style: &'static str,
    pub points: Vec<[f32; 2]>,
    pub joined: bool,
}

/// A range that ends on round numbers.
struct Axis {
    range: Range,
    ticks: Vec<(f32, String)>,
}

impl Axis {
    /// Ticks are at least `finest` apart.
    fn around(values: impl Iterator<Item = f32>, finest: f64) -> Self {
        let Range { least, most } = Range::of(values);
        let [least, most] = [least, most].map(f64::from);
        let size = least.abs().max(most.abs());
        let span = if most > least {
            (most - least).max(size * 1e-5)
        } else if size > 0.0 {
            size
        } else {
            1.0
        };
        let rough = (span / 5.0).max(finest);
        let power = 10_f64.powf(rough.log10().floor());
        let step = power * [1.0, 2.0, 5.0].into_iter().find(|times| power * times >= rough).unwrap_or(10.0);
        let first = (least / step + 1e-4).floor() as i64;
        let last = ((most / step - 1e-4).ceil() as i64).max(first + 1);
        let label = |value: f32| match size {
            0.0 | 1e-4..1e7 => format!("{value:.*}", (-step.log10()).ceil().max(0.0) as usize),
            _ => format!("{value:e}"),
        };
        let at = |index| (index as f64 * step) as f32;
        let ticks = (first..=last).map(|index| (at(index), label(at(index)))).collect();
        Self { range: Range { least: at(first), most: at(last) }, ticks }
    }
}

/// Nothing, if there are no points. `across` names the level axis, whose ticks are at least `finest` apart.
pub fn chart(title: &str, (across, finest): (&str, f64), series: &[Series]) -> Markup {
    let all = || series.iter().flat_map(|series| &series.points);
    if all().next().is_none() {
        return html! {};
    }
    let [xs, ys] =
        [(0, finest), (1, 0.0)].map(|(i, finest)| Axis::around(all().map(|point| point[i]), finest));
    let tenths = |place: f32| (10.0 * place).round() / 10.0;
    let x = |value| tenths(LEFT + (RIGHT - LEFT) * xs.range.share(value));
    let y = |value| tenths(BOTTOM - (BOTTOM - TOP) * ys.range.share(value));
    let places = |series: &Series| -> Vec<_> {
        series.points.iter().filter(|point| point[1].is_finite()).map(|&[a, b]| (x(a), y(b))).collect()
    };
    html! {
        figure.chart {
            figcaption {
                (title)
                @for series in series.iter().filter(|series| !series.name.is_empty() && !series.points.is_empty()) {
                    span.key.(series.style) { (series.name) }
                }
            }
            svg viewBox="0 0 360 240" role="img" aria-label=(title) {
                @for (value, label) in &ys.ticks {
                    line x1=(LEFT) x2=(RIGHT) y1=(y(*value)) y2=(y(*value)) {}
                    text x=(LEFT - 6.0) y=(y(*value) + 4.0) text-anchor="end" { (label) }
                }
                @for (value, label) in &xs.ticks { text x=(x(*value)) y=(BOTTOM + 17.0) text-anchor="middle" { (label) } }
                text x=((LEFT + RIGHT) / 2.0) y=(BOTTOM + 35.0) text-anchor="middle" { (across) }
                @for series in series {
                    g.(series.style) {
                        @if series.joined && series.points.len() > 1 {
                            polyline points={ @for (x, y) in places(series) { (x) "," (y) " " } } {}
                        } @else {
                            @for (x, y) in places(series) { circle cx=(x) cy=(y) r="2.5" {} }
                        }
                    }
                }
            }
        }
    }
}
