//! The usual kernels, three or five wide. A tile of neighbouring windows shares the columns that it loads.
#![expect(unsafe_code, reason = "one bounds check serves a whole tile")]

use core::hint::select_unpredictable;
use core::slice::{from_raw_parts, from_raw_parts_mut};

use super::Kernels;
use crate::kernels::Geometry;
use crate::kernels::float::band::Band;
use crate::kernels::float::product::vector_start;
use crate::kernels::simd::{MAX_LANES, Simd, dispatch_wide, opaque, unrolled};

/// The windows in the smallest tile.
const FEWEST: usize = 3;

/// Zeros, which also stand in for the padding at the sides, and then ones.
static STEP: [[f32; MAX_LANES]; 2] = [[0.0; _], [1.0; _]];

pub(super) fn fits(g: &Geometry, lanes: usize) -> bool {
    let is_usual = matches!(g.size[1], 3 | 5) && g.stride[1] <= 2 && g.dilation[1] == 1;
    let pads_little = g.padding[1].iter().all(|&cells| cells <= g.size[1] / 2);
    MAX_LANES > 1
        && lanes > 1
        && is_usual
        && pads_little
        && g.input.channels >= lanes
        && g.output.columns >= FEWEST
}

/// Calls `$kernel` for the band's width and stride, with the best of the listed counts of windows in a tile.
macro_rules! with_sizes {
    ($lanes:expr, $band:expr, [$($windows:literal),*], $kernel:ident $arguments:tt) => {{
        let g = $band.geometry;
        // A tile loads its weights and a few more columns, which costs about as much as two windows.
        let cost = |&windows: &usize| g.output.columns.div_ceil(windows) * (windows + 2);
        let windows = [$($windows),*].into_iter().filter(|&windows| windows <= g.output.columns).min_by_key(cost);
        match (windows, g.size[1], g.stride[1]) {
            $(
                (Some($windows), 3, 1) => dispatch_wide!($lanes, simd => $kernel::<_, $windows, 3, 1>(simd, $band, $arguments)),
                (Some($windows), 3, 2) => dispatch_wide!($lanes, simd => $kernel::<_, $windows, 3, 2>(simd, $band, $arguments)),
                (Some($windows), 5, 1) => dispatch_wide!($lanes, simd => $kernel::<_, $windows, 5, 1>(simd, $band, $arguments)),
                (Some($windows), 5, 2) => dispatch_wide!($lanes, simd => $kernel::<_, $windows, 5, 2>(simd, $band, $arguments)),
            )*
            _ => unreachable!("`fits` allows no other sizes"),
        }
    }};
}

/// Overwrites `y`. Between them, the tiles divide the widths that networks usually have.
pub(super) fn convolve(lanes: usize, kernels: Kernels, band: &Band, x: &[f32], y: &mut [f32]) {
    with_sizes!(lanes, band, [3, 6, 7, 8], outputs(kernels, x, y));
}

/// Adds to `gradients`, which are laid out as the packed weights are.
pub(super) fn weight_gradient(lanes: usize, band: &Band, x: &[f32], dy: &[f32], gradients: &mut [f32]) {
    with_sizes!(lanes, band, [3, 5, 7], of_weights(x, dy, gradients));
}

