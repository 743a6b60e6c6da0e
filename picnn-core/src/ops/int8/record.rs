//! An int8 layer's words in θ: a head, the input's quantisation if it is the first layer, a table if
//! its activation needs one, then a body that is its operator's affair. `docs/formats.md` lists them all.

use bytemuck::{cast_slice, cast_slice_mut};

use crate::kernels::int8::{HEAD_WORDS, Head, input, table};
use crate::ops::{Forward, Node, Pass, Scale};
use crate::{Activation, Layer};

/// Whether a table of 256 entries follows the kernel.
pub(super) const fn has_table(layer: &Layer) -> bool {
    layer.activation.clamp().is_none() || matches!(layer.kind.signature().scale, Scale::Exponents)
}

/// Where the parts after the head start.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub table: usize,
    pub body: usize,
}

impl Layout {
    /// `channels` are the samples', for the first layer; else 0.
    pub const fn new(layer: &Layer, channels: usize) -> Self {
        let entry_bytes =
            if matches!(layer.activation, Activation::Softmax) { 2 } else { has_table(layer) as usize };
        Self::with(channels, entry_bytes)
    }

    /// The same as its plan has it, which spares firmware the code that looks at the layer.
    pub const fn of(node: &Node) -> Self {
        let has_table = node.kernel.activate.is_some() || node.layer.activation.clamp().is_none();
        let is_softmax = matches!(node.layer.activation, Activation::Softmax);
        Self::with(node.sample_channels, has_table as usize + is_softmax as usize)
    }

    const fn with(channels: usize, entry_bytes: usize) -> Self {
        let table = HEAD_WORDS + if channels > 0 { input::words(channels) } else { 0 };
        Self { table, body: table + table::WORDS * entry_bytes }
    }
}

pub(in crate::ops) struct Record<'a> {
    pub head: Head,
    pub input: &'a [i32],
    pub table: &'a [i32],
    pub body: &'a [i32],
}

impl<'a> Record<'a> {
    pub fn new(node: &Node, learned: &'a [f32]) -> Self {
        let words: &[i32] = cast_slice(learned);
        let Layout { table, body } = Layout::of(node);
        Self {
            head: Head::read(words),
            input: &words[HEAD_WORDS..table],
            table: &words[table..body],
            body: &words[body..],
        }
    }

    pub fn of(pass: &Pass<'a>) -> Self {
        Self::new(pass.node, pass.learned)
    }
}

impl Forward<'_> {
    /// The output of all the samples.
    #[inline(always)]
    pub(in crate::ops) fn output_bytes(&mut self) -> &mut [i8] {
        &mut cast_slice_mut(self.y)[..self.pass.samples * self.pass.geometry().output.size()]
    }

    /// Calls `kernel` with each sample's input and output as bytes, and the scratch memory. Then it clamps.
    #[inline(always)]
    pub(in crate::ops) fn each_sample(&mut self, mut kernel: impl FnMut(&[i8], &mut [i8], &mut [f32])) {
        let x = cast_slice::<_, i8>(self.pass.x);
        let y = cast_slice_mut(self.y);
        let inputs = self.pass.geometry().input.size();
        let outputs = self.pass.geometry().output.size();
        for sample in 0..self.pass.samples {
            // A layer that overwrites its input has one sample, and all of it is in `y`.
            let end = if x.is_empty() { y.len() } else { (sample + 1) * outputs };
            let x = x.get(sample * inputs..(sample + 1) * inputs).unwrap_or_default();
            kernel(x, &mut y[sample * outputs..end], self.scratch);
        }
        Record::of(&self.pass).head.limit(&mut y[..self.pass.samples * outputs]);
    }
}
