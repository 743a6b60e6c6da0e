//! [`rescale::twice`](crate::int8::rescale::twice) on vectors, which the compiler does not find by itself.

use fearless_simd::{SimdBase, SimdMask};

use super::dot::Set;

/// The factors of `N` vectors of sums, with all that can be worked out beforehand.
pub struct Factors<S: Set, const N: usize> {
    set: S,
    fractions: [S::i32s; N],
    up: [S::i32s; N],
    down: [S::i32s; N],
    halves: [S::i32s; N],
    /// Whether any sum is shifted up, as few are.
    raises: bool,
    /// Whether negative results must be right. Behind a ReLU they need only stay negative or be zero.
    signed: bool,
}

impl<S: Set, const N: usize> Factors<S, N> {
    #[inline(always)]
    pub fn new(set: S, fractions: [S::i32s; N], powers: [S::i32s; N], signed: bool) -> Self {
        let mut factors =
            Self { set, fractions, up: powers, down: powers, halves: powers, raises: false, signed };
        for n in 0..N {
            let up = powers[n].max(0);
            (factors.up[n], factors.down[n]) = (up & 31, (up - powers[n]) & 31);
            factors.halves[n] = (S::i32s::splat(set, 1) << factors.down[n] >> 1).abs();
            factors.raises |= up.simd_gt(0).any_true();
        }
        factors
    }

    /// Hands `take` each row's number and its results. There is one test for each rare step, for all the rows.
    #[inline(always)]
    pub fn apply(&self, rows: &mut [[S::i32s; N]], take: impl FnMut(usize, [S::i32s; N])) {
        if self.raises {
            for row in &mut *rows {
                for n in 0..N {
                    row[n] <<= self.up[n];
                }
            }
        }
        if self.signed { self.lower::<true>(rows, take) } else { self.lower::<false>(rows, take) }
    }

    #[inline(always)]
    fn lower<const SIGNED: bool>(&self, rows: &[[S::i32s; N]], mut take: impl FnMut(usize, [S::i32s; N])) {
        for (number, &(mut row)) in rows.iter().enumerate() {
            for n in 0..N {
                let mut product = self.set.times_fraction(row[n], self.fractions[n]);
                if SIGNED {
                    // Ties go away from zero, unless nothing is shifted out.
                    product += (product & -self.down[n]) >> 31;
                }
                row[n] = (product + self.halves[n]) >> self.down[n];
            }
            take(number, row);
        }
    }
}
