//! A copy of an int8 tensor for float layers to read.
//!
//! The runtime turns any int8 output that only float layers read into floats, in place. So this is a plain copy,
//! which leaves the original for the int8 layers that read it too.

pub(super) use super::copy::plan_int8;
pub(super) use super::int8::no_body as write_int8;
use super::{Context, KernelPlan, Numbers, Signature};
use crate::error::Misfit;

pub(super) const SIGNATURE: Signature = Signature { numbers: Numbers::Bytes, ..Signature::MOVES };

pub(super) const fn plan(Context { input, .. }: Context) -> Result<KernelPlan, Misfit> {
    Ok(KernelPlan::new(input, input))
}
