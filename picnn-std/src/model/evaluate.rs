//! How well a model does on labelled data.

use std::collections::BTreeMap;

use picnn_core::class_of;

use super::Model;
use crate::{Activation, Cost, Dataset, Result, Target};

/// A model's results on labelled data.
#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    /// How many samples there were.
    pub samples: usize,
    /// The mean cost.
    pub loss: f32,
    /// How many samples the model put in the right class; `None` for regression.
    pub correct: Option<usize>,
    /// The root of the mean squared error over all outputs; `None` for classes.
    pub rmse: Option<f32>,
    /// For each true class and chosen class that occur together, how often they do.
    pub confusion: BTreeMap<(usize, usize), usize>,
}

impl Evaluation {
    /// The share of samples in the right class, from 0 to 1; `None` for regression.
    pub fn accuracy(&self) -> Option<f64> {
        self.correct.map(|correct| correct as f64 / self.samples.max(1) as f64)
    }

    /// How many samples of class `truth` the model took for `chosen`.
    pub fn count(&self, truth: usize, chosen: usize) -> usize {
        self.confusion.get(&(truth, chosen)).copied().unwrap_or(0)
    }

    /// How many samples are of class `truth`.
    pub fn samples_of(&self, truth: usize) -> usize {
        self.confusion.range((truth, 0)..=(truth, usize::MAX)).map(|(_, count)| count).sum()
    }

    /// The accuracy on one class, if it has any samples.
    pub fn accuracy_of(&self, class: usize) -> Option<f64> {
        Some(self.samples_of(class))
            .filter(|&samples| samples > 0)
            .map(|samples| self.count(class, class) as f64 / samples as f64)
    }
}

impl Model {
    /// Tests it on `data`, whose classes are matched to its own by name. Uses all the threads.
    pub fn evaluate(&self, data: &Dataset) -> Result<Evaluation> {
        let data = self.match_data(data)?;
        let on_classes = !data.class_names().is_empty();
        self.evaluate_by(
            &data,
            if self.classifies_on(&data) { self.usual_cost(on_classes) } else { Cost::Mse },
        )
    }

    /// Whether its outputs stand for classes, and not for quantities.
    pub fn classifies(&self) -> bool {
        !self.class_names().is_empty() || self.network.last_activation().is_softmax()
    }

    /// Cross entropy where its outputs can be read as probabilities, else the mean squared error.
    pub(crate) fn usual_cost(&self, on_classes: bool) -> Cost {
        match self.network.last_activation() {
            Activation::Softmax | Activation::LogSoftmax => Cost::CrossEntropy,
            Activation::Sigmoid if on_classes => Cost::CrossEntropy,
            Activation::None if on_classes && self.outputs() > 1 => Cost::CrossEntropy,
            _ => Cost::Mse,
        }
    }

    /// `data` is matched already.
    pub(crate) fn evaluate_by(&self, data: &Dataset, cost: Cost) -> Result<Evaluation> {
        let classifies = self.classifies_on(data);
        let mut squares = 0.0;
        let mut confusion = BTreeMap::new();
        let total = self.run_through(data, Some(cost), |index, outputs| {
            let truth = match data.target(index) {
                Some(Target::Class(class)) => class as usize,
                Some(Target::Values(values)) if classifies => class_of(values),
                Some(Target::Values(values)) => {
                    squares += values.iter().zip(outputs).map(|(t, y)| f64::from(y - t).powi(2)).sum::<f64>();
                    return;
                }
                None => return,
            };
            *confusion.entry((truth, class_of(outputs))).or_default() += 1;
        })?;
        let right = confusion.iter().filter(|((truth, chosen), _)| truth == chosen).map(|(_, count)| count);
        let samples = data.len().max(1) as f64;
        Ok(Evaluation {
            samples: data.len(),
            loss: (total / samples) as f32,
            correct: classifies.then(|| right.sum()),
            rmse: (!classifies).then(|| (squares / samples / self.outputs() as f64).sqrt() as f32),
            confusion,
        })
    }
}
