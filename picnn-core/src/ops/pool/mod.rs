//! Max and average pooling. Padding is left out of both.

pub(super) mod average;
pub(super) mod global_average;
pub(super) mod max;

use core::ops::Range;

use super::int8::Record;
use super::weighted::of_samples;
use super::{Attributes, Backward, Forward, KernelPlan, Pass};
use crate::error::{Misfit, tri};
use crate::kernels::float::depthwise;
use crate::kernels::int8::pool::{self as int8, Pool};
use crate::kernels::simd::{Simd, dispatch};
use crate::kernels::strided::Strided;
use crate::kernels::{Geometry, each_window};
use crate::{Padding, Shape, Window};

pub(super) const fn attributes(window: &mut Window, list: &mut Attributes) {
    list.window("size", window).required();
}

const fn geometry(input: Shape, window: Window) -> Result<Geometry, Misfit> {
    let geometry = tri!(Geometry::new(input, input.channels, window, "size"));
    if geometry.is_plain() { Ok(geometry) } else { Err(Misfit::NotPlain) }
}

/// What a window's sum is divided by.
#[inline(always)]
fn divisor(pass: &Pass, cells: &Strided) -> f32 {
    let counts_padding =
        matches!(pass.node.layer.kind.window(), Some(Window { padding: Padding::Zeros(_), .. }));
    (if counts_padding { pass.geometry().taps() } else { cells.count() }) as f32
}

/// A plan for the pool that slides over `geometry`.
const fn plan<const MAX: bool>(geometry: Geometry) -> KernelPlan {
    let plan = KernelPlan::new(geometry.input, geometry.output).with_kernels(forward::<MAX>, backward::<MAX>);
    KernelPlan { geometry, ..plan.in_bundles_at(2.5 * geometry.taps() as f32 + 10.0) }
}

/// An int8 pool's plan, with the scratch memory that vectors need.
#[cfg_attr(not(simd), expect(unused_variables, reason = "there are no lanes to choose"))]
const fn with_vectors(plan: KernelPlan, lanes: usize) -> KernelPlan {
    #[cfg(simd)]
    if crate::kernels::int8::vector::may_serve(lanes) {
        return KernelPlan {
            forward_scratch: crate::kernels::int8::vector::pool_scratch_len(&plan.geometry),
            ..plan
        };
    }
    plan
}

#[inline(always)]
fn pool_bytes(kind: Pool, mut work: Forward) {
    let pass = work.pass;
    let g = pass.geometry();
    let head = Record::of(&pass).head;
    work.each_sample(|x, y, scratch| {
        int8::run(pass.lanes, (kind, g, &head), 0..g.output.rows, x, y, scratch)
    });
}

/// [`each_window`] for each vector of each pixel, with its width.
#[inline(always)]
fn each_vector<S: Simd>(
    simd: S,
    g: &Geometry,
    rows: Range<usize>,
    mut visit: impl FnMut(usize, usize, usize, &Strided),
) {
    each_window(
        g,
        rows,
        #[inline(always)]
        |to, from, cells| {
            simd.cover(
                g.input.channels,
                #[inline(always)]
                |map, width| visit(to + map, width, from + map, cells),
            );
        },
    );
}

fn forward<const MAX: bool>(work: Forward) {
    match (MAX, work.saved.is_empty()) {
        (true, false) => pool::<true, true>(work),
        (true, true) if crate::MAX_LANES > 1 => largest(work),
        _ => pool::<MAX, false>(work),
    }
}

/// A faster max pool, for when nothing is saved.
fn largest(Forward { pass, y, .. }: Forward) {
    let g = pass.geometry().with_band(8, pass.samples);
    pass.threads.share(0..pass.samples * g.output.rows, [y], &mut [], &|rows, [y], _| {
        for band in g.bands(rows.clone()) {
            depthwise::largest(pass.lanes, &band, pass.x, &mut y[band.outputs(rows.start)]);
        }
    });
}

/// With `SAVES`, it saves which cell each maximum came from.
fn pool<const MAX: bool, const SAVES: bool>(Forward { pass, y, saved, .. }: Forward) {
    let g = pass.geometry();
    let x = pass.x;
    pass.threads.share(0..pass.samples * g.output.rows, [y, saved], &mut [], &|rows, [y, saved], _| {
        dispatch!(pass.lanes, simd => each_vector(simd, g, rows, #[inline(always)] |to, width, from, cells| {
            let mut result = simd.splat(if MAX { f32::NEG_INFINITY } else { 0.0 });
            let mut choice = simd.zero();
            cells.each(#[inline(always)] |offset, cell| {
                // The lanes past the pixel do no harm, and a whole vector loads faster.
                let value = match x.get(from + offset..from + offset + simd.lanes()) {
                    Some(whole) => simd.load(whole),
                    None => simd.load_part(&x[from + offset..]),
                };
                if SAVES {
                    choice = simd.if_above(value, result, simd.splat(cell as i32 as f32), choice);
                }
                result = if MAX { simd.max(result, value) } else { result + value };
            });
            simd.put(if MAX { result } else { result * simd.splat(1.0 / divisor(&pass, cells)) }, y, to, width);
            if SAVES {
                simd.put(choice, saved, to, width);
            }
        }));
    });
}

fn backward<const MAX: bool>(Backward { pass, dy, saved, dx, adds, .. }: Backward) {
    let g = pass.geometry();
    let overlap =
        (0..2).any(|axis| g.stride[axis] < g.size[axis] && [g.output.rows, g.output.columns][axis] > 1);
    let tile = !overlap && !g.is_padded() && g.output.pixels() * g.taps() == g.input.pixels();
    pass.threads.share(0..pass.samples, [dx], &mut [], &|samples, [dx], _| {
        let dy = of_samples(dy, &samples, pass.samples);
        let saved = of_samples(saved, &samples, pass.samples);
        let rows = 0..samples.len() * g.output.rows;
        super::begin(dx, adds || tile);
        dispatch!(pass.lanes, simd => each_vector(simd, g, rows, #[inline(always)] |to, width, from, cells| {
            let dy = simd.get(dy, to, width);
            let choice = if MAX { simd.get(saved, to, width) } else { simd.zero() };
            let even = dy * simd.splat(1.0 / divisor(&pass, cells));
            cells.each(#[inline(always)] |offset, cell| {
                let share = if MAX { simd.if_equal(choice, cell as i32 as f32, dy) } else { even };
                simd.merge(share, dx, from + offset, width, adds || overlap);
            });
        }));
    });
}
