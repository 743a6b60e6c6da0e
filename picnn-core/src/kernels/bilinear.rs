//! Bilinear resizing of one sample.

use core::ops::Range;

use super::remap::spacing;
use super::simd::dispatch;
use crate::{Alignment, Shape};

/// int8 places cells in 1024ths, as LiteRT does.
const ONE: i64 = 1 << 10;

#[derive(Clone, Copy)]
pub struct Bilinear {
    pub input: Shape,
    pub output: Shape,
    pub alignment: Alignment,
}

/// The two cells that an output cell lies between, each with its weight.
type Neighbours<Weight> = [(usize, Weight); 2];

impl Bilinear {
    /// Fills `y` with these `rows` of the output.
    pub fn floats(&self, lanes: usize, rows: Range<usize>, x: &[f32], y: &mut [f32]) {
        let channels = self.input.channels;
        dispatch!(lanes, simd => self.each_pixel(rows, Self::neighbours, #[inline(always)] |to, corners| {
            let pixel = |corner: usize| (&x[corners[corner].0..][..channels], corners[corner].1);
            let [a, b, c, d] = [pixel(0), pixel(1), pixel(2), pixel(3)];
            let y = &mut y[to..][..channels];
            if channels < simd.lanes() {
                return (0..channels).for_each(|at| y[at] = a.0[at] * a.1 + b.0[at] * b.1 + c.0[at] * c.1 + d.0[at] * d.1);
            }
            for at in (0..channels).step_by(simd.lanes()).map(|at| at.min(channels - simd.lanes())) {
                let upper = simd.mul_add(simd.load(&a.0[at..]), simd.splat(a.1), simd.load(&b.0[at..]) * simd.splat(b.1));
                let lower = simd.mul_add(simd.load(&c.0[at..]), simd.splat(c.1), simd.load(&d.0[at..]) * simd.splat(d.1));
                simd.store(upper + lower, &mut y[at..]);
            }
        }));
    }

    /// Adds the gradient of the whole output to that of the input.
    pub fn add_back(&self, lanes: usize, dy: &[f32], dx: &mut [f32]) {
        dispatch!(lanes, simd => self.each_pixel(0..self.output.rows, Self::neighbours, #[inline(always)] |to, corners| {
            for (from, weight) in corners {
                simd.cover(self.input.channels, #[inline(always)] |at, width| {
                    simd.add_to(simd.get(dy, to + at, width) * simd.splat(weight), dx, from + at, width);
                });
            }
        }));
    }

    /// Fills `y` with these `rows` of the output, rounded as by LiteRT's reference kernel.
    pub fn bytes(&self, lanes: usize, rows: Range<usize>, x: &[i8], y: &mut [i8]) {
        // The four weights sum to this, so a sum has room in 32 bits.
        const WHOLE: i32 = (ONE * ONE) as i32;
        let channels = self.input.channels;
        dispatch!(lanes, _simd => self.each_pixel(rows, Self::fixed_neighbours, #[inline(always)] |to, corners| {
            let corners = corners.map(|(from, weight)| (&x[from..][..channels], weight));
            let y = &mut y[to..][..channels];
            for channel in 0..channels {
                let mut sum = 0_i32;
                for (pixel, weight) in corners {
                    sum = sum.wrapping_add(weight.wrapping_mul(pixel[channel].into()));
                }
                y[channel] = (sum.wrapping_add(if sum < 0 { -WHOLE / 2 } else { WHOLE / 2 }) / WHOLE) as i8;
            }
        }));
    }

    /// Calls `visit` with where each pixel starts among `rows`, and where its four corners do in the input.
    #[inline(always)]
    fn each_pixel<Weight: Copy + core::ops::Mul<Output = Weight>>(
        &self,
        rows: Range<usize>,
        neighbours: impl Fn(&Self, usize, [usize; 2]) -> Neighbours<Weight>,
        mut visit: impl FnMut(usize, [(usize, Weight); 4]),
    ) {
        let Self { input, output, .. } = *self;
        // Some columns are taken through all the rows, so that their neighbours are found only once.
        const COLUMNS: usize = if crate::MAX_LANES > 1 { 64 } else { 1 };
        for first in (0..output.columns).step_by(COLUMNS) {
            let columns: [_; COLUMNS] = core::array::from_fn(|at| {
                neighbours(self, (first + at).min(output.columns - 1), [input.columns, output.columns])
            });
            for (place, row) in rows.clone().enumerate() {
                let down = neighbours(self, row, [input.rows, output.rows]);
                for (across, column) in columns.iter().zip(first..output.columns) {
                    let corner = |(row, high): (usize, Weight), (column, wide): (usize, Weight)| {
                        ((row * input.columns + column) * input.channels, high * wide)
                    };
                    let upper = [corner(down[0], across[0]), corner(down[0], across[1])];
                    let lower = [corner(down[1], across[0]), corner(down[1], across[1])];
                    visit(
                        (place * output.columns + column) * input.channels,
                        [upper[0], upper[1], lower[0], lower[1]],
                    );
                }
            }
        }
    }

    #[inline(always)]
    fn neighbours(&self, index: usize, [from, to]: [usize; 2]) -> Neighbours<f32> {
        let spacing = spacing(self.alignment, from, to);
        let place = match self.alignment {
            Alignment::HalfPixel => ((index as f32 + 0.5) * spacing - 0.5).max(0.0),
            Alignment::Asymmetric | Alignment::Corners => index as f32 * spacing,
        };
        let before = (place as usize).min(from - 1);
        let past = place - before as f32;
        [(before, 1.0 - past), ((before + 1).min(from - 1), past)]
    }

    fn fixed_neighbours(&self, index: usize, [from, to]: [usize; 2]) -> Neighbours<i32> {
        let ends = usize::from(self.alignment == Alignment::Corners && to > 1);
        let [span, cells] = [from, to].map(|len| (len - ends) as i64);
        let spacing = (ONE * span + cells / 2) / cells;
        let offset = if self.alignment == Alignment::HalfPixel { spacing / 2 - ONE / 2 } else { 0 };
        let place = (index as i64 * spacing + offset).max(0);
        let cell = |place: i64| ((place / ONE) as usize).min(from - 1);
        let past = (place % ONE) as i32;
        [(cell(place), ONE as i32 - past), (cell(place + ONE - 1), past)]
    }
}
