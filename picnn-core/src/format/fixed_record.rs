//! A layer as a fixed number of words, in versions 1 and 2 of the format.

use super::record::{padding_from, padding_words};
use super::word;
use crate::error::each;
use crate::{Activation, Inputs, Kind, Layer, Method, Window};

/// `docs/formats.md` lists the words. From the twelfth on, each is zero unless the layer has an unusual option.
type Record = [u32; 20];

/// The words of a record in each version.
pub(super) const WORDS: [usize; 2] = [12, 20];

const NO_SOURCE: u32 = u32::MAX;

/// The lower of those versions that can hold the layer, if either can.
pub(super) fn version(layer: &Layer) -> Option<usize> {
    let is_unusual = encode(layer)?[WORDS[0] - 1..].iter().any(|&word| word != 0);
    Some(if is_unusual || layer.activation == Activation::LogSoftmax { 2 } else { 1 })
}

pub(super) const fn encode(layer: &Layer) -> Option<Record> {
    let mut words = [0; _];
    let inputs = layer.inputs;
    (words[0], words[3]) = match (layer.kind, inputs.len(), inputs.given(1)) {
        (Kind::Input { maps }, 1, _) => (0, maps as u32),
        (Kind::Conv { maps, .. }, 1, _) => (1, maps as u32),
        (Kind::Depthwise(_), 1, _) => (2, 0),
        (Kind::MaxPool(_), 1, _) => (3, 0),
        (Kind::AvgPool(_), 1, _) => (4, 0),
        (Kind::GlobalAvgPool, 1, _) => (5, 0),
        (Kind::Flatten, 1, _) => (6, 0),
        (Kind::Dense { units }, 1, _) => (7, units as u32),
        (Kind::Dropout { rate }, 1, _) => (8, rate.to_bits()),
        (Kind::Add, 2, Some(with)) => (9, with as u32),
        (Kind::Activation, 1, _) => (10, 0),
        (Kind::BatchNorm { epsilon }, 1, _) => (11, epsilon.to_bits()),
        (Kind::RadialBasis { units }, 1, _) => (12, units as u32),
        _ => return None,
    };
    if layer.activation as usize > Activation::LogSoftmax as usize {
        return None;
    }
    (words[1], words[10], words[19]) = (layer.activation as u32, layer.int8 as u32, !layer.bias as u32);
    words[2] = if let Some(source) = inputs.given(0) { source as u32 } else { NO_SOURCE };
    if layer.leak != Layer::USUAL_LEAK {
        words[11] = layer.leak.to_bits();
    }
    if let Kind::Conv { method, groups, .. } = layer.kind {
        (words[9], words[18]) = (method as u32, (groups as u32).wrapping_sub(1));
    }
    if let Some(Window { size, stride, dilation, padding }) = layer.kind.window() {
        let sides;
        (words[8], sides) = padding_words(padding);
        each!(axis in 0..2 => {
            (words[4 + axis], words[6 + axis]) = (size[axis] as u32, stride[axis] as u32);
            (words[12 + 2 * axis], words[13 + 2 * axis]) = (sides[axis][0] as u32, sides[axis][1] as u32);
            words[16 + axis] = dilation[axis].wrapping_sub(1) as u32;
        });
    }
    Some(words)
}

/// The layer that `bytes` hold, which are one record.
pub(super) const fn decode(bytes: &[u8]) -> Option<Layer> {
    let mut record: Record = [0; _];
    each!(index in 0..bytes.len() / 4 => { record[index] = word(bytes, index) });
    let [kind, activation, source, argument, rows, columns, down, across, padding, method, int8, leak, ..] =
        record;
    let [.., top, bottom, left, right, apart_down, apart_across, groups, unbiased] = record;
    let sides = [[top as u16, bottom as u16], [left as u16, right as u16]];
    let window = Window {
        size: [rows as usize, columns as usize],
        stride: [down as usize, across as usize],
        dilation: [(apart_down as u16).wrapping_add(1), (apart_across as u16).wrapping_add(1)],
        padding: padding_from(padding, sides),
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
        9 => Kind::Add,
        10 => Kind::Activation,
        11 => Kind::BatchNorm { epsilon: f32::from_bits(argument) },
        12 => Kind::RadialBasis { units: count },
        _ => return None,
    };
    let first = Inputs::NONE.then(if source == NO_SOURCE { None } else { Some(source as usize) });
    let layer = Layer {
        kind,
        activation: Activation::ALL[activation as usize % Activation::ALL.len()],
        leak: if leak == 0 { Layer::USUAL_LEAK } else { f32::from_bits(leak) },
        inputs: if matches!(kind, Kind::Add) { first.then(Some(count)) } else { first },
        bias: unbiased == 0,
        int8: int8 == 1,
    };
    // A word that means nothing here may mean something to a later version, so none is ignored.
    let Some(again) = encode(&layer) else { return None };
    each!(index in 0..record.len() => {
        if again[index] != record[index] {
            return None;
        }
    });
    Some(layer)
}
