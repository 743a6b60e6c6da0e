//! The inner loop: a few windows against a panel of kernels, with their sums in registers.

#![expect(unsafe_code, reason = "checking each load would halve the speed; one check covers them all")]

use core::slice::{from_raw_parts, from_raw_parts_mut};

use fearless_simd::SimdBase;

use super::dot::{Dot, Set, Words};
use super::factor::Factors;

/// Where a band's windows are, in bytes.
#[derive(Clone, Copy)]
pub struct Places<'a> {
    /// Each window's start in the input, and its place in the output.
    starts: &'a [u32],
    targets: &'a [u32],
    /// From a window's start to each word of the kernel.
    taps: &'a [u32],
    /// The furthest start and tap together, and the furthest target.
    reach: [usize; 2],
}

/// A panel's operands.
pub struct Tiles<'a, D: Dot, const N: usize> {
    pub biases: [Words<D>; N],
    pub kernels: &'a [i8],
    pub factors: Factors<D::Set, N>,
    /// Whether only the largest of each four windows is kept.
    pub pooled: bool,
}

impl<'a> Places<'a> {
    #[inline(always)]
    pub fn new([starts, targets, taps]: [&'a [u32]; 3]) -> Self {
        #[inline(always)]
        fn furthest(places: &[u32]) -> usize {
            places.iter().fold(0, |most, &place| place.max(most)) as usize
        }
        Self { starts, targets, taps, reach: [furthest(starts) + furthest(taps), furthest(targets)] }
    }

    /// Where the last window's output starts.
    pub fn furthest_target(&self) -> usize {
        self.reach[1]
    }
}

impl<D: Dot, const N: usize> Tiles<'_, D, N> {
    /// Takes `M` windows at a time. With `EACH`, each lane reads a word of its own.
    #[inline(always)]
    pub fn run<const M: usize, const EACH: bool>(
        &self,
        dot: D,
        places: Places,
        input: &[i8],
        output: &mut [i8],
    ) {
        let size = 4 * D::LANES;
        let written = N * D::LANES;
        let read = if EACH { N * size } else { 4 };
        let kernels = &self.kernels[..places.taps.len() * N * size];
        assert!(places.reach[0] + read <= input.len() && places.reach[1] + written <= output.len());
        for (starts, targets) in
            places.starts.as_chunks::<M>().0.iter().zip(places.targets.as_chunks::<M>().0)
        {
            let mut sums = [self.biases; M];
            let mut windows = [input.as_ptr(); M];
            for m in 0..M {
                windows[m] = windows[m].wrapping_add(starts[m] as usize);
            }
            for (&tap, words) in places.taps.iter().zip(kernels.chunks_exact(N * size)) {
                let mut weights = [dot.weights(words); N];
                for n in 1..N {
                    weights[n] = dot.weights(&words[n * size..]);
                }
                dot.add_all::<M, N, EACH>(
                    &mut sums,
                    #[inline(always)]
                    |m, n| {
                        // SAFETY: no start and tap pass their reach, and `input` has `read` bytes beyond that.
                        let inputs = unsafe { from_raw_parts(windows[m].add(tap as usize), read) };
                        (
                            weights[n],
                            if EACH {
                                dot.each(&inputs[n * size..])
                            } else {
                                dot.shared(&inputs.as_chunks().0[0])
                            },
                        )
                    },
                );
            }
            let mut finish = core::convert::identity(
                #[inline(always)]
                |pixels: &mut [[Words<D>; N]], step: usize| {
                    self.factors.apply(
                        pixels,
                        #[inline(always)]
                        |pixel, sums| {
                            // SAFETY: no target passes its reach, and `output` has `written` bytes beyond that.
                            let to = unsafe {
                                from_raw_parts_mut(
                                    output.as_mut_ptr().add(targets[step * pixel] as usize),
                                    written,
                                )
                            };
                            dot.set().narrow(sums, to);
                        },
                    );
                },
            );
            if self.pooled && !EACH {
                for m in 0..M / 4 {
                    for n in 0..N {
                        let [a, b, c, d] =
                            [sums[4 * m][n], sums[4 * m + 1][n], sums[4 * m + 2][n], sums[4 * m + 3][n]];
                        sums[m][n] = a.max(b).max(c.max(d));
                    }
                }
                finish(&mut sums[..M / 4], 4);
            } else {
                finish(&mut sums, 1);
            }
        }
    }
}
