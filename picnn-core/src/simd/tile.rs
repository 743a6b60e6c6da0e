//! The matrix product behind convolution and its gradients, a register tile at a time.
//!
//! One operand is read a value at a time and broadcast, the other a vector at a time. Both are reached
//! through strides, so that a convolution needs no copy of its patches.

use super::Simd;
use super::walk::Walk;

/// For each row and column, the sum over `depth` of `scalars[row + k] * vectors[column + k]`.
#[derive(Clone, Copy)]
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

/// Where a product's sums begin and end.
pub(crate) trait Sink<const GROUP: usize> {
    /// What the sums of `width` columns start from.
    #[inline(always)]
    fn start<S: Simd>(&self, simd: S, _column: usize, _width: usize) -> S::Vector {
        simd.zero()
    }

    /// Takes one group's sums for `width` columns, which reach into the last of the `N` vectors.
    fn finish<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        place: usize,
        column: usize,
        width: usize,
        sums: [[S::Vector; N]; GROUP],
    );
}

/// Stores each sum, or with `ADD` adds it to what is there.
pub(crate) struct Plain<'a, const ADD: bool>(pub &'a mut [f32]);

impl<const ADD: bool> Sink<1> for Plain<'_, ADD> {
    #[inline(always)]
    fn finish<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        place: usize,
        column: usize,
        width: usize,
        [sums]: [[S::Vector; N]; 1],
    ) {
        simd.put_run::<N, ADD>(sums, &mut self.0[place + column..place + column + width]);
    }
}

/// A loop of up to eight rounds, written out. Left as a loop, it would send a tile's sums through memory.
macro_rules! unrolled {
    ($index:ident in $count:expr => $body:expr) => {
        unrolled!($index in $count => $body; 0 1 2 3 4 5 6 7)
    };
    ($index:ident in $count:expr => $body:expr; $($round:literal)*) => {$(
        if const { $round < $count } {
            let $index: usize = $round % ($count);
            $body
        }
    )*};
}

impl<const GROUP: usize> Product<'_, GROUP> {
    /// `PADDED` promises that the last columns can be read as a whole vector.
    #[inline(always)]
    pub fn run<S: Simd, const PADDED: bool>(&self, simd: S, mut sink: impl Sink<GROUP>) {
        let whole = if PADDED { self.columns.div_ceil(S::LANES) } else { self.columns / S::LANES };
        let mut done = 0;
        // Eight sums keep two multiply-add units busy; beyond that, wider tiles load less.
        while done < whole {
            (done, sink) = match whole - done {
                1 if S::LANES == 1 => self.strip::<S, 4, 1, false, _>(simd, done, sink),
                1 => self.strip::<S, 8, 1, false, _>(simd, done, sink),
                left if S::ROOMY && left % 4 == 0 && left % 3 != 0 => {
                    self.strip::<S, 4, 4, false, _>(simd, done, sink)
                }
                2 if S::ROOMY => self.strip::<S, 8, 2, false, _>(simd, done, sink),
                _ if S::ROOMY => self.strip::<S, 8, 3, false, _>(simd, done, sink),
                2 | 4 => self.strip::<S, 4, 2, false, _>(simd, done, sink),
                _ => self.strip::<S, 4, 3, false, _>(simd, done, sink),
            };
        }
        if S::LANES > 1 && !PADDED && whole * S::LANES < self.columns {
            self.strip::<S, 8, 1, true, _>(simd, whole, sink);
        }
    }

    /// All rows, `M` at a time, of the `N` vectors from the `first`. Returns where they end. The sink is
    /// moved in and out, so that it can live in registers.
    #[inline(always)]
    #[expect(unsafe_code, reason = "a bounds check for each load would outnumber the multiply-adds")]
    fn strip<S: Simd, const M: usize, const N: usize, const PART: bool, K: Sink<GROUP>>(
        &self,
        simd: S,
        first: usize,
        sink: K,
    ) -> (usize, K) {
        simd.enter(
            #[inline(always)]
            move || {
                let mut sink = sink;
                let Self { scalars, rows, group, vectors, depth, .. } = *self;
                let (column, mut left) = (first * S::LANES, rows.count());
                let width = (self.columns - column).min(N * S::LANES);
                let read = if PART { width } else { S::LANES };
                let furthest = group.into_iter().fold(0, usize::max).saturating_add(rows.reach(0));
                assert!(furthest.saturating_add(depth.reach(0)) < scalars.len() && depth.count() > 0);
                let (mut starts, mut columns) = ([simd.zero(); N], [vectors; N]);
                for n in 0..N {
                    starts[n] = sink.start(simd, column + n * S::LANES, (width - n * S::LANES).min(S::LANES));
                    columns[n] =
                        &vectors[(first + n) * self.column_step..][..depth.reach(1).saturating_add(read)];
                }
                let mut cursor = rows.cursor();
                while left > 0 {
                    let (mut groups, mut lines) = ([[0; 2]; M], [scalars; M]);
                    cursor.take(&mut groups[..M / GROUP]);
                    for m in 0..M {
                        // SAFETY: a cursor stays within its walk's reach, so this is at most `furthest`.
                        lines[m] =
                            unsafe { scalars.get_unchecked(groups[m / GROUP][0] + group[m % GROUP]..) };
                    }
                    // SAFETY: each line starts by `furthest`, which leaves room for the depth's reach, and
                    // each column was cut to that reach and `read` more.
                    let sums = unsafe { tile::<S, M, N, PART>(simd, lines, columns, &depth, read, starts) };
                    unrolled!(g in M / GROUP => if g < left {
                        let mut members = [starts; GROUP];
                        members.copy_from_slice(&sums[g * GROUP..][..GROUP]);
                        sink.finish(simd, groups[g][1], column, width, members);
                    });
                    left = left.saturating_sub(M / GROUP);
                }
                (first + N, sink)
            },
        )
    }
}

/// # Safety
/// At every step of `depth`, each line must have a value and each column `read` of them.
#[inline(always)]
#[expect(unsafe_code, reason = "the caller checks the bounds once")]
unsafe fn tile<S: Simd, const M: usize, const N: usize, const PART: bool>(
    simd: S,
    lines: [&[f32]; M],
    columns: [&[f32]; N],
    depth: &Walk,
    read: usize,
    starts: [S::Vector; N],
) -> [[S::Vector; N]; M] {
    let mut sums = [starts; M];
    depth.each(
        #[inline(always)]
        |scalar, vector| {
            let mut vectors = [simd.zero(); N];
            for n in 0..N {
                // SAFETY: by this function's contract.
                let values = unsafe { columns[n].get_unchecked(vector..).get_unchecked(..read) };
                vectors[n] = if PART { simd.load_part(values) } else { simd.load(values) };
            }
            for m in 0..M {
                // SAFETY: by this function's contract.
                let value = simd.splat(unsafe { *lines[m].get_unchecked(scalar) });
                for n in 0..N {
                    sums[m][n] = simd.mul_add(value, vectors[n], sums[m][n]);
                }
            }
        },
    );
    sums
}
