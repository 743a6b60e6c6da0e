//! ShuffleNet's channel shuffle.

use super::remap::{self, Mapping};
use super::{Attributes, Context, KernelPlan, Node, Signature};
use crate::error::Misfit;
use crate::kernels::remap::IndexMap;
use crate::{Axis, Kind};

pub(super) const SIGNATURE: Signature = Signature::MOVES;

pub(super) const fn attributes(groups: &mut usize, list: &mut Attributes) {
    list.count("groups", groups).required();
}

pub(super) const fn plan(groups: usize, Context { input, .. }: Context) -> Result<KernelPlan, Misfit> {
    if !input.channels.is_multiple_of(groups) {
        return Err(Misfit::Parts { len: input.channels, parts: groups });
    }
    Ok(remap::plan::<Shuffle>(input, input))
}

struct Shuffle;

impl Mapping for Shuffle {
    fn maps(node: &Node) -> [IndexMap; 3] {
        let Kind::Shuffle { groups } = node.layer.kind else { unreachable!("this is a shuffle") };
        remap::along(Axis::Channels, IndexMap::Shuffle { groups })
    }
}

remap::int8_form!(Shuffle);
