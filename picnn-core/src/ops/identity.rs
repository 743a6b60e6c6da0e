//! A layer that is nothing but its activation.

pub(super) use super::copy::plan_int8;
pub(super) use super::int8::no_body as write_int8;
use super::{Context, KernelPlan, Signature, copy};
use crate::error::Misfit;

pub(super) const SIGNATURE: Signature = Signature::MOVES;

pub(super) const fn plan(Context { input, .. }: Context) -> Result<KernelPlan, Misfit> {
    Ok(copy::plan(input, input).local())
}
