//! A window, resolved against the input that it slides over.

use core::ops::Range;

use super::smaller;
use super::strided::{Loop, Strided};
use crate::error::{Misfit, count, each, tri};
use crate::{Shape, Window};

/// The most cells in a window's side or stride.
pub const MAX_SIDE: usize = 1 << 15;

/// Pairs are rows, then columns.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Geometry {
    pub input: Shape,
    /// What is stored: after the pool, where one is fused in.
    pub output: Shape,
    pub size: [usize; 2],
    pub stride: [usize; 2],
    pub dilation: [u16; 2],
    /// A convolution's groups of channels.
    pub groups: usize,
    /// The cells before and after the input.
    pub padding: [[usize; 2]; 2],
    /// Each stored pixel stands for this many rows and columns of windows: 2 with a fused pool, else 1.
    pub fused_pool: usize,
    /// The most output rows in a [`Band`](super::float::band::Band), counted through the samples.
    pub band: usize,
}

impl Geometry {
    pub const fn pointwise(input: Shape, output: Shape) -> Self {
        Self {
            input,
            output,
            size: [1; 2],
            stride: [1; 2],
            dilation: [1; 2],
            groups: 1,
            padding: [[0; 2]; 2],
            fused_pool: 1,
            band: 1,
        }
    }

    /// `size_option` is what the network file calls the window's size.
    pub const fn new(
        input: Shape,
        maps: usize,
        window: Window,
        size_option: &'static str,
    ) -> Result<Self, Misfit> {
        let cells = [input.rows, input.columns];
        let mut outputs = [0; 2];
        let mut padding = [[0; 2]; 2];
        each!(axis in 0..2 => {
            tri!(Self::check(&window, axis, size_option));
            let [before, after] = window.padding_along(axis, cells[axis]);
            let span = window.span(axis);
            if before >= span || after >= span {
                return Err(Misfit::Padding { cells: if before > after { before } else { after }, span });
            }
            let Some(room) = (before + cells[axis] + after).checked_sub(span) else {
                return Err(Misfit::Window { size: [window.span(0), window.span(1)], input });
            };
            (outputs[axis], padding[axis]) = (room / window.stride[axis] + 1, [before, after]);
        });
        let Window { size, stride, dilation, .. } = window;
        Ok(Self {
            size,
            stride,
            dilation,
            padding,
            ..Self::pointwise(input, Shape::new(outputs[0], outputs[1], maps))
        })
    }

    /// Checks a window's size, stride and dilation along one axis.
    pub const fn check(window: &Window, axis: usize, size_option: &'static str) -> Result<(), Misfit> {
        tri!(count(size_option, window.size[axis], MAX_SIDE));
        tri!(count("stride", window.stride[axis], MAX_SIDE));
        tri!(count("dilation", window.dilation[axis] as usize, MAX_SIDE / window.size[axis]));
        Ok(())
    }

    /// Whether its taps are neighbours and it has no groups.
    pub const fn is_plain(&self) -> bool {
        matches!((self.dilation, self.groups), ([1, 1], 1))
    }

    /// The cells from its first tap to its last.
    pub const fn span(&self, axis: usize) -> usize {
        (self.size[axis] - 1) * self.dilation[axis] as usize + 1
    }

    /// From a tap to the one below it and to the one on its right, in the padded input.
    pub const fn tap_steps(&self) -> [usize; 2] {
        [self.dilation[0] as usize * self.pitch(), self.dilation[1] as usize * self.input.channels]
    }

    /// The channels that one of a convolution's maps reads.
    pub const fn group_channels(&self) -> usize {
        self.input.channels / self.groups
    }

    /// A kernel's weights, through the padded input and through θ. The innermost loop is a run of values
    /// that are neighbours in both: a whole row of the kernel, if it is plain.
    #[inline(always)]
    pub fn kernel(&self) -> [Loop; 3] {
        let [down, right] = self.tap_steps();
        let channels = self.group_channels();
        let across = self.size[1];
        let rows = Loop::new(self.size[0], down, across * channels);
        match right == channels {
            true => [Loop::ONCE, rows, Loop::new(across * channels, 1, 1)],
            false => [rows, Loop::new(across, right, channels), Loop::new(channels, 1, 1)],
        }
    }

