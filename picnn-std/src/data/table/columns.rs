//! What each column of a table is for: a sample's values, its label or its identity.

use std::collections::HashSet;

use picnn_core::Shape;

use super::cell::{is_blank, is_number};
use super::head::Head;
use super::names::{self, find, plain};
use crate::data::error::list;
use crate::data::open::OwnLabels;
use crate::data::{LabelColumn, Problem, Reader};

/// The picture that a row of this many values may be: square, grey or RGB, and 8 or more on a side.
pub fn picture_of(values: usize) -> Option<Shape> {
    let square =
        |channels: usize| Shape::new((values / channels).isqrt(), (values / channels).isqrt(), channels);
    [1, 3].map(square).into_iter().find(|shape| shape.size() == values && shape.rows >= 8)
}

/// The columns of a table by their use, numbered from 0.
#[derive(Clone, Default)]
pub struct Columns {
    pub values: Vec<usize>,
    pub labels: Vec<usize>,
    /// The first of the columns that identify a row.
    pub index: Option<usize>,
    /// Nameless columns that must stay empty.
    pub empty: Vec<usize>,
    /// Whether the label is at one end of `values`, and only the cells can tell which.
    pub label_at_an_end: bool,
    pub notes: Vec<String>,
}

impl Columns {
    /// The columns of a file of samples.
    pub fn of_samples(head: &Head, own: OwnLabels, options: &Reader) -> Result<Self, Problem> {
        let mut columns = Self::without_index(head, options);
        let wanted = if head.names.is_empty() { &[] } else { &options.columns[..] };
        let expected = find(&head.names, wanted, "the model was trained on")?;
        let by_name = !expected.is_empty();
        let taken: HashSet<&usize> = expected.iter().collect();
        columns.values.retain(|column| !taken.contains(column));

        let ignored = own == OwnLabels::Ignored;
        let all_are_values = options.wanted().is_some_and(|shape| shape.size() == columns.values.len());
        // With a file of labels, --label-column is about that file.
        let labels = match options.label_column.as_ref().filter(|_| options.labels.is_none()) {
            Some(LabelColumn::Named(names)) if ignored => find(&head.names, names, "").unwrap_or_default(),
            Some(_) if ignored && all_are_values => Vec::new(),
            Some(choice) => columns.chosen(head, choice)?,
            None if by_name && (ignored || columns.values.len() < 2) => columns.values.clone(),
            None => columns.guess_label(head, own, options)?.into_iter().collect(),
        };
        let taken: HashSet<&usize> = labels.iter().collect();
        columns.values.retain(|column| !taken.contains(column));

        if by_name {
            let unused = std::mem::replace(&mut columns.values, expected);
            columns.note_left_out(head, &unused, "the model does not use");
            columns.label_at_an_end = false;
        } else if !head.names.is_empty() && !columns.label_at_an_end {
            columns.tidy(head);
        }
        if own == OwnLabels::Needed {
            columns.labels = labels;
        } else if options.labels.is_some() {
            columns.note_left_out(head, &labels, "--labels replaces");
        }
        Ok(columns)
    }

    /// The columns of a file of labels.
    pub fn of_labels(head: &Head, options: &Reader) -> Result<Self, Problem> {
        let mut columns = Self::without_index(head, options);
        columns.labels = match &options.label_column {
            Some(choice) => columns.chosen(head, choice)?,
            None if columns.values.is_empty() => columns.index.take().into_iter().collect(),
            None => match columns.named_as_label(head)[..] {
                [column] => vec![column],
                _ => columns.values.clone(),
            },
        };
        columns.values.clear();
        Ok(columns)
    }

    /// Starts with every column as a value, but for the empty ones and those that identify the row.
    fn without_index(head: &Head, options: &Reader) -> Self {
        let name = |column: usize| head.names.get(column).map(String::as_str);
        let is_empty = |&column: &usize| {
            name(column).is_none_or(str::is_empty)
                && head.preview.iter().all(|row| is_blank(row.cell(column)))
        };
        let (empty, used): (Vec<usize>, Vec<usize>) = (0..head.width).partition(is_empty);
        let labels =
            if let Some(LabelColumn::Named(names)) = &options.label_column { &names[..] } else { &[] };
        let asked_for: HashSet<String> =
            labels.iter().chain(&options.columns).map(|name| plain(name)).collect();
        let is_index = |&column: &usize| {
            let is_first = column == used[0];
            let by_name = name(column).is_some_and(|n| {
                (names::is_index(n) || is_first && n.is_empty()) && !asked_for.contains(&plain(n))
            });
            match options.index_column {
                Some(true) => is_first || by_name,
                Some(false) => false,
                None => by_name,
            }
        };
        let (index, values): (Vec<usize>, Vec<usize>) = used.iter().copied().partition(is_index);
        let mut columns = Self { values, empty, index: index.first().copied(), ..Self::default() };
        if options.index_column.is_none() {
            columns.note_left_out(head, &index, "only identifies rows (--index-column no keeps it)");
        }
        columns
    }

