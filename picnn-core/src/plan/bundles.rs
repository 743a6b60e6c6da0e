//! Chooses how many of the first layers work on bundles of samples.
//!
//! Bundles fill every lane however few the channels are. But they must be woven and unwoven, they take more
//! of the cache, and they miss the savings of Winograd's method and of sparse gradients.

use super::{Step, Totals};
use crate::layers::conv::{self, effort};
use crate::{Job, Kind, MAX_LANES};

/// The values of a pass that mostly stay in a core's own cache.
const CACHED: usize = 512 * 1024;

/// `steps` are planned without bundles.
pub(super) fn layers_to_bundle(steps: &[Step], totals: &Totals) -> usize {
    let job = totals.job;
    let possible = MAX_LANES > 1 && job.bundles && job.lanes > 1 && crate::lanes(job.lanes) == job.lanes;
    if !possible || job.samples == 1 || steps[0].recipe.forward.is_none() {
        return 0;
    }
    let (bundles, passes) = (job.samples.div_ceil(job.lanes) as f32, if job.training { 2.0 } else { 1.0 });
    let weaving = |values: usize| bundles * values as f32 * (effort::of_weaving(job.lanes) + 2.0);
    // Without bundles a caller could take fewer samples at a time, unless statistics need them all.
    let needs_all = job.training && totals.parameters > totals.learned;
    let spilled =
        if needs_all { 0.0 } else { (totals.work.saturating_sub(CACHED) / job.lanes) as f32 * 16.0 * passes };
    let (mut gain, mut best) = (-weaving(totals.input.size()) - spilled, (0.0, 0));
    for (number, step) in (1..).zip(steps).filter(|(_, step)| step.recipe.forward.is_some()) {
        let Some([plain, bundled]) = efforts(steps, step, job) else { break };
        gain += plain - bundled;
        let net = gain - passes * weaving(step.recipe.geometry.output.size());
        let mut later = steps[number..].iter().filter(|step| step.recipe.forward.is_some());
        if net > best.0 && later.all(|step| step.reads.iter().flatten().all(|&holder| holder >= number)) {
            best = (net, number);
        }
        if step.activation.is_softmax() {
            break;
        }
    }
    best.1
}

/// What a pass through a step costs without bundles and with them, if it can take them.
fn efforts(steps: &[Step], step: &Step, job: Job) -> Option<[f32; 2]> {
    let (g, learns) = (&step.recipe.geometry, step.recipe.backward.is_some());
    let passes_back = learns
        && step.reads[0].is_some_and(|holder| holder > 0 && steps[holder - 1].recipe.backward.is_some());
    // For each vector of the output.
    let each = match step.layer.kind {
        _ if step.layer.int8 => return None,
        Kind::Dense { .. } | Kind::RadialBasis { .. } => return None,
        Kind::Conv { method, .. } => {
            let efforts = conv::efforts(&step.recipe, method, Job { training: learns, ..job })?;
            return Some(efforts.map(|effort| effort.total(learns, passes_back)));
        }
        Kind::Depthwise(_) => 1.5 * g.taps() as f32 + 6.0,
        Kind::MaxPool(_) | Kind::AvgPool(_) | Kind::GlobalAvgPool => 2.5 * g.taps() as f32 + 10.0,
        Kind::BatchNorm { .. } => 7.0,
        Kind::Input { .. } | Kind::Flatten | Kind::Dropout { .. } | Kind::Add { .. } | Kind::Activation => {
            0.0
        }
    } * if learns { 3.0 } else { 1.0 };
    let channels = g.output.channels;
    let plain = job.samples as f32 * channels.div_ceil(job.lanes) as f32 * effort::straddling(g, job.lanes);
    let bundled = job.samples.div_ceil(job.lanes) as f32 * channels as f32;
    Some([plain, bundled].map(|vectors| vectors * g.output.pixels() as f32 * each))
}
