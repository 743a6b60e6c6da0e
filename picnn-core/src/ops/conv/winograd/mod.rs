//! A 3x3 convolution by Winograd's method: 16 multiplications for a 2x2 block of outputs, or 36 for a 4x4
//! block, where a direct convolution takes 36 and 144.
//!
//! Each block of the input is turned into as many cells, each cell meets its own matrix of weights, and the
//! sums are turned into the block of outputs. A fused pool's windows lie within the blocks.

mod backward;
mod forward;
mod pack;
mod rules;

use pack::{pack, pack_both, panels_len};
use rules::{Block, Rules, transform};

use crate::kernels::float::band::Band;
use crate::kernels::float::grid::Grid;
use crate::kernels::float::product::{Plain, Product, Repeat, tile_rows};
use crate::kernels::float::reduction::Line;
use crate::kernels::simd::{Simd, dispatch_wide};
use crate::kernels::strided::{Loop, Strided};
use crate::kernels::{Geometry, larger};
use crate::ops::KernelPlan;
use crate::ops::estimate::{self, Estimate};
use crate::{Job, Shape};

/// The blocks in a band: enough to be worth reading the weights for, and few enough to stay in the cache.
const BAND: usize = 32;

/// The window that moves from block to block, `side` outputs at a time. It pads so that the last block is
/// whole, and always a little, since the copy has room for vectors that overhang.
const fn blocks(g: &Geometry, side: usize, samples: usize) -> Geometry {
    let rows = g.output.rows * g.fused_pool;
    let columns = g.output.columns * g.fused_pool;
    let mut padding = g.padding;
    padding[0][1] += rows.next_multiple_of(side) - rows;
    padding[1][1] += columns.next_multiple_of(side) - columns + !g.is_padded() as usize;
    let output = Shape::new(rows.div_ceil(side), columns.div_ceil(side), g.output.channels);
    Geometry { size: [side + 2; 2], stride: [side; 2], padding, ..Geometry::pointwise(g.input, output) }
        .with_band(BAND.div_ceil(output.columns), samples)
}

/// How transformed blocks lie: block, cell, channel.
#[derive(Clone, Copy)]
struct Cells {
    channels: usize,
    /// From a cell to the next.
    room: usize,
    /// From a block to the next. One more cache line keeps blocks out of one another's cache sets.
    block: usize,
}

impl Cells {
    const fn new(channels: usize, cells: usize, lanes: usize) -> Self {
        let room = channels.next_multiple_of(lanes);
        Self { channels, room, block: room.saturating_mul(cells).saturating_add(16) }
    }

    #[inline(always)]
    fn grid<const IN: usize>(self) -> Grid<IN> {
        Grid::new([IN * self.room, self.room])
    }
}

pub(super) const fn estimate(g: &Geometry, side: usize, job: Job) -> Option<Estimate> {
    let fits = matches!((g.size, g.stride), ([3, 3], [1, 1])) && g.is_plain() && g.output.size() > 0;
    if !fits || job.lanes == 1 || 2 * g.input.channels < job.lanes {
        return None;
    }
    let blocks = blocks(g, side, job.samples);
    let lanes = job.lanes as f32;
    let cells = blocks.taps() as f32;
    let [inputs, maps] = [g.input.channels, g.output.channels];
    let in_band = blocks.band * blocks.output.columns;
    let bands = (blocks.output.rows * job.samples) as f32 / blocks.band as f32;
    let rows = bands * in_band.next_multiple_of(tile_rows(in_band)) as f32;
    let count = bands * in_band as f32;
    let vectors = [inputs.div_ceil(job.lanes) as f32, maps.div_ceil(job.lanes) as f32];
    let transforms =
        [count * cells * (side + 2) as f32 * vectors[0], count * cells * (side + 2) as f32 * vectors[1]];
    let weights = cells * inputs as f32 * vectors[1];
    // Weights that no cache holds come from further away for each band.
    let fetching = if weights * lanes > 131_072.0 { 6.0 * weights * bands } else { 0.0 };
    let packing = if job.training { 10.0 * weights } else { 0.0 };
    let forward = cells * rows * estimate::of_row(inputs, maps, job.lanes);
    let backward = cells * rows * estimate::of_row(maps, inputs, job.lanes);
    Some(Estimate {
        forward: forward + transforms[0] + transforms[1] + fetching + packing,
        weights: backward + transforms[0] + transforms[1] + fetching + 10.0 * weights,
        inputs: backward + 1.5 * transforms[0] + fetching + packing,
    })
}

/// Without `backward`, the gradients are computed directly.
pub(super) const fn plan(direct: KernelPlan, side: usize, job: Job, backward: bool) -> KernelPlan {
    let g = &direct.geometry;
    let blocks = blocks(&direct.geometry, side, job.samples);
    let lanes = job.lanes;
    let inputs = Cells::new(g.input.channels, blocks.taps(), lanes);
    let maps = Cells::new(g.output.channels, blocks.taps(), lanes);
    let transformed = (blocks.band * blocks.output.columns).saturating_mul(inputs.block + maps.block);
    let forward_scratch = blocks.padded_len(lanes).saturating_add(transformed);
    let by_map = panels_len(blocks.taps(), inputs, maps);
    let by_input = panels_len(blocks.taps(), maps, inputs);
    let backward_scratch = forward_scratch.saturating_add(blocks.padded_len(lanes)).saturating_add(by_input);
    let kernel = KernelPlan {
        packed: by_map.saturating_add(if backward { by_input } else { 0 }),
        forward_scratch: larger(forward_scratch, direct.forward_scratch),
        backward_scratch: larger(if backward { backward_scratch } else { 0 }, direct.backward_scratch),
        ..direct
    };
    if side == 2 { with_kernels::<2, 4>(kernel, backward) } else { with_kernels::<4, 6>(kernel, backward) }
}

