//! [`rescale::twice`](crate::int8::rescale::twice) on whole vectors, which the compiler does not find by itself.

use fearless_simd::{Simd, SimdBase};

use crate::MAX_LANES;

/// What `fearless_simd` lacks for it.
pub(super) trait Rescale: Simd {
    /// Each product of `a` and `b`, over 2³¹ and rounded.
    fn times_fraction(self, a: Self::i32s, b: Self::i32s) -> Self::i32s;
    /// Each lane as the nearest byte.
    fn narrow(self, lanes: Self::i32s) -> [i8; MAX_LANES];

    #[inline(always)]
    fn twice(self, sums: Self::i32s, [fractions, powers]: [&[i32]; 2], zero: i32) -> [i8; MAX_LANES] {
        let load = |words: &[i32]| Self::i32s::from_slice(self, &words[..Self::i32s::LEN]);
        let (none, one, powers) = (Self::i32s::splat(self, 0), Self::i32s::splat(self, 1), load(powers));
        let (up, down) = (powers.max(none) & 31, (powers.max(none) - powers) & 31);
        let (product, half) = (
            self.times_fraction(sums << up, load(fractions)),
            one << (down - one).max(none) & (none - down) >> 31,
        );
        self.narrow(((product + half + (product >> 31 & (none - half) >> 31)) >> down) + zero)
    }
}

/// The part of a [`Dot`](super::Dot) that is the same for all vectors. `$token` gets the instruction set from it.
macro_rules! whole_vectors {
    ($set:ty, |$dot:ident| $token:expr) => {
        const LANES: usize = Self::Sums::LEN;
        type Sums = <$set as fearless_simd::Simd>::i32s;

        #[inline(always)]
        fn enter<R>(self, work: impl FnOnce() -> R) -> R {
            let $dot = self;
            crate::simd::Simd::enter(Wide($token), work)
        }

        #[inline(always)]
        fn load(self, sums: &[i32]) -> Self::Sums {
            let $dot = self;
            Self::Sums::from_slice($token, &sums[..Self::Sums::LEN])
        }

        #[inline(always)]
        fn store(self, sums: Self::Sums, to: &mut [i32]) {
            sums.store_slice(&mut to[..Self::Sums::LEN]);
        }

        #[inline(always)]
        fn max(self, a: Self::Sums, b: Self::Sums) -> Self::Sums {
            a.max(b)
        }

        #[inline(always)]
        fn bytes(self, sums: Self::Sums, factors: [&[i32]; 2], zero: i32) -> [i8; MAX_LANES] {
            let $dot = self;
            $token.twice(sums, factors, zero)
        }
    };
}
pub(super) use whole_vectors;
