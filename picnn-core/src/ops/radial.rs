//! The radial basis layer: y = exp(−eᵇ ‖x − c‖²). A unit's weights are its centre c, and its bias is b.

pub(super) use super::dense::attributes;
use super::int8::Record;
use super::{
    Backward, Context, Forward, KernelPlan, Node, Saved, Scale, Scales, Signature, Weights, conv, dense,
};
use crate::error::{Misfit, tri};
use crate::kernels::int8::radial::{self as int8_kernel, CENTRE_BITS};
use crate::kernels::int8::rescale;
use crate::kernels::simd::{Scalar, dispatch, math};

pub(super) const SIGNATURE: Signature =
    Signature { scale: Scale::Exponents, ..Signature::weighted(Weights::Centres) };

pub(super) const fn plan(units: usize, context: Context) -> Result<KernelPlan, Misfit> {
    let dense = tri!(dense::by_inputs(units, context));
    let pulls = units.saturating_mul(context.job.samples).div_ceil(context.job.threads);
    let backward_scratch = dense.backward_scratch.saturating_add(pulls);
    Ok(KernelPlan {
        saved: Saved::PerSample(units),
        backward_scratch,
        ..dense.with_kernels(forward, backward)
    })
}

/// It saves each exponent.
fn forward(Forward { pass, y, saved, .. }: Forward) {
    dense::sum_over_inputs::<true>(pass, y);
    dispatch!(pass.lanes, _simd => for sample in y.chunks_exact_mut(pass.biases().len()) {
        for (y, &bias) in sample.iter_mut().zip(pass.biases()) {
            *y *= -math::exp(Scalar, bias);
        }
    });
    saved.iter_mut().zip(&*y).for_each(|(saved, exponent)| *saved = *exponent);
    dispatch!(pass.lanes, _simd => y.iter_mut().for_each(|y| *y = math::exp(Scalar, *y)));
}

/// With a pull p = 2 eᵇ y dy, the gradients are Σ p (x − c) and Σ p (c − x). The first term of each is a
/// dense layer's, with p for its `dy`.
fn backward(Backward { pass, dy, saved, dx, adds, gradient, scratch, operand }: Backward) {
    super::begin(dx, adds);
    let units = pass.biases().len();
    let len = pass.node.input().size();
    let (pulls, scratch) = scratch.split_at_mut(dy.len());
    let (of_centres, of_biases) = gradient.split_at_mut(units * len);
    for (at, (&exponent, dy)) in saved.iter().zip(dy).enumerate() {
        let gradient = dy * math::exp(Scalar, exponent);
        pulls[at] = 2.0 * math::exp(Scalar, pass.biases()[at % units]) * gradient;
        of_biases[at % units] += gradient * exponent;
    }
    let subtract = |gradients: &mut [f32], pull: f32, values: &[f32]| {
        dispatch!(pass.lanes, _simd => gradients.iter_mut().zip(values).for_each(|(gradient, value)| *gradient -= pull * value));
    };
    for (unit, (gradients, centre)) in
        of_centres.chunks_exact_mut(len).zip(pass.weights().chunks_exact(len)).enumerate()
    {
        subtract(gradients, pulls[unit..].iter().step_by(units).sum(), centre);
    }
    for ((dx, x), pulls) in
        dx.chunks_exact_mut(len).zip(pass.x.chunks_exact(len)).zip(pulls.chunks_exact(units))
    {
        subtract(dx, pulls.iter().sum(), x);
    }
    conv::backward::backward(Backward {
        pass,
        operand,
        dy: pulls,
        saved: &[],
        dx,
        adds: true,
        gradient: of_centres,
        scratch,
    });
}

pub(super) const fn plan_int8(shapes: KernelPlan, _: Context) -> Result<KernelPlan, Misfit> {
    let words = int8_kernel::unit_len(shapes.geometry.input.size()).saturating_mul(shapes.output.channels);
    Ok(shapes.with_body(words, forward_int8))
}

pub(super) fn write_int8(node: &Node, floats: &[f32], scales: &Scales, body: &mut [i32]) {
    let len = node.input().size();
    let (centres, biases) = floats.split_at(floats.len() - node.output().channels);
    let step = f64::from(scales.inputs[0].scale) / f64::from(1 << CENTRE_BITS);
    let zero = f64::from(scales.inputs[0].zero) * f64::from(1 << CENTRE_BITS);
    for ((centre, &bias), words) in
        centres.chunks(len).zip(biases).zip(body.chunks_exact_mut(int8_kernel::unit_len(len)))
    {
        let factor = libm::exp(bias.into()) * step * step / f64::from(scales.sums.scale);
        // The distances that matter then fit in 29 bits.
        let coarser = (-libm::frexp(factor).1 - 16).clamp(0, 63);
        let [multiplier, shift] = rescale::encode(libm::ldexp(factor, coarser));
        words[..3].copy_from_slice(&[coarser, multiplier, shift]);
        let places = bytemuck::cast_slice_mut::<_, i16>(&mut words[3..]).iter_mut().zip(centre);
        places.for_each(|(to, &value)| *to = libm::round(f64::from(value) / step + zero) as i16);
    }
}

fn forward_int8(mut work: Forward) {
    let Record { head, body, .. } = Record::of(&work.pass);
    work.each_sample(|x, y, _| int8_kernel::exponents(&head, body, x, y));
}
