//! The outputs of a convolution with few maps, when there are too few samples to bundle. Each row of the
//! output stands in for a sample, and takes a lane.

use super::bundled::{Windows, taps};
use super::forward::Outputs;
use crate::kernels::float::interleave::{deinterleave, interleave};
use crate::kernels::float::reduction::Table;
use crate::kernels::simd::MAX_LANES;
use crate::kernels::strided::{Loop, Strided};
use crate::kernels::{Geometry, larger};
use crate::ops::{Forward, KernelPlan, Pass};

/// The interleaved input rows that one output row reads, that row, and what it saves.
const fn lengths(g: &Geometry, lanes: usize) -> [usize; 3] {
    let row = g.row_len().saturating_mul(lanes);
    [
        g.rows_read(1).saturating_mul(g.pitch()).saturating_mul(lanes),
        row,
        if g.fused_pool > 1 { row } else { 0 },
    ]
}

pub(super) const fn plan(direct: KernelPlan, lanes: usize) -> KernelPlan {
    let [inputs, outputs, saved] = lengths(&direct.geometry, lanes);
    let table = Table::room(direct.geometry.patch(), lanes);
    let forward_scratch = inputs.saturating_add(outputs).saturating_add(saved).saturating_add(table);
    let forward_scratch = larger(forward_scratch, direct.forward_scratch);
    let algorithm = Some(super::Algorithm::ByRows);
    KernelPlan { algorithm, forward_scratch, packed: 0, pack: None, forward: Some(forward), ..direct }
}

fn forward(work: Forward) {
    if work.pass.lanes == 1 {
        return super::forward::instead(work);
    }
    let Forward { pass, clamp, y, saved, scratch, .. } = work;
    let g = pass.geometry();
    let lanes = pass.lanes;
    let wide = g.widened(lanes);
    let [inputs, outputs, argmaxes] = lengths(g, lanes);
    let count = pass.samples * g.output.rows;
    let pixels =
        Strided::line(Loop::new(g.output.columns, g.fused_pool * wide.moves()[1], wide.output.channels));
    let len = lanes * g.row_len();
    pass.threads.share_unevenly(
        0..count.div_ceil(lanes),
        &|unit| unit * len,
        [y, saved],
        scratch,
        &|units, [y, saved], scratch| {
            let (x, scratch) = scratch.split_at_mut(inputs);
            let (interleaved_y, scratch) = scratch.split_at_mut(outputs);
            let (interleaved_saved, room) = scratch.split_at_mut(if saved.is_empty() { 0 } else { argmaxes });
            let taps = taps(&wide, lanes, room, true);
            let mut all_saved = saved.chunks_mut(len);
            for (unit, y) in units.zip(y.chunks_mut(len)) {
                interleave_inputs(&pass, unit * lanes..count.min((unit + 1) * lanes), x);
                let outputs = Outputs::new(&pass, clamp, interleaved_y, interleaved_saved);
                Windows { geometry: &wide, pixels, taps, x }.convolve(lanes, pass.weights(), outputs);
                deinterleave(lanes, interleaved_y, [g.row_len(), lanes], y);
                all_saved
                    .next()
                    .into_iter()
                    .for_each(|saved| deinterleave(lanes, interleaved_saved, [g.row_len(), lanes], saved));
            }
        },
    );
}

/// Fills `interleaved` with the padded input of each of these output rows.
fn interleave_inputs(pass: &Pass, rows: core::ops::Range<usize>, interleaved: &mut [f32]) {
    let g = pass.geometry();
    let lanes = pass.lanes;
    let len = g.input.columns * g.input.channels;
    let before = g.padding[1][0] * g.input.channels;
    for (down, interleaved) in interleaved.chunks_exact_mut(g.pitch() * lanes).enumerate() {
        let mut sample = rows.start / g.output.rows;
        let mut row = rows.start % g.output.rows;
        let mut lines: [&[f32]; MAX_LANES] = [&[]; MAX_LANES];
        for line in lines.iter_mut().take(rows.len()) {
            let read = (row * g.fused_pool * g.stride[0] + down).wrapping_sub(g.padding[0][0]);
            if read < g.input.rows {
                *line = &pass.x[(sample * g.input.rows + read) * len..][..len];
            }
            (sample, row) = if row + 1 < g.output.rows { (sample, row + 1) } else { (sample + 1, 0) };
        }
        let (left, rest) = interleaved.split_at_mut(before * lanes);
        let (middle, right) = rest.split_at_mut(len * lanes);
        left.fill(0.0);
        right.fill(0.0);
        interleave(lanes, &lines, middle);
    }
}
