//! The lanes hold a unit's inputs, so θ is read as it is. A radial basis layer uses these kernels too.

use crate::kernels::float::reduction::Line;
use crate::kernels::float::tile::{add_lanes, dots, update};
use crate::kernels::simd::{Simd, dispatch};
use crate::kernels::strided::{Loop, Strided};
use crate::ops::Pass;
use crate::ops::weighted::of_samples;

/// For each sample and unit, its bias plus Σ x·w, or with `DISTANCE` just Σ (x − w)².
pub(in crate::ops) fn sum_over_inputs<const DISTANCE: bool>(pass: Pass, y: &mut [f32]) {
    let weights = pass.weights();
    let biases = pass.biases();
    if pass.samples == 1 {
        pass.threads.share(0..biases.len(), [y], &mut [], &|units, [y], _| {
            let units = Units::<DISTANCE> {
                weights: of_samples(weights, &units, biases.len()),
                biases: &biases[units],
            };
            dispatch!(pass.lanes, simd => units.tiles::<_, 1, 4>(simd, pass.x, y));
        });
    } else {
        pass.threads.share(0..pass.samples, [y], &mut [], &|samples, [y], _| {
            let x = of_samples(pass.x, &samples, pass.samples);
            dispatch!(pass.lanes, simd => Units::<DISTANCE> { weights, biases }.many(simd, x, y));
        });
    }
}

struct Units<'a, const DISTANCE: bool> {
    weights: &'a [f32],
    biases: &'a [f32],
}

impl<const DISTANCE: bool> Units<'_, DISTANCE> {
    #[inline(always)]
    fn many<S: Simd>(&self, simd: S, x: &[f32], y: &mut [f32]) {
        if const { S::ROOMY } { self.tiles::<S, 4, 4>(simd, x, y) } else { self.tiles::<S, 2, 4>(simd, x, y) }
    }

    /// Takes `M` samples and `N` units at a time. A tile that hangs over an edge repeats the last of them.
    #[inline(always)]
    fn tiles<S: Simd, const M: usize, const N: usize>(&self, simd: S, x: &[f32], y: &mut [f32]) {
        let units = self.biases.len();
        let len = self.weights.len() / self.biases.len();
        let samples = x.len() / len;
        for (unit, biases) in (0..units).step_by(N).zip(self.biases.chunks(N)) {
            let rows = core::array::from_fn(|n| (unit + n).min(units - 1) * len);
            for sample in (0..samples).step_by(M) {
                let inputs = core::array::from_fn(|m| (sample + m).min(samples - 1) * len);
                let totals = add_lanes(simd, self.tile::<S, M, N>(simd, x, inputs, rows, len));
                for m in 0..M.min(samples - sample) {
                    let y = &mut y[(sample + m) * units + unit..][..biases.len()];
                    let totals = &totals[m * N..][..N];
                    match (y.as_mut_array::<N>(), biases.as_array::<N>()) {
                        (Some(y), Some(biases)) => {
                            *y = core::array::from_fn(|n| Self::output(biases[n], totals[n]))
                        }
                        _ => (0..y.len()).for_each(|n| y[n] = Self::output(biases[n], totals[n])),
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn output(bias: f32, total: f32) -> f32 {
        if DISTANCE { total } else { bias + total }
    }

    #[inline(always)]
    fn tile<S: Simd, const M: usize, const N: usize>(
        &self,
        simd: S,
        x: &[f32],
        inputs: [usize; M],
        rows: [usize; N],
        len: usize,
    ) -> [[S::Vector; N]; M] {
        let whole = len / S::LANES;
        let left = len % S::LANES;
        let mut sums = [[simd.zero(); N]; M];
        macro_rules! along {
            ($depth:expr) => {
                dots(
                    simd,
                    (x, inputs),
                    (self.weights, rows),
                    &$depth,
                    #[inline(always)]
                    |x, w, sum| Self::term(simd, x, w, sum),
                )
            };
        }
        if const { S::LANES == 1 } {
            // A microcontroller's compiler unrolls a plain loop, but not a strided one.
            sums = along!(Line { count: whole, step: 1 });
        } else if whole > 0 {
            sums = along!(Strided::line(Loop::new(whole, S::LANES, S::LANES)));
        }
        if left > 0 {
            update(
                simd.zero(),
                &mut sums,
                #[inline(always)]
                |m| simd.get(x, inputs[m] + len - left, left),
                #[inline(always)]
                |n| simd.get(self.weights, rows[n] + len - left, left),
                #[inline(always)]
                |x, w, sum| Self::term(simd, x, w, sum),
            );
        }
        sums
    }

    #[inline(always)]
    fn term<S: Simd>(simd: S, x: S::Vector, weights: S::Vector, sum: S::Vector) -> S::Vector {
        let [a, b] = if DISTANCE { [x - weights; 2] } else { [x, weights] };
        simd.mul_add(a, b, sum)
    }
}
