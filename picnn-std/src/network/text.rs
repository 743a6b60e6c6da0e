//! The network file.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use picnn_core::Job;
use toml::{Spanned, Value};

use super::options::{self, Reader};
use crate::{Error, Network, Result, Shape};

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct NetworkFile {
    input: Spanned<Value>,
    layers: Spanned<Vec<Spanned<BTreeMap<String, Value>>>>,
    frozen: Option<Spanned<Value>>,
}

/// The number of the line that the byte at `offset` is on.
pub(crate) fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Integer(number) => number.to_string(),
        Value::Float(number) => number.to_string(),
        Value::Boolean(truth) => truth.to_string(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(" "),
        other => format!("a {}", other.type_str()),
    }
}

impl FromStr for Network {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let at = |place: Range<usize>, problem: &dyn fmt::Display| {
            Error::Text(format!("line {}: {problem}", line_at(text, place.start)))
        };
        let file: NetworkFile =
            toml::from_str(text).map_err(|error| at(error.span().unwrap_or_default(), &error.message()))?;
        let (layers, sizes) = (file.layers.get_ref(), file.input.get_ref().clone().try_into::<Vec<usize>>());
        let input = match sizes.as_deref() {
            Ok(&[rows, columns, channels]) => Shape::new(rows, columns, channels),
            Ok(&[values]) => Shape::flat(values),
            _ => {
                return Err(at(file.input.span(), &"`input` must be [rows, columns, channels], or [values]"));
            }
        };
        let mut reader = Reader::new(Network::new(input));
        for (entry, number) in layers.iter().zip(1..) {
            let given = entry.get_ref().iter().map(|(key, value)| (key.clone(), plain(value))).collect();
            reader.push(given).map_err(|problem| at(entry.span(), &format!("layer {number}: {problem}")))?;
        }
        let Reader { mut network, numbers, .. } = reader;
        if let Some(frozen) = file.frozen {
            let count = plain(frozen.get_ref()).parse().ok().filter(|&count| count <= layers.len());
            let limits = format!("`frozen` must be a number of layers, from 0 to {}", layers.len());
            let count: usize = count.ok_or_else(|| at(frozen.span(), &limits))?;
            network.frozen = count.checked_sub(1).map_or(0, |last| numbers[last]);
        }
        let place = |error: &Error| match error {
            Error::Core(picnn_core::Error::Layer { number, .. }) => {
                layers[numbers.partition_point(|own| own < number)].span()
            }
            Error::Core(picnn_core::Error::InputShape(_)) => file.input.span(),
            _ => file.layers.span(),
        };
        network.plan(Job::infer()).map_err(|error| at(place(&error), &error))?;
        Ok(network)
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
        let names = options::names_of(self);
        for (layer, number) in self.layers.iter().zip(1..) {
            let entries =
                options::of(layer).into_iter().map(|(key, value)| format!("{key} = {}", in_toml(&value)));
            let name = names.get(&number).map(|name| name.replace('\\', r"\\").replace('"', r#"\""#));
            let name = name.map(|name| format!("name = \"{name}\""));
            writeln!(f, "  {{ {} }},", entries.chain(name).collect::<Vec<_>>().join(", "))?;
        }
        writeln!(f, "]")
    }
}

/// The reverse of [`plain`].
fn in_toml(value: &str) -> String {
    match value {
        list if list.contains(' ') => {
            format!("[{}]", list.split(' ').map(in_toml).collect::<Vec<_>>().join(", "))
        }
        "true" | "false" => value.into(),
        // TOML's whole numbers are smaller than the largest floats.
        number if number.len() < 19 && number.parse().is_ok_and(f32::is_finite) => value.into(),
        word => format!("{word:?}"),
    }
}
