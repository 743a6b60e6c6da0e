//! Batch normalisation: y = γ (x − mean) / √(variance + ε) + β, for each channel.
//!
//! Training uses the mean and variance of the pass, and inference their running means, kept in θ.

use core::ops::Range;

use super::split::of_samples;
use super::{Backward, Forward, Memo, Pass, Recipe, Setting};
use crate::error::Misfit;
use crate::plan::Role;
use crate::simd::{Simd, dispatch};
use crate::{Activation, Error, Kind, Plan, Step};

/// How far the running statistics move towards each pass's: PyTorch's default.
const MOMENTUM: f32 = 0.1;

pub(super) const fn recipe(epsilon: f32, Setting { input, job, .. }: Setting) -> Result<Recipe, Misfit> {
    if !(epsilon > 0.0 && epsilon <= 1.0) {
        return Err(Misfit::Epsilon(epsilon));
    }
    let channels = input.channels;
    // Three factors for each channel, then two sums for each channel of each sample.
    let scratch =
        job.samples.saturating_mul(2).saturating_add(3).saturating_mul(channels).div_ceil(job.threads);
    Ok(Recipe {
        weights: channels,
        biases: channels,
        statistics: 2 * channels,
        // The pass's means and variances, and how many values each is of.
        memo: Memo::PerPass(2 * channels + 1),
        forward_scratch: scratch,
        backward_scratch: scratch,
        limits: true,
        ..Recipe::new(input, input).with_kernels(forward, backward)
    })
}

/// 1 / √(variance + ε).
fn sharpness(step: &Step, variance: f32) -> f32 {
    let Kind::BatchNorm { epsilon } = step.layer.kind else { return 1.0 };
    1.0 / libm::sqrtf(variance + epsilon)
}

/// Calls `work` with each vector's channel and width, and the places of some pixels' values of it. The
/// pixels come in blocks that stay in the cache until all their channels are done.
#[inline(always)]
fn each_block<S: Simd>(
    simd: S,
    len: usize,
    channels: usize,
    mut work: impl FnMut(usize, usize, core::iter::StepBy<Range<usize>>),
) {
    for start in (0..len).step_by(32 * channels) {
        let end = len.min(start + 32 * channels);
        simd.cover(
            channels,
            #[inline(always)]
            |channel, width| work(channel, width, (start + channel..end).step_by(channels)),
        );
    }
}

/// For each channel, Σ u and Σ u (x − centre). They end up at the front of `sums`. Samples are summed
/// apart, so that the result does not depend on the threads.
fn moments<const OF_DEVIATION: bool>(pass: &Pass, u: &[f32], centre: &[f32], sums: &mut [f32]) {
    let (channels, len) = (centre.len(), pass.step.input().size());
    let sums = &mut sums[..pass.samples * 2 * channels];
    pass.threads.share(0..pass.samples, [sums], &mut [], &|samples, [sums], _| {
        sums.fill(0.0);
        for (sample, sums) in samples.zip(sums.chunks_exact_mut(2 * channels)) {
            let (x, u) = (&pass.x[sample * len..][..len], &u[sample * len..][..len]);
            dispatch!(pass.lanes, simd => each_block(simd, len, channels, #[inline(always)] |channel, width, places| {
                let (centre, mut first, mut second) = (simd.get(centre, channel, width), simd.zero(), simd.zero());
                for at in places {
                    let deviation = simd.get(x, at, width) - centre;
                    let u = if OF_DEVIATION { deviation } else { simd.get(u, at, width) };
                    (first, second) = (first + u, simd.mul_add(u, deviation, second));
                }
                simd.add_to(first, sums, channel, width);
                simd.add_to(second, sums, channels + channel, width);
            }));
        }
    });
    let (total, others) = sums.split_at_mut(2 * channels);
    others.chunks_exact(2 * channels).for_each(|sample| super::pointwise::accumulate(total, sample));
}

/// Fills the memo. Measuring from the first sample's mean keeps a small variance from cancelling.
fn measure(pass: &Pass, memo: &mut [f32], sums: &mut [f32]) {
    let channels = pass.step.input().channels;
    let (mean, variance) = memo.split_at_mut(channels);
    mean.fill(0.0);
    for samples in [1, pass.samples] {
        let x = of_samples(pass.x, &(0..samples), pass.samples);
        moments::<true>(&Pass { samples, x, ..*pass }, x, mean, sums);
        sums[2 * channels] = (x.len() / channels) as f32;
        pass.peers.sum(&mut sums[..=2 * channels]);
        let count = sums[2 * channels];
        for channel in 0..channels {
            let shift = sums[channel] / count;
            mean[channel] += shift;
            variance[channel] = (sums[channels + channel] / count - shift * shift).max(0.0);
        }
    }
    memo[2 * channels] = sums[2 * channels];
}

fn forward(Forward { pass, limits, y, memo, scratch, .. }: Forward) {
    let channels = pass.step.input().channels;
    let (scale, sums) = scratch.split_at_mut(channels);
    let (mean, variance) = if pass.noise.is_some() && !memo.is_empty() {
        measure(&pass, memo, sums);
        memo.split_at(channels)
    } else {
        pass.statistics.split_at(channels)
    };
    for ((scale, gamma), &variance) in scale.iter_mut().zip(pass.weights()).zip(variance) {
        *scale = gamma * sharpness(pass.step, variance);
    }
    pass.threads.share(0..pass.samples, [y], &mut [], &|samples, [y], _| {
        let x = of_samples(pass.x, &samples, pass.samples);
        dispatch!(pass.lanes, simd => each_block(simd, x.len(), channels, #[inline(always)] |channel, width, places| {
            let (mean, scale) = (simd.get(mean, channel, width), simd.get(scale, channel, width));
            let beta = simd.get(pass.biases(), channel, width);
            for at in places {
                simd.put(simd.clamp(simd.mul_add(simd.get(x, at, width) - mean, scale, beta), limits), y, at, width);
            }
        }));
    });
}

