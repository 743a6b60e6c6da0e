//! How to train a network that picnn chose.

use crate::{Augment, Dataset};

/// With fewer samples than this, a network would learn them by heart unless it is held back.
const FEW: usize = 10_000;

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
        if are_pictures(data) && data.shape().channels == 1 { Augment::STROKES } else { Augment::PHOTOS }
    }
}

/// Smaller ones are blurred too much by being moved.
fn are_pictures(data: &Dataset) -> bool {
    data.is_bytes() && data.shape().rows.min(data.shape().columns) >= 16
}
