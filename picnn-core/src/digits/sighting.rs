//! A mark that was read, and how it stands to the others in its frame.

use core::ops::Range;

use super::Bounds;
use super::evidence::SURE;

/// Marks of one hand and pen are within these ratios of one another, in height and in each part of [`Pen`].
const ALIKE: Range<f32> = 0.6..1.7;
/// A mark with less than this share of a digit's height or contrast is no part of the same writing.
const SPECK: f32 = 0.42;
/// A lead in evidence that settles which of two marks to believe.
pub const CLEAR_LEAD: f32 = 2.0;

/// What a mark was made with, and on.
#[derive(Clone, Copy, Debug)]
pub struct Pen {
    pub contrast: f32,
    /// In the frame's pixels.
    pub stroke: f32,
    /// The paper's brightness.
    pub paper: f32,
}

/// A mark, and the evidence that it is a digit.
#[derive(Clone, Copy, Debug)]
pub struct Sighting {
    pub bounds: Bounds,
    pub pen: Pen,
    pub evidence: f32,
}

impl Sighting {
    pub const NONE: Self = Self {
        bounds: Bounds { x: 0, y: 0, width: 0, height: 0 },
        pen: Pen { contrast: 0.0, stroke: 0.0, paper: 0.0 },
        evidence: f32::MIN,
    };

    pub fn is_sure(&self) -> bool {
        self.evidence >= SURE
    }

    /// Whether most of it is in `other`, or most of that is in it.
    pub fn shares_ink_with(&self, other: &Bounds) -> bool {
        5 * self.bounds.overlap(other) > 3 * self.bounds.area().min(other.area())
    }

    /// The gaps across and down to `other`, and that one's height, all in its own heights.
    fn offset_to(&self, other: &Bounds) -> [f32; 3] {
        let [across, down] = self.bounds.gaps(other);
        [across, down, other.height as isize].map(|length| length as f32 / self.bounds.height as f32)
    }

    fn shares_pen_with(&self, other: &Self) -> bool {
        let own = self.pen;
        let its = other.pen;
        [own.contrast / its.contrast, own.stroke / its.stroke, own.paper / its.paper]
            .iter()
            .all(|ratio| ALIKE.contains(ratio))
    }

    /// Whether `other` is where the next digit of its row or its column might be.
    pub fn stands_beside(&self, other: &Bounds) -> bool {
        let [across, down, size] = self.offset_to(other);
        let is_in_line = across < 2.5 && down < -0.3 || across < 0.0 && down < 1.2;
        // Many write a 0 at half height.
        let is_next = across < 0.6 && down < -0.4 && (SPECK..1.0).contains(&size);
        self.bounds != *other && (is_in_line && ALIKE.contains(&size) || is_next)
    }

    pub fn vouches_for(&self, other: &Self) -> bool {
        self.stands_beside(&other.bounds) && self.shares_pen_with(other)
    }

    /// Whether the two may be of one block of text.
    pub fn shares_text_with(&self, other: &Self) -> bool {
        let [across, down, size] = self.offset_to(&other.bounds);
        across < 5.0 && down < 1.5 && (0.5..2.0).contains(&size) && self.shares_pen_with(other)
    }

    /// Whether `other` may be of the same word.
    pub fn shares_word_with(&self, other: &Self) -> bool {
        let [across, down, _] = self.offset_to(&other.bounds);
        across < 2.5 && down < -0.3 && self.shares_text_with(other)
    }

    /// The evidence that a lone mark needs in a frame with this digit: more if it is of another size.
    pub fn bar_for(&self, other: &Bounds) -> f32 {
        let allowance = match self.offset_to(other)[2] {
            size if ALIKE.contains(&size) => 2.5 * CLEAR_LEAD,
            ..SPECK => -CLEAR_LEAD,
            _ => CLEAR_LEAD,
        };
        self.evidence - allowance
    }

    /// Whether `other` is a smudge beside it, or a far worse digit.
    pub fn outshines(&self, other: &Self) -> bool {
        let is_smudge =
            other.pen.contrast < SPECK * self.pen.contrast && other.evidence < self.evidence + CLEAR_LEAD;
        is_smudge || other.evidence < self.bar_for(&other.bounds)
    }
}
