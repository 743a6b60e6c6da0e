//! Cuts a band into rectangles of pixels whose windows have the same taps inside the input. A kernel that
//! leaves the other taps out needs no padded copy.

use core::ops::Range;

use super::Geometry;
use super::band::Band;
use crate::simd::walk::Axis;

pub(super) struct Region {
    /// The rows and the columns of the kernel that fall inside the input. Either may be empty.
    pub taps: [Range<usize>; 2],
    /// Where the first such tap of the first pixel is in the input, and where that pixel is in the band.
    pub start: [usize; 2],
    /// Samples, rows and columns, through the input and the output.
    pub axes: [Axis; 3],
}

impl Geometry {
    /// Along one axis, the runs of `outputs` that have the same taps: each run, and its taps.
    fn runs_of_taps(
        &self,
        axis: usize,
        mut outputs: Range<usize>,
    ) -> impl Iterator<Item = [Range<usize>; 2]> {
        let (stride, size, before) = (self.stride[axis], self.size[axis], self.padding[axis][0]);
        let (end, gap) =
            (before + [self.input.rows, self.input.columns][axis], usize::from(self.dilation[axis]));
        let span = self.span(axis);
        core::iter::from_fn(move || {
            let (first, corner) = (outputs.next()?, (outputs.start - 1) * stride);
            if corner >= before && corner + span <= end {
                outputs.start = outputs.end.min((end - span) / stride + 1);
                return Some([first..outputs.start, 0..size]);
            }
            let taps = before.saturating_sub(corner).div_ceil(gap)
                ..size.min(end.saturating_sub(corner).div_ceil(gap));
            Some([first..outputs.start, taps])
        })
    }
}

impl Band<'_> {
    #[inline(always)]
    pub fn each_region(&self, mut visit: impl FnMut(&Region)) {
        let (g, line) = (self.geometry, self.geometry.input.columns * self.geometry.input.channels);
        let cell = |axis: usize, output: usize, tap: usize| {
            (output * g.stride[axis] + tap * usize::from(g.dilation[axis])).saturating_sub(g.padding[axis][0])
        };
        for [rows, down] in g.runs_of_taps(0, self.row..self.row + self.rows) {
            for [columns, across] in g.runs_of_taps(1, 0..g.output.columns) {
                let from = cell(0, rows.start, down.start) * line
                    + cell(1, columns.start, across.start) * g.input.channels;
                let to = (rows.start - self.row) * g.row_len() + columns.start * g.output.channels;
                let axes = [
                    Axis::new(self.samples, g.input.size(), g.output.size()),
                    Axis::new(rows.len(), g.stride[0] * line, g.row_len()),
                    Axis::new(columns.len(), g.moves()[1], g.output.channels),
                ];
                visit(&Region {
                    taps: [down.clone(), across],
                    start: [self.sample * g.input.size() + from, to],
                    axes,
                });
            }
        }
    }
}
