//! The network file.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::str::FromStr;

use picnn_core::Job;
use toml::{Spanned, Value};

use super::options::{self, Options};
use crate::{Error, Network, Result, Shape};

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct NetworkFile {
    input: Spanned<Vec<usize>>,
    layers: Vec<Spanned<BTreeMap<String, Value>>>,
    #[serde(default)]
    frozen: usize,
}

/// A text file of at most `limit` bytes, in UTF-8 or in the encoding that its byte-order mark names.
pub(crate) fn read(path: &Path, limit: u64) -> Result<String> {
    let (file, mut text) = (File::open(path).map_err(Error::io("read", path))?, String::new());
    let mut decoded = encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(file).take(limit);
    decoded.read_to_string(&mut text).map_err(Error::io("read", path))?;
    match decoded.limit() {
        0 => Err(Error::Text(format!("it has more than {limit} bytes, the limit for its kind of file"))
            .in_file(path)),
        _ => Ok(text),
    }
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Integer(number) => number.to_string(),
        Value::Float(number) => number.to_string(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(" "),
        other => format!("a {}", other.type_str()),
    }
}

impl FromStr for Network {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let at = |offset: usize, problem: &dyn fmt::Display| {
            Error::Text(format!(
                "line {}: {problem}",
                1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
            ))
        };
        let file: NetworkFile =
            toml::from_str(text).map_err(|error| at(error.span().unwrap_or(0..0).start, &error.message()))?;
        let input = match file.input.get_ref()[..] {
            [rows, columns, channels] => Shape::new(rows, columns, channels),
            [values] => Shape::flat(values),
            _ => {
                return Err(at(
                    file.input.span().start,
                    &"`input` must be [rows, columns, channels], or [values]",
                ));
            }
        };
        let (mut network, mut names) = (Network { frozen: file.frozen, ..Network::new(input) }, vec![]);
        for (entry, number) in file.layers.iter().zip(1..) {
            let given = entry.get_ref().iter().map(|(key, value)| (key.clone(), plain(value))).collect();
            let read = Options::read(given, &names);
            let (layer, name) =
                read.map_err(|problem| at(entry.span().start, &format!("layer {number}: {problem}")))?;
            network.layers.push(layer);
            names.push(name);
        }
        match network.plan(Job::infer()) {
            Err(Error::Core(error @ picnn_core::Error::Layer { number, .. })) => {
                Err(at(file.layers[number - 1].span().start, &error))
            }
            planned => planned.map(|_| network),
        }
    }
}

/// Writes it as a network file.
impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "input = [{}, {}, {}]", self.input.rows, self.input.columns, self.input.channels)?;
        if self.frozen > 0 {
            writeln!(f, "frozen = {}", self.frozen)?;
        }
        writeln!(f, "layers = [")?;
        for layer in &self.layers {
            let entries = options::of(layer).into_iter().map(|(key, value)| match value.split_once(' ') {
                Some((rows, columns)) => format!("{key} = [{rows}, {columns}]"),
                None if value.parse::<f32>().is_ok() => format!("{key} = {value}"),
                None => format!("{key} = {value:?}"),
            });
            writeln!(f, "  {{ {} }},", entries.collect::<Vec<_>>().join(", "))?;
        }
        writeln!(f, "]")
    }
}
