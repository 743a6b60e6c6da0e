//! The top of a table: its title, its header, and where the samples start.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::cell::{is_blank, is_number, quote, text};
use super::names;
use super::rows::{Dialect, Row, Rows};
use crate::data::error::At;
use crate::data::names::canonical;
use crate::data::read::keys::Keys;
use crate::data::{Problem, Result};

/// A row of at least this many numbers that count up is taken as names, not as a sample.
const COUNTING: usize = 16;

pub struct Head {
    pub path: PathBuf,
    /// The same, for messages.
    pub file: String,
    pub dialect: Dialect,
    /// The number of columns.
    pub width: usize,
    /// Their names; empty without a header.
    pub names: Vec<String>,
    /// How many rows come before the first sample.
    skipped: usize,
    /// The first samples.
    pub preview: Vec<Row>,
    pub notes: Vec<String>,
}

impl Head {
    pub fn read(path: &Path, header: Option<bool>) -> Result<Self> {
        Self::of_rows(path, Dialect::detect(path, 2)?, header)
    }

    /// The same for a table of pictures' names and labels, which may have only a space between them.
    pub fn read_listing(path: &Path, header: Option<bool>) -> Result<Self> {
        Self::of_rows(path, Dialect::detect(path, 0)?, header)
    }

    fn of_rows(path: &Path, (dialect, mut rows): (Dialect, Vec<Row>), header: Option<bool>) -> Result<Self> {
        let file = path.display().to_string();
        let mut start = first_sample(&rows);
        if start == rows.len() {
            return Err(Problem::Empty.at(file));
        }
        let filled = usual(rows[start..].iter().map(Row::width));
        let cells = usual(rows[start..].iter().map(|row| row.cells.len()));
        // The column of an index, or a few others, may be nameless.
        let fits = |row: &Row| (filled..=cells).contains(&row.width());
        let above = rows[..start].iter().position(|row| fits(row) && has_known_name(row));
        let mut names_at = above.or_else(|| rows[..start].iter().position(fits));

        let mut notes = Vec::new();
        if dialect.is_stamped {
            notes.push(format!("{file}: left out the time at the start of each line"));
        }
        let first = &rows[start];
        let line = |row: &Row| format!("{file}:{}", row.line);
        match (header, names_at) {
            (Some(false), Some(at)) => (names_at, start) = (None, at),
            (Some(true), None) => (names_at, start) = (Some(start), start + 1),
            (None, None) if starts_with_numbers_as_names(&rows[start..]).at(line(first))? => {
                notes.push(format!("{}: took this row as a header, not as a sample", line(first)));
                (names_at, start) = (Some(start), start + 1);
            }
            (None, None) if start > 0 && rows[start - 1].width() > (filled / 2).max(2) => {
                // Too long for a title.
                let (row, expected) = (&rows[start - 1], format!("a name for each of {filled} columns"));
                return Err(Problem::unexpected(expected, row.width()).at(line(row)));
            }
            _ => {}
        }

        let name = |cell| canonical(text(cell).trim_start_matches("# ").trim_matches('"'));
        let names: Vec<String> = names_at
            .map_or(Vec::new(), |at| rows[at].cells.iter().take(rows[at].width()).map(name).collect());
        let titles = rows[..start].iter().enumerate().filter(|&(at, _)| Some(at) != names_at);
        notes.extend(
            titles.map(|(_, row)| format!("{}: left out the title {}", line(row), quote(row.cell(0)))),
        );
        let preview = rows.split_off(start);
        if preview.is_empty() {
            return Err(Problem::Empty.at(file));
        }
        let width = filled.max(names.len());
        Ok(Self { path: path.into(), file, dialect, width, names, skipped: start, preview, notes })
    }

    /// Reads the whole file, and hands `take` each row from the first sample on.
    pub fn for_each_row(&self, mut take: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        let mut rows = Rows::open(&self.path, self.dialect)?;
        let mut row = Row::default();
        for _ in 0..self.skipped {
            rows.read(&mut row)?;
        }
        while rows.read(&mut row)? {
            take(&row)?;
        }
        Ok(())
    }

    /// Whether a row has a cell for each column, and nothing past them.
    pub fn fits(&self, row: &Row) -> bool {
        row.cells.len() >= self.width && row.width() <= self.width
    }

    /// A whole column, as text.
    pub fn keys(&self, column: usize) -> Result<Keys> {
        let mut cells = Vec::new();
        self.for_each_row(|row| {
            let cell = text(row.cell(column));
            let key = cell.trim_matches('"');
            // pandas writes the whole numbers of a column with gaps as `7.0`.
            let whole = key.strip_suffix(".0").filter(|whole| whole.parse::<u64>().is_ok());
            cells.push(canonical(whole.unwrap_or(key)));
            Ok(())
        })?;
        Ok(Keys { name: self.names.get(column).cloned().unwrap_or_default(), cells })
    }

