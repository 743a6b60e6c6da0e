//! A window, resolved against the input that it slides over.

use core::ops::Range;

use super::count;
use crate::error::{Misfit, each, tri};
use crate::{Shape, Window};

/// The most cells in a window's side or stride.
const MAX_SIDE: usize = 1 << 15;

/// Pairs are rows, then columns.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Geometry {
    pub input: Shape,
    /// What is stored: after the pool, where one is merged in.
    pub output: Shape,
    pub size: [usize; 2],
    pub stride: [usize; 2],
    /// The cells before and after the input.
    pub padding: [[usize; 2]; 2],
    /// Each stored pixel stands for this many rows and columns of windows: 2 with a merged pool, else 1.
    pub fold: usize,
    /// The most output rows in a [`Band`](super::band::Band), counted through the samples.
    pub band: usize,
}

impl Geometry {
    pub const fn pointwise(input: Shape, output: Shape) -> Self {
        Self { input, output, size: [1; 2], stride: [1; 2], padding: [[0; 2]; 2], fold: 1, band: 1 }
    }

    /// `size_option` is what the network file calls the window's size.
    pub const fn new(
        input: Shape,
        maps: usize,
        window: Window,
        size_option: &'static str,
    ) -> Result<Self, Misfit> {
        let (cells, mut outputs, mut padding) = ([input.rows, input.columns], [0; 2], [[0; 2]; 2]);
        each!(axis in 0..2 => {
            tri!(count(size_option, window.size[axis], MAX_SIDE));
            tri!(count("stride", window.stride[axis], MAX_SIDE));
            let Some(fit) = window.along(axis, cells[axis]) else {
                return Err(Misfit::Window { size: window.size, input });
            };
            (outputs[axis], padding[axis]) = fit;
        });
        let output = Shape::new(outputs[0], outputs[1], maps);
        Ok(Self { input, output, size: window.size, stride: window.stride, padding, fold: 1, band: 1 })
    }

    /// With a 2x2 pool merged in.
    pub const fn folded(self) -> Self {
        let Shape { rows, columns, channels } = self.output;
        Self { output: Shape::new(rows / 2, columns / 2, channels), fold: 2, ..self }
    }

    /// The window that gathers the input's gradient from the output's, when the stride is 1.
    pub const fn reversed(self) -> Self {
        let mut padding = self.padding;
        each!(axis in 0..2 => {
            each!(side in 0..2 => { padding[axis][side] = self.size[axis] - 1 - padding[axis][side] })
        });
        Self { input: self.output, output: self.input, padding, ..self }
    }

    /// The rows (axis 0) or columns of stored pixels whose windows touch no padding.
    pub fn inner(&self, axis: usize) -> Range<usize> {
        let (step, before) = (self.fold * self.stride[axis], self.padding[axis][0]);
        let (cells, span) =
            ([self.input.rows, self.input.columns][axis], step - self.stride[axis] + self.size[axis]);
        before.div_ceil(step)..(before + cells + step).saturating_sub(span) / step
    }

    pub const fn taps(&self) -> usize {
        self.size[0].saturating_mul(self.size[1])
    }

    pub const fn is_padded(&self) -> bool {
        !matches!(self.padding, [[0, 0], [0, 0]])
    }

    /// The values in a row of the input, with its padding.
    pub const fn pitch(&self) -> usize {
        (self.padding[1][0] + self.input.columns + self.padding[1][1]).saturating_mul(self.input.channels)
    }

    /// The values in a row of the output.
    pub const fn row_len(&self) -> usize {
        self.output.columns.saturating_mul(self.output.channels)
    }

    /// From a window to the one below it and to the one on its right, in the padded input.
    pub const fn moves(&self) -> [usize; 2] {
        [self.stride[0].saturating_mul(self.pitch()), self.stride[1].saturating_mul(self.input.channels)]
    }

    /// From the first of the four windows under a merged pool to each of them.
    pub const fn quadrants(&self) -> [usize; 4] {
        let [down, right] = self.moves();
        [0, right, down, down + right]
    }

    /// The padded input rows that `rows` rows of output read.
    pub const fn rows_read(&self, rows: usize) -> usize {
        (rows * self.fold).saturating_sub(1).saturating_mul(self.stride[0]).saturating_add(self.size[0])
    }
}
