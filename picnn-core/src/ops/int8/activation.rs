//! What follows an int8 kernel: an activation from a table, and the way back to floats.

use bytemuck::{cast_slice, cast_slice_mut};

use super::record::{Record, has_table};
use crate::error::Misfit;
use crate::kernels::float::activation::apply;
use crate::kernels::int8::{softmax, table};
use crate::kernels::simd::{Scalar, math};
use crate::ops::activation::Activate;
use crate::ops::{Pass, Scale, Scales};
use crate::{Activation, Affine, Layer};

const fn gives_exponents(layer: &Layer) -> bool {
    matches!(layer.kind.signature().scale, Scale::Exponents)
}

pub(super) const fn kernel(layer: &Layer) -> Result<Option<Activate>, Misfit> {
    match layer.activation {
        Activation::Softmax if !gives_exponents(layer) => Ok(Some(whole_softmax)),
        Activation::Softmax | Activation::LogSoftmax => Err(Misfit::NoInt8),
        _ if has_table(layer) => Ok(Some(look_up)),
        _ => Ok(None),
    }
}

/// Writes the table that takes bytes of the scale `sums` through the activation, to the scale `output`.
pub(super) fn write_table(layer: &Layer, &Scales { sums, output, .. }: &Scales, words: &mut [i32]) {
    if layer.activation == Activation::Softmax {
        let share =
            |below: u16| libm::roundf(65535.0 * math::exp(Scalar, -sums.scale * f32::from(below))) as u16;
        return cast_slice_mut(words).iter_mut().zip(0..).for_each(|(entry, below)| *entry = share(below));
    }
    table::fill(words, |byte| match (layer.activation, gives_exponents(layer)) {
        (Activation::LeakyRelu, false) => table::leaky_relu(byte, sums, layer.leak, output),
        (Activation::HardSwish, false) => table::hard_swish(byte, sums, output),
        (Activation::Silu, false) => table::gated(
            byte,
            sums,
            Affine::PROBABILITY.byte(math::sigmoid(Scalar, sums.value(byte))),
            output,
        ),
        (activation, is_exponent) => {
            let sum = sums.value(byte);
            let mut value = [if is_exponent { math::exp(Scalar, sum) } else { sum }];
            apply(Scalar, activation, layer.leak, &mut value, 1);
            output.byte(value[0])
        }
    });
}

fn bytes<'y>(pass: &Pass, y: &'y mut [f32]) -> &'y mut [i8] {
    &mut cast_slice_mut(y)[..pass.samples * pass.geometry().output.size()]
}

fn look_up(pass: &Pass, y: &mut [f32]) {
    table::look_up(pass.lanes, Record::of(pass).table, bytes(pass, y));
}

fn whole_softmax(pass: &Pass, y: &mut [f32]) {
    let table = cast_slice(Record::of(pass).table);
    bytes(pass, y).chunks_mut(pass.geometry().output.size()).for_each(|sample| softmax::whole(table, sample));
}

/// Turns the bytes at the front of `y` into floats that fill it.
pub(crate) fn dequantise(pass: &Pass, y: &mut [f32]) {
    let head = Record::of(pass).head;
    for index in (0..y.len()).rev() {
        y[index] = i32::from(cast_slice::<_, i8>(y)[index]).wrapping_sub(head.zero) as f32 * head.scale;
    }
}

/// Undoes a closing softmax or sigmoid, for a cost that wants logits. A probability of 0 is taken as half
/// the least that a byte can say.
pub(crate) fn to_logits(activation: Activation, y: &mut [f32]) {
    let ln = |probability: f32| libm::logf(probability.max(1.0 / 512.0));
    y.iter_mut()
        .for_each(|y| *y = if activation == Activation::Sigmoid { ln(*y) - ln(1.0 - *y) } else { ln(*y) });
}
