//! New models from old: with another head, or with batch normalisation folded away.

use picnn_core::Step;

use super::{Labels, Model};
use crate::memory::copy_of;
use crate::train::Units;
use crate::{Activation, Dataset, Kind, Network, Result};

fn copy_weights(from: &Step, source: &[f32], to: &Step, target: &mut [f32]) {
    for (from, to) in
        [(from.weights(), to.weights()), (from.biases(), to.biases()), (from.statistics(), to.statistics())]
    {
        target[to].copy_from_slice(&source[from]);
    }
}

impl Model {
    /// A copy whose head, the last dense or convolution layer, starts afresh for the targets of `data`.
    /// The layers before it keep their weights.
    pub fn with_new_head(&self, data: &Dataset, seed: u64) -> Result<Self> {
        let activation = if data.class_names().is_empty() { Activation::None } else { Activation::Softmax };
        let mut model = self.network.clone().with_head(data.target_width(), activation)?.build(seed)?;
        for (old, new) in
            self.plan.steps().iter().zip(model.plan.steps()).take(self.network.head().unwrap_or(0))
        {
            copy_weights(old, &self.theta, new, &mut model.theta);
        }
        let labels = Labels { classes: data.class_names().to_vec(), ..self.labels.clone() };
        let mut model = Self::assemble(model.network, model.theta, labels)?;
        // A head for quantities starts out near them, as a new model's does.
        if data.target_width() == model.outputs() {
            Units::fit(&model, data).make_real(&mut model);
        }
        Ok(model)
    }

    /// A copy that gives the same outputs with fewer layers: each batch normalisation that follows a
    /// convolution or a dense layer becomes part of its weights. Predicting does this by itself.
    pub fn folded(&self) -> Result<Self> {
        self.try_fold()?.map_or_else(|| self.try_clone(), Ok)
    }

    /// `None` if there is nothing to fold.
    pub(super) fn try_fold(&self) -> Result<Option<Self>> {
        if !self.network.layers.iter().any(|layer| matches!(layer.kind, Kind::BatchNorm { .. })) {
            return Ok(None);
        }
        let mut theta = copy_of(&self.theta)?;
        let mut network = Network::new(self.input());
        let mut kept = vec![];
        // The new number of the input and of each old layer.
        let mut numbers = vec![0];
        for (step, number) in self.plan.steps().iter().zip(1..) {
            let mut layer = *step.layer();
            match network.layers.last_mut() {
                Some(before) if self.plan.fold_batch_norm(number, &mut theta)? => {
                    (before.activation, before.leak) = (layer.activation, layer.leak)
                }
                _ => {
                    layer.source = layer.source.map(|source| numbers[source]);
                    if let Kind::Add { with } = &mut layer.kind {
                        *with = numbers[*with];
                    }
                    network.layers.push(layer);
                    kept.push(step);
                }
            }
            numbers.push(kept.len());
        }
        let mut model = Self { labels: self.labels.clone(), is_new: self.is_new, ..network.build(0)? };
        for (old, new) in kept.into_iter().zip(model.plan.steps()) {
            copy_weights(old, &theta, new, &mut model.theta);
        }
        Ok(Some(model))
    }
}
