//! An option's value as text, and back. The items of a list have a space between them.

use std::str::FromStr;

use picnn_core::Value;

use crate::{Axes, Axis, Padding};

pub const PADDINGS: &str =
    "\"valid\", \"same\", a number of cells, [rows, columns] or [top, bottom, left, right]";

/// What a value of this type must look like.
pub fn expected(like: Value) -> String {
    match like {
        Value::Count(_) => "a whole number".into(),
        Value::Real(_) => "a number".into(),
        Value::Flag(_) => "true or false".into(),
        Value::Choice(_, names) => format!("one of {}", names.join(", ")),
        Value::Pair(_) | Value::Window(_) => "a whole number above 0, or [rows, columns]".into(),
        Value::Triple(_) => "[rows, columns, channels]".into(),
        Value::Axes(_) => format!("one or more of {}", Axis::NAMES.join(", ")),
        Value::Order(_) => format!("a list of {} in any order", Axis::NAMES.join(", ")),
    }
}

/// A value of the same type as `like`. Of a window, the text gives only the size.
pub fn parse(like: Value, text: &str) -> Option<Value> {
    let axes = || {
        text.split_whitespace()
            .map(|name| Some(Axis::ALL[index_of(name, Axis::NAMES)?]))
            .collect::<Option<Vec<_>>>()
    };
    Some(match like {
        Value::Count(_) => Value::Count(text.parse().ok()?),
        Value::Real(_) => Value::Real(text.parse().ok()?),
        Value::Flag(_) => Value::Flag(text.parse().ok()?),
        Value::Choice(_, names) => Value::Choice(index_of(text, names)?, names),
        Value::Pair(_) => Value::Pair(parse_pair(text)?),
        Value::Triple(_) => Value::Triple(numbers(text)?.try_into().ok()?),
        Value::Axes(_) => Value::Axes(Axes::of(&axes()?)),
        Value::Order(_) => Value::Order(axes()?.try_into().ok()?),
        Value::Window(window) => Value::Window(crate::Window { size: parse_pair(text)?, ..window }),
    })
}

/// The reverse of [`parse`].
pub fn text(value: Value) -> String {
    let names = |axes: &mut dyn Iterator<Item = Axis>| list(axes.map(|axis| Axis::NAMES[axis as usize]));
    match value {
        Value::Count(count) => count.to_string(),
        Value::Real(real) => real.to_string(),
        Value::Flag(flag) => flag.to_string(),
        Value::Choice(index, names) => names[index].into(),
        Value::Pair(both) => pair(both),
        Value::Triple(triple) => list(triple),
        Value::Axes(axes) => names(&mut Axis::ALL.into_iter().filter(|&axis| axes.has(axis))),
        Value::Order(order) => names(&mut order.into_iter()),
        Value::Window(window) => pair(window.size),
    }
}

pub fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(" ")
}

pub fn pair([rows, columns]: [usize; 2]) -> String {
    if rows == columns { rows.to_string() } else { list([rows, columns]) }
}

pub fn parse_pair(text: &str) -> Option<[usize; 2]> {
    match numbers(text)?[..] {
        [both] => Some([both; 2]),
        [rows, columns] => Some([rows, columns]),
        _ => None,
    }
}

pub fn parse_padding(text: &str) -> Option<Padding> {
    match (text, &numbers(text).unwrap_or_default()[..]) {
        ("valid", _) | (_, [0]) => Some(Padding::Valid),
        ("same", _) => Some(Padding::Same),
        (_, &[all]) => Some(Padding::Cells([[all; 2]; 2])),
        (_, &[rows, columns]) => Some(Padding::Cells([[rows; 2], [columns; 2]])),
        (_, &[top, bottom, left, right]) => Some(Padding::Cells([[top, bottom], [left, right]])),
        _ => None,
    }
}

fn numbers<T: FromStr>(text: &str) -> Option<Vec<T>> {
    text.split(' ').map(|word| word.parse().ok()).collect()
}

fn index_of(name: &str, names: &[&str]) -> Option<usize> {
    names.iter().position(|&known| known == name)
}
