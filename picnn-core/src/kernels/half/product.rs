//! A convolution's matrix product in half precision. Its sums are widened to `f32` for a [`Sink`].
#![expect(unsafe_code, reason = "the instructions need a proof, and one bounds check serves all the tiles")]

use core::arch::aarch64::*;

use bytemuck::cast;
use fearless_simd::{Neon, SimdFrom, f32x4};

use super::HalfPrecision;
use crate::kernels::float::places::Places;
use crate::kernels::float::product::{Sink, vector_start};
use crate::kernels::float::reduction::{Reduction, Table};
use crate::kernels::float::tile::update;
use crate::kernels::simd::unrolled;
use crate::kernels::simd::wide::{Wide, neon};
use crate::kernels::strided::{Cursor, Strided};

const LANES: usize = HalfPrecision::LANES;

/// Rounds `values` into the start of `halves`. One beyond ±65,504 becomes infinite.
pub(crate) fn narrow(values: &[f32], halves: &mut [u16]) {
    let rest = narrow_blocks::<{ 4 * LANES }>(values, halves);
    let rest = rest + narrow_blocks::<LANES>(&values[rest..], &mut halves[rest..]);
    for (half, &value) in halves[rest..].iter_mut().zip(&values[rest..]) {
        *half = narrow_vector([value; LANES])[0];
    }
}

/// The same for whole blocks of `N` values. Returns where they end.
#[inline(always)]
fn narrow_blocks<const N: usize>(values: &[f32], halves: &mut [u16]) -> usize {
    let blocks = values.as_chunks::<N>().0;
    for (halves, block) in halves.as_chunks_mut::<N>().0.iter_mut().zip(blocks) {
        for (halves, &vector) in halves.as_chunks_mut().0.iter_mut().zip(block.as_chunks().0) {
            *halves = narrow_vector(vector);
        }
    }
    blocks.len() * N
}

#[inline(always)]
pub(crate) fn narrow_vector(values: [f32; LANES]) -> [u16; LANES] {
    let [low, high] = cast(values);
    // SAFETY: every 64-bit ARM CPU with an operating system has these conversions.
    cast(unsafe { vreinterpretq_u16_f16(vcvt_high_f16_f32(vcvt_f16_f32(low), high)) })
}

/// For each row and column, the sum over `depth` of `scalars[row + k] * vectors[column + k]`.
#[derive(Clone, Copy)]
pub(crate) struct Product<'a, const GROUP: usize> {
    pub scalars: &'a [u16],
    /// Where each group of rows starts in `scalars`, and where its sums go.
    pub rows: Strided,
    /// The rows of a group, from its start. Their sums are handed over together.
    pub group: [usize; GROUP],
    /// A panel for each vector of columns. The last lies at its [`vector_start`].
    pub vectors: &'a [u16],
    pub panel_len: usize,
    /// At least a vector of them.
    pub columns: usize,
    /// Through `scalars` and a panel.
    pub depth: Table<'a>,
}

