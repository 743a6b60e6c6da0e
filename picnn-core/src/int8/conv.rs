//! int8 convolution and dense layers.
//!
//! The body has a run of words for each output map: its bias, with the input's zero folded in, its
//! factor, then its kernel with each row padded to whole words. For vectors, the runs of as many maps as
//! there are lanes are packed side by side into a panel.

use bytemuck::{cast_slice, cast_slice_mut};

use super::dot::{Dot, with_dot};
use super::gather::Gather;
use super::record::{Head, Record};
use super::rescale;
use crate::error::each;
use crate::layers::{Forward, Geometry, Pass, Recipe, Setting};
use crate::{MAX_LANES, Step};

/// The words before a kernel.
pub(super) const PREFIX: usize = 1 + rescale::WORDS;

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

/// How many words before its input a convolution's output may start in the same buffer, and never catch
/// up with what is still to be read.
const fn lead(g: &Geometry) -> usize {
    let (line, step) = (g.input.columns * g.input.channels, g.fold * g.stride[0]);
    // The gap changes evenly, but for where the windows leave the padding.
    let (turn, last, mut lead) = (g.padding[0][0] / step, g.output.rows.saturating_sub(1), 0);
    each!(which in 0..3 => {
        let row = if [turn, turn + 1, last][which] < last { turn + which } else { last };
        let gap = (row + 1).saturating_mul(g.row_len()).saturating_sub((row * step).saturating_sub(g.padding[0][0]) * line);
        lead = if gap > lead { gap } else { lead };
    });
    lead.div_ceil(4)
}

pub(super) const fn with_memory(
    recipe: Recipe,
    Setting { job, input_dies, .. }: Setting,
    dense: bool,
) -> Recipe {
    let g = &recipe.geometry;
    // Only where memory is what counts: moving the input takes time.
    let overwrites = !dense && input_dies && job.lanes == 1 && job.samples == 1;
    let patches = (map_len(g) - PREFIX).saturating_mul(2 * if job.lanes == 1 { 4 } else { 8 });
    Recipe {
        lead: if overwrites { Some(lead(g)) } else { None },
        forward_scratch: if dense { 0 } else { patches },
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

    /// The fractions and the powers of a panel's factors.
    #[inline(always)]
    fn factors<D: Dot>(panel: &[i32]) -> (&[i32], &[i32]) {
        panel[D::LANES..PREFIX * D::LANES].split_at(D::LANES)
    }
}

/// Writes a byte for each lane, or as many as `to` has room for.
#[inline(always)]
fn put<D: Dot>(to: &mut [i8], bytes: [i8; MAX_LANES]) {
    if let Some(whole) = to.get_mut(..D::LANES) {
        return whole.copy_from_slice(&bytes[..D::LANES]);
    }
    // In pieces of fixed sizes, which are single moves and not calls.
    for size in [8, 4, 2, 1] {
        if size < D::LANES && to.len() & size != 0 {
            let at = to.len() & !(2 * size - 1);
            to[at..][..size].copy_from_slice(&bytes[at..][..size]);
        }
    }
}

pub(super) fn forward(mut work: Forward) {
    let (lanes, g, panels) = (work.pass.lanes, work.pass.geometry(), Panels::new(&work.pass));
    let lead = work.pass.step.recipe.lead.map(|words| 4 * words);
    work.each_sample(
        |x, y, scratch| with_dot!(lanes, dot => convolve(dot, g, &panels, Buffers { x, y, lead, scratch })),
    );
}

struct Buffers<'a> {
    x: &'a [i8],
    y: &'a mut [i8],
    /// Where the input is in `y` instead, if the output overwrites it.
    lead: Option<usize>,
    scratch: &'a mut [f32],
}

#[inline(always)]
fn convolve<D: Dot>(dot: D, g: &Geometry, panels: &Panels, buffers: Buffers) {
    if windows(D::LANES) == 8 {
        in_tiles::<D, 8>(dot, g, panels, buffers)
    } else {
        in_tiles::<D, 4>(dot, g, panels, buffers)
    }
}

