//! A layer as a fixed number of words.

use crate::error::each;
use crate::{Activation, Kind, Layer, Method, Padding, Window};

/// `docs/formats.md` lists the words. From the twelfth on, each is zero unless the layer has an unusual option.
pub(super) type Record = [u32; 20];

/// The words of a record in each version of the format. A file has the lowest version that can hold it.
pub(super) const WORDS: [usize; super::FORMAT_VERSION as usize] = [12, 20];

const NO_SOURCE: u32 = u32::MAX;

/// The lowest version that can hold the layer.
pub(super) fn version(layer: &Layer) -> usize {
    let record = encode(layer);
    1 + usize::from(
        record[WORDS[0] - 1..].iter().any(|&word| word != 0) || layer.activation == Activation::LogSoftmax,
    )
}

pub(super) const fn encode(layer: &Layer) -> Record {
    let mut words = [0; _];
    (words[0], words[3]) = match layer.kind {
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
    (words[1], words[10], words[19]) = (layer.activation as u32, layer.int8 as u32, !layer.bias as u32);
    words[2] = if let Some(source) = layer.source { source as u32 } else { NO_SOURCE };
    if layer.leak != Layer::USUAL_LEAK {
        words[11] = layer.leak.to_bits();
    }
    if let Kind::Conv { method, groups, .. } = layer.kind {
        (words[9], words[18]) = (method as u32, (groups as u32).wrapping_sub(1));
    }
    if let Some(Window { size, stride, dilation, padding }) = layer.kind.window() {
        let sides;
        (words[8], sides) = match padding {
            Padding::Valid => (0, [[0; 2]; 2]),
            Padding::Same => (1, [[0; 2]; 2]),
            Padding::Cells(sides) => (2, sides),
            Padding::Zeros(sides) => (3, sides),
        };
        each!(axis in 0..2 => {
            (words[4 + axis], words[6 + axis]) = (size[axis] as u32, stride[axis] as u32);
            (words[12 + 2 * axis], words[13 + 2 * axis]) = (sides[axis][0] as u32, sides[axis][1] as u32);
            words[16 + axis] = dilation[axis].wrapping_sub(1) as u32;
        });
    }
    words
}

pub(super) const fn decode(record: Record) -> Option<Layer> {
    let [kind, activation, source, argument, rows, columns, down, across, padding, method, int8, leak, ..] =
        record;
    let [.., top, bottom, left, right, apart_down, apart_across, groups, unbiased] = record;
    let sides = [[top as u16, bottom as u16], [left as u16, right as u16]];
    let window = Window {
        size: [rows as usize, columns as usize],
        stride: [down as usize, across as usize],
        dilation: [(apart_down as u16).wrapping_add(1), (apart_across as u16).wrapping_add(1)],
        padding: [Padding::Valid, Padding::Same, Padding::Cells(sides), Padding::Zeros(sides)]
            [padding as usize % 4],
    };
    let (count, method) = (argument as usize, Method::ALL[method as usize % Method::ALL.len()]);
    let kind = match kind {
        0 => Kind::Input { maps: count },
        1 => Kind::Conv { maps: count, window, groups: groups.wrapping_add(1) as usize, method },
        2 => Kind::Depthwise(window),
        3 => Kind::MaxPool(window),
        4 => Kind::AvgPool(window),
        5 => Kind::GlobalAvgPool,
        6 => Kind::Flatten,
        7 => Kind::Dense { units: count },
        8 => Kind::Dropout { rate: f32::from_bits(argument) },
        9 => Kind::Add { with: count },
        10 => Kind::Activation,
        11 => Kind::BatchNorm { epsilon: f32::from_bits(argument) },
        12 => Kind::RadialBasis { units: count },
        _ => return None,
    };
    let layer = Layer {
        kind,
        activation: Activation::ALL[activation as usize % Activation::ALL.len()],
        leak: if leak == 0 { Layer::USUAL_LEAK } else { f32::from_bits(leak) },
        source: if source == NO_SOURCE { None } else { Some(source as usize) },
        bias: unbiased == 0,
        int8: int8 == 1,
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
