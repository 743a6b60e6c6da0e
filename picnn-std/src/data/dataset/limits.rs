//! Holding a channel's values between two bounds.

use super::Dataset;
use crate::data::Result;

/// The least and the greatest value that a channel, or a column of a table, is allowed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits([f32; 2]);

impl Limits {
    /// Those of a channel that may have any value.
    pub const NONE: Self = Self([f32::MIN, f32::MAX]);

    /// `None` unless they are in order.
    pub(crate) fn new(low: f32, high: f32) -> Option<Self> {
        (low <= high).then_some(Self([low.max(f32::MIN), high.min(f32::MAX)]))
    }

    /// The least value.
    pub fn low(self) -> f32 {
        self.0[0]
    }

    /// The greatest value.
    pub fn high(self) -> f32 {
        self.0[1]
    }

    /// The nearest value that is allowed.
    pub fn clamp(self, value: f32) -> f32 {
        value.max(self.low()).min(self.high())
    }

    /// The same limits in other units.
    pub(crate) fn map(self, convert: impl Fn(f32) -> f32) -> Self {
        let [one, other] = self.0.map(|limit| Self::NONE.clamp(convert(limit)));
        if self == Self::NONE { self } else { Self([one.min(other), one.max(other)]) }
    }

    /// Those that allow all that either does.
    pub(super) fn widened(self, other: Self) -> Self {
        Self([self.low().min(other.low()), self.high().max(other.high())])
    }
}

impl Dataset {
    /// The same samples, with each channel held to its `limits`.
    pub(crate) fn clamped(&self, limits: &[Limits]) -> Result<Self> {
        if limits.iter().all(|&limits| limits == Limits::NONE) {
            return Ok(self.clone());
        }
        self.rewritten(|_, sample| {
            sample
                .iter_mut()
                .zip(limits.iter().cycle())
                .for_each(|(value, limits)| *value = limits.clamp(*value));
            Ok(())
        })
    }

    /// The samples that have a value which passes a `test`. That is also given its channel's entry in `channels`.
    pub(crate) fn samples_where<T>(
        &self,
        channels: &[T],
        test: impl Fn(&T, f32) -> bool,
    ) -> Result<Vec<usize>> {
        let mut found = Vec::new();
        self.for_each(|index, sample| {
            let mut passes = false;
            sample.zip(channels.iter().cycle(), |channel, value| passes |= test(channel, value));
            found.extend(passes.then_some(index));
            Ok(())
        })?;
        Ok(found)
    }
}
