//! Quantising: from a float layer's weights and the scales of its values to its int8 record.

use bytemuck::cast_slice_mut;

use super::activation::write_table;
use super::record::{Layout, has_table};
use crate::kernels::int8::conv::{self, PREFIX};
use crate::kernels::int8::{HEAD_WORDS, Head, input, rescale};
use crate::kernels::transposed;
use crate::ops::{Node, Scale};
use crate::{Activation, Affine, Error, Kind, Layer, Scaling, Weights};

/// The scales around a layer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scales<'a> {
    /// Of each of its inputs. A layer that has none is given the samples'.
    pub inputs: &'a [Affine],
    /// Of what goes into an activation that needs a table. For any other it equals `output`.
    pub sums: Affine,
    /// Of its output.
    pub output: Affine,
    /// Of its weights: one for all or one for each map. If none, each map's largest weight becomes 127.
    pub weights: &'a [f32],
    /// Each map's bias, where a model has them as whole numbers already. A float would lose their last bits.
    pub biases: &'a [i32],
}

impl<'a> Scales<'a> {
    /// The scales for `layer`, from the least and greatest values seen before and after its activation.
    pub fn choose(layer: &Layer, inputs: &'a [Affine], [least, most]: [f32; 2], after: [f32; 2]) -> Self {
        // Beyond this an activation is flat, to the last byte.
        let reach = match layer.activation {
            Activation::Tanh => 3.5,
            Activation::Sigmoid => 7.0,
            _ => f32::INFINITY,
        };
        let sums = match (layer.kind.signature().scale, inputs) {
            (Scale::Kept, &[first, ..]) => first,
            (Scale::Exponents, _) => Affine::EXPONENT,
            (Scale::Probabilities, _) => Affine::PROBABILITY,
            (Scale::Fitted | Scale::Kept, _) if has_table(layer) => {
                Affine::spanning([least.max(-reach), most.min(reach)])
            }
            (Scale::Fitted | Scale::Kept, _) => Affine::spanning(after),
        };
        let output = match layer.activation {
            Activation::Softmax | Activation::Sigmoid => Affine::PROBABILITY,
            _ if has_table(layer) => Affine::spanning(after),
            _ => sums,
        };
        Self { inputs, sums, output, weights: &[], biases: &[] }
    }

    /// From the first input's scale to that of the sums.
    pub(in crate::ops) fn ratio(&self) -> f64 {
        f64::from(self.inputs[0].scale) / f64::from(self.sums.scale)
    }

    /// The scale of one map's weights.
    fn of_weights<'w>(
        &self,
        map: usize,
        weights: impl Iterator<Item = &'w (impl Weight + 'w)>,
        bias: f32,
    ) -> f32 {
        let fitted = || {
            let largest = weights.fold(0.0, |largest: f32, &weight| largest.max(weight.into().abs()));
            // Weights that are tiny beside their bias get a coarser scale, so that the bias fits.
            let scale = (largest / 127.0).max(bias.abs() / self.inputs[0].scale / (1 << 28) as f32);
            if scale.is_normal() { scale } else { 1.0 }
        };
        self.weights.get(map).or(self.weights.first()).copied().unwrap_or_else(fitted)
    }

    /// A map's bias, with the input's zero folded in by the `sum` of its bytes, and its factor.
    fn prefix(&self, map: usize, scale: f32, bias: f32, sum: i32) -> [i32; PREFIX] {
        let input = self.inputs[0];
        let unit = f64::from(input.scale) * f64::from(scale);
        let rounded = || libm::round(f64::from(bias) / unit) as i32;
        let bias = self.biases.get(map).copied().unwrap_or_else(rounded);
        let [multiplier, shift] = rescale::encode(unit / f64::from(self.sums.scale));
        [bias.wrapping_sub(input.zero.wrapping_mul(sum)), multiplier, shift]
    }
}

/// A real weight, or one that is a byte in its map's scale already.
trait Weight: Copy + Into<f32> {
    fn byte(self, scale: f32) -> i8;
}

impl Weight for f32 {
    fn byte(self, scale: f32) -> i8 {
        // This rounds as `roundf` does, without a call for each of millions of weights.
        let steps = (self / scale).clamp(-127.0, 127.0);
        (steps + 0.5_f32.next_down().copysign(steps)) as i8
    }
}

impl Weight for i8 {
    fn byte(self, _: f32) -> i8 {
        self.max(-127)
    }
}

/// Sums of 16 bits take half the time, and hold 256 bytes.
fn sum_of(bytes: &[i8]) -> i32 {
    let sums = bytes.chunks(256).map(|bytes| bytes.iter().map(|&byte| i16::from(byte)).sum::<i16>());
    sums.fold(0, |total, sum| total.wrapping_add(sum.into()))
}

/// The `write_int8` of convolutions and dense layers.
pub(in crate::ops) fn write_kernels(node: &Node, floats: &[f32], scales: &Scales, body: &mut [i32]) {
    let (weights, biases) = floats.split_at(floats.len() - node.output().channels);
    write_weights(node, weights, biases, scales, body);
}

fn write_weights(node: &Node, weights: &[impl Weight], biases: &[f32], scales: &Scales, body: &mut [i32]) {
    match node.layer.kind.weights() {
        Weights::ByTap => write_by_tap(weights, biases, scales, body),
        _ => write_by_map(node, weights, biases, scales, body),
    }
}

