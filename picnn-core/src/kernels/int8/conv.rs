//! int8 convolution and dense layers.
//!
//! The body has a run of words for each output map: its bias, with the input's zero folded in, its
//! factor, then its kernel with each row padded to whole words.

use core::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::dot::{self, Quad, apart};
pub use super::gather::row_words;
use super::gather::{Gather, M};
use super::{Head, rescale};
use crate::error::each;
use crate::kernels::Geometry;

/// The words before a kernel.
pub const PREFIX: usize = 1 + rescale::WORDS;

pub const fn map_len(g: &Geometry) -> usize {
    g.size[0].saturating_mul(row_words(g)).saturating_add(PREFIX)
}

pub const fn body_len(g: &Geometry) -> usize {
    map_len(g).saturating_mul(g.output.channels)
}

/// How many words before its input a convolution's output may start in the same buffer, and never catch
/// up with what is still to be read.
pub const fn in_place(g: &Geometry) -> usize {
    let line = g.input.columns * g.input.channels;
    let step = g.fused_pool * g.stride[0];
    // The gap changes evenly, but for where the windows leave the padding.
    let turn = g.padding[0][0] / step;
    let last = g.output.rows.saturating_sub(1);
    let mut in_place = 0;
    each!(which in 0..3 => {
        let row = if [turn, turn + 1, last][which] < last { turn + which } else { last };
        let gap = (row + 1).saturating_mul(g.row_len()).saturating_sub((row * step).saturating_sub(g.padding[0][0]) * line);
        in_place = if gap > in_place { gap } else { in_place };
    });
    in_place.div_ceil(4)
}

/// The scratch memory for the patches that a convolution gathers.
pub const fn scratch_len(g: &Geometry) -> usize {
    (map_len(g) - PREFIX).saturating_mul(2 * M)
}

/// Each map's run of words.
#[derive(Clone, Copy)]
pub struct Kernels<'a> {
    words: &'a [i32],
    len: usize,
    maps: usize,
    head: Head,
}

impl<'a> Kernels<'a> {
    #[inline(always)]
    pub fn new(g: &Geometry, head: Head, body: &'a [i32]) -> Self {
        Self { words: body, len: map_len(g), maps: g.output.channels, head }
    }

    #[inline(always)]
    fn of(&self, map: usize) -> &'a [i32] {
        &self.words[map * self.len..][..self.len]
    }
}

pub struct Buffers<'a> {
    pub x: &'a [i8],
    pub y: &'a mut [i8],
    /// Where the input is in `y` instead, if the output overwrites it.
    pub in_place: Option<usize>,
    pub scratch: &'a mut [f32],
}

/// Computes these `rows` of one sample. It gathers the patches of a few windows, then takes them through every kernel.
#[inline(always)]
pub fn convolve(
    g: &Geometry,
    kernels: &Kernels,
    rows: Range<usize>,
    Buffers { x, y, in_place, scratch }: Buffers,
) {
    let quads = cast_slice_mut::<_, Quad>(&mut scratch[..(kernels.len - PREFIX) * M * 2]);
    let patches = &mut quads.as_chunks_mut::<M>().0[..kernels.len - PREFIX];
    let mut gather = Gather::new(g, kernels.head.input_zero as i8, rows.start);
    let all = rows.len() * g.row_len();
    let mut done = 0;
    while done < all {
        let x = in_place.map_or(x, |in_place| &y[in_place..]);
        apart(
            #[inline(always)]
            || gather.next(x, patches),
        );
        let y = &mut y[done..all.min(done + if g.fused_pool == 1 { M } else { 1 } * kernels.maps)];
        done += y.len();
        apart(
            #[inline(always)]
            || {
                let kernels = *kernels;
                let patches = &*patches;
                let pooled = g.fused_pool > 1;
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
    let sums = dot::four_patches(prefix[0], kernel, patches);
    let multiplier = prefix[1];
    let shift = prefix[2];
    let byte = |sum| kernels.head.byte(rescale::requantise(sum, multiplier, shift));
    if pooled {
        return y[map] = byte(sums[0].max(sums[1]).max(sums[2].max(sums[3])));
    }
    // Counted this way it stays a loop, which is a third of the code.
    let mut pixel = 0;
    let mut at = map;
    while let Some(to) = y.get_mut(at) {
        (*to, pixel, at) = (byte(sums[pixel % M]), pixel + 1, at + kernels.maps);
    }
}

/// A dense layer on one sample.
#[inline(always)]
pub fn dense(kernels: &Kernels, x: &[i8], y: &mut [i8]) {
    if cfg!(dsp) { in_threes(kernels, x, y) } else { one_by_one(kernels, x, y) }
}

/// Each weight is used once, so pairing them up by hand would cost more than it saves.
#[inline(always)]
fn one_by_one(kernels: &Kernels, x: &[i8], y: &mut [i8]) {
    for (y, unit) in y.iter_mut().zip(kernels.words.chunks_exact(kernels.len)) {
        let weights = cast_slice::<_, i8>(&unit[PREFIX..]);
        *y = kernels.head.byte(rescale::requantise_once(
            apart(|| plain_dot(unit[0], x, weights)),
            unit[1],
            unit[2],
        ));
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
            y[number(n)] = kernels.head.byte(rescale::requantise_once(sums[n], units[n][1], units[n][2]));
        }
    }
}
