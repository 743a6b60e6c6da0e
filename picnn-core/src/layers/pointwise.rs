//! Layers without a window or weights: input, flatten, add and dropout.
//!
//! Their loops are plain, and the compiler turns them into vector code inside `dispatch!`.

use super::split::of_samples;
use super::{Backward, Forward, Pass, Recipe, Setting, count};
use crate::error::{Misfit, tri};
use crate::plan::MAX_VALUES;
use crate::simd::{MAX_LANES, dispatch, dispatch_wide, opaque};
use crate::{Kind, Shape};

#[inline(always)]
pub(super) fn accumulate(sums: &mut [f32], values: &[f32]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += value;
    }
}

pub(super) const fn copy(input: Shape, output: Shape) -> Recipe {
    Recipe { copies: true, ..Recipe::new(input, output).with_kernels(copy_forward, sum_backward) }
}

pub(super) const fn add(Setting { input, other, .. }: Setting) -> Result<Recipe, Misfit> {
    if input.rows != other.rows || input.columns != other.columns || input.channels != other.channels {
        return Err(Misfit::Shapes { input, other });
    }
    Ok(Recipe { limits: true, ..Recipe::new(input, input).with_kernels(add_forward, sum_backward) })
}

fn add_forward(work: Forward) {
    let Forward { pass, second_input: true, limits, y, .. } = work else { return copy_forward(work) };
    pass.threads.share(0..pass.samples, [y], &mut [], &|samples, [y], _| {
        let x = &of_samples(pass.x, &samples, pass.samples)[..y.len()];
        dispatch!(pass.lanes, simd => simd.cover(y.len(), #[inline(always)] |at, width| {
            simd.put(simd.clamp(simd.get(x, at, width) + simd.get(y, at, width), limits), y, at, width);
        }));
    });
}

fn copy_forward(Forward { pass, y, .. }: Forward) {
    merge(&pass, pass.x, y, false);
}

fn sum_backward(Backward { pass, dy, dx, adds, .. }: Backward) {
    merge(&pass, dy, dx, adds);
}

fn merge(pass: &Pass, from: &[f32], to: &mut [f32], adds: bool) {
    pass.threads.share(0..pass.samples, [to], &mut [], &|samples, [to], _| {
        let from = &of_samples(from, &samples, pass.samples)[..to.len()];
        // Hidden, lest it become `memcpy`, which on some of AMD's cores is several times slower.
        dispatch!(pass.lanes, simd => simd.cover(to.len(), #[inline(always)] |at, width| {
            simd.merge(simd.get(from, opaque(at), width), to, at, width, adds);
        }));
    });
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
    let (channels, maps) = (pass.geometry().input.channels, pass.geometry().output.channels);
    for (pixel, spread) in pass.x.chunks_exact(channels).zip(y.chunks_exact_mut(maps)) {
        match pixel {
            [grey] => spread.fill(*grey),
            _ => spread.chunks_exact_mut(channels).for_each(|copy| copy.copy_from_slice(pixel)),
        }
    }
}

fn spread_backward(Backward { pass, dy, dx, adds, .. }: Backward) {
    super::begin(dx, adds);
    let (channels, maps) = (pass.geometry().input.channels, pass.geometry().output.channels);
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
        Some(noise) => drop_out(work.pass, noise, work.pass.x, work.y, false),
        None => copy_forward(work),
    }
}

fn dropout_backward(Backward { pass, dy, dx, adds, .. }: Backward) {
    drop_out(pass, pass.noise.unwrap_or(0), dy, dx, adds);
}

/// The mask is a hash of the sample's seed, the layer and the place. So it needs no memory, and does
/// not depend on how a batch is divided among passes, bundles or threads.
fn drop_out(pass: Pass, noise: u64, from: &[f32], to: &mut [f32], adds: bool) {
    let Kind::Dropout { rate } = pass.step.layer.kind else { return };
    let (threshold, scale) = ((rate * u32::MAX as f32) as u32, 1.0 / (1.0 - rate));
    let (len, bundle) = (pass.geometry().input.size(), pass.step.recipe.bundle());
    let key = |sample: usize| {
        fastrand::Rng::with_seed(noise.wrapping_add(sample as u64) ^ (pass.step.holder as u64) << 48).u32(..)
    };
    let mask = Mask { threshold, scale, adds };
    pass.threads.share(0..pass.samples, [to], &mut [], &|samples, [to], _| {
        let pairs = of_samples(from, &samples, pass.samples).chunks_exact(len).zip(to.chunks_exact_mut(len));
        for (sample, (from, to)) in samples.zip(pairs) {
            if bundle == 1 {
                dispatch!(pass.lanes, _simd => mask.apply(&[key(sample)], from, to));
            } else {
                let keys: [_; MAX_LANES] = core::array::from_fn(|lane| key(sample * bundle + lane));
                dispatch_wide!(pass.lanes, simd => mask.apply(&keys[..simd.lanes()], from, to));
            }
        }
    });
}

#[derive(Clone, Copy)]
struct Mask {
    threshold: u32,
    scale: f32,
    adds: bool,
}

impl Mask {
    /// The values are those of as many samples as there are keys, by turns.
    #[inline(always)]
    fn apply(self, keys: &[u32], from: &[f32], to: &mut [f32]) {
        for (index, (from, to)) in
            from.chunks_exact(keys.len()).zip(to.chunks_exact_mut(keys.len())).enumerate()
        {
            for ((key, from), to) in keys.iter().zip(from).zip(to) {
                let bits = scramble(key.wrapping_add((index as u32).wrapping_mul(0x9e37_79b9)));
                let kept = from * if bits >= self.threshold { self.scale } else { 0.0 };
                *to = if self.adds { *to + kept } else { kept };
            }
        }
    }
}

/// MurmurHash3's finaliser.
#[inline(always)]
fn scramble(bits: u32) -> u32 {
    let bits = (bits ^ bits >> 16).wrapping_mul(0x85eb_ca6b);
    let bits = (bits ^ bits >> 13).wrapping_mul(0xc2b2_ae35);
    bits ^ bits >> 16
}
