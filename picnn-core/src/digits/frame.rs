//! What the camera gives, and places in it.

use crate::Error;

/// A grey picture, row after row, from 0 for black to 255 for white.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pixels: &'a [u8],
    width: usize,
    height: usize,
    stride: usize,
}

impl<'a> Frame<'a> {
    /// A frame whose rows start `stride` bytes apart. The last row needs no padding.
    pub fn new(pixels: &'a [u8], width: usize, height: usize, stride: usize) -> Result<Self, Error> {
        let needed = height.checked_sub(1).and_then(|rows| rows.checked_mul(stride)?.checked_add(width));
        if width == 0 || stride < width || needed.is_none_or(|needed| pixels.len() < needed) {
            return Err(Error::Frame { bytes: pixels.len(), width, height, stride });
        }
        Ok(Self { pixels, width, height, stride })
    }

    /// The pixels in a row.
    pub const fn width(&self) -> usize {
        self.width
    }

    /// The number of rows.
    pub const fn height(&self) -> usize {
        self.height
    }

    pub(crate) fn row(&self, y: usize) -> &'a [u8] {
        &self.pixels[y * self.stride..][..self.width]
    }
}

impl core::fmt::Debug for Frame<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "Frame({}x{})", self.width, self.height)
    }
}

/// A rectangle of pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bounds {
    /// Its first column.
    pub x: usize,
    /// Its first row.
    pub y: usize,
    /// Its columns.
    pub width: usize,
    /// Its rows.
    pub height: usize,
}

impl Bounds {
    /// The column after its last.
    pub const fn right(&self) -> usize {
        self.x + self.width
    }

    /// The row after its last.
    pub const fn bottom(&self) -> usize {
        self.y + self.height
    }

    /// The pixels in it.
    pub const fn area(&self) -> usize {
        self.width * self.height
    }

    /// The pixels that are also in `other`.
    pub fn overlap(&self, other: &Self) -> usize {
        let [across, down] = self.gaps(other);
        across.min(0).unsigned_abs() * down.min(0).unsigned_abs()
    }

    /// The least rectangle that holds both.
    pub fn union(&self, other: &Self) -> Self {
        let x = self.x.min(other.x);
        let y = self.y.min(other.y);
        let right = self.right().max(other.right());
        let bottom = self.bottom().max(other.bottom());
        Self { x, y, width: right - x, height: bottom - y }
    }

    /// Its longer side.
    pub(super) fn size(&self) -> usize {
        self.width.max(self.height)
    }

    /// The columns and the rows between the two; negative where they share some.
    pub(super) fn gaps(&self, other: &Self) -> [isize; 2] {
        [
            self.x.max(other.x) as isize - self.right().min(other.right()) as isize,
            self.y.max(other.y) as isize - self.bottom().min(other.bottom()) as isize,
        ]
    }
}
