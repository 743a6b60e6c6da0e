//! The window that a convolution or a pool slides over its input.

/// What lies beyond the input's edges. Cells there are zeros to a convolution, and a pool leaves them out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Padding {
    /// Nothing: the window stays inside.
    #[default]
    Valid,
    /// Enough cells that n inputs give ⌈n / stride⌉ outputs. An odd cell goes last.
    Same,
    /// So many cells above and below, then left and right: fewer than the window spans.
    Cells([[u16; 2]; 2]),
    /// The same, but an average pool counts them too, as PyTorch's does.
    Zeros([[u16; 2]; 2]),
}

/// A sliding window. Pairs are rows, then columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// The cells that it covers.
    pub size: [usize; 2],
    /// How far it moves for each output.
    pub stride: [usize; 2],
    /// How far apart a convolution's taps are.
    pub dilation: [u16; 2],
    /// What lies beyond the edges.
    pub padding: Padding,
}

impl Window {
    /// A convolution's window: it moves a cell at a time.
    pub const fn sliding(size: [usize; 2]) -> Self {
        Self { size, stride: [1, 1], dilation: [1, 1], padding: Padding::Valid }
    }

    /// A pool's window: it moves by its own size.
    pub const fn tiling(size: [usize; 2]) -> Self {
        Self { stride: size, ..Self::sliding(size) }
    }

    /// The cells from its first tap to its last, along one axis.
    pub const fn span(&self, axis: usize) -> usize {
        self.size[axis].saturating_sub(1).saturating_mul(self.dilation[axis] as usize).saturating_add(1)
    }

    /// The cells before and after an axis of `cells` inputs.
    pub const fn padding_along(&self, axis: usize, cells: usize) -> [usize; 2] {
        match self.padding {
            Padding::Same if let Some(last) = cells.saturating_sub(1).checked_div(self.stride[axis]) => {
                let padding = self.span(axis).saturating_sub(cells - last * self.stride[axis]);
                [padding / 2, padding - padding / 2]
            }
            Padding::Cells(sides) | Padding::Zeros(sides) => {
                [sides[axis][0] as usize, sides[axis][1] as usize]
            }
            _ => [0, 0],
        }
    }
}
