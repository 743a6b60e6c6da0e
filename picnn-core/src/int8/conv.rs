//! int8 convolution and dense layers.
//!
//! The body has a run of words for each output map: its bias, with the input's zero folded in, its
//! factor, then its kernel with each row padded to whole words. For vectors, the runs of as many maps as
//! there are lanes are packed side by side into a panel.

use bytemuck::{cast_slice, cast_slice_mut};

use super::dot::{Dot, with_dot};
use super::record::{Head, Record};
use super::rescale;
use crate::layers::{Forward, Geometry, Pass, Recipe};
use crate::{Job, MAX_LANES, Step};

/// The words before a kernel.
pub(super) const PREFIX: usize = 1 + rescale::WORDS;

/// Patches this small are gathered on the stack, where they leave the arena's peak alone.
const ON_STACK: usize = 32;

/// The words in a row of a kernel.
pub(super) const fn row_words(g: &Geometry) -> usize {
    g.size[1].saturating_mul(g.input.channels).div_ceil(4)
}

pub(super) const fn map_len(g: &Geometry) -> usize {
    g.size[0].saturating_mul(row_words(g)).saturating_add(PREFIX)
}

pub(super) const fn body_len(g: &Geometry) -> usize {
    map_len(g).saturating_mul(g.output.channels)
}

/// The windows in a tile: two pooled pixels' worth where the registers allow.
const fn windows(lanes: usize) -> usize {
    if lanes == 1 || lanes == 8 { 4 } else { 8 }
}

pub(super) const fn with_memory(recipe: Recipe, job: Job, dense: bool) -> Recipe {
    let g = &recipe.geometry;
    let patches = (map_len(g) - PREFIX).saturating_mul(2 * if job.lanes == 1 { 4 } else { 8 });
    Recipe {
        forward_scratch: if dense || patches <= ON_STACK { 0 } else { patches },
        packed: if job.lanes > 1 {
            map_len(g).saturating_mul(g.output.channels.next_multiple_of(job.lanes))
        } else {
            0
        },
        pack: if job.lanes > 1 { Some(pack) } else { None },
        ..recipe
    }
}

fn pack(step: &Step, lanes: usize, learned: &[f32], packed: &mut [f32]) {
    fn offset<D: Dot>(_: D) -> i32 {
        D::OFFSET
    }
    let (len, offset) = (map_len(&step.recipe.geometry), with_dot!(lanes, dot => offset(dot)));
    let (body, packed) = (Record::new(step, learned).body, cast_slice_mut::<_, i32>(packed));
    packed.fill(0);
    for (map, words) in body.chunks_exact(len).enumerate() {
        let lane = &mut packed[map / lanes * lanes * len + map % lanes..];
        lane.iter_mut().step_by(lanes).zip(words).for_each(|(to, word)| *to = *word);
        let weights = cast_slice::<_, i8>(&words[PREFIX..]).iter();
        lane[0] = weights.fold(lane[0], |bias, &weight| bias.wrapping_sub(offset * i32::from(weight)));
    }
}

/// The panels, and what turns their sums into bytes.
#[derive(Clone, Copy)]
struct Panels<'a> {
    words: &'a [i32],
    /// The words of one lane.
    len: usize,
    maps: usize,
    head: Head,
}

impl<'a> Panels<'a> {
    fn new(pass: &Pass<'a>) -> Self {
        let (g, record) = (pass.geometry(), Record::of(pass));
        let words = if pass.step.recipe.pack.is_some() { cast_slice(pass.packed) } else { record.body };
        Self { words, len: map_len(g), maps: g.output.channels, head: record.head }
    }

