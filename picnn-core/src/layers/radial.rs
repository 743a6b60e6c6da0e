//! The radial basis layer: y = exp(−eᵇ ‖x − c‖²). A unit's weights are its centre c, and its bias is b.

use super::{Backward, Forward, Memo, Recipe, Setting, conv, dense};
use crate::error::{Misfit, tri};
use crate::simd::{Scalar, dispatch, math};

pub(super) const fn recipe(units: usize, setting: Setting) -> Result<Recipe, Misfit> {
    let dense = tri!(dense::by_inputs(units, setting));
    let pulls = units.saturating_mul(setting.job.samples).div_ceil(setting.job.threads);
    let backward_scratch = dense.backward_scratch.saturating_add(pulls);
    Ok(Recipe { memo: Memo::PerSample(units), backward_scratch, ..dense.with_kernels(forward, backward) })
}

/// The memo keeps each exponent.
fn forward(Forward { pass, y, memo, .. }: Forward) {
    dense::sum_over_inputs::<true>(pass, y);
    dispatch!(pass.lanes, _simd => for sample in y.chunks_exact_mut(pass.biases().len()) {
        for (y, &bias) in sample.iter_mut().zip(pass.biases()) {
            *y *= -math::exp(Scalar, bias);
        }
    });
    memo.iter_mut().zip(&*y).for_each(|(memo, exponent)| *memo = *exponent);
    dispatch!(pass.lanes, _simd => y.iter_mut().for_each(|y| *y = math::exp(Scalar, *y)));
}

/// With a pull p = 2 eᵇ y dy, the gradients are Σ p (x − c) and Σ p (c − x). The first term of each is a
/// dense layer's, with p for its `dy`.
fn backward(Backward { pass, dy, memo, dx, adds, gradient, scratch }: Backward) {
    super::begin(dx, adds);
    let (units, len) = (pass.biases().len(), pass.step.input().size());
    let (pulls, scratch) = scratch.split_at_mut(dy.len());
    let (of_centres, of_biases) = gradient.split_at_mut(units * len);
    for (at, (&exponent, dy)) in memo.iter().zip(dy).enumerate() {
        let slope = dy * math::exp(Scalar, exponent);
        pulls[at] = 2.0 * math::exp(Scalar, pass.biases()[at % units]) * slope;
        of_biases[at % units] += slope * exponent;
    }
    let subtract = |slopes: &mut [f32], pull: f32, values: &[f32]| {
        dispatch!(pass.lanes, _simd => slopes.iter_mut().zip(values).for_each(|(slope, value)| *slope -= pull * value));
    };
    for (unit, (slopes, centre)) in
        of_centres.chunks_exact_mut(len).zip(pass.weights().chunks_exact(len)).enumerate()
    {
        subtract(slopes, pulls[unit..].iter().step_by(units).sum(), centre);
    }
    for ((dx, x), pulls) in
        dx.chunks_exact_mut(len).zip(pass.x.chunks_exact(len)).zip(pulls.chunks_exact(units))
    {
        subtract(dx, pulls.iter().sum(), x);
    }
    conv::backward::backward(Backward {
        pass,
        dy: pulls,
        memo: &[],
        dx,
        adds: true,
        gradient: of_centres,
        scratch,
    });
}
