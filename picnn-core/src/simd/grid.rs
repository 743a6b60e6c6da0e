//! A square of vectors, evenly spaced in a buffer.
#![expect(unsafe_code, reason = "one bounds check serves the whole square")]

use core::ops::Range;

use super::Simd;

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

    #[inline(always)]
    fn len<S: Simd>(&self) -> usize {
        self.last.saturating_add(S::LANES)
    }

    /// Within [`Grid::len`].
    #[inline(always)]
    fn span<S: Simd>(&self, row: usize, column: usize) -> Range<usize> {
        let start = row * self.steps[0] + column * self.steps[1];
        start..start + S::LANES
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, values: &[f32], at: usize) -> [[S::Vector; N]; N] {
        let (values, mut cells) = (&values[at..][..self.len::<S>()], [[simd.zero(); N]; N]);
        unrolled!(row in N => for column in 0..N {
            // SAFETY: the values were cut to the grid's length.
            cells[row][column] = simd.load(unsafe { values.get_unchecked(self.span::<S>(row, column)) });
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
        let values = &mut values[at..][..self.len::<S>()];
        unrolled!(column in N => for row in 0..N {
            // SAFETY: as in `load`.
            let place = unsafe { values.get_unchecked_mut(self.span::<S>(row, column)) };
            simd.merge(cells[row][column], place, 0, S::LANES, ADD);
        });
    }
}
