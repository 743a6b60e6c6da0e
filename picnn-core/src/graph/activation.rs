//! The functions that follow a layer.

use super::options::choice;

choice! {
    /// The function applied to a layer's outputs.
    Activation {
        /// The outputs as they are.
        #[default]
        None = "none",
        /// max(x, 0).
        Relu = "relu",
        /// x held between 0 and 6.
        Relu6 = "relu6",
        /// max(x, leak · x), with the [layer's leak](super::Layer::leak).
        LeakyRelu = "leaky_relu",
        /// The hyperbolic tangent.
        Tanh = "tanh",
        /// 1 / (1 + e⁻ˣ).
        Sigmoid = "sigmoid",
        /// The inverse tangent.
        Arctan = "arctan",
        /// Turns all of a sample's outputs into probabilities that sum to 1.
        Softmax = "softmax",
        /// The logarithms of those.
        LogSoftmax = "log_softmax",
        /// x / 6 + 1/2, held between 0 and 1.
        HardSigmoid = "hard_sigmoid",
        /// x times its hard sigmoid.
        HardSwish = "hard_swish",
        /// x times its sigmoid; also called swish.
        Silu = "silu",
        /// eˣ.
        Exp = "exp",
        /// x above 0, and eˣ − 1 below.
        Elu = "elu",
        /// x times the share of a standard normal distribution that lies below x.
        Gelu = "gelu",
        /// ln(1 + eˣ).
        Softplus = "softplus",
        /// |x|.
        Abs = "abs",
        /// The square root.
        Sqrt = "sqrt",
        /// The natural logarithm.
        Log = "log",
    }
}

impl Activation {
    /// Whether it gives a sample's classes their probabilities, or the logarithms of those.
    pub const fn is_softmax(self) -> bool {
        matches!(self, Self::Softmax | Self::LogSoftmax)
    }

    pub(crate) const UNLIMITED: [f32; 2] = [f32::NEG_INFINITY, f32::INFINITY];

    /// The lowest and highest output, if clamping is all that it does.
    pub(crate) const fn clamp(self) -> Option<[f32; 2]> {
        match self {
            Self::None => Some(Self::UNLIMITED),
            Self::Relu => Some([0.0, f32::INFINITY]),
            Self::Relu6 => Some([0.0, 6.0]),
            _ => None,
        }
    }

    /// Whether it falls somewhere as x rises. Its output then shows neither its derivative nor which of two
    /// inputs was the larger.
    pub(crate) const fn falls(self) -> bool {
        match self {
            Self::HardSwish | Self::Silu | Self::Gelu | Self::Abs => true,
            Self::None
            | Self::Relu
            | Self::Relu6
            | Self::LeakyRelu
            | Self::Tanh
            | Self::Sigmoid
            | Self::Arctan
            | Self::Softmax
            | Self::LogSoftmax
            | Self::HardSigmoid
            | Self::Exp
            | Self::Elu
            | Self::Softplus
            | Self::Sqrt
            | Self::Log => false,
        }
    }
}
