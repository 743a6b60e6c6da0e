//! Quantising: from a float layer's weights and the scales of its values to its int8 record.

use super::activation::write_table;
use super::record::{Layout, has_table};
use crate::kernels::int8::{HEAD_WORDS, Head, conv, input, rescale};
use crate::ops::{Node, Scale};
use crate::{Activation, Affine, Error, Layer, Scaling};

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
}

/// One output's weights as bytes, its bias with the input's zero folded in, and its factor.
pub(in crate::ops) fn quantise_map(
    weights: impl Iterator<Item = f32> + Clone,
    (map, bias): (usize, f32),
    scales: &Scales,
    mut put: impl FnMut(usize, i8),
) -> [i32; conv::PREFIX] {
    let input = scales.inputs[0];
    let fitted = || {
        let largest = weights.clone().fold(0.0, |largest: f32, weight| largest.max(weight.abs()));
        // Weights that are tiny beside their bias get a coarser scale, so that the bias fits.
        let scale = (largest / 127.0).max(bias.abs() / input.scale / (1 << 28) as f32);
        if scale.is_normal() { scale } else { 1.0 }
    };
    let scale = scales.weights.get(map).or(scales.weights.first()).copied().unwrap_or_else(fitted);
    let unit = f64::from(input.scale) * f64::from(scale);
    let mut bias = scales.biases.get(map).copied().unwrap_or(libm::round(f64::from(bias) / unit) as i32);
    for (index, weight) in weights.enumerate() {
        // This rounds as `roundf` does, without a call for each of millions of weights.
        let steps = (weight / scale).clamp(-127.0, 127.0);
        let byte = (steps + 0.5_f32.next_down().copysign(steps)) as i8;
        bias = bias.wrapping_sub(input.zero.wrapping_mul(byte.into()));
        put(index, byte);
    }
    let [multiplier, shift] = rescale::encode(unit / f64::from(scales.sums.scale));
    [bias, multiplier, shift]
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
        crate::ops::write_int8(self, floats, scales, &mut words[layout.body..]);
        Ok(())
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
