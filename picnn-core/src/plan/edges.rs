//! Checks the graph's edges, and finds who reads each output.

use super::Step;
use crate::error::{Misfit, each, tri};
use crate::ops::{Numbers, int8};
use crate::{Error, Layer};

/// The layers that read an output.
#[derive(Clone, Copy, Debug)]
pub(super) struct Readers {
    pub count: u16,
    /// The number of the last one. Once layers share a buffer, its owner has the last to read any of them.
    pub last: u16,
}

impl Readers {
    pub const NONE: Self = Self { count: 0, last: 0 };
}

/// Resets each step to its layer, and gives it its number and its readers. Returns those of the network's input.
pub(super) const fn link(steps: &mut [Step]) -> Result<Readers, Error> {
    let mut of_input = Readers::NONE;
    each!(index in 0..steps.len() => {
        let number = index + 1;
        steps[index] = Step::new(steps[index].node.layer);
        steps[index].node.number = number as u16;
        if let Err(misfit) = check(steps, &steps[index]) {
            return Err(steps[index].error(misfit));
        }
        each!(input in 0..steps[index].layer().inputs.len() => {
            let readers = match steps[index].source(input) {
                0 => &mut of_input,
                source => &mut steps[source - 1].readers,
            };
            *readers = Readers { count: readers.count.saturating_add(1), last: number as u16 };
        });
    });
    each!(index in 0..steps.len() - 1 => {
        if steps[index].readers.count == 0 {
            return Err(steps[index].error(Misfit::Unused));
        }
    });
    steps[steps.len() - 1].readers.last = u16::MAX;
    Ok(of_input)
}

const fn check(steps: &[Step], step: &Step) -> Result<(), Misfit> {
    let layer = step.layer();
    let [least, most] = layer.kind.signature().inputs;
    if layer.inputs.len() < least || layer.inputs.len() > most {
        return Err(Misfit::Inputs { found: layer.inputs.len(), least, most });
    }
    tri!(check_numbers(layer));
    each!(input in 0..layer.inputs.len() => {
        let source = step.source(input);
        if source >= step.node.number as usize {
            return Err(Misfit::Source(source));
        }
        if layer.int8 && !layer.kind.reads_either() && !gives_bytes(steps, source) {
            return Err(Misfit::Int8Order);
        }
    });
    Ok(())
}

const fn check_numbers(layer: &Layer) -> Result<(), Misfit> {
    match (layer.kind.signature().numbers, layer.int8) {
        (Numbers::Floats | Numbers::ToFloats, true) => Err(Misfit::NoInt8),
        (Numbers::Bytes | Numbers::ToBytes, false) => Err(Misfit::NoFloat),
        _ => Ok(()),
    }
}

/// Whether layer `number` is int8. The network's input is if the first layer is.
const fn gives_bytes(steps: &[Step], number: usize) -> bool {
    steps[number.saturating_sub(1)].layer().int8
}

/// Whether `step` takes one of its inputs as bytes.
pub(super) const fn reads_bytes(steps: &[Step], step: &Step, input: usize) -> bool {
    (step.layer().int8 || step.layer().kind.reads_either()) && gives_bytes(steps, step.source(input))
}

/// Has each int8 output that is wanted as floats turned into them, in its own buffer.
pub(super) const fn place_dequantising(steps: &mut [Step]) -> Result<(), Error> {
    const fn dequantise(steps: &mut [Step], buffer: usize) {
        if buffer > 0 && gives_bytes(steps, buffer) {
            steps[buffer - 1].node.kernel.dequantise = Some(int8::dequantise);
        }
    }
    dequantise(steps, steps[steps.len() - 1].buffer);
    each!(index in 0..steps.len() => {
        each!(input in 0..running_inputs(&steps[index]) => {
            if !reads_bytes(steps, &steps[index], input) {
                dequantise(steps, steps[index].source_buffer(input, steps));
            }
        });
    });
    each!(index in 0..steps.len() => {
        each!(input in 0..running_inputs(&steps[index]) => {
            let buffer = steps[index].source_buffer(input, steps);
            let is_dequantised = buffer > 0 && steps[buffer - 1].kernel().dequantise.is_some();
            if reads_bytes(steps, &steps[index], input) != (gives_bytes(steps, buffer) && !is_dequantised) {
                return Err(steps[index].error(Misfit::Int8Order));
            }
        });
    });
    Ok(())
}

/// How many inputs a step reads, which is none if it has nothing to compute.
const fn running_inputs(step: &Step) -> usize {
    if step.runs() { step.input_count() } else { 0 }
}

/// Whether layer `number` reads the one before it, and no other layer does.
pub(super) const fn reads_alone(steps: &[Step], number: usize) -> bool {
    number > 1 && steps[number - 1].source(0) == number - 1 && steps[number - 2].readers.count == 1
}

impl Step {
    pub(super) const fn error(&self, misfit: Misfit) -> Error {
        Error::Layer { number: self.node.number as usize, kind: self.layer().kind.name(), misfit }
    }
}
