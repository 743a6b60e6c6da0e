//! Saying "unknown" of a sample that is like none that the model learned from.
//!
//! A sample's *features* are what the head, a closing dense layer, reads. They are compared by cosine with those
//! of some training samples. A cosine ignores scale, so the same exemplars serve a model in floats and in int8.

use bytemuck::cast_slice;

use super::Runner;
use crate::kernels::int8::Head;
use crate::{Error, Kind, Plan, Step};

/// The features of some training samples, each with the least cosine at which another sample is like it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Exemplars<'a> {
    /// One for each exemplar. A model that has none knows every sample.
    pub least_cosines: &'a [f32],
    /// One exemplar's features after another's, each in any scale.
    pub features: &'a [i8],
}

/// What the head read of a sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Features<'a> {
    /// Of a float head.
    Floats(&'a [f32]),
    /// Of an int8 head, with the byte that stands for 0.
    Bytes(&'a [i8], i32),
}

impl Features<'_> {
    /// How many there are.
    pub fn size(self) -> usize {
        match self {
            Self::Floats(values) => values.len(),
            Self::Bytes(values, _) => values.len(),
        }
    }

    /// The cosine of their angle with an exemplar's. It is 0 if either has no length.
    pub fn cosine(self, exemplar: &[i8]) -> f32 {
        let (product, square) = match self {
            Self::Floats(values) => (dot(values, exemplar), dot(values, values)),
            Self::Bytes(values, zero) => {
                let values = values.iter().map(|&value| i32::from(value).wrapping_sub(zero) as i16);
                let exemplar = exemplar.iter().map(|&value| value.into());
                (whole_dot(values.clone(), exemplar), whole_dot(values.clone(), values))
            }
        };
        let exemplar = exemplar.iter().map(|&value| value.into());
        let lengths = libm::sqrtf(square * whole_dot(exemplar.clone(), exemplar));
        if lengths > 0.0 { product / lengths } else { 0.0 }
    }
}

/// Eight sums at a time, which become vector code.
fn dot(one: &[f32], other: &[impl Copy + Into<f32>]) -> f32 {
    let mut sums = [0.0; 8];
    for (one, other) in one.chunks(8).zip(other.chunks(8)) {
        for ((sum, one), &other) in sums.iter_mut().zip(one).zip(other) {
            *sum += one * other.into();
        }
    }
    sums.iter().sum()
}

/// In integers, so that a CPU with no floating point has little to emulate.
fn whole_dot(one: impl Iterator<Item = i16>, other: impl Iterator<Item = i16>) -> f32 {
    one.zip(other).map(|(one, other)| i64::from(i32::from(one) * i32::from(other))).sum::<i64>() as f32
}

impl Exemplars<'_> {
    /// Whether `features` are too far from every exemplar.
    pub fn reject(&self, features: Features) -> Result<bool, Error> {
        if self.least_cosines.is_empty() {
            return Ok(false);
        }
        let width = features.size().max(1);
        let expected = self.least_cosines.len().saturating_mul(width);
        Error::check_length("the exemplars' features", expected, self.features.len())?;
        let mut exemplars = self.features.chunks_exact(width).zip(self.least_cosines);
        Ok(!exemplars.any(|(exemplar, &least)| features.cosine(exemplar) >= least))
    }
}

/// The last step that computes anything, if it is dense. Its input is still whole after a prediction.
fn head(steps: &[Step]) -> Option<&Step> {
    steps.iter().rfind(|step| step.runs()).filter(|step| matches!(step.layer().kind, Kind::Dense { .. }))
}

impl<Steps: AsRef<[Step]>> Plan<Steps> {
    /// How many [features](Runner::features) a sample has: none, unless the network ends in a dense layer.
    pub fn feature_count(&self) -> usize {
        head(self.steps()).map_or(0, |head| head.input().size())
    }
}

impl Runner<'_> {
    /// The features of the sample at `index` among those that it last predicted.
    pub fn features(&self, index: usize) -> Features<'_> {
        let Some(head) = head(self.steps).filter(|_| index < self.totals.job.samples) else {
            return Features::Floats(&[]);
        };
        let inputs = &self.work[self.output_range(head.source_buffer(0, self.steps), index + 1)];
        let width = head.input().size();
        if head.layer().int8 {
            let zero = Head::read(cast_slice(self.theta.get(head.learned()))).input_zero;
            Features::Bytes(&cast_slice(inputs)[index * width..][..width], zero)
        } else {
            Features::Floats(&inputs[index * width..][..width])
        }
    }

    /// Whether the sample that it last predicted is like none of the model's
    /// [exemplars](crate::ModelFile::exemplars).
    pub fn is_unknown(&self, exemplars: Exemplars) -> Result<bool, Error> {
        exemplars.reject(self.features(0))
    }
}
