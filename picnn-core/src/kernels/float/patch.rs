//! A few vectors at fixed offsets from a moving place: the taps of a window, kept in registers.

use crate::kernels::simd::{Simd, opaque, unrolled};

/// Runs `$work` with `$n` set to the size of patch that covers `$taps` vectors with the least waste.
macro_rules! with_patch_size {
    ($taps:expr, $n:ident => $work:expr) => {
        match $crate::kernels::float::patch::size_for($taps) {
            3 => {
                const $n: usize = 3;
                $work
            }
            5 => {
                const $n: usize = 5;
                $work
            }
            _ => {
                const $n: usize = 9;
                $work
            }
        }
    };
}
pub(crate) use with_patch_size;

#[inline(always)]
pub(crate) fn size_for(taps: usize) -> usize {
    // Each pass has about two vectors' worth of overhead.
    [9, 5, 3].into_iter().min_by_key(|size| taps.div_ceil(*size) * (size + 2)).unwrap_or(9)
}

#[derive(Clone, Copy)]
pub(crate) struct Patch<const N: usize> {
    offsets: [usize; N],
    /// No vector ends beyond this.
    reach: usize,
}

impl<const N: usize> Patch<N> {
    #[inline(always)]
    pub fn new<S: Simd>(offsets: [usize; N]) -> Self {
        Self { offsets, reach: offsets.into_iter().max().unwrap_or(0).saturating_add(S::LANES) }
    }

    /// The vectors from `at`. Lanes past the end of `values` are zero.
    #[inline(always)]
    #[expect(unsafe_code, reason = "one bounds check serves the whole patch")]
    pub fn load<S: Simd>(&self, simd: S, values: &[f32], at: usize) -> [S::Vector; N] {
        let at = opaque(at);
        let mut vectors = [simd.zero(); N];
        if at < (values.len() + 1).saturating_sub(self.reach) {
            for n in 0..N {
                // SAFETY: the vector ends within `at + reach`, which is at most the length.
                vectors[n] =
                    simd.load(unsafe { values.get_unchecked(at..).get_unchecked(self.span::<S>(n)) });
            }
        } else {
            core::hint::cold_path();
            for n in 0..N {
                vectors[n] = simd.load_part(&values[at + self.offsets[n]..]);
            }
        }
        vectors
    }

    /// Adds the vectors from each of `M` places, times `weights`, to that place's sum.
    #[inline(always)]
    #[expect(unsafe_code, reason = "one bounds check serves all the patches")]
    pub fn weigh<S: Simd, const M: usize>(
        &self,
        simd: S,
        values: &[f32],
        places: [usize; M],
        weights: &[S::Vector; N],
        mut sums: [[S::Vector; 1]; M],
    ) -> [[S::Vector; 1]; M] {
        let places = places.map(opaque);
        let mut furthest = 0;
        unrolled!(m in M => furthest = furthest.max(places[m]));
        if furthest < (values.len() + 1).saturating_sub(self.reach) {
            unrolled!(n in N => for m in 0..M {
                // SAFETY: as in `load`.
                let place = unsafe { values.get_unchecked(places[m]..).get_unchecked(self.span::<S>(n)) };
                sums[m][0] = simd.mul_add(simd.load(place), weights[n], sums[m][0]);
            });
            return sums;
        }
        core::hint::cold_path();
        let patch = *self;
        let weights = *weights;
        simd.enter(
            #[inline(always)]
            move || {
                for ([sum], at) in sums.iter_mut().zip(places) {
                    for (offset, weight) in patch.offsets.into_iter().zip(weights) {
                        *sum = simd.mul_add(simd.load_part(&values[at + offset..]), weight, *sum);
                    }
                }
                sums
            },
        )
    }

    /// Adds `factor * weights` to the vectors from `at`. Lanes past the end of `values` are dropped.
    #[inline(always)]
    #[expect(unsafe_code, reason = "one bounds check serves the whole patch")]
    pub fn add<S: Simd>(
        &self,
        simd: S,
        values: &mut [f32],
        at: usize,
        factor: S::Vector,
        weights: &[S::Vector; N],
    ) {
        let at = opaque(at);
        if at < (values.len() + 1).saturating_sub(self.reach) {
            for n in 0..N {
                // SAFETY: as in `load`.
                let place = unsafe { values.get_unchecked_mut(at..).get_unchecked_mut(self.span::<S>(n)) };
                simd.store(simd.mul_add(factor, weights[n], simd.load(place)), place);
            }
        } else {
            core::hint::cold_path();
            for n in 0..N {
                let place = &mut values[at + self.offsets[n]..];
                simd.store_part(simd.mul_add(factor, weights[n], simd.load_part(place)), place);
            }
        }
    }

    #[inline(always)]
    fn span<S: Simd>(&self, n: usize) -> core::ops::Range<usize> {
        self.offsets[n]..self.offsets[n] + S::LANES
    }
}
