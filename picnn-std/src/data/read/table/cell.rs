//! One cell of a table, as a number or as text.

use std::borrow::Cow;

use crate::data::names::is_missing;

/// A cell's text without the space around it.
pub fn text(cell: &[u8]) -> Cow<'_, str> {
    match String::from_utf8_lossy(cell) {
        Cow::Borrowed(text) => text.trim().into(),
        Cow::Owned(text) => text.trim().to_owned().into(),
    }
}

pub fn is_blank(cell: &[u8]) -> bool {
    cell.trim_ascii().is_empty()
}

/// Whether a cell is a number in any spelling, NaN included.
pub fn is_number(cell: &[u8]) -> bool {
    small_number(cell).is_some() || Numbers::default().parse(cell, 0, 0).is_some()
}

/// Whether a cell is neither a number nor a mark for a missing one.
pub fn is_text(cell: &[u8]) -> bool {
    !is_number(cell) && !is_missing(&text(cell))
}

/// Whether a cell has a digit before any letter, as `12 kg`, `$5` and `1,200.50` do.
pub fn starts_like_number(cell: &[u8]) -> bool {
    text(cell).chars().find(|letter| letter.is_alphanumeric()).is_some_and(|first| first.is_ascii_digit())
}

/// A cell for a message.
pub fn quote(cell: &[u8]) -> String {
    match text(cell).chars().take(40).collect::<String>() {
        text if text.is_empty() => "an empty cell".into(),
        text => format!("{text:?}"),
    }
}

/// Up to three digits, which is nearly every cell of a table of pixels.
#[inline]
pub fn small_number(cell: &[u8]) -> Option<u16> {
    let digit = |byte: u8| byte.is_ascii_digit().then(|| u16::from(byte - b'0'));
    match *cell {
        [a] => digit(a),
        [a, b] => Some(10 * digit(a)? + digit(b)?),
        [a, b, c] => Some(100 * digit(a)? + 10 * digit(b)? + digit(c)?),
        _ => None,
    }
}

/// A cell that has been seen: its line, its column and its text.
pub type Seen = (u64, usize, String);

/// Reads numbers, and remembers how the file marks decimals: `1,234` means nothing until that is known.
#[derive(Default)]
pub struct Numbers {
    has_point: bool,
    /// The first number with a comma.
    comma: Option<Seen>,
    /// Whether some comma could not be separating thousands.
    comma_is_decimal: bool,
}

impl Numbers {
    pub fn parse(&mut self, cell: &[u8], line: u64, column: usize) -> Option<f64> {
        let text = str::from_utf8(cell).ok()?.trim();
        if let Ok(number) = text.parse() {
            self.has_point = self.has_point || text.contains('.');
            return Some(number);
        }
        let number = text.replace(',', ".").replace('\u{2212}', "-").parse().ok()?;
        match text.trim_start_matches(['-', '+', '\u{2212}']).split_once(',') {
            Some((whole, rest)) => {
                let may_be_thousands =
                    (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3;
                self.comma_is_decimal |= !may_be_thousands;
                self.comma.get_or_insert_with(|| (line, column, text.into()));
            }
            None => self.has_point |= text.contains('.'),
        }
        Some(number)
    }

    /// A number whose comma may not be a decimal mark, once the whole file has been read.
    pub fn doubtful(&self) -> Option<&Seen> {
        self.comma.as_ref().filter(|_| self.has_point || !self.comma_is_decimal)
    }
}
