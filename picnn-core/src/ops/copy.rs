//! The kernels of layers whose output is their input.

use super::weighted::of_samples;
use super::{Backward, Context, Forward, KernelPlan, Pass};
use crate::Shape;
use crate::error::Misfit;
use crate::kernels::simd::{dispatch, opaque};

/// A plan that runs only if the layer has an activation.
pub(super) const fn plan(input: Shape, output: Shape) -> KernelPlan {
    KernelPlan {
        copies: true,
        ..KernelPlan::new(input, output).with_kernels(forward, backward).in_bundles_at(0.0)
    }
}

pub(super) fn forward(Forward { pass, y, .. }: Forward) {
    merge(&pass, pass.x, y, false);
}

pub(super) fn backward(Backward { pass, dy, dx, adds, .. }: Backward) {
    merge(&pass, dy, dx, adds);
}

fn merge(pass: &Pass, from: &[f32], to: &mut [f32], adds: bool) {
    pass.threads.share(0..pass.samples, [to], &mut [], &|samples, [to], _| {
        let from = &of_samples(from, &samples, pass.samples)[..to.len()];
        // The offset is hidden so that this does not become `memcpy`, which some of AMD's cores run far slower.
        dispatch!(pass.lanes, simd => simd.cover(to.len(), #[inline(always)] |at, width| {
            simd.merge(simd.get(from, opaque(at), width), to, at, width, adds);
        }));
    });
}

pub(super) const fn plan_int8(shapes: KernelPlan, _: Context) -> Result<KernelPlan, Misfit> {
    Ok(shapes.with_body(0, forward_int8))
}

pub(super) fn forward_int8(mut work: Forward) {
    work.each_sample(|x, y, _| y.copy_from_slice(x));
}
