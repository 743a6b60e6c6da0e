//! Stretching or shrinking each map.

use super::attributes::choice;
use super::remap::{self, Mapping};
use super::{Attributes, Backward, Context, Forward, KernelPlan, Node, Scales, Signature};
use crate::error::{Misfit, count, each, tri};
use crate::kernels::bilinear::Bilinear;
use crate::kernels::remap::IndexMap;
use crate::{Alignment, Axis, Interpolation, Kind, MAX_VALUES};

pub(super) const SIGNATURE: Signature = Signature::MOVES;

pub(super) const fn attributes(
    size: &mut [usize; 2],
    scale: &mut [usize; 2],
    interpolation: &mut Interpolation,
    alignment: &mut Alignment,
    list: &mut Attributes,
) {
    list.pair("size", size).pair("scale", scale);
    choice!(list, "interpolation", interpolation, Interpolation);
    choice!(list, "alignment", alignment, Alignment);
}

pub(super) const fn plan(
    size: [usize; 2],
    scale: [usize; 2],
    interpolation: Interpolation,
    _: Alignment,
    Context { input, .. }: Context,
) -> Result<KernelPlan, Misfit> {
    let mut output = input;
    each!(axis in 0..2 => {
        let scaled = input.sides()[axis].saturating_mul(tri!(count("scale", scale[axis], MAX_VALUES)));
        output = output.with_side(Axis::ALL[axis], if size[axis] > 0 { size[axis] } else { scaled });
    });
    Ok(match interpolation {
        Interpolation::Nearest => remap::plan::<Nearest>(input, output),
        Interpolation::Bilinear => KernelPlan::new(input, output).with_kernels(forward, backward),
    })
}

fn alignment(node: &Node) -> Alignment {
    let Kind::Resize { alignment, .. } = node.layer.kind else { unreachable!("this is a resize") };
    alignment
}

struct Nearest;

impl Mapping for Nearest {
    fn maps(node: &Node) -> [IndexMap; 3] {
        [IndexMap::Nearest(alignment(node)), IndexMap::Nearest(alignment(node)), IndexMap::SAME]
    }
}

fn bilinear(node: &Node) -> Bilinear {
    Bilinear { input: node.input(), output: node.output(), alignment: alignment(node) }
}

fn forward(work: Forward) {
    let pass = work.pass;
    work.by_rows(&|sample, rows, y| bilinear(pass.node).floats(pass.lanes, rows, pass.input(sample), y));
}

fn backward(work: Backward) {
    let pass = work.pass;
    work.by_samples(&|_, dy, dx| bilinear(pass.node).add_back(pass.lanes, dy, dx));
}

pub(super) const fn plan_int8(shapes: KernelPlan, context: Context) -> Result<KernelPlan, Misfit> {
    match context.layer.kind {
        Kind::Resize { interpolation: Interpolation::Nearest, .. } => {
            remap::plan_int8::<Nearest>(shapes, context)
        }
        _ => Ok(shapes.with_body(0, forward_int8)),
    }
}

pub(super) fn write_int8(node: &Node, floats: &[f32], scales: &Scales, body: &mut [i32]) {
    remap::write_int8::<Nearest>(node, floats, scales, body);
}

fn forward_int8(mut work: Forward) {
    let bilinear = bilinear(work.pass.node);
    let lanes = work.pass.lanes;
    work.each_sample(|x, y, _| bilinear.bytes(lanes, 0..bilinear.output.rows, x, y));
}
