//! The window that a convolution or a pool slides over its input.

/// What lies beyond the input's edges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Padding {
    /// Nothing: the window stays inside.
    #[default]
    Valid,
    /// Enough cells that n inputs give ⌈n / stride⌉ outputs. An odd cell goes last. They are zeros
    /// to a convolution, and a pool leaves them out.
    Same,
}

/// A sliding window. Pairs are rows, then columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// The cells that it covers.
    pub size: [usize; 2],
    /// How far it moves for each output.
    pub stride: [usize; 2],
    /// What lies beyond the edges.
    pub padding: Padding,
}

impl Window {
    /// A convolution's window: it moves a cell at a time.
    pub const fn sliding(size: [usize; 2]) -> Self {
        Self { size, stride: [1, 1], padding: Padding::Valid }
    }

    /// A pool's window: it moves by its own size.
    pub const fn tiling(size: [usize; 2]) -> Self {
        Self { size, stride: size, padding: Padding::Valid }
    }

    /// Along one axis of `cells` inputs: the outputs, and the padding before and after. `None` where
    /// the window does not fit.
    pub(crate) const fn along(&self, axis: usize, cells: usize) -> Option<(usize, [usize; 2])> {
        let (size, stride) = (self.size[axis], self.stride[axis]);
        match self.padding {
            Padding::Valid if size > cells => None,
            Padding::Valid => Some(((cells - size) / stride + 1, [0, 0])),
            Padding::Same => {
                let outputs = cells.div_ceil(stride);
                let padding = ((outputs - 1) * stride + size).saturating_sub(cells);
                Some((outputs, [padding / 2, padding - padding / 2]))
            }
        }
    }
}
