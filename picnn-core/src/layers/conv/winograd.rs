//! A 3x3 convolution by Winograd's F(2x2, 3x3): 16 multiplications for each 2x2 block of outputs, not 36.
//!
//! Each 4x4 block of the input is turned into 16 values, each of those meets its own matrix of weights,
//! and the 16 sums are turned into the block of outputs. That block is also a merged pool's window.

use super::forward::{Outputs, interleave};
use crate::layers::band::{Band, Padder};
use crate::layers::{Forward, Geometry, Pass, Recipe};
use crate::simd::patch::Patch;
use crate::simd::tile::{Product, Sink};
use crate::simd::walk::{Axis, Walk};
use crate::simd::{Simd, dispatch};
use crate::{Job, Shape, Step};

/// The blocks in a band: enough to be worth reading the weights for, and few enough to stay in the cache.
const BAND: usize = 24;

/// Whether there are enough maps for the saved multiplications to outweigh the transforms.
pub(super) const fn pays(g: &Geometry, job: Job) -> bool {
    let (inputs, maps) = (g.input.channels, g.output.channels);
    matches!((g.size, g.stride), ([3, 3], [1, 1]))
        && g.is_plain()
        && job.lanes > 1
        && inputs >= 8
        && inputs >= job.lanes * 3 / 4
        && maps >= 8
        && blocks(g, job.samples).output.pixels().saturating_mul(job.samples) >= 4
        && g.output.rows * g.fold > 1
        && g.output.columns * g.fold > 1
}

/// The 4x4 window that moves from block to block. Odd outputs make it pad a little more.
const fn blocks(g: &Geometry, samples: usize) -> Geometry {
    let (rows, columns, mut padding) = (g.output.rows * g.fold, g.output.columns * g.fold, g.padding);
    padding[0][1] += rows % 2;
    padding[1][1] += columns % 2;
    let output = Shape::new(rows.div_ceil(2), columns.div_ceil(2), g.output.channels);
    let blocks = Geometry { size: [4, 4], stride: [2, 2], padding, ..Geometry::pointwise(g.input, output) };
    blocks.with_band(if columns == 0 { 1 } else { BAND.div_ceil(output.columns) }, samples)
}

/// The room for a block's 16 values of each channel. One more cache line keeps blocks out of one
/// another's cache sets.
const fn block_len(channels: usize, lanes: usize) -> usize {
    channels.next_multiple_of(lanes).saturating_add(1).saturating_mul(16)
}

pub(super) const fn recipe(direct: Recipe, job: Job, training: bool) -> Recipe {
    let (g, blocks) = (&direct.geometry, blocks(&direct.geometry, job.samples));
    let each = block_len(g.input.channels, job.lanes).saturating_add(block_len(g.output.channels, job.lanes));
    let transformed = blocks.band.saturating_mul(blocks.output.columns).saturating_mul(each);
    Recipe {
        packed: (direct.packed / 9).saturating_mul(16),
        forward_scratch: blocks.padded_len(job.lanes).saturating_add(transformed),
        pack: Some(pack),
        forward: Some(if training && g.fold > 1 { forward::<true> } else { forward::<false> }),
        ..direct
    }
}

/// Applies `rule` to each row and then each column of a small matrix of vectors.
#[inline(always)]
fn both_ways<V: Copy, const IN: usize, const OUT: usize>(
    cells: [[V; IN]; IN],
    rule: impl Fn([V; IN]) -> [V; OUT],
) -> [[V; OUT]; OUT] {
    let (mut halfway, mut done) = ([[cells[0][0]; IN]; OUT], [[cells[0][0]; OUT]; OUT]);
    for row in 0..IN {
        let line = rule(cells[row]);
        for column in 0..OUT {
            halfway[column][row] = line[column];
        }
    }
    for column in 0..OUT {
        let line = rule(halfway[column]);
        for row in 0..OUT {
            done[row][column] = line[row];
        }
    }
    done
}

