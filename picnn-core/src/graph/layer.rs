//! The description of one layer.

use super::{Activation, Inputs, Kind, Method, Padding, Window};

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
    /// The slope of a leaky ReLU below zero: above 0, and at most 1.
    pub leak: f32,
    /// Whether training changes its biases. If not, they stay zero.
    pub bias: bool,
    /// The outputs that it reads. See [`Layer::from`] and [`Layer::reading`].
    pub inputs: Inputs,
    /// Whether it is quantised. Neither such a layer nor any before it learns.
    pub int8: bool,
}

impl Layer {
    /// The leak that a layer has unless it is given another.
    pub const USUAL_LEAK: f32 = 0.01;

    /// A layer with no activation that reads the one before it.
    pub const fn new(kind: Kind) -> Self {
        Self {
            kind,
            activation: Activation::None,
            leak: Self::USUAL_LEAK,
            bias: true,
            inputs: if matches!(kind, Kind::Constant { .. }) { Inputs::NONE } else { Inputs::PREVIOUS },
            int8: false,
        }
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
        Self::new(Kind::Conv { maps, window: Window::sliding(kernel), groups: 1, method: Method::Auto })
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

    /// Reads an earlier output in place of the layer before. Layers are numbered from 1, and 0 is the network's input.
    pub const fn from(self, source: usize) -> Self {
        Self { inputs: self.inputs.with(0, Some(source)), ..self }
    }

    /// Reads just these outputs, numbered as for [`Layer::from`].
    pub const fn reading(self, sources: &[usize]) -> Self {
        Self { inputs: Inputs::of(sources), ..self }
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
    pub const fn same(self) -> Self {
        self.padding(Padding::Same)
    }

    /// Gives its window, if it has one, this padding.
    pub const fn padding(mut self, padding: Padding) -> Self {
        if let Some(window) = self.kind.window_mut() {
            window.padding = padding;
        }
        self
    }

    /// Puts a convolution's taps so many rows and columns apart.
    pub const fn dilation(mut self, dilation: [u16; 2]) -> Self {
        if let Some(window) = self.kind.window_mut() {
            window.dilation = dilation;
        }
        self
    }

    /// Cuts a convolution's channels and maps into so many groups.
    pub const fn groups(mut self, count: usize) -> Self {
        if let Kind::Conv { groups, .. } = &mut self.kind {
            *groups = count;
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
    pub fn sources(&self, number: usize) -> impl Iterator<Item = usize> + use<> {
        self.inputs.iter().map(move |given| given.unwrap_or(number.saturating_sub(1)))
    }
}
