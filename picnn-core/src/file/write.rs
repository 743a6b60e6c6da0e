//! Writes a model file a piece at a time, so that a device needs no buffer for it.

use super::record;
use super::{CRC, HEADER_BYTES, MAGIC, Pictures, SECTIONS};
use crate::{Layer, Scaling, Shape};

/// What a model file holds.
#[derive(Clone, Copy, Debug)]
pub struct Contents<'a, Name = &'a str> {
    /// The shape of a sample.
    pub input: Shape,
    /// The network.
    pub layers: &'a [Layer],
    /// Its weights.
    pub theta: &'a [f32],
    /// Its preprocessing.
    pub scaling: Scaling<'a>,
    /// Whether it learned from pictures.
    pub pictures: Pictures,
    /// A name for each class, or none. A name ends at a zero byte, if it has one.
    pub class_names: &'a [Name],
    /// A name for each of a sample's values, or none.
    pub column_names: &'a [Name],
}

impl<Name: AsRef<str>> Contents<'_, Name> {
    /// Hands the file's bytes to `sink`, in order.
    pub fn write(&self, sink: impl FnMut(&[u8])) {
        self.write_with_body(&[], sink);
    }

    /// The same for a model whose θ is `body` followed by [`Contents::theta`]: see
    /// [`Runner::with_head`](crate::Runner::with_head).
    pub fn write_with_body(&self, body: &[f32], mut sink: impl FnMut(&[u8])) {
        let mut checksum = CRC.digest();
        self.write_checked(body, &mut |bytes| checksum.update(bytes));
        sink(&MAGIC);
        sink(bytemuck::cast_slice(&[self.version() as u32, checksum.finalize()]));
        self.write_checked(body, &mut sink);
    }

    fn version(&self) -> usize {
        self.layers.iter().map(record::version).max().unwrap_or(1)
    }

    fn write_checked(&self, body: &[f32], sink: &mut dyn FnMut(&[u8])) {
        let lists = [self.class_names, self.column_names]
            .map(|list| list.iter().filter_map(|name| name.as_ref().split('\0').next()));
        let [classes, columns] = lists.clone().map(|list| list.map(|name| name.len() + 1).sum());
        let words = record::WORDS[self.version() - 1];
        let sections: [usize; SECTIONS] = [
            self.layers.len() * 4 * words,
            size_of_val(self.scaling.0),
            size_of_val(body) + size_of_val(self.theta),
            classes,
            columns,
        ];
        let len = HEADER_BYTES + sections.iter().map(|len| len.next_multiple_of(4)).sum::<usize>();
        let shape = self.input;
        for number in [len, shape.rows, shape.columns, shape.channels, self.pictures as usize]
            .into_iter()
            .chain(sections)
        {
            sink(&(number as u32).to_le_bytes());
        }
        self.layers.iter().for_each(|layer| sink(bytemuck::cast_slice(&record::encode(layer)[..words])));
        sink(bytemuck::cast_slice(self.scaling.0));
        sink(bytemuck::cast_slice(body));
        sink(bytemuck::cast_slice(self.theta));
        for (list, len) in lists.into_iter().zip([classes, columns]) {
            list.flat_map(|name| [name.as_bytes(), &[0]]).for_each(&mut *sink);
            sink(&[0; 3][..len.next_multiple_of(4) - len]);
        }
    }
}
