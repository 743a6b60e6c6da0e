//! The usual 3x3 kernel. Four neighbouring windows share the columns that they load.

use core::hint::select_unpredictable;

use super::Kernels;
use crate::kernels::Geometry;
use crate::kernels::float::band::Band;
use crate::kernels::float::grid::Grid;
use crate::kernels::simd::{MAX_LANES, Simd, aside, dispatch_wide, opaque, unrolled};

/// The windows in a tile.
const M: usize = 4;

pub(super) fn fits(g: &Geometry, lanes: usize) -> bool {
    let is_usual = g.size == [3, 3] && g.stride[1] <= 2 && g.is_plain() && matches!(g.padding[1], [..2, ..2]);
    MAX_LANES > 1 && lanes > 1 && is_usual && g.input.channels.is_multiple_of(lanes) && g.output.columns >= M
}

/// Overwrites `y`.
pub(super) fn convolve(lanes: usize, kernels: Kernels, band: &Band, x: &[f32], y: &mut [f32]) {
    match band.geometry.stride[1] {
        1 => dispatch_wide!(lanes, simd => rows::<_, 1>(simd, kernels, band, x, y)),
        _ => dispatch_wide!(lanes, simd => rows::<_, 2>(simd, kernels, band, x, y)),
    }
}

#[inline(always)]
fn rows<S: Simd, const STRIDE: usize>(simd: S, kernels: Kernels, band: &Band, x: &[f32], y: &mut [f32]) {
    let g = band.geometry;
    let maps = g.input.channels;
    let len = g.input.columns * g.input.channels;
    let top = g.padding[0][0];
    let mut sample = band.sample;
    let mut row = band.row;
    for y in y.chunks_exact_mut(g.row_len()) {
        // A row of padding is stood in for by one of the window's other rows, and weighs nothing.
        let mut lines = [x; 3];
        let mut is_real = [true; 3];
        unrolled!(i in 3 => {
            let read = (row * g.stride[0] + i).saturating_sub(top).min(g.input.rows - 1);
            lines[i] = &x[(sample * g.input.rows + read) * len..][..len];
            is_real[i] = read + top == row * g.stride[0] + i;
        });
        for map in (0..maps).step_by(S::LANES).map(opaque) {
            let (weights, bias) = weights(simd, kernels, [map, maps], is_real);
            let row = Row { lines, weights, bias, maps, map, second: (1 - g.padding[1][0]) * maps + map };
            match kernels.clamp {
                [low, f32::INFINITY] => row.run::<STRIDE>(
                    simd,
                    y,
                    #[inline(always)]
                    |sum| simd.max(simd.splat(low), sum),
                ),
                clamp => row.run::<STRIDE>(
                    simd,
                    y,
                    #[inline(always)]
                    |sum| simd.clamp(sum, clamp),
                ),
            }
        }
        (sample, row) = if row + 1 < g.output.rows { (sample, row + 1) } else { (sample + 1, 0) };
    }
}

/// One vector of maps' weights, column by column, and their biases.
#[inline(always)]
fn weights<S: Simd>(
    simd: S,
    kernels: Kernels,
    [map, maps]: [usize; 2],
    is_real: [bool; 3],
) -> ([[S::Vector; 3]; 3], S::Vector) {
    let mut weights = Grid::new([maps, 3 * maps]).load(simd, kernels.packed, map);
    let mut bias = simd.zero();
    match kernels.biases {
        Some(biases) => bias = simd.load(&biases[map..]),
        None => weights.as_flattened_mut().reverse(),
    }
    unrolled!(i in 3 => if !is_real[i] {
        aside();
        unrolled!(j in 3 => weights[j][i] = simd.zero());
    });
    (weights, bias)
}

/// One vector of each pixel of a row.
struct Row<'a, S: Simd> {
    lines: [&'a [f32]; 3],
    weights: [[S::Vector; 3]; 3],
    bias: S::Vector,
    maps: usize,
    /// Where the vector is in its pixel, and where the first window's second column is in each line.
    map: usize,
    second: usize,
}

impl<S: Simd> Row<'_, S> {
    /// A tile's first and last columns may be padding.
    #[inline(always)]
    #[expect(unsafe_code, reason = "one bounds check serves the whole row")]
    fn run<const STRIDE: usize>(&self, simd: S, y: &mut [f32], clamp: impl Fn(S::Vector) -> S::Vector) {
        let &Self { lines, weights, bias, maps, map, second } = self;
        let room = (lines[0].len().min(lines[1].len()).min(lines[2].len()) + 1).saturating_sub(S::LANES);
        let last_tile = y.len().strict_sub(M * maps);
        let last = const { (M - 1) * STRIDE + 2 };
        assert!(map + S::LANES <= maps && second + STRIDE * last_tile + (last - 2) * maps < room);
        for tile in 0..y.len().div_ceil(M * maps) {
            // The last tile moves back to end with the row.
            let to = opaque(last_tile.min(tile * M * maps));
            let mut sums = [bias; M];
            let mut at = opaque(second + STRIDE * to);
            let column = |at: usize| {
                // SAFETY: the inner columns were checked above, and `edge` checks the others.
                lines.map(|line| unsafe { line.get_unchecked(at..).get_unchecked(..S::LANES) })
            };
            // Padding is stood in for by its neighbour, and weighs nothing.
            let edge = |at: usize, neighbour: usize| {
                (column(select_unpredictable(at < room, at, neighbour)), f32::from(at < room))
            };
            let (values, share) = edge(at.wrapping_sub(maps), at);
            sums[0] = simd.mul_add(dot(simd, values, weights[0]), simd.splat(share), sums[0]);
            unrolled!(j in (M - 1) * STRIDE + 1 => {
                let values = column(at);
                unrolled!(m in M => if let Some(weights) = weights.get((j + 1).wrapping_sub(m * STRIDE)) {
                    unrolled!(i in 3 => sums[m] = simd.mul_add(simd.load(values[i]), weights[i], sums[m]));
                });
                at = opaque(at + maps);
            });
            let (values, share) = edge(at, at - maps);
            sums[M - 1] = simd.mul_add(dot(simd, values, weights[2]), simd.splat(share), sums[M - 1]);
            // SAFETY: no tile starts after the last, which ends with `y`.
            unrolled!(m in M => simd.store(clamp(sums[m]), unsafe { y.get_unchecked_mut(to + map + m * maps..).get_unchecked_mut(..S::LANES) }));
        }
    }
}

#[inline(always)]
fn dot<S: Simd>(simd: S, [a, b, c]: [&[f32]; 3], weights: [S::Vector; 3]) -> S::Vector {
    simd.mul_add(simd.load(c), weights[2], simd.mul_add(simd.load(b), weights[1], simd.load(a) * weights[0]))
}
