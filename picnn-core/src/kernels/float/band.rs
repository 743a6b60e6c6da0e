//! Convolutions work through their output in bands of rows that fit the fastest cache.
//!
//! A band's input is padded on its own, in scratch memory, so that no kernel has to know about edges.

use core::ops::Range;

use super::sums::accumulate;
use crate::kernels::simd::dispatch;
use crate::kernels::strided::{Loop, Strided};
use crate::kernels::{Geometry, larger};

/// Some rows of one sample's output, or all the rows of some samples.
pub(crate) struct Band<'a> {
    pub geometry: &'a Geometry,
    pub sample: usize,
    pub samples: usize,
    pub row: usize,
    pub rows: usize,
}

impl Geometry {
    /// Chooses the size of its bands.
    pub(crate) const fn banded(self, lanes: usize, samples: usize) -> Self {
        // A microcontroller has no cache to fill, and wants its scratch memory small.
        let (values, windows): (usize, usize) = if lanes == 1 { (0, 16) } else { (4096, 128) };
        let columns = self.output.columns;
        if columns == 0 {
            return self;
        }
        let fitting = values / self.moves()[0].saturating_mul(self.fused_pool).saturating_add(self.row_len());
        let worthwhile = windows.div_ceil(columns * self.fused_pool * self.fused_pool);
        self.with_band(larger(fitting, worthwhile), samples)
    }

    /// Gives it bands of about so many rows: whole samples, or equal parts of one.
    pub(crate) const fn with_band(self, band: usize, most_samples: usize) -> Self {
        let rows = if self.output.rows == 0 { 1 } else { self.output.rows };
        let band = match band / rows {
            0 => rows.div_ceil(rows.div_ceil(band)),
            samples if samples > most_samples => most_samples * rows,
            samples => samples * rows,
        };
        Self { band, ..self }
    }

    /// The scratch memory for a band's padded input, with room to read a vector at its last value.
    pub(crate) const fn padded_len(&self, lanes: usize) -> usize {
        if !self.is_padded() || self.output.rows == 0 {
            return 0;
        }
        let rows = match self.band / self.output.rows {
            0 => self.rows_read(self.band),
            samples => samples.saturating_mul(self.rows_read(self.output.rows)),
        };
        rows.saturating_mul(self.pitch()).div_ceil(lanes).saturating_add(1).saturating_mul(lanes)
    }

    /// The bands that cover these output rows, which are counted through the samples.
    #[inline(always)]
    pub(crate) fn bands(&self, mut rows: Range<usize>) -> impl Iterator<Item = Band<'_>> {
        core::iter::from_fn(move || {
            let height = self.output.rows;
            let most = rows.len().min(self.band);
            let sample = rows.start / height;
            let row = rows.start % height;
            let (samples, taken) = if row == 0 && most >= height {
                (most / height, height)
            } else {
                (1, most.min(height - row))
            };
            rows.start += samples * taken;
            (most > 0).then_some(Band { geometry: self, sample, samples, row, rows: taken })
        })
    }
}

impl Band<'_> {
    /// Its rows, counted through the samples.
    pub fn rows(&self) -> Range<usize> {
        let start = self.sample * self.geometry.output.rows + self.row;
        start..start + self.samples * self.rows
    }

    /// Its values in an output buffer that starts at row `first`.
    pub fn outputs(&self, first: usize) -> Range<usize> {
        let rows = self.rows();
        let len = self.geometry.row_len();
        (rows.start - first) * len..(rows.end - first) * len
    }

    /// For each row: where its first window starts in [`Padder::input`], and where it is in its outputs.
    #[inline(always)]
    pub fn lines(&self) -> [Loop; 2] {
        let g = self.geometry;
        let sample = if g.is_padded() { g.rows_read(self.rows) * g.pitch() } else { g.input.size() };
        [
            Loop::new(self.samples, sample, self.rows * g.row_len()),
            Loop::new(self.rows, g.fused_pool * g.moves()[0], g.row_len()),
        ]
    }

    /// The same for each pixel.
    #[inline(always)]
    pub fn pixels(&self) -> Strided {
        let g = self.geometry;
        let [samples, rows] = self.lines();
        Strided::new([
            samples,
            rows,
            Loop::new(g.output.columns, g.fused_pool * g.moves()[1], g.output.channels),
        ])
    }

    fn start(&self) -> usize {
        let g = self.geometry;
        self.sample * g.input.size() + self.row * g.fused_pool * g.moves()[0]
    }

    /// Calls `visit` with each input row's place in the padded copy and in the input.
    #[inline(always)]
    fn each_input_row(&self, mut visit: impl FnMut(Range<usize>, Range<usize>)) {
        let g = self.geometry;
        let len = g.input.columns * g.input.channels;
        let read = g.rows_read(self.rows);
        let top = g.padding[0][0];
        let first = self.row * g.fused_pool * g.stride[0];
        for sample in 0..self.samples {
            for row in first.max(top)..(first + read).min(top + g.input.rows) {
                let padded = (sample * read + row - first) * g.pitch() + g.padding[1][0] * g.input.channels;
                let source = ((self.sample + sample) * g.input.rows + row - top) * len;
                visit(padded..padded + len, source..source + len);
            }
        }
    }
}

