//! The finder's memory: how much it takes, and how it is divided.

use bytemuck::Pod;

use super::blobs::{Blob, Blobs, Run};
use super::glyph::Canvas;
use super::paper::{MOST_COLUMNS, Paper};
use super::picture::{CELL, Picture};
use crate::Error;

/// A frame with more pixels or a longer side than these is shrunk first: more would only cost time.
const MOST_PIXELS: usize = 1024 * 768;
const LONGEST_SIDE: usize = MOST_COLUMNS * CELL;

/// The bytes of scratch that [`find`](super::find) needs for frames of this size: about 3 a pixel, and
/// never more than 3 MB.
pub const fn scratch_len(width: usize, height: usize) -> usize {
    let Sizes { full, half, cells, runs, blobs, .. } = Sizes::new(width, height);
    let lists = runs * size_of::<Run>() + blobs * size_of::<Blob>();
    align_of::<Canvas>() + size_of::<Canvas>() + lists + full + half + Paper::MAPS * cells
}

/// The lengths of the buffers.
struct Sizes {
    shrink: usize,
    full: usize,
    half: usize,
    cells: usize,
    runs: usize,
    blobs: usize,
}

impl Sizes {
    const fn new(width: usize, height: usize) -> Self {
        let mut shrink = if width > height { width } else { height }.div_ceil(LONGEST_SIDE);
        while shrink == 0 || (width / shrink) * (height / shrink) > MOST_PIXELS {
            shrink += 1;
        }
        let width = width / shrink;
        let height = height / shrink;
        let full = Picture::len(width, height);
        let cells = full / (CELL * CELL);
        // A picture with more runs of ink than cells is noise, and is left to the smaller sizes.
        let runs = cells + 128;
        Self { shrink, full, half: Picture::len(width / 2, height / 2), cells, runs, blobs: runs / 4 }
    }
}

/// The caller's scratch, divided.
pub struct Scratch<'a> {
    /// How many of the frame's pixels lie along a pixel of the largest picture.
    pub shrink: usize,
    /// Each size is made from the one before it, so two take turns.
    pub pictures: [Picture<'a>; 2],
    pub paper: Paper<'a>,
    pub blobs: Blobs<'a>,
    pub canvas: &'a mut Canvas,
}

impl<'a> Scratch<'a> {
    pub fn new(bytes: &'a mut [u8], width: usize, height: usize) -> Result<Self, Error> {
        let expected = scratch_len(width, height);
        if bytes.len() < expected {
            return Err(Error::Length { buffer: "the finder's scratch", expected, found: bytes.len() });
        }
        let sizes = Sizes::new(width, height);
        let misalignment = bytes.as_ptr().addr().wrapping_neg() % align_of::<Canvas>();
        // In order of falling alignment, so that each part is aligned for the next.
        let rest = &mut &mut bytes[misalignment..];
        let canvas = &mut take(rest, 1)[0];
        let blobs = Blobs::new(take(rest, sizes.blobs), take(rest, sizes.runs));
        let pictures = [sizes.full, sizes.half].map(|len| Picture::new(take(rest, len)));
        let paper = Paper::new(core::array::from_fn(|_| take(rest, sizes.cells)));
        Ok(Self { shrink: sizes.shrink, pictures, paper, blobs, canvas })
    }
}

fn take<'a, T: Pod>(rest: &mut &'a mut [u8], count: usize) -> &'a mut [T] {
    let (part, after) = core::mem::take(rest).split_at_mut(count * size_of::<T>());
    *rest = after;
    bytemuck::cast_slice_mut(part)
}
