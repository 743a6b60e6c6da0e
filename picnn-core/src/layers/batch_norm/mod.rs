//! Batch normalisation: y = γ (x − mean) / √(variance + ε) + β, for each channel.
//!
//! Training uses the mean and variance of the pass, and inference their running means, kept in θ.

mod fold;
mod moments;

use moments::{Tables, live_lanes, moments, parts, row_len, spread};

use super::{Backward, Forward, Memo, Pass, Recipe, Setting};
use crate::error::{Misfit, each};
use crate::plan::Role;
use crate::simd::dispatch;
use crate::{Error, Kind, Plan, Step};

/// How far the running statistics move towards each pass's: PyTorch's default.
const MOMENTUM: f32 = 0.1;

pub(super) const fn recipe(epsilon: f32, Setting { input, job, .. }: Setting) -> Result<Recipe, Misfit> {
    if !(epsilon > 0.0 && epsilon <= 1.0) {
        return Err(Misfit::Epsilon(epsilon));
    }
    let channels = input.channels;
    // Two totals for each channel and a count, four rows of factors, and two rows of sums for each part.
    let mut row = 0;
    // The CPU may have fewer lanes than were planned for, and its rows may then be longer.
    each!(halvings in 0..job.lanes.ilog2() as usize + 1 => {
        let len = row_len(input, job.samples, job.lanes >> halvings);
        row = if len > row { len } else { row };
    });
    let rows = row.saturating_mul(4 + 2 * parts(job.samples));
    let scratch = rows.saturating_add(2 * channels + 1).div_ceil(job.threads);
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

/// Fills the memo. Measuring from the mean of the first few values keeps a small variance from cancelling.
fn measure(pass: &Pass, memo: &mut [f32], tables: &mut Tables) {
    let (channels, input, live) = (pass.biases().len(), pass.geometry().input, pass.live(0));
    let (mean, rest) = memo.split_at_mut(channels);
    mean.fill(0.0);
    let (x, idle) =
        (&pass.x[..input.pixels().min(256 / live) * input.channels], pass.step.recipe.bundle() - live);
    for pass in [&Pass { samples: 1, idle: idle as u8, x, ..*pass }, pass] {
        spread(pass, tables.rows[0], |channel| mean[channel]);
        moments::<true>(pass, pass.x, tables);
        pass.peers.sum(tables.totals);
        let (sums, count) = (&*tables.totals, tables.totals[2 * channels]);
        for channel in 0..channels {
            let shift = sums[channel] / count;
            mean[channel] += shift;
            rest[channel] = (sums[channels + channel] / count - shift * shift).max(0.0);
        }
        rest[channels] = count;
    }
}

fn forward(Forward { pass, limits, y, memo, scratch, .. }: Forward) {
    let (channels, len, mut tables) =
        (pass.biases().len(), pass.geometry().input.size(), Tables::new(&pass, scratch));
    let (mean, variance) = if pass.noise.is_some() && !memo.is_empty() {
        measure(&pass, memo, &mut tables);
        memo.split_at(channels)
    } else {
        pass.statistics.split_at(channels)
    };
    let [centre, scale, beta, _] = tables.rows;
    spread(&pass, centre, |channel| mean[channel]);
    spread(&pass, scale, |channel| pass.weights()[channel] * sharpness(pass.step, variance[channel]));
    spread(&pass, beta, |channel| pass.biases()[channel]);
    let rows = [&*centre, scale, beta];
    pass.threads.share(0..pass.samples, [y], &mut [], &|samples, [y], _| {
        dispatch!(pass.lanes, simd => for (x, y) in pass.x[samples.start * len..].chunks(len).zip(y.chunks_mut(len)) {
            for (x, y) in x.chunks(rows[0].len()).zip(y.chunks_mut(rows[0].len())) {
                let ([centre, scale, beta], y) = (rows.map(|row| &row[..x.len()]), &mut y[..x.len()]);
                simd.cover(x.len(), #[inline(always)] |at, width| {
                    let deviation = simd.get(x, at, width) - simd.get(centre, at, width);
                    let normal = simd.mul_add(deviation, simd.get(scale, at, width), simd.get(beta, at, width));
                    simd.put(simd.clamp(normal, limits), y, at, width);
                });
            }
        });
    });
}

fn backward(Backward { pass, dy, memo, dx, adds, gradient, scratch }: Backward) {
    let (channels, len, mut tables) =
        (pass.biases().len(), pass.geometry().input.size(), Tables::new(&pass, scratch));
    let ((mean, variance), count) = (memo.split_at(channels), memo[2 * channels]);
    let sharpness = |channel: usize| sharpness(pass.step, variance[channel]);
    spread(&pass, tables.rows[0], |channel| mean[channel]);
    moments::<false>(&pass, dy, &mut tables);
    let Tables { totals, rows: [centre, of_dy, of_x, constant], .. } = tables;
    for channel in 0..channels {
        gradient[channel] += totals[channels + channel] * sharpness(channel);
        gradient[channels + channel] += totals[channel];
    }
    pass.peers.sum(&mut totals[..2 * channels]);
    // dx is this sum of dy, of x's deviation and of 1.
    let scale = |channel: usize| pass.weights()[channel] * sharpness(channel);
    spread(&pass, of_dy, scale);
    spread(&pass, of_x, |channel| {
        -scale(channel) * totals[channels + channel] * sharpness(channel) * sharpness(channel) / count
    });
    spread(&pass, constant, |channel| -scale(channel) * totals[channel] / count);
    let (row, rows) = (centre.len(), [&*centre, of_dy, of_x, constant]);
    pass.threads.share(0..pass.samples, [dx], &mut [], &|samples, [dx], _| {
        dispatch!(pass.lanes, simd => for (sample, dx) in samples.zip(dx.chunks_exact_mut(len)) {
            let live = live_lanes(simd, &pass, sample);
            for (start, dx) in (sample * len..).step_by(row).zip(dx.chunks_mut(row)) {
                let [x, dy] = [pass.x, dy].map(|values| &values[start..][..dx.len()]);
                let [centre, of_dy, of_x, constant] = rows.map(|row| &row[..dx.len()]);
                simd.cover(dx.len(), #[inline(always)] |at, width| {
                    let deviation = simd.get(x, at, width) - simd.get(centre, at, width);
                    let pull = simd.mul_add(deviation, simd.get(of_x, at, width), simd.get(constant, at, width));
                    simd.merge(simd.mul_add(simd.get(dy, at, width), simd.get(of_dy, at, width), pull * live), dx, at, width, adds);
                });
            }
        });
    });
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
}