    /// The panel that starts at `map`.
    #[inline(always)]
    fn at<D: Dot>(&self, map: usize) -> &'a [i32] {
        &self.words[map * self.len..][..D::LANES * self.len]
    }

    /// Writes the largest of `sums` for each of a panel's maps, from `to`'s start.
    #[inline(always)]
    fn finish<D: Dot>(
        &self,
        dot: D,
        panel: &[i32],
        sums: &[D::Sums],
        rescale: impl Fn(i32, i32, i32) -> i32,
        to: &mut [i8],
    ) {
        let (mut largest, mut lanes, mut bytes) = ([i32::MIN; MAX_LANES], [0; MAX_LANES], [0; MAX_LANES]);
        for &sums in sums {
            dot.store(sums, &mut lanes);
            for lane in 0..D::LANES {
                largest[lane] = largest[lane].max(lanes[lane]);
            }
        }
        let (fractions, powers) = panel[D::LANES..PREFIX * D::LANES].split_at(D::LANES);
        for lane in 0..D::LANES {
            bytes[lane] = self.head.byte(rescale(largest[lane], fractions[lane], powers[lane]));
        }
        match to.get_mut(..D::LANES) {
            Some(whole) => whole.copy_from_slice(&bytes[..D::LANES]),
            None if D::LANES > 1 => to.iter_mut().zip(bytes).for_each(|(to, byte)| *to = byte),
            None => {}
        }
    }
}

pub(super) fn forward(work: Forward) {
    let (pass, panels) = (work.pass, Panels::new(&work.pass));
    let mut small = [0.0; ON_STACK];
    work.each_sample(|x, y, scratch| {
        let scratch = if scratch.is_empty() { &mut small[..] } else { scratch };
        with_dot!(pass.lanes, dot => convolve(dot, pass.geometry(), &panels, x, y, scratch));
    });
}

#[inline(always)]
fn convolve<D: Dot>(dot: D, g: &Geometry, panels: &Panels, x: &[i8], y: &mut [i8], scratch: &mut [f32]) {
    if windows(D::LANES) == 8 {
        in_tiles::<D, 8>(dot, g, panels, x, y, scratch)
    } else {
        in_tiles::<D, 4>(dot, g, panels, x, y, scratch)
    }
}

/// Gathers the patches of `M` windows, then takes them through every panel.
#[inline(always)]
fn in_tiles<D: Dot, const M: usize>(
    dot: D,
    g: &Geometry,
    panels: &Panels,
    x: &[i8],
    y: &mut [i8],
    scratch: &mut [f32],
) {
    let quads = cast_slice_mut::<_, D::Quad>(&mut scratch[..(panels.len - PREFIX) * M * 2]);
    let patches = &mut quads.as_chunks_mut::<M>().0[..panels.len - PREFIX];
    let (group, mut row, mut column) = (g.fold * g.fold, 0, 0);
    for y in y.chunks_mut(if group == 1 { M } else { M / 4 } * panels.maps) {
        let mut slot = 0;
        while slot < M && row < g.output.rows {
            let (down, across) = (slot >> 1 & (g.fold - 1), slot & (g.fold - 1));
            gather(
                dot,
                g,
                [row * g.fold + down, column * g.fold + across],
                x,
                panels.head.input_zero as i8,
                patches,
                slot,
            );
            slot += 1;
            if slot & (group - 1) == 0 {
                (row, column) = if column + 1 < g.output.columns { (row, column + 1) } else { (row + 1, 0) };
            }
        }
        let mut map = 0;
        while map < panels.maps {
            map += match D::LANES > 1 && map + D::LANES < panels.maps {
                true => tile::<D, M, 2>(dot, panels, map, patches, group, y),
                false => tile::<D, M, 1>(dot, panels, map, patches, group, y),
            };
        }
    }
}

/// Copies a window's values to one slot of `patches`. What is read past a row's end meets zero weights.
#[inline(always)]
fn gather<D: Dot, const M: usize>(
    dot: D,
    g: &Geometry,
    window: [usize; 2],
    x: &[i8],
    zero: i8,
    patches: &mut [[D::Quad; M]],
    slot: usize,
) {
    let (line, words, slot) = (g.input.columns * g.input.channels, row_words(g), slot % M);
    // Places in the padding above and to the left wrap around, and so fail the same tests as the others.
    let mut row = (window[0] * g.stride[0]).wrapping_sub(g.padding[0][0]);
    let left = (window[1] * g.stride[1]).wrapping_sub(g.padding[1][0]).wrapping_mul(g.input.channels);
    let inside = left < line && left + g.size[1] * g.input.channels <= line;
    let (mut rest, word) = (patches, |bytes: [i8; 4]| dot.quad(bytemuck::cast(bytes)));
    while let Some(quads) = rest.split_off_mut(..words) {
        let from = if row < g.input.rows { &x[row * line..] } else { &[] };
        row = row.wrapping_add(1);
        if inside && let Some(run) = from.get(left..left + 4 * words) {
            quads.iter_mut().zip(run.as_chunks().0).for_each(|(quads, &bytes)| quads[slot] = word(bytes));
            continue;
        }
        let (from, mut at) = (from.get(..line).unwrap_or_default(), left);
        for quads in quads {
            quads[slot] = word(match from.get(at..).and_then(<[i8]>::first_chunk) {
                Some(&bytes) => bytes,
                None => core::array::from_fn(|byte| from.get(at.wrapping_add(byte)).copied().unwrap_or(zero)),
            });
            at = at.wrapping_add(4);
        }
    }
}

