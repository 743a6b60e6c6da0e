//! Ink that may be one digit: a blob, the pieces of a broken digit, or part of two that touch.

use core::ops::Range;

use super::Bounds;
use super::blobs::{Blob, Blobs, Run, Tally};
use super::picture::Picture;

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

/// A stroke of more pixels than this is wider than the paper's survey expects, and waits for a smaller size.
const BROADEST: f32 = 13.0;
/// The stroke and the height, in pixels, that lose nothing by being halved.
const BOLD: (f32, usize) = (5.0, 72);
/// The most digits that are cut apart, and the widths that they may have, as shares of their height.
const MOST_TOUCHING: usize = 4;
const TOUCHING_WIDTHS: Range<f32> = 0.4..0.95;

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

    /// Whether it is a blob as it was found, neither gathered nor cut.
    pub fn is_one_blob(&self) -> bool {
        self.blobs.len() == 1 && self.columns.end == u16::MAX
    }

    /// Whether a pen could have made it as a digit.
    pub fn has_digit_shape(&self) -> bool {
        let Bounds { width, height, .. } = self.bounds();
        let stroke = self.tally.stroke();
        let width = width as f32;
        let height = height as f32;
        width <= WIDEST * height
            && stroke <= (THICKEST * height).min(BROADEST)
            && self.tally.area as f32 <= LONGEST * height * stroke
    }

    /// Whether half the size would show it as well, for less work.
    pub fn is_bold(&self) -> bool {
        self.tally.stroke() >= BOLD.0 && self.bounds().height >= BOLD.1
    }

    /// The mark with the smaller blobs that seem to belong to it.
    pub fn gathered(&self, blobs: &Blobs) -> Self {
        let mut whole = self.clone();
        loop {
            let before = whole.blobs.len();
            let bounds = whole.bounds();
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
        let own = self.bounds();
        let other = piece.bounds();
        let stroke = self.tally.stroke();
        let both = own.union(&other);
        let [across, down] = own.gaps(&other);
        let contrast = self.tally.contrast();
        let its_contrast = piece.contrast();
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

    /// Where other writing in the same pen and size lies around it.
    pub fn neighbours(&self, blobs: &Blobs) -> impl Iterator<Item = Bounds> {
        let own = self.bounds();
        let stroke = self.tally.stroke();
        let contrast = self.tally.contrast();
        let alike = |a: f32, b: f32| 3.0 * a > 2.0 * b && 3.0 * b > 2.0 * a;
        let is_peer = move |other: &&Blob| {
            let its = other.tally.bounds();
            own.gaps(&its).iter().all(|&gap| gap < own.height as isize)
                && 2 * own.overlap(&its) < its.area()
                && alike(own.height as f32, its.height as f32)
                && alike(stroke, other.tally.stroke())
                && alike(contrast, other.tally.contrast())
        };
        blobs
            .all()
            .iter()
            .take_while(move |other| 2 * other.tally.bounds().size() > own.height)
            .filter(is_peer)
            .map(|other| other.tally.bounds())
    }

    /// The length along which it touches the picture's edge, as a share of its height.
    pub fn on_edge(&self, blobs: &Blobs, picture: &Picture) -> f32 {
        let bounds = self.bounds();
        let right = picture.width as u16;
        let bottom = picture.height as u16 - 1;
        if bounds.x > 0 && bounds.y > 0 && bounds.right() < picture.width && bounds.bottom() < picture.height
        {
            return 0.0;
        }
        let contact = |run: Run| match run.y == 0 || run.y == bottom {
            true => u32::from(run.end - run.start),
            false => u32::from(run.start == 0) + u32::from(run.end >= right),
        };
        self.runs(blobs).map(contact).sum::<u32>() as f32 / bounds.height as f32
    }

    /// How many digits it may be, if they touch.
    pub fn digits_that_fit(&self) -> impl Iterator<Item = usize> + use<> {
        let aspect = self.bounds().width as f32 / self.bounds().height as f32;
        (2..=MOST_TOUCHING).filter(move |&count| TOUCHING_WIDTHS.contains(&(aspect / count as f32)))
    }

    /// `count` parts of about equal width, if each is nearly as high as the whole.
    pub fn cut(&self, blobs: &Blobs, count: usize) -> Option<heapless::Vec<Self, MOST_TOUCHING>> {
        let bounds = self.bounds();
        let mut parts = heapless::Vec::new();
        let mut start = bounds.x;
        for left in (1..=count).rev() {
            let share = (bounds.right() - start) / left;
            let end =
                if left == 1 { bounds.right() } else { self.thinnest_near(blobs, start + share, share / 2) };
            let mut part = Self { columns: start as u16..end as u16, ..self.clone() };
            part.tally = part.runs(blobs).map(Tally::of).reduce(Tally::plus)?;
            parts.push(Some(part).filter(|part| 5 * part.bounds().height >= 3 * bounds.height)?).ok()?;
            start = end;
        }
        Some(parts)
    }

    /// The column near `x`, and within `reach` of it, that crosses the least ink.
    fn thinnest_near(&self, blobs: &Blobs, x: usize, reach: usize) -> usize {
        const TRIES: usize = 15;
        let column = |index: usize| x - reach + 2 * reach * index / (TRIES - 1);
        let mut ink = [0_usize; TRIES];
        for run in self.runs(blobs) {
            for (index, ink) in ink.iter_mut().enumerate() {
                *ink += usize::from((run.start..run.end).contains(&(column(index) as u16)));
            }
        }
        column(
            (0..TRIES)
                .min_by_key(|&index| (ink[index] + 1) * (TRIES + index.abs_diff(TRIES / 2)))
                .unwrap_or(0),
        )
    }
}