/// Scratch memory for the padded inputs of one geometry's bands. Its sides are zeroed once, and stay so.
pub(crate) struct Padder<'a> {
    scratch: &'a mut [f32],
    /// How far earlier bands have written.
    written: usize,
    has_zeroed_sides: bool,
}

impl<'a> Padder<'a> {
    pub fn new(scratch: &'a mut [f32]) -> Self {
        Self { written: scratch.len(), scratch, has_zeroed_sides: false }
    }

    /// The band's part of `x`, padded. Without padding, nothing is copied.
    pub fn input<'x>(&'x mut self, band: &Band, x: &'x [f32]) -> &'x [f32] {
        if !band.geometry.is_padded() {
            return &x[band.start()..];
        }
        let len = band.geometry.input.columns * band.geometry.input.channels;
        // Where rows are short, one sweep is quicker than one for each side.
        if !self.has_zeroed_sides && (crate::MAX_LANES == 1 || len < 256) {
            self.scratch.fill(0.0);
            self.written = 0;
            self.has_zeroed_sides = true;
        }
        let stale = self.written;
        let shortest = if core::mem::replace(&mut self.has_zeroed_sides, true) { len } else { 0 };
        let mut end = 0;
        let clear = |scratch: &mut [f32], gap: Range<usize>| {
            // A gap too short for a row of the input is only padding.
            if gap.len() >= shortest && gap.start < stale {
                scratch[gap].fill(0.0);
            }
        };
        band.each_input_row(|padded, source| {
            clear(self.scratch, end..padded.start);
            end = padded.end;
            self.scratch[padded].copy_from_slice(&x[source]);
        });
        clear(self.scratch, end..stale);
        self.written = end;
        self.scratch
    }
}

/// The reverse of a [`Padder`], for the input's gradient.
pub(crate) struct Unpadder<'a> {
    lanes: usize,
    dx: &'a mut [f32],
    /// How much of `dx` has values. The rest is zeroed as bands come to it, and so is in the cache for them.
    begun: usize,
    scratch: &'a mut [f32],
}

impl<'a> Unpadder<'a> {
    pub fn new(lanes: usize, dx: &'a mut [f32], adds: bool, scratch: &'a mut [f32]) -> Self {
        Self { lanes, begun: if adds { dx.len() } else { 0 }, dx, scratch }
    }

    /// Lets `work` add to the band's part of `dx`, laid out as [`Padder::input`] is.
    pub fn add(&mut self, band: &Band, work: &mut dyn FnMut(&mut [f32])) {
        let g = band.geometry;
        let dx = &mut *self.dx;
        let scratch = &mut *self.scratch;
        if dx.is_empty() {
            return work(dx);
        }
        let rows = g.rows_read(band.row + band.rows).saturating_sub(g.padding[0][0]).min(g.input.rows);
        let end =
            ((band.sample + band.samples - 1) * g.input.rows + rows) * g.input.columns * g.input.channels;
        dx[self.begun.min(end)..end].fill(0.0);
        self.begun = self.begun.max(end);
        if !g.is_padded() {
            return work(&mut dx[band.start()..]);
        }
        scratch.fill(0.0);
        work(scratch);
        dispatch!(self.lanes, _simd => band.each_input_row(#[inline(always)] |padded, target| {
            accumulate(&mut dx[target], &scratch[padded]);
        }));
    }

    /// Zeroes what no window reached.
    pub fn finish(self) {
        self.dx[self.begun..].fill(0.0);
    }
}
