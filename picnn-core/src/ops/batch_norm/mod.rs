//! Batch normalisation: y = γ (x − mean) / √(variance + ε) + β, for each channel.
//!
//! Training uses the mean and variance of the pass, and inference their running means, kept in θ.
//!
//! A whole pass does not fit in a cache, so each sweep through it counts. In training the usual activations are
//! therefore part of the kernels: going backward, they find the activation's input again from x.

mod moments;

use moments::{ROWS, Tables, before_activation, live_lanes, moments, parts, row_len, spread};

pub(super) use super::int8::{no_body as write_int8, none as plan_int8};
use super::{
    Attributes, Backward, Context, Forward, KernelPlan, Node, Numbers, Pass, Saved, Signature, Weights,
};
use crate::error::{Misfit, each};
use crate::kernels::float::activation;
use crate::kernels::simd::dispatch;
use crate::{Activation, Kind};

/// How far the running statistics move towards each pass's: PyTorch's default.
pub(crate) const MOMENTUM: f32 = 0.1;

pub(super) const SIGNATURE: Signature =
    Signature { numbers: Numbers::Floats, ..Signature::weighted(Weights::Scales) };

pub(super) const fn attributes(epsilon: &mut f32, list: &mut Attributes) {
    list.real("epsilon", epsilon);
}

pub(super) const fn plan(
    epsilon: f32,
    Context { layer, input, job, training, .. }: Context,
) -> Result<KernelPlan, Misfit> {
    if !(epsilon > 0.0 && epsilon <= 1.0) {
        return Err(Misfit::Epsilon(epsilon));
    }
    let channels = input.channels;
    // Two totals for each channel and a count, five rows of factors, and two rows of sums for each part.
    let mut row = 0;
    // The CPU may have fewer lanes than were planned for, and its rows may then be longer.
    each!(halvings in 0..job.lanes.ilog2() as usize + 1 => {
        let len = row_len(input, job.samples, job.lanes >> halvings);
        row = if len > row { len } else { row };
    });
    let rows = row.saturating_mul(ROWS + 2 * parts(job.samples));
    let scratch = rows.saturating_add(2 * channels + 1).div_ceil(job.threads);
    let plan = KernelPlan::new(input, input).in_bundles_at(7.0);
    let plan = match layer.activation {
        _ if crate::MAX_LANES == 1 || !training => with_activation::<NONE>(plan),
        Activation::Relu => with_activation::<{ Activation::Relu as usize }>(plan),
        Activation::Relu6 => with_activation::<{ Activation::Relu6 as usize }>(plan),
        Activation::HardSwish => with_activation::<{ Activation::HardSwish as usize }>(plan),
        Activation::Silu => with_activation::<{ Activation::Silu as usize }>(plan),
        _ => with_activation::<NONE>(plan),
    };
    Ok(KernelPlan {
        weights: channels,
        biases: channels,
        statistics: 2 * channels,
        // The pass's means and variances, and how many values each is of.
        saved: Saved::PerPass(2 * channels + 1),
        forward_scratch: scratch,
        backward_scratch: scratch,
        clamp: true,
        ..plan
    })
}

/// The kernels are told their activation by its place in [`Activation::ALL`].
const NONE: usize = Activation::None as usize;

const fn with_activation<const ACTIVATION: usize>(plan: KernelPlan) -> KernelPlan {
    KernelPlan {
        activates: ACTIVATION != NONE,
        ..plan.with_kernels(forward::<ACTIVATION>, backward::<ACTIVATION>)
    }
}

