//! More rows, columns or channels around a tensor.

use super::attributes::choice;
use super::remap::{self, Mapping};
use super::{Attributes, Context, KernelPlan, Node, Signature};
use crate::error::{Misfit, each};
use crate::kernels::larger;
use crate::kernels::remap::IndexMap;
use crate::{Axis, Fill, Kind};

/// In int8 it keeps its input's scale, so its value is held to that scale's range.
pub(super) const SIGNATURE: Signature = Signature::MOVES;

pub(super) const fn attributes(
    before: &mut [usize; 3],
    after: &mut [usize; 3],
    fill: &mut Fill,
    value: &mut f32,
    list: &mut Attributes,
) {
    list.triple("before", before).triple("after", after);
    choice!(list, "fill", fill, Fill);
    list.real("value", value);
}

pub(super) const fn plan(
    before: [usize; 3],
    after: [usize; 3],
    fill: Fill,
    value: f32,
    Context { input, .. }: Context,
) -> Result<KernelPlan, Misfit> {
    if value.is_nan() {
        return Err(Misfit::Option { option: "value", expected: "a number" });
    }
    let mut output = input;
    each!(axis in 0..3 => {
        let len = input.sides()[axis];
        if matches!(fill, Fill::Reflect) && larger(before[axis], after[axis]) >= len {
            return Err(Misfit::Option { option: "fill", expected: "\"constant\" or \"edge\" for padding as long as the input" });
        }
        output = output.with_side(Axis::ALL[axis], len.saturating_add(before[axis]).saturating_add(after[axis]));
    });
    Ok(remap::plan::<Pad>(input, output).local_if(output.rows == input.rows))
}

struct Pad;

impl Mapping for Pad {
    fn maps(node: &Node) -> [IndexMap; 3] {
        let Kind::Pad { before, after, fill, .. } = node.layer.kind else { unreachable!("this is a pad") };
        core::array::from_fn(|axis| match before[axis] + after[axis] {
            0 => IndexMap::SAME,
            _ => IndexMap::Shift { by: -(before[axis] as isize), fill },
        })
    }

    fn constant(node: &Node) -> f32 {
        let Kind::Pad { value, .. } = node.layer.kind else { unreachable!("this is a pad") };
        value
    }
}

remap::int8_form!(Pad);
