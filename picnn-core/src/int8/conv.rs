//! int8 convolution and dense layers.
//!
//! The body has a run of words for each output map: its bias, with the input's zero folded in, its
//! factor, then its kernel with each row padded to whole words.

use bytemuck::{cast_slice, cast_slice_mut};

use super::dot::{self, Quad, apart};
use super::gather::{Gather, M};
use super::record::{Head, Record};
use super::rescale;
use crate::error::each;
use crate::layers::{Forward, Geometry, Pass, Recipe, Setting};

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
    let patches = (map_len(g) - PREFIX).saturating_mul(2 * M);
    Recipe {
        lead: if overwrites { Some(lead(g)) } else { None },
        forward_scratch: if dense { 0 } else { patches },
        ..recipe
    }
}

/// Each map's run of words.
#[derive(Clone, Copy)]
struct Kernels<'a> {
    words: &'a [i32],
    len: usize,
    maps: usize,
    head: Head,
}

impl<'a> Kernels<'a> {
    fn new(pass: &Pass<'a>) -> Self {
        let (g, record) = (pass.geometry(), Record::of(pass));
        Self { words: record.body, len: map_len(g), maps: g.output.channels, head: record.head }
    }

    #[inline(always)]
    fn of(&self, map: usize) -> &'a [i32] {
        &self.words[map * self.len..][..self.len]
    }
}

pub(super) fn forward(mut work: Forward) {
    let (g, kernels) = (work.pass.geometry(), Kernels::new(&work.pass));
    let lead = work.pass.step.recipe.lead.map(|words| 4 * words);
    work.each_sample(|x, y, scratch| convolve(g, &kernels, Buffers { x, y, lead, scratch }));
}

struct Buffers<'a> {
    x: &'a [i8],
    y: &'a mut [i8],
    /// Where the input is in `y` instead, if the output overwrites it.
    lead: Option<usize>,
    scratch: &'a mut [f32],
}

/// Gathers the patches of a few windows, then takes them through every kernel.
#[inline(always)]
fn convolve(g: &Geometry, kernels: &Kernels, Buffers { x, y, lead, scratch }: Buffers) {
    let quads = cast_slice_mut::<_, Quad>(&mut scratch[..(kernels.len - PREFIX) * M * 2]);
    let patches = &mut quads.as_chunks_mut::<M>().0[..kernels.len - PREFIX];
    let (mut gather, mut done, all) = (Gather::new(g, kernels.head.input_zero as i8), 0, g.output.size());
    while done < all {
        let x = lead.map_or(x, |lead| &y[lead..]);
        apart(
            #[inline(always)]
            || gather.next(x, patches),
        );
        let y = &mut y[done..all.min(done + if g.fold == 1 { M } else { 1 } * kernels.maps)];
        done += y.len();
        apart(
            #[inline(always)]
            || {
                let (kernels, patches, pooled) = (*kernels, &*patches, g.fold > 1);
                for map in 0..kernels.maps {
                    tile(&kernels, map, patches, pooled, y);
                }
            },
        );
    }
}

/// One map, for as many pixels as `y` has room for.
#[inline(always)]
fn tile(kernels: &Kernels, map: usize, patches: &[[Quad; M]], pooled: bool, y: &mut [i8]) {
    let (prefix, kernel) = kernels.of(map).split_at(PREFIX);
    let (sums, fraction, power) = (dot::four_patches(prefix[0], kernel, patches), prefix[1], prefix[2]);
    let byte = |sum| kernels.head.byte(rescale::twice(sum, fraction, power));
    if pooled {
        return y[map] = byte(sums[0].max(sums[1]).max(sums[2].max(sums[3])));
    }
    // Counted this way it stays a loop, which is a third of the code.
    let (mut pixel, mut at) = (0, map);
    while let Some(to) = y.get_mut(at) {
        (*to, pixel, at) = (byte(sums[pixel % M]), pixel + 1, at + kernels.maps);
    }
}

pub(super) fn dense(mut work: Forward) {
    let kernels = Kernels::new(&work.pass);
    work.each_sample(
        |x, y, _| if cfg!(dsp) { in_threes(&kernels, x, y) } else { one_by_one(&kernels, x, y) },
    );
}

/// Each weight is used once, so pairing them up by hand would cost more than it saves.
#[inline(always)]
fn one_by_one(kernels: &Kernels, x: &[i8], y: &mut [i8]) {
    for (y, unit) in y.iter_mut().zip(kernels.words.chunks_exact(kernels.len)) {
        let weights = cast_slice::<_, i8>(&unit[PREFIX..]);
        *y = kernels.head.byte(rescale::once(apart(|| plain_dot(unit[0], x, weights)), unit[1], unit[2]));
    }
}

#[inline(always)]
fn plain_dot(bias: i32, x: &[i8], weights: &[i8]) -> i32 {
    let add = |sum: i32, (&x, &weight): (&i8, &i8)| sum.wrapping_add(i32::from(x) * i32::from(weight));
    let ((x, rest), (weights, others)) = (x.as_chunks::<8>(), weights[..x.len()].as_chunks::<8>());
    x.iter().zip(weights).fold(rest.iter().zip(others).fold(bias, add), |sum, (x, weights)| {
        x.iter().zip(weights).fold(sum, add)
    })
}

/// Takes the input as it is through three units at a time. Past the last unit, that one is repeated.
#[inline(always)]
fn in_threes(kernels: &Kernels, x: &[i8], y: &mut [i8]) {
    const N: usize = 3;
    let (whole, rest) = x.as_chunks::<4>();
    let last = core::array::from_fn::<i8, 4, _>(|at| rest.get(at).copied().unwrap_or(0));
    for first in (0..kernels.maps).step_by(N) {
        let number = |n: usize| (first + n).min(kernels.maps - 1);
        let units: [_; N] = core::array::from_fn(|n| kernels.of(number(n)));
        let mut sums = [units[0][0], units[1][0], units[2][0]];
        let mut add = |bytes: [i8; 4], words: [&i32; N]| {
            let inputs = dot::inputs(bytemuck::cast(bytes));
            for n in 0..N {
                sums[n] = dot::add(sums[n], *words[n], inputs);
            }
        };
        let [a, b, c] = units.map(|unit| &unit[PREFIX..]);
        for (((&bytes, a), b), c) in whole.iter().zip(a).zip(b).zip(c) {
            add(bytes, [a, b, c]);
        }
        if !rest.is_empty() {
            add(last, units.map(|unit| &unit[unit.len() - 1]));
        }
        for n in 0..N {
            y[number(n)] = kernels.head.byte(rescale::once(sums[n], units[n][1], units[n][2]));
        }
    }
}
