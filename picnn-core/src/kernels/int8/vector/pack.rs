//! Lays a record's weights out in panels. A panel has its lanes' biases, their multipliers, their shifts, and then
//! each word of their kernels. Each panel's rounding and the places of a band's windows follow, and the last words are the sizes of a group and of a band.

use core::ops::Range;

use bytemuck::{cast, cast_slice, cast_slice_mut};

use super::dot::{Dot, Set, with_dot};
use super::factor::Rounding;
use super::layout::{Layout, Mode, split};
use crate::MAX_LANES;
use crate::kernels::Geometry;
use crate::kernels::float::interleave::interleave;
use crate::kernels::int8::Head;
use crate::kernels::int8::conv::{self, PREFIX};

pub fn pack(lanes: usize, g: &Geometry, mode: Mode, (head, body): (Head, &[i32]), packed: &mut [f32]) {
    fn with<D: Dot>(dot: D, g: &Geometry, mode: Mode, (head, body): (Head, &[i32]), packed: &mut [u32]) {
        let layout = Layout::best(g, mode, D::FORM);
        packed.fill(0);
        if let Some(last) = packed.last_chunk_mut() {
            *last = [layout.pixels as u32, layout.band as u32];
        }
        let [panels, roundings, starts, targets, taps] =
            split(packed, layout.packed(), <[u32]>::split_at_mut);
        for (first, vectors) in layout.panels() {
            let lanes = first..first + vectors * D::LANES;
            let panel = &mut cast_slice_mut(panels)[first * layout.lane_bytes()..]
                [..lanes.len() * layout.lane_bytes()];
            roundings[first / D::LANES] = write(dot, &layout, lanes, (head, body), panel) as u32;
        }
        list_places(&layout, starts, targets, taps);
    }
    with_dot!(lanes, dot => with(dot, g, mode, (head, body), cast_slice_mut(packed)), else ());
}

/// Lists a band's windows, those of a fused pool together, and a kernel's words.
fn list_places(layout: &Layout, starts: &mut [u32], targets: &mut [u32], taps: &mut [u32]) {
    let g = layout.g;
    let size = layout.value_bytes();
    // The bytes to the next window and to the next tap, each down and across.
    let moves = g.moves().map(|values| values * size);
    let (across, steps, last) = match layout.mode {
        Mode::Depthwise => (g.size[1], g.tap_steps().map(|values| values * size), g.taps() - 1),
        _ => (layout.kernel[1], [g.pitch() * size, 4], usize::MAX),
    };
    for (word, tap) in taps.iter_mut().enumerate() {
        // A depthwise kernel's odd tap is paired with itself.
        let word = word.min(last);
        *tap = (word / across * steps[0] + word % across * steps[1]) as u32;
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

/// Writes the panel of these `lanes`, and returns the rounding that suits them all.
fn write<D: Dot>(
    dot: D,
    layout: &Layout,
    lanes: Range<usize>,
    (head, body): (Head, &[i32]),
    panel: &mut [i8],
) -> Rounding {
    let maps = layout.g.output.channels;
    let (prefixes, kernels) = panel.split_at_mut(4 * PREFIX * lanes.len());
    let has_whole_words = layout.mode != Mode::Depthwise
        && layout.pixels == 1
        && (layout.g.size[1] * layout.g.input.channels).is_multiple_of(4);
    if has_whole_words {
        transpose_words(dot, layout, body, lanes.clone(), kernels);
    }
    let mut rounding = Rounding::Relu;
    for lane in 0..lanes.len() {
        let output = lanes.start + if layout.mode == Mode::Depthwise { D::channel(lane) } else { lane };
        if output >= layout.pixels * maps {
            continue;
        }
        let prefix = match layout.mode {
            Mode::Depthwise => write_taps::<D>(layout, body, output % maps, [lane, lanes.len()], kernels),
            _ if has_whole_words => prefix_of::<D>(layout.g, body, output),
            _ => {
                write_words::<D>(layout, body, [output / maps, output % maps], [lane, lanes.len()], kernels);
                prefix_of::<D>(layout.g, body, output % maps)
            }
        };
        rounding = rounding.max(Rounding::of(prefix[1], prefix[2], head.sum_zero));
        cast_slice_mut(prefixes)[lane..]
            .iter_mut()
            .step_by(lanes.len())
            .zip(prefix)
            .for_each(|(to, word)| *to = word);
    }
    if D::HALVED && layout.mode != Mode::Depthwise {
        for pairs in kernels.as_chunks_mut::<2>().0.as_chunks_mut::<8>().0 {
            *pairs = [0, 2, 4, 6, 1, 3, 5, 7].map(|pair| pairs[pair]);
        }
    }
    rounding
}

/// The rows of a map's kernel.
fn rows_of<'a>(g: &Geometry, body: &'a [i32], map: usize) -> impl Iterator<Item = &'a [i8]> {
    let words = &body[map * conv::map_len(g)..][PREFIX..conv::map_len(g)];
    words.chunks_exact(conv::row_words(g)).map(|row| &cast_slice(row)[..g.size[1] * g.input.channels])
}

