//! Quantising: from a float layer's weights and the scales of its values to its int8 record.

use bytemuck::cast_slice_mut;

use super::record::{HEAD_WORDS, Head, Layout, has_table};
use super::{conv, input, rescale, simple};
use crate::layers::activation;
use crate::simd::{Scalar, math};
use crate::{Activation, Error, Kind, Layer, Scaling, Step};

/// What a byte stands for: `scale * (byte - zero)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Affine {
    /// The step between two bytes.
    pub scale: f32,
    /// The byte that stands for 0.
    pub zero: i32,
}

impl Affine {
    /// Probabilities, in 256ths.
    const PROBABILITY: Self = Self { scale: 1.0 / 256.0, zero: -128 };
    /// A radial basis unit's exponent, down to where its output rounds to 0.
    const EXPONENT: Self = Self { scale: 6.5 / 255.0, zero: 127 };

    /// The finest that reaches from `least` to `most`, and has a byte for 0.
    pub fn spanning([least, most]: [f32; 2]) -> Self {
        let scale = Some(most.max(0.0) / 255.0 - least.min(0.0) / 255.0)
            .filter(|scale| scale.is_normal())
            .unwrap_or(1.0);
        Self { scale, zero: -128 - libm::roundf(least.min(0.0) / scale).max(-255.0) as i32 }
    }

    fn byte(self, value: f32) -> i32 {
        (libm::roundf(value / self.scale) as i32).saturating_add(self.zero).clamp(-128, 127)
    }
}

/// The scales around a layer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scales<'a> {
    /// Of what it reads. Only an `add` looks at the second.
    pub inputs: [Affine; 2],
    /// Of what goes into an activation that needs a table. For any other it equals `output`.
    pub sums: Affine,
    /// Of its output.
    pub output: Affine,
    /// Of its weights: one for all or one for each map. If none, each map's largest weight becomes 127.
    pub weights: &'a [f32],
    /// Each map's bias, where a model has them as whole numbers already. A float would lose their last bits.
    pub biases: &'a [i32],
}

impl Scales<'_> {
    /// The scales for `layer`, from the least and greatest values seen before and after its activation.
    pub fn choose(layer: &Layer, inputs: [Affine; 2], [least, most]: [f32; 2], after: [f32; 2]) -> Self {
        // Beyond this an activation is flat, to the last byte.
        let reach = match layer.activation {
            Activation::Tanh => 3.5,
            Activation::Sigmoid => 7.0,
            _ => f32::INFINITY,
        };
        let sums = match layer.kind {
            Kind::RadialBasis { .. } => Affine::EXPONENT,
            Kind::Conv { .. }
            | Kind::Depthwise(_)
            | Kind::Dense { .. }
            | Kind::Add { .. }
            | Kind::GlobalAvgPool => {
                Affine::spanning(if has_table(*layer) { [least.max(-reach), most.min(reach)] } else { after })
            }
            _ => inputs[0],
        };
        let output = match layer.activation {
            Activation::Softmax | Activation::Sigmoid => Affine::PROBABILITY,
            _ if has_table(*layer) => Affine::spanning(after),
            _ => sums,
        };
        Self { inputs, sums, output, weights: &[], biases: &[] }
    }
}

/// One output's weights as bytes, its bias with the input's zero folded in, and its factor.
fn quantise(
    weights: impl Iterator<Item = f32> + Clone,
    (map, bias): (usize, f32),
    scales: &Scales,
    mut put: impl FnMut(usize, i8),
) -> [i32; conv::PREFIX] {
    let (input, largest) =
        (scales.inputs[0], weights.clone().fold(0.0, |largest: f32, weight| largest.max(weight.abs())));
    // Weights that are tiny beside their bias get a coarser scale, so that the bias fits.
    let scale = Some((largest / 127.0).max(bias.abs() / input.scale / (1 << 28) as f32))
        .filter(|scale| scale.is_normal())
        .unwrap_or(1.0);
    let scale = scales.weights.get(map).or(scales.weights.first()).copied().unwrap_or(scale);
    let unit = f64::from(input.scale) * f64::from(scale);
    let mut bias = scales.biases.get(map).copied().unwrap_or(libm::round(f64::from(bias) / unit) as i32);
    for (index, weight) in weights.enumerate() {
        let byte = libm::roundf(weight / scale).clamp(-127.0, 127.0) as i8;
        bias = bias.wrapping_sub(input.zero.wrapping_mul(byte.into()));
        put(index, byte);
    }
    let [fraction, power] = rescale::encode(unit / f64::from(scales.sums.scale));
    [bias, fraction, power]
}

impl Step {
    /// Writes this int8 layer's part of θ, from its float twin's weights and biases. The first layer's
    /// also takes in the model's `scaling`.
    pub fn quantise(
        &self,
        floats: &[f32],
        scales: &Scales,
        scaling: Scaling,
        theta: &mut [f32],
    ) -> Result<(), Error> {
        Error::check_length(
            "the float weights",
            if self.layer.int8 { self.recipe.quantised } else { usize::MAX },
            floats.len(),
        )?;
        let too_short = Error::Length { buffer: "θ", expected: self.learned().end, found: theta.len() };
        let (words, layout) =
            (cast_slice_mut::<_, i32>(theta.get_mut(self.learned()).ok_or(too_short)?), Layout::of(self));
        words.fill(0);
        let limits = self
            .layer
            .activation
            .limits()
            .filter(|_| !has_table(self.layer))
            .unwrap_or(Activation::UNLIMITED);
        let (Affine { scale, zero }, [low, high]) =
            (scales.output, limits.map(|limit| scales.sums.byte(limit)));
        let head =
            Head { scale, zero, input_zero: scales.inputs[0].zero, sum_zero: scales.sums.zero, low, high };
        words[..HEAD_WORDS].copy_from_slice(&head.words());
        if self.sample_channels > 0 {
            input::encode(scaling, scales.inputs[0], &mut words[HEAD_WORDS..layout.table]);
        }
        self.write_table(scales, &mut words[layout.table..layout.body]);
        self.write_body(floats, scales, &mut words[layout.body..]);
        Ok(())
    }

