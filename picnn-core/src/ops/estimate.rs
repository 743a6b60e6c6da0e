//! The cost model, by which the planner chooses algorithms, chains and threads. The unit is the time of one vector
//! multiply-add at full speed, and the factors for convolution algorithms are fitted to measurements. Those for chains and
//! threads are only rough.

use super::Node;
use crate::kernels::Geometry;
use crate::{HalfPrecision, Job};

/// For one pass.
#[derive(Clone, Copy)]
pub(crate) struct Estimate {
    pub forward: f32,
    /// For the gradient of the weights, and of the inputs.
    pub weights: f32,
    pub inputs: f32,
}

impl Estimate {
    pub const fn total(self, weights: bool, inputs: bool) -> f32 {
        self.forward + if weights { self.weights } else { 0.0 } + if inputs { self.inputs } else { 0.0 }
    }
}

/// One row of a product. A tile that is one vector wide waits for its loads, and most with AVX2.
pub(super) const fn of_row(depth: usize, columns: usize, lanes: usize) -> f32 {
    match columns.div_ceil(lanes) {
        1 if lanes == 8 => 1.65 * depth as f32 + 6.0,
        1 => 1.2 * depth as f32 + 6.0,
        vectors => vectors as f32 * (1.05 * depth as f32 + 4.0),
    }
}

/// Interleaving one vector, or deinterleaving it.
pub(crate) const fn of_interleaving(lanes: usize) -> f32 {
    lanes.ilog2() as f32 + 2.5
}

/// Vectors that straddle cache lines take longer to move.
pub(crate) const fn straddling(g: &Geometry, lanes: usize) -> f32 {
    if lanes > 4 && !g.input.channels.is_multiple_of(lanes) { 1.0 + 0.7 * lanes as f32 / 16.0 } else { 1.0 }
}

const fn windows(g: &Geometry, samples: usize) -> f32 {
    samples as f32 * g.output.pixels() as f32 * (g.fused_pool * g.fused_pool) as f32
}

/// The weights' gradient for one stored pixel: with the lanes along the maps, and along the patch.
pub(super) const fn of_weights(g: &Geometry, lanes: usize) -> [f32; 2] {
    let maps = g.output.channels / g.groups;
    let run = g.run();
    let by_map =
        (g.patch().next_multiple_of(9) * g.fused_pool * g.fused_pool) as f32 * of_row(64, maps, lanes) / 64.0;
    let by_patch = match g.fused_pool {
        1 => (g.patch() / run) as f32 * maps.next_multiple_of(8) as f32 * of_row(64, run, lanes) / 56.0,
        _ => {
            maps as f32 * (2.0 * straddling(g, lanes) * (g.patch() / run * run.div_ceil(lanes)) as f32 + 6.0)
        }
    };
    [by_map * g.groups as f32, by_patch * g.groups as f32]
}

/// With the lanes along the maps. Behind a pool, only the gradients that are `kept` cost anything.
pub(super) const fn direct(g: &Geometry, job: Job, kept: f32) -> Estimate {
    let maps = g.output.channels / g.groups;
    let run = g.run();
    let pixels = job.samples as f32 * g.output.pixels() as f32;
    let runs = (g.groups * g.patch() / run) as f32;
    let vectors = run.div_ceil(job.lanes) as f32;
    let [by_map, by_patch] = of_weights(g, job.lanes);
    let scattering = if g.fused_pool == 1 {
        of_row(maps, run, job.lanes) + 6.0 * vectors
    } else {
        5.0 * kept * straddling(g, job.lanes) * maps as f32 * vectors
    };
    Estimate {
        forward: (windows(g, job.samples) + 4.0) * g.groups as f32 * of_row(g.patch(), maps, job.lanes),
        weights: pixels * by_map.min(if g.fused_pool > 1 { kept * by_patch } else { by_patch }),
        inputs: pixels * runs * scattering,
    }
}

/// The outputs, in half precision. Each vector of inputs is narrowed, and each vector of sums widened.
pub(super) const fn half(g: &Geometry, job: Job) -> f32 {
    let vectors = g.output.channels.div_ceil(HalfPrecision::LANES) as f32;
    let narrowing = job.samples as f32 * g.input.size() as f32;
    (windows(g, job.samples) + 4.0) * (vectors * (1.05 * g.patch() as f32 + 14.0) + 4.0) + narrowing
}

