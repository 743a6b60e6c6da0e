//! Both gradients, by the transposes of Winograd's transforms. They share the transformed `dy`.

use super::rules::{Block, Rules, transform};
use super::{
    Cells, Spot, blocks, each_input, each_output, panels_len, start_of_row, transform_inputs, weigh,
};
use crate::kernels::Geometry;
use crate::kernels::float::band::{Padder, Unpadder};
use crate::kernels::float::grid::Grid;
use crate::kernels::float::product::{Plain, Product, Repeat};
use crate::kernels::simd::{Simd, dispatch_wide, unrolled};
use crate::kernels::strided::{Loop, Strided};
use crate::ops::Backward;
use crate::ops::conv::argmax;
use crate::ops::weighted::{self, Piece};

pub(super) fn backward<const OUT: usize, const IN: usize>(work: Backward)
where
    Block<OUT, IN>: Rules<OUT, IN>,
{
    if work.pass.lanes == 1 {
        return crate::ops::conv::backward::backward(work);
    }
    let maps = work.pass.biases().len();
    weighted::backward(work, maps, piece::<OUT, IN>);
}

fn piece<const OUT: usize, const IN: usize>(
    Piece { pass, dy, saved, dx, adds, maps, gradient, scratch }: Piece,
) where
    Block<OUT, IN>: Rules<OUT, IN>,
{
    let g = pass.geometry();
    let blocks = blocks(pass.geometry(), OUT, pass.samples);
    let lanes = pass.lanes;
    let [of_inputs, of_maps] = [g.input, g.output].map(|shape| Cells::new(shape.channels, IN * IN, lanes));
    let (padded_x, scratch) = scratch.split_at_mut(blocks.padded_len(lanes));
    let (padded_dx, scratch) = scratch.split_at_mut(padded_x.len());
    // The weights' gradient, still as cells: cell, map, input channel.
    let per_cell = (maps.len() + 1) * of_inputs.room;
    let (grown, scratch) = scratch.split_at_mut(IN * IN * per_cell);
    let wants_dx = !dx.is_empty();
    let mut padder = Padder::new(padded_x);
    let mut unpadder = Unpadder::new(lanes, dx, adds, padded_dx);

    for (index, band) in blocks.bands(0..pass.samples * blocks.output.rows).enumerate() {
        let count = band.pixels().count();
        let at = start_of_row(g, &blocks, band.rows().start);
        let (inputs, gradients) = scratch.split_at_mut(count * of_inputs.block);
        let dy = &dy[at..];
        let saved = saved.get(at..).unwrap_or_default();
        dispatch_wide!(lanes, simd => each_output(simd, g, &band, of_maps, #[inline(always)] |spot| {
            let cells = transform!(simd, gather(simd, g, &spot, dy, saved), Block::<OUT, IN>::output_back);
            of_maps.grid().put::<_, false>(simd, gradients, spot.cell, cells);
        }));
        if !gradient.is_empty() {
            transform_inputs::<OUT, IN>(lanes, &band, padder.input(&band, pass.x), (of_inputs, inputs));
            let product = Product {
                scalars: &gradients[maps.start..],
                rows: Strided::line(Loop::new(maps.len(), 1, of_inputs.room)),
                group: [0],
                vectors: inputs,
                columns: of_inputs.room,
                depth: Strided::line(Loop::new(count, of_maps.block, of_inputs.block)),
                repeat: Repeat(IN * IN, [of_maps.room, of_inputs.room, per_cell]),
            };
            dispatch_wide!(lanes, simd => product.run_whole(simd, lanes, Plain { values: grown, adds: index > 0 }));
        }
        if wants_dx {
            let by_input = &pass.packed[panels_len(IN * IN, of_inputs, of_maps)..];
            weigh(lanes, [IN * IN, count], by_input, (of_maps, gradients), (of_inputs, inputs));
            let window = Grid::new(blocks.tap_steps());
            unpadder.add(&band, &mut |dx| {
                dispatch_wide!(lanes, simd => each_input(simd, &band, of_inputs, #[inline(always)] |to, from| {
                    let cells = of_inputs.grid().load(simd, inputs, from);
                    window.put::<_, true>(simd, dx, to, transform!(simd, cells, Block::<OUT, IN>::input_back));
                }))
            });
        }
    }
    unpadder.finish();

    let channels = of_inputs.channels;
    let cells = Grid::new([IN * per_cell, per_cell]);
    dispatch_wide!(lanes, simd => for (map, kernel) in gradient.chunks_mut(9 * channels).enumerate() {
        for channel in (0..channels).step_by(lanes) {
            let cells = cells.load(simd, grown, map * of_inputs.room + channel);
            let taps = transform!(simd, cells, Block::<OUT, IN>::kernel_back);
            for tap in 0..9 {
                simd.add_to(taps[tap / 3][tap % 3], kernel, tap * channels + channel, channels - channel);
            }
        }
    });
}

/// A block of `dy`. It is zero beyond the maps' edges, and where a fused pool took another window.
#[inline(always)]
fn gather<S: Simd, const OUT: usize>(
    simd: S,
    g: &Geometry,
    &Spot { pixel, map, width, room, .. }: &Spot,
    dy: &[f32],
    saved: &[f32],
) -> [[S::Vector; OUT]; OUT] {
    let mut block = [[simd.zero(); OUT]; OUT];
    let quadrants = g.quadrants();
    let place = |row: usize, column: usize| pixel + row * g.row_len() + column * g.output.channels + map;
    if g.fused_pool > 1 {
        unrolled!(row in OUT / 2 => unrolled!(column in OUT / 2 => if row < room[0] && column < room[1] {
            let dy = simd.get(dy, place(row, column), width);
            let taken = simd.get(saved, place(row, column), width);
            for n in 0..4 {
                block[2 * row + n / 2][2 * column + n % 2] = simd.if_equal(taken, argmax(quadrants[n]), dy);
            }
        }));
    } else {
        unrolled!(row in OUT => unrolled!(column in OUT => if row < room[0] && column < room[1] {
            block[row][column] = simd.get(dy, place(row, column), width);
        }));
    }
    block
}
