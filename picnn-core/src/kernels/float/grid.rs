//! A square of vectors, evenly spaced in a buffer.
#![expect(unsafe_code, reason = "one bounds check serves the whole square")]

use core::ops::Range;

use crate::kernels::simd::{Simd, opaque, unrolled};

#[derive(Clone, Copy)]
pub(crate) struct Grid<const N: usize> {
    /// To the next row, and to the next column.
    steps: [usize; 2],
    /// Where the last vector starts.
    last: usize,
}

impl<const N: usize> Grid<N> {
    #[inline(always)]
    pub fn new(steps: [usize; 2]) -> Self {
        Self { steps, last: steps[0].saturating_add(steps[1]).saturating_mul(N - 1) }
    }

    /// Where each row starts, once `values` is known to hold the square that starts `at`.
    #[inline(always)]
    fn rows<S: Simd>(&self, values: &[f32], at: usize) -> [usize; N] {
        assert!(at < (values.len() + 1).saturating_sub(self.last.saturating_add(S::LANES)));
        let mut rows = [opaque(at); N];
        unrolled!(row in N - 1 => rows[row + 1] = opaque(rows[row] + self.steps[0]));
        rows
    }

    #[inline(always)]
    fn span<S: Simd>(&self, column: usize) -> Range<usize> {
        column * self.steps[1]..column * self.steps[1] + S::LANES
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, values: &[f32], at: usize) -> [[S::Vector; N]; N] {
        let rows = self.rows::<S>(values, at);
        let mut cells = [[simd.zero(); N]; N];
        unrolled!(row in N => for column in 0..N {
            // SAFETY: `rows` has checked the last vector.
            let place = unsafe { values.get_unchecked(rows[row]..).get_unchecked(self.span::<S>(column)) };
            cells[row][column] = simd.load(place);
        });
        cells
    }

    /// Stores the cells, or with `ADD` adds them, one after another.
    #[inline(always)]
    pub fn put<S: Simd, const ADD: bool>(
        &self,
        simd: S,
        values: &mut [f32],
        at: usize,
        cells: [[S::Vector; N]; N],
    ) {
        let rows = self.rows::<S>(values, at);
        unrolled!(column in N => for row in 0..N {
            // SAFETY: as in `load`.
            let place = unsafe { values.get_unchecked_mut(rows[row]..).get_unchecked_mut(self.span::<S>(column)) };
            simd.merge(cells[row][column], place, 0, S::LANES, ADD);
        });
    }
}
