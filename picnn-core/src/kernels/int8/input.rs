//! From a sample's raw values to bytes. For whole numbers, the model's preprocessing and the quantisation
//! are one multiplication, one addition and one shift.

use super::Affine;
use crate::kernels::simd::dispatch;
use crate::{Sample, Scaling};

/// The bytes' scale and zero, then a `[factor, offset, shift]` for each channel.
pub const fn words(channels: usize) -> usize {
    2 + 3 * channels
}

fn pair(scaling: Scaling, channel: usize) -> [f32; 2] {
    scaling.0.get(channel).or(scaling.0.first()).copied().unwrap_or([1.0, 0.0])
}

pub fn encode(scaling: Scaling, input: Affine, words: &mut [i32]) {
    words[..2].copy_from_slice(&[input.scale.to_bits() as i32, input.zero]);
    for (channel, words) in words[2..].as_chunks_mut::<3>().0.iter_mut().enumerate() {
        let [scale, offset] = pair(scaling, channel).map(|value| f64::from(value) / f64::from(input.scale));
        let offset = offset + f64::from(input.zero) + 0.5;
        // The finest shift that keeps a 16-bit value's product, and the offset, within 30 bits each.
        let shift = (15 - libm::frexp(scale).1).min(30 - libm::frexp(offset).1).clamp(0, 30);
        let factor = libm::round(libm::ldexp(scale, shift));
        // The factor's rounding is made to cancel at the raw value that lands in the middle.
        let middle = if scale == 0.0 { 0.0 } else { (-offset / scale).clamp(-32768.0, 32767.0) };
        let offset = libm::ldexp(offset + middle * scale, shift) - middle * factor;
        *words = [factor as i32, libm::round(offset) as i32, shift];
    }
}

/// Turns a sample into bytes, by the `words` that [`encode`] wrote.
#[inline(always)]
pub fn load(lanes: usize, words: &[i32], scaling: Scaling, sample: Sample, to: &mut [i8]) {
    let (affine, channels) = words.split_at(2);
    let channels = match channels.as_chunks().0 {
        [first, others @ ..] if others.iter().all(|other| other == first) => core::slice::from_ref(first),
        channels => channels,
    };
    match sample {
        Sample::Bytes(raw) if crate::MAX_LANES > 1 && channels.iter().all(only_centres) => {
            dispatch!(lanes, _simd => to.iter_mut().zip(raw).for_each(|(to, &raw)| *to = (raw ^ 0x80) as i8))
        }
        Sample::Bytes(raw) => dispatch!(lanes, _simd => whole(channels, raw, to)),
        Sample::Shorts(raw) => dispatch!(lanes, _simd => whole(channels, raw, to)),
        Sample::Floats(raw) => {
            dispatch!(lanes, _simd => floats(scaling, f32::from_bits(affine[0] as u32), affine[1], raw, to))
        }
    }
}

/// Whether a rule just takes 128 from every byte, as it does for pixels that use their whole range. It is a
/// line, so its ends decide.
fn only_centres(&[factor, offset, shift]: &[i32; 3]) -> bool {
    let top = factor.checked_mul(255).and_then(|product| product.checked_add(offset));
    offset.wrapping_shr(shift as u32) == -128 && top.is_some_and(|top| top.wrapping_shr(shift as u32) == 127)
}

/// Grey pixels have a loop of their own.
#[inline(always)]
fn by_channel<Word: Copy, const K: usize, T: Copy>(
    rules: &[[Word; K]],
    mut raw: &[T],
    mut to: &mut [i8],
    apply: impl Fn([Word; K], T) -> i32,
) {
    #[inline(always)]
    fn pixels<Rule: Copy, T: Copy>(rules: &[Rule], raw: &[T], to: &mut [i8], apply: impl Fn(Rule, T) -> i32) {
        for (raw, to) in raw.chunks_exact(rules.len()).zip(to.chunks_exact_mut(rules.len())) {
            for ((&raw, to), &rule) in raw.iter().zip(to).zip(rules) {
                *to = apply(rule, raw).clamp(-128, 127) as i8;
            }
        }
    }
    // With the rules repeated to fill whole vectors, the compiler turns a run into vector code.
    const RUN: usize = 48;
    if crate::MAX_LANES > 1 && rules.len() > 1 && RUN.is_multiple_of(rules.len()) {
        let mut words = rules[0].map(|word| [word; RUN]);
        for (at, rule) in rules.iter().cycle().take(RUN).enumerate() {
            (0..K).for_each(|part| words[part][at] = rule[part]);
        }
        let (runs, outputs);
        ((runs, raw), (outputs, to)) = (raw.as_chunks::<RUN>(), to.as_chunks_mut::<RUN>());
        for (raw, to) in runs.iter().zip(outputs) {
            for at in 0..RUN {
                to[at] = apply(core::array::from_fn(|part| words[part][at]), raw[at]).clamp(-128, 127) as i8;
            }
        }
    }
    match *rules {
        [all] if crate::MAX_LANES > 1 || size_of::<T>() == 1 => pixels(&[all], raw, to, apply),
        _ => pixels(rules, raw, to, apply),
    }
}

#[inline(always)]
fn whole<T: Copy + Into<i32>>(channels: &[[i32; 3]], raw: &[T], to: &mut [i8]) {
    by_channel(channels, raw, to, |[factor, offset, shift], raw| {
        raw.into().wrapping_mul(factor).wrapping_add(offset).wrapping_shr(shift as u32)
    });
}

/// Ties go away from zero.
#[inline(always)]
pub fn floats(scaling: Scaling, step: f32, zero: i32, raw: &[f32], to: &mut [i8]) {
    // Adding this rounds to a whole number, and leaves it in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let pairs = if scaling.0.is_empty() { &[[1.0, 0.0]] } else { scaling.0 };
    by_channel(pairs, raw, to, |[scale, offset], raw| {
        let steps = (raw * scale + offset) / step;
        let size = if steps.abs() < 512.0 { steps.abs() } else { 512.0 };
        let even = size + ROUNDER;
        let size = (even.to_bits() - ROUNDER.to_bits()) as i32 + i32::from(size - (even - ROUNDER) >= 0.5);
        zero.wrapping_add(if steps < 0.0 { -size } else { size })
    });
}
