//! The usual kernels, three or five wide. A tile of neighbouring windows shares the columns that it loads.
#![expect(unsafe_code, reason = "one bounds check serves a whole row")]

use core::hint::select_unpredictable;

use super::Kernels;
use crate::kernels::Geometry;
use crate::kernels::float::band::Band;
use crate::kernels::float::product::vector_start;
use crate::kernels::simd::{MAX_LANES, Simd, dispatch_wide, opaque, unrolled};

/// The windows that a tile may have. Between them they divide the widths that networks usually have.
const TILES: [usize; 4] = [3, 6, 7, 8];

/// Stands in for the padding at the sides.
static ZEROS: [f32; MAX_LANES] = [0.0; _];

pub(super) fn fits(g: &Geometry, lanes: usize) -> bool {
    let is_usual = matches!(g.size[1], 3 | 5) && g.stride[1] <= 2 && g.dilation[1] == 1;
    let pads_little = g.padding[1].iter().all(|&cells| cells <= g.size[1] / 2);
    MAX_LANES > 1
        && lanes > 1
        && is_usual
        && pads_little
        && g.input.channels >= lanes
        && g.output.columns >= TILES[0]
}

/// Overwrites `y`.
pub(super) fn convolve(lanes: usize, kernels: Kernels, band: &Band, x: &[f32], y: &mut [f32]) {
    let g = band.geometry;
    // A tile loads its weights and a few more columns, which costs about as much as two windows.
    let cost = |&windows: &usize| g.output.columns.div_ceil(windows) * (windows + 2);
    let windows = TILES.into_iter().filter(|&windows| windows <= g.output.columns).min_by_key(cost);
    macro_rules! with_sizes {
        ($(($width:literal, $stride:literal))*) => {
            match (windows, g.size[1], g.stride[1]) {
                $(
                    (Some(3), $width, $stride) => dispatch_wide!(lanes, simd => rows::<_, 3, $width, $stride>(simd, kernels, band, x, y)),
                    (Some(6), $width, $stride) => dispatch_wide!(lanes, simd => rows::<_, 6, $width, $stride>(simd, kernels, band, x, y)),
                    (Some(7), $width, $stride) => dispatch_wide!(lanes, simd => rows::<_, 7, $width, $stride>(simd, kernels, band, x, y)),
                    (Some(8), $width, $stride) => dispatch_wide!(lanes, simd => rows::<_, 8, $width, $stride>(simd, kernels, band, x, y)),
                )*
                _ => unreachable!("`fits` allows no other sizes"),
            }
        };
    }
    with_sizes!((3, 1)(3, 2)(5, 1)(5, 2));
}

