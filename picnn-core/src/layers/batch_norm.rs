//! Batch normalisation: y = γ (x − mean) / √(variance + ε) + β, for each channel.
//!
//! Training uses the mean and variance of the pass, and inference their running means, kept in θ.

use super::split;
use super::{Backward, Forward, Memo, Pass, Recipe, Setting};
use crate::error::{Misfit, each};
use crate::plan::Role;
use crate::simd::{MAX_LANES, Simd, dispatch};
use crate::{Activation, Error, Kind, Plan, Shape, Step};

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

/// Samples are worked through in rows of this many values: whole pixels and, where that is worth it, whole
/// vectors. A table with a row's factors then serves for every row, and memory is read in order.
const fn row_len(input: Shape, samples: usize, lanes: usize) -> usize {
    let (pixel, pixels) = (input.channels, input.pixels());
    let whole =
        lanes >> if pixel.trailing_zeros() < lanes.ilog2() { pixel.trailing_zeros() } else { lanes.ilog2() };
    let whole = if pixels.saturating_mul(samples) < 8 * whole { 1 } else { whole };
    let long = (8 * lanes).div_ceil(pixel).next_multiple_of(whole);
    pixel.saturating_mul(if long < pixels { long } else { pixels })
}

/// The samples are summed in a few parts, so that the result does not depend on the threads.
const fn parts(samples: usize) -> usize {
    if samples < 8 { samples } else { 8 }
}

/// A step's scratch memory.
struct Tables<'a> {
    totals: &'a mut [f32],
    rows: [&'a mut [f32]; 4],
    sums: &'a mut [f32],
}

impl<'a> Tables<'a> {
    fn new(pass: &Pass, scratch: &'a mut [f32]) -> Self {
        let row = row_len(pass.geometry().input, pass.samples, pass.lanes);
        let (rows, rest) = scratch.split_at_mut(4 * row);
        let (sums, totals) = rest.split_at_mut(2 * row * parts(pass.samples));
        let mut rows = rows.chunks_exact_mut(row);
        let rows = core::array::from_fn(|_| rows.next().unwrap_or_default());
        Self { totals: &mut totals[..2 * pass.biases().len() + 1], rows, sums }
    }
}

/// Fills a row with each channel's value.
fn spread(pass: &Pass, row: &mut [f32], of_channel: impl Fn(usize) -> f32) {
    let (first, others) = row.split_at_mut(pass.geometry().input.channels);
    for (channel, lanes) in first.chunks_exact_mut(pass.step.recipe.bundle()).enumerate() {
        lanes.fill(of_channel(channel));
    }
    others.chunks_exact_mut(first.len()).for_each(|pixel| pixel.copy_from_slice(first));
}

/// One in the lanes of a sample or bundle that count, else zero.
#[inline(always)]
fn live_lanes<S: Simd>(simd: S, pass: &Pass, sample: usize) -> S::Vector {
    let idle = pass.step.recipe.bundle() - pass.live(sample);
    simd.load(&core::array::from_fn::<_, MAX_LANES, _>(|lane| f32::from(lane + idle < S::LANES)))
}

/// For each channel Σ u, then for each Σ u (x − centre), then how many values each is of. The centres are
/// in the first row.
fn moments<const OF_DEVIATION: bool>(pass: &Pass, u: &[f32], tables: &mut Tables) {
    let (centre, len, parts) = (&*tables.rows[0], u.len() / pass.samples, parts(pass.samples));
    let (row, sums) = (centre.len(), &mut tables.sums[..2 * centre.len() * parts]);
    pass.threads.share(0..parts, [sums], &mut [], &|some, [sums], _| {
        sums.fill(0.0);
        for (part, sums) in some.zip(sums.chunks_exact_mut(2 * row)) {
            let (firsts, seconds) = sums.split_at_mut(row);
            dispatch!(pass.lanes, simd => for sample in part * pass.samples / parts..(part + 1) * pass.samples / parts {
                let live = live_lanes(simd, pass, sample);
                for (x, u) in pass.x[sample * len..][..len].chunks(row).zip(u[sample * len..][..len].chunks(row)) {
                    let [centre, u] = [centre, u].map(|values| &values[..x.len()]);
                    let (firsts, seconds) = (&mut firsts[..x.len()], &mut seconds[..x.len()]);
                    simd.cover(x.len(), #[inline(always)] |at, width| {
                        let deviation = simd.get(x, at, width) - simd.get(centre, at, width);
                        let u = if OF_DEVIATION { deviation * live } else { simd.get(u, at, width) };
                        simd.add_to(u, firsts, at, width);
                        simd.put(simd.mul_add(u, deviation, simd.get(seconds, at, width)), seconds, at, width);
                    });
                }
            });
        }
    });
    let (channels, pixel, bundle) =
        (pass.biases().len(), pass.geometry().input.channels, pass.step.recipe.bundle());
    let (first, others) = sums.split_at_mut(2 * row);
    tables.totals.fill(0.0);
    dispatch!(pass.lanes, simd => {
        others.chunks_exact(2 * row).for_each(#[inline(always)] |part| super::pointwise::accumulate(first, part));
        for (totals, sums) in tables.totals.chunks_exact_mut(channels).zip(first.chunks_exact(row)) {
            split::add_columns(simd, sums, totals, bundle);
        }
    });
    tables.totals[2 * channels] = ((pass.samples * bundle - usize::from(pass.idle)) * (len / pixel)) as f32;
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
