//! A mark drawn as MNIST draws its digits: light on dark, 20 pixels long, centred by mass, in a broad pen.

use bytemuck::{Pod, Zeroable};

use super::bits::{any_in_fours, count_squares};
use super::blobs::Blobs;
use super::mark::Mark;
use super::paper::{MOST_COLUMNS, Paper, depth};
use super::picture::{CELL, Picture};

/// The width and the height of a [`Glyph`].
pub const GLYPH_SIDE: usize = 28;

/// What the classifier sees: the mark bright, and any other ink around it dim.
pub type Glyph = [u8; GLYPH_SIDE * GLYPH_SIDE];

/// The mark's longer side, with its strokes.
const MARK_SIDE: f32 = 20.0;
/// Thinner strokes are thickened to this.
const STROKE: f32 = 2.0;
/// The mark is drawn this many times finer, a row of bits in a `u128`.
const FINE: usize = 4;
const FINE_SIDE: usize = GLYPH_SIDE * FINE;
/// The brightest that other ink gets.
const OTHER_INK: f32 = 90.0;
/// Depths under this share of the mark's are left out: they are the paper's grain.
const GRAIN: f32 = 0.12;

/// The square of the picture around a mark.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Canvas {
    fine: [u128; FINE_SIDE],
    /// The darkest of some rows of the picture.
    line: [u8; MOST_COLUMNS],
    /// The darkest pixel under each of the glyph's.
    pub grey: [[u8; GLYPH_SIDE]; GLYPH_SIDE],
    /// The paper's level there.
    pub level: [[u8; GLYPH_SIDE]; GLYPH_SIDE],
    /// A bit for each pixel that the mark touches.
    pub touched: [u32; GLYPH_SIDE],
    /// A bit for each that is in the picture.
    pub seen: [u32; GLYPH_SIDE],
    glyph: [[u8; GLYPH_SIDE]; GLYPH_SIDE],
}

/// Where the glyph lies in the picture.
#[derive(Clone, Copy)]
pub struct Placement {
    corner: [f32; 2],
    /// The picture's pixels along one of the glyph's.
    pub pitch: f32,
    /// What is added to each side of a stroke, in the glyph's pixels.
    pub growth: f32,
}

impl Placement {
    pub fn of(mark: &Mark, blobs: &Blobs) -> Self {
        let bounds = mark.bounds();
        let stroke = mark.tally.stroke();
        let growth = ((STROKE - stroke * MARK_SIDE / bounds.size() as f32) / 2.0).max(0.0);
        let pitch = bounds.size() as f32 / (MARK_SIDE - 2.0 * growth);
        let moments = mark.runs(blobs).fold([0; 2], |[x, y], run| {
            let length = u64::from(run.end - run.start);
            [x + length * u64::from(run.start + run.end), y + length * u64::from(2 * run.y + 1)]
        });
        let corner = |moment: u64, start: usize, end: usize| {
            let centre = moment as f32 / (2 * mark.tally.area) as f32;
            let side = GLYPH_SIDE as f32 * pitch;
            // A lopsided mark still keeps two pixels from the edge.
            (centre - side / 2.0).max(end as f32 + 2.0 * pitch - side).min(start as f32 - 2.0 * pitch)
        };
        let corner =
            [corner(moments[0], bounds.x, bounds.right()), corner(moments[1], bounds.y, bounds.bottom())];
        Self { corner, pitch, growth }
    }

    /// For each of the glyph's columns or rows, the squares of side `unit` under it, of `count` in all.
    fn spans(&self, axis: usize, unit: usize, count: usize) -> [[u16; 2]; GLYPH_SIDE] {
        let edge =
            |index: usize| ((self.corner[axis] + index as f32 * self.pitch) / unit as f32 + 0.5) as usize;
        core::array::from_fn(|index| {
            let start = edge(index).min(count - 1);
            [start as u16, edge(index + 1).clamp(start + 1, count) as u16]
        })
    }

    /// A bit for each of the glyph's columns or rows whose middle is between two of the picture's.
    pub fn inside(&self, axis: usize, [from, to]: [f32; 2]) -> u32 {
        let index = |at: f32| (((at - self.corner[axis]) / self.pitch + 0.5) as usize).min(GLYPH_SIDE);
        (1 << index(to)) - (1 << index(from))
    }
}

