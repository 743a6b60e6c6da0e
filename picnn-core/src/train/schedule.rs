//! How the learning rate changes over a run.

use core::f32::consts::PI;

/// The learning rate, as a share of the one asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Schedule {
    /// All of it throughout.
    Constant,
    /// Falls by a factor every so many epochs.
    Step {
        /// The epochs between falls.
        every: usize,
        /// What each fall multiplies it by.
        factor: f32,
    },
    /// Falls to zero along half a cosine.
    Cosine,
    /// Rises from 1/25 over the first 30% of the steps, then falls to 1/250,000, both along half a
    /// cosine: PyTorch's `OneCycleLR`, with the momentum left alone.
    OneCycle,
    /// The PiCNN report's rule: it falls as validation accuracy rises. The share is the square root of
    /// the last epoch's error rate, and at least 1/20.
    Accuracy,
}

/// How far a run has come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    /// The steps taken so far.
    pub step: u64,
    /// The steps in an epoch.
    pub steps_per_epoch: u64,
    /// The epochs in the whole run.
    pub epochs: u64,
    /// The validation accuracy after the last epoch, from 0 to 1; 0 before the first.
    pub accuracy: f32,
}

impl Schedule {
    /// What to multiply the rate by for the next step.
    pub fn share(self, Progress { step, steps_per_epoch, epochs, accuracy }: Progress) -> f32 {
        let now = step as f32;
        let steps = steps_per_epoch as f32 * epochs as f32;
        let glide =
            |from: f32, to: f32, part: f32| to + (from - to) * (1.0 + libm::cosf(PI * part.min(1.0))) / 2.0;
        match self {
            Self::Constant => 1.0,
            Self::Step { every, factor } => {
                libm::powf(factor, (step / steps_per_epoch.max(1) / every.max(1) as u64) as f32)
            }
            Self::Cosine => glide(1.0, 0.0, now / steps),
            Self::OneCycle => match 0.3 * steps - 1.0 {
                peak if now < peak => glide(0.04, 1.0, now / peak),
                peak => glide(1.0, 4e-6, (now - peak) / (steps - 1.0 - peak)),
            },
            Self::Accuracy => libm::sqrtf(1.0 - accuracy).max(0.05),
        }
    }
}
