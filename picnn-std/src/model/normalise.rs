//! Preprocessing that is fitted to the data, and then saved with the model.

use picnn_core::Pictures;

use super::Model;
use super::style::{are_pictures, usual_style};
use crate::data::Limits;
use crate::{Dataset, Error, Result};

/// How raw values are brought to a size that a network learns well from. Each channel, and so each column
/// of a table, is treated by itself. One that never varies becomes 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Normalise {
    /// From 0 for the least to 1 for the greatest.
    MinMax,
    /// A mean of 0 and a standard deviation of 1.
    Standard,
    /// Left as they are.
    None,
}

impl Normalise {
    /// Min-max for 8-bit grey pictures, whose background then matches a convolution's padding; else standard.
    /// With more bits, one dead pixel would squeeze a thermal scene into a sliver of the range.
    pub fn for_data(data: &Dataset) -> Self {
        let is_grey = are_pictures(data) && data.is_bytes() && data.shape().channels == 1;
        if is_grey { Self::MinMax } else { Self::Standard }
    }

    fn fit(self, data: &Dataset) -> Result<Vec<[f32; 2]>> {
        let channels = data.shape().channels;
        let pair = |centre: f64, spread: f64| {
            if spread > 1e-30 { [(1.0 / spread) as f32, (-centre / spread) as f32] } else { [0.0; 2] }
        };
        Ok(match self {
            Self::None => vec![[1.0, 0.0]],
            Self::MinMax => {
                let widen = |[least, most]: [f32; 2], [low, high]: [f32; 2]| {
                    [if low < least { low } else { least }, if high > most { high } else { most }]
                };
                let ranges = by_channel(
                    data,
                    [f32::INFINITY, f32::NEG_INFINITY],
                    |range, value| widen(range, [value; 2]),
                    widen,
                )?;
                ranges
                    .into_iter()
                    .map(|[least, most]| pair(least.into(), f64::from(most) - f64::from(least)))
                    .collect()
            }
            Self::Standard => {
                let add = |[sum, squares]: [f64; 2], [more, more_squares]: [f64; 2]| {
                    [sum + more, squares + more_squares]
                };
                let moments = by_channel(
                    data,
                    [0.0; 2],
                    |moments, value| add(moments, [value.into(), f64::from(value).powi(2)]),
                    add,
                )?;
                let count = (data.len() * (data.shape().size() / channels)) as f64;
                let standard = |[sum, squares]: [f64; 2]| {
                    let (mean, variance) = (sum / count, squares / count - (sum / count).powi(2));
                    // Less than this is the sums' rounding, on a value that never varies.
                    pair(mean, if variance > 1e-12 * mean * mean { variance.sqrt() } else { 0.0 })
                };
                moments.into_iter().map(standard).collect()
            }
        })
    }
}

/// Folds each place of a sample over all the samples, which becomes vector code, then each channel's places.
fn by_channel<T: Copy>(
    data: &Dataset,
    start: T,
    step: impl Fn(T, f32) -> T,
    merge: impl Fn(T, T) -> T,
) -> Result<Vec<T>> {
    let mut places = vec![start; data.shape().size()];
    for part in data.parts(1) {
        let part = part?;
        for index in 0..part.len() {
            part.sample(index).zip(&mut places, |so_far, value| *so_far = step(*so_far, value));
        }
    }
    let channels = data.shape().channels;
    Ok((0..channels)
        .map(|channel| places[channel..].iter().step_by(channels).copied().fold(start, &merge))
        .collect())
}

/// The scaling that does `first` and then `second`. Each has no pair, one, or one for each channel.
pub(super) fn compose(first: &[[f32; 2]], second: &[[f32; 2]]) -> Vec<[f32; 2]> {
    let pair = |pairs: &[[f32; 2]], channel: usize| {
        pairs.get(channel).or(pairs.first()).copied().unwrap_or([1.0, 0.0])
    };
    let both = |channel| {
        let ([scale, offset], [again, more]) = (pair(first, channel), pair(second, channel));
        [scale * again, offset * again + more]
    };
    let mut pairs: Vec<_> = (0..first.len().max(second.len())).map(both).collect();
    if pairs.iter().all(|pair| *pair == pairs[0]) {
        pairs.truncate(1);
    }
    pairs
}

impl Model {
    /// The samples with a value far outside all that it learned from, for which its answers mean little.
    pub fn out_of_range(&self, data: &Dataset) -> Result<Vec<usize>> {
        /// Normalised values are near 1.
        const FAR: f32 = 100.0;
        let scaling = &self.labels.scaling;
        // A scale for each channel shows that they were fitted to the training data.
        if scaling.len() < 2 || data.is_bytes() || self.takes_pictures() {
            return Ok(vec![]);
        }
        let limits = self.limits().into_iter().flatten().chain(std::iter::repeat(Limits::NONE));
        let channels: Vec<_> = scaling.iter().zip(limits).collect();
        let is_far = |&(&[scale, offset], limits): &(&[f32; 2], Limits), value: f32| {
            (limits.clamp(value) * scale + offset).abs() > FAR
        };
        Ok(data.samples_where(&channels, is_far)?)
    }

    /// Fits its preprocessing to `data`, which should be the training part alone. From then on it is
    /// applied to every sample, and saved with the model. A [`Trainer`](crate::Trainer) does this itself.
    pub fn normalise(&mut self, how: Normalise, data: &Dataset) -> Result<()> {
        let data = self.match_shape(&data.clone().as_is())?;
        Error::require(!data.is_empty(), "the number of samples", 0, "at least 1")?;
        if self.is_quantized() {
            return Err(Error::mismatch(
                "an int8 model has its preprocessing built in",
                "leave the normalisation as it is",
            ));
        }
        if self.limits().is_some() {
            // Its limits are stored in the units that its preprocessing gives.
            let (mut plain, limits) = self.try_clone()?.without_limits()?;
            plain.normalise(how, &data.clamped(&limits)?)?;
            *self = plain.with_limits(&limits)?;
            return Ok(());
        }
        self.compiled.take();
        self.labels.scaling = how.fit(&data)?;
        self.labels.pictures = if are_pictures(&data) { usual_style(&data)? } else { Pictures::No };
        self.labels.columns = data.column_names().to_vec();
        Ok(())
    }
}
