//! Two axes and the area between them, as SVG.

use maud::{Html, html};

use super::axis::Axis;

/// The plotted area's edges, in a drawing of 360 by 240. The left one follows from the labels.
const RIGHT: f32 = 330.0;
const TOP: f32 = 10.0;
const BOTTOM: f32 = 200.0;

/// The most that a label's letter takes across.
const LETTER: f32 = 7.0;

pub struct Chart {
    xs: Axis,
    ys: Axis,
    left: f32,
}

impl Chart {
    pub fn new(xs: Axis, ys: Axis) -> Self {
        let left = LETTER * (ys.longest_label().max(6) + 1) as f32;
        Self { xs, ys, left }
    }

    fn x(&self, share: f32) -> f32 {
        tenths(self.left + (RIGHT - self.left) * share)
    }

    fn y(&self, share: f32) -> f32 {
        tenths(BOTTOM - (BOTTOM - TOP) * share)
    }

    /// Where a point is drawn, unless it is not finite.
    pub fn place(&self, [x, y]: [f32; 2]) -> Option<[f32; 2]> {
        (x.is_finite() && y.is_finite()).then(|| [self.x(self.xs.share(x)), self.y(self.ys.share(y))])
    }

    /// A line through the points, or a dot if there is only one. `style` is a class of the style sheet.
    pub fn line(&self, style: &str, points: &[[f32; 2]]) -> Html {
        let places: Vec<_> = points.iter().filter_map(|&point| self.place(point)).collect();
        html! {
            @if let [[x, y]] = places[..] {
                circle.(style) cx=(x) cy=(y) r="2.5" {}
            } @else {
                polyline.(style) points={ @for [x, y] in places { (x) "," (y) " " } } {}
            }
        }
    }

    /// The figure. `beside` follows its title, `across` names the level axis, and `marks` are what is plotted.
    pub fn draw(&self, title: &str, beside: Html, across: &str, marks: Html) -> Html {
        let spacing = (RIGHT - self.left) / (self.xs.labels.len() - 1) as f32;
        // Long labels would run into each other.
        let every = (LETTER * (self.xs.longest_label() + 1) as f32 / spacing).ceil() as usize;
        html! {
            figure.chart {
                figcaption { (title) " " (beside) }
                svg viewBox="0 0 360 240" role="img" aria-label=(title) {
                    @for (share, label) in self.ys.ticks() {
                        line x1=(self.left) x2=(RIGHT) y1=(self.y(share)) y2=(self.y(share)) {}
                        text x=(self.left - 6.0) y=(self.y(share) + 4.0) text-anchor="end" { (label) }
                    }
                    @for (share, label) in self.xs.ticks().step_by(every) {
                        text x=(self.x(share)) y=(BOTTOM + 19.0) text-anchor="middle" { (label) }
                    }
                    text x=(self.x(0.5)) y=(BOTTOM + 36.0) text-anchor="middle" { (across) }
                    (marks)
                }
            }
        }
    }
}

fn tenths(place: f32) -> f32 {
    (10.0 * place).round() / 10.0
}
