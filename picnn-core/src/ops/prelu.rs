//! The parametric ReLU: x above zero, and a learned slope times x below it.

use super::int8::Record;
use super::{Backward, Context, Forward, KernelPlan, Node, Scales, Signature, Weights};
use crate::error::Misfit;
use crate::kernels::int8::rescale;
use crate::kernels::simd::{Simd, dispatch};

pub(super) const SIGNATURE: Signature = Signature::weighted(Weights::Slopes);

pub(super) const fn plan(Context { input, .. }: Context) -> Result<KernelPlan, Misfit> {
    Ok(KernelPlan {
        weights: input.channels,
        ..KernelPlan::new(input, input).with_kernels(forward, backward).local()
    })
}

fn forward(work: Forward) {
    let pass = work.pass;
    let slopes = pass.learned;
    work.by_rows(&|sample, rows, y| {
        dispatch!(pass.lanes, simd => rectify(simd, slopes, pass.input_rows(sample, rows), y));
    });
}

#[inline(always)]
fn rectify<S: Simd>(simd: S, slopes: &[f32], x: &[f32], y: &mut [f32]) {
    // Where the channels are few, the slopes are repeated for a longer loop.
    let mut room = [0.0; if crate::MAX_LANES > 1 { 256 } else { 0 }];
    let repeated = &mut room[..if crate::MAX_LANES > 1 { 256 / slopes.len() * slopes.len() } else { 0 }];
    repeated.chunks_exact_mut(slopes.len()).for_each(|copy| copy.copy_from_slice(slopes));
    let slopes = if repeated.is_empty() { slopes } else { repeated };
    for (x, y) in x.chunks(slopes.len()).zip(y.chunks_mut(slopes.len())) {
        let vectors = x.chunks_exact(S::LANES).zip(slopes.chunks_exact(S::LANES));
        for ((x, slopes), y) in vectors.zip(y.chunks_exact_mut(S::LANES)) {
            let x = simd.load(x);
            simd.store(simd.if_above(x, simd.zero(), x, x * simd.load(slopes)), y);
        }
        for at in x.len() - x.len() % S::LANES..x.len() {
            y[at] = if x[at] > 0.0 { x[at] } else { x[at] * slopes[at] };
        }
    }
}

fn backward(Backward { pass, dy, dx, adds, gradient, .. }: Backward) {
    let slopes = pass.learned;
    dispatch!(pass.lanes, simd => for pixel in (0..dy.len()).step_by(slopes.len()) {
        simd.cover(slopes.len(), #[inline(always)] |at, width| {
            let x = simd.get(pass.x, pixel + at, width);
            let dy = simd.get(dy, pixel + at, width);
            simd.add_to(dy * simd.min(simd.zero(), x), gradient, at, width);
            if !dx.is_empty() {
                simd.merge(simd.if_above(x, simd.zero(), dy, dy * simd.get(slopes, at, width)), dx, pixel + at, width, adds);
            }
        });
    });
}

/// The body has the factors of values above zero and below it, then each slope in its own scale.
const FACTORS: usize = 2 * rescale::WORDS;

pub(super) const fn plan_int8(shapes: KernelPlan, _: Context) -> Result<KernelPlan, Misfit> {
    Ok(shapes.with_body(FACTORS + shapes.output.channels, forward_int8))
}

/// The factors are found in `f32`, as LiteRT finds them.
pub(super) fn write_int8(_: &Node, slopes: &[f32], scales: &Scales, body: &mut [i32]) {
    let steepest = slopes.iter().fold(0.0, |steepest: f32, slope| steepest.max(slope.abs()));
    let own_scale = Some(steepest / 255.0).filter(|scale| scale.is_normal()).unwrap_or(1.0);
    let scale = scales.weights.first().copied().unwrap_or(own_scale);
    let ratios = [1.0, scale].map(|slope| f64::from(scales.inputs[0].scale * slope / scales.sums.scale));
    let (factors, words) = body.split_at_mut(FACTORS);
    factors.copy_from_slice(ratios.map(rescale::encode).as_flattened());
    words.iter_mut().zip(slopes).for_each(|(word, slope)| *word = libm::roundf(slope / scale) as i32);
}

fn forward_int8(mut work: Forward) {
    let Record { head, body, .. } = Record::of(&work.pass);
    let (factors, slopes) = body.split_at(FACTORS);
    let factors: [i32; FACTORS] = core::array::from_fn(|at| factors[at]);
    let lanes = work.pass.lanes;
    work.each_sample(|x, y, _| {
        dispatch!(lanes, _simd => for (x, y) in x.chunks_exact(slopes.len()).zip(y.chunks_exact_mut(slopes.len())) {
            for ((&x, y), &slope) in x.iter().zip(y).zip(slopes) {
                // Both sides are found, so that the loop has no branch and becomes vector code.
                let x = i32::from(x).wrapping_sub(head.input_zero);
                let above = rescale::requantise(x, factors[0], factors[1]);
                let below = rescale::requantise(x.wrapping_mul(slope), factors[2], factors[3]);
                *y = head.byte(if x < 0 { below } else { above });
            }
        });
    });
}
