//! Regression learns standardised targets, since a price or a distance may be of any size. The model that
//! the user gets has the real units folded into its last layer.

use crate::{Activation, Cost, Dataset, Kind, Model, Result, Target};

/// The mean and standard deviation of each target; empty where targets are learned as they are.
pub(super) struct Units(Vec<[f32; 2]>);

fn values(data: &Dataset) -> impl Iterator<Item = &[f32]> + Clone {
    (0..data.len()).filter_map(|index| match data.target(index) {
        Some(Target::Values(values)) => Some(values),
        _ => None,
    })
}

impl Units {
    /// Targets are left alone unless the model normalises its inputs too, and ends in a plain dense layer.
    pub fn fit(model: &Model, data: &Dataset, cost: Cost) -> Self {
        let plain = |layer: &crate::Layer| {
            matches!(layer.kind, Kind::Dense { .. }) && layer.activation == Activation::None
        };
        let normalises = !matches!(model.scaling().0, [] | [[1.0, 0.0]]);
        if !normalises
            || cost != Cost::Mse
            || model.classifies()
            || !model.network().layers.last().is_some_and(plain)
        {
            return Self(vec![]);
        }
        let column = |output: usize| {
            let column = || values(data).map(move |values| f64::from(values[output]));
            let mean = column().sum::<f64>() / data.len() as f64;
            let deviation =
                (column().map(|value| (value - mean).powi(2)).sum::<f64>() / data.len() as f64).sqrt() as f32;
            [mean as f32, if deviation.is_normal() { deviation } else { 1.0 }]
        };
        Self((0..model.outputs()).map(column).collect())
    }

    /// Turns a mean squared error back into real units: exactly for one target, on average for several.
    pub fn variance(&self) -> f32 {
        let variances = self.0.iter().map(|[_, deviation]| deviation * deviation);
        if self.0.is_empty() { 1.0 } else { variances.sum::<f32>() / self.0.len() as f32 }
    }

    pub fn standardise(&self, data: &Dataset) -> Result<Dataset> {
        if self.0.is_empty() || data.is_empty() {
            return Ok(data.clone());
        }
        let standard = values(data).flat_map(|values| {
            values.iter().zip(&self.0).map(|(value, [mean, deviation])| (value - mean) / deviation)
        });
        Ok(data.clone().with_values(standard.collect())?)
    }

    /// Makes a model that gives standardised targets give real ones.
    pub fn make_real(&self, model: &mut Model) {
        self.rescale(model, |[mean, deviation]| [deviation, mean]);
    }

    /// The reverse.
    pub fn make_standard(&self, model: &mut Model) {
        self.rescale(model, |[mean, deviation]| [1.0 / deviation, -mean / deviation]);
    }

    fn rescale(&self, model: &mut Model, scale_and_offset: impl Fn([f32; 2]) -> [f32; 2]) {
        let Some(&head) = model.plan().steps().last() else { return };
        for (unit, [scale, offset]) in self.0.iter().copied().map(scale_and_offset).enumerate() {
            let (theta, len) = (model.theta_mut(), head.input().size());
            theta[head.weights()][unit * len..][..len].iter_mut().for_each(|weight| *weight *= scale);
            theta[head.biases()][unit] = theta[head.biases()][unit] * scale + offset;
        }
    }
}
