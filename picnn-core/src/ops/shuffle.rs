//! ShuffleNet's channel shuffle.

use core::ops::Range;

pub(super) use super::int8::no_body as write_int8;
use super::permute::{self, Permutation};
use super::{Attributes, Context, KernelPlan, Node, Signature};
use crate::error::Misfit;
use crate::kernels::strided::{Loop, Strided};
use crate::{Kind, Shape};

pub(super) const SIGNATURE: Signature = Signature::MOVES;

pub(super) const fn attributes(groups: &mut usize, list: &mut Attributes) {
    list.count("groups", groups).required();
}

pub(super) const fn plan(groups: usize, Context { input, .. }: Context) -> Result<KernelPlan, Misfit> {
    if !input.channels.is_multiple_of(groups) {
        return Err(Misfit::Parts { len: input.channels, parts: groups });
    }
    Ok(permute::plan::<Shuffle>(input, input).local())
}

pub(super) const fn plan_int8(shapes: KernelPlan, _: Context) -> Result<KernelPlan, Misfit> {
    Ok(permute::plan_int8::<Shuffle>(shapes))
}

struct Shuffle;

impl Permutation for Shuffle {
    /// Each pixel is a matrix with a row for each group, which is transposed.
    fn loops(node: &Node, rows: Range<usize>) -> (usize, Strided) {
        let Kind::Shuffle { groups } = node.layer.kind else { unreachable!("this is a shuffle") };
        let Shape { columns, channels, .. } = node.output();
        let members = channels / groups;
        let loops = [
            Loop::new(rows.len() * columns, channels, channels),
            Loop::new(groups, members, 1),
            Loop::new(members, 1, groups),
        ];
        (rows.start * columns * channels, Strided::new(loops))
    }
}
