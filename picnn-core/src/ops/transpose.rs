//! Exchanging a tensor's axes.

use core::ops::Range;

pub(super) use super::int8::no_body as write_int8;
use super::permute::{self, Permutation};
use super::{Attributes, Context, KernelPlan, Node, Signature};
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
    Ok(permute::plan::<Transpose>(input, output))
}

pub(super) const fn plan_int8(shapes: KernelPlan, _: Context) -> Result<KernelPlan, Misfit> {
    Ok(permute::plan_int8::<Transpose>(shapes))
}

struct Transpose;

impl Permutation for Transpose {
    fn loops(node: &Node, rows: Range<usize>) -> (usize, Strided) {
        let Kind::Transpose { order } = node.layer.kind else { unreachable!("this is a transpose") };
        let part = Shape { rows: rows.len(), ..node.output() };
        let loops = Axis::ALL.map(|axis| {
            Loop::new(part.side(axis), node.input().stride(order[axis as usize]), part.stride(axis))
        });
        (rows.start * loops[0].steps[0], Strided::new(loops))
    }
}