/// Fills the rows by which x becomes y: its centre, then the scale and the shift of its deviation from that.
fn spread_normalising(
    pass: &Pass,
    [mean, variance]: [&[f32]; 2],
    [centre, scale, shift, ..]: &mut [&mut [f32]; ROWS],
) {
    spread(pass, centre, |channel| mean[channel]);
    spread(pass, scale, |channel| pass.weights()[channel] * inverse_std(pass.node, variance[channel]));
    spread(pass, shift, |channel| pass.biases()[channel]);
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
        moments::<true, NONE>(pass, pass.x, tables);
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

fn forward<const ACTIVATION: usize>(Forward { pass, clamp, y, saved, scratch, .. }: Forward) {
    let channels = pass.biases().len();
    let len = pass.geometry().input.size();
    let mut tables = Tables::new(&pass, scratch);
    let (mean, variance) = if pass.seed.is_some() && !saved.is_empty() {
        measure(&pass, saved, &mut tables);
        saved.split_at(channels)
    } else {
        pass.statistics.split_at(channels)
    };
    spread_normalising(&pass, [mean, variance], &mut tables.rows);
    let [centre, scale, beta, ..] = tables.rows;
    let rows = [&*centre, scale, beta];
    pass.threads.share(0..pass.samples, [y], &mut [], &|samples, [y], _| {
        dispatch!(pass.lanes, simd => for (x, y) in pass.x[samples.start * len..].chunks(len).zip(y.chunks_mut(len)) {
            for (x, y) in x.chunks(rows[0].len()).zip(y.chunks_mut(rows[0].len())) {
                let [centre, scale, beta] = rows.map(|row| &row[..x.len()]);
                let y = &mut y[..x.len()];
                simd.cover(x.len(), #[inline(always)] |at, width| {
                    let deviation = simd.get(x, at, width) - simd.get(centre, at, width);
                    let normal = simd.mul_add(deviation, simd.get(scale, at, width), simd.get(beta, at, width));
                    let output = match const { Activation::ALL[ACTIVATION] } {
                        Activation::None => simd.clamp(normal, clamp),
                        activation => activation::of_vector(simd, activation, 0.0, normal),
                    };
                    simd.put(output, y, at, width);
                });
            }
        });
    });
}

fn backward<const ACTIVATION: usize>(
    Backward { pass, dy, saved, dx, adds, gradient, scratch, .. }: Backward,
) {
    let channels = pass.biases().len();
    let len = pass.geometry().input.size();
    let mut tables = Tables::new(&pass, scratch);
    let (mean, variance) = saved.split_at(channels);
    let count = saved[2 * channels];
    let inverse_std = |channel: usize| inverse_std(pass.node, variance[channel]);
    spread_normalising(&pass, [mean, variance], &mut tables.rows);
    moments::<false, ACTIVATION>(&pass, dy, &mut tables);
    let Tables { totals, rows: [centre, of_dy, shift, of_x, constant], .. } = tables;
    for channel in 0..channels {
        gradient[channel] += totals[channels + channel] * inverse_std(channel);
        gradient[channels + channel] += totals[channel];
    }
    pass.peers.sum(&mut totals[..2 * channels]);
    // dx is this sum of dy, of x's deviation and of 1.
    let scale = |channel: usize| pass.weights()[channel] * inverse_std(channel);
    spread(&pass, of_x, |channel| {
        -scale(channel) * totals[channels + channel] * inverse_std(channel) * inverse_std(channel) / count
    });
    spread(&pass, constant, |channel| -scale(channel) * totals[channel] / count);
    let row = centre.len();
    let rows = [&*centre, of_dy, shift, of_x, constant];
    pass.threads.share(0..pass.samples, [dx], &mut [], &|samples, [dx], _| {
        dispatch!(pass.lanes, simd => for (sample, dx) in samples.zip(dx.chunks_exact_mut(len)) {
            let live = live_lanes(simd, &pass, sample);
            for (start, dx) in (sample * len..).step_by(row).zip(dx.chunks_mut(row)) {
                let [x, dy] = [pass.x, dy].map(|values| &values[start..][..dx.len()]);
                let cut = |row: usize| &rows[row][..dx.len()];
                let [centre, of_dy, shift, of_x, constant] = [cut(0), cut(1), cut(2), cut(3), cut(4)];
                simd.cover(dx.len(), #[inline(always)] |at, width| {
                    let deviation = simd.get(x, at, width) - simd.get(centre, at, width);
                    let pull = simd.mul_add(deviation, simd.get(of_x, at, width), simd.get(constant, at, width));
                    let scale = simd.get(of_dy, at, width);
                    let dy = before_activation::<_, ACTIVATION>(simd, [deviation, scale, simd.get(shift, at, width)], simd.get(dy, at, width));
                    simd.merge(simd.mul_add(dy, scale, pull * live), dx, at, width, adds);
                });
            }
        });
    });
}
