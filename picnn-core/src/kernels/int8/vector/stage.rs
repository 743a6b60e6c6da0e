//! Copies a band of the input, with its padding, in the form that a [`Dot`] multiplies.
//!
//! Everything moves in whole vectors. What hangs over is overwritten, or meets weights of zero.

use core::ops::Range;

use fearless_simd::{Bytes, Simd, SimdBase};

use super::dot::{Dot, Set, Words};
use super::layout::Layout;
use crate::kernels::Geometry;

#[inline(always)]
fn convert<D: Dot>(dot: D, bytes: &[i8]) -> Words<D> {
    let values = dot.set().load_values(bytes);
    if D::UNSIGNED { values ^ i32::from_ne_bytes([0x80; 4]) } else { values }
}

/// Writes `count` values from the start of `from`.
#[inline(always)]
fn copy<D: Dot>(dot: D, from: &[i8], count: usize, to: &mut [i8]) {
    if D::FORM.depth == 4 && !D::UNSIGNED && count > 128 {
        return to[..count].copy_from_slice(&from[..count]);
    }
    let each = D::LANES * D::FORM.depth;
    let size = 4 * D::LANES;
    let vectors = count.div_ceil(each);
    let whole = count.div_ceil(each).min(from.len() / each);
    for (from, to) in from[..whole * each].chunks_exact(each).zip(to[..whole * size].chunks_exact_mut(size)) {
        dot.set().store(convert(dot, from), to);
    }
    if whole < vectors {
        dot.set().store(convert(dot, &lengthened(&from[whole * each..])), &mut to[whole * size..]);
    }
}

#[cold]
fn lengthened(end: &[i8]) -> [i8; 4 * crate::MAX_LANES] {
    let mut whole = [0; _];
    whole[..end.len()].copy_from_slice(end);
    whole
}

#[inline(always)]
fn fill<D: Dot>(dot: D, values: Words<D>, count: usize, to: &mut [i8]) {
    for vector in 0..count.div_ceil(D::LANES * D::FORM.depth) {
        dot.set().store(values, &mut to[vector * 4 * D::LANES..]);
    }
}

/// Writes these `rows` of the padded input.
pub fn stage<D: Dot>(dot: D, g: &Geometry, zero: i8, x: &[i8], rows: Range<usize>, to: &mut [i8]) {
    dot.enter(
        #[inline(always)]
        || {
            let line = g.input.columns * g.input.channels;
            let pitch = g.pitch();
            let size = 4 / D::FORM.depth;
            if !g.is_padded() {
                return copy(dot, &x[rows.start * line..], rows.len() * line, to);
            }
            let zeros = convert(dot, &[zero; 4 * crate::MAX_LANES]);
            let left = g.padding[1][0] * g.input.channels;
            let mut done = 0;
            let all = rows.len() * pitch;
            for row in rows.start.max(g.padding[0][0])..rows.end.min(g.padding[0][0] + g.input.rows) {
                let start = (row - rows.start) * pitch + left;
                fill(dot, zeros, start - done, &mut to[done * size..]);
                copy(dot, &x[(row - g.padding[0][0]) * line..], line, &mut to[start * size..]);
                done = start + line;
            }
            fill(dot, zeros, all - done, &mut to[done * size..]);
        },
    );
}

/// Makes a word of each staged value and those below it, for `rows` of a depthwise layer's output.
pub fn interleave<D: Dot>(dot: D, layout: &Layout, rows: usize, staged: &[i8], interleaved: &mut [i8]) {
    type Singles<D> = <<D as Dot>::Set as Simd>::i8s;
    type Pairs<D> = <<D as Dot>::Set as Simd>::i16s;
    dot.enter(
        #[inline(always)]
        || {
            let set = dot.set();
            let size = 4 * D::LANES;
            let pitch = layout.g.pitch() * layout.value_bytes();
            for row in 0..layout.interleaved_rows(rows) {
                let to = &mut interleaved[row * layout.interleaved_pitch()..][..layout.interleaved_pitch()];
                let len = to.len() / D::FORM.depth;
                let below = |down: usize| {
                    staged[(row * layout.interleave_step() + down % D::FORM.depth) * pitch..][..len]
                        .chunks_exact(size)
                };
                for ((((to, a), b), c), d) in to
                    .chunks_exact_mut(size * D::FORM.depth)
                    .zip(below(0))
                    .zip(below(1))
                    .zip(below(2))
                    .zip(below(3))
                {
                    let [mut a, mut b, mut c, mut d]: [Singles<D>; 4] = [
                        set.load(a).bitcast(),
                        set.load(b).bitcast(),
                        set.load(c).bitcast(),
                        set.load(d).bitcast(),
                    ];
                    if D::FORM.depth == 4 {
                        ((a, c), (b, d)) = (a.interleave(b), c.interleave(d));
                    }
                    for (to, (upper, lower)) in to.chunks_exact_mut(2 * size).zip([(a, b), (c, d)]) {
                        let (upper, lower): (Pairs<D>, Pairs<D>) = (upper.bitcast(), lower.bitcast());
                        let (first, second) = upper.interleave(lower);
                        set.store(first.bitcast(), to);
                        set.store(second.bitcast(), &mut to[size..]);
                    }
                }
            }
        },
    );
}
