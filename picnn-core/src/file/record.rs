//! A layer as a fixed number of words.

use crate::error::each;
use crate::{Activation, Kind, Layer, Method, Padding, Window};

/// Kind, activation, source, argument, the window's size, stride and padding, the method, whether it is int8,
/// and a zero kept for later.
pub(super) type Record = [u32; 12];

const NO_SOURCE: u32 = u32::MAX;

pub(super) const fn encode(layer: &Layer) -> Record {
    let (kind, argument) = match layer.kind {
        Kind::Input { maps } => (0, maps as u32),
        Kind::Conv { maps, .. } => (1, maps as u32),
        Kind::Depthwise(_) => (2, 0),
        Kind::MaxPool(_) => (3, 0),
        Kind::AvgPool(_) => (4, 0),
        Kind::GlobalAvgPool => (5, 0),
        Kind::Flatten => (6, 0),
        Kind::Dense { units } => (7, units as u32),
        Kind::Dropout { rate } => (8, rate.to_bits()),
        Kind::Add { with } => (9, with as u32),
        Kind::Activation => (10, 0),
        Kind::BatchNorm { epsilon } => (11, epsilon.to_bits()),
        Kind::RadialBasis { units } => (12, units as u32),
    };
    let Window { size: [rows, columns], stride: [down, across], padding } = match layer.kind.window() {
        Some(window) => window,
        None => Window::tiling([0, 0]),
    };
    let method = if let Kind::Conv { method, .. } = layer.kind { method as u32 } else { 0 };
    let source = if let Some(source) = layer.source { source as u32 } else { NO_SOURCE };
    let (rows, columns, down, across) = (rows as u32, columns as u32, down as u32, across as u32);
    [
        kind,
        layer.activation as u32,
        source,
        argument,
        rows,
        columns,
        down,
        across,
        padding as u32,
        method,
        layer.int8 as u32,
        0,
    ]
}

pub(super) const fn decode(record: Record) -> Option<Layer> {
    let [kind, activation, source, argument, rows, columns, down, across, padding, method, int8, _] = record;
    let padding = if padding == Padding::Same as u32 { Padding::Same } else { Padding::Valid };
    let window =
        Window { size: [rows as usize, columns as usize], stride: [down as usize, across as usize], padding };
    let kind = match kind {
        0 => Kind::Input { maps: argument as usize },
        1 => Kind::Conv {
            maps: argument as usize,
            window,
            method: Method::ALL[method as usize % Method::ALL.len()],
        },
        2 => Kind::Depthwise(window),
        3 => Kind::MaxPool(window),
        4 => Kind::AvgPool(window),
        5 => Kind::GlobalAvgPool,
        6 => Kind::Flatten,
        7 => Kind::Dense { units: argument as usize },
        8 => Kind::Dropout { rate: f32::from_bits(argument) },
        9 => Kind::Add { with: argument as usize },
        10 => Kind::Activation,
        11 => Kind::BatchNorm { epsilon: f32::from_bits(argument) },
        12 => Kind::RadialBasis { units: argument as usize },
        _ => return None,
    };
    let activation = Activation::ALL[activation as usize % Activation::ALL.len()];
    let layer = Layer {
        kind,
        activation,
        int8: int8 == 1,
        source: if source == NO_SOURCE { None } else { Some(source as usize) },
    };
    // A word that means nothing here may mean something to a later version, so none is ignored.
    let again = encode(&layer);
    each!(index in 0..record.len() => {
        if again[index] != record[index] {
            return None;
        }
    });
    Some(layer)
}
