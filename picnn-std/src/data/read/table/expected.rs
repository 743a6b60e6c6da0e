//! Finding the columns that a model was trained on.

use std::collections::HashSet;

use super::cell::{is_blank, is_number};
use super::head::Head;
use super::names::{find, plain};
use super::rows::Row;
use super::words::{Encoding, holds_words};
use crate::data::Problem;
use crate::data::read::options::Reader;

/// The columns that a model was trained on.
pub struct Expected {
    pub numbers: Vec<String>,
    pub words: Vec<Encoding>,
}

impl Expected {
    pub fn new(head: &Head, options: &Reader) -> Self {
        // A table may have been encoded by its maker, with names such as `colour=red`.
        let header: HashSet<String> = head.names.iter().map(|name| plain(name)).collect();
        let is_all_numbers = head.names.is_empty()
            && head.width >= options.columns.len()
            && (0..head.width).all(|column| !holds_words(head, column));
        let (numbers, words) =
            Encoding::from_names(&options.columns, |name| is_all_numbers || header.contains(&plain(name)));
        Self { numbers, words }
    }

    /// Where the table has them, numbers first; nowhere if neither names nor words show that.
    pub fn find(&self, head: &Head) -> Result<Vec<usize>, Problem> {
        let words = self.words.iter().map(|encoding| encoding.name.clone());
        let wanted: Vec<String> = self.numbers.iter().cloned().chain(words).collect();
        let places: Option<Vec<usize>> = wanted.iter().map(|name| Head::made_up_for(name)).collect();
        match (find(&head.names, &wanted, "the model was trained on"), places) {
            (Err(_), Some(places)) => Ok(self.find_by_place(head, &places).unwrap_or_default()),
            (Err(_), None) if head.names.is_empty() => Ok(Vec::new()),
            (found, _) => found,
        }
    }

    /// A model that had no header knows its columns by their `places`. They have moved up by one if this table
    /// lacks a label that came first.
    fn find_by_place(&self, head: &Head, places: &[usize]) -> Option<Vec<usize>> {
        let moved = |by: usize| places.iter().map(|place| place.checked_sub(by)).collect::<Option<Vec<_>>>();
        let mut fitting = [0, 1].into_iter().filter_map(moved).filter(|columns| {
            let rows = head.preview.iter().filter(|row| self.fits(row, columns)).count();
            2 * rows > head.preview.len() && columns.iter().all(|&column| column < head.width)
        });
        fitting.next().filter(|_| !self.words.is_empty() && fitting.next().is_none())
    }

    /// Whether a row has numbers and known words in these columns.
    fn fits(&self, row: &Row, columns: &[usize]) -> bool {
        let (numbers, words) = columns.split_at(self.numbers.len());
        let is_known = |(&column, encoding): (&usize, &Encoding)| {
            let cell = row.cell(column);
            is_blank(cell) || encoding.place_of(cell).is_some()
        };
        numbers.iter().all(|&column| is_number(row.cell(column)))
            && words.iter().zip(&self.words).all(is_known)
    }
}
