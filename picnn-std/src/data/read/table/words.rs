//! Columns of a few words, such as `True` and `False` or the names of towns.
//!
//! Each word becomes a value of the sample, which is 1 in the rows that have the word. The value is named
//! `column=word`, and a model keeps those names, so later tables are encoded in the same way.

use std::collections::HashMap;

use super::cell::{is_text, quote, text};
use super::head::Head;
use crate::data::error::list;
use crate::data::names::{canonical, fold_case, is_missing};
use crate::data::{Problem, Result};

/// Spellings of no and of yes.
const BOOLEANS: [[&str; 6]; 2] =
    [["false", "no", "n", "f", "0", "off"], ["true", "yes", "y", "t", "1", "on"]];

/// Whether a column's first cells are words: a fifth or more of those that are filled in are no numbers.
pub fn holds_words(head: &Head, column: usize) -> bool {
    let cells = head.preview.iter().map(|row| row.cell(column));
    let texts = cells.clone().filter(|cell| is_text(cell)).count();
    texts > 0 && 5 * texts >= cells.filter(|cell| !is_missing(&text(cell))).count()
}

/// How the words of one column become values.
#[derive(Clone)]
pub struct Encoding {
    /// The column's name.
    pub name: String,
    pub words: Vec<String>,
    /// Each word's place, by its spelling and by what its spellings have in common.
    places: HashMap<String, usize>,
}

impl Encoding {
    pub fn new(name: &str, words: Vec<String>) -> Self {
        let folded = words.iter().map(|word| fold_case(word)).zip(0..);
        let places = folded.chain(words.iter().cloned().zip(0..)).collect();
        Self { name: name.replace('=', "_"), words, places }
    }

    /// Splits the names of a model's values into the columns of numbers and the encodings of words. Names for
    /// which `is_column` holds are whole, whatever signs they have.
    pub fn from_names(names: &[String], is_column: impl Fn(&str) -> bool) -> (Vec<String>, Vec<Self>) {
        let split = |name| str::split_once(name, '=').filter(|_| !is_column(name));
        let count = names.iter().rposition(|name| split(name).is_none()).map_or(0, |last| last + 1);
        let words: Vec<(&str, &str)> =
            names[count..].iter().filter_map(|name| name.split_once('=')).collect();
        let encoding =
            |same: &[(&str, &str)]| Self::new(same[0].0, same.iter().map(|&(_, word)| word.into()).collect());
        (names[..count].to_vec(), words.chunk_by(|a, b| a.0 == b.0).map(encoding).collect())
    }

    /// The names of its values.
    pub fn names(&self) -> impl Iterator<Item = String> {
        self.words.iter().map(|word| format!("{}={word}", self.name))
    }

    /// Fills in a cell's `values`. Those of an empty cell are all 0.
    pub fn encode(&self, cell: &[u8], values: &mut [f32]) -> Result<(), Problem> {
        values.fill(0.0);
        match self.place_of(cell) {
            Some(place) => values[place] = 1.0,
            None if word(cell).is_empty() => {}
            None => {
                let expected = format!("one of the words that the model learned ({})", list(&self.words));
                return Err(Problem::unexpected(expected, quote(cell)));
            }
        }
        Ok(())
    }

    /// Which of its words a cell has.
    pub fn place_of(&self, cell: &[u8]) -> Option<usize> {
        let word = word(cell);
        let known = self.places.get(&word).or_else(|| self.places.get(&fold_case(&word)));
        known.copied().or_else(|| self.synonym(&word))
    }

    /// The place of `True` for `yes`, and the like.
    fn synonym(&self, word: &str) -> Option<usize> {
        let truth =
            |word: &str| BOOLEANS.iter().position(|all| all.iter().any(|one| one.eq_ignore_ascii_case(word)));
        let truths: Vec<usize> = self.words.iter().map(|word| truth(word)).collect::<Option<_>>()?;
        truths.iter().position(|&own| Some(own) == truth(word))
    }
}

/// A cell as a word, which a model file can hold.
pub fn word(cell: &[u8]) -> String {
    canonical(text(cell).trim_matches('"')).replace('\0', "")
}
