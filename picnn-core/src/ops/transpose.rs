//! Exchanging a tensor's axes.

use core::ops::Range;

pub(super) use super::int8::no_body as write_int8;
use super::{Attributes, Backward, Context, Forward, KernelPlan, Node, Signature};
use crate::error::Misfit;
use crate::kernels::strided::{Loop, Strided};
use crate::{Axes, Axis, Kind, Shape};

pub(super) const SIGNATURE: Signature = Signature::MOVES;

pub(super) const fn attributes(order: &mut [Axis; 3], list: &mut Attributes) {
    list.order("order", order).required();
}

pub(super) const fn plan(order: [Axis; 3], Context { input, .. }: Context) -> Result<KernelPlan, Misfit> {
    if Axes::of(&order).0 != Axes::of(&Axis::ALL).0 {
        return Err(Misfit::Option {
            option: "order",
            expected: "\"rows\", \"columns\" and \"channels\", each once",
        });
    }
    let output = Shape::new(input.side(order[0]), input.side(order[1]), input.side(order[2]));
    Ok(KernelPlan::new(input, output).with_kernels(forward, backward))
}

/// Calls `visit` with each value's place in the input, and its place among these `rows` of the output.
#[inline(always)]
fn each_value(node: &Node, rows: Range<usize>, mut visit: impl FnMut(usize, usize)) {
    let Kind::Transpose { order } = node.layer.kind else { unreachable!("this is a transpose") };
    let part = Shape { rows: rows.len(), ..node.output() };
    let loops = Axis::ALL
        .map(|axis| Loop::new(part.side(axis), node.input().stride(order[axis as usize]), part.stride(axis)));
    let start = rows.start * loops[0].steps[0];
    Strided::new(loops).each(|from, to| visit(start + from, to));
}

fn forward(work: Forward) {
    let pass = work.pass;
    work.by_rows(&|sample, rows, y| {
        let x = pass.input(sample);
        each_value(pass.node, rows, |from, to| y[to] = x[from]);
    });
}

fn backward(work: Backward) {
    let node = work.pass.node;
    work.by_samples(&|_, dy, dx| each_value(node, 0..node.output().rows, |from, to| dx[from] += dy[to]));
}

pub(super) const fn plan_int8(shapes: KernelPlan, _: Context) -> Result<KernelPlan, Misfit> {
    Ok(shapes.with_body(0, forward_int8))
}

fn forward_int8(mut work: Forward) {
    let node = work.pass.node;
    work.each_sample(|x, y, _| each_value(node, 0..node.output().rows, |from, to| y[to] = x[from]));
}
