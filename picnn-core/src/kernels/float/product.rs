//! The matrix product behind convolution and its gradients, a register tile at a time.
//!
//! One operand is read a value at a time and broadcast, the other a vector at a time. Both are reached
//! through strides, so that a convolution needs no copy of its patches.

use super::places::Places;
use super::reduction::Reduction;
use super::tile::{Lines, unchecked_products};
use crate::kernels::simd::{Simd, opaque, unrolled};
use crate::kernels::strided::{Cursor, Strided};

/// For each row and column, the sum over `depth` of `scalars[row + k] * vectors[column + k]`.
#[derive(Clone, Copy)]
pub(crate) struct Product<'a, const GROUP: usize, D> {
    pub scalars: &'a [f32],
    /// Where each group of rows starts in `scalars`, and where its sums go.
    pub rows: Strided,
    /// The rows of a group, from its start. Their sums are handed over together.
    pub group: [usize; GROUP],
    pub vectors: &'a [f32],
    pub columns: usize,
    /// Through `scalars` and `vectors`.
    pub depth: D,
    pub repeat: Repeat,
}

/// Several products of one shape: how many, and how far apart their scalars, vectors and sums are.
#[derive(Clone, Copy)]
pub(crate) struct Repeat(pub usize, pub [usize; 3]);

impl Repeat {
    pub const ONCE: Self = Self(1, [0; 3]);
}

/// Where a product's vectors of columns are.
#[derive(Clone, Copy)]
enum Columns {
    InPlace,
    /// With the distance from one to the next.
    Packed(usize),
}

/// Where vector `index` of a run of values starts. The last ends with the run, and so may overlap the one
/// before it. That spares masks, which are slow on most CPUs.
#[inline(always)]
pub(crate) fn vector_start(index: usize, run: usize, lanes: usize) -> usize {
    (index * lanes).min(run.saturating_sub(lanes))
}

/// Where a product's sums begin and end.
pub(crate) trait Sink<const GROUP: usize> {
    /// What the sums of `width` columns start from.
    #[inline(always)]
    fn start<S: Simd>(&self, simd: S, _column: usize, _width: usize) -> S::Vector {
        simd.zero()
    }

    /// Takes a tile's sums. The rows of a group have one place.
    fn finish<S: Simd, const M: usize, const N: usize>(
        &mut self,
        simd: S,
        places: Places<M>,
        sums: [[S::Vector; N]; M],
    );
}

/// Stores each sum, or adds it to what is there.
pub(crate) struct Plain<'a> {
    pub values: &'a mut [f32],
    pub adds: bool,
}

impl Sink<1> for Plain<'_> {
    #[inline(always)]
    fn finish<S: Simd, const M: usize, const N: usize>(
        &mut self,
        simd: S,
        places: Places<M>,
        sums: [[S::Vector; N]; M],
    ) {
        if self.adds {
            places.add(simd, sums, self.values);
        } else {
            places.put::<S, N, 1>(simd, sums, self.values);
        }
    }
}