#[inline(always)]
fn outputs<S: Simd, const M: usize, const WIDTH: usize, const STRIDE: usize>(
    simd: S,
    band: &Band,
    (kernels, x, y): (Kernels, &[f32], &mut [f32]),
) {
    let g = band.geometry;
    let maps = g.input.channels;
    let tap_len = maps.next_multiple_of(S::LANES);
    let weights = kernels.packed[..g.taps() * tap_len].as_ptr();
    // Kernels that are turned are read from their last tap to their first.
    let (weights, next_tap) = match kernels.biases {
        Some(_) => (weights, tap_len as isize),
        None => (weights.wrapping_add((g.taps() - 1) * tap_len), -(tap_len as isize)),
    };
    each_tile::<S, M, WIDTH, STRIDE>(
        band,
        x,
        #[inline(always)]
        |tile| {
            let y = &mut y[tile.start..][..M * maps];
            for vector in 0..maps.div_ceil(S::LANES) {
                let map = opaque(vector_start(vector, maps, S::LANES));
                let bias =
                    if let Some(biases) = kernels.biases { simd.load(&biases[map..]) } else { simd.zero() };
                let mut sums = [[bias]; M];
                let mut tap =
                    weights.wrapping_add(map).wrapping_offset((tile.first_row * WIDTH) as isize * next_tap);
                for row in 0..tile.rows {
                    let mut weights = [bias; WIDTH];
                    unrolled!(across in WIDTH => {
                        // SAFETY: the tile's rows are the kernel's, and the vector ends within its tap.
                        weights[across] = simd.load(unsafe { from_raw_parts(tap, S::LANES) });
                        tap = tap.wrapping_offset(next_tap);
                    });
                    // SAFETY: the row is one of the tile's, and the vector ends by `maps`.
                    unsafe {
                        tile.each_cell(
                            simd,
                            row,
                            map,
                            #[inline(always)]
                            |window, across, values| {
                                sums[window][0] = simd.mul_add(values, weights[across], sums[window][0]);
                            },
                        );
                    }
                }
                let sums = simd.limit(sums, kernels.clamp);
                let mut to = map.wrapping_sub(maps);
                unrolled!(m in M => {
                    to = opaque(to.wrapping_add(maps));
                    // SAFETY: `y` has `M` pixels, and the vector ends within its pixel.
                    simd.store(sums[m][0], unsafe { y.get_unchecked_mut(to..to + S::LANES) });
                });
            }
        },
    );
}

#[inline(always)]
fn of_weights<S: Simd, const M: usize, const WIDTH: usize, const STRIDE: usize>(
    simd: S,
    band: &Band,
    (x, dy, gradients): (&[f32], &[f32], &mut [f32]),
) {
    let maps = band.geometry.input.channels;
    let tap_len = maps.next_multiple_of(S::LANES);
    let gradients = gradients[..band.geometry.taps() * tap_len].as_mut_ptr();
    each_tile::<S, M, WIDTH, STRIDE>(
        band,
        x,
        #[inline(always)]
        |tile| {
            let dy = &dy[tile.start..][..M * maps];
            for vector in 0..maps.div_ceil(S::LANES) {
                let map = opaque(vector_start(vector, maps, S::LANES));
                // What the last vector and the last tile overlap must not count twice.
                let is_new = simd.load(&STEP.as_flattened()[MAX_LANES - (vector * S::LANES - map)..]);
                let mut factors = [simd.zero(); M];
                unrolled!(m in M => {
                    // SAFETY: `dy` has `M` pixels, and the vector ends within its pixel.
                    let from = unsafe { dy.as_ptr().add(map + m * maps) };
                    let from = select_unpredictable(m < tile.repeated, STEP[0].as_ptr(), from);
                    // SAFETY: either has a vector.
                    factors[m] = simd.load(unsafe { from_raw_parts(from, S::LANES) });
                });
                for row in 0..tile.rows {
                    let mut sums = [simd.zero(); WIDTH];
                    // SAFETY: the row is one of the tile's, and the vector ends by `maps`.
                    unsafe {
                        tile.each_cell(
                            simd,
                            row,
                            map,
                            #[inline(always)]
                            |window, across, values| {
                                sums[across] = simd.mul_add(values, factors[window], sums[across]);
                            },
                        );
                    }
                    unrolled!(across in WIDTH => {
                        let at = ((tile.first_row + row) * WIDTH + across) * tap_len + map;
                        // SAFETY: the tile's rows are the kernel's, and the vector ends within its tap.
                        let tap = unsafe { from_raw_parts_mut(gradients.add(at), S::LANES) };
                        simd.store(simd.mul_add(sums[across], is_new, simd.load(tap)), tap);
                    });
                }
            }
        },
    );
}

/// `M` neighbouring windows, without their rows of padding.
struct Tile<const M: usize, const WIDTH: usize, const STRIDE: usize> {
    /// Where its outputs start in the band, and how many of its windows the tile before had too.
    start: usize,
    repeated: usize,
    /// The rows of the kernel that fall inside the input.
    first_row: usize,
    rows: usize,
    /// Where the first of those starts in the first window, or would.
    corner: *const f32,
    /// To the cell below, and to the one on the right.
    steps: [usize; 2],
    /// For its first two columns and its last two.
    is_inside: [bool; 4],
}

