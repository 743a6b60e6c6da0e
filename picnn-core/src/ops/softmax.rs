//! Softmax along chosen axes, as in a map of each pixel's probabilities.

use super::int8::Record;
use super::weighted::of_samples;
use super::{Attributes, Backward, Context, Forward, KernelPlan, Node, Saved, Scale, Scales, Signature};
use crate::error::Misfit;
use crate::kernels::float::activation;
use crate::kernels::int8::softmax;
use crate::kernels::simd::dispatch;
use crate::kernels::strided::Groups;
use crate::{Activation, Axes, Axis, Kind};

pub(super) const SIGNATURE: Signature = Signature { scale: Scale::Probabilities, ..Signature::MOVES };

pub(super) const fn attributes(axes: &mut Axes, list: &mut Attributes) {
    list.axes("axes", axes).required();
}

/// The outputs are saved, since an activation may follow.
pub(super) const fn plan(axes: Axes, Context { input, .. }: Context) -> Result<KernelPlan, Misfit> {
    Ok(KernelPlan {
        saved: Saved::PerSample(input.size()),
        ..KernelPlan::new(input, input).with_kernels(forward, backward).local_if(!axes.has(Axis::Rows))
    })
}

fn groups(node: &Node) -> Groups {
    let Kind::Softmax { axes } = node.layer.kind else { unreachable!("this is a softmax") };
    Groups::along(axes, node.input())
}

fn forward(mut work: Forward) {
    let groups = groups(work.pass.node);
    let lanes = work.pass.lanes;
    let saved = core::mem::take(&mut work.saved);
    let y = core::mem::take(&mut work.y);
    // Groups are often shorter than a vector, so the exponentials of a whole sample are taken together.
    Forward { y: &mut *y, ..work }.by_samples(&|x, y, _| {
        groups.starts.each(|start, _| {
            let largest = groups.maximum(x, start);
            groups.members.each(|at, _| y[start + at] = x[start + at] - largest);
        });
        dispatch!(lanes, simd => activation::apply(simd, Activation::Exp, 0.0, y, 1));
        groups.starts.each(|start, _| {
            let mut total = 0.0;
            groups.members.each(|at, _| total += y[start + at]);
            let share = 1.0 / total;
            groups.members.each(|at, _| y[start + at] *= share);
        });
    });
    saved.iter_mut().zip(y).for_each(|(saved, y)| *saved = *y);
}

fn backward(work: Backward) {
    let Backward { pass, saved, .. } = work;
    let groups = groups(pass.node);
    work.by_samples(&|sample, dy, dx| {
        let y = of_samples(saved, &(sample..sample + 1), pass.samples);
        groups.starts.each(|start, _| {
            let mut mean = 0.0;
            groups.members.each(|at, _| mean += y[start + at] * dy[start + at]);
            groups.members.each(|at, _| dx[start + at] += y[start + at] * (dy[start + at] - mean));
        });
    });
}

/// The body has an exponential for each distance below the largest byte.
pub(super) const fn plan_int8(shapes: KernelPlan, _: Context) -> Result<KernelPlan, Misfit> {
    Ok(shapes.with_body(256, forward_int8))
}

pub(super) fn write_int8(_: &Node, _: &[f32], scales: &Scales, body: &mut [i32]) {
    body.iter_mut()
        .zip(0..)
        .for_each(|(word, steps)| *word = softmax::exponential(steps, scales.inputs[0].scale));
}

fn forward_int8(mut work: Forward) {
    let groups = groups(work.pass.node);
    let table = Record::of(&work.pass).body;
    work.each_sample(|x, y, _| softmax::along(&groups, table, x, y));
}
