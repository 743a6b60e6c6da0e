//! Scatter plots of a regression's answers against the truth.
//!
//! Every answer is drawn, yet the page's size has a limit: close answers share a dot, and the outputs that fit
//! best share a plot.

use std::collections::BTreeMap;

use maud::{Html, html};

use super::axis::Axis;
use super::chart::Chart;
use super::figure::Range;
use super::fit::{Fit, truths, worst};
use super::html::number;
use crate::{Dataset, Model, Result};

/// The outputs that get a plot of their own.
const MOST_PLOTS: usize = 11;

/// The side of the square whose answers share a dot. The dot is wider.
const CELL: f32 = 4.0;

/// The opacity of a dot for 1, 10, 100 and 1,000 answers or more.
const OPACITIES: [f32; 4] = [0.4, 0.6, 0.8, 1.0];

pub fn section(model: &Model, data: &Dataset, fits: &[Fit]) -> Result<Html> {
    let apart = worst(fits.len(), MOST_PLOTS, |output| fits[output].relative_rmse());
    let others: Vec<usize> = (0..fits.len()).filter(|output| !apart.contains(output)).collect();
    let ends = |fit: &Fit| [fit.range.least, fit.range.most].map(|end| fit.standardise(end));
    let mut plots: Vec<Plot> = apart.iter().map(|&output| Plot::new(fits[output].range)).collect();
    let mut shared = Plot::new(Range::of(others.iter().flat_map(|&output| ends(&fits[output]))));
    model.predict_each(data, |index, answers| {
        let truths = truths(data, index);
        for (plot, &output) in plots.iter_mut().zip(&apart) {
            plot.add([truths[output], answers[output]]);
        }
        for &output in &others {
            shared.add([truths[output], answers[output]].map(|value| fits[output].standardise(value)));
        }
    })?;
    Ok(html! {
        h2 { "Answers against the truth" }
        p {
            "Every sample is drawn, and a right answer lies on the line. A dot is stronger where it stands for many."
            @if !others.is_empty() { " The " (apart.len()) " outputs that fit worst have plots of their own." }
        }
        .charts {
            @for (plot, &output) in plots.iter().zip(&apart) {
                (plot.draw(&fits[output].name, scores(&fits[output]), "truth"))
            }
            @if !others.is_empty() {
                @let title = format!("the other {} of {} outputs", others.len(), fits.len());
                @let lost = others.iter().map(|&output| fits[output].not_finite).sum();
                (shared.draw(&title, not_drawn(lost), "truth, in standard deviations"))
            }
        }
    })
}

fn scores(fit: &Fit) -> Html {
    if fit.not_finite > 0 {
        return not_drawn(fit.not_finite);
    }
    html! {
        span.score { "RMSE " (number(fit.rmse() as f32)) }
        @if let Some(explained) = fit.explained() { " " span.score { "R² " (number(round_down(explained))) } }
    }
}

/// To four places, so that only a perfect fit scores 1.
fn round_down(score: f64) -> f32 {
    ((score * 1e4).floor() / 1e4) as f32
}

fn not_drawn(answers: usize) -> Html {
    html! { @if answers > 0 { b.second { "not drawn, being infinite or not a number: " (answers) } } }
}

struct Plot {
    range: Range,
    chart: Chart,
    dots: BTreeMap<[i32; 2], Dot>,
}

struct Dot {
    /// That of its first answer.
    place: [f32; 2],
    answers: u64,
}

impl Plot {
    fn new(range: Range) -> Self {
        let chart = Chart::new(Axis::around(range, 0.0), Axis::around(range, 0.0));
        Self { range, chart, dots: BTreeMap::new() }
    }

    fn add(&mut self, point: [f32; 2]) {
        if let Some(place) = self.chart.place(point) {
            let cell = place.map(|coordinate| (coordinate / CELL) as i32);
            self.dots.entry(cell).or_insert(Dot { place, answers: 0 }).answers += 1;
        }
    }

    fn draw(&self, title: &str, beside: Html, across: &str) -> Html {
        let mut paths = OPACITIES.map(|_| String::new());
        for Dot { place: [x, y], answers } in self.dots.values() {
            // A line of no length with round ends, which is a quarter of a `<circle>`'s text.
            paths[(answers.ilog10() as usize).min(OPACITIES.len() - 1)] += &format!("M{x:.0} {y:.0}h0");
        }
        let marks = html! {
            @for (path, opacity) in paths.iter().zip(OPACITIES).filter(|(path, _)| !path.is_empty()) {
                path.dots d=(path) stroke-opacity=(opacity) {}
            }
            (self.chart.line("second", &[[self.range.least; 2], [self.range.most; 2]]))
        };
        self.chart.draw(title, beside, across, marks)
    }
}
