//! Turns a graph's operators into picnn's layers, and works out those that have only constants.

mod activations;
mod arithmetic;
mod dense;
mod exact;
mod fold;
mod gather;
mod join;
mod normalise;
mod operands;
mod pad;
mod reduce;
mod reshape;
mod resize;
mod slice;
mod steps;
mod storage;
mod weights;
mod windows;

use std::collections::HashMap;

use picnn_core::Affine;

use self::operands::Operands;
use self::slice::Run;
use self::steps::{Grid, Steps};
use super::draft::{Draft, bare, unchanged};
use super::graph::{Convention, Graph, Id, Node};
use super::layout::{Entry, is_window};
use super::op::{Channels, Op};
use super::tensor::{axis, size};
use super::value::{Value, View};
use super::{Problem, refusal, require, unsupported};
use crate::{Axis, Layer, Result, Shape};

/// The most values that folding may read and write in all, so that a small file cannot claim much time or memory.
const MOST_FOLDED: usize = 1 << 29;

/// Builds layers from operators on [`Value`]s.
struct Builder {
    draft: Draft,
    /// The batch size that the graph was exported with. A sample is imported by itself, so where that is more than
    /// one, no operator may work along the first axis.
    batch: usize,
    /// The scale of the output of the node at hand, if that is int8.
    target: Option<Affine>,
}

/// A walk through a graph's nodes.
struct Lowering<'g> {
    graph: &'g Graph,
    builder: Builder,
    /// What each tensor stands for. One that a refused node gives may have nothing.
    values: Vec<Option<Value>>,
    /// Those of the 8-bit tensors, if the graph is simulated.
    steps: HashMap<Id, Steps>,
    folded: usize,
}

/// The draft whose last layer gives the graph's outputs, or the list of all that is missing.
pub fn lower(graph: &Graph, entry: &Entry) -> Result<Draft> {
    let mut lowering = Lowering::new(graph, entry).map_err(unsupported)?;
    let mut problems: Vec<_> = undecoded(graph).collect();
    for node in &graph.nodes {
        if let Err(problem) = lowering.node(node) {
            let what = problem.after(format_args!("{} with", node.origin.operator)).into_words()?;
            problems.push((what, place(graph, node)));
        }
        lowering.stand_in_for(node);
    }
    if !problems.is_empty() {
        return Err(refusal(problems));
    }
    let draft = lowering.finish().map_err(unsupported)?;
    if draft.lone_erfs().next().is_some() {
        return Err(refusal(draft.lone_erfs().map(|name| ("Erf that is not part of a GELU".into(), name))));
    }
    Ok(draft)
}

/// The layers up to the first that has a window, or all if none has. `None` if one of them is refused.
pub fn up_to_first_window(graph: &Graph, entry: &Entry) -> Option<Draft> {
    let mut lowering = Lowering::new(graph, entry).ok()?;
    let count = graph.nodes.iter().position(|node| is_window(&node.op)).map_or(0, |first| first + 1);
    graph.nodes[..count].iter().try_for_each(|node| lowering.node(node).ok())?;
    Some(lowering.builder.draft)
}

/// What the reader could not decode, each with the tensor that it was found at.
pub fn undecoded(graph: &Graph) -> impl Iterator<Item = (String, &str)> {
    let of_nodes = graph.nodes.iter().filter_map(|node| match &node.op {
        Op::Unsupported(what) => Some((what.clone(), place(graph, node))),
        _ => None,
    });
    graph.problems.iter().map(|what| (what.clone(), "")).chain(of_nodes)
}

fn place<'g>(graph: &'g Graph, node: &Node) -> &'g str {
    node.origin.output.map_or("", |id| &graph.edges[id].name)
}

impl<'g> Lowering<'g> {
    fn new(graph: &'g Graph, entry: &Entry) -> Result<Self, Problem> {
        let draft =
            Draft::new(entry.shape, graph.edges[graph.input.id].scale.filter(|_| !graph.is_simulated));
        let mut builder = Builder { draft, batch: entry.batch, target: None };
        let mut input = Value::Computed(entry.view.clone());
        if entry.reverses_channels {
            input = builder.slice(&input, entry.view.order[3], Run::reversed(3))?;
        }
        let values = graph.edges.iter().map(|edge| edge.constant.clone()).collect();
        let mut lowering = Self { graph, builder, values, steps: HashMap::new(), folded: 0 };
        lowering.values[graph.input.id] = Some(lowering.rounded(graph.input.id, input)?);
        Ok(lowering)
    }

