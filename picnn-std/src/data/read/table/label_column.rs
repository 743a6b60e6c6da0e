//! Finding the column that has the labels.

use super::cell::{is_blank, is_number};
use super::head::Head;
use super::names::{self, find, plain};
use super::shape::picture_in;
use crate::data::Problem;
use crate::data::error::list;
use crate::data::read::options::{LabelColumn, Reader};

/// Whether labels are read from the file that has the samples.
#[derive(Clone, Copy, PartialEq)]
pub enum OwnLabels {
    Needed,
    /// They are read if a column clearly has them.
    IfAny,
    /// They are in another file, or not wanted. A column of them is left out.
    Ignored,
}

pub enum Guess {
    None,
    Column(usize),
    /// It is the first or the last of a row of pixels, and only all the cells can tell which.
    AtAnEnd,
}

/// The columns that a label may be among, and what a model or an option says of the others.
pub struct Candidates<'a> {
    pub head: &'a Head,
    pub columns: &'a [usize],
    /// How many of them a sample takes, if that is known.
    pub wanted: Option<usize>,
    /// How many of those hold words.
    pub wanted_words: usize,
}

impl Candidates<'_> {
    /// The columns that the user chose.
    pub fn chosen(&self, choice: &LabelColumn) -> Result<Vec<usize>, Problem> {
        Ok(match choice {
            LabelColumn::First => self.columns.first().into_iter().copied().collect(),
            LabelColumn::Last => self.columns.last().into_iter().copied().collect(),
            LabelColumn::None => Vec::new(),
            LabelColumn::Named(names) => find(&self.head.names, names, "--label-column names")?,
        })
    }

    pub fn named_as_label(&self) -> Vec<usize> {
        self.matching(|column| self.head.names.get(column).is_some_and(|name| names::is_label(name)))
    }

    pub fn texts(&self) -> Vec<usize> {
        self.matching(|column| self.head.mostly(column, |cell| !is_number(cell) && !is_blank(cell)))
    }

    /// The column that can only be the labels.
    pub fn guess(&self, own: OwnLabels, options: &Reader) -> Result<Guess, Problem> {
        let count = self.columns.len();
        let mut likely = self.named_as_label();
        if count < 2 || self.wanted == Some(count) && likely.is_empty() {
            return Ok(Guess::None);
        }
        if likely.is_empty() && options.labels.is_none() {
            likely = self.likely_by_contents(own)?;
        }
        if let ([column], OwnLabels::Needed, None) = (&likely[..], own, self.wanted) {
            likely.extend(self.rivals_of(*column));
        }
        let has_one_more = self.fits(count - 1);
        match likely[..] {
            [column] => Ok(Guess::Column(column)),
            [] if self.fits(count) || options.labels.is_some() => Ok(Guess::None),
            [] if has_one_more && options.wanted().is_none_or(|shape| shape.pixels() > 1) => {
                Ok(Guess::AtAnEnd)
            }
            [] if own != OwnLabels::Needed && !(self.wanted.is_some() && has_one_more) => Ok(Guess::None),
            [] => Err(unclear_label(format!("nothing shows which of the {count} columns has the labels"))),
            _ => Err(unclear_label(format!("the labels could be {}", self.describe(&likely)))),
        }
    }

    /// The columns, such as `price`, that are as likely to be the labels as a `column` that only may be.
    fn rivals_of(&self, column: usize) -> Vec<usize> {
        let name = self.head.name(column);
        // In the middle of a row, `class` and `category` are often inputs.
        let may_be_input = ["class", "categor"].iter().any(|stem| plain(&name).starts_with(stem));
        let is_certain = names::is_label(&name) && (self.is_at_an_end(column) || !may_be_input);
        if is_certain || names::is_outcome(&name) {
            return Vec::new();
        }
        self.matching(|other| self.head.names.get(other).is_some_and(|name| names::is_outcome(name)))
    }

    /// Text is a label only at an end of the row. In the middle it is as likely to be an input, such as a town.
    fn likely_by_contents(&self, own: OwnLabels) -> Result<Vec<usize>, Problem> {
        let texts = self.texts();
        let at_ends: Vec<usize> = texts.iter().copied().filter(|&column| self.is_at_an_end(column)).collect();
        match texts.len().saturating_sub(self.wanted_words) {
            0 => Ok(self.odd_name().into_iter().collect()),
            1 if !at_ends.is_empty() => Ok(at_ends),
            _ if own != OwnLabels::Needed && self.wanted.is_none() => Ok(Vec::new()),
            _ => Err(unclear_label(format!(
                "the words in {} could be the labels, or inputs",
                self.describe(&texts)
            ))),
        }
    }

    /// The column at one end whose name stands apart from a numbered series, as in `x1, x2, x3, y`.
    fn odd_name(&self) -> Option<usize> {
        let names = &self.head.names;
        let is_time = |name: &str| ["t", "time"].contains(&&*plain(name));
        match self.matching(|column| names.get(column).is_some_and(|name| names::numbered(name).is_none()))[..]
        {
            [odd] if self.columns.len() > 2 && !is_time(&names[odd]) && self.is_at_an_end(odd) => Some(odd),
            _ => None,
        }
    }

    /// Whether so many of the columns make a sample of the wanted size or, if none is, a picture.
    fn fits(&self, count: usize) -> bool {
        self.wanted
            .map_or_else(|| picture_in(self.head, self.columns, count).is_some(), |wanted| wanted == count)
    }

    fn is_at_an_end(&self, column: usize) -> bool {
        [self.columns.first(), self.columns.last()].contains(&Some(&column))
    }

    fn matching(&self, test: impl Fn(usize) -> bool) -> Vec<usize> {
        self.columns.iter().copied().filter(|&column| test(column)).collect()
    }

    fn describe(&self, columns: &[usize]) -> String {
        list(columns.iter().map(|&column| self.head.describe(column)))
    }
}

pub fn unclear_label(question: String) -> Problem {
    Problem::ambiguous(
        question,
        "give --label-column first, last or a name, or a file of labels with --labels",
    )
}
