//! The dense layer. It reads θ in place, with the lanes along each unit's weights.

use super::split::of_samples;
use super::{Forward, Pass, Recipe, Setting, conv, count};
use crate::Shape;
use crate::error::{Misfit, tri};
use crate::plan::MAX_VALUES;
use crate::simd::{Simd, dispatch};

pub(super) const fn recipe(units: usize, Setting { input, job, .. }: Setting) -> Result<Recipe, Misfit> {
    let output = Shape::flat(tri!(count("units", units, MAX_VALUES)));
    let flat = Recipe::new(Shape::flat(input.size()), output).with_weights(input.size());
    let geometry = flat.geometry.banded(job);
    let backward_scratch = conv::backward::scratch_len(&geometry, job.lanes);
    Ok(Recipe { geometry, backward_scratch, ..flat.with_kernels(forward, conv::backward::backward) })
}

fn forward(Forward { pass, y, .. }: Forward) {
    sum_over_inputs::<false>(pass, y);
}

/// For each sample and unit, its bias plus Σ x·w, or with `DISTANCE` just Σ (x − w)².
pub(super) fn sum_over_inputs<const DISTANCE: bool>(pass: Pass, y: &mut [f32]) {
    let (weights, biases) = (pass.weights(), pass.biases());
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
        if S::ROOMY { self.tiles::<S, 4, 4>(simd, x, y) } else { self.tiles::<S, 2, 4>(simd, x, y) }
    }

    /// Takes `M` samples and `N` units at a time. A tile that hangs over an edge repeats the last of them.
    #[inline(always)]
    fn tiles<S: Simd, const M: usize, const N: usize>(&self, simd: S, x: &[f32], y: &mut [f32]) {
        let (units, len) = (self.biases.len(), self.weights.len() / self.biases.len());
        let samples = x.len() / len;
        for unit in (0..units).step_by(N) {
            let rows: [_; N] =
                core::array::from_fn(|n| &self.weights[(unit + n).min(units - 1) * len..][..len]);
            for sample in (0..samples).step_by(M) {
                let inputs: [_; M] =
                    core::array::from_fn(|m| &x[(sample + m).min(samples - 1) * len..][..len]);
                let totals = add_lanes(simd, Self::tile(simd, inputs, rows, len));
                for m in 0..M.min(samples - sample) {
                    let (y, totals) = (&mut y[(sample + m) * units..][..units], &totals[m * N..][..N]);
                    for n in 0..N {
                        if unit + n < units {
                            y[unit + n] =
                                if DISTANCE { totals[n] } else { self.biases[unit + n] + totals[n] };
                        }
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn tile<S: Simd, const M: usize, const N: usize>(
        simd: S,
        inputs: [&[f32]; M],
        rows: [&[f32]; N],
        len: usize,
    ) -> [[S::Vector; N]; M] {
        let mut sums = [[simd.zero(); N]; M];
        // With one lane, four steps at a time share the work of moving the pointers.
        let blocks = if S::LANES == 1 { len / 4 * 4 } else { 0 };
        for at in (0..blocks).step_by(4) {
            let (inputs, rows) = (inputs.map(|input| &input[at..at + 4]), rows.map(|row| &row[at..at + 4]));
            (0..4).for_each(|at| Self::step(simd, &mut sums, inputs, rows, at, 1));
        }
        simd.cover(
            len - blocks,
            #[inline(always)]
            |at, width| Self::step(simd, &mut sums, inputs, rows, blocks + at, width),
        );
        sums
    }

    #[inline(always)]
    fn step<S: Simd, const M: usize, const N: usize>(
        simd: S,
        sums: &mut [[S::Vector; N]; M],
        inputs: [&[f32]; M],
        rows: [&[f32]; N],
        at: usize,
        width: usize,
    ) {
        let mut x = [simd.zero(); M];
        for m in 0..M {
            x[m] = simd.get(inputs[m], at, width);
        }
        for n in 0..N {
            let weights = simd.get(rows[n], at, width);
            for m in 0..M {
                let [a, b] = if DISTANCE { [x[m] - weights; 2] } else { [x[m], weights] };
                sums[m][n] = simd.mul_add(a, b, sums[m][n]);
            }
        }
    }
}

/// The sum of each vector's lanes, for at most 16 vectors. Adding them in pairs shares the shuffles.
#[inline(always)]
fn add_lanes<S: Simd, const M: usize, const N: usize>(simd: S, mut sums: [[S::Vector; N]; M]) -> [f32; 16] {
    let (vectors, mut totals) = (sums.as_flattened_mut(), [0.0; 16]);
    for round in 0..S::LANES.ilog2() {
        let count = ((M * N) >> round).max(1);
        for pair in 0..M * N / 2 {
            if 2 * pair < count {
                vectors[pair] = simd.add_pairs(vectors[2 * pair], vectors[(2 * pair + 1).min(count - 1)]);
            }
        }
    }
    for index in 0..(M * N).div_ceil(S::LANES) {
        simd.store(vectors[index], &mut totals[index * S::LANES..]);
    }
    totals
}