/// Gathers the patches of `M` windows, then takes them through every panel.
#[inline(always)]
fn in_tiles<D: Dot, const M: usize>(
    dot: D,
    g: &Geometry,
    panels: &Panels,
    Buffers { x, y, lead, scratch }: Buffers,
) {
    let quads = cast_slice_mut::<_, D::Quad>(&mut scratch[..(panels.len - PREFIX) * M * 2]);
    let patches = &mut quads.as_chunks_mut::<M>().0[..panels.len - PREFIX];
    let (mut gather, mut done, all) = (Gather::new(g, panels.head.input_zero as i8), 0, g.output.size());
    while done < all {
        // Apart, each of the two has all the registers.
        let x = lead.map_or(x, |lead| &y[lead..]);
        dot.enter(
            #[inline(always)]
            || gather.next(dot, x, patches),
        );
        let y = &mut y[done..all.min(done + if g.fold == 1 { M } else { M / 4 } * panels.maps)];
        done += y.len();
        dot.enter(
            #[inline(always)]
            || {
                let (panels, patches, pooled, mut map) = (*panels, &*patches, g.fold > 1, 0);
                while map < panels.maps {
                    map += match D::LANES > 1 && map + D::LANES < panels.maps {
                        true => tile::<D, M, 2>(dot, &panels, map, patches, pooled, y),
                        false => tile::<D, M, 1>(dot, &panels, map, patches, pooled, y),
                    };
                }
            },
        );
    }
}

/// `N` panels from `map`, for as many pixels as `y` has room for. Returns the maps done.
#[inline(always)]
fn tile<D: Dot, const M: usize, const N: usize>(
    dot: D,
    panels: &Panels,
    map: usize,
    patches: &[[D::Quad; M]],
    pooled: bool,
    y: &mut [i8],
) -> usize {
    let (mut panel, mut kernels, mut biases) = ([panels.words; N], [panels.words; N], [panels.words; N]);
    for n in 0..N {
        panel[n] = panels.at::<D>(map + n * D::LANES);
        (biases[n], kernels[n]) = panel[n].split_at(PREFIX * D::LANES);
    }
    let sums = dot.tile(biases, kernels, patches);
    for n in 0..N {
        let ((fractions, powers), mut factors) = (Panels::factors::<D>(panel[n]), [[0; MAX_LANES]; 2]);
        factors[0][..D::LANES].copy_from_slice(fractions);
        factors[1][..D::LANES].copy_from_slice(powers);
        let first = map + n * D::LANES;
        let (mut at, width) = (first, if D::LANES == 1 { 1 } else { panels.maps - first });
        let mut finish = |bytes: [i8; MAX_LANES]| {
            if let Some(to) = y.get_mut(at..).and_then(|rest| rest.get_mut(..width)) {
                put::<D>(to, bytes);
            }
            at += panels.maps;
        };
        let (factors, zero) = ([&factors[0][..], &factors[1][..]], panels.head.sum_zero);
        if pooled {
            for &[a, b, c, d] in sums[n].as_chunks().0 {
                finish(dot.bytes(dot.max(dot.max(a, b), dot.max(c, d)), factors, zero));
            }
        } else {
            for m in 0..M {
                finish(dot.bytes(sums[n][m], factors, zero));
            }
        }
    }
    N * D::LANES
}

pub(super) fn dense(mut work: Forward) {
    let (lanes, panels) = (work.pass.lanes, Panels::new(&work.pass));
    work.each_sample(|x, y, _| with_dot!(lanes, dot => units(dot, &panels, x, y)));
}

#[inline(always)]
fn plain_dot(bias: i32, x: &[i8], weights: &[i8]) -> i32 {
    let add = |sum: i32, (&x, &weight): (&i8, &i8)| sum.wrapping_add(i32::from(x) * i32::from(weight));
    let ((x, rest), (weights, others)) = (x.as_chunks::<8>(), weights[..x.len()].as_chunks::<8>());
    x.iter().zip(weights).fold(rest.iter().zip(others).fold(bias, add), |sum, (x, weights)| {
        x.iter().zip(weights).fold(sum, add)
    })
}

/// Takes the input as it is through a few panels at a time. Past the last panel, that one is repeated.
#[inline(always)]
fn units<D: Dot>(dot: D, panels: &Panels, x: &[i8], y: &mut [i8]) {
    const N: usize = 3;
    if D::LANES == 1 && cfg!(not(dsp)) {
        // Each weight is used once, so pairing them up would cost more than it saves.
        for (y, unit) in y.iter_mut().zip(panels.words.chunks_exact(panels.len)) {
            let weights = cast_slice::<_, i8>(&unit[PREFIX..]);
            *y = panels.head.byte(rescale::once(
                dot.enter(|| plain_dot(unit[0], x, weights)),
                unit[1],
                unit[2],
            ));
        }
        return;
    }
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
            let (mut lanes, (fractions, powers)) = ([0; MAX_LANES], Panels::factors::<D>(panel[n]));
            dot.store(sums[n], &mut lanes);
            for (lane, y) in y[first(n)..].iter_mut().take(D::LANES).enumerate() {
                *y = panels.head.byte(rescale::once(lanes[lane], fractions[lane], powers[lane]));
            }
        }
    }
}
