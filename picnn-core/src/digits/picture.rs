//! The frame at one size, with its ink dark.

use super::Frame;

/// The side of the squares of pixels over which the paper is judged.
pub const CELL: usize = 4;

/// Whether the writing is darker or lighter than what it is written on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ink {
    Dark,
    Light,
}

/// A working copy of the frame. Its last column and row repeat to fill whole cells.
pub struct Picture<'a> {
    pub pixels: &'a mut [u8],
    pub width: usize,
    pub height: usize,
    pub stride: usize,
}

impl<'a> Picture<'a> {
    /// The bytes in a picture of this size.
    pub const fn len(width: usize, height: usize) -> usize {
        width.next_multiple_of(CELL) * height.next_multiple_of(CELL)
    }

    pub fn new(pixels: &'a mut [u8]) -> Self {
        Self { pixels, width: 0, height: 0, stride: 0 }
    }

    /// A row with its padding.
    pub fn row(&self, y: usize) -> &[u8] {
        &self.pixels[y * self.stride..][..self.stride]
    }

    /// Becomes `frame`, `shrink` times smaller, and inverted if the ink is light.
    pub fn load(&mut self, frame: Frame, shrink: usize, ink: Ink) {
        let flip = if ink == Ink::Light { u8::MAX } else { 0 };
        self.fill(frame.width() / shrink, frame.height() / shrink, |y, row| {
            match shrink {
                1 => row.copy_from_slice(frame.row(y)),
                2 => halve(frame.row(2 * y), frame.row(2 * y + 1), row),
                _ => {
                    for (x, pixel) in row.iter_mut().enumerate() {
                        let block =
                            (0..shrink).flat_map(|dy| &frame.row(y * shrink + dy)[x * shrink..][..shrink]);
                        *pixel =
                            (block.map(|&value| usize::from(value)).sum::<usize>() / (shrink * shrink)) as u8;
                    }
                }
            }
            if flip != 0 {
                row.iter_mut().for_each(|pixel| *pixel ^= flip);
            }
        });
    }

    /// Becomes `larger` at half its size.
    pub fn load_half(&mut self, larger: &Picture) {
        self.fill(larger.width / 2, larger.height / 2, |y, row| {
            halve(larger.row(2 * y), larger.row(2 * y + 1), row);
        });
    }

    fn fill(&mut self, width: usize, height: usize, mut draw: impl FnMut(usize, &mut [u8])) {
        let stride = width.next_multiple_of(CELL);
        (self.width, self.height, self.stride) = (width, height, stride);
        for (y, row) in self.pixels[..Self::len(width, height)].chunks_exact_mut(stride).enumerate() {
            let (row, padding) = row.split_at_mut(width);
            draw(y.min(height - 1), row);
            padding.fill(row[width - 1]);
        }
    }
}

fn halve(upper: &[u8], lower: &[u8], row: &mut [u8]) {
    for ((pixel, upper), lower) in row.iter_mut().zip(upper.as_chunks::<2>().0).zip(lower.as_chunks::<2>().0)
    {
        let sum = u16::from(upper[0]) + u16::from(upper[1]) + u16::from(lower[0]) + u16::from(lower[1]);
        *pixel = ((sum + 2) / 4) as u8;
    }
}
