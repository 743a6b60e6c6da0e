//! Where the rows of a tile go. One bounds check serves them all, which leaves their stores in one straight run.
#![expect(unsafe_code, reason = "see above")]

use crate::kernels::simd::{Simd, unrolled};

/// `M` rows of the same columns. A row's last vector lies at its [`vector_start`](super::product::vector_start).
#[derive(Clone, Copy)]
pub(crate) struct Places<const M: usize> {
    corner: usize,
    /// From the corner.
    rows: [usize; M],
    /// No row starts beyond this.
    last: usize,
    column: usize,
    width: usize,
    /// The rows after these repeat one of them.
    count: usize,
}

impl<const M: usize> Places<M> {
    /// Rows that start at `rows`, with their first column and their width.
    #[inline(always)]
    pub fn new(rows: [usize; M], columns: [usize; 2]) -> Self {
        let mut last = 0;
        for row in rows {
            last = last.max(row);
        }
        // SAFETY: `last` is the furthest.
        unsafe { Self::within(0, rows, last, columns) }
    }

    /// # Safety
    /// No row, counted from `corner`, may start beyond `last`.
    #[inline(always)]
    pub unsafe fn within(corner: usize, rows: [usize; M], last: usize, [column, width]: [usize; 2]) -> Self {
        Self { corner, rows, last, column, width, count: M }
    }

    /// Says that only the first `count` rows are new.
    #[inline(always)]
    pub fn first(self, count: usize) -> Self {
        Self { count, ..self }
    }

    /// Writes the first row of each `GROUP`.
    #[inline(always)]
    pub fn put<S: Simd, const N: usize, const GROUP: usize>(
        &self,
        simd: S,
        tile: [[S::Vector; N]; M],
        values: &mut [f32],
    ) {
        self.check(values);
        // Asked once for the tile, so that whole vectors have a run without branches.
        let whole = N > 1 || self.width >= S::LANES;
        macro_rules! rows {
            ($whole:literal) => {
                unrolled!(g in M / GROUP => {
                    // SAFETY: checked above.
                    store::<S, N>(simd, tile[g * GROUP], unsafe { self.row(g * GROUP, values) }, $whole);
                })
            };
        }
        if whole { rows!(true) } else { rows!(false) }
    }

    /// Adds each new row in turn, since they may overlap.
    #[inline(always)]
    pub fn add<S: Simd, const N: usize>(&self, simd: S, tile: [[S::Vector; N]; M], values: &mut [f32]) {
        self.check(values);
        unrolled!(m in M => if m < self.count {
            // SAFETY: checked above.
            let row = unsafe { self.row(m, values) };
            // All are read before any is written, so that the values in an overlap are added to once.
            let mut sums = load::<S, N>(simd, row);
            for n in 0..N {
                sums[n] = tile[m][n] + sums[n];
            }
            store(simd, sums, row, N > 1 || row.len() >= S::LANES);
        });
    }

    /// Adds the values at its places to `tile`.
    #[inline(always)]
    pub fn gather<S: Simd, const N: usize>(&self, simd: S, values: &[f32], tile: &mut [[S::Vector; N]; M]) {
        self.check(values);
        unrolled!(m in M => {
            // SAFETY: as in `row`.
            let row = unsafe { values.get_unchecked(self.column + self.corner + self.rows[m]..).get_unchecked(..self.width) };
            let vectors = load::<S, N>(simd, row);
            for n in 0..N {
                tile[m][n] = tile[m][n] + vectors[n];
            }
        });
    }

    /// Its vectors of `values`, which has one for each column.
    #[inline(always)]
    pub fn of_columns<S: Simd, const N: usize>(&self, simd: S, values: &[f32]) -> [S::Vector; N] {
        load(simd, &values[self.column..][..self.width])
    }

    #[inline(always)]
    fn check(&self, values: &[f32]) {
        assert!(self.last < (values.len() + 1).saturating_sub(self.column.saturating_add(self.width)));
    }

    /// # Safety
    /// `values` must have passed [`Places::check`].
    #[inline(always)]
    unsafe fn row<'v>(&self, m: usize, values: &'v mut [f32]) -> &'v mut [f32] {
        // SAFETY: the row starts by `last`, which leaves room for its columns.
        unsafe {
            let rows = values.get_unchecked_mut(self.column + self.corner..);
            rows.get_unchecked_mut(self.rows[m]..).get_unchecked_mut(..self.width)
        }
    }
}

#[inline(always)]
fn start<S: Simd, const N: usize>(n: usize, row: &[f32]) -> usize {
    if n + 1 < N || N == 1 { n * S::LANES } else { row.len() - S::LANES }
}

#[inline(always)]
fn load<S: Simd, const N: usize>(simd: S, row: &[f32]) -> [S::Vector; N] {
    let whole = N > 1 || row.len() >= S::LANES;
    let mut vectors = [simd.zero(); N];
    for n in 0..N {
        vectors[n] = if whole { simd.load(&row[start::<S, N>(n, row)..]) } else { simd.load_part(row) };
    }
    vectors
}

#[inline(always)]
fn store<S: Simd, const N: usize>(simd: S, vectors: [S::Vector; N], row: &mut [f32], whole: bool) {
    if !whole {
        return simd.store_part(vectors[0], row);
    }
    for n in 0..N {
        let start = start::<S, N>(n, row);
        simd.store(vectors[n], &mut row[start..]);
    }
}
