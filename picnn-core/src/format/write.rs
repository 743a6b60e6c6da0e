//! Writes a model file a piece at a time, so that a device needs no buffer for it.

use super::appendix::{self, Appendix, Region};
use super::{CRC, HEADER_BYTES, MAGIC, PLANAR_ROWS, Pictures, SECTIONS, layers};
use crate::{Exemplars, Layer, Scaling, Shape};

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

/// What a model file may hold besides, which firmware has no need to write.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extras<'a> {
    /// A name for each layer, which may be empty, or none.
    pub layer_names: &'a [&'a str],
    /// Whether a flat row of a table or an array holds one channel after another.
    pub planar_rows: bool,
    /// The part of a camera's frame that the model looks at.
    pub region: Option<Region>,
    /// What it says "unknown" by.
    pub exemplars: Exemplars<'a>,
}

/// Hands some of a file's bytes to a sink.
type Writer<'w> = &'w dyn Fn(&mut dyn FnMut(&[u8]));

fn len_of(writer: Writer) -> usize {
    let mut len = 0;
    writer(&mut |bytes| len += bytes.len());
    len
}

impl<Name: AsRef<str>> Contents<'_, Name> {
    /// Hands the file's bytes to `sink`, in order.
    pub fn write(&self, sink: impl FnMut(&[u8])) {
        self.write_with_body(&[], sink);
    }

    /// The same for a model whose θ is `body` followed by [`Contents::theta`]: see
    /// [`Runner::with_head`](crate::Runner::with_head).
    pub fn write_with_body(&self, body: &[f32], mut sink: impl FnMut(&[u8])) {
        self.write_all(body, Extras::default(), &|_| (), &mut sink);
    }

    /// [`Contents::write`] with some extras.
    pub fn write_with(&self, extras: Extras, mut sink: impl FnMut(&[u8])) {
        let appendix = Appendix { region: extras.region, exemplars: extras.exemplars };
        self.write_all(&[], extras, &|sink| appendix.write(sink), &mut sink);
    }

    fn write_all(&self, body: &[f32], extras: Extras, write_appendix: Writer, sink: &mut dyn FnMut(&[u8])) {
        let Extras { layer_names: names, planar_rows, .. } = extras;
        let kind = self.pictures as u32 | if planar_rows { PLANAR_ROWS } else { 0 };
        let has_names = names.iter().any(|name| !name.is_empty());
        let version = match len_of(write_appendix) {
            0 => layers::version(self.layers, planar_rows || has_names),
            _ => appendix::VERSION,
        };
        let write_layers = |sink: &mut dyn FnMut(&[u8])| {
            for (index, layer) in self.layers.iter().enumerate() {
                layers::write(layer, names.get(index).unwrap_or(&""), version, sink);
            }
        };
        let mut checksum = CRC.digest();
        self.write_checked(body, kind, [&write_layers, write_appendix], &mut |bytes| checksum.update(bytes));
        sink(&MAGIC);
        sink(bytemuck::cast_slice(&[version as u32, checksum.finalize()]));
        self.write_checked(body, kind, [&write_layers, write_appendix], sink);
    }

    fn write_checked(
        &self,
        body: &[f32],
        kind: u32,
        [write_layers, write_appendix]: [Writer; 2],
        sink: &mut dyn FnMut(&[u8]),
    ) {
        let lists = [self.class_names, self.column_names]
            .map(|list| list.iter().filter_map(|name| name.as_ref().split('\0').next()));
        let [classes, columns] = lists.clone().map(|list| list.map(|name| name.len() + 1).sum());
        let sections: [usize; SECTIONS] = [
            len_of(write_layers),
            size_of_val(self.scaling.0),
            size_of_val(body) + size_of_val(self.theta),
            classes,
            columns,
        ];
        let padded: usize = sections.iter().map(|len| len.next_multiple_of(4)).sum();
        let len = HEADER_BYTES + padded + len_of(write_appendix);
        let shape = self.input;
        for number in
            [len, shape.rows, shape.columns, shape.channels, kind as usize].into_iter().chain(sections)
        {
            sink(&(number as u32).to_le_bytes());
        }
        write_layers(sink);
        sink(bytemuck::cast_slice(self.scaling.0));
        sink(bytemuck::cast_slice(body));
        sink(bytemuck::cast_slice(self.theta));
        for (list, len) in lists.into_iter().zip([classes, columns]) {
            list.flat_map(|name| [name.as_bytes(), &[0]]).for_each(&mut *sink);
            sink(&[0; 3][..len.next_multiple_of(4) - len]);
        }
        write_appendix(sink);
    }
}
