//! The matrix product behind convolution and its gradients, a register tile at a time.
//!
//! One operand is read a value at a time and broadcast, the other a vector at a time. Both are reached
//! through strides, so that a convolution needs no copy of its patches.

use super::Simd;
use super::walk::Walk;

/// For each row and column, the sum over `depth` of `scalars[row + k] * vectors[column + k]`.
pub(crate) struct Product<'a, const GROUP: usize> {
    pub scalars: &'a [f32],
    /// Where each group of rows starts in `scalars`, and where its sums go.
    pub rows: Walk,
    /// The rows of a group, from its start. Their sums are handed over together.
    pub group: [usize; GROUP],
    pub vectors: &'a [f32],
    pub columns: usize,
    /// From one vector of columns to the next.
    pub column_step: usize,
    /// Through `scalars` and `vectors`.
    pub depth: Walk,
}

impl<const GROUP: usize> Product<'_, GROUP> {
    /// Sums begin at `start(column, width)` and end in `finish(place, column, width, sums)`.
    /// `PADDED` promises that the last columns can be read as a whole vector.
    #[inline(always)]
    pub fn run<S: Simd, const PADDED: bool>(
        &self,
        simd: S,
        start: impl Fn(usize, usize) -> S::Vector,
        mut finish: impl FnMut(usize, usize, usize, [S::Vector; GROUP]),
    ) {
        let whole = if PADDED { self.columns.div_ceil(S::LANES) } else { self.columns / S::LANES };
        let (start, finish, mut done) = (&start, &mut finish, 0);
        // Eight sums keep two multiply-add units busy; beyond that, wider tiles load less.
        while done < whole {
            done += match whole - done {
                1 if S::LANES == 1 => self.strip::<S, 4, 1, false>(simd, done, start, finish),
                1 => self.strip::<S, 8, 1, false>(simd, done, start, finish),
                2 | 4 if S::ROOMY => self.strip::<S, 8, 2, false>(simd, done, start, finish),
                2 | 4 => self.strip::<S, 4, 2, false>(simd, done, start, finish),
                _ if S::ROOMY => self.strip::<S, 8, 3, false>(simd, done, start, finish),
                _ => self.strip::<S, 4, 3, false>(simd, done, start, finish),
            };
        }
        if !PADDED && whole * S::LANES < self.columns {
            self.strip::<S, 8, 1, true>(simd, whole, start, finish);
        }
    }

    /// All rows, `M` at a time, of the `N` vectors from the `first`. Returns `N`.
    #[inline(always)]
    fn strip<S: Simd, const M: usize, const N: usize, const PART: bool>(
        &self,
        simd: S,
        first: usize,
        start: &impl Fn(usize, usize) -> S::Vector,
        finish: &mut impl FnMut(usize, usize, usize, [S::Vector; GROUP]),
    ) -> usize {
        simd.enter(
            #[inline(always)]
            || {
                let last_width = (self.columns - (first + N - 1) * S::LANES).min(S::LANES);
                let width = |n: usize| if n + 1 == N { last_width } else { S::LANES };
                let mut starts = [simd.zero(); N];
                for n in 0..N {
                    starts[n] = start((first + n) * S::LANES, width(n));
                }
                let operands = Operands::<N>::new(self, first, if PART { last_width } else { S::LANES });
                let (mut cursor, mut left) = (self.rows.cursor(), self.rows.count());
                while left > 0 {
                    let mut groups = [[0; 2]; M];
                    cursor.take(&mut groups[..M / GROUP]);
                    let mut rows = [0; M];
                    for m in 0..M {
                        rows[m] = groups[m / GROUP][0] + self.group[m % GROUP];
                    }
                    let sums = operands.sum::<S, M, PART>(simd, rows, starts);
                    for g in 0..M / GROUP {
                        if g < left {
                            for n in 0..N {
                                let mut group = [simd.zero(); GROUP];
                                for member in 0..GROUP {
                                    group[member] = sums[g * GROUP + member][n];
                                }
                                finish(groups[g][1], (first + n) * S::LANES, width(n), group);
                            }
                        }
                    }
                    left = left.saturating_sub(M / GROUP);
                }
            },
        );
        N
    }
}

/// Slices whose lengths are checked once, so that the inner loop needs no checks.
struct Operands<'a, const N: usize> {
    scalars: &'a [f32],
    /// Rows that start before this stay within `scalars`.
    row_limit: usize,
    /// Each is long enough for `width` values at every depth.
    columns: [&'a [f32]; N],
    width: usize,
    depth: Walk,
}

impl<'a, const N: usize> Operands<'a, N> {
    #[inline(always)]
    fn new<const GROUP: usize>(product: &Product<'a, GROUP>, first: usize, width: usize) -> Self {
        let &Product { scalars, vectors, column_step, depth, .. } = product;
        let length = depth.reach(1).saturating_add(width);
        let columns = core::array::from_fn(|n| &vectors[(first + n) * column_step..][..length]);
        Self { scalars, row_limit: scalars.len().saturating_sub(depth.reach(0)), columns, width, depth }
    }

    #[inline(always)]
    #[expect(unsafe_code, reason = "a bounds check for each load would outnumber the multiply-adds")]
    fn sum<S: Simd, const M: usize, const PART: bool>(
        &self,
        simd: S,
        rows: [usize; M],
        starts: [S::Vector; N],
    ) -> [[S::Vector; N]; M] {
        let mut lines = [self.scalars; M];
        for m in 0..M {
            assert!(rows[m] < self.row_limit);
            // SAFETY: `row_limit` is at most the length.
            lines[m] = unsafe { self.scalars.get_unchecked(rows[m]..) };
        }
        let mut sums = [starts; M];
        self.depth.each(
            #[inline(always)]
            |scalar, vector| {
                let mut vectors = [simd.zero(); N];
                for n in 0..N {
                    // SAFETY: `vector` is at most the depth's reach, and `new` cut each column to that plus `width`.
                    let values =
                        unsafe { self.columns[n].get_unchecked(vector..vector.unchecked_add(self.width)) };
                    vectors[n] = if PART { simd.load_part(values) } else { simd.load(values) };
                }
                for m in 0..M {
                    // SAFETY: `scalar` is at most the depth's reach, for which `row_limit` leaves room.
                    let value = simd.splat(unsafe { *lines[m].get_unchecked(scalar) });
                    for n in 0..N {
                        sums[m][n] = simd.mul_add(value, vectors[n], sums[m][n]);
                    }
                }
            },
        );
        sums
    }
}
