//! Some of the cells along an axis.

use super::attributes::choice;
use super::remap::{self, Mapping};
use super::{Attributes, Context, KernelPlan, Node, Signature};
use crate::error::{Misfit, count, tri};
use crate::kernels::remap::IndexMap;
use crate::{Axis, Fill, Kind, MAX_VALUES};

pub(super) const SIGNATURE: Signature = Signature::MOVES;

/// An `end` that no axis reaches.
pub(super) const TO_THE_END: usize = MAX_VALUES;

pub(super) const fn attributes(
    axis: &mut Axis,
    start: &mut usize,
    end: &mut usize,
    step: &mut usize,
    reversed: &mut bool,
    list: &mut Attributes,
) {
    choice!(list, "axis", axis, Axis);
    list.count("start", start).count("end", end).count("step", step).flag("reversed", reversed);
}

pub(super) const fn plan(
    axis: Axis,
    start: usize,
    end: usize,
    step: usize,
    _: bool,
    Context { input, .. }: Context,
) -> Result<KernelPlan, Misfit> {
    let len = input.side(axis);
    let end = if end < len { end } else { len };
    if start >= end {
        return Err(Misfit::EmptySlice { len });
    }
    let taken = (end - start).div_ceil(tri!(count("step", step, MAX_VALUES)));
    Ok(remap::plan::<Slice>(input, input.with_side(axis, taken)).local_if(!matches!(axis, Axis::Rows)))
}

struct Slice;

impl Mapping for Slice {
    fn maps(node: &Node) -> [IndexMap; 3] {
        let Kind::Slice { axis, start, step, reversed, .. } = node.layer.kind else {
            unreachable!("this is a slice")
        };
        let last = start + (node.output().side(axis) - 1) * step;
        let map = match (reversed, step) {
            (true, _) => IndexMap::Stride { start: last, step: -(step as isize) },
            (false, 1) => IndexMap::Shift { by: start as isize, fill: Fill::Constant },
            (false, _) => IndexMap::Stride { start, step: step as isize },
        };
        remap::along(axis, map)
    }
}

remap::int8_form!(Slice);
