//! The digits found so far: which to keep, and in what order.

use super::{Bounds, GLYPH_SIDE, Glyph};

/// A digit in a frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Digit {
    /// From 0 to 9.
    pub digit: u8,
    /// The probability that the classifier gives it.
    pub confidence: f32,
    /// Where its ink is, in the frame's pixels.
    pub bounds: Bounds,
    /// Its row of writing, from 0 at the top.
    pub row: usize,
}

/// A digit, with what it was read from.
#[derive(Clone, Debug)]
pub struct Found {
    /// The digit.
    pub digit: Digit,
    /// What the classifier saw.
    pub glyph: Glyph,
    pub(super) contrast: f32,
}

impl Found {
    /// Room for a digit.
    pub const EMPTY: Self = Self {
        digit: Digit {
            digit: 0,
            confidence: 0.0,
            bounds: Bounds { x: 0, y: 0, width: 0, height: 0 },
            row: 0,
        },
        glyph: [0; GLYPH_SIDE * GLYPH_SIDE],
        contrast: 0.0,
    };
}

/// The digits found so far.
pub struct Page<'a> {
    slots: &'a mut [Found],
    count: usize,
}

impl<'a> Page<'a> {
    pub fn new(slots: &'a mut [Found]) -> Self {
        Self { slots, count: 0 }
    }

    pub fn found(&self) -> &[Found] {
        &self.slots[..self.count]
    }

    /// Whether a mark here would add nothing: it is in a known digit, or is known digits run together.
    pub fn explains(&self, bounds: &Bounds) -> bool {
        let known = self.found().iter().map(|found| found.digit.bounds);
        let inside = known.filter(|known| 2 * known.overlap(bounds) > known.area().min(bounds.area()));
        inside.reduce(|all, known| all.union(&known)).is_some_and(|all| {
            let slack = bounds.size() / 6;
            let both = all.union(bounds);
            both.width <= all.width + slack && both.height <= all.height + slack
        })
    }

    /// Adds a digit in place of those that were pieces of it.
    pub fn add(&mut self, digit: Digit, glyph: &Glyph, contrast: f32) {
        self.retain(|_, known| 2 * known.digit.bounds.overlap(&digit.bounds) <= known.digit.bounds.area());
        if let Some(slot) = self.slots.get_mut(self.count) {
            (slot.digit, slot.glyph, slot.contrast) = (digit, *glyph, contrast);
            self.count += 1;
        }
    }

    pub fn retain(&mut self, keep: impl Fn(&[Found], &Found) -> bool) {
        for index in (0..self.count).rev() {
            if !keep(self.found(), &self.slots[index]) {
                self.count -= 1;
                self.slots.swap(index, self.count);
            }
        }
    }

    pub fn drop_strays(&mut self) {
        self.retain(|all, one| {
            !all.iter().any(|other| {
                other.digit.bounds.height > 3 * one.digit.bounds.height || other.contrast > 3.0 * one.contrast
            })
        });
    }

    /// The digits, row by row and from left to right.
    pub fn into_reading_order(self) -> &'a [Found] {
        let found = &mut self.slots[..self.count];
        found.sort_unstable_by_key(|found| 2 * found.digit.bounds.y + found.digit.bounds.height);
        let mut row = 0;
        for index in 0..found.len() {
            if index > 0 && found[index].digit.bounds.gaps(&found[index - 1].digit.bounds)[1] >= 0 {
                row += 1;
            }
            found[index].digit.row = row;
        }
        found.sort_unstable_by_key(|found| (found.digit.row, found.digit.bounds.x));
        found
    }
}