/// One window's vectors in bundles.
const fn of_bundled(g: &Geometry) -> f32 {
    let maps = g.output.channels as f32;
    let patch = g.patch() as f32;
    (maps + 0.5) * (1.1 * patch + 3.0)
}

/// With the lanes along the samples.
pub(super) const fn bundled(g: &Geometry, job: Job) -> Estimate {
    let bundles = job.samples.div_ceil(job.lanes);
    let padding = if g.is_padded() { 6.0 * bundles as f32 * g.input.size() as f32 } else { 0.0 };
    let forward = windows(g, bundles) * of_bundled(g) + padding;
    let per_weight = (g.patch() * g.output.channels) as f32;
    // AVX2 has half the registers, so its tiles load more.
    let backward = if job.lanes == 8 { 1.2 * forward } else { forward };
    Estimate {
        forward,
        weights: 1.1 * backward + 6.0 * per_weight,
        inputs: backward + windows(g, bundles) * 3.0 * (g.groups * g.patch()) as f32,
    }
}

/// The outputs, with the lanes along their rows.
pub(super) const fn by_rows(g: &Geometry, job: Job) -> f32 {
    let columns = if g.fused_pool > 1 { 4 * g.output.columns } else { g.output.columns.next_multiple_of(4) };
    let read =
        g.rows_read(1).saturating_mul((g.input.columns * g.input.channels).next_multiple_of(job.lanes));
    let written =
        g.row_len().next_multiple_of(job.lanes) * if job.training && g.fused_pool > 1 { 2 } else { 1 };
    let each =
        columns as f32 * of_bundled(g) + (read as f32 + written as f32) * of_interleaving(job.lanes) + 400.0;
    job.samples.saturating_mul(g.output.rows).div_ceil(job.lanes) as f32 * each
}

/// The words of a chain's line buffers that stay in a core's own cache, beside its weights.
pub(crate) const CACHED_LINES: usize = 32 * 1024;

/// Writing so many words and reading them again, beyond what that costs while they stay in the cache.
pub(crate) const fn of_spilling(words: usize) -> f32 {
    if words > 2 * CACHED_LINES { 0.8 * words as f32 } else { 0.0 }
}

/// Handing work to other threads, and waiting for them.
pub(crate) const fn of_sharing(threads: usize) -> f32 {
    5000.0 * threads.next_power_of_two().ilog2() as f32
}

/// How many threads so much work is worth, of the `most` that there are.
pub(crate) const fn threads_for(work: f32, most: usize) -> usize {
    let worthwhile = (work / (1.5 * of_sharing(2))) as usize;
    if worthwhile < most { crate::kernels::larger(worthwhile, 1) } else { most }
}

/// The same for a step of training. Gradients are summed thread by thread, so a change here would make checkpoints
/// resume with other rounding. Wider vectors come on faster cores whose caches are further apart: a thread gets
/// about ten microseconds on either.
pub(crate) fn threads_to_train(node: &Node, samples: usize, lanes: usize, most: usize) -> usize {
    let moved = (node.input().size() + node.output().size()) as u64;
    let work =
        ((node.kernel.macs + 8 * moved) * samples as u64) >> (lanes.ilog2() + 2 * lanes.max(4).ilog2());
    (work / 300).clamp(1, most as u64) as usize
}

/// One sample's forward pass through a layer, roughly.
pub(crate) const fn of_layer(node: &Node, lanes: usize) -> f32 {
    if node.kernel.forward.is_none() {
        return 0.0;
    }
    let g = &node.kernel.geometry;
    let each_output = if node.layer.int8 { 12.0 } else { 6.0 };
    (node.kernel.macs as f32 + each_output * g.output.size() as f32 + 2.0 * g.input.size() as f32)
        / lanes as f32
}

/// What each band of a layer costs beyond its arithmetic: the call, a tile that is partly empty, and its weights.
pub(crate) const fn of_band(node: &Node, lanes: usize) -> f32 {
    let pixel = of_layer(node, lanes) / node.kernel.geometry.output.pixels() as f32;
    1500.0 + 2.0 * pixel + 0.3 * node.kernel.packed as f32
}
