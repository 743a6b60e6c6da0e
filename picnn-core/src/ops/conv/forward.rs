//! Convolution's outputs: input values are broadcast, and the lanes hold output maps.

use super::argmax;
use super::epilogue::WithEpilogue;
use crate::kernels::float::band::Band;
use crate::kernels::float::interleave::{interleave, lines_of};
use crate::kernels::float::places::Places;
use crate::kernels::float::product::{Product, Repeat, Sink, vector_start};
use crate::kernels::float::reduction::{Reduction, Table};
use crate::kernels::simd::{Simd, dispatch, unrolled};
use crate::kernels::strided::{Loop, Strided};
use crate::ops::Node;
use crate::ops::{Forward, Pass};

/// Puts each `lanes` kernels side by side, tap by tap. With one lane, that is θ's own order.
pub(in crate::ops) fn pack(node: &Node, lanes: usize, learned: &[f32], packed: &mut [f32]) {
    if lanes == 1 {
        return;
    }
    let patch = node.kernel.geometry.patch();
    let groups = node.kernel.geometry.groups;
    let maps = node.kernel.biases / groups;
    let kernels = learned[..node.kernel.weights].chunks(maps * patch);
    for (kernels, panels) in kernels.zip(packed.chunks_mut(node.kernel.packed / groups)) {
        for (index, panel) in panels.chunks_mut(patch * lanes).take(maps.div_ceil(lanes)).enumerate() {
            let kernels = &kernels[vector_start(index, maps, lanes) * patch..];
            interleave(lanes, &lines_of(kernels, patch), panel);
        }
    }
}

/// Where a convolution's sums go: through the activation's clamp, into `y`.
pub(super) struct Outputs<'a> {
    pub biases: &'a [f32],
    clamp: [f32; 2],
    y: &'a mut [f32],
    /// Unless it is empty, which of the four `quadrants` each pool took.
    saved: &'a mut [f32],
    quadrants: [f32; 4],
}

impl<'a> Outputs<'a> {
    pub fn new(pass: &Pass<'a>, clamp: [f32; 2], y: &'a mut [f32], saved: &'a mut [f32]) -> Self {
        let quadrants = pass.geometry().quadrants().map(argmax);
        Self { biases: pass.biases(), clamp, y, saved, quadrants }
    }

    /// The part for one of `groups` groups of maps, each map `bundle` values wide.
    pub fn of_group(&mut self, group: usize, groups: usize, bundle: usize) -> Outputs<'_> {
        let maps = self.biases.len() / groups;
        let biases = &self.biases[group * maps..][..maps];
        let first = group * maps * bundle;
        let y = &mut self.y[first..];
        let saved = self.saved.get_mut(first..).unwrap_or_default();
        Outputs { biases, y, saved, ..*self }
    }
}

impl<const GROUP: usize> Sink<GROUP> for Outputs<'_> {
    #[inline(always)]
    fn start<S: Simd>(&self, simd: S, map: usize, width: usize) -> S::Vector {
        simd.get(self.biases, map, width)
    }

    /// A group of four is a 2x2 block, of which the first largest is kept.
    #[inline(always)]
    fn finish<S: Simd, const M: usize, const N: usize>(
        &mut self,
        simd: S,
        places: Places<M>,
        sums: [[S::Vector; N]; M],
    ) {
        let mut kept = sums;
        unrolled!(g in M / GROUP => if let [a, b, c, d] = &sums[g * GROUP..][..GROUP] {
            for n in 0..N {
                kept[g * GROUP][n] = simd.max(simd.max(a[n], b[n]), simd.max(c[n], d[n]));
            }
        });
        places.put::<S, N, GROUP>(simd, simd.limit(kept, self.clamp), self.y);
        if GROUP > 1 && !self.saved.is_empty() {
            let [first, second, third, fourth] = self.quadrants;
            unrolled!(g in M / GROUP => if let [a, b, c, d] = &sums[g * GROUP..][..GROUP] {
                for n in 0..N {
                    let in_upper = simd.if_above(b[n], a[n], simd.splat(second), simd.splat(first));
                    let in_lower = simd.if_above(d[n], c[n], simd.splat(fourth), simd.splat(third));
                    let lower = simd.max(c[n], d[n]);
                    let upper = simd.max(a[n], b[n]);
                    kept[g * GROUP][n] = simd.if_above(lower, upper, in_lower, in_upper);
                }
            });
            places.put::<S, N, GROUP>(simd, kept, self.saved);
        }
    }
}

/// Stands in for an algorithm that needs vectors, when the CPU that runs the plan turns out to have none.
pub(super) fn instead(work: Forward) {
    if work.pass.geometry().fused_pool > 1 { direct::<4>(work) } else { direct::<1>(work) }
}

/// `GROUP` is 4 with a fused pool, else 1.
pub(super) fn direct<const GROUP: usize>(mut work: Forward) {
    let pass = work.pass;
    let clamp = work.clamp;
    let residual = if pass.node.epilogue.residual().is_some() { work.operand.other } else { &[] };
    let g = pass.geometry();
    let is_wide = crate::MAX_LANES > 1 && pass.lanes > 1;
    let kernels = if is_wide { pass.packed } else { pass.weights() };
    let taps =
        Strided::new(g.kernel().map(|axis| Loop::new(axis.count, axis.steps[0], axis.steps[1] * pass.lanes)));
    // A microcontroller would rather keep its memory.
    let table = is_wide.then(|| Table::new(work.spare(), taps, true));
    work.in_bands(&|band, x, y, saved| {
        let residual = residual.get(band.outputs(0)).unwrap_or_default();
        let mut outputs = Outputs::new(&pass, clamp, y, saved);
        for (group, kernels) in kernels.chunks(kernels.len() / g.groups).enumerate() {
            let x = &x[group * g.group_channels()..];
            let outputs = WithEpilogue { outputs: outputs.of_group(group, g.groups, 1), residual, slopes: pass.slopes };
            dispatch!(pass.lanes, simd => convolve::<_, GROUP>(simd, kernels, band, (taps, table), x, outputs));
        }
    });
}

/// One group's maps.
#[inline(always)]
fn convolve<S: Simd, const GROUP: usize>(
    simd: S,
    kernels: &[f32],
    band: &Band,
    (taps, table): (Strided, Option<Table>),
    x: &[f32],
    outputs: WithEpilogue,
) {
    #[inline(always)]
    fn product<'a, const GROUP: usize, D: Reduction>(
        band: &Band,
        [scalars, vectors]: [&'a [f32]; 2],
        columns: usize,
        depth: D,
    ) -> Product<'a, GROUP, D> {
        let group = core::array::from_fn(|member| band.geometry.quadrants()[member]);
        Product { scalars, rows: band.pixels(), group, vectors, columns, depth, repeat: Repeat::ONCE }
    }
    let maps = outputs.outputs.biases.len();
    let panel = band.geometry.patch() * S::LANES;
    if const { S::LANES == 1 } {
        product::<GROUP, _>(band, [x, kernels], maps, taps).run_packed::<S, 8>(simd, panel, outputs);
    } else if let Some(table) = table {
        if const { GROUP == 1 } && maps >= S::LANES {
            let product = product::<1, _>(band, [x, kernels], maps, table);
            if product.rows.count() <= 2 {
                product.run_by_row(simd, panel, outputs);
            } else {
                product.run_whole(simd, panel, outputs);
            }
        } else {
            product::<GROUP, _>(band, [x, kernels], maps, table).run_packed::<S, 8>(simd, panel, outputs);
        }
    }
}
