//! Ink that may be one digit: a blob, the pieces of a broken digit, or part of two that touch.

use core::ops::Range;

use super::Bounds;
use super::blobs::{Blobs, Run, Tally};

/// The most pieces in a digit.
const PIECES: usize = 12;
/// A digit is at most this many times as wide as it is high: a 2 with a long tail.
const WIDEST: f32 = 1.9;
/// Its strokes are at most this share of its height; more is a blot or an object.
const THICKEST: f32 = 0.3;
/// Its strokes add up to at most this many times its height; more is a scribble or a texture.
const LONGEST: f32 = 6.5;
/// Pieces of one digit are at most this share of its size apart.
const GAP: f32 = 0.22;
/// A piece has at least this share of the others' contrast.
const PALEST: f32 = 0.4;

/// Some blobs, between two columns.
#[derive(Clone)]
pub struct Mark {
    pub blobs: heapless::Vec<u16, PIECES>,
    columns: Range<u16>,
    pub tally: Tally,
}

impl Mark {
    pub fn new(blobs: &Blobs, blob: usize) -> Self {
        Self { blobs: [blob as u16].into(), columns: 0..u16::MAX, tally: blobs.all()[blob].tally }
    }

    pub fn bounds(&self) -> Bounds {
        self.tally.bounds()
    }

    pub fn runs(&self, blobs: &Blobs) -> impl Iterator<Item = Run> {
        self.blobs.iter().flat_map(|&blob| blobs.runs(blob.into())).filter_map(|mut run| {
            (run.start, run.end) = (run.start.max(self.columns.start), run.end.min(self.columns.end));
            (run.start < run.end).then_some(run)
        })
    }

    /// Whether a pen could have made it as a digit.
    pub fn has_digit_shape(&self) -> bool {
        let (Bounds { width, height, .. }, stroke) = (self.bounds(), self.tally.stroke());
        let (width, height) = (width as f32, height as f32);
        width <= WIDEST * height
            && stroke <= THICKEST * height
            && self.tally.area as f32 <= LONGEST * height * stroke
    }

    /// The mark with the smaller blobs that seem to belong to it.
    pub fn gathered(&self, blobs: &Blobs) -> Self {
        let mut whole = self.clone();
        loop {
            let (before, bounds) = (whole.blobs.len(), whole.bounds());
            let reach = (GAP * bounds.size() as f32) as isize + 1;
            for (index, blob) in blobs.all().iter().enumerate().skip(usize::from(self.blobs[0]) + 1) {
                let near = bounds.gaps(&blob.tally.bounds()).iter().all(|&gap| gap <= reach);
                if near
                    && blob.taken == 0
                    && !whole.blobs.contains(&(index as u16))
                    && whole.would_take(&blob.tally)
                    && whole.blobs.push(index as u16).is_ok()
                {
                    whole.tally = whole.tally.plus(blob.tally);
                }
            }
            if whole.blobs.len() == before {
                return whole;
            }
        }
    }

    /// Whether a nearby piece is more of this digit, and not a speck or the next digit.
    fn would_take(&self, piece: &Tally) -> bool {
        let (own, other, stroke) = (self.bounds(), piece.bounds(), self.tally.stroke());
        let (both, [across, down]) = (own.union(&other), own.gaps(&other));
        let (contrast, its_contrast) = (self.tally.contrast(), piece.contrast());
        let same_pen = its_contrast >= PALEST * contrast && contrast >= PALEST * its_contrast;
        let is_speck = (other.size() as f32) < (1.5 * stroke).max(0.12 * own.size() as f32);
        let is_tall = 10 * other.height > 6 * both.height;
        let fits = if is_tall {
            // Side by side, as the two strokes of a 4 are; but neighbours share few columns.
            -across * 3 >= own.width.min(other.width) as isize
                || (across <= stroke as isize && 10 * own.height < 8 * both.height)
        } else if 10 * other.height > 6 * own.height {
            // One above the other; but so are rows, further apart.
            across <= 0 && down * 8 <= own.size() as isize
        } else {
            true
        };
        same_pen
            && !is_speck
            && fits
            && both.width as f32 <= (WIDEST * both.height as f32).max(own.width as f32)
    }
}
