//! Reads handwritten digits in camera frames and photographs.
//!
//! ```
//! use picnn_std::digits::{DigitReader, Frame, text};
//!
//! // A 7, in two strokes of dark ink.
//! let mut pixels = vec![210; 160 * 120];
//! (30..34).for_each(|y| pixels[y * 160 + 60..][..40].fill(40));
//! (30..90).for_each(|y| pixels[y * 160 + 111 - y / 2..][..4].fill(40));
//!
//! let mut reader = DigitReader::new()?;
//! assert_eq!(text(reader.read(Frame::new(&pixels, 160, 120, 160)?)?), "7");
//! # Ok::<(), picnn_std::Error>(())
//! ```

mod demo;
mod reader;

pub use demo::Demo;
pub use picnn_core::digits::{Bounds, Digit, Frame};
pub use reader::DigitReader;

/// The digits as a string, with a space between rows.
pub fn text(digits: &[Digit]) -> String {
    let mut text = String::new();
    for row in digits.chunk_by(|a, b| a.row == b.row) {
        if !text.is_empty() {
            text.push(' ');
        }
        text.extend(row.iter().filter_map(|digit| char::from_digit(digit.digit.into(), 10)));
    }
    text
}
