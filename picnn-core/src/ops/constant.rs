//! Values that a network holds, such as a detector's anchors.

use bytemuck::{cast_slice, cast_slice_mut};

use super::int8::Record;
use super::{Attributes, Backward, Context, Forward, KernelPlan, Node, Scales, Signature, Weights};
use crate::error::{Misfit, count, tri};
use crate::kernels::float::sums::accumulate;
use crate::{MAX_VALUES, Shape};

pub(super) const SIGNATURE: Signature = Signature { inputs: [0, 0], ..Signature::weighted(Weights::Values) };

pub(super) const fn attributes(shape: &mut Shape, list: &mut Attributes) {
    list.shape("shape", shape).required();
}

/// Values that must not learn are statistics, which weight decay leaves alone.
pub(super) const fn plan(shape: Shape, Context { layer, .. }: Context) -> Result<KernelPlan, Misfit> {
    let len = tri!(count("shape", shape.size(), MAX_VALUES));
    let plan = KernelPlan::new(shape, shape).with_kernels(forward, backward);
    Ok(match layer.bias || layer.int8 {
        true => KernelPlan { weights: len, ..plan },
        false => KernelPlan { statistics: len, backward: None, ..plan },
    })
}

fn forward(Forward { pass, y, .. }: Forward) {
    let values = if pass.learned.is_empty() { pass.statistics } else { pass.learned };
    y.chunks_exact_mut(values.len()).for_each(|sample| sample.copy_from_slice(values));
}

fn backward(Backward { dy, gradient, .. }: Backward) {
    dy.chunks_exact(gradient.len()).for_each(|sample| accumulate(gradient, sample));
}

pub(super) const fn plan_int8(shapes: KernelPlan, _: Context) -> Result<KernelPlan, Misfit> {
    Ok(shapes.with_body(shapes.output.size().div_ceil(4), forward_int8))
}

pub(super) fn write_int8(_: &Node, floats: &[f32], scales: &Scales, body: &mut [i32]) {
    for (byte, &value) in cast_slice_mut::<_, i8>(body).iter_mut().zip(floats) {
        *byte = scales.sums.byte(value) as i8;
    }
}

fn forward_int8(mut work: Forward) {
    let Record { head, body, .. } = Record::of(&work.pass);
    let values = &cast_slice::<_, i8>(body)[..work.pass.geometry().output.size()];
    let y = work.output_bytes();
    y.chunks_exact_mut(values.len()).for_each(|sample| sample.copy_from_slice(values));
    head.limit(y);
}
