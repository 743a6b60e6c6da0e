//! What can be said of an operator whatever its sizes.

use core::ops::RangeInclusive;

use crate::Kind;

/// What a layer's weights are, and their order in θ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Weights {
    /// It has none.
    None,
    /// Each output channel's weights together, as a convolution's and a dense layer's are; then the biases.
    ByMap,
    /// Each tap's weights together, one for each channel; then the biases.
    ByTap,
    /// A scale for each channel, then a shift for each.
    Scales,
    /// A centre for each unit, then the logarithm of each unit's precision.
    Centres,
    /// A slope for each channel.
    Slopes,
    /// The layer's own output.
    Values,
}

/// The types that an operator reads and gives.
#[derive(Clone, Copy)]
pub(crate) enum Numbers {
    /// It gives what it reads: floats or, if the layer is int8, bytes.
    Either,
    /// Only floats.
    Floats,
    /// Only bytes.
    Bytes,
    /// It reads either, and gives floats.
    ToFloats,
    /// It reads either, and gives bytes.
    ToBytes,
}

/// The scale of the bytes that an operator's int8 kernel writes.
#[derive(Clone, Copy)]
pub(crate) enum Scale {
    /// Its input's.
    Kept,
    /// One that is fitted to its values.
    Fitted,
    /// That of probabilities.
    Probabilities,
    /// That of exponents, which its table then raises e to.
    Exponents,
}

#[derive(Clone, Copy)]
pub(crate) struct Signature {
    /// The fewest and the most.
    pub inputs: [usize; 2],
    pub weights: Weights,
    pub numbers: Numbers,
    pub scale: Scale,
}

impl Signature {
    /// An operator that moves or picks the values of one input.
    pub const MOVES: Self =
        Self { inputs: [1, 1], weights: Weights::None, numbers: Numbers::Either, scale: Scale::Kept };

    /// One that computes new values from one input.
    pub const COMPUTES: Self = Self { scale: Scale::Fitted, ..Self::MOVES };

    pub const fn weighted(weights: Weights) -> Self {
        Self { weights, ..Self::COMPUTES }
    }
}

impl Kind {
    /// What its weights are.
    pub const fn weights(&self) -> Weights {
        self.signature().weights
    }

    /// How many inputs it may have.
    pub const fn input_counts(&self) -> RangeInclusive<usize> {
        let [least, most] = self.signature().inputs;
        least..=most
    }

    /// Whether such a layer can be int8.
    pub const fn has_int8_form(&self) -> bool {
        match self.signature().numbers {
            Numbers::Either | Numbers::Bytes | Numbers::ToBytes => true,
            Numbers::Floats | Numbers::ToFloats => false,
        }
    }

    /// Whether it takes floats and bytes alike, so that an int8 input stays int8 for it.
    pub const fn reads_either(&self) -> bool {
        match self.signature().numbers {
            Numbers::ToFloats | Numbers::ToBytes => true,
            Numbers::Either | Numbers::Floats | Numbers::Bytes => false,
        }
    }
}
