//! Estimates of what each convolution algorithm costs, by which the planner chooses. The unit is the time of one
//! vector multiply-add at full speed, and the factors are fitted to measurements.

use crate::Job;
use crate::kernels::Geometry;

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