fn backward(Backward { pass, dy, memo, dx, gradient, scratch }: Backward) {
    let channels = pass.step.input().channels;
    let ((mean, variance), count) = (memo.split_at(channels), memo[2 * channels]);
    let (factors, sums) = scratch.split_at_mut(3 * channels);
    moments::<false>(&pass, dy, mean, sums);
    for channel in 0..channels {
        gradient[channel] += sums[channels + channel] * sharpness(pass.step, variance[channel]);
        gradient[channels + channel] += sums[channel];
    }
    pass.peers.sum(&mut sums[..2 * channels]);
    for channel in 0..channels {
        let sharpness = sharpness(pass.step, variance[channel]);
        let (of_beta, of_gamma) = (sums[channel], sums[channels + channel] * sharpness);
        // dx is this sum of dy, of x's deviation and of 1.
        let scale = pass.weights()[channel] * sharpness;
        factors[channel] = scale;
        factors[channels + channel] = -scale * sharpness * of_gamma / count;
        factors[2 * channels + channel] = -scale * of_beta / count;
    }
    pass.threads.share(0..pass.samples, [dx], &mut [], &|samples, [dx], _| {
        let (x, dy) = (of_samples(pass.x, &samples, pass.samples), of_samples(dy, &samples, pass.samples));
        dispatch!(pass.lanes, simd => each_block(simd, dx.len(), channels, #[inline(always)] |channel, width, places| {
            let (mean, of_dy) = (simd.get(mean, channel, width), simd.get(factors, channel, width));
            let (of_x, constant) = (simd.get(factors, channels + channel, width), simd.get(factors, 2 * channels + channel, width));
            for at in places {
                let pull = simd.mul_add(simd.get(x, at, width) - mean, of_x, constant);
                simd.add_to(simd.mul_add(simd.get(dy, at, width), of_dy, pull), dx, at, width);
            }
        }));
    });
}

impl Step {
    /// What a batch normalisation does to one channel in inference.
    fn scale_and_offset(&self, channel: usize, theta: &[f32]) -> [f32; 2] {
        let (own, statistics, channels) =
            (&theta[self.learned()], &theta[self.statistics()], self.recipe.weights);
        let scale = own[channel] * sharpness(self, statistics[channels + channel]);
        [scale, own[channels + channel] - statistics[channel] * scale]
    }

    /// Makes a batch normalisation's weights and biases those of the 1x1 depthwise convolution that does
    /// the same in inference. Any other layer's are left alone.
    pub fn absorb_statistics(&self, theta: &mut [f32]) -> Result<(), Error> {
        Error::check_length("θ", self.statistics().end, theta.len().min(self.statistics().end))?;
        for channel in 0..self.recipe.statistics / 2 {
            [theta[self.offset + channel], theta[self.biases().start + channel]] =
                self.scale_and_offset(channel, theta);
        }
        Ok(())
    }
}

impl<Steps: AsRef<[Step]>> Plan<Steps> {
    /// Moves θ's running statistics towards those that [`Batch::learn`](crate::Batch::learn) has just
    /// left in `arena`. Only batch normalisation has any.
    pub fn update_statistics(&self, arena: &[f32], theta: &mut [f32]) -> Result<(), Error> {
        Error::check_length("θ", self.parameters(), theta.len())?;
        let work = &arena[self.start_of_work(arena)?..];
        for step in
            self.steps().iter().filter(|step| step.recipe.statistics > 0 && step.recipe.backward.is_some())
        {
            let (memo, running) = (&work[step.slot(Role::Memo).range()], &mut theta[step.statistics()]);
            let (channels, count) = (running.len() / 2, memo[running.len()]);
            // A single value has no variance to learn from.
            for (index, running) in running.iter_mut().enumerate().filter(|_| count > 1.0) {
                let unbias = if index < channels { 1.0 } else { count / (count - 1.0) };
                *running += MOMENTUM * (memo[index] * unbias - *running);
            }
        }
        Ok(())
    }

    /// Folds layer `number`, if it is a batch normalisation, into the weights of the convolution or dense
    /// layer just before it, and says whether it could. The caller then leaves the layer out, and gives
    /// its activation to that one.
    pub fn fold_batch_norm(&self, number: usize, theta: &mut [f32]) -> Result<bool, Error> {
        Error::check_length("θ", self.parameters(), theta.len())?;
        let Some([before, norm]) = self.steps().get(number.wrapping_sub(2)..number) else { return Ok(false) };
        let by_tap = matches!(before.layer.kind, Kind::Depthwise(_));
        let foldable = matches!(norm.layer.kind, Kind::BatchNorm { .. })
            && (by_tap || matches!(before.layer.kind, Kind::Conv { .. } | Kind::Dense { .. }))
            && !before.layer.int8
            && before.layer.activation == Activation::None
            && crate::plan::reads_alone(self.steps(), number);
        let (channels, each) = (norm.recipe.weights, before.recipe.weights / norm.recipe.weights.max(1));
        for channel in (0..channels).filter(|_| foldable) {
            let [scale, offset] = norm.scale_and_offset(channel, theta);
            let (first, step) = if by_tap { (channel, channels) } else { (channel * each, 1) };
            theta[before.weights()][first..]
                .iter_mut()
                .step_by(step)
                .take(each)
                .for_each(|weight| *weight *= scale);
            let bias = &mut theta[before.biases()][channel];
            *bias = *bias * scale + offset;
        }
        Ok(foldable)
    }
}
