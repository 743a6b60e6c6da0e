//! Functions of one byte, as tables of 256 entries from −128 up.

use super::{Affine, rescale};

/// The words that a table takes.
pub const WORDS: usize = 256 / 4;

pub fn fill(table: &mut [i32], entry: impl Fn(i32) -> i32) {
    for (place, byte) in bytemuck::cast_slice_mut::<_, i8>(table).iter_mut().zip(-128..) {
        *place = entry(byte).clamp(-128, 127) as i8;
    }
}

/// Replaces each byte by its entry, with vectors where those are faster.
#[inline(always)]
#[cfg_attr(not(simd), expect(unused_variables, reason = "there are no lanes to choose"))]
pub fn look_up(lanes: usize, table: &[i32], y: &mut [i8]) {
    cfg_select! {
        simd => super::vector::look_up(lanes, table, y),
        _ => look_up_each(table, y),
    }
}

#[inline(always)]
pub fn look_up_each(table: &[i32], y: &mut [i8]) {
    let table = &bytemuck::cast_slice::<_, i8>(table)[..256];
    y.iter_mut().for_each(|y| *y = table[usize::from(*y as u8 ^ 0x80)]);
}

/// A byte of the scale `from`, times a `ratio` of the scales, in the scale `to`.
pub fn rescaled(byte: i32, from: Affine, ratio: f64, to: Affine) -> i32 {
    let [multiplier, shift] = rescale::encode(ratio);
    rescale::requantise(byte.wrapping_sub(from.zero), multiplier, shift).saturating_add(to.zero)
}

/// A leaky ReLU as LiteRT's reference kernel has it, which finds its ratios in `f32`.
pub fn leaky_relu(byte: i32, from: Affine, leak: f32, to: Affine) -> i32 {
    let slope = if byte < from.zero { leak } else { 1.0 };
    rescaled(byte, from, (from.scale * slope / to.scale).into(), to)
}

/// A byte times a `gate` that is in 256ths. LiteRT has SiLU as a sigmoid and this product.
pub fn gated(byte: i32, from: Affine, gate: i32, to: Affine) -> i32 {
    let Affine { scale, zero } = Affine::PROBABILITY;
    let [multiplier, shift] = rescale::encode((from.scale * scale / to.scale).into());
    let product = byte.wrapping_sub(from.zero).wrapping_mul(gate - zero);
    rescale::requantise(product, multiplier, shift).saturating_add(to.zero)
}

/// Hard-swish as LiteRT's reference kernel has it, in 16-bit fixed point.
pub fn hard_swish(byte: i32, from: Affine, to: Affine) -> i32 {
    let saturated = |value: i64| value.clamp(i16::MIN.into(), i16::MAX.into());
    let times = |value: i64, multiplier: i64| saturated((value * multiplier + (1 << 14)) >> 15);
    let factor = |ratio: f32| {
        let [multiplier, shift] = rescale::encode(ratio.into());
        (saturated((i64::from(multiplier) + (1 << 15)) >> 16), shift)
    };
    let fine_scale = from.scale / 128.0;
    let fine = saturated((i64::from(byte) - i64::from(from.zero)) * 128);

    // The gate runs from −1 to 1 as the input runs from −3 to 3, and then from 0 to 1.
    let gate = match factor(fine_scale / (3.0 / 32768.0)) {
        (multiplier, shift @ 1..) => saturated(2 * times(saturated(fine << (shift - 1)), multiplier)),
        (multiplier, shift) => rescale::shift_down(times(fine, multiplier), -shift),
    };
    let gate = (gate + (1 << 15)) >> 1;

    let (multiplier, shift) = factor(fine_scale / to.scale);
    let gated = gate * times(fine, multiplier) / (1 << 15);
    (rescale::shift_down(gated << shift.clamp(0, 15), (-shift).max(0)) as i32).saturating_add(to.zero)
}
