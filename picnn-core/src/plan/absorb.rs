//! The layers just after a convolution that it computes itself, while its sums are in registers.

use super::{Step, edges};
use crate::ops::{Epilogue, KernelPlan, Node};
use crate::{Activation, Algorithm, Fusion, Job, Kind, Padding, Shape, Window};

/// Whether layer `number` is a convolution that can pool its sums before it stores them. An activation that
/// never falls may come after the pool.
pub(super) const fn can_fuse_pool(steps: &[Step], number: usize) -> bool {
    if number >= steps.len() {
        return false;
    }
    let conv = steps[number - 1].layer();
    let pool = steps[number].layer();
    matches!(conv.kind, Kind::Conv { .. })
        && matches!(
            pool.kind,
            Kind::MaxPool(Window { size: [2, 2], stride: [2, 2], dilation: [1, 1], padding: Padding::Valid })
        )
        && edges::reads_alone(steps, number + 1)
        && !conv.activation.is_softmax()
        && !conv.activation.falls()
        && (matches!(pool.activation, Activation::None) || conv.leak == pool.leak)
        && conv.int8 == pool.int8
        && matches!(
            (conv.activation, pool.activation, conv.int8),
            (Activation::None, _, false) | (_, Activation::None, _)
        )
}

/// The epilogue of a planned layer. Its outputs before that are never stored, so a job must ask for speed.
pub(super) const fn epilogue(steps: &[Step], node: &Node, input: Shape, job: Job) -> Epilogue {
    let KernelPlan { geometry: g, algorithm, output, .. } = node.kernel;
    let is_wanted =
        matches!(job.fusion, Fusion::ForSpeed | Fusion::Always(_)) && !job.training && job.samples == 1;
    let is_able =
        matches!(algorithm, Some(Algorithm::Direct | Algorithm::Half)) && g.groups == 1 && g.fused_pool == 1;
    let mut epilogue = Epilogue::NONE;
    if crate::MAX_LANES == 1 || !is_wanted || !is_able {
        return epilogue;
    }
    let number = node.number as usize;
    // In a chain, both inputs must have the output's rows.
    if let (Some(Kind::Add), [1, 1], [1, 1]) = (kind_after(steps, number, node), g.size, g.stride) {
        let other = (steps[number].source(0) == number) as usize;
        if steps[number].input_shape(other, steps, input).equals(output) {
            epilogue.residual = Some(steps[number].source(other) as u16);
        }
    }
    epilogue.has_prelu = matches!(kind_after(steps, number + epilogue.layers(), node), Some(Kind::PRelu));
    epilogue
}

/// The kind of the layer after layer `number`, if it alone reads that one's plain sums and `conv` could apply its
/// activation.
const fn kind_after(steps: &[Step], number: usize, conv: &Node) -> Option<Kind> {
    let step = &steps[number - 1];
    let is_read_next = step.readers.count == 1 && step.readers.last as usize == number + 1;
    if !is_read_next || !matches!(step.layer().activation, Activation::None) {
        return None;
    }
    let next = steps[number].layer();
    if next.int8 || next.leak != conv.layer.leak { None } else { Some(next.kind) }
}

/// The last of the layers that a planned one computes.
pub(super) const fn last_absorbed(node: &Node) -> usize {
    node.number as usize + (node.kernel.geometry.fused_pool > 1) as usize + node.epilogue.layers()
}

/// Whether an earlier layer computes layer `number`.
pub(super) const fn is_absorbed(steps: &[Step], number: usize) -> bool {
    (number > 1 && last_absorbed(&steps[number - 2].node) >= number)
        || (number > 2 && last_absorbed(&steps[number - 3].node) >= number)
}