const fn with_kernels<const OUT: usize, const IN: usize>(kernel: KernelPlan, backward: bool) -> KernelPlan
where
    Block<OUT, IN>: Rules<OUT, IN>,
{
    let algorithm = Some(if OUT == 2 { super::Algorithm::Winograd2 } else { super::Algorithm::Winograd4 });
    let kernel = KernelPlan {
        algorithm,
        pack: Some(pack::<OUT, IN>),
        forward: Some(forward::forward::<OUT, IN>),
        ..kernel
    };
    match backward {
        true => KernelPlan {
            pack: Some(pack_both::<OUT, IN>),
            backward: Some(backward::backward::<OUT, IN>),
            ..kernel
        },
        false => kernel,
    }
}

/// For each cell, multiplies `count` blocks by that cell's matrix in `panels`.
fn weigh(
    lanes: usize,
    [cells, count]: [usize; 2],
    panels: &[f32],
    from: (Cells, &[f32]),
    to: (Cells, &mut [f32]),
) {
    let ((from, values), (to, sums), len) = (from, to, (from.0.channels + 1) * lanes);
    let product = Product {
        scalars: values,
        rows: Strided::line(Loop::new(count, from.block, to.block)),
        group: [0],
        vectors: panels,
        columns: to.room,
        depth: Line { count: from.channels, step: lanes },
        repeat: Repeat(cells, [from.room, len, to.room]),
    };
    dispatch_wide!(lanes, simd => product.run_whole(simd, cells * len, Plain { values: sums, adds: false }));
}

/// Calls `visit` for each vector of each of a band's blocks, with its place in the padded input and in `cells`.
#[inline(always)]
fn each_input<S: Simd>(_: S, band: &Band, cells: Cells, mut visit: impl FnMut(usize, usize)) {
    let blocks = band.pixels();
    let mut cursor = blocks.cursor();
    let mut corner = 0;
    let mut block = 0;
    let mut channel = 0;
    // One flat loop: given a short inner one, the compiler sets up a pointer for each cell of each block.
    for _ in 0..blocks.count() * cells.room / S::LANES {
        if channel == 0 {
            corner = cursor.step()[0];
        }
        visit(corner + channel, block + channel);
        (block, channel) = if channel + S::LANES < cells.room {
            (block, channel + S::LANES)
        } else {
            (block + cells.block, 0)
        };
    }
}

fn transform_inputs<const OUT: usize, const IN: usize>(
    lanes: usize,
    band: &Band,
    x: &[f32],
    (cells, inputs): (Cells, &mut [f32]),
) where
    Block<OUT, IN>: Rules<OUT, IN>,
{
    let window = Grid::new(band.geometry.tap_steps());
    dispatch_wide!(lanes, simd => each_input(simd, band, cells, #[inline(always)] |from, to| {
        cells.grid().put::<_, false>(simd, inputs, to, transform!(simd, window.load(simd, x, from), Block::<OUT, IN>::input));
    }));
}

/// A vector of maps in one block of the output.
struct Spot {
    /// Where its first stored pixel is, from the band's start, and where it is among the cells.
    pixel: usize,
    cell: usize,
    map: usize,
    width: usize,
    /// The rows and columns of stored pixels from there to the edges.
    room: [usize; 2],
}

/// Where a row of blocks starts in the output. Rows are counted through the samples.
fn start_of_row(g: &Geometry, blocks: &Geometry, row: usize) -> usize {
    let height = blocks.output.rows;
    row / height * g.output.size() + row % height * (blocks.stride[0] / g.fused_pool) * g.row_len()
}

#[inline(always)]
fn each_output<S: Simd>(_: S, g: &Geometry, band: &Band, cells: Cells, mut visit: impl FnMut(Spot)) {
    let blocks = band.geometry;
    let maps = cells.channels;
    let side = blocks.stride[0] / g.fused_pool;
    let mut row = band.rows().start % blocks.output.rows;
    let mut line = 0;
    let mut block = 0;
    for _ in band.rows() {
        let below = g.output.rows - row * side;
        let mut column = 0;
        let mut map = 0;
        // One flat loop, as for the inputs.
        while column < g.output.columns {
            let width = (maps - map).min(S::LANES);
            let room = [below, g.output.columns - column];
            visit(Spot { pixel: line + column * maps, cell: block + map, map, width, room });
            (column, block, map) = if map + S::LANES < maps {
                (column, block, map + S::LANES)
            } else {
                (column + side, block + cells.block, 0)
            };
        }
        line += below.min(side) * g.row_len();
        row = if below > side { row + 1 } else { 0 };
    }
}