    /// Gives a network whose first layer is this int8 one other preprocessing. Any other layer has none to change.
    pub fn set_scaling(&self, scaling: Scaling, theta: &mut [f32]) {
        let words = theta
            .get_mut(self.offset + HEAD_WORDS..self.offset + Layout::of(self).table)
            .filter(|_| self.layer.int8);
        if let Some(words @ [_, _, ..]) = words.map(cast_slice_mut::<_, i32>) {
            input::encode(scaling, Affine { scale: f32::from_bits(words[0] as u32), zero: words[1] }, words);
        }
    }

    fn write_table(&self, Scales { sums, output, .. }: &Scales, table: &mut [i32]) {
        if self.layer.activation == Activation::Softmax {
            let shares = cast_slice_mut::<_, u16>(table).iter_mut().zip(0_u16..);
            return shares.for_each(|(share, below)| {
                *share = libm::roundf(65535.0 * math::exp(Scalar, -sums.scale * f32::from(below))) as u16
            });
        }
        for (entry, byte) in cast_slice_mut::<_, i8>(table).iter_mut().zip(-128_i32..) {
            let sum = sums.scale * byte.wrapping_sub(sums.zero) as f32;
            let mut value = [if matches!(self.layer.kind, Kind::RadialBasis { .. }) {
                math::exp(Scalar, sum)
            } else {
                sum
            }];
            activation::apply(Scalar, &self.layer, &mut value, 1);
            *entry = output.byte(value[0]) as i8;
        }
    }

    fn write_body(&self, floats: &[f32], scales: &Scales, body: &mut [i32]) {
        let (g, [first, second]) = (&self.recipe.geometry, scales.inputs.map(|input| f64::from(input.scale)));
        let (maps, sum_scale) = (g.output.channels, f64::from(scales.sums.scale));
        let (weights, biases) = floats.split_at(floats.len().saturating_sub(maps));
        let kernels = weights.chunks((weights.len() / maps).max(1)).zip(biases);
        match self.layer.kind {
            Kind::Conv { .. } | Kind::Dense { .. } => {
                let (run, room) = (g.size[1] * g.input.channels, 4 * conv::row_words(g));
                for (map, ((kernel, &bias), words)) in
                    kernels.zip(body.chunks_exact_mut(conv::map_len(g))).enumerate()
                {
                    let (prefix, bytes) = words.split_at_mut(conv::PREFIX);
                    let put = |at: usize, byte| cast_slice_mut(bytes)[at / run * room + at % run] = byte;
                    prefix.copy_from_slice(&quantise(kernel.iter().copied(), (map, bias), scales, put));
                }
            }
            Kind::Depthwise(_) => {
                let (prefixes, bytes) = body.split_at_mut(conv::PREFIX * maps);
                for (map, &bias) in biases.iter().enumerate() {
                    let put = |tap: usize, byte| cast_slice_mut(bytes)[tap * maps + map] = byte;
                    let prefix =
                        quantise(weights[map..].iter().step_by(maps).copied(), (map, bias), scales, put);
                    prefixes[map..].iter_mut().step_by(maps).zip(prefix).for_each(|(to, word)| *to = word);
                }
            }
            Kind::GlobalAvgPool => {
                // Divided in whole numbers, as LiteRT does it, since the shift decides the rounding.
                let ([factor, power], cells) = (rescale::encode(first / sum_scale), g.input.pixels() as i64);
                let shift = (cells.ilog2() as i32).min(31 + power).max(0);
                body.copy_from_slice(&[((i64::from(factor) << shift) / cells) as i32, power - shift]);
            }
            Kind::Add { .. } => {
                let common = 2.0 * first.max(second);
                let factors = [
                    first / common,
                    second / common,
                    common / (f64::from(1 << simple::ADD_BITS) * sum_scale),
                ];
                body[0] = scales.inputs[1].zero;
                body[1..].copy_from_slice(factors.map(rescale::encode).as_flattened());
            }
            Kind::RadialBasis { .. } => {
                let (step, zero) = (
                    first / f64::from(1 << simple::CENTRE_BITS),
                    f64::from(scales.inputs[0].zero) * f64::from(1 << simple::CENTRE_BITS),
                );
                for ((centre, &bias), words) in
                    kernels.zip(body.chunks_exact_mut(simple::radial_unit_len(g.input.size())))
                {
                    let factor = libm::exp(bias.into()) * step * step / sum_scale;
                    // The distances that matter then fit in 29 bits.
                    let shift = (-libm::frexp(factor).1 - 16).clamp(0, 63);
                    let [fraction, power] = rescale::encode(libm::ldexp(factor, shift));
                    words[..3].copy_from_slice(&[shift, fraction, power]);
                    let places = cast_slice_mut::<_, i16>(&mut words[3..]).iter_mut().zip(centre);
                    places.for_each(|(to, &value)| *to = libm::round(f64::from(value) / step + zero) as i16);
                }
            }
            _ => {}
        }
    }
}
