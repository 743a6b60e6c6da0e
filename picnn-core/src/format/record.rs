//! A layer as words, in version 3 of the format: what every layer has, its inputs, then its operator's options.

use super::word;
use crate::error::each;
use crate::{Activation, Axes, Axis, Inputs, Kind, Layer, MAX_INPUTS, Padding, Value, Window};

/// Stands for the layer before among inputs, and for the largest `usize` among counts.
const UNBOUNDED: u32 = u32::MAX;

/// A layer's words. `docs/formats.md` lists them.
pub(super) struct Record {
    words: [u32; 24 + MAX_INPUTS],
    len: usize,
}

impl Record {
    pub const fn of(layer: &Layer) -> Self {
        let mut record = Self { words: [0; _], len: 0 };
        record.counts(&[layer.kind.index(), layer.activation as usize]);
        record.push(layer.leak.to_bits());
        record.push(layer.int8 as u32 | (!layer.bias as u32) << 1);
        let inputs = if layer.inputs.len() < MAX_INPUTS { layer.inputs.len() } else { MAX_INPUTS };
        record.counts(&[inputs]);
        each!(index in 0..inputs => {
            record.push(if let Some(source) = layer.inputs.given(index) { source as u32 } else { UNBOUNDED });
        });
        let attributes = layer.kind.attributes();
        each!(index in 0..attributes.as_slice().len() => { record.value(attributes.as_slice()[index].value) });
        record
    }

    pub const fn words(&self) -> &[u32] {
        self.words.split_at(self.len).0
    }

    const fn push(&mut self, word: u32) {
        self.words[self.len] = word;
        self.len += 1;
    }

    const fn counts(&mut self, counts: &[usize]) {
        each!(index in 0..counts.len() => {
            self.push(if counts[index] < UNBOUNDED as usize { counts[index] as u32 } else { UNBOUNDED });
        });
    }

    const fn value(&mut self, value: Value) {
        match value {
            Value::Count(count) | Value::Choice(count, _) => self.counts(&[count]),
            Value::Real(real) => self.push(real.to_bits()),
            Value::Flag(flag) => self.push(flag as u32),
            Value::Pair(pair) => self.counts(&pair),
            Value::Triple(triple) => self.counts(&triple),
            Value::Axes(axes) => each!(index in 0..3 => { self.push(axes.has(Axis::ALL[index]) as u32) }),
            Value::Order(order) => each!(index in 0..3 => { self.push(order[index] as u32) }),
            Value::Window(Window { size, stride, dilation, padding }) => {
                let (padding, [[top, bottom], [left, right]]) = padding_words(padding);
                self.counts(&size);
                self.counts(&stride);
                self.push(padding);
                let cells = [top, bottom, left, right, dilation[0], dilation[1]];
                each!(index in 0..cells.len() => { self.push(cells[index] as u32) });
            }
        }
    }
}

/// The layer that `bytes` hold, which are one record.
pub(super) const fn decode(bytes: &[u8]) -> Option<Layer> {
    let mut reader = Reader { bytes, read: 0 };
    let mut layer = Layer::new(Kind::ALL[reader.index(Kind::ALL.len())]);
    layer.activation = Activation::ALL[reader.index(Activation::ALL.len())];
    layer.leak = f32::from_bits(reader.word());
    let flags = reader.word();
    layer.int8 = flags & 1 != 0;
    layer.bias = flags & 2 == 0;
    layer.inputs = Inputs::NONE;
    each!(_input in 0..reader.index(MAX_INPUTS + 1) => {
        let source = reader.word();
        layer.inputs = layer.inputs.then(if source == UNBOUNDED { None } else { Some(source as usize) });
    });
    let mut attributes = layer.kind.attributes();
    each!(index in 0..attributes.as_slice().len() => {
        let attribute = &mut attributes.as_mut_slice()[index];
        attribute.value = reader.value(attribute.value);
    });
    layer.kind = layer.kind.with_attributes(&attributes);

    // A word that means nothing here may mean something to a later version, so none is ignored.
    let again = Record::of(&layer);
    if 4 * again.len != bytes.len() {
        return None;
    }
    each!(index in 0..again.len => {
        if again.words[index] != word(bytes, index) {
            return None;
        }
    });
    Some(layer)
}

/// Reads words leniently. [`decode`] then checks that they are just what the layer would be written as.
struct Reader<'a> {
    bytes: &'a [u8],
    read: usize,
}

impl Reader<'_> {
    const fn word(&mut self) -> u32 {
        self.read += 1;
        if 4 * self.read <= self.bytes.len() { word(self.bytes, self.read - 1) } else { 0 }
    }

    const fn index(&mut self, len: usize) -> usize {
        self.word() as usize % len
    }

    const fn count(&mut self) -> usize {
        match self.word() {
            UNBOUNDED => usize::MAX,
            count => count as usize,
        }
    }

    const fn cells(&mut self) -> [u16; 2] {
        [self.word() as u16, self.word() as u16]
    }

    const fn axis(&mut self) -> Axis {
        Axis::ALL[self.index(3)]
    }

    /// A value of the same type as `like`.
    const fn value(&mut self, like: Value) -> Value {
        match like {
            Value::Count(_) => Value::Count(self.count()),
            Value::Real(_) => Value::Real(f32::from_bits(self.word())),
            Value::Flag(_) => Value::Flag(self.word() != 0),
            Value::Choice(_, names) => Value::Choice(self.index(names.len()), names),
            Value::Pair(_) => Value::Pair([self.count(), self.count()]),
            Value::Triple(_) => Value::Triple([self.count(), self.count(), self.count()]),
            Value::Axes(_) => {
                let mut axes = Axes::NONE;
                each!(index in 0..3 => {
                    if self.word() != 0 {
                        axes = axes.with(Axis::ALL[index]);
                    }
                });
                Value::Axes(axes)
            }
            Value::Order(_) => Value::Order([self.axis(), self.axis(), self.axis()]),
            Value::Window(_) => Value::Window(Window {
                size: [self.count(), self.count()],
                stride: [self.count(), self.count()],
                padding: padding_from(self.word(), [self.cells(), self.cells()]),
                dilation: self.cells(),
            }),
        }
    }
}

/// The number of a kind of padding, and the cells on each side where it lists those.
pub(super) const fn padding_words(padding: Padding) -> (u32, [[u16; 2]; 2]) {
    match padding {
        Padding::Valid => (0, [[0; 2]; 2]),
        Padding::Same => (1, [[0; 2]; 2]),
        Padding::Cells(sides) => (2, sides),
        Padding::Zeros(sides) => (3, sides),
    }
}

pub(super) const fn padding_from(kind: u32, sides: [[u16; 2]; 2]) -> Padding {
    [Padding::Valid, Padding::Same, Padding::Cells(sides), Padding::Zeros(sides)][kind as usize % 4]
}
