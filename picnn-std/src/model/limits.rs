//! The limits that a model holds its inputs to, once it has learned from data with outliers.
//!
//! They are ordinary layers at the start of its network, so every file format and every runtime applies them.

use super::Model;
use super::parts::Part;
use crate::data::Limits;
use crate::{Dataset, Layer, Network, Result, Shape};

/// The layers that raise each channel to its lower limit, and then lower it to its upper one.
fn limiting(channels: usize) -> [Layer; 4] {
    let bound = Layer { bias: false, ..Layer::constant(Shape::flat(channels)) };
    [bound, Layer::maximum(0), bound, Layer::minimum(2)]
}

impl Model {
    /// The limits of each channel's raw values, if it learned from data with outliers. They are its first four
    /// layers. An int8 model has no need of those, since its input saturates at the same values.
    pub fn limits(&self) -> Option<Vec<Limits>> {
        let raw = |(limits, [scale, offset]): (Limits, [f32; 2])| match scale {
            0.0 => Limits::NONE,
            _ => limits.map(|limit| (limit - offset) / scale),
        };
        Some(self.scaled_limits()?.into_iter().zip(self.scaling_by_channel()).map(raw).collect())
    }

    /// The samples with a value beyond its [limits](Model::limits).
    pub fn beyond_limits(&self, data: &Dataset) -> Result<Vec<usize>> {
        let Some(limits) = self.limits() else { return Ok(vec![]) };
        Ok(data.samples_where(&limits, |limits, value| limits.clamp(value) != value)?)
    }

    /// Its limits as its layers have them, after the preprocessing.
    pub(super) fn scaled_limits(&self) -> Option<Vec<Limits>> {
        let wanted = limiting(self.input().channels);
        let (first, rest) = self.network.layers.split_first_chunk::<4>()?;
        let is_same = |(own, number): (&Layer, usize)| {
            let wanted = &wanted[number - 1];
            // A sum is the same in either order, and so is an extreme.
            let reads_same =
                own.sources(number).all(|source| wanted.sources(number).any(|other| other == source))
                    && wanted.sources(number).all(|source| own.sources(number).any(|other| other == source));
            reads_same && Layer { inputs: wanted.inputs, ..*own } == *wanted
        };
        let reads_past =
            |(layer, number): (&Layer, usize)| layer.sources(number).any(|source| source < first.len());
        let has_limits = !self.is_new()
            && !rest.is_empty()
            && first.iter().zip(1..).all(is_same)
            && !rest.iter().zip(first.len() + 1..).any(reads_past);
        let [lows, highs] = [0, 2].map(|index| &self.theta[self.plan.steps()[index].statistics()]);
        let limits = lows.iter().zip(highs).map(|(&low, &high)| Limits::new(low, high));
        limits.collect::<Option<_>>().filter(|_| has_limits)
    }

    /// The same model with these limits on its raw values. It has none yet.
    pub(crate) fn with_limits(self, limits: &[Limits]) -> Result<Self> {
        if limits.iter().all(|&limits| limits == Limits::NONE) {
            return Ok(self);
        }
        let scaled =
            |(limits, [scale, offset]): (&Limits, [f32; 2])| limits.map(|limit| limit * scale + offset);
        let scaled = limits.iter().zip(self.scaling_by_channel()).map(scaled);
        let (lows, highs) = scaled.map(|limits| (limits.low(), limits.high())).unzip();
        let parts = limiting(limits.len()).into_iter().zip([lows, vec![], highs, vec![]]);
        self.after(parts.map(|(layer, values)| Part::new(layer, values, vec![])).collect())
    }

    /// The same model with no limits, and those that it had.
    pub(crate) fn without_limits(self) -> Result<(Self, Vec<Limits>)> {
        let Some(limits) = self.limits() else { return Ok((self, vec![])) };
        let count = limiting(0).len();
        let keeps = Vec::from_fn(self.network.layers.len(), |index| index >= count);
        let mut model = self.with_layers(&self.network, &keeps, &self.theta, self.labels.clone())?;
        model.freeze(self.network.frozen.saturating_sub(count));
        Ok((model, limits))
    }

    /// The same float model, which reads the last of these `parts` in place of its input.
    pub(super) fn after(&self, mut parts: Vec<Part>) -> Result<Self> {
        let count = parts.len();
        let Network { names, frozen, .. } = &self.network;
        for mut part in self.parts()? {
            part.layer.inputs = part.layer.inputs.iter().fold(picnn_core::Inputs::NONE, |inputs, source| {
                inputs.then(source.map(|source| source + count))
            });
            parts.push(part);
        }
        let mut model = Self::from_parts(self.input(), &parts, self.labels.clone())?;
        model.network.names = names.iter().map(|(number, name)| (number + count, name.clone())).collect();
        model.freeze(if *frozen > 0 { frozen + count } else { 0 });
        Ok(model)
    }

    /// Each channel's scale and offset, without end.
    fn scaling_by_channel(&self) -> impl Iterator<Item = [f32; 2]> {
        self.labels.scaling.iter().copied().cycle().chain(std::iter::repeat([1.0, 0.0]))
    }
}