fn write_by_tap(weights: &[impl Weight], biases: &[f32], scales: &Scales, body: &mut [i32]) {
    let maps = biases.len();
    let (prefixes, bytes) = body.split_at_mut(PREFIX * maps);
    let bytes: &mut [i8] = cast_slice_mut(bytes);
    for (map, &bias) in biases.iter().enumerate() {
        let places = (map..weights.len()).step_by(maps);
        let scale = scales.of_weights(map, places.clone().map(|place| &weights[place]), bias);
        let mut sum = 0_i32;
        for place in places {
            bytes[place] = weights[place].byte(scale);
            sum = sum.wrapping_add(bytes[place].into());
        }
        let prefix = scales.prefix(map, scale, bias, sum);
        prefixes[map..].iter_mut().step_by(maps).zip(prefix).for_each(|(to, word)| *to = word);
    }
}

fn write_by_map(node: &Node, weights: &[impl Weight], biases: &[f32], scales: &Scales, body: &mut [i32]) {
    let g = &node.kernel.geometry;
    let is_transposed = matches!(node.layer.kind, Kind::ConvTranspose { .. });
    let row_len = g.size[1] * g.input.channels;
    let padded_row = if is_transposed { row_len } else { 4 * conv::row_words(g) };
    let map_len = if is_transposed { transposed::map_len(g) } else { conv::map_len(g) };
    for (map, (weights, words)) in weights.chunks(g.patch()).zip(body.chunks_exact_mut(map_len)).enumerate() {
        let (prefix, bytes) = words.split_at_mut(PREFIX);
        let scale = scales.of_weights(map, weights.iter(), biases[map]);
        let bytes: &mut [i8] = cast_slice_mut(bytes);
        for (row, bytes) in weights.chunks(row_len).zip(bytes.chunks_mut(padded_row)) {
            bytes.iter_mut().zip(row).for_each(|(byte, weight)| *byte = weight.byte(scale));
        }
        // A transposed convolution's outputs differ in the taps that reach them, so no zero is folded in.
        let sum = if is_transposed { 0 } else { sum_of(bytes) };
        prefix.copy_from_slice(&scales.prefix(map, scale, biases[map], sum));
    }
}

impl Node {
    /// Writes this int8 layer's record. See [`Step::quantise`](crate::Step::quantise).
    pub fn quantise(
        &self,
        floats: &[f32],
        scales: &Scales,
        scaling: Scaling,
        words: &mut [i32],
    ) -> Result<(), Error> {
        let expected = if self.layer.int8 { self.kernel.quantised } else { usize::MAX };
        Error::check_length("the float weights", expected, floats.len())?;
        crate::ops::write_int8(self, floats, scales, self.write_head(scales, scaling, words)?);
        Ok(())
    }

    /// The same from weights that are rounded. See [`Step::quantise_bytes`](crate::Step::quantise_bytes).
    pub fn quantise_bytes(
        &self,
        weights: &[i8],
        biases: &[f32],
        scales: &Scales,
        scaling: Scaling,
        words: &mut [i32],
    ) -> Result<(), Error> {
        let maps = self.output().channels;
        let has_kernels =
            self.layer.int8 && matches!(self.layer.kind.weights(), Weights::ByMap | Weights::ByTap);
        let expected = if has_kernels { self.kernel.quantised - maps } else { usize::MAX };
        Error::check_length("the int8 weights", expected, weights.len())?;
        Error::check_length("the biases", maps, biases.len())?;
        Error::check_length("the list of the weights' scales", maps, scales.weights.len())?;
        write_weights(self, weights, biases, scales, self.write_head(scales, scaling, words)?);
        Ok(())
    }

    /// Writes all of a record but its body, which it returns as zeros.
    fn write_head<'w>(
        &self,
        scales: &Scales,
        scaling: Scaling,
        words: &'w mut [i32],
    ) -> Result<&'w mut [i32], Error> {
        Error::check_length(
            "the list of the inputs' scales",
            self.layer.inputs.len().max(1),
            scales.inputs.len(),
        )?;
        let clamp = self.layer.activation.clamp().filter(|_| !has_table(&self.layer));
        let [low, high] = clamp.unwrap_or(Activation::UNLIMITED).map(|limit| scales.sums.byte(limit));
        let Affine { scale, zero } = scales.output;
        let head =
            Head { scale, zero, input_zero: scales.inputs[0].zero, sum_zero: scales.sums.zero, low, high };

        let layout = Layout::of(self);
        words.fill(0);
        words[..HEAD_WORDS].copy_from_slice(&head.words());
        if self.sample_channels > 0 {
            input::encode(scaling, scales.inputs[0], &mut words[HEAD_WORDS..layout.table]);
        }
        write_table(&self.layer, scales, &mut words[layout.table..layout.body]);
        Ok(&mut words[layout.body..])
    }

    /// Puts other preprocessing into the record of an int8 layer that is the first.
    pub fn set_scaling(&self, scaling: Scaling, words: &mut [i32]) {
        if let Some(words @ [_, _, ..]) =
            words.get_mut(HEAD_WORDS..Layout::of(self).table).filter(|_| self.layer.int8)
        {
            input::encode(scaling, Affine { scale: f32::from_bits(words[0] as u32), zero: words[1] }, words);
        }
    }
}
