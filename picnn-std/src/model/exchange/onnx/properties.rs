//! The texts that a file has beside its graph.

use picnn_core::Pictures;

use super::{AS_STORED, CLASSES, COLUMNS, PICTURES, PLANAR_ROWS, proto};
use crate::model::exchange::metadata::{Metadata, Ours};
use crate::{Error, Result};

fn property<'a>(properties: &'a [proto::Entry], key: &str) -> Option<&'a str> {
    properties.iter().find(|entry| entry.key.eq_ignore_ascii_case(key)).map(|entry| entry.value.as_str())
}

pub fn read(properties: &[proto::Entry]) -> Result<Metadata> {
    let names = |key| {
        let list = serde_json::from_str(property(properties, key).unwrap_or("[]"));
        list.map_err(|error| Error::Text(format!("the property {key}: {error}")))
    };
    if property(properties, CLASSES).is_some() {
        let kind = Pictures::ALL.into_iter().find(|kind| Some(kind.name()) == property(properties, PICTURES));
        let ours = Ours {
            classes: names(CLASSES)?,
            columns: names(COLUMNS)?,
            pictures: kind.unwrap_or_default(),
            planar_rows: property(properties, PLANAR_ROWS).is_some(),
        };
        return Ok(Metadata { ours: Some(ours), ..Metadata::default() });
    }
    let range = property(properties, "Image.NominalPixelRange").map(str::to_ascii_lowercase);
    let scaling = match range.as_deref() {
        Some("nominalrange_0_255") => Some([1.0, 0.0]),
        Some("normalized_0_1") => Some([1.0 / 255.0, 0.0]),
        Some("normalized_1_1") => Some([2.0 / 255.0, -1.0]),
        _ => None,
    };
    Ok(Metadata {
        pixel_scaling: scaling.filter(|_| !is_bgr(properties)).map(|pair| vec![pair]),
        classes: property(properties, "names").and_then(python_strings).unwrap_or_default(),
        ours: None,
    })
}

pub fn outputs_as_stored(properties: &[proto::Entry]) -> Result<Vec<usize>> {
    let list = serde_json::from_str(property(properties, AS_STORED).unwrap_or("[]"));
    list.map_err(|error| Error::Text(format!("the property {AS_STORED}: {error}")))
}

/// Such a model needs `--bgr`, which changes what its arrays mean too, so it takes no pictures unasked.
fn is_bgr(properties: &[proto::Entry]) -> bool {
    property(properties, "Image.BitmapPixelFormat")
        .is_some_and(|format| format.to_ascii_lowercase().starts_with("bgr"))
}

/// The names in a list as Python prints it, or in a dictionary whose keys count from 0: `{0: 'cat', 1: 'dog'}`.
fn python_strings(text: &str) -> Option<Vec<String>> {
    let is_numbered = text.starts_with('{');
    let mut names = vec![];
    let mut rest = text;
    while let Some(start) = rest.find(['\'', '"']) {
        let key = rest[..start].trim_matches(|letter: char| !letter.is_ascii_digit());
        (!is_numbered || key.parse() == Ok(names.len())).then_some(())?;
        let mut letters = rest[start..].chars();
        let quote = letters.next()?;
        let mut name = String::new();
        loop {
            match letters.next()? {
                '\\' => name.push(letters.next()?),
                letter if letter == quote => break,
                letter => name.push(letter),
            }
        }
        names.push(name);
        rest = letters.as_str();
    }
    Some(names)
}
