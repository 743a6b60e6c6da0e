//! Convolution in half precision. Its kernels are packed as 16-bit floats, and each band of its input is narrowed
//! to them in scratch memory. The biases, the epilogue and the outputs stay `f32`.

use bytemuck::cast_slice_mut;

use super::Algorithm;
use super::epilogue::WithEpilogue;
use super::forward::Outputs;
use crate::HalfPrecision;
use crate::kernels::Geometry;
use crate::kernels::float::band::Padder;
use crate::kernels::float::product::vector_start;
use crate::kernels::float::reduction::Table;
use crate::kernels::half::product::{Product, narrow, narrow_vector};
use crate::kernels::strided::{Loop, Strided};
use crate::ops::{Forward, KernelPlan, Node};

const LANES: usize = HalfPrecision::LANES;

pub(super) const fn plan(direct: KernelPlan) -> KernelPlan {
    let g = &direct.geometry;
    let [padded, narrowed, table] = scratch_lens(g);
    KernelPlan {
        algorithm: Some(Algorithm::Half),
        packed: (g.output.channels.next_multiple_of(LANES) / 2).saturating_mul(g.patch()),
        pack: Some(pack),
        forward_scratch: padded.saturating_add(narrowed).saturating_add(table),
        forward: Some(if g.fused_pool > 1 { forward::<4> } else { forward::<1> }),
        ..direct.local()
    }
}

/// The words for a band's padded input, for that in half precision, and for the table of taps.
const fn scratch_lens(g: &Geometry) -> [usize; 3] {
    let [top, bottom] = g.padding[0];
    let rows = match g.band / g.output.rows {
        0 | 1 => g.rows_read(g.band),
        samples => samples.saturating_mul(top + g.input.rows + bottom),
    };
    let words = LANES / 2;
    [
        g.padded_len(words),
        rows.saturating_mul(g.pitch()).div_ceil(LANES) * words,
        Table::room(g.patch(), words),
    ]
}

/// Puts each vector of kernels side by side, tap by tap.
fn pack(node: &Node, _lanes: usize, learned: &[f32], packed: &mut [f32]) {
    let patch = node.kernel.geometry.patch();
    let vectors = cast_slice_mut::<f32, u16>(packed).as_chunks_mut().0;
    for (index, panel) in vectors.chunks_exact_mut(patch).enumerate() {
        let kernels = &learned[vector_start(index, node.kernel.biases, LANES) * patch..];
        for (tap, vector) in panel.iter_mut().enumerate() {
            *vector = narrow_vector(core::array::from_fn(|map| kernels[map * patch + tap]));
        }
    }
}

/// `GROUP` is 4 with a fused pool, else 1.
fn forward<const GROUP: usize>(work: Forward) {
    let Some(half) = HalfPrecision::detect() else { unreachable!("the plan's job has the proof") };
    let Forward { pass, operand, clamp, y, scratch, .. } = work;
    let residual = if pass.node.epilogue.residual().is_some() { operand.other } else { &[] };
    let g = pass.geometry();
    let taps =
        Strided::new(g.kernel().map(|axis| Loop::new(axis.count, axis.steps[0], axis.steps[1] * LANES)));
    let [padded_len, narrowed_len, _] = scratch_lens(g);
    pass.threads.share(0..pass.samples * g.output.rows, [y], scratch, &|rows, [y], scratch| {
        let (padded, scratch) = scratch.split_at_mut(padded_len);
        let (narrowed, table) = scratch.split_at_mut(narrowed_len);
        let narrowed = cast_slice_mut(narrowed);
        let depth = Table::new(table, taps, true);
        let first = rows.start;
        let mut padder = Padder::new(padded);
        for band in g.bands(rows) {
            let product = Product::<GROUP> {
                scalars: &[],
                rows: band.pixels(),
                group: core::array::from_fn(|member| g.quadrants()[member]),
                vectors: bytemuck::cast_slice(pass.packed),
                panel_len: g.patch() * LANES,
                columns: g.output.channels,
                depth,
            };
            narrow(&padder.input(&band, pass.x)[..product.scalars_read()], narrowed);
            let outputs = Outputs::new(&pass, clamp, &mut y[band.outputs(first)], &mut []);
            let residual = residual.get(band.outputs(0)).unwrap_or_default();
            Product { scalars: narrowed, ..product }
                .run(half, WithEpilogue { outputs, residual, slopes: pass.slopes });
        }
    });
}
