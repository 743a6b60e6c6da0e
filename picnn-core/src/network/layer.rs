//! The description of one layer.

use super::{Padding, Window};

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
    /// max(x, 0.01 x).
    LeakyRelu,
    /// The hyperbolic tangent.
    Tanh,
    /// 1 / (1 + e⁻ˣ).
    Sigmoid,
    /// The inverse tangent.
    Arctan,
    /// Turns all of a sample's outputs into probabilities that sum to 1.
    Softmax,
}

impl Activation {
    /// Every activation. A model file stores the index, so new ones go last.
    pub const ALL: [Self; 8] = [
        Self::None,
        Self::Relu,
        Self::Relu6,
        Self::LeakyRelu,
        Self::Tanh,
        Self::Sigmoid,
        Self::Arctan,
        Self::Softmax,
    ];

    pub(crate) const UNLIMITED: [f32; 2] = [f32::NEG_INFINITY, f32::INFINITY];

    /// Its name in a network file.
    pub const fn name(self) -> &'static str {
        ["none", "relu", "relu6", "leaky_relu", "tanh", "sigmoid", "arctan", "softmax"][self as usize]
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
        /// The output to add, numbered as for [`Layer::from`].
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

    const fn window_mut(&mut self) -> Option<&mut Window> {
        match self {
            Self::Conv { window, .. }
            | Self::Depthwise(window)
            | Self::MaxPool(window)
            | Self::AvgPool(window) => Some(window),
            _ => None,
        }
    }
}

/// One layer of a network. Its sizes follow from its input, so they are never spelled out.
///
/// ```
/// use picnn_core::Layer;
///
/// const LAYERS: [Layer; 4] = [
///     Layer::conv(8, 3).same().relu(),
///     Layer::conv(8, 3).same(),
///     Layer::add(1).relu(), // adds layer 1's output to layer 2's
///     Layer::dense(10).softmax(),
/// ];
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layer {
    /// What it computes.
    pub kind: Kind,
    /// What is then applied to its outputs.
    pub activation: Activation,
    /// The output that it reads, if not that of the layer before it. See [`Layer::from`].
    pub source: Option<usize>,
    /// Whether it is quantised. Such layers come first in a network, and never learn.
    pub int8: bool,
}

impl Layer {
    /// A layer with no activation that reads the one before it.
    pub const fn new(kind: Kind) -> Self {
        Self { kind, activation: Activation::None, source: None, int8: false }
    }

    /// See [`Kind::Input`].
    pub const fn input(maps: usize) -> Self {
        Self::new(Kind::Input { maps })
    }

    /// A convolution with a square kernel, a stride of 1 and no padding.
    pub const fn conv(maps: usize, kernel: usize) -> Self {
        Self::conv_rect(maps, [kernel, kernel])
    }

    /// A convolution whose kernel has these rows and columns.
    pub const fn conv_rect(maps: usize, kernel: [usize; 2]) -> Self {
        Self::new(Kind::Conv { maps, window: Window::sliding(kernel), method: Method::Auto })
    }

    /// A depthwise convolution with a square kernel, a stride of 1 and no padding.
    pub const fn depthwise(kernel: usize) -> Self {
        Self::depthwise_rect([kernel, kernel])
    }

    /// A depthwise convolution whose kernel has these rows and columns.
    pub const fn depthwise_rect(kernel: [usize; 2]) -> Self {
        Self::new(Kind::Depthwise(Window::sliding(kernel)))
    }

    /// Max pooling over square windows that do not overlap.
    pub const fn max_pool(size: usize) -> Self {
        Self::max_pool_rect([size, size])
    }

    /// Max pooling over windows of these rows and columns.
    pub const fn max_pool_rect(size: [usize; 2]) -> Self {
        Self::new(Kind::MaxPool(Window::tiling(size)))
    }

    /// Average pooling over square windows that do not overlap.
    pub const fn avg_pool(size: usize) -> Self {
        Self::avg_pool_rect([size, size])
    }

    /// Average pooling over windows of these rows and columns.
    pub const fn avg_pool_rect(size: [usize; 2]) -> Self {
        Self::new(Kind::AvgPool(Window::tiling(size)))
    }

    /// See [`Kind::GlobalAvgPool`].
    pub const fn global_avg_pool() -> Self {
        Self::new(Kind::GlobalAvgPool)
    }

    /// See [`Kind::Flatten`].
    pub const fn flatten() -> Self {
        Self::new(Kind::Flatten)
    }

    /// See [`Kind::Dense`]. It flattens its input itself.
    pub const fn dense(units: usize) -> Self {
        Self::new(Kind::Dense { units })
    }

    /// See [`Kind::Dropout`].
    pub const fn dropout(rate: f32) -> Self {
        Self::new(Kind::Dropout { rate })
    }

    /// See [`Kind::Add`].
    pub const fn add(with: usize) -> Self {
        Self::new(Kind::Add { with })
    }

    /// See [`Kind::BatchNorm`]. Its epsilon is 0.00001.
    pub const fn batch_norm() -> Self {
        Self::new(Kind::BatchNorm { epsilon: 1e-5 })
    }

    /// See [`Kind::RadialBasis`]. It flattens its input itself.
    pub const fn radial_basis(units: usize) -> Self {
        Self::new(Kind::RadialBasis { units })
    }

    /// Computes it, if it is a convolution, by `method`.
    pub const fn method(mut self, method: Method) -> Self {
        if let Kind::Conv { method: chosen, .. } = &mut self.kind {
            *chosen = method;
        }
        self
    }

    /// Reads an earlier output. Layers are numbered from 1, and 0 is the network's input.
    pub const fn from(self, source: usize) -> Self {
        Self { source: Some(source), ..self }
    }

    /// Moves its window, if it has one, this far in both directions.
    pub const fn stride(self, stride: usize) -> Self {
        self.strides([stride, stride])
    }

    /// Moves its window, if it has one, by these rows and columns.
    pub const fn strides(mut self, stride: [usize; 2]) -> Self {
        if let Some(window) = self.kind.window_mut() {
            window.stride = stride;
        }
        self
    }

    /// Gives its window, if it has one, [`Padding::Same`].
    pub const fn same(mut self) -> Self {
        if let Some(window) = self.kind.window_mut() {
            window.padding = Padding::Same;
        }
        self
    }

    /// Applies `activation` to its outputs.
    pub const fn activation(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    /// Applies [`Activation::Relu`].
    pub const fn relu(self) -> Self {
        self.activation(Activation::Relu)
    }

    /// Applies [`Activation::Tanh`].
    pub const fn tanh(self) -> Self {
        self.activation(Activation::Tanh)
    }

    /// Applies [`Activation::Sigmoid`].
    pub const fn sigmoid(self) -> Self {
        self.activation(Activation::Sigmoid)
    }

    /// Applies [`Activation::Softmax`].
    pub const fn softmax(self) -> Self {
        self.activation(Activation::Softmax)
    }

    /// The outputs that it reads when it is layer `number`.
    pub const fn sources(&self, number: usize) -> [Option<usize>; 2] {
        let first = if self.source.is_some() { self.source } else { Some(number.saturating_sub(1)) };
        match self.kind {
            Kind::Add { with } => [first, Some(with)],
            _ => [first, None],
        }
    }
}
