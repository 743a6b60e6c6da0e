//! How to train a network that picnn chose.

use crate::{Augment, Dataset};

/// With fewer samples than this, a network would learn them by heart unless it is held back.
pub(crate) const FEW: usize = 10_000;

/// Classes are far from even if one has more than this many times the samples of another.
const UNEVEN: usize = 4;

/// A sample that counted for more than this many others would throw each of its steps off.
const MOST_WEIGHT: f32 = 100.0;

/// Settings for AdamW that suit [`Network::for_data`](crate::Network::for_data) on the same data. They are
/// what `picnn train` uses when it is given no network.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Advice {
    /// The peak of the learning rate.
    pub rate: f32,
    /// The decoupled weight decay.
    pub weight_decay: f32,
    /// For few pictures, in classes.
    pub augment: Option<Augment>,
}

impl Advice {
    /// The fewer the samples, the more their weights decay.
    pub fn for_data(data: &Dataset) -> Self {
        let (shape, few) = (data.shape(), data.len() < FEW);
        // A few columns leave little to learn by heart.
        let decay = 20.0 * shape.size().min(10) as f32 / data.len().max(1) as f32;
        let in_classes = !data.class_names().is_empty();
        Self {
            rate: if few || shape.pixels() == 1 { 0.01 } else { 0.003 },
            weight_decay: (100.0 * decay.clamp(0.01, 0.5)).round() / 100.0,
            augment: (few && in_classes && are_pictures(data)).then(|| Self::augment_for(data)),
        }
    }

    /// The changes that suit this kind of sample, for when some are wanted.
    pub fn augment_for(data: &Dataset) -> Augment {
        match (are_pictures(data), data.shape().channels) {
            (true, 1) => Augment::STROKES,
            // The levels of a 16-bit picture may be temperatures or distances, in a narrow range.
            (true, _) if !data.is_bytes() => Augment { brightness: 0.0, ..Augment::PHOTOS },
            _ => Augment::PHOTOS,
        }
    }

    /// [Balanced weights](Advice::balanced_weights), if the classes are so uneven that a model could score
    /// well by never naming the rare ones.
    pub fn class_weights(data: &Dataset) -> Option<Vec<f32>> {
        let counts = data.class_counts();
        let fewest = counts.iter().filter(|&&count| count > 0).min()?;
        (*counts.iter().max()? > UNEVEN * fewest).then(|| Self::balanced_weights(data))
    }

    /// A [weight](crate::Trainer::class_weights) for each class, with which all count the same in the loss.
    /// The samples' weights have a mean of 1, and none is more than 100 times another.
    pub fn balanced_weights(data: &Dataset) -> Vec<f32> {
        let counts = data.class_counts();
        let most = counts.iter().max().map_or(0.0, |&most| most as f32);
        let weights = || counts.iter().map(|&count| (most / count as f32).min(MOST_WEIGHT));
        let mean = weights().zip(&counts).map(|(weight, &count)| weight * count as f32).sum::<f32>()
            / data.len() as f32;
        weights().map(|weight| weight / mean).collect()
    }
}

/// Smaller ones are blurred too much by being moved.
fn are_pictures(data: &Dataset) -> bool {
    (data.is_bytes() || data.is_from_pictures()) && data.shape().rows.min(data.shape().columns) >= 16
}
