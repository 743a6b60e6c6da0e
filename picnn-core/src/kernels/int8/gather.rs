//! Copies the patches of a few windows side by side, ready to multiply.
//!
//! Rows of a patch are read in whole words. What lies past a row's end meets weights of zero.

use core::ops::Range;

use super::dot::{self, Quad};
use crate::kernels::Geometry;

/// The windows that are taken together: a pooled pixel's worth.
pub const M: usize = 4;

/// The words in a row of a kernel.
pub const fn row_words(g: &Geometry) -> usize {
    g.size[1].saturating_mul(g.input.channels).div_ceil(4)
}

/// Goes through a sample's windows in the order of its outputs, those of a fused pool together.
pub struct Gather<'a> {
    g: &'a Geometry,
    zero: i8,
    /// The next stored pixel.
    row: usize,
    column: usize,
    /// The rows and columns of stored pixels whose windows touch no padding.
    inner: [Range<usize>; 2],
}

impl<'a> Gather<'a> {
    pub fn new(g: &'a Geometry, zero: i8, row: usize) -> Self {
        Self { g, zero, row, column: 0, inner: [g.inner(0), g.inner(1)] }
    }

    /// Fills `patches` from the next `M` windows. Past the last, it repeats some.
    #[inline(always)]
    pub fn next(&mut self, x: &[i8], patches: &mut [[Quad; M]]) {
        let g = self.g;
        let mut corners = [[0; 2]; M];
        let mut inside = true;
        let mut advance = || {
            let pixel = [self.row, self.column];
            inside &= self.inner[0].contains(&self.row) && self.inner[1].contains(&self.column);
            self.column += 1;
            if self.column == g.output.columns {
                (self.row, self.column) = ((self.row + 1).min(g.output.rows - 1), 0);
            }
            // Places in the padding above and to the left wrap around, and so are outside as the others are.
            [0, 1].map(|axis| (pixel[axis] * g.fused_pool * g.stride[axis]).wrapping_sub(g.padding[axis][0]))
        };
        if g.fused_pool == 1 {
            corners.fill_with(advance);
        } else {
            for block in corners.as_chunks_mut::<4>().0 {
                let [top, left] = advance();
                let [lower, right] = [top.wrapping_add(g.stride[0]), left.wrapping_add(g.stride[1])];
                *block = [[top, left], [top, right], [lower, left], [lower, right]];
            }
        }
        let line = g.input.columns * g.input.channels;
        let words = row_words(g);
        let reach = (g.size[0] - 1) * line + 4 * words;
        let mut runs = [x; M];
        for m in 0..M {
            let start = corners[m][0]
                .wrapping_mul(g.input.columns)
                .wrapping_add(corners[m][1])
                .wrapping_mul(g.input.channels);
            match x.get(start..).and_then(|rest| rest.get(..reach)) {
                Some(run) if inside => runs[m] = run,
                _ => return self.at_edge(x, &corners, patches),
            }
        }
        let mut at = 0;
        let mut left = words;
        for quads in patches {
            for m in 0..M {
                quads[m] =
                    dot::inputs(bytemuck::pod_read_unaligned(bytemuck::cast_slice(&runs[m][at..at + 4])));
            }
            (at, left) = if left > 1 { (at + 4, left - 1) } else { (at + 4 + line - 4 * words, words) };
        }
    }

    #[inline(always)]
    fn at_edge(&self, x: &[i8], corners: &[[usize; 2]; M], patches: &mut [[Quad; M]]) {
        let g = self.g;
        let padding = [self.zero; 4];
        let line = g.input.columns * g.input.channels;
        let words = row_words(g);
        for (slot, &[mut row, column]) in corners.iter().enumerate() {
            let mut rest = &mut *patches;
            while let Some(quads) = rest.split_off_mut(..words) {
                let from = if row < g.input.rows { &x[row * line..][..line] } else { &[] };
                let mut at = column.wrapping_mul(g.input.channels);
                for quads in quads {
                    quads[slot] =
                        dot::inputs(bytemuck::cast(match from.get(at..).and_then(<[i8]>::first_chunk) {
                            Some(&bytes) => bytes,
                            None if at.wrapping_add(3) >= from.len() + 3 => padding,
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
}
