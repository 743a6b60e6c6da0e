//! The reverse of quantising: from an int8 layer's record to its scales and its real weights.

use bytemuck::cast_slice;

use super::record::Record;
use crate::kernels::int8::conv::{self, PREFIX};
use crate::kernels::int8::radial::{CENTRE_BITS, unit_len};
use crate::kernels::int8::rescale;
use crate::kernels::transposed;
use crate::ops::Node;
use crate::{Activation, Affine, Error, Kind, Weights};

/// An int8 layer's record, for writing the layer in another format. See [`Step::int8_record`](crate::Step::int8_record).
pub struct Int8Record<'a> {
    node: &'a Node,
    record: Record<'a>,
}

/// What an int8 layer's kernel is followed by.
#[derive(Clone, Copy, Debug)]
pub enum Int8Table<'a> {
    /// Nothing that changes its scale: what the kernel writes is in the output's.
    None,
    /// The output for each byte, from −128 up.
    Outputs(&'a [i8]),
    /// For a softmax: 65,535 e⁻ᵈ, for each distance d in steps below the largest byte.
    Exponentials(&'a [u16]),
}

fn factor(multiplier: i32, shift: i32) -> f64 {
    libm::ldexp(multiplier.into(), shift.saturating_sub(31))
}

impl<'a> Int8Record<'a> {
    pub(crate) fn new(node: &'a Node, words: &'a [f32]) -> Self {
        Self { node, record: Record::new(node, words) }
    }

    /// The scale of the samples, if it is the first layer.
    pub fn samples(&self) -> Option<Affine> {
        let &[scale, zero] = self.record.input.first_chunk()?;
        Some(Affine { scale: f32::from_bits(scale as u32), zero })
    }

    /// The scale of its output.
    pub fn output(&self) -> Affine {
        Affine { scale: self.record.head.scale, zero: self.record.head.zero }
    }

    /// The zero of [`Scales::sums`](crate::Scales::sums). Only the table shows their step.
    pub fn sum_zero(&self) -> i32 {
        self.record.head.sum_zero
    }

    /// Its activation's table.
    pub fn table(&self) -> Int8Table<'a> {
        match self.record.table {
            [] => Int8Table::None,
            words if self.node.layer.activation == Activation::Softmax => {
                Int8Table::Exponentials(cast_slice(words))
            }
            words => Int8Table::Outputs(cast_slice(words)),
        }
    }

    /// The scale of one map's weights, given those of the first input and the sums. `None` if it has no such map.
    pub fn weight_scale(&self, map: usize, input: Affine, sums: Affine) -> Option<f32> {
        let [_, multiplier, shift] = self.prefix(map)?;
        Some((factor(multiplier, shift) * f64::from(sums.scale) / f64::from(input.scale)) as f32)
    }

    /// Fills `floats` with the weights and biases of its float twin, as they were rounded.
    pub fn read_floats(&self, input: Affine, sums: Affine, floats: &mut [f32]) -> Result<(), Error> {
        Error::check_length("the float weights", self.node.kernel.quantised, floats.len())?;
        let body = self.record.body;
        match self.node.layer.kind.weights() {
            Weights::None | Weights::Scales => {}
            Weights::ByMap | Weights::ByTap => self.read_kernels(input, sums, floats),
            Weights::Centres => self.read_centres(input, floats),
            Weights::Slopes => {
                let (factors, slopes) = body.split_at(2 * rescale::WORDS);
                let scale = factor(factors[2], factors[3]) * f64::from(sums.scale) / f64::from(input.scale);
                floats
                    .iter_mut()
                    .zip(slopes)
                    .for_each(|(to, &slope)| *to = (scale * f64::from(slope)) as f32);
            }
            Weights::Values => {
                for (to, &byte) in floats.iter_mut().zip(cast_slice::<_, i8>(body)) {
                    *to = sums.scale * i32::from(byte).wrapping_sub(sums.zero) as f32;
                }
            }
        }
        Ok(())
    }

    fn is_transposed(&self) -> bool {
        matches!(self.node.layer.kind, Kind::ConvTranspose { .. })
    }

    /// The words of one map, where each map has a run of its own.
    fn run(&self, map: usize) -> &'a [i32] {
        let g = &self.node.kernel.geometry;
        let len = if self.is_transposed() { transposed::map_len(g) } else { conv::map_len(g) };
        &self.record.body[map * len..][..len]
    }

    /// A map's bias and its factor.
    fn prefix(&self, map: usize) -> Option<[i32; PREFIX]> {
        let maps = self.node.output().channels;
        match self.node.layer.kind.weights() {
            Weights::ByMap if map < maps => self.run(map).first_chunk().copied(),
            Weights::ByTap if map < maps => {
                Some(core::array::from_fn(|word| self.record.body[word * maps + map]))
            }
            _ => None,
        }
    }

    /// One of the `len` weights of a map: its place among the layer's float weights, and its byte.
    fn weight(&self, map: usize, index: usize, len: usize) -> (usize, i8) {
        let g = &self.node.kernel.geometry;
        let maps = self.node.output().channels;
        if self.node.layer.kind.weights() == Weights::ByTap {
            let place = index * maps + map;
            return (place, cast_slice(&self.record.body[PREFIX * maps..])[place]);
        }
        let row_len = g.size[1] * g.input.channels;
        let padded_row = if self.is_transposed() { row_len } else { 4 * conv::row_words(g) };
        (
            map * len + index,
            cast_slice(&self.run(map)[PREFIX..])[index / row_len * padded_row + index % row_len],
        )
    }

    fn read_kernels(&self, input: Affine, sums: Affine, floats: &mut [f32]) {
        let maps = self.node.output().channels;
        let (weights, biases) = floats.split_at_mut(floats.len() - maps);
        let len = weights.len() / maps;
        // All but a transposed convolution have the input's zero folded into their biases.
        let zero = if self.is_transposed() { 0 } else { input.zero };
        for (map, real_bias) in biases.iter_mut().enumerate() {
            let [mut bias, ..] = self.prefix(map).unwrap_or_default();
            let scale = self.weight_scale(map, input, sums).unwrap_or_default();
            for (place, byte) in (0..len).map(|index| self.weight(map, index, len)) {
                weights[place] = scale * f32::from(byte);
                bias = bias.wrapping_add(zero.wrapping_mul(byte.into()));
            }
            *real_bias = (f64::from(bias) * f64::from(scale) * f64::from(input.scale)) as f32;
        }
    }

    fn read_centres(&self, input: Affine, floats: &mut [f32]) {
        let len = self.node.input().size();
        let (centres, biases) = floats.split_at_mut(floats.len() - self.node.output().channels);
        let step = f64::from(input.scale) / f64::from(1 << CENTRE_BITS);
        let zero = f64::from(input.zero) * f64::from(1 << CENTRE_BITS);
        let units = self.record.body.chunks_exact(unit_len(len));
        for ((centre, bias), words) in centres.chunks_mut(len).zip(biases).zip(units) {
            let factor = libm::ldexp(factor(words[1], words[2]), words[0].saturating_neg());
            *bias = libm::log(factor * f64::from(Affine::EXPONENT.scale) / (step * step)) as f32;
            for (to, &place) in centre.iter_mut().zip(cast_slice::<_, i16>(&words[3..])) {
                *to = ((f64::from(place) - zero) * step) as f32;
            }
        }
    }
}
