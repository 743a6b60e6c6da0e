//! What follows an int8 kernel: an activation from a table, and the way back to floats.

use bytemuck::{cast_slice, cast_slice_mut};

use super::record::Record;
use crate::Activation;
use crate::layers::Pass;

pub(super) fn bytes<'y>(pass: &Pass, y: &'y mut [f32]) -> &'y mut [i8] {
    &mut cast_slice_mut(y)[..pass.samples * pass.geometry().output.size()]
}

/// The table has the output for each byte, from −128 up.
pub(super) fn look_up(pass: &Pass, y: &mut [f32]) {
    look_up_each(pass, bytes(pass, y));
}

#[inline(always)]
pub(super) fn look_up_each(pass: &Pass, y: &mut [i8]) {
    let table = &cast_slice::<_, i8>(Record::of(pass).table)[..256];
    y.iter_mut().for_each(|y| *y = table[usize::from(*y as u8 ^ 0x80)]);
}

/// The table has 65535 e⁻ᵈ for each distance d below the largest logit. Outputs are in 256ths, from −128.
pub(super) fn softmax(pass: &Pass, y: &mut [f32]) {
    let table = &cast_slice::<_, u16>(Record::of(pass).table)[..256];
    for sample in bytes(pass, y).chunks_mut(pass.geometry().output.size()) {
        let largest = sample.iter().copied().max().unwrap_or(0);
        let share = |logit: i8| u32::from(table[usize::from(largest.abs_diff(logit))]);
        let total = sample.iter().fold(0_u32, |total, &logit| total.saturating_add(share(logit))).max(1);
        sample
            .iter_mut()
            .for_each(|y| *y = ((256 * share(*y) + total / 2) / total).min(255) as u8 as i8 ^ i8::MIN);
    }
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