/// A map's bias and its factor.
fn prefix_of<D: Dot>(g: &Geometry, body: &[i32], map: usize) -> [i32; PREFIX] {
    let words = &body[map * conv::map_len(g)..];
    let sum = || rows_of(g, body, map).flatten().fold(0_i32, |sum, &weight| sum.wrapping_add(weight.into()));
    // Staging adds 128 to inputs that must be unsigned.
    let offset = if D::UNSIGNED { sum().wrapping_mul(128) } else { 0 };
    [words[0].wrapping_sub(offset), words[1], words[2]]
}

/// Does what [`write_words`] would for all of a panel's `maps`, with vectors. Their kernels' rows are whole words.
fn transpose_words<D: Dot>(dot: D, layout: &Layout, body: &[i32], maps: Range<usize>, kernels: &mut [i8]) {
    /// The words of each kernel that are transposed at once.
    const BLOCK: usize = 64;
    let map_len = conv::map_len(layout.g);
    let size = layout.word_bytes();
    let pitch = maps.len() * size;
    // What one of the record's words becomes, in all the lanes.
    let rows = pitch * 4 / D::FORM.depth;
    let mut block = [0.0; BLOCK * MAX_LANES];
    for (start, kernels) in (PREFIX..map_len).step_by(BLOCK).zip(kernels.chunks_mut(BLOCK * rows)) {
        let len = BLOCK.min(map_len - start);
        let block = &mut block[..len * D::LANES];
        for first in maps.clone().step_by(D::LANES) {
            let line = |lane: usize| match first + lane {
                map if map < layout.g.output.channels => cast_slice(&body[map * map_len + start..][..len]),
                _ => &[][..],
            };
            interleave(D::LANES, &core::array::from_fn(line), block);
            let vectors = cast_slice(block).chunks_exact(4 * D::LANES);
            dot.enter(
                #[inline(always)]
                || {
                    for (words, rows) in vectors.zip(kernels.chunks_exact_mut(rows)) {
                        put_vector(dot, words, [size, pitch], &mut rows[(first - maps.start) * size..]);
                    }
                },
            );
        }
    }
}

/// Writes a word for each lane, as packed words of this `size`. Where it makes two, they are `pitch` apart.
#[inline(always)]
fn put_vector<D: Dot>(dot: D, words: &[i8], [size, pitch]: [usize; 2], to: &mut [i8]) {
    let set = dot.set();
    let (first, second) = to.split_at_mut(pitch.min(to.len()));
    match (size, D::FORM.depth) {
        (_, 4) => set.store(set.load(words), first),
        (4, _) => {
            let words = set.load(words);
            set.store(words << 24 >> 24 & 0xffff | words << 16 >> 24 << 16, first);
            set.store(words << 8 >> 24 & 0xffff | words >> 24 << 16, second);
        }
        _ => {
            let words = &words.as_chunks::<2>().0.as_chunks::<2>().0[..D::LANES];
            for (half, to) in [first, second].into_iter().enumerate() {
                let pairs = &mut to.as_chunks_mut().0[..D::LANES];
                pairs.iter_mut().zip(words).for_each(|(pair, word)| *pair = word[half]);
            }
        }
    }
}

/// Writes one lane of a convolution's panel: a `map`'s kernel, moved over to a group's `pixel`.
fn write_words<D: Dot>(
    layout: &Layout,
    body: &[i32],
    [pixel, map]: [usize; 2],
    [lane, lanes]: [usize; 2],
    kernels: &mut [i8],
) {
    let g = layout.g;
    let size = layout.word_bytes();
    let depth = D::FORM.depth;
    let mut places = kernels[lane * size..].chunks_mut(lanes * size);
    for row in rows_of(g, body, map) {
        for (word, to) in (0..layout.kernel[1]).zip(&mut places) {
            // Places before the row wrap around, and so are outside it as those after it are.
            let at = (word * depth).wrapping_sub(pixel * g.fused_pool * g.moves()[1]);
            let values: [i8; 4] = match row.get(at..).and_then(<[i8]>::first_chunk) {
                Some(&values) => values,
                None => core::array::from_fn(|value| row.get(at.wrapping_add(value)).copied().unwrap_or(0)),
            };
            match (size, depth) {
                (4, 4) => to[..4].copy_from_slice(&values),
                (4, _) => {
                    to[..4].copy_from_slice(&cast::<[i16; 2], [i8; 4]>([values[0].into(), values[1].into()]))
                }
                _ => to[..2].copy_from_slice(&values[..2]),
            }
        }
    }
}

/// The same for a depthwise layer, two taps at a time.
fn write_taps<D: Dot>(
    layout: &Layout,
    body: &[i32],
    map: usize,
    [lane, lanes]: [usize; 2],
    kernels: &mut [i8],
) -> [i32; PREFIX] {
    let maps = layout.g.input.channels;
    let weights = cast_slice::<_, i8>(&body[PREFIX * maps..]);
    let weight = |tap: usize| if tap < layout.g.taps() { weights[tap * maps + map] } else { 0 };
    for (pair, to) in kernels.chunks_exact_mut(4 * lanes).enumerate() {
        D::put_taps(lane, [weight(2 * pair), weight(2 * pair + 1)], to);
    }
    core::array::from_fn(|part| body[part * maps + map])
}
