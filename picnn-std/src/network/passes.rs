//! How many samples to take in one pass.

use picnn_core::Job;

use super::Network;
use crate::{Plan, Result};

/// The values of a pass's buffers that stay in a core's own cache, and how far it is worth going past that to
/// take a few samples rather than one.
const CACHED: usize = 128 * 1024;
const NEARLY_CACHED: usize = 320 * 1024;

impl Network {
    /// The fastest plan here for working through `count` samples. A pass takes as many as stay in the cache,
    /// or more where the weights would not anyway, since each pass reads all of them.
    pub(crate) fn plan_passes(&self, job: Job, count: usize) -> Result<Plan> {
        let plain = Job { bundles: false, ..job.here() };
        let weights = self.plan(plain)?.parameters();
        // Scratch memory has stopped growing by so many samples.
        let each = match [32, 64].map(|samples| self.plan(plain.samples(samples))) {
            [Ok(fewer), Ok(more)] => (more.work_len().saturating_sub(fewer.work_len()) / 32).max(1),
            _ => usize::MAX,
        };
        let most =
            (CACHED.max(2 * weights) / each).max((NEARLY_CACHED / each).min(8)).clamp(1, 64) * job.threads;
        let even = count.div_ceil(count.div_ceil(most));
        // The planner must see a last bundle that is mostly idle, to count its cost.
        let is_ragged = count.next_multiple_of(plain.lanes) - count > count / 4;
        let bundles = if is_ragged { count } else { even.next_multiple_of(plain.lanes).min(count) };
        match self.plan(job.here().samples(bundles)) {
            Ok(bundled) if bundled.bundle() > 1 => Ok(bundled),
            _ => self.plan(plain.samples(even.next_multiple_of(if even > 8 { 8 } else { 1 }).min(count))),
        }
    }
}