impl<const GROUP: usize> Product<'_, GROUP> {
    /// How many `scalars` it reads.
    pub fn scalars_read(&self) -> usize {
        let member = self.group.into_iter().fold(0, usize::max);
        self.rows.last(0).saturating_add(member).saturating_add(self.depth.reach()[0]).saturating_add(1)
    }

    pub fn run(&self, _: HalfPrecision, sink: impl Sink<GROUP>) {
        assert!(self.scalars_read() <= self.scalars.len() && self.columns >= LANES);
        assert!(self.depth.reach()[1].saturating_add(LANES) <= self.panel_len);
        assert!(self.panel_len.saturating_mul(self.columns.div_ceil(LANES)) <= self.vectors.len());
        let Some(simd) = neon() else { unreachable!("half precision is a part of NEON") };
        // SAFETY: the caller has the proof, and the operands were just checked.
        unsafe { self.tiles(simd, sink) }
    }

    /// Eight rows at a time. The last few get a lower and wider tile, which wastes less.
    ///
    /// # Safety
    /// This and the functions below need `FEAT_FP16`, and the assertions of [`Self::run`].
    #[target_feature(enable = "fp16")]
    unsafe fn tiles(&self, simd: Wide<Neon>, mut sink: impl Sink<GROUP>) {
        let mut cursor = self.rows.cursor();
        let mut left = self.rows.count();
        while left > 0 {
            // SAFETY: by this function's contract.
            left -= unsafe {
                match left * GROUP {
                    ..=2 if const { GROUP == 1 } => self.across::<1, 8>(simd, &mut cursor, left, &mut sink),
                    ..=4 => self.across::<4, 4>(simd, &mut cursor, left, &mut sink),
                    _ => self.across::<8, 2>(simd, &mut cursor, left, &mut sink),
                }
            };
        }
    }

    /// All the columns of the next `M` rows, up to `N` vectors at a time. Past the `left` groups, the last is
    /// repeated. Returns how many groups it took.
    #[inline(always)]
    unsafe fn across<const M: usize, const N: usize>(
        &self,
        simd: Wide<Neon>,
        cursor: &mut Cursor,
        left: usize,
        sink: &mut impl Sink<GROUP>,
    ) -> usize {
        let mut lines = [self.scalars.as_ptr(); M];
        let mut targets = [0; M];
        let mut at = [0; 2];
        unrolled!(m in M => {
            if m.is_multiple_of(GROUP) && m / GROUP < left {
                at = cursor.step();
            }
            lines[m] = lines[m].wrapping_add(at[0] + self.group[m % GROUP]);
            targets[m] = at[1];
        });
        let vectors = self.columns.div_ceil(LANES);
        let mut done = 0;
        while done < vectors {
            // SAFETY: a cursor stays within its loops, and each tile ends by the last vector.
            done += unsafe {
                match vectors - done {
                    rest if rest >= N => self.tile::<M, N>(simd, lines, targets, done, sink),
                    2.. if const { N > 2 } => self.tile::<M, 2>(simd, lines, targets, done, sink),
                    _ => self.tile::<M, 1>(simd, lines, targets, done, sink),
                }
            };
        }
        left.min(M / GROUP)
    }

    /// The `N` vectors from the `first`, of rows that start at `lines` and go to `targets`. Returns `N`.
    #[inline(always)]
    unsafe fn tile<const M: usize, const N: usize>(
        &self,
        simd: Wide<Neon>,
        lines: [*const u16; M],
        targets: [usize; M],
        first: usize,
        sink: &mut impl Sink<GROUP>,
    ) -> usize {
        // SAFETY: by the contract of `tiles`. The lines and targets are those of rows, and the panels exist.
        unsafe {
            let panels = core::array::from_fn(|n| self.vectors.as_ptr().add((first + n) * self.panel_len));
            let sums = sums::<M, N>(lines, panels, &self.depth);
            unrolled!(n in N => {
                let column = vector_start(first + n, self.columns, LANES);
                let starts = [column, column + LANES / 2].map(|column| sink.start(simd, column, LANES / 2));
                let mut wide = [starts; M];
                unrolled!(m in M => {
                    wide[m][0] += f32x4::simd_from(simd.0, vcvt_f32_f16(vget_low_f16(sums[m][n])));
                    wide[m][1] += f32x4::simd_from(simd.0, vcvt_high_f32_f16(sums[m][n]));
                });
                sink.finish(simd, Places::within(0, targets, self.rows.last(1), [column, LANES]), wide);
            });
        }
        N
    }
}

/// A tile's sums. Values are loaded in pairs, and each is multiplied from its lane.
///
/// # Safety
/// The CPU must have `FEAT_FP16`. At the depth's reach, each line must have a value and each panel a vector.
#[inline(always)]
unsafe fn sums<const M: usize, const N: usize>(
    lines: [*const u16; M],
    panels: [*const u16; N],
    depth: &Table,
) -> [[float16x8_t; N]; M] {
    // SAFETY: by this function's contract, as both values of a pair are steps of the depth.
    unsafe {
        let zero = vreinterpretq_f16_u16(vdupq_n_u16(0));
        let weights = |n: usize, at: usize| vreinterpretq_f16_u16(vld1q_u16(panels[n].add(at)));
        let mut sums = [[zero; N]; M];
        depth.each_pair(
            #[inline(always)]
            |[first, _], [even, odd]| {
                update(
                    [zero; 2],
                    &mut sums,
                    #[inline(always)]
                    |m| {
                        let pair = lines[m].add(first).cast::<u32>().read_unaligned();
                        let pair = vreinterpret_f16_u32(cast([pair, 0]));
                        [vdupq_lane_f16::<0>(pair), vdupq_lane_f16::<1>(pair)]
                    },
                    #[inline(always)]
                    |n| [weights(n, even), weights(n, odd)],
                    #[inline(always)]
                    |a, b, sum| vfmaq_f16(vfmaq_f16(sum, b[0], a[0]), b[1], a[1]),
                );
            },
        );
        depth.each_odd(
            #[inline(always)]
            |first, second| {
                update(
                    zero,
                    &mut sums,
                    #[inline(always)]
                    |m| vreinterpretq_f16_u16(vld1q_dup_u16(lines[m].add(first))),
                    #[inline(always)]
                    |n| weights(n, second),
                    #[inline(always)]
                    |a, b, sum| vfmaq_f16(sum, b, a),
                );
            },
        );
        sums
    }
}
