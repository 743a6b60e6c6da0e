//! The mean, the sum or the largest value along some axes.

use super::int8::Record;
use super::{Attributes, Backward, Context, Forward, KernelPlan, Node, Scales, Signature};
use crate::error::Misfit;
use crate::kernels::int8::{pool, rescale};
use crate::kernels::strided::Groups;
use crate::{Axes, Kind};

pub(super) const SIGNATURE: Signature = Signature::COMPUTES;

pub(super) const fn attributes(axes: &mut Axes, list: &mut Attributes) {
    list.axes("axes", axes).required();
}

pub(super) const fn plan(axes: Axes, Context { layer, input, .. }: Context) -> Result<KernelPlan, Misfit> {
    let plan = KernelPlan::new(input, input.reduced(axes));
    Ok(match layer.kind {
        Kind::ReduceMax { .. } => {
            KernelPlan { keeps_inputs: true, ..plan.with_kernels(max_forward, max_backward) }
        }
        _ => plan.with_kernels(sum_forward, sum_backward),
    })
}

fn groups(node: &Node) -> Groups {
    let (Kind::Mean { axes } | Kind::Sum { axes } | Kind::ReduceMax { axes }) = node.layer.kind else {
        unreachable!("this is a reduction")
    };
    Groups::along(axes, node.input())
}

/// What a sum is divided by.
fn divisor(node: &Node) -> usize {
    if matches!(node.layer.kind, Kind::Mean { .. }) { node.input().size() / node.output().size() } else { 1 }
}

fn sum_forward(work: Forward) {
    let groups = groups(work.pass.node);
    let divisor = divisor(work.pass.node) as f32;
    work.by_samples(&|x, y, _| {
        groups.starts.each(|start, group| {
            let mut sum = 0.0;
            groups.members.each(|at, _| sum += x[start + at]);
            y[group] = sum / divisor;
        });
    });
}

fn sum_backward(work: Backward) {
    let groups = groups(work.pass.node);
    let divisor = divisor(work.pass.node) as f32;
    work.by_samples(&|_, dy, dx| {
        groups.starts.each(|start, group| groups.members.each(|at, _| dx[start + at] += dy[group] / divisor));
    });
}

fn max_forward(work: Forward) {
    let groups = groups(work.pass.node);
    work.by_samples(&|x, y, _| groups.starts.each(|start, group| y[group] = groups.maximum(x, start)));
}

fn max_backward(work: Backward) {
    let pass = work.pass;
    let groups = groups(pass.node);
    work.by_samples(&|sample, dy, dx| {
        groups.starts.each(|start, group| dx[groups.largest(pass.input(sample), start).0] += dy[group]);
    });
}

pub(super) const fn plan_int8(shapes: KernelPlan, _: Context) -> Result<KernelPlan, Misfit> {
    Ok(shapes.with_body(rescale::WORDS, forward_int8))
}

pub(super) fn write_int8(node: &Node, _: &[f32], scales: &Scales, body: &mut [i32]) {
    body.copy_from_slice(&pool::mean_factor(scales.ratio(), divisor(node)));
}

fn forward_int8(mut work: Forward) {
    let Record { head, body, .. } = Record::of(&work.pass);
    let groups = groups(work.pass.node);
    let takes_largest = matches!(work.pass.node.layer.kind, Kind::ReduceMax { .. });
    work.each_sample(|x, y, _| {
        groups.starts.each(|start, group| {
            y[group] = if takes_largest {
                pool::rescale_sum(&head, body, groups.maximum(x, start).into(), 1)
            } else {
                let mut sum = 0_i32;
                groups.members.each(|at, _| sum = sum.wrapping_add(x[start + at].into()));
                pool::rescale_sum(&head, body, sum, groups.members.count() as i32)
            };
        });
    });
}
