//! The digits found so far: which of two to believe, and which are strays.

use super::evidence::{POSSIBLE, SURE};
use super::sighting::{CLEAR_LEAD, Sighting};
use super::{Bounds, GLYPH_SIDE, Glyph, Verdict, rows};

/// The most letters that are remembered.
const MOST_LETTERS: usize = 32;
/// So many letters make a text, unless it has more than so many digits for each.
const FEWEST_LETTERS: usize = 2;
const DIGITS_PER_LETTER: usize = 2;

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
    sighting: Sighting,
}

impl Found {
    /// Room for a digit.
    pub const EMPTY: Self = Self {
        digit: Digit { digit: 0, confidence: 0.0, bounds: Sighting::NONE.bounds, row: 0 },
        glyph: [0; GLYPH_SIDE * GLYPH_SIDE],
        sighting: Sighting::NONE,
    };
}

/// The digits found so far.
pub struct Page<'a> {
    slots: &'a mut [Found],
    count: usize,
    /// Clean writing that is no digit.
    letters: heapless::Vec<Sighting, MOST_LETTERS>,
}

impl<'a> Page<'a> {
    pub fn new(slots: &'a mut [Found]) -> Self {
        Self { slots, count: 0, letters: heapless::Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    fn all(&self) -> impl Iterator<Item = &Sighting> {
        self.slots[..self.count].iter().map(|found| &found.sighting)
    }

    fn sure(&self) -> impl Iterator<Item = &Sighting> {
        self.all().filter(|digit| digit.is_sure())
    }

    /// Whether a mark here would add nothing: it is in a sure digit, or is sure digits run together.
    pub fn explains(&self, bounds: &Bounds) -> bool {
        let known = self.sure().filter(|digit| digit.shares_ink_with(bounds)).map(|digit| digit.bounds);
        known.reduce(|all, one| all.union(&one)).is_some_and(|all| {
            let both = all.union(bounds);
            let slack = bounds.size() / 8;
            both.width <= all.width + slack && both.height <= all.height + slack
        })
    }

    /// The least evidence with which a mark here would be kept, as things stand.
    pub fn evidence_needed(&self, bounds: &Bounds) -> f32 {
        let others = || self.sure().filter(|digit| !digit.shares_ink_with(bounds));
        if others().any(|digit| digit.stands_beside(bounds)) {
            return POSSIBLE;
        }
        others().map(|digit| digit.bar_for(bounds)).fold(SURE, f32::max)
    }

    /// Adds a digit, unless a better one was read from the same ink. A whole is preferred to its piece.
    pub fn add(&mut self, sighting: Sighting, Verdict { digit, confidence, .. }: Verdict, glyph: &Glyph) {
        let bounds = sighting.bounds;
        let beats = |rival: &Sighting| {
            let is_whole = sighting.is_sure() && 4 * bounds.area() > 5 * rival.bounds.area();
            sighting.evidence + if is_whole { CLEAR_LEAD } else { 0.0 } > rival.evidence
        };
        if self.all().filter(|rival| rival.shares_ink_with(&bounds)).all(beats) {
            self.retain(|_, rival| !rival.shares_ink_with(&bounds));
            if let Some(slot) = self.slots.get_mut(self.count) {
                (slot.digit, slot.glyph, slot.sighting) =
                    (Digit { digit, confidence, bounds, row: 0 }, *glyph, sighting);
                self.count += 1;
            }
        }
    }

    /// Notes writing that is no digit, if it is new and there is room.
    pub fn add_letter(&mut self, letter: Sighting) {
        if !self.letters.iter().any(|known| known.shares_ink_with(&letter.bounds)) {
            _ = self.letters.push(letter);
        }
    }

    /// Drops what lies among letters: by itself, an O, an l or an S passes for a digit.
    pub fn drop_words(&mut self) {
        let mut letters = core::mem::take(&mut self.letters);
        letters.retain(|letter| !self.all().any(|digit| digit.shares_ink_with(&letter.bounds)));
        self.retain(|page, one| {
            let in_word = letters.iter().any(|letter| one.shares_word_with(letter));
            let letters = letters.iter().filter(|letter| one.shares_text_with(letter)).count();
            let digits = page.sure().filter(|digit| one.shares_text_with(digit));
            !in_word || letters < FEWEST_LETTERS || digits.count() > DIGITS_PER_LETTER * letters
        });
    }

    /// Drops the marks that the others do not bear out.
    pub fn drop_strays(&mut self) {
        self.retain(|page, one| match page.sure().any(|digit| digit.vouches_for(one)) {
            // One digit vouches for less than a page of them.
            true => one.evidence >= SURE - CLEAR_LEAD || page.sure().count() > 1,
            false => one.is_sure() && !page.sure().any(|digit| digit.outshines(one)),
        });
    }

    fn retain(&mut self, keep: impl Fn(&Self, &Sighting) -> bool) {
        for index in (0..self.count).rev() {
            if !keep(self, &self.slots[index].sighting) {
                self.count -= 1;
                self.slots.swap(index, self.count);
            }
        }
    }

    pub fn into_reading_order(self) -> &'a [Found] {
        let found = &mut self.slots[..self.count];
        rows::arrange(found);
        found
    }
}
