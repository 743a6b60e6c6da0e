//! What a result should be compared with.

use super::Evaluation;
use crate::{Dataset, Target};

impl Evaluation {
    /// The class on which the model does worst, and its accuracy there.
    pub fn worst_class(&self) -> Option<(usize, f64)> {
        let mut classes: Vec<usize> = self.confusion.keys().map(|&(truth, _)| truth).collect();
        classes.dedup();
        let accuracies = classes.into_iter().filter_map(|class| Some((class, self.accuracy_of(class)?)));
        accuracies.min_by(|a, b| a.1.total_cmp(&b.1))
    }
}

impl Dataset {
    /// The accuracy of always answering with the commonest class, if the labels are classes.
    pub fn guessing_accuracy(&self) -> Option<f64> {
        self.class_counts().into_iter().max().map(|most| most as f64 / self.len().max(1) as f64)
    }

    /// The RMSE of always answering with the targets' means, if the labels are quantities.
    pub fn guessing_rmse(&self) -> Option<f32> {
        let targets = || {
            (0..self.len()).map_while(|i| {
                if let Some(Target::Values(values)) = self.target(i) { Some(values) } else { None }
            })
        };
        let variance = |output: usize| {
            let column = || targets().map(|values| f64::from(values[output]));
            let mean = column().sum::<f64>() / self.len() as f64;
            column().map(|value| (value - mean).powi(2)).sum::<f64>() / self.len() as f64
        };
        let width = targets().next()?.len();
        Some(((0..width).map(variance).sum::<f64>() / width as f64).sqrt() as f32)
    }
}