#[inline(always)]
fn rows<S: Simd, const M: usize, const WIDTH: usize, const STRIDE: usize>(
    simd: S,
    kernels: Kernels,
    band: &Band,
    x: &[f32],
    y: &mut [f32],
) {
    let g = band.geometry;
    let maps = g.input.channels;
    let line = g.input.columns * maps;
    let gap = usize::from(g.dilation[0]);
    let tap_len = maps.next_multiple_of(S::LANES);
    let weights = &kernels.packed[..g.taps() * tap_len];
    // Kernels that are turned are read from their last tap to their first.
    let (first_tap, next_tap) = match kernels.biases {
        Some(_) => (0, tap_len as isize),
        None => ((g.taps() - 1) * tap_len, -(tap_len as isize)),
    };
    let last_tile = g.output.columns.strict_sub(M);
    let [before, after] = g.padding[1];
    assert!(
        g.size[1] == WIDTH && maps >= S::LANES && before.max(after) <= WIDTH / 2 && g.output.channels == maps
    );
    assert!((g.output.columns - 1) * STRIDE + WIDTH <= before + g.input.columns + after);

    let mut sample = band.sample;
    let mut row = band.row;
    for y in y.chunks_exact_mut(g.row_len()) {
        // Rows of padding are left out.
        let top = (row * g.stride[0]).wrapping_sub(g.padding[0][0]);
        let is_inside = |down: &usize| top.wrapping_add(down * gap) < g.input.rows;
        let first_row = (0..g.size[0]).find(is_inside).unwrap_or(0);
        let rows = (first_row..g.size[0]).take_while(is_inside).count();
        let x = &x[sample * g.input.size()..][..g.input.size()];
        for column in (0..g.output.columns).step_by(M).map(|column| column.min(last_tile)) {
            let left = (column * STRIDE).wrapping_sub(before);
            let tile = Tile {
                x: x.as_ptr()
                    .wrapping_add(top.wrapping_add(first_row * gap).wrapping_mul(line))
                    .wrapping_add(left.wrapping_mul(maps)),
                weights: weights
                    .as_ptr()
                    .wrapping_add(first_tap)
                    .wrapping_offset((first_row * WIDTH) as isize * next_tap),
                rows,
                steps: [gap * line, maps],
                next_tap,
                is_inside: [0, 1, (M - 1) * STRIDE + WIDTH - 2, (M - 1) * STRIDE + WIDTH - 1]
                    .map(|across| left.wrapping_add(across) < g.input.columns),
            };
            let y = &mut y[column * maps..][..M * maps];
            for vector in 0..maps.div_ceil(S::LANES) {
                let map = opaque(vector_start(vector, maps, S::LANES));
                let bias = kernels.biases.map_or(
                    simd.zero(),
                    #[inline(always)]
                    |biases| simd.load(&biases[map..]),
                );
                // SAFETY: `x` is a whole sample, and the tile's rows are within it. By the assertions, only the outer
                // half of a window can be beside it. Each tap has `tap_len` weights, and the vector ends by `maps`.
                let sums = unsafe { tile.sums::<S, M, WIDTH, STRIDE>(simd, map, bias) };
                let sums = simd.limit(sums, kernels.clamp);
                let mut to = map.wrapping_sub(maps);
                unrolled!(m in M => {
                    to = opaque(to.wrapping_add(maps));
                    // SAFETY: `y` has `M` pixels, and the vector ends within its pixel.
                    simd.store(sums[m][0], unsafe { y.get_unchecked_mut(to..to + S::LANES) });
                });
            }
        }
        (sample, row) = if row + 1 < g.output.rows { (sample, row + 1) } else { (sample + 1, 0) };
    }
}

/// Neighbouring windows, without their rows of padding.
struct Tile {
    /// Where the first window's corner is, or would be, and its first weight.
    x: *const f32,
    weights: *const f32,
    rows: usize,
    /// To the cell below and to the one on the right, and to the next weight.
    steps: [usize; 2],
    next_tap: isize,
    /// For its first two columns and its last two.
    is_inside: [bool; 4],
}

impl Tile {
    /// The sums of the vector from `map` on.
    ///
    /// # Safety
    /// That vector must be readable in each of its taps, and in each of its cells but for those that are not inside.
    #[inline(always)]
    unsafe fn sums<S: Simd, const M: usize, const WIDTH: usize, const STRIDE: usize>(
        &self,
        simd: S,
        map: usize,
        bias: S::Vector,
    ) -> [[S::Vector; 1]; M] {
        let columns = const { (M - 1) * STRIDE + WIDTH };
        let mut sums = [[bias]; M];
        let mut line = self.x.wrapping_add(map);
        let mut tap = self.weights.wrapping_add(map);
        for _ in 0..self.rows {
            let mut weights = [bias; WIDTH];
            unrolled!(across in WIDTH => {
                // SAFETY: by this function's contract.
                weights[across] = simd.load(unsafe { core::slice::from_raw_parts(tap, S::LANES) });
                tap = tap.wrapping_offset(self.next_tap);
            });
            let mut cell = line.wrapping_sub(self.steps[1]);
            unrolled!(column in (M - 1) * STRIDE + WIDTH => {
                cell = cell.wrapping_add(self.steps[1]);
                let from = match (column, columns - 1 - column) {
                    (outer, _) if outer < WIDTH / 2 => select_unpredictable(self.is_inside[outer], cell, ZEROS.as_ptr()),
                    (_, outer) if outer < WIDTH / 2 => select_unpredictable(self.is_inside[3 - outer], cell, ZEROS.as_ptr()),
                    _ => cell,
                };
                // SAFETY: likewise.
                let values = simd.load(unsafe { core::slice::from_raw_parts(from, S::LANES) });
                unrolled!(across in WIDTH => {
                    let start = column.wrapping_sub(across);
                    if let (0, Some([sum])) = (start % STRIDE, sums.get_mut(start / STRIDE)) {
                        *sum = simd.mul_add(values, weights[across], *sum);
                    }
                });
            }; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18);
            line = line.wrapping_add(self.steps[0]);
        }
        sums
    }
}
