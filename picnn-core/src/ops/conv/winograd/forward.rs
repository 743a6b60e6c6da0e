//! The outputs, by Winograd's method.

use super::rules::{Block, Rules, transform};
use super::{Cells, Spot, blocks, each_output, start_of_row, transform_inputs, weigh};
use crate::kernels::Geometry;
use crate::kernels::float::band::Padder;
use crate::kernels::float::places::Places;
use crate::kernels::float::product::Sink;
use crate::kernels::simd::{Simd, dispatch_wide, unrolled};
use crate::ops::Forward;
use crate::ops::conv::forward::{Outputs, instead};

pub(super) fn forward<const OUT: usize, const IN: usize>(work: Forward)
where
    Block<OUT, IN>: Rules<OUT, IN>,
{
    if work.pass.lanes == 1 {
        return instead(work);
    }
    let Forward { pass, clamp, y, saved, scratch, .. } = work;
    let g = pass.geometry();
    let blocks = blocks(pass.geometry(), OUT, pass.samples);
    let lanes = pass.lanes;
    let [of_inputs, of_maps] = [g.input, g.output].map(|shape| Cells::new(shape.channels, IN * IN, lanes));
    let all = 0..pass.samples * blocks.output.rows;
    let start = |row| start_of_row(g, &blocks, row);
    pass.threads.share_unevenly(all, &start, [y, saved], scratch, &|rows, [y, saved], scratch| {
        let (padded, scratch) = scratch.split_at_mut(blocks.padded_len(lanes));
        let first = start(rows.start);
        let mut padder = Padder::new(padded);
        for band in blocks.bands(rows) {
            let count = band.pixels().count();
            let at = start(band.rows().start) - first;
            let (inputs, sums) = scratch.split_at_mut(count * of_inputs.block);
            transform_inputs::<OUT, IN>(lanes, &band, padder.input(&band, pass.x), (of_inputs, inputs));
            weigh(lanes, [IN * IN, count], pass.packed, (of_inputs, inputs), (of_maps, sums));
            let outputs = Outputs::new(&pass, clamp, &mut y[at..], saved.get_mut(at..).unwrap_or_default());
            dispatch_wide!(lanes, simd => {
                let mut outputs = outputs;
                each_output(simd, g, &band, of_maps, #[inline(always)] |spot| {
                    let block = transform!(simd, of_maps.grid().load(simd, sums, spot.cell), Block::<OUT, IN>::output);
                    finish(simd, g, spot, block, &mut outputs);
                })
            });
        }
    });
}

/// Hands over those of a block's outputs that lie within the maps.
#[inline(always)]
fn finish<S: Simd, const OUT: usize>(
    simd: S,
    g: &Geometry,
    Spot { pixel, map, width, room, .. }: Spot,
    mut block: [[S::Vector; OUT]; OUT],
    outputs: &mut Outputs,
) {
    let bias = simd.get(outputs.biases, map, width);
    for sum in block.as_flattened_mut() {
        *sum = *sum + bias;
    }
    let place = |row: usize, column: usize| pixel + row * g.row_len() + column * g.output.channels;
    if g.fused_pool > 1 {
        unrolled!(row in OUT / 2 => unrolled!(column in OUT / 2 => if row < room[0] && column < room[1] {
            let [upper, lower] = [block[2 * row], block[2 * row + 1]];
            let left = 2 * column;
            let window = [[upper[left]], [upper[left + 1]], [lower[left]], [lower[left + 1]]];
            Sink::<4>::finish(outputs, simd, Places::new([place(row, column); 4], [map, width]), window);
        }));
    } else {
        // What lies beyond an edge is stored first, and then overwritten by the last pixel within it.
        unrolled!(row in OUT => if row < room[0] {
            let mut places = [0; OUT];
            let mut sums = [[bias]; OUT];
            unrolled!(column in OUT => {
                places[OUT - 1 - column] = place(row, column.min(room[1] - 1));
                sums[OUT - 1 - column] = [block[row][column]];
            });
            Sink::<1>::finish(outputs, simd, Places::new(places, [map, width]), sums);
        });
    }
}
