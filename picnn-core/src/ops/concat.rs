//! Concatenation: several inputs, one after another along an axis.

use core::ops::Range;

use super::attributes::choice;
use super::int8::Record;
use super::{Attributes, Backward, Context, Forward, KernelPlan, Node, Operand, Pass, Scales, Signature};
use crate::error::{Misfit, each};
use crate::kernels::float::sums::accumulate;
use crate::kernels::int8::rescale;
use crate::kernels::runs::Runs;
use crate::{Axis, Kind, MAX_INPUTS};

pub(super) const SIGNATURE: Signature = Signature { inputs: [1, MAX_INPUTS], ..Signature::COMPUTES };

pub(super) const fn attributes(axis: &mut Axis, list: &mut Attributes) {
    choice!(list, "axis", axis, Axis);
}

pub(super) const fn plan(axis: Axis, Context { input, inputs, .. }: Context) -> Result<KernelPlan, Misfit> {
    let mut len: usize = 0;
    each!(index in 0..inputs.len() => {
        let other = inputs[index];
        if !other.with_side(axis, 0).equals(input.with_side(axis, 0)) {
            return Err(Misfit::Shapes { input, other });
        }
        len = len.saturating_add(other.side(axis));
    });
    let plan = KernelPlan::new(input, input.with_side(axis, len)).with_kernels(forward, backward);
    Ok(KernelPlan { per_input: true, ..plan.local_if(!matches!(axis, Axis::Rows)) })
}

/// The output is cut into as many runs as there are cells along the axes before the one that grows. Gives the
/// length of each, and the part of it that is this input's.
fn part_of_run(pass: &Pass, operand: &Operand) -> (usize, Range<usize>) {
    let Kind::Concat { axis } = pass.node.layer.kind else { unreachable!("this is a concatenation") };
    let output = pass.geometry().output;
    let run = output.side(axis) * output.stride(axis);
    let runs = output.size() / run;
    (run, operand.before / runs..(operand.before + operand.len) / runs)
}

fn forward(Forward { pass, operand, y, .. }: Forward) {
    let (run, part) = part_of_run(&pass, &operand);
    let runs = Runs { count: y.len() / run, len: part.len(), steps: [part.len(), run] };
    runs.copy(pass.lanes, pass.x, &mut y[part.start..]);
}

fn backward(Backward { pass, operand, dy, dx, adds, .. }: Backward) {
    let (run, part) = part_of_run(&pass, &operand);
    super::begin(dx, adds);
    for (dx, dy) in dx.chunks_exact_mut(part.len()).zip(dy.chunks_exact(run)) {
        accumulate(dx, &dy[part.clone()]);
    }
}

/// For each input, the body has its zero and the factor to the output's scale.
const WORDS: usize = 1 + rescale::WORDS;

pub(super) const fn plan_int8(shapes: KernelPlan, context: Context) -> Result<KernelPlan, Misfit> {
    Ok(shapes.with_body(WORDS * context.inputs.len(), forward_int8))
}

pub(super) fn write_int8(_: &Node, _: &[f32], scales: &Scales, body: &mut [i32]) {
    for (words, input) in body.as_chunks_mut::<WORDS>().0.iter_mut().zip(scales.inputs) {
        let [multiplier, shift] = rescale::encode(f64::from(input.scale) / f64::from(scales.sums.scale));
        *words = [input.zero, multiplier, shift];
    }
}

fn forward_int8(mut work: Forward) {
    let Record { head, body, .. } = Record::of(&work.pass);
    let [zero, multiplier, shift] = body.as_chunks::<WORDS>().0[work.operand.index];
    let is_in_scale = zero == head.sum_zero && [multiplier, shift] == rescale::ONE;
    let (run, part) = part_of_run(&work.pass, &work.operand);
    let x = bytemuck::cast_slice::<_, i8>(work.pass.x);
    let lanes = work.pass.lanes;
    let y = work.output_bytes();
    Runs { count: y.len() / run, len: part.len(), steps: [part.len(), run] }.copy(
        lanes,
        x,
        &mut y[part.start..],
    );
    if !is_in_scale {
        for y in y.chunks_exact_mut(run).flat_map(|run| &mut run[part.clone()]) {
            *y = head.byte(rescale::requantise(i32::from(*y).wrapping_sub(zero), multiplier, shift));
        }
    }
    if part.end == run {
        head.limit(y);
    }
}
