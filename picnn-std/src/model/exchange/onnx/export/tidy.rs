//! Takes out the nodes that writing a layer at a time leaves over.

use std::collections::{BTreeMap, BTreeSet};

use super::proto::Graph;

/// Removes the nodes and the constants that no output needs.
pub fn drop_unused(graph: &mut Graph) {
    let mut needed: BTreeSet<String> = graph.outputs.iter().map(|port| port.name.clone()).collect();
    for node in graph.nodes.iter().rev() {
        if needed.contains(&node.outputs[0]) {
            needed.extend(node.inputs.iter().cloned());
        }
    }
    graph.nodes.retain(|node| needed.contains(&node.outputs[0]));
    graph.initializers.retain(|tensor| needed.contains(&tensor.name));
}

/// Where a copy only gives a name to another node's output, that node takes the name.
pub fn drop_copies(graph: &mut Graph) {
    let mut free: BTreeSet<String> = BTreeSet::new();
    let mut renamed = BTreeMap::new();
    graph.nodes.retain(|node| {
        if node.operator == "Identity" && free.remove(&node.inputs[0]) {
            renamed.insert(node.inputs[0].clone(), node.outputs[0].clone());
            return false;
        }
        if node.operator != "Identity" {
            free.insert(node.outputs[0].clone());
        }
        true
    });
    for name in graph.nodes.iter_mut().flat_map(|node| node.inputs.iter_mut().chain(&mut node.outputs)) {
        if let Some(new) = renamed.get(name) {
            name.clone_from(new);
        }
    }
}