impl Canvas {
    /// Fills all but the glyph.
    pub fn frame(&mut self, mark: &Mark, place: Placement, blobs: &Blobs, picture: &Picture, paper: &Paper) {
        self.trace(mark, place, blobs);
        for (touched, rows) in self.touched.iter_mut().zip(self.fine.as_chunks::<FINE>().0) {
            *touched = any_in_fours(rows.iter().fold(0, |all, row| all | row));
        }

        let across = place.inside(0, [0.0, picture.width as f32]);
        let down = place.inside(1, [0.0, picture.height as f32]);
        self.seen = core::array::from_fn(|y| if down >> y & 1 == 1 { across } else { 0 });

        // Under a large mark the cells have done most of the work.
        let (unit, source, stride, [width, height]) = match place.pitch >= (CELL - 1) as f32 {
            true => (CELL, &*paper.darkest, paper.columns, [paper.columns, paper.rows]),
            false => (1, &*picture.pixels, picture.stride, [picture.width, picture.height]),
        };
        let columns = place.spans(0, unit, width).map(|span| span.map(usize::from));
        let left = columns[0][0];
        let right = columns[GLYPH_SIDE - 1][1];
        let cells = columns.map(|[start, _]| paper.cell(start * unit, 0));
        for (y, rows) in place.spans(1, unit, height).into_iter().enumerate() {
            let [top, bottom] = rows.map(usize::from);
            let line = &mut self.line[..right - left];
            line.copy_from_slice(&source[top * stride..][left..right]);
            for row in top + 1..bottom {
                line.iter_mut()
                    .zip(&source[row * stride + left..])
                    .for_each(|(least, &pixel)| *least = pixel.min(*least));
            }
            let levels = &paper.level[paper.cell(0, top * unit)..];
            for (x, [start, end]) in columns.into_iter().enumerate() {
                let span = &line[start - left..end - left];
                self.grey[y][x] = match *span {
                    [only] => only,
                    [a, b] => a.min(b),
                    [a, b, c] => a.min(b).min(c),
                    _ => span.iter().copied().fold(u8::MAX, u8::min),
                };
                self.level[y][x] = levels[cells[x]];
            }
        }
    }

    /// Draws the mark's runs finely, and thickens them.
    fn trace(&mut self, mark: &Mark, place: Placement, blobs: &Blobs) {
        let scale = FINE as f32 / place.pitch;
        let span = |axis: usize, start: u16, end: u16| {
            let fine = |at: u16| ((f32::from(at) - place.corner[axis]) * scale + 0.5) as usize;
            let start = fine(start).min(FINE_SIDE - 1);
            start..fine(end).clamp(start + 1, FINE_SIDE)
        };
        self.fine.fill(0);
        for run in mark.runs(blobs) {
            let columns = span(0, run.start, run.end);
            let bits = (1 << columns.end) - (1 << columns.start);
            self.fine[span(1, run.y, run.y + 1)].iter_mut().for_each(|row| *row |= bits);
        }
        for step in 0..(place.growth * FINE as f32 + 0.5) as usize {
            let mut above = 0;
            for y in 0..FINE_SIDE {
                let row = self.fine[y];
                let below = self.fine.get(y + 1).copied().unwrap_or(0);
                // A square among the crosses keeps the pen round.
                let wide = if step == 1 { above | row | below } else { row };
                (self.fine[y], above) = (above | row | below | wide << 1 | wide >> 1, row);
            }
        }
    }

    /// Draws the glyph, once [`frame`](Self::frame) has been called.
    pub fn draw(&mut self, contrast: f32, place: Placement) {
        // Thick strokes keep their shading, which shows the holes in a blurred digit.
        let flat = (4.0 * place.growth).min(1.0);
        for y in 0..GLYPH_SIDE {
            let cover = count_squares(&self.fine.as_chunks().0[y]);
            for x in 0..GLYPH_SIDE {
                let darkness = f32::from(depth(self.level[y][x], self.grey[y][x])) / contrast;
                let own =
                    f32::from(cover[x]) * (255.0 / (FINE * FINE) as f32) * (1.1 * darkness).clamp(flat, 1.0);
                let other = ((darkness - GRAIN) * 255.0).min(OTHER_INK);
                self.glyph[y][x] = if self.seen[y] >> x & 1 == 1 { own.max(other) } else { own } as u8;
            }
        }
    }

    pub fn glyph(&self) -> &Glyph {
        self.glyph.as_flattened().as_array().expect("a glyph is square")
    }
}