impl<const GROUP: usize, D: Reduction> Product<'_, GROUP, D> {
    /// For columns that are neighbours in `vectors`. `ROWS`, 8 or 9, are taken at a time.
    #[inline(always)]
    pub fn run<S: Simd, const ROWS: usize>(&self, simd: S, sink: impl Sink<GROUP>) {
        if const { S::LANES > 1 } && self.columns < S::LANES {
            self.strip::<S, ROWS, 1, true, true, _>(simd, 0, Columns::InPlace, sink);
        } else {
            self.strips::<S, ROWS>(simd, Columns::InPlace, sink);
        }
    }

    /// For vectors of columns that are packed `step` apart, each whole even if the columns are few.
    #[inline(always)]
    pub fn run_packed<S: Simd, const ROWS: usize>(&self, simd: S, step: usize, sink: impl Sink<GROUP>) {
        if const { S::LANES > 1 } && self.columns < S::LANES {
            self.strip::<S, ROWS, 1, true, false, _>(simd, 0, Columns::Packed(step), sink);
        } else {
            self.strips::<S, ROWS>(simd, Columns::Packed(step), sink);
        }
    }

    /// The same where the columns fill at least a vector, with the height of tile that wastes the least.
    #[inline(always)]
    pub fn run_whole<S: Simd>(&self, simd: S, step: usize, sink: impl Sink<GROUP>) {
        let rows = self.rows.count();
        // With 16 registers the tiles have four rows or five, and ten sums hide more of the multiplier's latency.
        let is_tall = if const { S::ROOMY } {
            tile_rows(rows) == 9
        } else {
            15 * rows.next_multiple_of(5) < 16 * rows.next_multiple_of(4)
        };
        match is_tall {
            true => self.strips::<S, 9>(simd, Columns::Packed(step), sink),
            false => self.strips::<S, 8>(simd, Columns::Packed(step), sink),
        }
    }

    /// The same a row at a time, for so few rows that a taller tile would be mostly empty.
    #[inline(always)]
    pub fn run_by_row<S: Simd>(&self, simd: S, step: usize, mut sink: impl Sink<GROUP>) {
        const { assert!(GROUP == 1, "a tile's rows must be whole groups") };
        let vectors = self.columns.div_ceil(S::LANES);
        let columns = Columns::Packed(step);
        let mut done = 0;
        while done < vectors {
            (done, sink) = match vectors - done {
                1 => self.strip::<S, 1, 1, false, false, _>(simd, done, columns, sink),
                3 => self.strip::<S, 1, 3, false, false, _>(simd, done, columns, sink),
                6 | 8.. => self.strip::<S, 1, 6, false, false, _>(simd, done, columns, sink),
                _ => self.strip::<S, 1, 2, false, false, _>(simd, done, columns, sink),
            };
        }
    }

    /// Wider tiles load less. The last vector is never left alone, since it must be added together with the
    /// one that it overlaps.
    #[inline(always)]
    fn strips<S: Simd, const ROWS: usize>(&self, simd: S, columns: Columns, mut sink: impl Sink<GROUP>) {
        const { Self::check_rows(ROWS) };
        let vectors = self.columns.div_ceil(S::LANES);
        let mut done = 0;
        macro_rules! strip {
            ($rows:tt, $vectors:literal) => {
                self.strip::<S, $rows, $vectors, false, false, _>(simd, done, columns, sink)
            };
        }
        while done < vectors {
            let left = vectors - done;
            (done, sink) = if const { S::LANES == 1 } {
                match left {
                    1 => strip!(4, 1),
                    2 | 4 => strip!(4, 2),
                    _ => strip!(4, 3),
                }
            } else if const { S::ROOMY } {
                match left {
                    1 => strip!(ROWS, 1),
                    _ if left == 2 || left == 4 || (S::BY_LANE && left > 4) => strip!(ROWS, 2),
                    _ if const { S::BY_LANE } => strip!(4, 3),
                    _ => strip!(ROWS, 3),
                }
            } else {
                // With 16 registers, the compiler spills a tile that is three wide.
                match left % 2 {
                    1 => strip!(ROWS, 1),
                    _ if const { ROWS == 9 } => strip!(5, 2),
                    _ => strip!(4, 2),
                }
            };
        }
    }

    /// A tile's rows must be whole groups, or it would write rows that were never checked. A tile has `rows`, or
    /// 4, or 5 in place of 9. A group that divides both 4 and 9 is a single row, so these two cover all three.
    const fn check_rows(rows: usize) {
        assert!(
            rows.is_multiple_of(GROUP) && 4_usize.is_multiple_of(GROUP),
            "a tile's rows must be whole groups"
        );
    }

    /// All rows, `M` at a time, of the `N` vectors from the `first`. Returns where they end. `NARROW` sums
    /// fill no vector, nor with `PART` do the columns. The sink is moved in and out, so that it can live in
    /// registers.
    #[inline(always)]
    #[expect(unsafe_code, reason = "the bounds are checked once for all the tiles")]
    fn strip<
        S: Simd,
        const M: usize,
        const N: usize,
        const NARROW: bool,
        const PART: bool,
        K: Sink<GROUP>,
    >(
        &self,
        simd: S,
        first: usize,
        columns: Columns,
        sink: K,
    ) -> (usize, K) {
        simd.enter(
            #[inline(always)]
            move || {
                let mut sink = sink;
                let Self { rows, group, depth, repeat: Repeat(count, apart), .. } = *self;
                let column = first * S::LANES;
                let [reach, vector_reach] = depth.reach();
                // The clamp spares the loop its checks of the width.
                let [least, most] = if NARROW {
                    [0, S::LANES - 1]
                } else {
                    [S::LANES.max((N - 1) * S::LANES + 1), N * S::LANES]
                };
                let width = (self.columns - column).clamp(least, most);
                let read = if PART { width } else { S::LANES };
                let furthest = group.into_iter().fold(0, usize::max).saturating_add(rows.last(0));
                let mut starts = [simd.zero(); N];
                let mut places = [0; N];
                let mut regular = [[0; 2]; M];
                for n in 0..N {
                    let place =
                        column + if n + 1 < N { n * S::LANES } else { width.saturating_sub(S::LANES) };
                    starts[n] = sink.start(simd, place, width.min(S::LANES));
                    places[n] = if let Columns::Packed(step) = columns { (first + n) * step } else { place };
                }
                let [across, on] = rows.0[2].steps;
                for m in 0..M {
                    regular[m] = [m / GROUP * across + group[m % GROUP], m / GROUP * on];
                }
                let mut irregular = regular;
                for round in 0..count {
                    let scalars = &self.scalars[round * apart[0]..];
                    assert!(furthest.saturating_add(reach) < scalars.len());
                    let vectors =
                        Lines::checked(&self.vectors[round * apart[1]..], places, vector_reach, read);
                    let mut cursor = rows.cursor();
                    let mut left = rows.count();
                    let last = rows.last(1).saturating_add(round * apart[2]);
                    while left > 0 {
                        let (mut at, tiles, offsets) = match cursor.strides(M / GROUP) {
                            (corner, tiles @ 1..) => (corner, tiles, &regular),
                            _ => ([0; 2], 1, &*list(&mut cursor, left, &group, &mut irregular)),
                        };
                        let mut lines = [0; M];
                        let mut targets = [0; M];
                        unrolled!(m in M => [lines[m], targets[m]] = offsets[m]);
                        for _ in 0..tiles {
                            let [from, to] = [opaque(at[0]), opaque(at[1] + round * apart[2])];
                            // SAFETY: a cursor stays within its loops, so each line starts by `furthest`,
                            // which leaves room for the depth's reach. The vectors were checked against it.
                            let sums = unsafe {
                                let lines = Lines::unchecked(scalars.get_unchecked(from..), lines);
                                let starts = [starts; M];
                                unchecked_products::<S, D, M, N, PART>(
                                    simd, lines, vectors, &depth, read, starts,
                                )
                            };
                            // SAFETY: likewise, no row's place lies beyond the loops' last.
                            let places = unsafe { Places::within(to, targets, last, [column, width]) };
                            sink.finish(simd, places.first(left), sums);
                            at = [from + M / GROUP * across, at[1] + M / GROUP * on];
                        }
                        left = left.saturating_sub(tiles * (M / GROUP));
                    }
                }
                (first + N, sink)
            },
        )
    }
}

/// The height of tile that wastes the fewest rows.
pub(crate) const fn tile_rows(rows: usize) -> usize {
    if rows.next_multiple_of(9) < rows.next_multiple_of(8) { 9 } else { 8 }
}

/// The offsets of a tile whose rows are not evenly spaced. Past the `left` groups, the last is repeated.
#[inline(never)]
fn list<'a, const M: usize, const GROUP: usize>(
    cursor: &mut Cursor,
    left: usize,
    group: &[usize; GROUP],
    offsets: &'a mut [[usize; 2]; M],
) -> &'a mut [[usize; 2]; M] {
    let mut at = [0; 2];
    for (index, members) in offsets.as_chunks_mut::<GROUP>().0.iter_mut().enumerate() {
        if index < left {
            at = cursor.step();
        }
        members.iter_mut().zip(group).for_each(|(offset, member)| *offset = [at[0] + member, at[1]]);
    }
    offsets
}