    /// The weights in a convolution's kernel.
    pub const fn patch(&self) -> usize {
        self.taps().saturating_mul(self.group_channels())
    }

    /// The values in the innermost loop of [`Geometry::kernel`].
    pub const fn run(&self) -> usize {
        let joined = self.groups == 1 && self.dilation[1] == 1;
        self.group_channels().saturating_mul(if joined { self.size[1] } else { 1 })
    }

    /// For bundles: each channel has a value for each of `lanes` samples.
    pub const fn widened(self, lanes: usize) -> Self {
        Self { input: self.input.widened(lanes), output: self.output.widened(lanes), ..self }
    }

    /// With a 2x2 pool fused in.
    pub const fn with_fused_pool(self) -> Self {
        let Shape { rows, columns, channels } = self.output;
        Self { output: Shape::new(rows / 2, columns / 2, channels), fused_pool: 2, ..self }
    }

    /// The window that gathers the input's gradient from the output's, when the stride is 1.
    pub const fn reversed(self) -> Self {
        let mut padding = self.padding;
        each!(axis in 0..2 => {
            each!(side in 0..2 => { padding[axis][side] = self.span(axis) - 1 - padding[axis][side] })
        });
        Self { input: self.output, output: self.input, padding, ..self }
    }

    /// The rows (axis 0) or columns of stored pixels whose windows touch no padding.
    pub fn inner(&self, axis: usize) -> Range<usize> {
        let step = self.fused_pool * self.stride[axis];
        let before = self.padding[axis][0];
        let cells = [self.input.rows, self.input.columns][axis];
        let span = step - self.stride[axis] + self.size[axis];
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

    /// From the first of the four windows under a fused pool to each of them.
    pub const fn quadrants(&self) -> [usize; 4] {
        let [down, right] = self.moves();
        [0, right, down, down + right]
    }

    /// The padded input rows that `rows` rows of output read.
    pub const fn rows_read(&self, rows: usize) -> usize {
        (rows * self.fused_pool).saturating_sub(1).saturating_mul(self.stride[0]).saturating_add(self.span(0))
    }

    /// The input rows from those of one output row to those of the next.
    pub const fn row_step(&self) -> usize {
        self.fused_pool * self.stride[0]
    }

    /// The rows of the input that these `rows` of the output read.
    pub const fn reads(&self, rows: Range<usize>) -> Range<usize> {
        let start = rows.start * self.row_step();
        let end = start + self.rows_read(rows.end - rows.start);
        let top = self.padding[0][0];
        start.saturating_sub(top)..smaller(end - top, self.input.rows)
    }

    /// The window that gives just these `rows`, from an input of just the rows that they [read](Self::reads).
    pub const fn cropped(mut self, rows: Range<usize>) -> Self {
        let count = rows.end - rows.start;
        let top = self.padding[0][0].saturating_sub(rows.start * self.row_step());
        let read = self.reads(rows);
        self.input.rows = read.end - read.start;
        self.output.rows = count;
        self.padding[0] = [top, self.rows_read(count) - top - self.input.rows];
        self.band = smaller(self.band, count);
        self
    }
}

/// Calls `visit` for each pixel of these output rows, with its place among them, where its window starts in
/// the input, and the window's cells: the offset and the number of each.
#[inline(always)]
pub(crate) fn each_window(g: &Geometry, rows: Range<usize>, mut visit: impl FnMut(usize, usize, &Strided)) {
    let Shape { rows: height, columns: breadth, channels } = g.input;
    let inside = |axis: usize, output: usize, cells: usize| {
        let start = output * g.stride[axis];
        let before = g.padding[axis][0];
        start.saturating_sub(before)..(start + g.size[axis] - before).min(cells)
    };
    let mut to = 0;
    for row in rows {
        let sample = row / g.output.rows;
        let down = inside(0, row % g.output.rows, height);
        for column in 0..g.output.columns {
            let across = inside(1, column, breadth);
            let from = ((sample * height + down.start) * breadth + across.start) * channels;
            let cells = Strided([
                Loop::ONCE,
                Loop::new(down.len(), breadth * channels, across.len()),
                Loop::new(across.len(), channels, 1),
            ]);
            visit(to, from, &cells);
            to += channels;
        }
    }
}