/// Lays the kernels out as a direct convolution's are, each grown from 3x3 to 4x4.
fn pack(step: &Step, lanes: usize, learned: &[f32], packed: &mut [f32]) {
    let tap = step.input().channels * lanes;
    for (kernels, panel) in learned[..step.recipe.weights].chunks(9 * tap).zip(packed.chunks_mut(16 * tap)) {
        interleave(kernels, lanes, &mut panel[..9 * tap]);
        dispatch!(lanes, simd => for at in (0..tap).step_by(lanes) {
            let (mut cells, half) = ([[simd.zero(); 3]; 3], simd.splat(0.5));
            for cell in 0..9 {
                cells[cell / 3][cell % 3] = simd.load(&panel[cell * tap + at..]);
            }
            let grown = both_ways(cells, #[inline(always)] |[a, b, c]| [a, (a + c + b) * half, (a + c - b) * half, c]);
            for cell in 0..16 {
                simd.store(grown[cell / 4][cell % 4], &mut panel[cell * tap + at..]);
            }
        });
    }
}

fn forward<const NOTE: bool>(Forward { pass, limits, y, memo, scratch, .. }: Forward) {
    let (g, blocks) = (pass.geometry(), blocks(pass.geometry(), pass.samples));
    let height = blocks.output.rows;
    let start = |row: usize| row / height * g.output.size() + row % height * (2 / g.fold) * g.row_len();
    pass.threads.share_unevenly(
        0..pass.samples * height,
        &start,
        [y, memo],
        scratch,
        &|rows, [y, memo], scratch| {
            let (padded, scratch) = scratch.split_at_mut(blocks.padded_len(pass.lanes));
            let (first, mut padder) = (start(rows.start), Padder::new(padded));
            for band in blocks.bands(rows) {
                let (at, x) = (start(band.rows().start) - first, padder.input(&band, pass.x));
                let outputs =
                    Outputs::<NOTE>::new(&pass, limits, &mut y[at..], memo.get_mut(at..).unwrap_or_default());
                dispatch!(pass.lanes, simd => convolve(simd, &pass, &band, x, outputs, scratch));
            }
        },
    );
}

#[inline(always)]
fn convolve<S: Simd, const NOTE: bool>(
    simd: S,
    pass: &Pass,
    band: &Band,
    x: &[f32],
    outputs: Outputs<NOTE>,
    scratch: &mut [f32],
) {
    let (channels, maps, count) =
        (band.geometry.input.channels, band.geometry.output.channels, band.pixels().count());
    let (input_len, sum_len) = (block_len(channels, S::LANES), block_len(maps, S::LANES));
    let (inputs, sums) = scratch.split_at_mut(count * input_len);
    transform_inputs(simd, band, x, inputs);
    for cell in 0..16 {
        let product = Product {
            scalars: &inputs[cell * channels.next_multiple_of(S::LANES)..],
            rows: Walk::line(Axis::new(count, input_len, sum_len)),
            group: [0],
            vectors: &pass.packed[cell * channels * S::LANES..],
            columns: maps.next_multiple_of(S::LANES),
            column_step: 16 * channels * S::LANES,
            depth: Walk::line(Axis::new(channels, 1, S::LANES)),
        };
        product.run::<S, true>(simd, ByCell(&mut sums[cell * S::LANES..]));
    }
    transform_sums(simd, pass.geometry(), band, &sums[..count * sum_len], outputs);
}

#[inline(always)]
fn transform_inputs<S: Simd>(simd: S, band: &Band, x: &[f32], inputs: &mut [f32]) {
    let (channels, pitch) = (band.geometry.input.channels, band.geometry.pitch());
    let room = channels.next_multiple_of(S::LANES);
    let from = Patch::<16>::new::<S>(core::array::from_fn(|cell| cell / 4 * pitch + cell % 4 * channels));
    let (to, blocks) = (Patch::<16>::new::<S>(core::array::from_fn(|cell| cell * room)), band.pixels());
    let (mut cursor, mut corner, mut block, mut channel) = (blocks.cursor(), [[0; 2]], 0, 0);
    // One flat loop: given a short inner one, the compiler sets up a pointer for each cell of each block.
    for _ in 0..blocks.count() * room / S::LANES {
        if channel == 0 {
            cursor.take(&mut corner);
        }
        let cells = square(from.load(simd, x, corner[0][0] + channel));
        let cells = both_ways(
            cells,
            #[inline(always)]
            |[a, b, c, d]| [a - c, b + c, c - b, b - d],
        );
        to.store(simd, inputs, block + channel, cells.as_flattened());
        (block, channel) = if channel + S::LANES < room {
            (block, channel + S::LANES)
        } else {
            (block + block_len(channels, S::LANES), 0)
        };
    }
}

/// Keeps the 16 cells of each vector of maps side by side, for [`transform_sums`].
struct ByCell<'a>(&'a mut [f32]);

impl Sink<1> for ByCell<'_> {
    #[inline(always)]
    fn finish<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        block: usize,
        map: usize,
        _: usize,
        [sums]: [[S::Vector; N]; 1],
    ) {
        let cells = &mut self.0[block + 16 * map..][..(16 * (N - 1) + 1) * S::LANES];
        for n in 0..N {
            simd.store(sums[n], &mut cells[16 * n * S::LANES..]);
        }
    }
}

#[inline(always)]
fn transform_sums<S: Simd, const NOTE: bool>(
    simd: S,
    g: &Geometry,
    band: &Band,
    sums: &[f32],
    mut outputs: Outputs<NOTE>,
) {
    let (Shape { rows: height, columns, channels: maps }, mut block, mut line) = (band.geometry.output, 0, 0);

    for row in band.rows() {
        let has_lower = g.fold == 1 && 2 * (row % height) + 1 < g.output.rows;
        for column in 0..columns {
            for map in (0..maps).step_by(S::LANES) {
                let (width, sums) = ((maps - map).min(S::LANES), &sums[block + 16 * map..][..16 * S::LANES]);
                let mut cells = [[simd.zero(); 4]; 4];
                for cell in 0..16 {
                    cells[cell / 4][cell % 4] = simd.load(&sums[cell * S::LANES..]);
                }
                // This cell counts once in each of the four outputs.
                cells[1][1] = cells[1][1] + simd.get(outputs.biases, map, width);
                let [[a, b], [c, d]] = both_ways(
                    cells,
                    #[inline(always)]
                    |[a, b, c, d]| [a + b + c, b - c - d],
                );
                if g.fold > 1 {
                    outputs.finish(simd, line + column * maps, map, width, [[a], [b], [c], [d]]);
                    continue;
                }
                let (has_right, below) = (2 * column + 1 < g.output.columns, g.row_len());
                for (exists, offset, sum) in [
                    (true, 0, a),
                    (has_right, maps, b),
                    (has_lower, below, c),
                    (has_lower && has_right, below + maps, d),
                ] {
                    if exists {
                        outputs.finish(simd, line + 2 * column * maps + offset, map, width, [[sum]]);
                    }
                }
            }
            block += block_len(maps, S::LANES);
        }
        line += if has_lower { 2 * g.row_len() } else { g.row_len() };
    }
}

#[inline(always)]
fn square<V: Copy>(cells: [V; 16]) -> [[V; 4]; 4] {
    let mut rows = [[cells[0]; 4]; 4];
    rows.as_flattened_mut().copy_from_slice(&cells);
    rows
}
