//! Max and average pooling. Padding is left out of both.

use core::ops::Range;

use super::split::{add_columns, of_samples};
use super::{Backward, Forward, Geometry, Memo, Pass, Recipe, Setting};
use crate::error::{Misfit, tri};
use crate::simd::walk::{Axis, Walk};
use crate::simd::{Simd, dispatch};
use crate::{Padding, Shape, Window};

/// The memo counts a window's cells in an `f32`, which is exact up to this.
const MAX_CELLS: usize = 1 << 24;

const fn geometry(input: Shape, window: Window) -> Result<Geometry, Misfit> {
    let geometry = tri!(Geometry::new(input, input.channels, window, "size"));
    if geometry.is_plain() { Ok(geometry) } else { Err(Misfit::NotPlain) }
}

/// What a window's sum is divided by.
#[inline(always)]
fn divisor(pass: &Pass, cells: &Walk) -> f32 {
    let counts_padding =
        matches!(pass.step.layer.kind.window(), Some(Window { padding: Padding::Zeros(_), .. }));
    (if counts_padding { pass.geometry().taps() } else { cells.count() }) as f32
}

pub(super) const fn max(window: Window, Setting { input, .. }: Setting) -> Result<Recipe, Misfit> {
    let geometry = tri!(geometry(input, window));
    tri!(super::count("size", geometry.taps(), MAX_CELLS));
    let recipe = Recipe::new(input, geometry.output).with_kernels(forward::<true>, backward::<true>);
    Ok(Recipe { geometry, memo: Memo::PerSample(geometry.output.size()), ..recipe })
}

pub(super) const fn average(window: Window, Setting { input, .. }: Setting) -> Result<Recipe, Misfit> {
    Ok(averaging(tri!(geometry(input, window))))
}

pub(super) const fn global_average(Setting { input, .. }: Setting) -> Recipe {
    let size = [input.rows, input.columns];
    let recipe = averaging(Geometry { size, ..Geometry::pointwise(input, Shape::flat(input.channels)) });
    Recipe { forward: Some(global_forward), ..recipe }
}

const fn averaging(geometry: Geometry) -> Recipe {
    Recipe {
        geometry,
        ..Recipe::new(geometry.input, geometry.output).with_kernels(forward::<false>, backward::<false>)
    }
}

/// Calls `visit` for each pixel of these output rows, with its place among them, where its window starts in
/// the input, and the window's cells: the offset and the number of each.
#[inline(always)]
pub(crate) fn each_window(g: &Geometry, rows: Range<usize>, mut visit: impl FnMut(usize, usize, &Walk)) {
    let Shape { rows: height, columns: breadth, channels } = g.input;
    let inside = |axis: usize, output: usize, cells: usize| {
        let (start, before) = (output * g.stride[axis], g.padding[axis][0]);
        start.saturating_sub(before)..(start + g.size[axis] - before).min(cells)
    };
    let mut to = 0;
    for row in rows {
        let (sample, down) = (row / g.output.rows, inside(0, row % g.output.rows, height));
        for column in 0..g.output.columns {
            let across = inside(1, column, breadth);
            let from = ((sample * height + down.start) * breadth + across.start) * channels;
            let cells = Walk([
                Axis::ONCE,
                Axis::new(down.len(), breadth * channels, across.len()),
                Axis::new(across.len(), channels, 1),
            ]);
            visit(to, from, &cells);
            to += channels;
        }
    }
}

/// The same for each vector of each pixel, with its width.
#[inline(always)]
fn each_vector<S: Simd>(
    simd: S,
    g: &Geometry,
    rows: Range<usize>,
    mut visit: impl FnMut(usize, usize, usize, &Walk),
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
    if MAX && !work.memo.is_empty() { pool::<true, true>(work) } else { pool::<MAX, false>(work) }
}

/// With `NOTES`, the memo is told which cell each maximum came from.
fn pool<const MAX: bool, const NOTES: bool>(Forward { pass, y, memo, .. }: Forward) {
    let (g, x) = (pass.geometry(), pass.x);
    pass.threads.share(0..pass.samples * g.output.rows, [y, memo], &mut [], &|rows, [y, memo], _| {
        dispatch!(pass.lanes, simd => each_vector(simd, g, rows, #[inline(always)] |to, width, from, cells| {
            let (mut result, mut choice) = (simd.splat(if MAX { f32::NEG_INFINITY } else { 0.0 }), simd.zero());
            cells.each(#[inline(always)] |offset, cell| {
                // The lanes past the pixel do no harm, and a whole vector loads faster.
                let value = match x.get(from + offset..from + offset + simd.lanes()) {
                    Some(whole) => simd.load(whole),
                    None => simd.load_part(&x[from + offset..]),
                };
                if NOTES {
                    choice = simd.if_above(value, result, simd.splat(cell as i32 as f32), choice);
                }
                result = if MAX { simd.max(result, value) } else { result + value };
            });
            simd.put(if MAX { result } else { result * simd.splat(1.0 / divisor(&pass, cells)) }, y, to, width);
            if NOTES {
                simd.put(choice, memo, to, width);
            }
        }));
    });
}

fn global_forward(Forward { pass, y, .. }: Forward) {
    let input = pass.geometry().input;
    y.fill(0.0);
    dispatch!(pass.lanes, simd => for (x, y) in pass.x.chunks(input.size()).zip(y.chunks_mut(input.channels)) {
        add_columns(simd, x, y, 1);
        y.iter_mut().for_each(|sum| *sum *= 1.0 / input.pixels() as f32);
    });
}

fn backward<const MAX: bool>(Backward { pass, dy, memo, dx, adds, .. }: Backward) {
    let g = pass.geometry();
    let overlap =
        (0..2).any(|axis| g.stride[axis] < g.size[axis] && [g.output.rows, g.output.columns][axis] > 1);
    let tile = !overlap && !g.is_padded() && g.output.pixels() * g.taps() == g.input.pixels();
    pass.threads.share(0..pass.samples, [dx], &mut [], &|samples, [dx], _| {
        let (dy, memo) = (of_samples(dy, &samples, pass.samples), of_samples(memo, &samples, pass.samples));
        let rows = 0..samples.len() * g.output.rows;
        super::begin(dx, adds || tile);
        dispatch!(pass.lanes, simd => each_vector(simd, g, rows, #[inline(always)] |to, width, from, cells| {
            let dy = simd.get(dy, to, width);
            let choice = if MAX { simd.get(memo, to, width) } else { simd.zero() };
            let even = dy * simd.splat(1.0 / divisor(&pass, cells));
            cells.each(#[inline(always)] |offset, cell| {
                let share = if MAX { simd.if_equal(choice, cell as i32 as f32, dy) } else { even };
                simd.merge(share, dx, from + offset, width, adds || overlap);
            });
        }));
    });
}
