//! The kernels of layers that only choose, along each axis, which of the input's cells an output cell takes.

use super::int8::Record;
use super::{Backward, Context, Forward, KernelPlan, Node, Scales};
use crate::Axis;
use crate::Shape;
use crate::error::Misfit;
use crate::kernels::remap::{IndexMap, Remap};

pub(super) trait Mapping {
    /// For the rows, the columns and the channels.
    fn maps(node: &Node) -> [IndexMap; 3];

    /// What the cells get that take none of the input's.
    fn constant(_: &Node) -> f32 {
        0.0
    }
}

/// The maps that change only one axis.
pub(super) fn along(axis: Axis, map: IndexMap) -> [IndexMap; 3] {
    Axis::ALL.map(|other| if other == axis { map } else { IndexMap::SAME })
}

pub(super) const fn plan<M: Mapping>(input: Shape, output: Shape) -> KernelPlan {
    KernelPlan::new(input, output).with_kernels(forward::<M>, backward::<M>)
}

/// The body is the constant's byte.
pub(super) const fn plan_int8<M: Mapping>(shapes: KernelPlan, _: Context) -> Result<KernelPlan, Misfit> {
    Ok(shapes.with_body(1, forward_int8::<M>))
}

pub(super) fn write_int8<M: Mapping>(node: &Node, _: &[f32], scales: &Scales, body: &mut [i32]) {
    body.fill(scales.sums.byte(M::constant(node)));
}

fn remap<M: Mapping>(node: &Node) -> Remap {
    Remap { input: node.input(), output: node.output(), maps: M::maps(node) }
}

fn forward<M: Mapping>(work: Forward) {
    let pass = work.pass;
    let remap = remap::<M>(pass.node);
    work.by_rows(&|sample, rows, y| {
        remap.copy(pass.lanes, rows, pass.input(sample), M::constant(pass.node), y)
    });
}

fn backward<M: Mapping>(work: Backward) {
    let remap = remap::<M>(work.pass.node);
    work.by_samples(&|_, dy, dx| remap.add_back(dy, dx));
}

fn forward_int8<M: Mapping>(mut work: Forward) {
    let remap = remap::<M>(work.pass.node);
    let constant = Record::of(&work.pass).body[0] as i8;
    let lanes = work.pass.lanes;
    work.each_sample(|x, y, _| {
        remap.copy(lanes, 0..remap.output.rows, x, constant, &mut y[..remap.output.size()])
    });
}

/// Gives an operator's module the int8 items of its [`Mapping`].
macro_rules! int8_form {
    ($mapping:ty) => {
        pub(super) const fn plan_int8(shapes: KernelPlan, context: Context) -> Result<KernelPlan, Misfit> {
            remap::plan_int8::<$mapping>(shapes, context)
        }

        pub(super) fn write_int8(node: &Node, floats: &[f32], scales: &super::Scales, body: &mut [i32]) {
            remap::write_int8::<$mapping>(node, floats, scales, body);
        }
    };
}
pub(super) use int8_form;