#[inline(always)]
fn each_tile<S: Simd, const M: usize, const WIDTH: usize, const STRIDE: usize>(
    band: &Band,
    x: &[f32],
    mut visit: impl FnMut(&Tile<M, WIDTH, STRIDE>),
) {
    let g = band.geometry;
    let maps = g.input.channels;
    let line = g.input.columns * maps;
    let gap = usize::from(g.dilation[0]);
    let last_tile = g.output.columns.strict_sub(M);
    let [before, after] = g.padding[1];
    // So only the outer half of a tile's first window and of its last can be beside the input.
    assert!(g.size[1] == WIDTH && before.max(after) <= WIDTH / 2);
    assert!((g.output.columns - 1) * STRIDE + WIDTH <= before + g.input.columns + after);
    assert!(maps >= S::LANES && g.output.channels == maps);

    let mut sample = band.sample;
    let mut row = band.row;
    for done in 0..band.samples * band.rows {
        // Places above the input and to its left wrap around, and so are outside as the others are.
        let top = (row * g.stride[0]).wrapping_sub(g.padding[0][0]);
        let is_inside = |down: &usize| top.wrapping_add(down * gap) < g.input.rows;
        let first_row = (0..g.size[0]).find(is_inside).unwrap_or(0);
        let rows = (first_row..g.size[0]).take_while(is_inside).count();
        let x = x[sample * g.input.size()..][..g.input.size()].as_ptr();
        let x = x.wrapping_add(top.wrapping_add(first_row * gap).wrapping_mul(line));
        for wanted in (0..g.output.columns).step_by(M) {
            // The last tile moves back to end with the row.
            let column = wanted.min(last_tile);
            let left = (column * STRIDE).wrapping_sub(before);
            let last = Tile::<M, WIDTH, STRIDE>::COLUMNS - 1;
            let is_inside = |across: usize| left.wrapping_add(across) < g.input.columns;
            visit(&Tile {
                start: done * g.row_len() + column * maps,
                repeated: wanted - column,
                first_row,
                rows,
                corner: x.wrapping_add(left.wrapping_mul(maps)),
                steps: [gap * line, maps],
                is_inside: [is_inside(0), is_inside(1), is_inside(last - 1), is_inside(last)],
            });
        }
        (sample, row) = if row + 1 < g.output.rows { (sample, row + 1) } else { (sample + 1, 0) };
    }
}

impl<const M: usize, const WIDTH: usize, const STRIDE: usize> Tile<M, WIDTH, STRIDE> {
    const COLUMNS: usize = (M - 1) * STRIDE + WIDTH;

    /// Loads the vector from `map` on of each cell in one of its rows, and gives it to `visit` once for each window
    /// that has the cell, with the cell's column in that window.
    ///
    /// # Safety
    /// `row` must be less than its `rows`, and the vector must end within a pixel.
    #[inline(always)]
    unsafe fn each_cell<S: Simd>(
        &self,
        simd: S,
        row: usize,
        map: usize,
        mut visit: impl FnMut(usize, usize, S::Vector),
    ) {
        let mut cell =
            self.corner.wrapping_add(opaque(row * self.steps[0] + map)).wrapping_sub(self.steps[1]);
        unrolled!(column in Self::COLUMNS => {
            cell = cell.wrapping_add(self.steps[1]);
            let from = match (column, Self::COLUMNS - 1 - column) {
                (outer, _) if outer < WIDTH / 2 => select_unpredictable(self.is_inside[outer], cell, STEP[0].as_ptr()),
                (_, outer) if outer < WIDTH / 2 => select_unpredictable(self.is_inside[3 - outer], cell, STEP[0].as_ptr()),
                _ => cell,
            };
            // SAFETY: by this function's contract and `each_tile`'s assertions, the cell is within its sample.
            let values = simd.load(unsafe { from_raw_parts(from, S::LANES) });
            unrolled!(across in WIDTH => {
                let start = column.wrapping_sub(across);
                if start.is_multiple_of(STRIDE) && start / STRIDE < M {
                    visit(start / STRIDE, across, values);
                }
            });
        }; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18);
    }
}
