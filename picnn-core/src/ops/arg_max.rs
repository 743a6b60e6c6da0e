//! Where along an axis the largest value is, as in a map of each pixel's class.

use super::attributes::choice;
pub(super) use super::int8::{no_body as write_int8, none as plan_int8};
use super::{Attributes, Backward, Context, Forward, KernelPlan, Numbers, Signature};
use crate::error::Misfit;
use crate::kernels::strided::Groups;
use crate::{Axes, Axis, Kind};

pub(super) const SIGNATURE: Signature = Signature { numbers: Numbers::ToFloats, ..Signature::MOVES };

pub(super) const fn attributes(axis: &mut Axis, list: &mut Attributes) {
    choice!(list, "axis", axis, Axis);
}

pub(super) const fn plan(
    axis: Axis,
    Context { input, reads_bytes, .. }: Context,
) -> Result<KernelPlan, Misfit> {
    let forward = if reads_bytes { forward::<i8> } else { forward::<f32> };
    let plan = KernelPlan::new(input, input.with_side(axis, 1)).with_kernels(forward, backward);
    Ok(plan.local_if(!matches!(axis, Axis::Rows)))
}

fn forward<T: bytemuck::Pod + PartialOrd>(Forward { pass, y, .. }: Forward) {
    let Kind::ArgMax { axis } = pass.node.layer.kind else { unreachable!("this is an arg max") };
    let groups = Groups::along(Axes::of(&[axis]), pass.node.input());
    let samples = bytemuck::cast_slice::<_, T>(pass.x).chunks_exact(pass.node.input().size());
    for (x, y) in samples.zip(y.chunks_exact_mut(pass.node.output().size())) {
        groups.starts.each(|start, group| y[group] = groups.largest(x, start).1 as i32 as f32);
    }
}

/// An index has no gradient.
fn backward(Backward { dx, adds, .. }: Backward) {
    super::begin(dx, adds);
}