    /// Whether a column's first cells all differ, and none is a measurement.
    pub fn identifies_rows(&self, column: usize) -> bool {
        let cells: HashSet<&[u8]> = self.preview.iter().map(|row| row.cell(column)).collect();
        let has_fraction = |cell: &&[u8]| text(cell).parse::<f64>().is_ok_and(|number| number.fract() != 0.0);
        cells.len() == self.preview.len() && !cells.iter().any(has_fraction)
    }

    /// A column's name, or one that is made up for it.
    pub fn name(&self, column: usize) -> String {
        self.names.get(column).cloned().unwrap_or_else(|| format!("column {}", column + 1))
    }

    /// The column that a made-up name stands for.
    pub fn made_up_for(name: &str) -> Option<usize> {
        let (_, number) = names::numbered(name).filter(|&(stem, _)| stem == "column ")?;
        usize::try_from(number).ok()?.checked_sub(1)
    }

    /// A cell, for a message.
    pub fn place(&self, line: u64, column: usize) -> String {
        format!("{}:{line}, {}", self.file, self.describe(column))
    }

    /// A column for a message: its number, and its name if it has one.
    pub fn describe(&self, column: usize) -> String {
        match self.names.get(column).filter(|name| !name.is_empty()) {
            Some(name) => format!("column {} ({name})", column + 1),
            None => format!("column {}", column + 1),
        }
    }

    /// Whether most of a column's first cells pass `test`.
    pub fn mostly(&self, column: usize, test: impl Fn(&[u8]) -> bool) -> bool {
        2 * self.preview.iter().filter(|row| test(row.cell(column))).count() > self.preview.len()
    }
}

/// Where the samples seem to start: at the first row with a number or, in a file of labels that may have
/// none, after a header with a known name.
fn first_sample(rows: &[Row]) -> usize {
    let has_numbers = |row: &Row| !row.cell(0).starts_with(b"# ") && row.cells.iter().any(is_number);
    match rows.iter().position(has_numbers) {
        Some(start) if usual(rows[start..].iter().map(Row::width)) > 1 => start,
        _ => only_known_name(rows)
            .filter(|&header| header < 5)
            .or_else(|| lone_words(rows))
            .map_or(0, |header| header + 1),
    }
}

/// In a table of words that repeat, the first full row if no other shares a word with it.
fn lone_words(rows: &[Row]) -> Option<usize> {
    let width = usual(rows.iter().map(Row::width));
    let at = rows.iter().position(|row| row.width() == width)?;
    let below = &rows[at + 1..];
    let words = |column| below.iter().map(|row| row.cell(column)).collect::<HashSet<_>>();
    let is_name =
        |column| 2 * words(column).len() <= below.len() && !words(column).contains(rows[at].cell(column));
    (width > 1 && !below.is_empty() && (0..width).all(is_name)).then_some(at)
}

/// Whether the first of `rows` is a header although it has numbers, as pandas gives unnamed columns.
fn starts_with_numbers_as_names(rows: &[Row]) -> Result<bool, Problem> {
    let (counted, width) = (counted(&rows[0]), rows[0].width());
    let has_corner = is_blank(rows[0].cell(0)) && counted > 0 && counted + 1 == width;
    if has_corner || only_known_name(rows) == Some(0) || counted >= COUNTING && counted + 2 >= width {
        Ok(true)
    } else if counted > 2 && counted == width {
        let question = "this row counts up from 0, so it may be a header";
        Err(Problem::ambiguous(question, "give --header yes or --header no"))
    } else {
        Ok(false)
    }
}

fn has_known_name(row: &Row) -> bool {
    let words = row.cells.iter().filter(|cell| !is_number(cell));
    words.map(text).any(|name| names::is_label(&name) || names::is_index(&name))
}

/// The one row with a name such as `target`. If there are more, it is a class.
fn only_known_name(rows: &[Row]) -> Option<usize> {
    rows.iter().position(has_known_name).filter(|&at| !rows[at + 1..].iter().any(has_known_name))
}

/// The commonest of `counts`, and the larger of two that tie.
fn usual(counts: impl Iterator<Item = usize>) -> usize {
    let mut times = BTreeMap::new();
    counts.for_each(|count| *times.entry(count).or_insert(0) += 1);
    times.into_iter().max_by_key(|&(_, times)| times).map_or(0, |(count, _)| count)
}

/// How many cells near the start of a row read 0, 1, 2 and so on.
fn counted(row: &Row) -> usize {
    let from = |skip| {
        row.cells
            .iter()
            .skip(skip)
            .zip(0..)
            .take_while(|(cell, n): &(_, u32)| text(cell) == n.to_string())
            .count()
    };
    (0..3).map(from).max().unwrap_or(0)
}
