//! Chooses how many of the first layers work on bundles of samples.
//!
//! Bundles fill every lane however few the channels are. But they must be interleaved and deinterleaved, they take more
//! of the cache, and they miss the savings of Winograd's method and of sparse gradients.

use super::{Step, Totals};
use crate::ops::{conv, estimate};
use crate::{Algorithm, Job, Kind, MAX_LANES};

/// The values of a pass that mostly stay in a core's own cache.
const CACHED: usize = 512 * 1024;

/// `steps` are planned without bundles.
pub(super) fn layers_to_bundle(steps: &[Step], totals: &Totals) -> usize {
    let job = totals.job;
    let is_forced = Algorithm::Bundled.is_forced(job);
    let has_lanes = MAX_LANES > 1 && job.lanes > 1 && crate::lanes(job.lanes) == job.lanes;
    let is_allowed = job.bundles && job.samples > 1 && (job.algorithm.is_none() || is_forced);
    if !has_lanes || !is_allowed || !steps[0].runs() {
        return 0;
    }
    let bundles = job.samples.div_ceil(job.lanes) as f32;
    let passes = if job.training { 2.0 } else { 1.0 };
    let interleaving = |values: usize| bundles * values as f32 * (estimate::of_interleaving(job.lanes) + 2.0);
    // Without bundles a caller could take fewer samples at a time, unless statistics need them all.
    let needs_all = job.training && totals.parameters > totals.learned;
    let spilled =
        if needs_all { 0.0 } else { (totals.work.saturating_sub(CACHED) / job.lanes) as f32 * 16.0 * passes };

    let mut gain = -interleaving(totals.input.size()) - spilled;
    let mut best_gain = 0.0;
    let mut best = 0;
    // Only the last bundled layer's output is stored by sample, so no later layer may read any before it.
    let reads_input =
        |step: &Step| (0..step.layer().inputs.len()).any(|input| step.source_buffer(input, steps) == 0);
    let mut last_reader = steps.iter().rposition(reads_input).map_or(0, |index| index + 1);
    for (step, number) in steps.iter().zip(1..) {
        if !step.runs() && step.kernel().cost_in_bundles().is_some() {
            continue;
        }
        let Some([plain, bundled]) = estimates(steps, step, job) else { break };
        gain += plain - bundled;
        let net = gain - passes * interleaving(step.kernel().geometry.output.size());
        if (is_forced || net > best_gain) && last_reader <= number {
            (best_gain, best) = (net, number);
        }
        last_reader = last_reader.max(step.readers.last.into());
        if step.node.activation.is_softmax() {
            break;
        }
    }
    best
}

/// What a pass through a step costs without bundles and with them, if it can take them.
fn estimates(steps: &[Step], step: &Step, job: Job) -> Option<[f32; 2]> {
    let g = &step.kernel().geometry;
    let learns = step.learns();
    if let Kind::Conv { method, .. } = step.layer().kind
        && !step.layer().int8
    {
        let source = step.source_buffer(0, steps);
        let passes_back = learns && source > 0 && steps[source - 1].learns();
        let estimates = conv::estimates(step.kernel(), method, Job { training: learns, ..job })?;
        return Some(estimates.map(|estimate| estimate.total(learns, passes_back)));
    }
    let each = step.kernel().cost_in_bundles()? * if learns { 3.0 } else { 1.0 };
    let channels = g.output.channels;
    let plain = job.samples as f32 * channels.div_ceil(job.lanes) as f32 * estimate::straddling(g, job.lanes);
    let bundled = job.samples.div_ceil(job.lanes) as f32 * channels as f32;
    Some([plain, bundled].map(|vectors| vectors * g.output.pixels() as f32 * each))
}
