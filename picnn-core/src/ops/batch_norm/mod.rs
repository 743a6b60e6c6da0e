//! Batch normalisation: y = γ (x − mean) / √(variance + ε) + β, for each channel.
//!
//! Training uses the mean and variance of the pass, and inference their running means, kept in θ.

mod moments;

use moments::{Tables, live_lanes, moments, parts, row_len, spread};

pub(super) use super::int8::{no_body as write_int8, none as plan_int8};
use super::{
    Attributes, Backward, Context, Forward, KernelPlan, Node, Numbers, Pass, Saved, Signature, Weights,
};
use crate::Kind;
use crate::error::{Misfit, each};
use crate::kernels::simd::dispatch;

/// How far the running statistics move towards each pass's: PyTorch's default.
pub(crate) const MOMENTUM: f32 = 0.1;

pub(super) const SIGNATURE: Signature =
    Signature { numbers: Numbers::Floats, ..Signature::weighted(Weights::Scales) };

pub(super) const fn attributes(epsilon: &mut f32, list: &mut Attributes) {
    list.real("epsilon", epsilon);
}

pub(super) const fn plan(epsilon: f32, Context { input, job, .. }: Context) -> Result<KernelPlan, Misfit> {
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
    Ok(KernelPlan {
        weights: channels,
        biases: channels,
        statistics: 2 * channels,
        // The pass's means and variances, and how many values each is of.
        saved: Saved::PerPass(2 * channels + 1),
        forward_scratch: scratch,
        backward_scratch: scratch,
        clamp: true,
        ..KernelPlan::new(input, input).with_kernels(forward, backward).in_bundles_at(7.0)
    })
}

/// 1 / √(variance + ε).
pub(crate) fn inverse_std(node: &Node, variance: f32) -> f32 {
    let Kind::BatchNorm { epsilon } = node.layer.kind else { return 1.0 };
    1.0 / libm::sqrtf(variance + epsilon)
}

/// Saves the pass's means and variances. Measuring from the mean of the first few values keeps a small variance from cancelling.
fn measure(pass: &Pass, saved: &mut [f32], tables: &mut Tables) {
    let channels = pass.biases().len();
    let input = pass.geometry().input;
    let live = pass.live(0);
    let (mean, rest) = saved.split_at_mut(channels);
    mean.fill(0.0);
    let x = &pass.x[..input.pixels().min(256 / live) * input.channels];
    let idle = pass.node.kernel.bundle() - live;
    for pass in [&Pass { samples: 1, idle: idle as u8, x, ..*pass }, pass] {
        spread(pass, tables.rows[0], |channel| mean[channel]);
        moments::<true>(pass, pass.x, tables);
        pass.peers.sum(tables.totals);
        let sums = &*tables.totals;
        let count = tables.totals[2 * channels];
        for channel in 0..channels {
            let shift = sums[channel] / count;
            mean[channel] += shift;
            rest[channel] = (sums[channels + channel] / count - shift * shift).max(0.0);
        }
        rest[channels] = count;
    }
}

fn forward(Forward { pass, clamp, y, saved, scratch, .. }: Forward) {
    let channels = pass.biases().len();
    let len = pass.geometry().input.size();
    let mut tables = Tables::new(&pass, scratch);
    let (mean, variance) = if pass.seed.is_some() && !saved.is_empty() {
        measure(&pass, saved, &mut tables);
        saved.split_at(channels)
    } else {
        pass.statistics.split_at(channels)
    };
    let [centre, scale, beta, _] = tables.rows;
    spread(&pass, centre, |channel| mean[channel]);
    spread(&pass, scale, |channel| pass.weights()[channel] * inverse_std(pass.node, variance[channel]));
    spread(&pass, beta, |channel| pass.biases()[channel]);
    let rows = [&*centre, scale, beta];
    pass.threads.share(0..pass.samples, [y], &mut [], &|samples, [y], _| {
        dispatch!(pass.lanes, simd => for (x, y) in pass.x[samples.start * len..].chunks(len).zip(y.chunks_mut(len)) {
            for (x, y) in x.chunks(rows[0].len()).zip(y.chunks_mut(rows[0].len())) {
                let [centre, scale, beta] = rows.map(|row| &row[..x.len()]);
                let y = &mut y[..x.len()];
                simd.cover(x.len(), #[inline(always)] |at, width| {
                    let deviation = simd.get(x, at, width) - simd.get(centre, at, width);
                    let normal = simd.mul_add(deviation, simd.get(scale, at, width), simd.get(beta, at, width));
                    simd.put(simd.clamp(normal, clamp), y, at, width);
                });
            }
        });
    });
}

fn backward(Backward { pass, dy, saved, dx, adds, gradient, scratch, .. }: Backward) {
    let channels = pass.biases().len();
    let len = pass.geometry().input.size();
    let mut tables = Tables::new(&pass, scratch);
    let (mean, variance) = saved.split_at(channels);
    let count = saved[2 * channels];
    let inverse_std = |channel: usize| inverse_std(pass.node, variance[channel]);
    spread(&pass, tables.rows[0], |channel| mean[channel]);
    moments::<false>(&pass, dy, &mut tables);
    let Tables { totals, rows: [centre, of_dy, of_x, constant], .. } = tables;
    for channel in 0..channels {
        gradient[channel] += totals[channels + channel] * inverse_std(channel);
        gradient[channels + channel] += totals[channel];
    }
    pass.peers.sum(&mut totals[..2 * channels]);
    // dx is this sum of dy, of x's deviation and of 1.
    let scale = |channel: usize| pass.weights()[channel] * inverse_std(channel);
    spread(&pass, of_dy, scale);
    spread(&pass, of_x, |channel| {
        -scale(channel) * totals[channels + channel] * inverse_std(channel) * inverse_std(channel) / count
    });
    spread(&pass, constant, |channel| -scale(channel) * totals[channel] / count);
    let row = centre.len();
    let rows = [&*centre, of_dy, of_x, constant];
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
