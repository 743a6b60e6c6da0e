//! The times that a serial monitor or a logger puts in front of each line, as in `09:30:01.100 -> 1.5,20`.

use std::io::{self, BufRead, Read};

use super::cell::is_number;

/// What may come between the time and the line itself.
const MARKS: [&str; 5] = ["->", "→", ">", "]", ")"];

/// Whether a cell is a date or a time of day.
pub fn is_time(cell: &[u8]) -> bool {
    let cell = cell.trim_ascii();
    let is_part = |byte: &u8| byte.is_ascii_digit() || b"-/:.,+[] TZAPM".contains(byte);
    let separators = cell.iter().skip(1).filter(|byte| b"-/:".contains(byte)).count();
    cell.iter().all(is_part) && separators >= 2
}

/// Whether most lines of `text` start with a time that is not a cell of its own.
pub fn are_stamped(text: &[u8], line_end: u8) -> bool {
    let lines = text.split(|&byte| byte == line_end).filter(|line| !line.trim_ascii().is_empty());
    2 * lines.clone().filter(|line| stamp_len(line) > 0).count() > lines.count()
}

/// The length of the stamp that a line starts with, or 0.
fn stamp_len(line: &[u8]) -> usize {
    after_time(line).or_else(|| after_prefix(line)).map_or(0, |rest| line.len() - rest.len())
}

fn is_separator(byte: &u8) -> bool {
    b",;\t|".contains(byte)
}

/// What follows a time of day that is not a cell of its own.
fn after_time(line: &[u8]) -> Option<&[u8]> {
    let after_clock = skip_clock(line)?;
    // Only a mark after them shows that these are milliseconds, and not the first value.
    let rest = match after_clock {
        [b',', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', rest @ ..] if skip_mark(rest).is_some() => rest,
        rest => rest,
    };
    if let Some(rest) = skip_mark(rest) {
        return Some(rest).filter(|rest| !rest.first().is_some_and(is_separator));
    }
    let end = rest.iter().position(is_separator)?;
    let (cell, separator, others) = (rest[..end].trim_ascii_end(), rest[end], &rest[end + 1..]);
    // A tab or a bar that is the only one does not separate the cells.
    if cell.is_empty() {
        let is_lone = separator != b',' && !others.contains(&separator);
        return (is_lone && others.split(is_separator).count() > 2).then_some(others);
    }
    // Without a mark, a number must share the time's cell. One such as +0100 is its zone.
    let start = cell.iter().rposition(|&byte| byte == b' ')? + 1;
    let is_zone = matches!(cell[start..], [b'+' | b'-', b'0' | b'1', _, b'0' | b'3', b'0']);
    let is_first = !cell[..start].iter().any(u8::is_ascii_digit);
    (is_first && is_number(&cell[start..]) && !is_zone).then(|| &rest[start..])
}

/// What follows any other prefix with digits and a mark, if the first value shares its cell: `[12.5] 0.3,...`,
/// `9:30 AM -> 0.3,...` or `I (120) imu: 0.3,...`.
fn after_prefix(line: &[u8]) -> Option<&[u8]> {
    let cell = &line[..line.iter().position(is_separator)?];
    let space = cell.trim_ascii_end().iter().rposition(|&byte| byte == b' ')?;
    let prefix = cell[..space].trim_ascii_end();
    let has_mark = MARKS.iter().chain(&[":"]).any(|mark| prefix.ends_with(mark.as_bytes()));
    let is_stamp = has_mark && prefix.iter().any(u8::is_ascii_digit) && !prefix.contains(&b'"');
    (is_stamp && is_number(&cell[space..])).then(|| &line[space + 1..])
}

fn skip_mark(text: &[u8]) -> Option<&[u8]> {
    MARKS.iter().find_map(|mark| skip_spaces(text).strip_prefix(mark.as_bytes())).map(skip_spaces)
}

/// What follows a time of day with its seconds, which may have a bracket and a date before it.
fn skip_clock(line: &[u8]) -> Option<&[u8]> {
    let date = line.iter().take_while(|byte| byte.is_ascii_digit() || b"[(-/. T".contains(byte)).count();
    let clock = line[date..].iter().take_while(|byte| byte.is_ascii_digit() || b":.".contains(byte));
    let has_seconds = date > 0 && clock.clone().filter(|&&byte| byte == b':').count() >= 2;
    let rest = &line[date + clock.count()..];
    let suffix = ["Z", " AM", " PM"].iter().find_map(|suffix| rest.strip_prefix(suffix.as_bytes()));
    has_seconds.then_some(suffix.unwrap_or(rest))
}

fn skip_spaces(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|&&byte| byte == b' ').count()..]
}

/// A text without the stamps of its lines.
pub struct Unstamped<R> {
    text: R,
    line_end: u8,
    line: io::Cursor<Vec<u8>>,
}

impl<R> Unstamped<R> {
    pub fn new(text: R, line_end: u8) -> Self {
        Self { text, line_end, line: io::Cursor::default() }
    }
}

impl<R: BufRead> Read for Unstamped<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        /// More than a row may have.
        const LONGEST: u64 = 1 << 23;
        if self.line.fill_buf()?.is_empty() {
            let line = self.line.get_mut();
            line.clear();
            self.text.by_ref().take(LONGEST).read_until(self.line_end, line)?;
            let stamp = stamp_len(line);
            self.line.set_position(stamp as u64);
        }
        self.line.read(buffer)
    }
}
