//! Changes to a graph that need no shapes.

mod dilation;

use super::graph::Graph;
use super::op::Op;
use crate::Activation;

pub fn run(graph: &mut Graph) {
    prune(graph);
    dilation::restore(graph);
    prune(graph);
    quantise_early(graph);
}

/// Removes the nodes that no output needs.
fn prune(graph: &mut Graph) {
    let mut is_needed = vec![false; graph.edges.len()];
    graph.outputs.iter().for_each(|&id| is_needed[id] = true);
    graph.nodes.reverse();
    graph.nodes.retain(|node| {
        let stays = node.outputs.iter().any(|&id| is_needed[id]);
        node.inputs.iter().flatten().for_each(|&id| is_needed[id] |= stays);
        stays
    });
    graph.nodes.reverse();
}

/// Gives its scale to a float tensor that is only ever quantised. An operator between ONNX's DequantizeLinear and
/// QuantizeLinear then has int8 on both sides, and a float input that is quantised at once becomes an int8 one.
fn quantise_early(graph: &mut Graph) {
    let readers = graph.readers();
    for node in graph.nodes.iter().rev() {
        // Rounding before these gives what rounding after them does.
        let commutes =
            matches!(node.op, Op::Identity | Op::Clip | Op::Activate(Activation::Relu | Activation::Relu6));
        if let (true, &[Some(input), ..], &[output]) = (commutes, &node.inputs[..], &node.outputs[..])
            && readers[input] == 1
            && graph.edges[input].scale.is_none()
        {
            graph.edges[input].scale = graph.edges[output].scale;
            graph.edges[input].sign = graph.edges[output].sign;
        }
    }
}
