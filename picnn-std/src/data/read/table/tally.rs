//! Telling a column of words from one of numbers with slips, and from free text.

use std::collections::{BTreeMap, HashMap};

use super::cell::{is_blank, is_number, is_text, starts_like_number, text};
use super::stamps::is_time;
use super::words::word;
use crate::data::names::{commonest, fold_case, is_missing};
use crate::data::read::options::Reader;

/// A column with more words than this is free text, or names its rows.
const MAX_WORDS: usize = 100;

/// A word may have a few spellings.
const MAX_SPELLINGS: usize = 4 * MAX_WORDS;

/// Cells such as `2` and `3+` are levels if there are at most this many, and otherwise quantities.
const MAX_LEVELS: usize = 20;

/// Where fewer than one cell in this many is text, the texts are slips.
const RARE: usize = 20;

/// What a column holds.
pub enum Contents {
    /// Any cell that is none must be mended.
    Numbers,
    /// Each in its commonest spelling.
    Words(Vec<String>),
    /// Nothing to learn from, for this reason.
    Useless(&'static str),
}

/// How often a column has each cell, until it has more different ones than a column of words may.
#[derive(Default)]
pub struct Tally {
    counts: HashMap<Box<[u8]>, usize>,
}

impl Tally {
    pub fn add(&mut self, cell: &[u8]) {
        if self.counts.len() > MAX_SPELLINGS {
            return;
        }
        match self.counts.get_mut(cell) {
            Some(count) => *count += 1,
            None => drop(self.counts.insert(cell.into(), 1)),
        }
    }

    pub fn contents(&self, options: &Reader) -> Contents {
        let words = self.words(options);
        let filled = self.count(|cell| !is_missing(&text(cell)));
        let numbers = self.count(is_number);
        let texts = self.count(is_text);
        let are_times = 2 * self.count(is_time) > filled;
        let are_like_numbers = 2 * self.count(starts_like_number) > filled;
        let most = if are_like_numbers { MAX_LEVELS } else { MAX_WORDS };
        let are_few = words.len() <= most && self.counts.len() <= MAX_SPELLINGS;
        let repeat = self.count(|cell| !is_blank(cell)) >= 2 * words.len();
        let has_blanks = self.count(is_blank) > 0;

        if numbers > 0 && RARE * texts < filled.max(1) {
            Contents::Numbers
        } else if words.len() + usize::from(has_blanks) == 1 && (!are_like_numbers || repeat) {
            Contents::Useless("never changes")
        } else if are_times {
            Contents::Useless("holds dates or times")
        } else if are_few && repeat {
            Contents::Words(words)
        } else if are_like_numbers {
            Contents::Numbers
        } else {
            Contents::Useless("holds free text (too many different words)")
        }
    }

    fn count(&self, test: impl Fn(&[u8]) -> bool) -> usize {
        self.counts.iter().filter(|(cell, _)| test(cell)).map(|(_, count)| count).sum()
    }

    /// Each word in its commonest spelling, in an order that does not depend on that of the rows.
    fn words(&self, options: &Reader) -> Vec<String> {
        let mut spellings = BTreeMap::<String, usize>::new();
        for (cell, count) in &self.counts {
            *spellings.entry(word(cell)).or_default() += count;
        }
        spellings.remove("");
        let mut groups = BTreeMap::<String, Vec<(&str, usize)>>::new();
        for (spelling, &count) in &spellings {
            let key = if options.keep_case { spelling.clone() } else { fold_case(spelling) };
            groups.entry(key).or_default().push((spelling, count));
        }
        groups.into_values().map(|group| commonest(group).into()).collect()
    }
}
