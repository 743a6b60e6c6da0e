//! Dropout.

pub(super) use super::copy::plan_int8;
pub(super) use super::int8::no_body as write_int8;
use super::weighted::of_samples;
use super::{Attributes, Backward, Context, Forward, KernelPlan, Pass, Signature, copy};
use crate::Kind;
use crate::error::Misfit;
use crate::kernels::simd::{MAX_LANES, dispatch, dispatch_wide};

pub(super) const SIGNATURE: Signature = Signature::MOVES;

pub(super) const fn attributes(rate: &mut f32, list: &mut Attributes) {
    list.real("rate", rate).required();
}

pub(super) const fn plan(rate: f32, Context { input, training, .. }: Context) -> Result<KernelPlan, Misfit> {
    if !(rate >= 0.0 && rate < 1.0) {
        return Err(Misfit::Rate(rate));
    }
    let dropping = KernelPlan::new(input, input).with_kernels(forward, backward).in_bundles_at(0.0);
    Ok(if training && rate > 0.0 { dropping } else { copy::plan(input, input) })
}

fn forward(work: Forward) {
    match work.pass.seed {
        Some(seed) => drop_out(work.pass, seed, work.pass.x, work.y, false),
        None => copy::forward(work),
    }
}

fn backward(Backward { pass, dy, dx, adds, .. }: Backward) {
    drop_out(pass, pass.seed.unwrap_or(0), dy, dx, adds);
}

/// The mask is a hash of the sample's seed, the layer and the place. So it needs no memory, and does
/// not depend on how a batch is divided among passes, bundles or threads.
fn drop_out(pass: Pass, seed: u64, from: &[f32], to: &mut [f32], adds: bool) {
    let Kind::Dropout { rate } = pass.node.layer.kind else { return };
    let threshold = (rate * u32::MAX as f32) as u32;
    let scale = 1.0 / (1.0 - rate);
    let len = pass.geometry().input.size();
    let bundle = pass.node.kernel.bundle();
    let key = |sample: usize| {
        fastrand::Rng::with_seed(seed.wrapping_add(sample as u64) ^ (pass.node.number as u64) << 48).u32(..)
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
