//! New models from old: with another head, cut short, or with batch normalisation folded away.

use std::sync::OnceLock;

use picnn_core::{Job, Step};

use super::unknown::Known;
use super::{Labels, Model};
use crate::memory::{copy_of, zeros};
use crate::train::Units;
use crate::{Activation, Dataset, Error, Kind, Network, Result};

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
        let classes = data.class_names().to_vec();
        let labels = Labels { classes, known: Known::default(), ..self.labels.clone() };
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
        let mut network = self.network.clone();
        let mut keeps = vec![];
        for (layer, number) in self.network.layers.iter().zip(1..) {
            let is_folded = self.plan.fold_batch_norm(number, &mut theta)?;
            if is_folded {
                let before = &mut network.layers[number - 2];
                (before.activation, before.leak) = (layer.activation, layer.leak);
                // The layer before now gives this one's output.
                network.names.remove(&(number - 1));
                network.names.extend(self.network.names.get(&number).map(|name| (number - 1, name.clone())));
            }
            keeps.push(!is_folded);
        }
        self.with_layers(&network, &keeps, &theta, self.labels.clone()).map(Some)
    }

    /// A copy that ends at an inner layer, and so gives that layer's values: features to learn from, or to
    /// compare. `layer` is a name, or else a number from 1.
    pub fn up_to(&self, layer: &str) -> Result<Self> {
        let last = self.network.find(layer)?;
        let mut keeps = vec![false; last];
        keeps[last - 1] = true;
        for index in (0..last).rev() {
            for source in self.network.layers[index].sources(index + 1).filter(|&source| source > 0) {
                keeps[source - 1] |= keeps[index];
            }
        }
        if !keeps[0] && self.network.layers[0].int8 {
            let problem =
                format!("layer {last} does not read the first, which quantises this int8 model's input");
            return Err(Error::mismatch(problem, "choose a later layer, or use the float model"));
        }
        let mut labels = self.labels.clone();
        if last < self.network.layers.len() {
            labels.classes.clear();
            labels.known = Known::default();
        }
        self.with_layers(&self.network, &keeps, &self.theta, labels)
    }

    /// The model of those of `network`'s layers that it `keeps`. That and `theta` are laid out as its own.
    pub(super) fn with_layers(
        &self,
        network: &Network,
        keeps: &[bool],
        theta: &[f32],
        labels: Labels,
    ) -> Result<Self> {
        let network = network.keeping(keeps);
        let plan = network.plan(Job::infer())?;
        let mut own = zeros(plan.parameters())?;
        let kept = self.plan.steps().iter().zip(keeps).filter(|&(_, &is_kept)| is_kept);
        for ((old, _), new) in kept.zip(plan.steps()) {
            copy_weights(old, theta, new, &mut own);
        }
        Ok(Self {
            network,
            plan,
            theta: own.into(),
            labels,
            seed: self.seed,
            half: self.half,
            compiled: OnceLock::new(),
        })
    }
}
