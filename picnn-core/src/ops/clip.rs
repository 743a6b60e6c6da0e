//! Holding values between two bounds.

use super::weighted::of_samples;
use super::{Attributes, Backward, Context, Forward, KernelPlan, Node, Scales, Signature, int8};
use crate::Kind;
use crate::error::Misfit;
use crate::kernels::int8::table;
use crate::kernels::simd::dispatch;

pub(super) const SIGNATURE: Signature = Signature::COMPUTES;

pub(super) const fn attributes(low: &mut f32, high: &mut f32, list: &mut Attributes) {
    list.real("min", low).real("max", high);
}

pub(super) const fn plan(low: f32, high: f32, Context { input, .. }: Context) -> Result<KernelPlan, Misfit> {
    if low <= high {
        Ok(KernelPlan {
            keeps_inputs: true,
            ..KernelPlan::new(input, input).with_kernels(forward, backward).local()
        })
    } else {
        Err(Misfit::Option { option: "min", expected: "a number that is at most `max`" })
    }
}

fn bounds(node: &Node) -> [f32; 2] {
    let Kind::Clip { low, high } = node.layer.kind else { unreachable!("this is a clip") };
    [low, high]
}

fn forward(work: Forward) {
    let pass = work.pass;
    let bounds = bounds(pass.node);
    work.by_rows(&|sample, rows, y| {
        let x = pass.input_rows(sample, rows);
        dispatch!(pass.lanes, simd => simd.cover(y.len(), #[inline(always)] |at, width| {
            simd.put(simd.clamp(simd.get(x, at, width), bounds), y, at, width);
        }));
    });
}

/// A value that is on a bound has its gradient, as in PyTorch.
fn backward(Backward { pass, dy, dx, adds, .. }: Backward) {
    let [low, high] = bounds(pass.node);
    pass.threads.share(0..pass.samples, [dx], &mut [], &|samples, [dx], _| {
        let [x, dy] = [pass.x, dy].map(|values| of_samples(values, &samples, pass.samples));
        dispatch!(pass.lanes, simd => simd.cover(dx.len(), #[inline(always)] |at, width| {
            let x = simd.get(x, at, width);
            let unless_above = simd.if_above(x, simd.splat(high), simd.zero(), simd.get(dy, at, width));
            simd.merge(simd.if_above(simd.splat(low), x, simd.zero(), unless_above), dx, at, width, adds);
        }));
    });
}

pub(super) const fn plan_int8(shapes: KernelPlan, _: Context) -> Result<KernelPlan, Misfit> {
    Ok(shapes.with_body(table::WORDS, int8::through_table))
}

pub(super) fn write_int8(node: &Node, _: &[f32], &Scales { inputs, sums, .. }: &Scales, body: &mut [i32]) {
    let [low, high] = bounds(node).map(|bound| sums.byte(bound));
    let ratio = (inputs[0].scale / sums.scale).into();
    table::fill(body, |byte| table::rescaled(byte, inputs[0], ratio, sums).max(low).min(high));
}
