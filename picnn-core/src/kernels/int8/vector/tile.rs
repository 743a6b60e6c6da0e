//! The inner loop: a few windows against a panel of kernels, with their sums in registers.

#![expect(unsafe_code, reason = "checking each load would halve the speed; one check covers them all")]

use core::ops::Range;
use core::slice::{from_raw_parts, from_raw_parts_mut};

use fearless_simd::SimdBase;

use super::dot::{Dot, Set, Words};
use super::factor::Factors;
use crate::kernels::simd::unrolled;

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
    pub zero: i32,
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

    /// Some of its windows.
    pub fn part(self, windows: Range<usize>) -> Self {
        Self { starts: &self.starts[windows.clone()], targets: &self.targets[windows], ..self }
    }

    /// Where the last word starts that any window reads, and where the last window's output starts.
    pub fn reach(&self) -> [usize; 2] {
        self.reach
    }
}

impl<D: Dot, const N: usize> Tiles<'_, D, N> {
    /// Takes `M` windows at a time. With `EACH` the layer is depthwise, and the `N` vectors are a block.
    #[inline(always)]
    pub fn run<const M: usize, const EACH: bool>(
        &self,
        dot: D,
        places: Places,
        input: &[i8],
        output: &mut [i8],
    ) {
        let read = if EACH { 4 * D::LANES } else { 4 };
        assert!(places.reach[0] + read <= input.len() && places.reach[1] + N * D::LANES <= output.len());
        let Places { starts, targets, taps, .. } = places;
        // The check tells the compiler that every tile takes a step, which spares it a second copy of the biases.
        let steps = if EACH { taps.len() / 2 } else { taps.len() };
        assert!(steps > 0 && self.kernels.len() / (4 * N * D::LANES) == steps);
        let count = starts.len();
        let targets = &targets[..count];
        // The last tile moves back to end with the windows, unless so few are left that they are quicker alone.
        let is_ragged = !self.pooled && (count < M || 2 * (count % M) <= M);
        let tiled = if is_ragged { count - count % M } else { count };
        for at in (0..tiled).step_by(M).map(|at| at.min(count - M)) {
            if let (Some(starts), Some(targets)) = (starts[at..].first_chunk(), targets[at..].first_chunk()) {
                // SAFETY: the assertion covers all the places.
                unsafe { self.tile::<M, EACH>(dot, [starts, targets], taps, input, output) };
            }
        }
        for at in tiled..count {
            // SAFETY: as above.
            unsafe { self.tile::<1, EACH>(dot, [&[starts[at]], &[targets[at]]], taps, input, output) };
        }
    }

    /// # Safety
    /// `input` must have a word, or with `EACH` a vector, at each start and tap. `output` must have room for a byte of
    /// each lane at each target.
    #[inline(always)]
    unsafe fn tile<const M: usize, const EACH: bool>(
        &self,
        dot: D,
        [starts, targets]: [&[u32; M]; 2],
        taps: &[u32],
        input: &[i8],
        output: &mut [i8],
    ) {
        let size = 4 * D::LANES;
        let mut sums = [self.biases; M];
        let mut windows = [input.as_ptr(); M];
        for m in 0..M {
            windows[m] = windows[m].wrapping_add(starts[m] as usize);
        }
        // SAFETY: by this function's contract.
        let read =
            |m: usize, tap: u32, len: usize| unsafe { from_raw_parts(windows[m].add(tap as usize), len) };
        if EACH {
            for (&[first, second], words) in
                taps.as_chunks().0.iter().zip(self.kernels.chunks_exact(N * size))
            {
                let mut weights = [dot.set().load(words); N];
                for n in 1..N {
                    weights[n] = dot.set().load(&words[n * size..]);
                }
                unrolled!(m in M => {
                    let inputs = [dot.set().load(read(m, first, size)), dot.set().load(read(m, second, size))];
                    dot.add_taps(&mut sums[m], &weights, inputs);
                });
            }
        } else {
            for (&tap, words) in taps.iter().zip(self.kernels.chunks_exact(N * size)) {
                let mut weights = [dot.weights(words); N];
                for n in 1..N {
                    weights[n] = dot.weights(&words[n * size..]);
                }
                dot.add_all(
                    &mut sums,
                    #[inline(always)]
                    |m, n| (weights[n], dot.shared(&read(m, tap, 4).as_chunks().0[0])),
                );
            }
        }
        let mut finish = core::convert::identity(
            #[inline(always)]
            |pixels: &[[Words<D>; N]], step: usize| {
                self.factors.apply(
                    pixels,
                    #[inline(always)]
                    |pixel, sums| {
                        // SAFETY: by this function's contract.
                        let to = unsafe {
                            from_raw_parts_mut(
                                output.as_mut_ptr().add(targets[step * pixel] as usize),
                                N * D::LANES,
                            )
                        };
                        if EACH {
                            dot.narrow_block(sums, self.zero, to)
                        } else {
                            dot.set().narrow(sums, self.zero, to)
                        }
                    },
                );
            },
        );
        if const { M > 1 && !EACH } && self.pooled {
            for m in 0..M / 4 {
                for n in 0..N {
                    let [a, b, c, d] =
                        [sums[4 * m][n], sums[4 * m + 1][n], sums[4 * m + 2][n], sums[4 * m + 3][n]];
                    sums[m][n] = a.max(b).max(c.max(d));
                }
            }
            finish(&sums[..M / 4], 4);
        } else {
            finish(&sums, 1);
        }
    }
}
