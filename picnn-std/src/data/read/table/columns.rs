//! What each column of a table is for: a sample's values, its label or its identity.

use std::collections::HashSet;

use super::cell::is_blank;
use super::expected::Expected;
use super::head::Head;
use super::label_column::{Candidates, Guess, OwnLabels};
use super::names::{self, find, plain};
use super::stamps::is_time;
use super::words::{Encoding, holds_words};
use crate::data::Problem;
use crate::data::error::list;
use crate::data::read::options::{LabelColumn, Reader};

/// The columns of a table by their use, numbered from 0.
#[derive(Clone, Default)]
pub struct Columns {
    /// A sample's first values.
    pub numbers: Vec<usize>,
    /// Its other values.
    pub words: Vec<(usize, Encoding)>,
    pub labels: Vec<usize>,
    /// The first of the columns that identify a row.
    pub index: Option<usize>,
    /// Nameless columns that must stay empty.
    pub empty: Vec<usize>,
    /// Whether the label is at one end of `numbers`, and only the cells can tell which.
    pub label_at_an_end: bool,
    /// Whether a model has settled which columns hold words.
    pub are_encoded: bool,
    pub notes: Vec<String>,
}

impl Columns {
    /// The columns of a file of samples. `key` names one that a file of labels has too.
    pub fn of_samples(
        head: &Head,
        own: OwnLabels,
        key: Option<&str>,
        options: &Reader,
    ) -> Result<Self, Problem> {
        let mut columns = Self::without_index(head, key, options);
        columns.ignore(head, options)?;
        let expected = Expected::new(head, options);
        let by_name = expected.find(head)?;
        columns.remove(&by_name);

        let labels = columns.find_labels(head, own, &expected, !by_name.is_empty(), options)?;
        columns.remove(&labels);
        if !by_name.is_empty() {
            let unused = std::mem::take(&mut columns.numbers);
            columns.note_left_out(head, &unused, "the model does not use");
            let (numbers, words) = by_name.split_at(expected.numbers.len());
            columns.numbers = numbers.into();
            columns.words = words.iter().copied().zip(expected.words).collect();
            columns.label_at_an_end = false;
        } else if !expected.words.is_empty() {
            columns.take_words_in_turn(head, expected.words)?;
        } else if !columns.label_at_an_end {
            columns.sort_series(head);
        }
        columns.are_encoded = !options.columns.is_empty();
        if own != OwnLabels::Ignored {
            columns.labels = labels;
        } else if options.labels.is_some() {
            columns.note_left_out(head, &labels, "--labels replaces");
        }
        Ok(columns)
    }

    /// The columns of a file of labels. `key` is one that is known to identify the rows.
    pub fn of_labels(head: &Head, key: Option<usize>, options: &Reader) -> Result<Self, Problem> {
        // --index-column is about the samples, where pictures or a lone column leave no doubt.
        let index_column = options.index_column.filter(|_| key.is_none() && head.width > 1);
        let mut columns = Self::without_index(head, None, &Reader { index_column, ..options.clone() });
        columns.remove(key.as_slice());
        let others = std::mem::take(&mut columns.numbers);
        let candidates = Candidates { head, columns: &others, wanted: None, wanted_words: 0 };
        columns.labels = match (&options.label_column, &candidates.named_as_label()[..]) {
            (Some(choice), _) => candidates.chosen(choice)?,
            (None, _) if others.is_empty() && key.is_none() => columns.index.take().into_iter().collect(),
            (None, &[column]) => vec![column],
            (None, _) => others.clone(),
        };
        let unused = others.first().filter(|column| !columns.labels.contains(column));
        columns.index =
            key.or(columns.index).or(unused.copied().filter(|&column| head.identifies_rows(column)));
        Ok(columns)
    }

    /// The number of values in a sample.
    pub fn size(&self) -> usize {
        self.numbers.len() + self.words.iter().map(|(_, encoding)| encoding.words.len()).sum::<usize>()
    }

    /// The names of a sample's values, unless they are only numbers without a header.
    pub fn names(&self, head: &Head) -> Vec<String> {
        if head.names.is_empty() && self.words.is_empty() {
            return Vec::new();
        }
        let words = self.words.iter().flat_map(|(_, encoding)| encoding.names());
        self.numbers.iter().map(|&column| head.name(column)).chain(words).collect()
    }

    pub fn note_left_out(&mut self, head: &Head, columns: &[usize], why: &str) {
        if !columns.is_empty() {
            self.notes
                .push(format!("left out {}, which {why}", list(columns.iter().map(|&c| head.describe(c)))));
        }
    }

