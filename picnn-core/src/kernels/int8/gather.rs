//! Copies the patches of a few windows side by side, ready to multiply.
//!
//! Rows of a patch are read in whole words. What lies past a row's end meets weights of zero.

#![expect(unsafe_code, reason = "bounds are checked once for four windows")]

use core::ops::Range;

use super::dot::{self, Quad};
use super::inside::Inside;
use crate::kernels::Geometry;

/// The windows that are taken together: a pooled pixel's worth.
pub const M: usize = 4;

/// The words in a row of a kernel.
pub const fn row_words(g: &Geometry) -> usize {
    g.size[1].saturating_mul(g.input.channels).div_ceil(4)
}

/// Goes through the windows of some rows in the order of their outputs, those of a fused pool together.
pub struct Gather<'a> {
    g: &'a Geometry,
    zero: i8,
    /// The stored pixels that are still to come, counted through the rows.
    pixels: Range<usize>,
    /// The columns of stored pixels whose windows touch no padding at their sides.
    inner: Range<usize>,
    run: Run,
}

/// Windows that are evenly placed in the input and have the same rows in it, so that `M` are copied at once.
#[derive(Default)]
struct Run {
    /// The pixel before which the last `M` start.
    end: usize,
    /// Where the next `M` start in the input, and how far that moves each time.
    start: usize,
    step: usize,
    /// From the first of them to the second and to the third. The fourth is at both offsets.
    offsets: [usize; 2],
    /// The words of a patch that are not padding.
    inside: Range<usize>,
    /// The words in a row of a patch, and the bytes in a row of the input.
    words: usize,
    line: usize,
    /// The bytes from the first window's start to the last one's end.
    reach: usize,
}

impl<'a> Gather<'a> {
    #[inline(always)]
    pub fn new(g: &'a Geometry, zero: i8, rows: Range<usize>) -> Self {
        let line = g.input.columns * g.input.channels;
        // A stride that is longer than the input makes no run.
        let right = g.stride[1].min(g.input.columns) * g.input.channels;
        let down = g.stride[0].min(g.input.rows) * line;
        let (third, step) = if g.fused_pool == 1 { (2 * right, M * right) } else { (down, 2 * right) };
        let run = Run { step, offsets: [right, third], words: row_words(g), line, ..Run::default() };
        Self {
            g,
            zero,
            pixels: rows.start * g.output.columns..rows.end * g.output.columns,
            inner: g.inner(1),
            run,
        }
    }

    pub fn is_done(&self) -> bool {
        self.pixels.is_empty()
    }

    /// Fills `patches` from the next `M` windows or as many as remain, and returns how many pixels they give. The
    /// caller leaves `patches` as they are, since a run's padding is written only once.
    #[inline(always)]
    pub fn next(&mut self, x: &[i8], patches: &mut [[Quad; M]]) -> usize {
        let count = self.pixels.len().min(if self.g.fused_pool == 1 { M } else { 1 });
        let is_in_run = self.pixels.start < self.run.end || self.begin_run(patches);
        if !is_in_run || self.run.copy(x, patches).is_none() {
            self.one_by_one(x, count, patches);
        }
        self.pixels.start += count;
        count
    }

    /// Whether the next windows make a run.
    #[inline(never)]
    fn begin_run(&mut self, patches: &mut [[Quad; M]]) -> bool {
        let Self { g, run, .. } = self;
        let row = self.pixels.start / g.output.columns;
        let column = self.pixels.start % g.output.columns;
        let down = Inside::new(g, 0, row * g.fused_pool);
        let length = if g.fused_pool > 1 {
            let below = Inside::new(g, 0, row * g.fused_pool + 1);
            let are_alike = down.tap == below.tap && down.taps == below.taps;
            if are_alike { self.inner.end.saturating_sub(column) } else { 0 }
        } else if g.size == [1, 1] && g.stride == [1, 1] {
            // These follow one another even from a row to the next.
            self.pixels.len()
        } else {
            self.inner.end.saturating_sub(column + M - 1)
        };
        if length == 0 || column < self.inner.start {
            return false;
        }
        let left = column * g.fused_pool * g.stride[1] - g.padding[1][0];
        run.end = self.pixels.start + length;
        run.start = down.cell * run.line + left * g.input.channels;
        run.inside = down.tap * run.words..(down.tap + down.taps) * run.words;
        run.reach = run.offsets[0] + run.offsets[1] + (down.taps - 1) * run.line + 4 * run.words;
        pad(&mut patches[..run.inside.start], self.zero);
        pad(&mut patches[run.inside.end..], self.zero);
        true
    }

    /// Copies the windows of the next `count` pixels, wherever they are.
    #[inline(never)]
    fn one_by_one(&mut self, x: &[i8], count: usize, patches: &mut [[Quad; M]]) {
        let g = self.g;
        self.run.end = 0;
        let is_pooled = g.fused_pool > 1;
        for slot in 0..if is_pooled { M } else { count } {
            let (pixel, quadrant) = if is_pooled { (0, [slot / 2, slot % 2]) } else { (slot, [0, 0]) };
            let pixel = self.pixels.start + pixel;
            // Places in the padding above and to the left wrap around, and so are outside as the others are.
            let corner = |axis: usize, pixel: usize| {
                ((pixel * g.fused_pool + quadrant[axis]) * g.stride[axis]).wrapping_sub(g.padding[axis][0])
            };
            self.window(
                x,
                [corner(0, pixel / g.output.columns), corner(1, pixel % g.output.columns)],
                slot,
                patches,
            );
        }
    }

    #[inline(never)]
    fn window(&self, x: &[i8], [mut row, column]: [usize; 2], slot: usize, mut patches: &mut [[Quad; M]]) {
        let g = self.g;
        let Run { words, line, .. } = self.run;
        while let Some(quads) = patches.split_off_mut(..words) {
            let from = if row < g.input.rows { &x[row * line..][..line] } else { &[] };
            let mut at = column.wrapping_mul(g.input.channels);
            for quads in quads {
                quads[slot % M] =
                    dot::inputs(bytemuck::cast(match from.get(at..).and_then(<[i8]>::first_chunk) {
                        Some(&bytes) => bytes,
                        None if at.wrapping_add(3) >= from.len() + 3 => [self.zero; 4],
                        None => core::array::from_fn(|byte| {
                            from.get(at.wrapping_add(byte)).copied().unwrap_or(self.zero)
                        }),
                    }));
                at = at.wrapping_add(4);
            }
            row = row.wrapping_add(1);
        }
    }
}

impl Run {
    /// Copies the next `M` windows, unless their last word is past the input's end.
    #[inline(never)]
    fn copy(&mut self, x: &[i8], patches: &mut [[Quad; M]]) -> Option<()> {
        let mut from = x.get(self.start..)?.get(..self.reach)?.as_ptr();
        self.start += self.step;
        let [second, third] = self.offsets;
        let mut left = self.words;
        for quads in patches.get_mut(self.inside.clone())? {
            let offsets = [0, second, third, second + third];
            for m in 0..M {
                // SAFETY: `reach` covers the last word of the last window's last row.
                quads[m] = dot::inputs(unsafe { from.add(offsets[m]).cast::<i32>().read_unaligned() });
            }
            from = from.wrapping_add(4);
            left -= 1;
            if left == 0 {
                left = self.words;
                from = from.wrapping_add(self.line).wrapping_sub(4 * left);
            }
        }
        Some(())
    }
}

#[inline(never)]
fn pad(quads: &mut [[Quad; M]], zero: i8) {
    quads.as_flattened_mut().fill(dot::inputs(bytemuck::cast([zero; 4])));
}