/// `N` panels from `map`, for each `group` of windows that `y` has a pixel for. Returns the maps done.
#[inline(always)]
fn tile<D: Dot, const M: usize, const N: usize>(
    dot: D,
    panels: &Panels,
    map: usize,
    patches: &[[D::Quad; M]],
    group: usize,
    y: &mut [i8],
) -> usize {
    let (mut panel, mut kernels) = ([panels.words; N], [panels.words; N]);
    let mut sums = [[dot.load(panels.words); M]; N];
    for n in 0..N {
        panel[n] = panels.at::<D>(map + n * D::LANES);
        (sums[n], kernels[n]) =
            ([dot.load(panel[n]); M], &panel[n][PREFIX * D::LANES..][..patches.len() * D::LANES]);
    }
    for ((quads, first), last) in
        patches.iter().zip(kernels[0].chunks_exact(D::LANES)).zip(kernels[N - 1].chunks_exact(D::LANES))
    {
        let weights = [dot.weights(first), dot.weights(last)];
        for m in 0..M {
            let inputs = dot.inputs(&quads[m]);
            for n in 0..N {
                sums[n][m] = dot.add(sums[n][m], weights[n], inputs);
            }
        }
    }
    for n in 0..N {
        let mut finish = |pixel: usize, sums: &[D::Sums]| {
            if let Some(to) = y.get_mut(pixel * panels.maps + map + n * D::LANES..(pixel + 1) * panels.maps) {
                panels.finish(dot, panel[n], sums, rescale::twice, to);
            }
        };
        if group == 1 {
            (0..M).for_each(
                #[inline(always)]
                |m| finish(m, &sums[n][m..=m]),
            );
        } else {
            (0..M / 4).for_each(
                #[inline(always)]
                |pixel| finish(pixel, &sums[n][4 * pixel..][..4]),
            );
        }
    }
    N * D::LANES
}

pub(super) fn dense(work: Forward) {
    let (lanes, panels) = (work.pass.lanes, Panels::new(&work.pass));
    work.each_sample(|x, y, _| with_dot!(lanes, dot => units(dot, &panels, x, y)));
}

/// Takes the input as it is through a few panels at a time. Past the last panel, that one is repeated.
#[inline(always)]
fn units<D: Dot>(dot: D, panels: &Panels, x: &[i8], y: &mut [i8]) {
    const N: usize = 3;
    let (whole, rest) = x.as_chunks::<4>();
    let last = core::array::from_fn::<i8, 4, _>(|at| rest.get(at).copied().unwrap_or(0));
    for unit in (0..panels.maps).step_by(N * D::LANES) {
        let first = |n: usize| (unit + n * D::LANES).min((panels.maps - 1) / D::LANES * D::LANES);
        let panel: [_; N] = core::array::from_fn(|n| panels.at::<D>(first(n)));
        let mut sums = [dot.load(panel[0]), dot.load(panel[1]), dot.load(panel[2])];
        let mut add = |bytes: [i8; 4], weights: [&[i32]; N]| {
            let inputs = dot.inputs(&dot.quad(bytemuck::cast(bytes)));
            for n in 0..N {
                sums[n] = dot.add(sums[n], dot.weights(weights[n]), inputs);
            }
        };
        let [a, b, c] = panel.map(|panel| panel[PREFIX * D::LANES..].chunks_exact(D::LANES));
        for (((&bytes, a), b), c) in whole.iter().zip(a).zip(b).zip(c) {
            add(bytes, [a, b, c]);
        }
        if !rest.is_empty() {
            add(last, panel.map(|panel| &panel[panel.len() - D::LANES..]));
        }
        for n in 0..N {
            panels.finish(dot, panel[n], &sums[n..=n], rescale::once, &mut y[first(n)..]);
        }
    }
}
