//! Cuts a band into rectangles of pixels whose windows have the same taps inside the input. A kernel that
//! leaves the other taps out needs no padded copy.

use core::ops::Range;

use super::pixels_per_vector;
use crate::kernels::Geometry;
use crate::kernels::float::band::Band;
use crate::kernels::float::patch::Patch;
use crate::kernels::simd::{Simd, opaque};
use crate::kernels::strided::{Loop, Strided};

/// Up to `N` of a region's taps.
pub(super) struct Taps<const N: usize> {
    /// Where they are in a window.
    pub patch: Patch<N>,
    /// Where they are among the packed weights. Only the first `count` are real.
    pub places: [usize; N],
    pub count: usize,
    /// Whether they are the region's first, and its last.
    pub first: bool,
    pub last: bool,
}

/// One vector of each of a region's pixels.
pub(super) struct Strip {
    /// Where the first is in the input and in the band.
    pub start: [usize; 2],
    pub pixels: Strided,
    /// Where the vector is in its pixel.
    pub map: usize,
    pub width: usize,
}

struct Region {
    /// The rows and the columns of the kernel that fall inside the input. Either may be empty.
    taps: [Range<usize>; 2],
    /// Where the first such tap of the first pixel is in the input, and where that pixel is in the band.
    start: [usize; 2],
    /// Samples, rows and columns, through the input and the output.
    axes: [Loop; 3],
}

impl Region {
    /// The `N` taps from number `first`. `turned` kernels are read from their last tap to their first.
    #[inline(always)]
    fn taps<S: Simd, const N: usize>(&self, g: &Geometry, first: usize, turned: bool) -> Taps<N> {
        let [rows, columns] = &self.taps;
        let [down, right] = g.dilation.map(usize::from);
        let maps = g.input.channels;
        let left = rows.len() * columns.len() - first;
        let mut cells = [0; N];
        let mut places = [0; N];
        let count = left.min(N);
        let (mut i, mut j) = if first == 0 { (0, 0) } else { (first / columns.len(), first % columns.len()) };
        for (cell, place) in cells.iter_mut().zip(&mut places).take(count) {
            let tap = (rows.start + i) * g.size[1] + columns.start + j;
            *cell = (i * down * g.input.columns + j * right) * maps;
            *place = maps.next_multiple_of(S::LANES) * if turned { g.taps() - 1 - tap } else { tap };
            (i, j) = if j + 1 < columns.len() { (i, j + 1) } else { (i + 1, 0) };
        }
        Taps { patch: Patch::new::<S>(cells), places, count, first: first == 0, last: left <= N }
    }
}

impl Geometry {
    /// Along one axis, the runs of `outputs` that have the same taps: each run, and its taps.
    fn runs_of_taps(
        &self,
        axis: usize,
        mut outputs: Range<usize>,
    ) -> impl Iterator<Item = [Range<usize>; 2]> {
        let stride = self.stride[axis];
        let size = self.size[axis];
        let before = self.padding[axis][0];
        let end = before + [self.input.rows, self.input.columns][axis];
        let gap = usize::from(self.dilation[axis]);
        let span = self.span(axis);
        core::iter::from_fn(move || {
            let first = outputs.next()?;
            let corner = (outputs.start - 1) * stride;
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
    /// Calls `kernel` until every tap has met every vector of every pixel.
    #[inline(always)]
    pub(super) fn each_strip<S: Simd, const N: usize>(
        &self,
        _: S,
        turned: bool,
        mut kernel: impl FnMut(&Taps<N>, &Strip),
    ) {
        let g = self.geometry;
        let maps = g.input.channels;
        let together = pixels_per_vector(g, S::LANES);
        self.each_region(
            #[inline(always)]
            |region| {
                let [samples, lines, across] = region.axes;
                for first in (0..(region.taps[0].len() * region.taps[1].len()).max(1)).step_by(N) {
                    let taps = region.taps::<S, N>(g, first, turned);
                    // The pixels that fill no vector are a strip of their own.
                    let whole = across.count / together;
                    let left = across.count % together;
                    let strips = [(whole, 0, together), (left.min(1), whole * together * maps, left)];
                    for (vectors, skipped, pixels) in strips.into_iter().filter(|strip| strip.0 > 0) {
                        let across = Loop::new(vectors, together * across.steps[0], together * maps);
                        let len = pixels * maps;
                        let pixels = Strided::new([samples, lines, across]);
                        for map in (0..len).step_by(S::LANES).map(opaque) {
                            let start = [region.start[0] + skipped + map, region.start[1] + skipped + map];
                            kernel(&taps, &Strip { start, pixels, map, width: (len - map).min(S::LANES) });
                        }
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn each_region(&self, mut visit: impl FnMut(&Region)) {
        let g = self.geometry;
        let line = self.geometry.input.columns * self.geometry.input.channels;
        let cell = |axis: usize, output: usize, tap: usize| {
            (output * g.stride[axis] + tap * usize::from(g.dilation[axis])).saturating_sub(g.padding[axis][0])
        };
        for [rows, down] in g.runs_of_taps(0, self.row..self.row + self.rows) {
            for [columns, across] in g.runs_of_taps(1, 0..g.output.columns) {
                let from = cell(0, rows.start, down.start) * line
                    + cell(1, columns.start, across.start) * g.input.channels;
                let to = (rows.start - self.row) * g.row_len() + columns.start * g.output.channels;
                let axes = [
                    Loop::new(self.samples, g.input.size(), g.output.size()),
                    Loop::new(rows.len(), g.stride[0] * line, g.row_len()),
                    Loop::new(columns.len(), g.moves()[1], g.output.channels),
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
