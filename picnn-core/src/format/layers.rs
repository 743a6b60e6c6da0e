//! A model file's list of layers, in any version of the format.

use super::record::{self, Record};
use super::{fixed_record, word};
use crate::Layer;

/// The first version whose records have any length, and names.
const NAMED_RECORDS: usize = 3;

/// The layers that are yet to be read.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layers<'a> {
    pub bytes: &'a [u8],
    pub version: usize,
}

impl<'a> Layers<'a> {
    /// Takes the next layer, with its name. `None` if there is none, or if it cannot be understood.
    pub const fn take(&mut self) -> Option<(Layer, &'a str)> {
        if self.version <= fixed_record::WORDS.len() {
            let Some(record) = self.take_bytes(4 * fixed_record::WORDS[self.version - 1]) else {
                return None;
            };
            return if let Some(layer) = fixed_record::decode(record) { Some((layer, "")) } else { None };
        }
        let (Some(record), Some(name)) = (self.take_counted(), self.take_counted()) else { return None };
        match (record::decode(record), str::from_utf8(name)) {
            (Some(layer), Ok(name)) => Some((layer, name)),
            _ => None,
        }
    }

    /// Bytes that follow their count, and are padded with zeros to whole words.
    pub const fn take_counted(&mut self) -> Option<&'a [u8]> {
        let Some(count) = self.take_bytes(4) else { return None };
        let len = word(count, 0) as usize;
        match (self.take_bytes(len), self.take_bytes(len.wrapping_neg() % 4)) {
            (bytes, Some([] | [0] | [0, 0] | [0, 0, 0])) => bytes,
            _ => None,
        }
    }

    const fn take_bytes(&mut self, len: usize) -> Option<&'a [u8]> {
        let Some((taken, rest)) = self.bytes.split_at_checked(len) else { return None };
        self.bytes = rest;
        Some(taken)
    }
}

/// The lowest version that holds these layers, so that older firmware reads all that it can.
pub(super) fn version(layers: &[Layer], has_extras: bool) -> usize {
    let of_layer = |layer| fixed_record::version(layer).filter(|_| !has_extras).unwrap_or(NAMED_RECORDS);
    layers.iter().map(of_layer).max().unwrap_or(1)
}

/// Hands one layer's bytes to `sink`.
pub(super) fn write(layer: &Layer, name: &str, version: usize, sink: &mut dyn FnMut(&[u8])) {
    if let (Some(&words), Some(record)) = (fixed_record::WORDS.get(version - 1), fixed_record::encode(layer))
    {
        return sink(bytemuck::cast_slice(&record[..words]));
    }
    for bytes in [bytemuck::cast_slice(Record::of(layer).words()), name.as_bytes()] {
        write_counted(bytes, sink);
    }
}

/// What [`Layers::take_counted`] reads.
pub(super) fn write_counted(bytes: &[u8], sink: &mut dyn FnMut(&[u8])) {
    sink(&(bytes.len() as u32).to_le_bytes());
    sink(bytes);
    sink(&[0; 3][..bytes.len().wrapping_neg() % 4]);
}