    /// Leaves out columns of words, and puts a numbered series that was sorted as text back in order.
    fn tidy(&mut self, head: &Head) {
        let is_words = |column: &mut usize| {
            let mut cells = head.preview.iter().map(|row| row.cell(*column));
            cells.clone().any(|cell| !is_blank(cell))
                && cells.all(|cell| !is_number(cell) && !cell.iter().any(u8::is_ascii_digit))
        };
        let words: Vec<usize> = self.values.extract_if(.., is_words).collect();
        self.note_left_out(head, &words, "holds text");

        let key = |column: &usize| names::numbered(head.names.get(*column)?);
        let stem = |column| key(column).map(|(stem, _)| stem);
        let is_series =
            self.values.iter().all(|column| stem(column).is_some() && stem(column) == stem(&self.values[0]));
        if is_series && !self.values.is_sorted_by_key(key) {
            self.values.sort_by_key(key);
            self.notes.push("put the numbered columns in order".into());
        }
    }

    fn note_left_out(&mut self, head: &Head, columns: &[usize], why: &str) {
        if !columns.is_empty() {
            self.notes
                .push(format!("left out {}, which {why}", list(columns.iter().map(|&c| head.describe(c)))));
        }
    }

    fn chosen(&self, head: &Head, choice: &LabelColumn) -> Result<Vec<usize>, Problem> {
        Ok(match choice {
            LabelColumn::First => self.values.first().into_iter().copied().collect(),
            LabelColumn::Last => self.values.last().into_iter().copied().collect(),
            LabelColumn::None => Vec::new(),
            LabelColumn::Named(names) => find(&head.names, names, "--label-column names")?,
        })
    }

    fn named_as_label(&self, head: &Head) -> Vec<usize> {
        let is_label = |&column: &usize| head.names.get(column).is_some_and(|name| names::is_label(name));
        self.values.iter().copied().filter(is_label).collect()
    }

    /// Whether so many values make a sample of the wanted shape or, if none is, a picture.
    fn fits(&self, values: usize, options: &Reader) -> bool {
        options.wanted().map_or(picture_of(values).is_some(), |shape| shape.size() == values)
    }

    /// The column that can only be the labels. There may be none, or this may set `label_at_an_end`.
    fn guess_label(
        &mut self,
        head: &Head,
        own: OwnLabels,
        options: &Reader,
    ) -> Result<Option<usize>, Problem> {
        let count = self.values.len();
        if count < 2
            || options.wanted().is_some() && self.fits(count, options) && self.named_as_label(head).is_empty()
        {
            return Ok(None);
        }
        let is_text = |&column: &usize| head.mostly(column, |cell| !is_number(cell) && !is_blank(cell));
        let mut candidates = self.named_as_label(head);
        if candidates.is_empty() && options.labels.is_none() {
            candidates = self.values.iter().copied().filter(is_text).collect();
        }
        if candidates.is_empty() && options.labels.is_none() {
            candidates.extend(self.odd_name(head));
        }
        match candidates[..] {
            [column] => {
                self.notes.extend(
                    (own == OwnLabels::Needed).then(|| format!("the labels are {}", head.describe(column))),
                );
                Ok(Some(column))
            }
            [] if self.fits(count, options) || options.labels.is_some() => Ok(None),
            [] if self.fits(count - 1, options)
                && options.wanted().is_none_or(|shape| shape.pixels() > 1) =>
            {
                self.label_at_an_end = true;
                Ok(None)
            }
            [] if own == OwnLabels::Ignored
                && !(options.wanted().is_some() && self.fits(count - 1, options)) =>
            {
                Ok(None)
            }
            [] => Err(unclear_label(format!("nothing shows which of the {count} columns has the labels"))),
            _ => Err(unclear_label(format!(
                "the labels could be {}",
                list(candidates.iter().map(|&c| head.describe(c)))
            ))),
        }
    }

    /// The column at one end whose name stands apart from a numbered series, as in `x1, x2, x3, y`.
    fn odd_name(&self, head: &Head) -> Option<usize> {
        let in_series =
            |column: &usize| head.names.get(*column).is_none_or(|name| names::numbered(name).is_some());
        let is_time = |name: &str| ["t", "time"].contains(&&*plain(name));
        match self.values.iter().copied().filter(|column| !in_series(column)).collect::<Vec<_>>()[..] {
            [odd] if self.values.len() > 2 && !is_time(&head.names[odd]) => {
                [self.values[0], self.values[self.values.len() - 1]].contains(&odd).then_some(odd)
            }
            _ => None,
        }
    }
}

pub fn unclear_label(question: String) -> Problem {
    Problem::ambiguous(
        question,
        "give --label-column first, last or a name, or a file of labels with --labels",
    )
}
