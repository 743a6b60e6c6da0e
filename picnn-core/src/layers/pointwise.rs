//! Layers without a window or weights: input, flatten, add and dropout.
//!
//! Their loops are plain, and the compiler turns them into vector code inside `dispatch!`.

use super::split::of_samples;
use super::{Backward, Forward, Pass, Recipe, Setting, count};
use crate::error::{Misfit, tri};
use crate::plan::MAX_VALUES;
use crate::simd::dispatch;
use crate::{Kind, Shape};

#[inline(always)]
pub(super) fn accumulate(sums: &mut [f32], values: &[f32]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += value;
    }
}

pub(super) const fn copy(input: Shape, output: Shape) -> Recipe {
    Recipe { copies: true, ..Recipe::new(input, output).with_kernels(sum_forward, sum_backward) }
}

pub(super) const fn add(Setting { input, other, .. }: Setting) -> Result<Recipe, Misfit> {
    if input.rows != other.rows || input.columns != other.columns || input.channels != other.channels {
        return Err(Misfit::Shapes { input, other });
    }
    Ok(Recipe { copies: false, ..copy(input, input) })
}

fn sum_forward(Forward { pass, second_input, y, .. }: Forward) {
    if second_input {
        dispatch!(pass.lanes, _simd => accumulate(y, pass.x));
    } else {
        y.copy_from_slice(pass.x);
    }
}

fn sum_backward(Backward { pass, dy, dx, .. }: Backward) {
    dispatch!(pass.lanes, _simd => accumulate(dx, dy));
}

pub(super) const fn spread(maps: usize, Setting { input, .. }: Setting) -> Result<Recipe, Misfit> {
    if !tri!(count("maps", maps, MAX_VALUES)).is_multiple_of(input.channels) {
        return Err(Misfit::Spread { channels: input.channels, maps });
    }
    let recipe =
        Recipe::new(input, Shape { channels: maps, ..input }).with_kernels(spread_forward, spread_backward);
    Ok(Recipe { copies: maps == input.channels, ..recipe })
}

fn spread_forward(Forward { pass, y, .. }: Forward) {
    let (channels, maps) = (pass.step.input().channels, pass.step.output().channels);
    for (pixel, spread) in pass.x.chunks_exact(channels).zip(y.chunks_exact_mut(maps)) {
        match pixel {
            [grey] => spread.fill(*grey),
            _ => spread.iter_mut().zip(pixel.iter().cycle()).for_each(|(to, from)| *to = *from),
        }
    }
}

fn spread_backward(Backward { pass, dy, dx, .. }: Backward) {
    let (channels, maps) = (pass.step.input().channels, pass.step.output().channels);
    for (pixel, spread) in dx.chunks_exact_mut(channels).zip(dy.chunks_exact(maps)) {
        spread.chunks_exact(channels).for_each(|copy| accumulate(pixel, copy));
    }
}

pub(super) const fn dropout(rate: f32, Setting { input, training, .. }: Setting) -> Result<Recipe, Misfit> {
    if !(rate >= 0.0 && rate < 1.0) {
        return Err(Misfit::Rate(rate));
    }
    let dropping = Recipe::new(input, input).with_kernels(dropout_forward, dropout_backward);
    Ok(if training && rate > 0.0 { dropping } else { copy(input, input) })
}

fn dropout_forward(work: Forward) {
    match work.pass.noise {
        Some(noise) => drop_out::<false>(work.pass, noise, work.pass.x, work.y),
        None => sum_forward(work),
    }
}

fn dropout_backward(Backward { pass, dy, dx, .. }: Backward) {
    drop_out::<true>(pass, pass.noise.unwrap_or(0), dy, dx);
}

/// The mask is a hash of the sample's seed, the layer and the place. So it needs no memory, and does
/// not depend on how a batch is divided among passes or threads.
fn drop_out<const ADD: bool>(pass: Pass, noise: u64, from: &[f32], to: &mut [f32]) {
    let Kind::Dropout { rate } = pass.step.layer.kind else { return };
    let (threshold, scale, len) =
        ((rate * u32::MAX as f32) as u32, 1.0 / (1.0 - rate), pass.step.input().size());
    pass.threads.share(0..pass.samples, [to], &mut [], &|samples, [to], _| {
        let pairs = of_samples(from, &samples, pass.samples).chunks_exact(len).zip(to.chunks_exact_mut(len));
        for (sample, (from, to)) in samples.zip(pairs) {
            let seed = noise.wrapping_add(sample as u64) ^ (pass.step.holder as u64) << 48;
            let key = fastrand::Rng::with_seed(seed).u32(..);
            dispatch!(pass.lanes, _simd => mask::<ADD>(key, threshold, scale, from, to));
        }
    });
}

#[inline(always)]
fn mask<const ADD: bool>(key: u32, threshold: u32, scale: f32, from: &[f32], to: &mut [f32]) {
    for (index, (from, to)) in from.iter().zip(to).enumerate() {
        let bits = scramble(key.wrapping_add((index as u32).wrapping_mul(0x9e37_79b9)));
        let kept = from * if bits >= threshold { scale } else { 0.0 };
        *to = if ADD { *to + kept } else { kept };
    }
}

/// MurmurHash3's finaliser.
#[inline(always)]
fn scramble(bits: u32) -> u32 {
    let bits = (bits ^ bits >> 16).wrapping_mul(0x85eb_ca6b);
    let bits = (bits ^ bits >> 13).wrapping_mul(0xc2b2_ae35);
    bits ^ bits >> 16
}
