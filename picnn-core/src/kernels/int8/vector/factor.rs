//! [`rescale::requantise`](crate::kernels::int8::rescale::requantise) on vectors, which the compiler does not find by itself.

use fearless_simd::{SimdBase, SimdMask};

use super::dot::Set;

/// The factors of `N` vectors of sums, with all that can be worked out beforehand.
pub struct Factors<S: Set, const N: usize> {
    set: S,
    multipliers: [S::i32s; N],
    up: [S::i32s; N],
    down: [S::i32s; N],
    halves: [S::i32s; N],
    zero: i32,
    /// Whether any sum is shifted up, as few are.
    shifts_up: bool,
    /// The same for [`Set::requantise_relu`], which is faster, and whether that gives the same bytes.
    relu_factors: [S::ReluFactor; N],
    suits_relu: bool,
}

impl<S: Set, const N: usize> Factors<S, N> {
    /// `zero` is added to the results.
    #[inline(always)]
    pub fn new(set: S, multipliers: [S::i32s; N], shifts: [S::i32s; N], zero: i32) -> Self {
        let [mut up, mut down, mut halves] = [shifts; 3];
        let mut relu_factors = [set.relu_factor(multipliers[0], shifts[0]); N];
        let mut shifts_up = false;
        let mut suits_relu = zero == -128;
        for n in 0..N {
            (up[n], down[n]) = (shifts[n].max(0) & 31, (shifts[n].max(0) - shifts[n]) & 31);
            halves[n] = (S::i32s::splat(set, 1) << down[n] >> 1).abs();
            shifts_up |= up[n].simd_gt(0).any_true();
            relu_factors[n] = set.relu_factor(multipliers[n], down[n].max(1));
            let usual = down[n].simd_gt(0) & down[n].simd_lt(24) & (multipliers[n] + halves[n]).simd_gt(0);
            suits_relu &= (usual | multipliers[n].simd_eq(0) & down[n].simd_eq(0)).all_true();
        }
        Self { set, multipliers, up, down, halves, zero, shifts_up, relu_factors, suits_relu }
    }

    /// Hands `take` each row's number and its results. With a zero of −128, those below it may be inexact.
    #[inline(always)]
    pub fn apply(&self, rows: &mut [[S::i32s; N]], mut take: impl FnMut(usize, [S::i32s; N])) {
        if self.suits_relu {
            return each_row(
                rows,
                #[inline(always)]
                |number, &mut mut row| {
                    for n in 0..N {
                        row[n] = self.set.requantise_relu(row[n], &self.relu_factors[n]);
                    }
                    take(number, row);
                },
            );
        }
        if self.shifts_up {
            each_row(
                rows,
                #[inline(always)]
                |_, row| {
                    for n in 0..N {
                        row[n] <<= self.up[n];
                    }
                },
            );
        }
        each_row(
            rows,
            #[inline(always)]
            |number, &mut mut row| {
                for n in 0..N {
                    let product = self.set.high_product(row[n], self.multipliers[n]);
                    // Ties go away from zero, unless nothing is shifted out.
                    let nudged = product + ((product & -self.down[n]) >> 31);
                    row[n] = ((nudged + self.halves[n]) >> self.down[n]) + self.zero;
                }
                take(number, row);
            },
        );
    }
}

/// Written out, since a loop that the compiler chose not to unroll would take a tile's sums out of their registers.
#[inline(always)]
fn each_row<Row>(rows: &mut [Row], mut visit: impl FnMut(usize, &mut Row)) {
    macro_rules! unrolled {
        ($($number:literal)*) => {$(
            if let Some(row) = rows.get_mut($number) {
                visit($number, row);
            }
        )*};
    }
    assert!(rows.len() <= 8);
    unrolled!(0 1 2 3 4 5 6 7);
}
