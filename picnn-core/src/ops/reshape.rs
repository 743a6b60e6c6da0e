//! Another shape for the same values.

pub(super) use super::copy::plan_int8;
pub(super) use super::int8::no_body as write_int8;
use super::{Attributes, Context, KernelPlan, Signature, copy};
use crate::Shape;
use crate::error::Misfit;

pub(super) const SIGNATURE: Signature = Signature::MOVES;

pub(super) const fn attributes(shape: &mut Shape, list: &mut Attributes) {
    list.shape("shape", shape).required();
}

pub(super) const fn plan(output: Shape, Context { input, .. }: Context) -> Result<KernelPlan, Misfit> {
    if output.size() != input.size() {
        return Err(Misfit::Reshape { input, output });
    }
    Ok(KernelPlan { bundle_cost: None, ..copy::plan(input, output) })
}
