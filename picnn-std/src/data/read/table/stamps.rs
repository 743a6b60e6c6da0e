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
    let Some(after_clock) = skip_clock(line) else { return 0 };
    let after_mark = MARKS.iter().find_map(|mark| skip_spaces(after_clock).strip_prefix(mark.as_bytes()));
    let rest = skip_spaces(after_mark.unwrap_or(after_clock));
    let is_separator = |byte: &u8| b",;\t|".contains(byte);
    let is_stamp = match (after_mark, rest.iter().position(is_separator)) {
        (Some(_), first_cell) => first_cell != Some(0),
        // With only a space after the time, a number must share its cell. One such as +0100 is its zone.
        (None, Some(len)) => {
            let is_zone = len == 5 && matches!(rest, [b'+' | b'-', b'0' | b'1', _, b'0' | b'3', b'0', ..]);
            rest.len() < after_clock.len() && is_number(&rest[..len]) && !is_zone
        }
        (None, None) => false,
    };
    if is_stamp { line.len() - rest.len() } else { 0 }
}

/// What follows a time of day with its seconds, which may have a bracket and a date before it.
fn skip_clock(line: &[u8]) -> Option<&[u8]> {
    let date = line.iter().take_while(|byte| byte.is_ascii_digit() || b"[(-/. T".contains(byte)).count();
    let clock = line[date..].iter().take_while(|byte| byte.is_ascii_digit() || b":.".contains(byte));
    let has_seconds = date > 0 && clock.clone().filter(|&&byte| byte == b':').count() >= 2;
    let rest = &line[date + clock.count()..];
    has_seconds.then(|| rest.strip_prefix(b"Z").unwrap_or(rest))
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
