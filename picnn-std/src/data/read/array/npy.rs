//! The header of NumPy's `.npy` format.

use std::io::Read;

use serde::Deserialize;

use super::header::{Element, Header};
use crate::data::Problem;

/// NumPy's own default limit.
const MAX_HEADER: u32 = 10_000;

#[derive(Deserialize)]
struct Fields {
    descr: String,
    fortran_order: bool,
    shape: Vec<u64>,
}

/// The magic string, a version, the length of the text, then a Python dictionary as text.
pub fn read_header(file: &mut dyn Read) -> Result<Header, Problem> {
    let mut start = [0; 8];
    file.read_exact(&mut start)?;
    let length_bytes = match start[6] {
        1 => 2,
        2 | 3 => 4,
        version => return Err(Problem::unexpected(".npy version 1, 2 or 3", version)),
    };
    let mut length = [0; 4];
    file.read_exact(&mut length[..length_bytes])?;
    let length = u32::from_le_bytes(length);
    if length > MAX_HEADER {
        return Err(Problem::TooLarge { limit: MAX_HEADER.into(), what: "bytes of header" });
    }
    let mut text = vec![0; length as usize];
    file.read_exact(&mut text)?;

    let text = String::from_utf8_lossy(&text);
    let unreadable = || {
        let expected = "a plain array of numbers (save it with `array.astype(\"float32\")`)";
        Problem::unexpected(
            expected,
            format!("{:.100}", text.trim().escape_default().to_string().replace("\\'", "'")),
        )
    };
    let Fields { descr, fortran_order, shape } = parse(&text).ok_or_else(unreadable)?;
    let (order, kind, size) = (descr.get(..1), descr.get(1..2), descr.get(2..).and_then(|n| n.parse().ok()));
    let element = match (kind, size) {
        (Some("u" | "b"), Some(size @ (1 | 2 | 4 | 8))) => Element::Unsigned(size),
        (Some("i"), Some(size @ (1 | 2 | 4 | 8))) => Element::Signed(size),
        (Some("f"), Some(size @ (4 | 8))) => Element::Float(size),
        (Some("U"), Some(letters @ 1..=1024)) => Element::Text(4 * letters),
        _ => return Err(unreadable()),
    };
    let len = (8 + length_bytes) as u64 + u64::from(length);
    Ok(Header { element, dimensions: shape, big_endian: order == Some(">"), fortran_order, len })
}

/// With its punctuation changed, the dictionary is a TOML table. A parser of Python would add a dozen
/// crates and a C compiler to the build.
fn parse(dictionary: &str) -> Option<Fields> {
    let changes = [(":", "="), ("(", "["), (")", "]"), ("True", "true"), ("False", "false")];
    let table = changes.iter().fold(dictionary.trim().to_owned(), |text, (from, to)| text.replace(from, to));
    Fields::deserialize(toml::de::ValueDeserializer::parse(&table).ok()?).ok()
}
