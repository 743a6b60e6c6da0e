//! One of several equal parts of an axis.

use super::attributes::choice;
use super::remap::{self, Mapping};
use super::{Attributes, Context, KernelPlan, Node, Signature};
use crate::error::Misfit;
use crate::kernels::remap::IndexMap;
use crate::{Axis, Fill, Kind};

pub(super) const SIGNATURE: Signature = Signature::MOVES;

pub(super) const fn attributes(axis: &mut Axis, parts: &mut usize, part: &mut usize, list: &mut Attributes) {
    choice!(list, "axis", axis, Axis);
    list.count("parts", parts).required();
    list.count("part", part).required();
}

pub(super) const fn plan(
    axis: Axis,
    parts: usize,
    part: usize,
    Context { input, .. }: Context,
) -> Result<KernelPlan, Misfit> {
    let len = input.side(axis);
    if !len.is_multiple_of(parts) {
        return Err(Misfit::Parts { len, parts });
    }
    if part >= parts {
        return Err(Misfit::Option { option: "part", expected: "less than `parts`, since it counts from 0" });
    }
    Ok(remap::plan::<Split>(input, input.with_side(axis, len / parts)).local_if(!matches!(axis, Axis::Rows)))
}

struct Split;

impl Mapping for Split {
    fn maps(node: &Node) -> [IndexMap; 3] {
        let Kind::Split { axis, part, .. } = node.layer.kind else { unreachable!("this is a split") };
        remap::along(
            axis,
            IndexMap::Shift { by: (part * node.output().side(axis)) as isize, fill: Fill::Constant },
        )
    }
}

remap::int8_form!(Split);
