//! The kernels, transformed into cells and laid out for vectors.

use super::Cells;
use super::rules::{Block, Rules, transform};
use crate::kernels::float::grid::Grid;
use crate::kernels::float::interleave::{interleave, lines_of};
use crate::kernels::simd::dispatch_wide;
use crate::ops::Node;

/// The weights that lead from one set of cells to another. A panel has a vector of the second's channels, and
/// in it the order is cell, the first's channel, lane. A spare vector keeps cells out of one another's cache sets.
pub(super) const fn panels_len(cells: usize, from: Cells, to: Cells) -> usize {
    cells.saturating_mul(from.channels + 1).saturating_mul(to.room)
}

/// Grows each kernel into its cells.
pub(super) fn pack<const OUT: usize, const IN: usize>(
    node: &Node,
    lanes: usize,
    learned: &[f32],
    packed: &mut [f32],
) where
    Block<OUT, IN>: Rules<OUT, IN>,
{
    let channels = node.input().channels;
    let kernels = &learned[..node.kernel.weights];
    let tap = channels * lanes;
    let cell = (channels + 1) * lanes;
    for (kernels, panel) in
        kernels.chunks(9 * tap).zip(packed.chunks_mut(IN * IN * cell)).filter(|_| lanes > 1)
    {
        let lines = lines_of(kernels, 9 * channels);
        for (index, interleaved) in panel.chunks_mut(cell).take(9).enumerate() {
            interleave(
                lanes,
                &lines.map(|line| line.get(index * channels..).unwrap_or_default()),
                &mut interleaved[..tap],
            );
        }
        dispatch_wide!(lanes, simd => for at in (0..tap).step_by(lanes) {
            let cells = transform!(simd, Grid::new([3 * cell, cell]).load(simd, panel, at), Block::<OUT, IN>::kernel);
            Grid::new([IN * cell, cell]).put::<_, false>(simd, panel, at, cells);
        });
    }
}

/// The panels that lead back from the maps to the inputs follow the others.
pub(super) fn pack_both<const OUT: usize, const IN: usize>(
    node: &Node,
    lanes: usize,
    learned: &[f32],
    packed: &mut [f32],
) where
    Block<OUT, IN>: Rules<OUT, IN>,
{
    pack::<OUT, IN>(node, lanes, learned, packed);
    let [inputs, maps] =
        [node.input(), node.output()].map(|shape| Cells::new(shape.channels, IN * IN, lanes));
    let channels = inputs.channels;
    let cell = (maps.channels + 1) * lanes;
    let panels = packed[panels_len(IN * IN, inputs, maps)..].chunks_mut(IN * IN * cell);
    for (channel, panel) in (0..channels).step_by(lanes).zip(panels).filter(|_| lanes > 1) {
        dispatch_wide!(lanes, simd => for (map, kernel) in learned.chunks(9 * channels).take(maps.channels).enumerate() {
            let mut taps = [[simd.zero(); 3]; 3];
            for tap in 0..9 {
                taps[tap / 3][tap % 3] = simd.get(kernel, tap * channels + channel, channels - channel);
            }
            let cells = transform!(simd, taps, Block::<OUT, IN>::kernel);
            Grid::new([IN * cell, cell]).put::<_, false>(simd, panel, map * lanes, cells);
        });
    }
}