    /// Does nothing for a node that is refused already, or that reads one which is.
    fn node(&mut self, node: &Node) -> Result<(), Problem> {
        let is_known = |id: &Id| self.values[*id].is_some();
        if matches!(node.op, Op::Unsupported(_)) || !node.inputs.iter().flatten().all(is_known) {
            return Ok(());
        }
        let inputs = node.inputs.iter().map(|&id| self.values[id?].as_ref());
        let inputs = inputs.map(|value| value.map(Value::decoded).transpose());
        let inputs = Operands::new(inputs.collect::<Result<_, _>>()?);
        self.count_folded(inputs.iter())?;
        let outputs = if self.graph.is_simulated {
            self.simulate(node, &inputs)?
        } else {
            self.builder.target = self.graph.edges[node.outputs[0]].scale;
            self.builder.apply(&node.op, &inputs, node.outputs.len())?
        };
        require(outputs.len() == node.outputs.len(), format_args!("{} outputs", node.outputs.len()))?;
        self.count_folded(outputs.iter())?;
        for (&id, output) in node.outputs.iter().zip(outputs) {
            let edge = &self.graph.edges[id];
            let mut output = self.rounded(id, output)?;
            if let Value::Computed(view) = &mut output {
                view.is_whole = inputs.give_whole(&node.op);
                let keeps_batch = self.builder.batch == 1 || view.dims.first() == Some(&1);
                require(keeps_batch, "an output whose first axis is not the batch")?;
                self.builder.draft.name(view.layer, &edge.name);
            }
            self.values[id] = Some(output);
        }
        Ok(())
    }

    /// The real values of a node's outputs. Those that are 8-bit get their steps too.
    fn simulate(&mut self, node: &Node, inputs: &Operands) -> Result<Vec<Value>, Problem> {
        let steps: Vec<_> = node.inputs.iter().map(|&id| self.steps.get(&id?).cloned()).collect();
        let target = self.grid_of(node.outputs[0]);
        let Some(outputs) = self.builder.on_steps(node, inputs, &steps, target)? else {
            return self.builder.apply(&node.op, inputs, node.outputs.len());
        };
        for (&id, steps) in node.outputs.iter().zip(&outputs) {
            self.steps.insert(id, steps.clone());
        }
        outputs.iter().map(|steps| self.builder.real_values(steps)).collect()
    }

    fn grid_of(&self, id: Id) -> Option<Grid> {
        let edge = &self.graph.edges[id];
        edge.scale.map(|affine| Grid { affine, sign: edge.sign })
    }

    /// The `value` of a tensor, in its scale if it has one.
    fn rounded(&mut self, id: Id, value: Value) -> Result<Value, Problem> {
        let Some(grid) = self.grid_of(id).filter(|_| self.graph.is_simulated && value.is_computed()) else {
            return self.builder.in_scale(value, self.graph.edges[id].scale);
        };
        let steps = self.builder.on_grid(&value, self.steps.remove(&id), grid)?;
        self.builder.real_values(self.steps.entry(id).or_insert(steps))
    }

