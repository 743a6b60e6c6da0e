//! The functions that follow a layer.

/// The function applied to a layer's outputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Activation {
    /// The outputs as they are.
    #[default]
    None,
    /// max(x, 0).
    Relu,
    /// x held between 0 and 6.
    Relu6,
    /// max(x, leak · x), with the [layer's leak](super::Layer::leak).
    LeakyRelu,
    /// The hyperbolic tangent.
    Tanh,
    /// 1 / (1 + e⁻ˣ).
    Sigmoid,
    /// The inverse tangent.
    Arctan,
    /// Turns all of a sample's outputs into probabilities that sum to 1.
    Softmax,
    /// The logarithms of those.
    LogSoftmax,
}

impl Activation {
    /// Every activation. A model file stores the index, so new ones go last.
    pub const ALL: [Self; 9] = [
        Self::None,
        Self::Relu,
        Self::Relu6,
        Self::LeakyRelu,
        Self::Tanh,
        Self::Sigmoid,
        Self::Arctan,
        Self::Softmax,
        Self::LogSoftmax,
    ];

    /// Whether it gives a sample's classes their probabilities, or the logarithms of those.
    pub const fn is_softmax(self) -> bool {
        matches!(self, Self::Softmax | Self::LogSoftmax)
    }

    pub(crate) const UNLIMITED: [f32; 2] = [f32::NEG_INFINITY, f32::INFINITY];

    /// Its name in a network file.
    pub const fn name(self) -> &'static str {
        ["none", "relu", "relu6", "leaky_relu", "tanh", "sigmoid", "arctan", "softmax", "log_softmax"]
            [self as usize]
    }

    /// The lowest and highest output, if limiting them is all that it does.
    pub(crate) const fn limits(self) -> Option<[f32; 2]> {
        match self {
            Self::None => Some(Self::UNLIMITED),
            Self::Relu => Some([0.0, f32::INFINITY]),
            Self::Relu6 => Some([0.0, 6.0]),
            _ => None,
        }
    }
}