    /// Starts with every column as a number, but for the empty ones and those that identify the row.
    fn without_index(head: &Head, key: Option<&str>, options: &Reader) -> Self {
        let name = |column: usize| head.names.get(column).map(String::as_str);
        let is_empty = |&column: &usize| {
            name(column).is_none_or(str::is_empty)
                && head.preview.iter().all(|row| is_blank(row.cell(column)))
        };
        let (empty, used): (Vec<usize>, Vec<usize>) = (0..head.width).partition(is_empty);
        let labels =
            if let Some(LabelColumn::Named(names)) = &options.label_column { &names[..] } else { &[] };
        let encoded = options.columns.iter().filter_map(|name| Some(name.split_once('=')?.0));
        let asked_for: HashSet<String> =
            labels.iter().chain(&options.columns).map(String::as_str).chain(encoded).map(plain).collect();
        let is_key =
            |column: &usize| name(*column).zip(key).is_some_and(|(name, key)| plain(name) == plain(key));
        let is_index = |&column: &usize| {
            let is_first = column == used[0];
            let by_name =
                name(column).is_some_and(|name| names::is_index(name) || is_first && name.is_empty());
            let by_cells = is_first && used.len() > 2 && head.mostly(column, is_time);
            let is_known = (by_name || by_cells || is_key(&column))
                && name(column).is_none_or(|name| !asked_for.contains(&plain(name)));
            match options.index_column {
                // The stamps were the index.
                Some(true) => is_known || is_first && !head.dialect.is_stamped,
                Some(false) => false,
                None => is_known,
            }
        };
        let (index, numbers): (Vec<usize>, Vec<usize>) = used.iter().copied().partition(is_index);
        let first = used.iter().copied().find(is_key).or(index.first().copied());
        let mut columns = Self { numbers, empty, index: first, ..Self::default() };
        if options.index_column.is_none() {
            columns.note_left_out(head, &index, "only identifies rows (--index-column no keeps it)");
        }
        columns
    }

    fn ignore(&mut self, head: &Head, options: &Reader) -> Result<(), Problem> {
        for name in &options.ignored {
            let by_number = name.parse::<usize>().ok().filter(|number| (1..=head.width).contains(number));
            match (find(&head.names, std::slice::from_ref(name), "--ignore-column names"), by_number) {
                (Ok(columns), _) => self.remove(&columns),
                (_, Some(number)) => self.remove(&[number - 1]),
                // A table for a trained model need not have what the model does not use.
                _ if !options.columns.is_empty() => {}
                (Err(absent), None) => return Err(absent),
            }
        }
        Ok(())
    }

    fn remove(&mut self, columns: &[usize]) {
        let columns: HashSet<&usize> = columns.iter().collect();
        self.numbers.retain(|column| !columns.contains(column));
    }

    /// The label columns among `numbers`. If the values were found `by_name`, only the others are left there.
    fn find_labels(
        &mut self,
        head: &Head,
        own: OwnLabels,
        expected: &Expected,
        by_name: bool,
        options: &Reader,
    ) -> Result<Vec<usize>, Problem> {
        let (wanted, wanted_words) = match expected.words.len() {
            _ if by_name => (None, 0),
            0 => (options.wanted().map(|shape| shape.size()), 0),
            words => (Some(expected.numbers.len() + words), words),
        };
        let candidates = Candidates { head, columns: &self.numbers, wanted, wanted_words };
        let ignored = own == OwnLabels::Ignored;
        // With a file of labels, --label-column is about that file.
        match options.label_column.as_ref().filter(|_| options.labels.is_none()) {
            Some(LabelColumn::Named(names)) if ignored => {
                Ok(find(&head.names, names, "").unwrap_or_default())
            }
            Some(_) if ignored && wanted == Some(self.numbers.len()) => Ok(Vec::new()),
            Some(choice) => candidates.chosen(choice),
            None if by_name && own == OwnLabels::IfAny => Ok(candidates.named_as_label()),
            None if by_name && (ignored || self.numbers.len() < 2) => Ok(self.numbers.clone()),
            None => match candidates.guess(own, options)? {
                Guess::Column(column) => {
                    self.notes.extend(
                        (own == OwnLabels::Needed)
                            .then(|| format!("the labels are {}", head.describe(column))),
                    );
                    Ok(vec![column])
                }
                guess => {
                    self.label_at_an_end = matches!(guess, Guess::AtAnEnd);
                    Ok(Vec::new())
                }
            },
        }
    }

    /// Without names to go by, the columns of words meet a model's `encodings` in their order.
    fn take_words_in_turn(&mut self, head: &Head, encodings: Vec<Encoding>) -> Result<(), Problem> {
        let words: Vec<usize> = self.numbers.extract_if(.., |column| holds_words(head, *column)).collect();
        if words.len() != encodings.len() {
            let expected = format!("words for {}", list(encodings.iter().map(|encoding| &encoding.name)));
            return Err(Problem::unexpected(expected, format!("{} columns of words", words.len())));
        }
        self.words = words.into_iter().zip(encodings).collect();
        Ok(())
    }

    /// Puts a numbered series that was sorted as text back in order.
    fn sort_series(&mut self, head: &Head) {
        let key = |column: &usize| names::numbered(head.names.get(*column)?);
        let stem = |column| key(column).map(|(stem, _)| stem);
        let mut series =
            self.numbers.iter().filter(|&&column| !holds_words(head, column)).map(stem).peekable();
        let first = series.peek().copied().flatten();
        if first.is_some() && series.all(|stem| stem == first) && !self.numbers.is_sorted_by_key(key) {
            self.numbers.sort_by_key(key);
            self.notes.push("put the numbered columns in order".into());
        }
    }
}
