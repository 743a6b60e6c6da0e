//! TensorFlow writes a dilated convolution as a plain one between a space-to-batch and a batch-to-space.

use crate::model::exchange::graph::{Graph, Node};
use crate::model::exchange::op::{NO_SIDES, Op, PadMode, Pads};
use crate::model::exchange::tensor::dimensions;

/// How far after its first node a chain's others are looked for.
const REACH: usize = 256;

/// Makes each such chain a padding and a dilated convolution. Any other use of the two stays, to be refused.
pub fn restore(graph: &mut Graph) {
    let readers = graph.readers();
    for start in 0..graph.nodes.len() {
        let Some(chain) = chain(graph, &readers, start) else { continue };
        let Some((dilation, cells)) = dilation_and_padding(graph, &chain) else { continue };
        let cells = graph.constant(&cells[..]);
        for index in chain {
            let node = &mut graph.nodes[index];
            match &mut node.op {
                Op::SpaceToBatch => {
                    node.op = Op::Pad { mode: PadMode::Constant, in_pairs: true };
                    node.inputs = vec![node.inputs[0], Some(cells)];
                }
                Op::Conv(sliding, _) => sliding.dilation = dilation,
                Op::Activate(_) | Op::Clip => {}
                // The reshapes only made a signal a picture of one row, and back.
                _ => {
                    node.op = Op::Identity;
                    node.inputs.truncate(1);
                }
            }
        }
    }
}

/// The nodes of the chain that begins at `start`.
fn chain(graph: &Graph, readers: &[usize], start: usize) -> Option<Vec<usize>> {
    let mut node = Some(&graph.nodes[start]).filter(|node| matches!(node.op, Op::SpaceToBatch))?;
    let mut chain = vec![start];
    let mut convolutions = 0;
    for (next, index) in graph.nodes[start..].iter().zip(start..).take(REACH) {
        let output = *node.outputs.first().filter(|&&output| readers[output] == 1)?;
        if matches!(next.op, Op::Shape) || next.inputs.first() != Some(&Some(output)) {
            continue;
        }
        node = next;
        chain.push(index);
        match node.op {
            Op::BatchToSpace => return (convolutions == 1).then_some(chain),
            Op::Conv(sliding, _) => {
                let is_plain = sliding.stride == [1, 1] && sliding.dilation == [1, 1];
                (is_plain && sliding.padding == Pads::Sides(NO_SIDES)).then_some(())?;
                convolutions += 1;
            }
            Op::Activate(_) | Op::Clip if convolutions == 1 => {}
            Op::Reshape { .. } | Op::Squeeze | Op::Unsqueeze
                if list(graph, &graph.nodes[start], 1)?.len() == 1 => {}
            _ => return None,
        }
    }
    None
}

fn list<'a>(graph: &'a Graph, node: &Node, input: usize) -> Option<&'a [i64]> {
    graph.edges[(*node.inputs.get(input)?)?].constant.as_ref()?.list().ok()
}

/// The padding is a pair for each axis of the input.
fn dilation_and_padding(graph: &Graph, chain: &[usize]) -> Option<([usize; 2], Vec<i64>)> {
    let first = &graph.nodes[*chain.first()?];
    let last = &graph.nodes[*chain.last()?];
    let block = list(graph, first, 1)?;
    let dilation = match dimensions(block).ok()?[..] {
        [steps] => [1, steps],
        [rows, columns] => [rows, columns],
        _ => return None,
    };
    // The padding includes what makes each axis a multiple of the block, and the crop takes that off again.
    let cells = list(graph, first, 2)?.iter().zip(list(graph, last, 2)?);
    let cells: Vec<i64> = cells.map(|(pad, crop)| pad.saturating_sub(*crop)).collect();
    let fits = cells.len() == 2 * block.len() && list(graph, last, 1)? == block;
    fits.then(|| (dilation, [&[0, 0], &cells[..], &[0, 0]].concat()))
}
