//! A chart's axis.

use super::figure::Range;

/// The least span, as a share of the values' size. An `f32` has no finer detail to show.
const LEAST_SPAN: f64 = 1e-6;

/// A range that ends on round numbers.
pub struct Axis {
    least: f64,
    most: f64,
    /// Evenly spaced from end to end, with as many figures as tell them apart.
    pub labels: Vec<String>,
}

impl Axis {
    /// Ticks are at least `finest` apart.
    pub fn around(range: Range, finest: f64) -> Self {
        let [least, most] = [range.least, range.most].map(f64::from);
        let size = least.abs().max(most.abs());
        let span = if most > least {
            (most - least).max(size * LEAST_SPAN)
        } else if size > 0.0 {
            size
        } else {
            1.0
        };
        let step = round_up((span / 5.0).max(finest));
        let first = (least / step + 1e-4).floor() as i64;
        let last = ((most / step - 1e-4).ceil() as i64).max(first + 1);
        let at = |index| index as f64 * step;
        let label = |value: f64| match size {
            0.0 | 1e-4..1e7 => format!("{value:.*}", (-exponent(step)).max(0) as usize),
            _ if value == 0.0 => "0".into(),
            _ => format!("{value:.*e}", (exponent(value) - exponent(step)).max(0) as usize),
        };
        Self { least: at(first), most: at(last), labels: (first..=last).map(at).map(label).collect() }
    }

    /// Where `value` lies, from 0 to 1.
    pub fn share(&self, value: f32) -> f32 {
        ((f64::from(value) - self.least) / (self.most - self.least)) as f32
    }

    /// Each label, and where it lies from 0 to 1.
    pub fn ticks(&self) -> impl Iterator<Item = (f32, &str)> {
        let steps = (self.labels.len() - 1) as f32;
        self.labels.iter().enumerate().map(move |(index, label)| (index as f32 / steps, label.as_str()))
    }

    /// The letters of the longest label.
    pub fn longest_label(&self) -> usize {
        self.labels.iter().map(String::len).max().unwrap_or(0)
    }
}

/// The power of ten of the first figure. The margin keeps 0.001 from being taken for 0.000999.
fn exponent(value: f64) -> i32 {
    (value.abs().log10() + 1e-9).floor() as i32
}

/// To 1, 2 or 5 times a power of ten.
fn round_up(value: f64) -> f64 {
    let power = 10_f64.powi(exponent(value));
    power * [1.0, 2.0, 5.0].into_iter().find(|times| power * times >= value).unwrap_or(10.0)
}

#[cfg(test)]
mod tests {
    use super::{Axis, Range};

    fn labels(least: f32, most: f32) -> String {
        Axis::around(Range { least, most }, 0.0).labels.join(" ")
    }

    #[test]
    fn labels_have_the_figures_that_tell_them_apart() {
        assert_eq!(labels(0.0, 1.0), "0.0 0.2 0.4 0.6 0.8 1.0");
        assert_eq!(labels(51.50702, 51.50718), "51.50700 51.50705 51.50710 51.50715 51.50720");
        assert_eq!(labels(1.700005e9, 1.700035e9), "1.70000e9 1.70001e9 1.70002e9 1.70003e9 1.70004e9");
        assert_eq!(labels(-f32::MAX, f32::MAX), "-4e38 -2e38 0 2e38 4e38");
    }
}
