//! [`rescale::requantise`](crate::kernels::int8::rescale::requantise) on vectors, which the compiler does not find by itself.

use fearless_simd::SimdBase;

use super::dot::Set;

/// The cheapest way to scale some sums that gives the reference's bytes. Each also serves for those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rounding {
    /// For a zero of −128, as a ReLU has. Negative sums all end as that byte, so their ties do not matter.
    Relu,
    /// For a factor under a half, as nearly all are.
    Down,
    Any,
}

impl Rounding {
    pub const ALL: [Self; 3] = [Self::Relu, Self::Down, Self::Any];

    pub fn of(multiplier: i32, shift: i32, zero: i32) -> Self {
        // The reference adds half a step in 32 bits.
        let has_room = || multiplier >= 0 && multiplier.checked_add(1 << (-shift - 1)).is_some();
        let shifts_down = (multiplier, shift) == (0, 0) || ((-31..0).contains(&shift) && has_room());
        match (shifts_down, zero) {
            (true, -128) => Self::Relu,
            (true, _) => Self::Down,
            (false, _) => Self::Any,
        }
    }
}

/// The factors of `N` vectors of sums.
pub struct Factors<S: Set, const N: usize> {
    set: S,
    rounding: Rounding,
    multipliers: [S::i32s; N],
    shifts: [S::i32s; N],
    ready: [S::Factor; N],
}

impl<S: Set> Factors<S, 1> {
    /// One factor for all lanes, from its two `words`. `zero` is what will be added to the results.
    #[inline(always)]
    pub fn splat(set: S, words: &[i32], zero: i32) -> Self {
        let [multipliers, shifts] = [S::i32s::splat(set, words[0]), S::i32s::splat(set, words[1])];
        Self::new(set, [multipliers], [shifts], Rounding::of(words[0], words[1], zero))
    }
}

impl<S: Set, const N: usize> Factors<S, N> {
    #[inline(always)]
    pub fn new(set: S, multipliers: [S::i32s; N], shifts: [S::i32s; N], rounding: Rounding) -> Self {
        let mut ready = [set.factor(multipliers[0], shifts[0]); N];
        for n in 1..N {
            ready[n] = set.factor(multipliers[n], shifts[n]);
        }
        Self { set, rounding, multipliers, shifts, ready }
    }

    /// Hands `take` each row's number and its results, for [`Set::narrow`].
    #[inline(always)]
    pub fn apply(&self, rows: &[[S::i32s; N]], mut take: impl FnMut(usize, [S::i32s; N])) {
        // Written out, since a loop that the compiler chose not to unroll would take a tile's sums out of their registers.
        macro_rules! each {
            (|$sums:ident, $n:ident| $scaled:expr) => {
                each!(|$sums, $n| $scaled; 0 1 2 3 4 5 6 7)
            };
            (|$sums:ident, $n:ident| $scaled:expr; $($number:literal)*) => {{$(
                if let Some(&(mut row)) = rows.get($number) {
                    for $n in 0..N {
                        let $sums = row[$n];
                        row[$n] = $scaled;
                    }
                    take($number, row);
                }
            )*}};
        }
        assert!(rows.len() <= 8);
        match self.rounding {
            Rounding::Relu => each!(|sums, n| self.set.to_narrow::<true>(sums, &self.ready[n])),
            Rounding::Down => each!(|sums, n| self.set.to_narrow::<false>(sums, &self.ready[n])),
            Rounding::Any => {
                crate::kernels::simd::aside();
                // Hidden, so that what only this way needs is not worked out beforehand and kept in registers.
                let shifts = core::hint::black_box(self.shifts);
                each!(|sums, n| self.set.whole_to_narrow(self.any(sums, self.multipliers[n], shifts[n])));
            }
        }
    }

    #[inline(always)]
    fn any(&self, sums: S::i32s, multipliers: S::i32s, shifts: S::i32s) -> S::i32s {
        let up = shifts.max(0);
        let down = (up - shifts) & 31;
        let half = (S::i32s::splat(self.set, 1) << down >> 1).abs();
        let product = self.set.high_product(sums << (up & 31), multipliers);
        // Ties go away from zero, unless nothing is shifted out.
        (product + ((product & -down) >> 31) + half) >> down
    }
}
