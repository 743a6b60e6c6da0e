//! What the int8 forms of all operators share.
//!
//! An int8 layer's part of θ is not floats but a [`record`] of words. Where only float layers or the caller read
//! its output, the runtime turns that into floats.

mod activation;
mod decode;
mod encode;
mod record;
mod vectors;

pub(crate) use activation::{dequantise, to_logits};
pub use decode::{Int8Record, Int8Table};
pub use encode::Scales;
pub(super) use encode::write_kernels;
pub(super) use record::Record;
pub(super) use vectors::{ran_on_vectors, with_vectors};

use super::{Context, Forward, KernelPlan, Node, Pass};
use crate::error::{Misfit, tri};
use crate::kernels::int8::{input, table};
use crate::{MAX_VALUES, Sample, Scaling};

/// An int8 layer has the shapes of its `float` twin.
pub(super) const fn plan(float: KernelPlan, context: Context) -> Result<KernelPlan, Misfit> {
    let KernelPlan { output, geometry, macs, stretched, per_input, is_local, .. } = float;
    let shapes = KernelPlan {
        geometry,
        macs,
        stretched,
        per_input,
        is_local,
        // The first layer's output needs a buffer of its own to become floats in.
        copies: float.copies && context.sample_channels == 0,
        quantised: float.weights + float.biases,
        ..KernelPlan::new(geometry.input, output)
    };
    let plan = tri!(super::plan_int8(shapes, context));
    let weights =
        record::Layout::new(&context.layer, context.sample_channels).body.saturating_add(plan.weights);
    if weights > MAX_VALUES {
        return Err(Misfit::TooLarge);
    }
    Ok(KernelPlan { weights, activate: tri!(activation::kernel(&context.layer)), ..plan })
}

/// For an operator that has no int8 form.
pub(super) const fn none(_: KernelPlan, _: Context) -> Result<KernelPlan, Misfit> {
    Err(Misfit::NoInt8)
}

/// For an operator whose record has no body.
pub(super) fn no_body(_: &Node, _: &[f32], _: &Scales, _: &mut [i32]) {}

/// The kernel of an operator whose body is a table of each byte's output.
pub(super) fn through_table(mut work: Forward) {
    let entries = Record::of(&work.pass).body;
    let lanes = work.pass.lanes;
    work.each_sample(|x, y, _| {
        y.copy_from_slice(x);
        table::look_up(lanes, entries, y);
    });
}

/// Writes sample `index`, whose length is checked, into the input of a network whose first layer is int8.
pub(crate) fn load(pass: &Pass, scaling: Scaling, sample: Sample, inputs: &mut [f32], index: usize) {
    let to = &mut bytemuck::cast_slice_mut::<_, i8>(inputs)[index * sample.size()..][..sample.size()];
    input::load(pass.lanes, Record::of(pass).input, scaling, sample, to);
}
