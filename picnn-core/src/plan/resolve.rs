//! The pass over the layers that works out shapes, offsets and kernels.

use super::edges::{self, Readers};
use super::{Step, Totals, absorb, fusion, memory};
use crate::error::{Misfit, each, tri};
use crate::ops::{self, Context, KernelPlan, Node};
use crate::{Activation, Error, Job, Kind, MAX_INPUTS, MAX_LAYERS, MAX_VALUES, Shape};

/// What planning a layer takes besides the steps.
#[derive(Clone, Copy)]
struct Network {
    input: Shape,
    readers_of_input: Readers,
    job: Job,
    /// How many of the first layers work on bundles.
    bundled: usize,
}

/// The first `bundled` layers work on bundles.
pub(super) const fn resolve(
    input: Shape,
    steps: &mut [Step],
    mut job: Job,
    bundled: usize,
) -> Result<Totals, Error> {
    if steps.is_empty() || steps.len() > MAX_LAYERS {
        return Err(Error::LayerCount(steps.len()));
    }
    if input.size() == 0 || input.size() > MAX_VALUES {
        return Err(Error::InputShape(input));
    }
    if job.samples > MAX_VALUES {
        return Err(Error::TooLarge);
    }
    each!(index in job.frozen..steps.len() => {
        if steps[index].layer().int8 {
            job.frozen = index + 1;
        }
    });
    let mut network = Network { input, readers_of_input: tri!(edges::link(steps)), job, bundled };
    let mut totals = Totals {
        job,
        load: if steps[0].layer().int8 { ops::int8::load } else { ops::load },
        input,
        output: input,
        frozen: 0,
        learned: 0,
        parameters: 0,
        packed: 0,
        work: 0,
        macs: 0,
        has_chains: false,
    };
    each!(index in 0..steps.len() => {
        steps[index].node = match plan_node(steps, index + 1, network) {
            Ok(node) => node,
            Err(misfit) => return Err(steps[index].error(misfit)),
        };
        give_buffer(steps, index + 1, &mut network.readers_of_input);
        steps[index].offset = totals.learned;
        steps[index].packed = totals.packed;

        let kernel = steps[index].kernel();
        totals.output = kernel.output;
        totals.macs = totals.macs.saturating_add(kernel.macs);
        totals.learned += kernel.weights + kernel.biases;
        totals.packed = totals.packed.saturating_add(kernel.packed);
        if index < job.frozen {
            totals.frozen = totals.learned;
        }
        if totals.learned > MAX_VALUES || totals.packed > MAX_VALUES {
            return Err(Error::TooLarge);
        }
    });
    tri!(edges::place_dequantising(steps));
    totals.parameters = totals.learned;
    each!(index in 0..steps.len() => {
        steps[index].statistics = totals.parameters;
        totals.parameters += steps[index].kernel().statistics;
        if totals.parameters > MAX_VALUES {
            return Err(Error::TooLarge);
        }
    });
    totals.has_chains = fusion::fuse(input, network.readers_of_input, steps, job);
    totals.work = tri!(memory::lay_out(input, steps, job));
    Ok(totals)
}

/// Plans layer `number`, counted from 1, once those before it are planned.
const fn plan_node(steps: &[Step], number: usize, network: Network) -> Result<Node, Misfit> {
    let Network { job, bundled, .. } = network;
    let step = &steps[number - 1];
    let layer = *step.layer();
    if !(layer.leak > 0.0 && layer.leak <= 1.0) {
        return Err(Misfit::Leak(layer.leak));
    }
    let mut shapes = [network.input; MAX_INPUTS];
    let mut follows_learner = false;
    each!(input in 0..layer.inputs.len() => {
        shapes[input] = step.input_shape(input, steps, network.input);
        if let buffer @ 1.. = step.source_buffer(input, steps) {
            follows_learner |= steps[buffer - 1].learns();
        }
    });
    let last_reader = match step.source_buffer(0, steps) {
        0 => network.readers_of_input.last,
        buffer => steps[buffer - 1].readers.last,
    };
    let pools = absorb::can_fuse_pool(steps, number);
    let context = Context {
        layer,
        inputs: shapes.split_at(layer.inputs.len()).0,
        input: shapes[0],
        reads_bytes: edges::reads_bytes(steps, step, 0),
        sample_channels: if number == 1 { network.input.channels } else { 0 },
        job,
        training: job.training && number > job.frozen,
        pools,
        input_dies: last_reader as usize == number,
        bundled: number <= bundled,
        kept: kept(steps, number + pools as usize),
    };
    let mut node =
        Node { kernel: tri!(ops::plan(context)), sample_channels: context.sample_channels, ..step.node };

    node.epilogue = absorb::epilogue(steps, &node, network.input, job);
    let handed_over = steps[absorb::last_absorbed(&node) - 1].layer().activation;
    if !matches!(handed_over, Activation::None) {
        node.activation = handed_over;
    }
    let is_copy = node.kernel.copies && matches!(node.activation, Activation::None);
    if is_copy || absorb::is_absorbed(steps, number) {
        // An int8 layer keeps its record, so that what is fused is no matter for the file.
        let KernelPlan { weights, output, bundle_cost, .. } = node.kernel;
        node.kernel = KernelPlan { weights, bundle_cost, ..KernelPlan::new(shapes[0], output) };
    }
    let own_gradient = ops::own_gradient_len(&node.kernel, job);
    node.kernel.backward_scratch = node.kernel.backward_scratch.saturating_add(own_gradient);
    node.kernel.unbundles = number == bundled;
    if !context.training || (node.kernel.weights == 0 && !follows_learner) {
        node.kernel.backward = None;
    }
    if !layer.int8 && !node.kernel.activates && !matches!(node.activation, Activation::None) {
        plan_activation(&mut node);
    }
    Ok(node)
}

/// Gives a float layer the kernels of its activation.
const fn plan_activation(Node { kernel, activation, .. }: &mut Node) {
    let (forward, backward) = ops::activation::kernels(*activation);
    if !(kernel.clamp && activation.clamp().is_some()) {
        kernel.activate = Some(forward);
    }
    if kernel.backward.is_some() {
        kernel.activate_backward = Some(backward);
        kernel.saves_preactivation = activation.falls();
    }
}

/// A layer with nothing to compute shares its input's buffer, which then lives as long as either is read.
const fn give_buffer(steps: &mut [Step], number: usize, readers_of_input: &mut Readers) {
    let step = &steps[number - 1];
    let buffer = match step.runs() {
        true => number,
        false if absorb::is_absorbed(steps, number) => steps[number - 2].buffer,
        false => step.source_buffer(0, steps),
    };
    let last = step.readers.last;
    // A residual is read by the convolution, and no longer by the sum after it.
    if step.node.epilogue.residual().is_some() {
        let residual = step.source_buffer(1, steps);
        let readers = if residual == 0 { &mut *readers_of_input } else { &mut steps[residual - 1].readers };
        readers.last -= (readers.last as usize == number + 1) as u16;
    }
    steps[number - 1].buffer = buffer;
    let readers = if buffer == 0 { readers_of_input } else { &mut steps[buffer - 1].readers };
    if last > readers.last {
        readers.last = last;
    }
}

/// The share of layer `number`'s outputs that a dropout just after it keeps.
const fn kept(steps: &[Step], number: usize) -> f32 {
    each!(index in number..steps.len() => {
        match steps[index].layer().kind {
            _ if !edges::reads_alone(steps, index + 1) => break,
            Kind::Dropout { rate } => return 1.0 - rate,
            Kind::Flatten => {}
            _ => break,
        }
    });
    1.0
}
