//! The largest networks that picnn plans.

/// The most layers that a network may have.
pub const MAX_LAYERS: usize = 4096;

/// The most outputs that one layer lists as its inputs. A longer concatenation is a chain of them.
pub const MAX_INPUTS: usize = 16;

/// The most values in θ, in an arena or in one layer's output: a gibibyte's worth.
pub const MAX_VALUES: usize = 1 << 28;

/// The newest version of the model file's format.
pub const FORMAT_VERSION: u32 = 4;
