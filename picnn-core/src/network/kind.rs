//! The kinds of layer.

use super::Window;

/// How a convolution is computed. The results differ only by rounding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// Whichever is faster for its sizes. On a microcontroller, direct.
    #[default]
    Auto,
    /// By sliding the kernel.
    Direct,
    /// Through the Fourier transform, which suits large kernels and keeps their spectra in memory.
    Fft,
}

impl Method {
    /// Every method. A model file stores the index, so new ones go last.
    pub const ALL: [Self; 3] = [Self::Auto, Self::Direct, Self::Fft];

    /// Its name in a network file.
    pub const fn name(self) -> &'static str {
        ["auto", "direct", "fft"][self as usize]
    }
}

/// What a layer computes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Spreads the input over feature maps: map m is a copy of channel m mod channels.
    Input {
        /// A multiple of the input's channels.
        maps: usize,
    },
    /// Each output map sums a window of every input map.
    Conv {
        /// How many maps it makes.
        maps: usize,
        /// Its kernel.
        window: Window,
        /// The channels and the maps are cut into so many equal groups, and a map sums only its own group.
        groups: usize,
        /// How it is computed.
        method: Method,
    },
    /// Convolves each map alone, with one kernel and one bias a map.
    Depthwise(Window),
    /// The largest value in each window.
    MaxPool(Window),
    /// The mean of each window.
    AvgPool(Window),
    /// The mean of each map.
    GlobalAvgPool,
    /// The same values as a flat vector, in the order rows, columns, channels.
    Flatten,
    /// Each unit sums all of the input.
    Dense {
        /// How many outputs it has.
        units: usize,
    },
    /// While training, zeroes values at random and scales up the rest.
    Dropout {
        /// The share that is zeroed, from 0 to less than 1.
        rate: f32,
    },
    /// Adds an earlier output to its input: a residual connection.
    Add {
        /// The output to add, numbered as for [`Layer::from`](super::Layer::from).
        with: usize,
    },
    /// Nothing but its activation.
    Activation,
    /// Brings each channel to a mean of 0 and a variance of 1, then scales and shifts it by learned
    /// amounts. Training measures each pass, so a pass should hold the whole batch.
    BatchNorm {
        /// Added to the variance, to keep the divisor from zero.
        epsilon: f32,
    },
    /// Each unit gives exp(−eᵇ ‖x − c‖²), for a learned centre c and sharpness b.
    RadialBasis {
        /// How many outputs it has.
        units: usize,
    },
}

impl Kind {
    /// Its `type` in a network file.
    pub const fn name(&self) -> &'static str {
        match self {
            Self::Input { .. } => "input",
            Self::Conv { .. } => "conv",
            Self::Depthwise(_) => "depthwise",
            Self::MaxPool(_) => "max_pool",
            Self::AvgPool(_) => "avg_pool",
            Self::GlobalAvgPool => "global_avg_pool",
            Self::Flatten => "flatten",
            Self::Dense { .. } => "dense",
            Self::Dropout { .. } => "dropout",
            Self::Add { .. } => "add",
            Self::Activation => "activation",
            Self::BatchNorm { .. } => "batch_norm",
            Self::RadialBasis { .. } => "radial_basis",
        }
    }

    /// Its window, if it slides one.
    pub const fn window(mut self) -> Option<Window> {
        self.window_mut().copied()
    }

    pub(super) const fn window_mut(&mut self) -> Option<&mut Window> {
        match self {
            Self::Conv { window, .. }
            | Self::Depthwise(window)
            | Self::MaxPool(window)
            | Self::AvgPool(window) => Some(window),
            _ => None,
        }
    }
}
