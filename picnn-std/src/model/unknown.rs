//! Teaching a model what its training pictures look like, so that it can say "unknown" of others.

use picnn_core::Exemplars;

use super::Model;
use crate::Result;

/// [`Exemplars`] that own their values.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Known {
    pub least_cosines: Vec<f32>,
    pub features: Vec<i8>,
}

impl Model {
    /// Whether it can say [`unknown`](crate::Guess::unknown).
    pub fn knows_unknown(&self) -> bool {
        !self.labels.known.least_cosines.is_empty()
    }

    /// What it compares a sample's features with, to say whether that is [`unknown`](crate::Guess::unknown).
    pub fn exemplars(&self) -> Exemplars<'_> {
        let Known { least_cosines, features } = &self.labels.known;
        Exemplars { least_cosines, features }
    }

    /// Makes it name a class for every sample.
    pub fn forget_exemplars(&mut self) {
        self.labels.known = Known::default();
    }

    pub(super) fn check_exemplars(&self) -> Result<()> {
        let Known { least_cosines, features } = &self.labels.known;
        let expected = least_cosines.len().saturating_mul(self.plan.feature_count().max(1));
        if features.len() != expected {
            let buffer = "the exemplars' features";
            return Err(picnn_core::Error::Length { buffer, expected, found: features.len() }.into());
        }
        Ok(())
    }
}
