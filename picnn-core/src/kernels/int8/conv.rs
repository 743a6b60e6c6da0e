//! int8 convolution and dense layers.
//!
//! The body has a run of words for each output map: its bias, with the input's zero folded in, its
//! factor, then its kernel with each row padded to whole words.

use core::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::dot::{self, Quad, apart};
pub use super::gather::row_words;
use super::gather::{Gather, M};
use super::rescale::Fraction;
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
    tiles: Tiles,
}

impl<'a> Kernels<'a> {
    #[inline(always)]
    pub fn new(g: &Geometry, head: Head, body: &'a [i32]) -> Self {
        Self::with_tiles(g, head, body, if g.fused_pool == 1 { plain_tiles } else { pooled_tiles })
    }

    /// For a caller that knows at compile time whether a pool is fused in, so that firmware links only its own `tiles`.
    #[inline(always)]
    pub fn with_tiles(g: &Geometry, head: Head, body: &'a [i32], tiles: Tiles) -> Self {
        Self { words: body, len: map_len(g), maps: g.output.channels, head, tiles }
    }

    #[inline(always)]
    fn of(&self, map: usize) -> &'a [i32] {
        &self.words[map * self.len..][..self.len]
    }

    /// Computes the `N` pixels of `y`, whose sums for one map come from `tile`.
    #[inline(never)]
    #[expect(unsafe_code, reason = "checking each map's bounds would add a fifth to a layer of few channels")]
    fn each_map<const N: usize>(
        &self,
        patches: &[[Quad; M]],
        y: &mut [i8],
        tile: impl Fn(i32, &[i32], &[[Quad; M]]) -> [i32; N],
    ) {
        let maps = y.len() / N;
        let len = PREFIX + patches.len();
        assert!(!patches.is_empty() && maps.saturating_mul(len) <= self.words.len());
        let mut next = self.words.as_ptr();
        let y = y.as_mut_ptr();
        for map in 0..maps {
            // SAFETY: there are `len` words for each map.
            let words = unsafe { core::slice::from_raw_parts(next, len) };
            // SAFETY: `y` has `N` pixels of `maps` bytes.
            let put = |pixel: usize, byte| unsafe { y.add(map).add(pixel * maps).write(byte) };
            let sums = tile(words[0], &words[PREFIX..], patches);
            if let Some(fraction) = Fraction::new(words[1], words[2]) {
                for pixel in 0..N {
                    put(pixel, self.head.byte_by(sums[pixel], fraction));
                }
            } else {
                for pixel in 0..N {
                    put(pixel, self.head.requantise(sums[pixel], words[1], words[2]));
                }
            }
            next = next.wrapping_add(len);
        }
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
    let mut gather = Gather::new(g, kernels.head.input_zero as i8, rows.clone());
    let mut done = 0;
    while !gather.is_done() {
        let pixels = gather.next(in_place.map_or(x, |in_place| &y[in_place..]), patches);
        let y = &mut y[done..][..pixels * kernels.maps];
        done += y.len();
        (kernels.tiles)(kernels, patches, y);
    }
}

/// Takes gathered patches through every kernel, to give the pixels of `y`.
pub type Tiles = fn(&Kernels, &[[Quad; M]], &mut [i8]);

/// A pixel for each patch. The last of a call may be fewer than `M`, and then cost less.
pub fn plain_tiles(kernels: &Kernels, patches: &[[Quad; M]], y: &mut [i8]) {
    match y.len() {
        len if len == M * kernels.maps => kernels.each_map(patches, y, dot::patches::<M>),
        len if len == 3 * kernels.maps => kernels.each_map(patches, y, dot::patches::<3>),
        len if len == 2 * kernels.maps => kernels.each_map(patches, y, dot::patches::<2>),
        _ => kernels.each_map(patches, y, dot::patches::<1>),
    }
}

/// One pixel from all the patches.
pub fn pooled_tiles(kernels: &Kernels, patches: &[[Quad; M]], y: &mut [i8]) {
    kernels.each_map(patches, y, largest);
}

/// The sum that a fused pool keeps.
#[inline(always)]
fn largest(bias: i32, kernel: &[i32], patches: &[[Quad; M]]) -> [i32; 1] {
    let [a, b, c, d] = dot::patches(bias, kernel, patches);
    [a.max(b).max(c.max(d))]
}

/// A dense layer on one sample.
#[inline(always)]
pub fn dense(kernels: &Kernels, x: &[i8], y: &mut [i8]) {
    if cfg!(dsp) { in_threes(kernels, x, y) } else { one_by_one(kernels, x, y) }
}

#[inline(never)]
fn unit_byte(head: &Head, sum: i32, unit: &[i32]) -> i8 {
    head.byte(rescale::requantise_once(sum, unit[1], unit[2]))
}

/// Each weight is used once, so pairing them up by hand would cost more than it saves.
#[inline(always)]
fn one_by_one(kernels: &Kernels, x: &[i8], y: &mut [i8]) {
    for (y, unit) in y.iter_mut().zip(kernels.words.chunks_exact(kernels.len)) {
        let weights = cast_slice::<_, i8>(&unit[PREFIX..]);
        *y = unit_byte(&kernels.head, apart(|| plain_dot(unit[0], x, weights)), unit);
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
            y[number(n)] = unit_byte(&kernels.head, sums[n], units[n]);
        }
    }
}