    fn count_folded<'v>(&mut self, values: impl Iterator<Item = &'v Value>) -> Result<(), Problem> {
        let sizes = values.filter(|value| !value.is_computed()).map(|value| size(value.dims()));
        self.folded = sizes.fold(self.folded, usize::saturating_add);
        require(self.folded <= MOST_FOLDED, "too many constants before it")
    }

    /// Gives a refused node's outputs the shapes that the file says they have.
    fn stand_in_for(&mut self, node: &Node) {
        let is_computed = |&id: &Id| self.values[id].as_ref().is_some_and(Value::is_computed);
        if !node.inputs.iter().flatten().any(is_computed) {
            return;
        }
        for &id in &node.outputs {
            let edge = &self.graph.edges[id];
            if let (None, Some(dims)) = (&self.values[id], &edge.dims) {
                let layer =
                    self.builder.draft.stand_in(size(dims), edge.scale.filter(|_| !self.graph.is_simulated));
                self.values[id] =
                    layer.ok().map(|layer| Value::Computed(View::in_order(layer, dims.clone())));
            }
        }
    }

    fn finish(self) -> Result<Draft, Problem> {
        let Self { graph, mut builder, values, .. } = self;
        let is_computed = |&id: &Id| values[id].as_ref().is_some_and(Value::is_computed);
        require(graph.outputs.iter().any(is_computed), "no output that depends on the input")?;
        let mut layers = vec![];
        for (place, &id) in graph.outputs.iter().enumerate() {
            let is_ours = graph.convention == Convention::Ours;
            let view = match values[id].as_ref().ok_or("an output that nothing makes")? {
                Value::Computed(view) => view.clone(),
                // Some detectors give their anchors so.
                constant => {
                    let values = constant.real()?.into_values()?;
                    // Maps that were stored flat could be taken for a vector.
                    let are_maps = is_ours && constant.dims().len() == 4;
                    let shape =
                        if are_maps { Shape::new(1, values.len(), 1) } else { Shape::flat(values.len()) };
                    let layer = builder.draft.constant(shape, values, None)?;
                    View::in_order(layer, constant.dims().into())
                }
            };
            let is_moved = is_ours && !graph.outputs_as_stored.contains(&place);
            let channels = if is_moved { Channels::First } else { Channels::Last };
            let view = view.transposed(&channels.to_last(view.dims.len()));
            let layer = builder.output(&view, graph.outputs.len() == 1)?;
            builder.draft.name(layer, &graph.edges[id].name);
            layers.push(layer);
        }
        let last = match layers[..] {
            [only] => only,
            _ => {
                let layers = layers.iter().map(|&layer| builder.draft.floats(layer));
                let layers = layers.collect::<Result<Vec<_>, _>>()?;
                builder.join(Layer::outputs(&[]), &layers)?
            }
        };
        builder.draft.keep_only(last);
        if graph.is_simulated {
            builder.draft.convolve_directly();
        }
        Ok(builder.draft)
    }
}

impl Builder {
    /// An axis of `value`, which counts from the end if it is negative.
    fn axis(&self, value: &Value, given: i64) -> Result<usize, Problem> {
        let axis = axis(given, value.dims().len())?;
        self.check_not_batch(value, axis)?;
        Ok(axis)
    }

    fn check_not_batch(&self, value: &Value, axis: usize) -> Result<(), Problem> {
        let mixes = axis == 0 && self.batch > 1 && value.is_computed();
        require(!mixes, format_args!("the axis of a batch of {}; export it with a batch of 1", self.batch))
    }

    /// As int8, if there is a scale.
    fn in_scale(&mut self, value: Value, affine: Option<Affine>) -> Result<Value, Problem> {
        match (&value, affine) {
            (Value::Computed(view), Some(_)) => {
                Ok(Value::Computed(view.of(self.draft.in_scale(view.layer, affine)?)))
            }
            (Value::Real(_) | Value::Quantised(_) | Value::Stored(_), Some(affine)) => {
                fold::quantise(&value, affine)
            }
            _ => Ok(value),
        }
    }

    /// As floats, if it is int8. Whatever is built from it is then float too.
    fn floats(&mut self, value: &Value) -> Result<Value, Problem> {
        match value {
            Value::Computed(view) => Ok(Value::Computed(view.of(self.draft.floats(view.layer)?))),
            _ => Ok(value.clone()),
        }
    }

    fn reinterpret(&mut self, x: &View) -> Result<Value, Problem> {
        // A layer that costs nothing would leave the bytes with their old scale.
        let copy = bare(Layer::slice(Axis::Channels, 0, self.draft[x.layer].shape.channels));
        Ok(Value::Computed(x.of(self.draft.computing(copy, &[x.layer], self.target.map(unchanged))?)))
    }

