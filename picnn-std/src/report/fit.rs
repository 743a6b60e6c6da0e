//! How well each output of a regression fits its target.

use super::figure::Range;
use crate::{Dataset, Target};

/// One output's results.
pub struct Fit {
    pub name: String,
    /// Of the truths and the finite answers.
    pub range: Range,
    /// How many answers are infinite or not a number.
    pub not_finite: usize,
    samples: f64,
    mean: f64,
    deviation: f64,
    squared_errors: f64,
}

impl Fit {
    /// One for each target, with no answers yet.
    pub fn for_targets(data: &Dataset) -> Vec<Self> {
        let samples = data.len().max(1) as f64;
        let all = || (0..data.len()).flat_map(|index| truths(data, index).iter().enumerate());
        let mut sums = vec![0.0; data.target_width()];
        all().for_each(|(output, &truth)| sums[output] += f64::from(truth));
        let means: Vec<f64> = sums.iter().map(|sum| sum / samples).collect();
        let mut squares = vec![0.0; means.len()];
        all().for_each(|(output, &truth)| squares[output] += (f64::from(truth) - means[output]).powi(2));
        let fit = |output: usize| Self {
            name: match data.target_names().get(output) {
                Some(name) => name.clone(),
                None if means.len() == 1 => "output".into(),
                None => format!("output {}", output + 1),
            },
            range: Range::of([means[output] as f32]),
            not_finite: 0,
            samples,
            mean: means[output],
            deviation: (squares[output] / samples).sqrt(),
            squared_errors: 0.0,
        };
        (0..means.len()).map(fit).collect()
    }

    pub fn add(&mut self, truth: f32, answer: f32) {
        self.range = Range::of([self.range.least, self.range.most, truth, answer]);
        self.not_finite += usize::from(!answer.is_finite());
        self.squared_errors += (f64::from(answer) - f64::from(truth)).powi(2);
    }

    /// The unit in which targets are compared: the standard deviation, or the size of a target that never varies.
    fn scale(&self) -> f64 {
        [self.deviation, self.mean.abs()].into_iter().find(|&scale| scale > 0.0).unwrap_or(1.0)
    }

    /// The distance of `value` from the mean, in that unit.
    pub fn standardise(&self, value: f32) -> f32 {
        let limit = f64::from(if value.is_finite() { f32::MAX } else { f32::INFINITY });
        ((f64::from(value) - self.mean) / self.scale()).clamp(-limit, limit) as f32
    }

    /// How far off an answer is, in that unit.
    pub fn error(&self, truth: f32, answer: f32) -> f64 {
        (f64::from(answer) - f64::from(truth)).abs() / self.scale()
    }

    pub fn rmse(&self) -> f64 {
        (self.squared_errors / self.samples).sqrt()
    }

    /// The RMSE in that unit.
    pub fn relative_rmse(&self) -> f64 {
        self.rmse() / self.scale()
    }

    /// R², the share of the target's variance that the answers explain, if it varies.
    pub fn explained(&self) -> Option<f64> {
        (self.deviation > 0.0).then(|| 1.0 - self.relative_rmse().powi(2))
    }
}

/// A sample's targets.
pub fn truths(data: &Dataset, index: usize) -> &[f32] {
    match data.target(index) {
        Some(Target::Values(values)) => values,
        _ => &[],
    }
}

/// Up to `count` of so many `outputs`, in their own order: those whose `error` is greatest, or not a number.
pub fn worst(outputs: usize, count: usize, error: impl Fn(usize) -> f64) -> Vec<usize> {
    let mut worst: Vec<usize> = (0..outputs).collect();
    // Without its sign, a NaN sorts above infinity.
    worst.sort_by(|&a, &b| error(b).abs().total_cmp(&error(a).abs()));
    worst.truncate(count);
    worst.sort_unstable();
    worst
}
