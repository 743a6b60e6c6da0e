//! Lays a record's weights out in panels. A panel has its lanes' biases, their multipliers, their shifts, and then
//! each word of their kernels. The places of a band's windows follow, and the last words are the sizes of a group and of a band.

use bytemuck::{cast, cast_slice, cast_slice_mut};

use super::dot::{Dot, with_dot};
use super::layout::{Layout, Mode, split};
use crate::kernels::Geometry;
use crate::kernels::int8::conv::{self, PREFIX};

pub fn pack(lanes: usize, g: &Geometry, mode: Mode, body: &[i32], packed: &mut [f32]) {
    fn with<D: Dot>(_: D, g: &Geometry, mode: Mode, body: &[i32], packed: &mut [u32]) {
        let layout = Layout::best(g, mode, D::FORM);
        packed.fill(0);
        if let Some(last) = packed.last_chunk_mut() {
            *last = [layout.pixels as u32, layout.band as u32];
        }
        let [panels, starts, targets, taps] = split(packed, layout.packed(), <[u32]>::split_at_mut);
        write(&layout, D::HALVED, if D::UNSIGNED { 128 } else { 0 }, body, cast_slice_mut(panels));
        list_places(&layout, starts, targets, taps);
    }
    with_dot!(lanes, dot => with(dot, g, mode, body, cast_slice_mut(packed)), else ());
}

/// Lists a band's windows, those of a fused pool together, and a kernel's words.
fn list_places(layout: &Layout, starts: &mut [u32], targets: &mut [u32], taps: &mut [u32]) {
    let g = layout.g;
    let size = layout.value_bytes();
    // The bytes to the next window and to the next tap, each down and across.
    let (moves, steps) = if layout.mode == Mode::Depthwise {
        let down = |rows: usize| rows / layout.interleave_step() * layout.interleaved_pitch();
        ([down(g.stride[0]), 4 * g.moves()[1]], [down(layout.form.depth), 4 * g.input.channels])
    } else {
        (g.moves().map(|values| values * size), [g.pitch() * size, 4])
    };
    for (word, tap) in taps.iter_mut().enumerate() {
        *tap = (word / layout.kernel[1] * steps[0] + word % layout.kernel[1] * steps[1]) as u32;
    }
    for (window, (start, target)) in starts.iter_mut().zip(targets).enumerate() {
        // The last group is repeated, to fill its tile.
        let group = (window / g.fused_pool.pow(2)).min(layout.band * layout.groups - 1);
        let quadrant = window % g.fused_pool.pow(2);
        let row = group / layout.groups;
        let column = group % layout.groups * layout.pixels;
        *start = ((g.fused_pool * row + quadrant / 2) * moves[0]
            + (g.fused_pool * column + quadrant % 2) * moves[1]) as u32;
        *target = (row * g.row_len() + column * g.output.channels) as u32;
    }
}

/// `offset` is what staging adds to each input.
fn write(layout: &Layout, halved: bool, offset: i32, body: &[i32], packed: &mut [i8]) {
    let maps = layout.g.output.channels;
    let size = layout.word_bytes();
    let depth = layout.form.depth;
    for (first, vectors) in layout.panels() {
        let lanes = vectors * layout.form.lanes;
        let (prefixes, kernels) = packed[first * layout.lane_bytes()..].split_at_mut(4 * PREFIX * lanes);
        for lane in 0..lanes.min(layout.pixels * maps - first) {
            let mut sum = 0_i32;
            let mut at = lane * size;
            let put = |values: [i8; 4]| {
                sum = sum.wrapping_add(values[..depth].iter().map(|&value| i32::from(value)).sum());
                match (size, depth) {
                    (4, 4) => kernels[at..][..4].copy_from_slice(&values),
                    (4, _) => kernels[at..][..4]
                        .copy_from_slice(&cast::<[i16; 2], [i8; 4]>([values[0].into(), values[1].into()])),
                    _ => kernels[at..][..2].copy_from_slice(&values[..2]),
                }
                at += lanes * size;
            };
            let pixel = (first + lane) / maps;
            let map = (first + lane) % maps;
            let mut prefix = match layout.mode {
                Mode::Depthwise => read_down(layout, body, map, put),
                _ => read_across(layout, body, pixel, map, put),
            };
            prefix[0] = prefix[0].wrapping_sub(offset.wrapping_mul(sum));
            cast_slice_mut(prefixes)[lane..]
                .iter_mut()
                .step_by(lanes)
                .zip(prefix)
                .for_each(|(to, word)| *to = word);
        }
        if halved && layout.mode != Mode::Depthwise {
            for pairs in
                kernels[..lanes * size * layout.words()].as_chunks_mut::<2>().0.as_chunks_mut::<8>().0
            {
                *pairs = [0, 2, 4, 6, 1, 3, 5, 7].map(|pair| pairs[pair]);
            }
        }
    }
}

/// Gives `put` the values of each word of a convolution's kernel, moved over to a group's `pixel`. Returns its prefix.
fn read_across(
    layout: &Layout,
    body: &[i32],
    pixel: usize,
    map: usize,
    mut put: impl FnMut([i8; 4]),
) -> [i32; PREFIX] {
    let g = layout.g;
    let words = &body[map * conv::map_len(layout.g)..][..conv::map_len(layout.g)];
    for row in words[PREFIX..].chunks_exact(conv::row_words(g)) {
        let row = &cast_slice::<_, i8>(row)[..g.size[1] * g.input.channels];
        for word in 0..layout.kernel[1] {
            // Places before the row wrap around, and so are outside it as those after it are.
            let at = (word * layout.form.depth).wrapping_sub(pixel * g.fused_pool * g.moves()[1]);
            put(match row.get(at..).and_then(<[i8]>::first_chunk) {
                Some(&values) => values,
                None => core::array::from_fn(|value| row.get(at.wrapping_add(value)).copied().unwrap_or(0)),
            });
        }
    }
    core::array::from_fn(|part| words[part])
}

/// The same for a depthwise kernel.
fn read_down(layout: &Layout, body: &[i32], map: usize, mut put: impl FnMut([i8; 4])) -> [i32; PREFIX] {
    let [rows, columns] = layout.g.size;
    let maps = layout.g.input.channels;
    let weights = cast_slice::<_, i8>(&body[PREFIX * maps..]);
    for top in (0..rows).step_by(layout.form.depth) {
        for column in 0..columns {
            let weight =
                |row: usize| if row < rows { weights[(row * columns + column) * maps + map] } else { 0 };
            put(core::array::from_fn(|down| weight(top + down)));
        }
    }
    core::array::from_fn(|part| body[part * maps + map])
}