    /// The outputs of a node that has so many.
    fn apply(&mut self, op: &Op, inputs: &Operands, count: usize) -> Result<Vec<Value>, Problem> {
        inputs.check_whole(op)?;
        let x = inputs.get(0)?;
        let output = match *op {
            Op::Unsupported(ref what) => Err(what.clone().into()),
            Op::Identity => Ok(x.clone()),
            Op::Reinterpret => self.reinterpret(x.view()?),
            Op::Dequantize => self.floats(x),
            Op::Cast(to) => self.cast(x, to),

            Op::Conv(sliding, kernels) => self.conv(inputs, sliding, kernels),
            Op::ConvTranspose { sliding, kernels, groups, output_padding } => {
                self.conv_transpose(inputs, sliding, kernels, groups, output_padding)
            }
            Op::Pool { sliding, size, pooling, rounds_up } => self.pool(x, sliding, size, pooling, rounds_up),
            Op::Dense { keeps_axes } => self.dense_rows(inputs, keeps_axes),
            Op::MatMul { transposed } => self.matmul(x, inputs.get(1)?, inputs.optional(2), transposed),
            Op::BatchNorm { epsilon } => self.batch_norm(inputs, epsilon),
            Op::InstanceNorm { epsilon } => self.instance_norm(inputs, epsilon),
            Op::LayerNorm { from_axis, epsilon } => self.layer_norm(inputs, from_axis, epsilon),

            Op::Activate(activation) => self.activate(x, activation),
            Op::LeakyRelu(slope) => self.leaky_relu(x, slope),
            Op::PRelu => self.prelu(x, inputs.get(1)?),
            Op::Clip => self.clip(x, [inputs.number_or(1, f32::MIN)?, inputs.number_or(2, f32::MAX)?]),
            Op::Function(function) => self.function(x, function),
            Op::Binary(binary) => self.binary(binary, x, inputs.get(1)?),
            Op::Select => fold::select(x, inputs.get(1)?, inputs.get(2)?),
            Op::Softmax { over, is_log } => self.softmax(x, over, is_log),
            Op::Reduce { reduction, usual, keeps_axes } => {
                let axes = self.axes_or(x, inputs.list(1)?, usual)?;
                self.reduce(x, &axes, reduction, keeps_axes)
            }
            Op::ArgMax { keeps_axis } => self.arg_max(x, inputs.index(1)?, keeps_axis),

            Op::Reshape { zero_copies } => self.reshape_as_asked(x, inputs.get(1)?.list()?, zero_copies),
            Op::Flatten(axis) => self.flatten(x, axis),
            Op::Squeeze => self.squeeze(x, inputs.list(1)?),
            Op::Unsqueeze => self.unsqueeze(x, inputs.get(1)?.list()?),
            Op::Transpose => self.transpose_as_asked(x, inputs.list(1)?),
            Op::Concat(axis) => self.concat(&inputs.all(), axis),
            Op::Stack(axis) => self.stack(&inputs.all(), axis),
            Op::Unstack(axis) => return self.unstack(x, axis, count),
            Op::Split => return self.split(x, inputs.index(1)?, inputs.optional(2), count),
            Op::Slice => self.slice_axes(inputs),
            Op::Crop => self.crop(inputs),
            Op::StridedSlice(masks) => self.strided_slice(inputs, masks),
            Op::Reverse => self.reverse(x, inputs.get(1)?.list()?),
            Op::Gather(axis) => self.gather(x, inputs.get(1)?, axis),
            Op::GatherNd => self.gather_nd(x, inputs.get(1)?),
            Op::Tile => self.tile(x, inputs.get(1)?.list()?),
            Op::Expand => self.expand(x, inputs.get(1)?.list()?),
            Op::Pad { mode, in_pairs } => self.pad(inputs, mode, in_pairs),
            Op::Resize(resampling) => self.resize(inputs, resampling),
            Op::DepthToSpace(blocks) => self.depth_to_space(x, blocks),
            Op::SpaceToDepth(blocks) => self.space_to_depth(x, blocks),
            Op::SpaceToBatch | Op::BatchToSpace => Err("a use other than a dilated convolution".into()),

            Op::Shape => Ok(fold::shape(x, self.batch)),
            Op::Range => fold::range(x, inputs.get(1)?, inputs.get(2)?),
        };
        Ok(vec![output?])
    }
}
