//! Bytes of a new scale, from floats or from bytes of another.

use bytemuck::cast_slice_mut;

use super::int8::{self, Record};
use super::{Context, Forward, KernelPlan, Node, Numbers, Scales, Signature};
use crate::Scaling;
use crate::error::Misfit;
use crate::kernels::int8::{input, table};
use crate::kernels::simd::dispatch;

pub(super) const SIGNATURE: Signature = Signature { numbers: Numbers::ToBytes, ..Signature::COMPUTES };

pub(super) const fn plan(Context { input, .. }: Context) -> Result<KernelPlan, Misfit> {
    Ok(KernelPlan::new(input, input).local())
}

pub(super) const fn plan_int8(shapes: KernelPlan, context: Context) -> Result<KernelPlan, Misfit> {
    Ok(match context.reads_bytes {
        true => shapes.with_body(table::WORDS, int8::through_table),
        false => shapes.with_body(1, from_floats),
    })
}

/// The body is a table for bytes, or for floats the scale that they are given.
pub(super) fn write_int8(_: &Node, _: &[f32], &Scales { inputs, sums, .. }: &Scales, body: &mut [i32]) {
    match body {
        [scale] => *scale = sums.scale.to_bits() as i32,
        _ => table::fill(body, |byte| {
            table::rescaled(byte, inputs[0], f64::from(inputs[0].scale) / f64::from(sums.scale), sums)
        }),
    }
}

fn from_floats(Forward { pass, y, .. }: Forward) {
    let Record { head, body, .. } = Record::of(&pass);
    let y = &mut cast_slice_mut(y)[..pass.x.len()];
    dispatch!(pass.lanes, _simd => input::floats(Scaling::NONE, f32::from_bits(body[0] as u32), head.sum_zero, pass.x, y));
    head.limit(y);
}
