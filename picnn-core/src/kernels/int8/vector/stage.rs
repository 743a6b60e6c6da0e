//! Copies a band of the input, with its padding, in the form that a [`Dot`] multiplies.
//!
//! Everything moves in whole vectors. What hangs over is overwritten, or meets weights of zero.

use core::ops::Range;

use super::dot::{Dot, Set, Words};
use crate::kernels::Geometry;

/// The values in a word. `EACH` is for a depthwise layer, in which each lane has inputs of its own.
const fn depth<D: Dot, const EACH: bool>() -> usize {
    if EACH { D::FORM.block } else { D::FORM.depth }
}

/// Whether staging only copies.
pub const fn keeps_bytes<D: Dot, const EACH: bool>() -> bool {
    depth::<D, EACH>() == 4 && !D::UNSIGNED
}

#[inline(always)]
fn convert<D: Dot, const EACH: bool>(dot: D, bytes: &[i8]) -> Words<D> {
    match depth::<D, EACH>() {
        2 => dot.set().load_widened(bytes),
        _ if D::UNSIGNED => dot.set().load(bytes) ^ i32::from_ne_bytes([0x80; 4]),
        _ => dot.set().load(bytes),
    }
}

/// Writes `count` values from the start of `from`.
#[inline(always)]
fn copy<D: Dot, const EACH: bool>(dot: D, from: &[i8], count: usize, to: &mut [i8]) {
    if keeps_bytes::<D, EACH>() && count > 128 {
        return to[..count].copy_from_slice(&from[..count]);
    }
    let each = D::LANES * depth::<D, EACH>();
    let size = 4 * D::LANES;
    let vectors = count.div_ceil(each);
    let whole = count.div_ceil(each).min(from.len() / each);
    for (from, to) in from[..whole * each].chunks_exact(each).zip(to[..whole * size].chunks_exact_mut(size)) {
        dot.set().store(convert::<D, EACH>(dot, from), to);
    }
    if whole < vectors {
        dot.set().store(convert::<D, EACH>(dot, &lengthened(&from[whole * each..])), &mut to[whole * size..]);
    }
}

#[cold]
fn lengthened(end: &[i8]) -> [i8; 4 * crate::MAX_LANES] {
    let mut whole = [0; _];
    whole[..end.len()].copy_from_slice(end);
    whole
}

#[inline(always)]
fn fill<D: Dot, const EACH: bool>(dot: D, values: Words<D>, count: usize, to: &mut [i8]) {
    for vector in 0..count.div_ceil(D::LANES * depth::<D, EACH>()) {
        dot.set().store(values, &mut to[vector * 4 * D::LANES..]);
    }
}

/// Writes these `rows` of the padded input, and returns the buffer.
pub fn stage<'t, D: Dot, const EACH: bool>(
    dot: D,
    g: &Geometry,
    zero: i8,
    x: &[i8],
    rows: Range<usize>,
    to: &'t mut [i8],
) -> &'t [i8] {
    dot.enter(
        #[inline(always)]
        || {
            let line = g.input.columns * g.input.channels;
            let pitch = g.pitch();
            let size = 4 / depth::<D, EACH>();
            if !g.is_padded() {
                return copy::<D, EACH>(dot, &x[rows.start * line..], rows.len() * line, to);
            }
            let zeros = convert::<D, EACH>(dot, &[zero; 4 * crate::MAX_LANES]);
            let left = g.padding[1][0] * g.input.channels;
            let mut done = 0;
            let all = rows.len() * pitch;
            for row in rows.start.max(g.padding[0][0])..rows.end.min(g.padding[0][0] + g.input.rows) {
                let start = (row - rows.start) * pitch + left;
                fill::<D, EACH>(dot, zeros, start - done, &mut to[done * size..]);
                copy::<D, EACH>(dot, &x[(row - g.padding[0][0]) * line..], line, &mut to[start * size..]);
                done = start + line;
            }
            fill::<D, EACH>(dot, zeros, all - done, &mut to[done * size..]);
        },
    );
    to
}
