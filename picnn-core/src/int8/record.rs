//! An int8 layer's words in θ: a head, the input's quantisation if it is the first layer, a table if
//! its activation needs one, then a body that is its kernel's affair. `docs/formats.md` lists them all.

use bytemuck::{cast_slice, cast_slice_mut};

use crate::layers::{Forward, Pass};
use crate::{Activation, Kind, Layer, Step};

pub(super) const HEAD_WORDS: usize = 6;

#[derive(Clone, Copy)]
pub(super) struct Head {
    /// The output's scale and zero.
    pub scale: f32,
    pub zero: i32,
    /// The zero of what the kernel reads, and of what it writes before any table.
    pub input_zero: i32,
    pub sum_zero: i32,
    /// The range of what the kernel writes, which is how a ReLU is applied.
    pub low: i32,
    pub high: i32,
}

impl Head {
    pub fn words(self) -> [i32; HEAD_WORDS] {
        [self.scale.to_bits() as i32, self.zero, self.input_zero, self.sum_zero, self.low, self.high]
    }

    /// From a sum that is in the output's scale.
    #[inline(always)]
    pub fn byte(&self, scaled: i32) -> i8 {
        super::rescale::byte(scaled, self.sum_zero)
    }

    /// Kept out of the kernels, since a ReLU's limits are nearly always those of a byte anyway.
    fn limit(&self, bytes: &mut [i8]) {
        let (low, high) = (self.low as i8, self.high as i8);
        if (low, high) != (i8::MIN, i8::MAX) {
            bytes.iter_mut().for_each(|byte| *byte = (*byte).max(low).min(high));
        }
    }
}

/// Whether a table of 256 entries follows the kernel.
pub(super) const fn has_table(layer: Layer) -> bool {
    layer.activation.limits().is_none() || matches!(layer.kind, Kind::RadialBasis { .. })
}

/// Where the parts after the head start.
pub(super) struct Layout {
    pub table: usize,
    pub body: usize,
}

impl Layout {
    /// `channels` are the samples', for the first layer; else 0.
    pub const fn new(layer: Layer, channels: usize) -> Self {
        let table = HEAD_WORDS + if channels > 0 { super::input::words(channels) } else { 0 };
        let entry_bytes =
            if matches!(layer.activation, Activation::Softmax) { 2 } else { has_table(layer) as usize };
        Self { table, body: table + 256 / 4 * entry_bytes }
    }

    pub const fn of(step: &Step) -> Self {
        Self::new(step.layer, step.sample_channels)
    }
}

pub(super) struct Record<'a> {
    pub head: Head,
    pub input: &'a [i32],
    pub table: &'a [i32],
    pub body: &'a [i32],
}

impl<'a> Record<'a> {
    pub fn new(step: &Step, learned: &'a [f32]) -> Self {
        let (words, Layout { table, body }): (&[i32], _) = (cast_slice(learned), Layout::of(step));
        let head = &words[..HEAD_WORDS];
        let head = Head {
            scale: f32::from_bits(head[0] as u32),
            zero: head[1],
            input_zero: head[2],
            sum_zero: head[3],
            low: head[4],
            high: head[5],
        };
        Self { head, input: &words[HEAD_WORDS..table], table: &words[table..body], body: &words[body..] }
    }

    pub fn of(pass: &Pass<'a>) -> Self {
        Self::new(pass.step, pass.learned)
    }
}

impl Forward<'_> {
    /// Calls `kernel` with each sample's input and output as bytes, and the scratch memory.
    #[inline(always)]
    pub(super) fn each_sample(&mut self, mut kernel: impl FnMut(&[i8], &mut [i8], &mut [f32])) {
        let (g, x, y) = (self.pass.geometry(), cast_slice::<_, i8>(self.pass.x), cast_slice_mut(self.y));
        let (inputs, outputs) = (g.input.size(), g.output.size());
        for sample in 0..self.pass.samples {
            // A layer that overwrites its input has one sample, and all of it is in `y`.
            let end = if x.is_empty() { y.len() } else { (sample + 1) * outputs };
            kernel(
                x.get(sample * inputs..(sample + 1) * inputs).unwrap_or_default(),
                &mut y[sample * outputs..end],
                self.scratch,
            );
        }
        if self.second_input == self.pass.step.reads[1].is_some() {
            Record::of(&self.pass).head.limit(&mut y[..self.pass.samples * outputs]);
        }
    }
}
