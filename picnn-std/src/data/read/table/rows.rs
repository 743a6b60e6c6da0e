//! A text file as rows of cells: its encoding, its separator and its line numbers.

use std::io::{self, BufReader, Read};
use std::path::Path;

use csv::{ByteRecord, ReaderBuilder, Terminator};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::cell::{is_blank, is_number};
use super::stamps::{Unstamped, are_stamped};
use crate::data::dataset::CHUNK;
use crate::data::error::At;
use crate::data::read::input::Input;
use crate::data::{Problem, Result};

/// A cell takes far more memory than its text, so a row has a limit on each.
const MAX_ROW: u64 = 4_000_000;
const MAX_CELLS: usize = 1 << 18;

/// The first rows, from which the separator and the layout are worked out, are this many at most...
const PREVIEW_ROWS: usize = 64;

/// ...and past the first few, they stop at this many cells.
const PREVIEW_CELLS: usize = 1 << 15;

#[derive(Clone, Default)]
pub struct Row {
    pub line: u64,
    pub cells: ByteRecord,
}

impl Row {
    /// The number of cells, without the empty ones at the end.
    pub fn width(&self) -> usize {
        self.cells.iter().rposition(|cell| !is_blank(cell)).map_or(0, |last| last + 1)
    }

    /// A cell, which is empty if the row is too short.
    pub fn cell(&self, column: usize) -> &[u8] {
        self.cells.get(column).unwrap_or_default()
    }
}

#[derive(Clone, Copy)]
pub struct Dialect {
    separator: u8,
    line_end: u8,
    /// Whether each line starts with a time, which is left out.
    pub is_stamped: bool,
}

impl Dialect {
    /// Finds the dialect that divides most of the first rows into cells, and returns it with those rows.
    ///
    /// Spaces divide rows with at least so many `numbers`, since names have spaces too.
    pub fn detect(path: &Path, numbers: usize) -> Result<(Self, Vec<Row>)> {
        let mut start = Vec::new();
        open_text(path)?.take(CHUNK as u64).read_to_end(&mut start).at(path.display())?;
        if start.contains(&0) {
            let expected = "CSV (as UTF-8), IDX, .npy or a picture";
            return Err(Problem::unexpected(expected, "another kind of file").at(path.display()));
        }
        let line_end = if start.contains(&b'\r') && !start.contains(&b'\n') { b'\r' } else { b'\n' };
        let is_stamped = are_stamped(&start, line_end);
        // Commas and spaces come last, since they also turn up inside cells.
        for separator in *b"\t;|, " {
            if start.contains(&separator) {
                let dialect = Self { separator, line_end, is_stamped };
                let rows = dialect.preview(path)?;
                let is_divided = |row: &&Row| {
                    row.cells.len() > 1
                        && (separator != b' ' || row.cells.iter().filter(|c| is_number(c)).count() >= numbers)
                };
                let is_last_divided = rows.last().is_some_and(|row| is_divided(&row));
                if 2 * rows.iter().filter(is_divided).count() + usize::from(is_last_divided) > rows.len() {
                    return Ok((dialect, rows));
                }
            }
        }
        let dialect = Self { separator: b',', line_end, is_stamped };
        Ok((dialect, dialect.preview(path)?))
    }

    fn preview(self, path: &Path) -> Result<Vec<Row>> {
        let (mut rows, mut row) = (Rows::open(path, self)?, Row::default());
        let (mut preview, mut cells) = (Vec::new(), 0);
        while preview.len() < PREVIEW_ROWS
            && (cells < PREVIEW_CELLS || preview.len() < 4)
            && rows.read(&mut row)?
        {
            cells += row.cells.len();
            preview.push(std::mem::take(&mut row));
        }
        Ok(preview)
    }
}

fn open_text(path: &Path) -> Result<impl Read + use<>> {
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(Input::open(path)?.contents))
}

/// The rows of a file that are not blank.
pub struct Rows<'a> {
    path: &'a Path,
    dialect: Dialect,
    reader: csv::Reader<io::Take<Box<dyn Read>>>,
}

impl<'a> Rows<'a> {
    pub fn open(path: &'a Path, dialect: Dialect) -> Result<Self> {
        // With every row ended by the same byte, the reader's line count is always one past the row's.
        // The CR of a CRLF stays in the last cell, as space.
        let text = open_text(path)?.chain(io::Cursor::new([dialect.line_end]));
        let text: Box<dyn Read> = match dialect.is_stamped {
            true => Box::new(Unstamped::new(BufReader::new(text), dialect.line_end)),
            false => Box::new(text),
        };
        let reader = ReaderBuilder::new()
            .delimiter(dialect.separator)
            .terminator(Terminator::Any(dialect.line_end))
            .has_headers(false)
            .flexible(true)
            .buffer_capacity(CHUNK)
            .from_reader(text.take(0));
        Ok(Self { path, dialect, reader })
    }

    /// Reads the next row into `row`, or returns `false` at the end.
    pub fn read(&mut self, row: &mut Row) -> Result<bool> {
        let too_large = |limit, what| Err(Problem::TooLarge { limit, what }.at(self.path.display()));
        self.reader.get_mut().set_limit(MAX_ROW);
        loop {
            let more =
                self.reader.read_byte_record(&mut row.cells).map_err(|error| match error.into_kind() {
                    csv::ErrorKind::Io(error) => error.into(),
                    other => Problem::format(format!("{other:?}")),
                });
            let more = more.at(self.path.display())?;
            let position = self.reader.position();
            row.line = if self.dialect.line_end == b'\n' { position.line() - 1 } else { position.record() };
            if self.reader.get_ref().limit() == 0 {
                return too_large(MAX_ROW, "bytes in a row");
            }
            if self.dialect.separator == b' ' {
                row.cells = row.cells.iter().filter(|cell| !is_blank(cell)).collect();
            }
            if row.cells.len() > MAX_CELLS {
                return too_large(MAX_CELLS as u64, "cells in a row");
            }
            if !more || row.width() > 0 {
                return Ok(more);
            }
        }
    }
}
