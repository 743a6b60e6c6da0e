//! Convolution's outputs: input values are broadcast, and the lanes hold output maps.

use super::note;
use crate::Step;
use crate::layers::band::Band;
use crate::layers::{Forward, Pass};
use crate::simd::tile::{Product, Sink};
use crate::simd::walk::{Axis, Walk};
use crate::simd::{Simd, dispatch};

/// Puts each `lanes` kernels side by side, tap by tap. With one lane, that is θ's own order.
pub(super) fn pack(step: &Step, lanes: usize, learned: &[f32], packed: &mut [f32]) {
    let patch = step.recipe.weights / step.recipe.biases;
    let groups = step.recipe.geometry.groups;
    let by_group = learned[..step.recipe.weights]
        .chunks(step.recipe.weights / groups)
        .zip(packed.chunks_mut(step.recipe.packed / groups));
    for (kernels, panels) in by_group {
        kernels
            .chunks(patch * lanes)
            .zip(panels.chunks_mut(patch * lanes))
            .for_each(|(kernels, panel)| interleave(kernels, lanes, panel));
    }
}

/// Fills `panel` with up to `lanes` kernels, a lane each.
pub(super) fn interleave(kernels: &[f32], lanes: usize, panel: &mut [f32]) {
    if kernels.len() < panel.len() {
        panel.fill(0.0);
    }
    for (lane, kernel) in kernels.chunks_exact(panel.len() / lanes).enumerate() {
        for (vector, &weight) in panel.chunks_exact_mut(lanes).zip(kernel) {
            vector[lane] = weight;
        }
    }
}

/// Where a convolution's sums go: through the activation's limits, into `y`.
pub(super) struct Outputs<'a, const NOTE: bool> {
    pub biases: &'a [f32],
    limits: [f32; 2],
    y: &'a mut [f32],
    /// With `NOTE`, which of the four `quadrants` each pool took.
    memo: &'a mut [f32],
    quadrants: [f32; 4],
}

impl<'a, const NOTE: bool> Outputs<'a, NOTE> {
    pub fn new(pass: &Pass<'a>, limits: [f32; 2], y: &'a mut [f32], memo: &'a mut [f32]) -> Self {
        Self { biases: pass.biases(), limits, y, memo, quadrants: pass.geometry().quadrants().map(note) }
    }
}

impl<const GROUP: usize, const NOTE: bool> Sink<GROUP> for Outputs<'_, NOTE> {
    #[inline(always)]
    fn start<S: Simd>(&self, simd: S, map: usize, width: usize) -> S::Vector {
        simd.get(self.biases, map, width)
    }

    /// A group of four is a 2x2 block, of which the first largest is kept.
    #[inline(always)]
    fn finish<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        pixel: usize,
        map: usize,
        width: usize,
        sums: [[S::Vector; N]; GROUP],
    ) {
        let (mut kept, mut choices) = (sums[0], sums[0]);
        for n in 0..N {
            if let [a, b, c, d] = &sums[..] {
                let (upper, lower) = (simd.max(a[n], b[n]), simd.max(c[n], d[n]));
                let in_upper =
                    simd.if_above(b[n], a[n], simd.splat(self.quadrants[1]), simd.splat(self.quadrants[0]));
                let in_lower =
                    simd.if_above(d[n], c[n], simd.splat(self.quadrants[3]), simd.splat(self.quadrants[2]));
                (kept[n], choices[n]) =
                    (simd.max(upper, lower), simd.if_above(lower, upper, in_lower, in_upper));
            }
            kept[n] = simd.clamp(kept[n], self.limits);
        }
        let run = pixel + map..pixel + map + width;
        simd.put_run::<N, false>(kept, &mut self.y[run.clone()]);
        if NOTE {
            simd.put_run::<N, false>(choices, &mut self.memo[run]);
        }
    }
}

/// `GROUP` is 4 with a merged pool, else 1.
pub(super) fn direct<const GROUP: usize, const NOTE: bool>(work: Forward) {
    let (pass, limits) = (work.pass, work.limits);
    let (g, groups) = (pass.geometry(), pass.geometry().groups);
    let (maps, kernels) = (
        g.output.channels / groups,
        if pass.step.recipe.pack.is_some() { pass.packed } else { pass.weights() },
    );
    work.in_bands(&|band, x, y, memo| {
        for (group, kernels) in kernels.chunks(kernels.len() / groups).enumerate() {
            let (first, x) = (group * maps, &x[group * g.group_channels()..]);
            let mut outputs = Outputs::<NOTE>::new(
                &pass,
                limits,
                &mut y[first..],
                memo.get_mut(first..).unwrap_or_default(),
            );
            outputs.biases = &outputs.biases[first..][..maps];
            dispatch!(pass.lanes, simd => convolve::<_, GROUP, NOTE>(simd, kernels, band, x, outputs));
        }
    });
}

/// One group's maps.
#[inline(always)]
fn convolve<S: Simd, const GROUP: usize, const NOTE: bool>(
    simd: S,
    kernels: &[f32],
    band: &Band,
    x: &[f32],
    outputs: Outputs<NOTE>,
) {
    let (g, quadrants) = (band.geometry, band.geometry.quadrants());
    let product = Product::<GROUP> {
        scalars: x,
        rows: band.pixels(),
        group: core::array::from_fn(|member| quadrants[member]),
        vectors: kernels,
        columns: outputs.biases.len(),
        column_step: g.taps() * g.group_channels() * S::LANES,
        depth: Walk::new(
            g.kernel().map(|axis| Axis::new(axis.count, axis.steps[0], axis.steps[1] * S::LANES)),
        ),
    };
    product.run::<S, true>(simd, outputs);
}
