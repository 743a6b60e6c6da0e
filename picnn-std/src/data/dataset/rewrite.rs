//! Copies of a data set whose samples have been changed.

use std::sync::Arc;

use picnn_core::Sample;

use super::Dataset;
use super::store::Sink;
use crate::data::{DataError, Result};

/// What was done to a picture to make it like those that a model learned from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Adaptation {
    /// Dark and light were swapped.
    pub inverted: bool,
    /// Its ink was found, thickened and centred.
    pub centred: bool,
}

impl Dataset {
    /// The same samples, which no model will [adapt](crate::Model::adapt).
    pub fn as_is(self) -> Self {
        Self { adaptations: self.adaptations.or(Some([].into())), ..self }
    }

    /// What was done to sample `i` when a model [adapted](crate::Model::adapt) the data.
    pub fn adaptation(&self, i: usize) -> Adaptation {
        self.adaptations.as_ref().and_then(|all| all.get(self.row(i))).copied().unwrap_or_default()
    }

    /// Whether it is left [as it is](Self::as_is), or has been adapted already.
    pub(crate) fn is_final(&self) -> bool {
        self.adaptations.is_some()
    }

    /// All the samples of its store, of which it may be a selection.
    pub(crate) fn unselected(&self) -> Self {
        Self { rows: None, ..self.clone() }
    }

    /// Records an adaptation for each of the [unselected](Self::unselected) samples.
    pub(crate) fn with_adaptations(self, adaptations: Vec<Adaptation>) -> Self {
        Self { adaptations: Some(Arc::from(adaptations)), ..self }
    }

    /// A copy in which `change` has been given each of the [unselected](Self::unselected) samples, with its index.
    pub(crate) fn rewritten<E: From<DataError>>(
        &self,
        mut change: impl FnMut(usize, &mut [f32]) -> Result<(), E>,
    ) -> Result<Self, E> {
        let mut sink = Sink::new(self.store.budget());
        let mut values = vec![0.0; self.shape.size()];
        let mut indices = 0..;
        for part in self.unselected().parts(1) {
            let part = part?;
            for (sample, index) in (0..part.len()).map(|i| part.sample(i)).zip(&mut indices) {
                sample.zip(&mut values, |place, value| *place = value);
                change(index, &mut values)?;
                if self.is_bytes() {
                    sink.push_narrowed(&values)
                } else {
                    sink.push(Sample::Floats(&values))
                }?;
            }
        }
        Ok(Self { store: sink.finish()?, ..self.clone() })
    }

    /// The same selection of a [rewritten](Self::rewritten) copy.
    pub(crate) fn with_samples_of(self, rewritten: &Self) -> Self {
        Self { store: rewritten.store.clone(), ..self }
    }
}
