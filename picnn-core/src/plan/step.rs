//! One layer, planned.

use core::ops::Range;

use super::edges::Readers;
use super::fusion::Choice;
use super::{Role, Slot, Stage};
use crate::ops::{Epilogue, KernelPlan, Node};
use crate::{Activation, Algorithm, Axis, Error, Int8Record, Layer, Scales, Scaling, Shape};

/// A layer with its shapes, its place in θ and its kernels worked out.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub(crate) node: Node,
    pub(super) readers: Readers,
    /// The layer whose buffer holds its output: itself, unless it has nothing to compute.
    pub(crate) buffer: usize,
    /// Where its weights and its statistics start in θ, and its kernels among the packed ones.
    pub(crate) offset: usize,
    pub(crate) statistics: usize,
    pub(crate) packed: usize,
    pub(crate) slots: [Slot; Role::COUNT],
    /// The first step that has a buffer alive when this one runs forward.
    pub(super) oldest: u16,
    /// Its part in a chain, if it is fused with its neighbours, and how that was chosen.
    pub(crate) stage: Option<Stage>,
    pub(super) choice: Choice,
}

impl Step {
    /// Room for a step, for [`ModelFile::plan_within`](crate::ModelFile::plan_within).
    pub const EMPTY: Self = Self::new(Layer::flatten());

    /// A layer, waiting for [`Plan::within`](super::Plan::within).
    pub const fn new(layer: Layer) -> Self {
        let kernel = KernelPlan::new(Shape::flat(0), Shape::flat(0));
        Self {
            node: Node {
                layer,
                kernel,
                activation: layer.activation,
                epilogue: Epilogue::NONE,
                number: 0,
                sample_channels: 0,
            },
            readers: Readers::NONE,
            buffer: 0,
            offset: 0,
            statistics: 0,
            packed: 0,
            slots: [Slot::UNUSED; Role::COUNT],
            oldest: 0,
            stage: None,
            choice: Choice::NONE,
        }
    }

    /// Its description.
    pub const fn layer(&self) -> &Layer {
        &self.node.layer
    }

    /// The shape of its first input.
    pub const fn input(&self) -> Shape {
        self.node.input()
    }

    /// The shape that it gives.
    pub const fn output(&self) -> Shape {
        self.node.output()
    }

    /// Its description with the activation that it really applies: a pool that is fused into a convolution
    /// hands its own over.
    pub const fn as_applied(&self) -> Layer {
        self.node.layer.activation(if self.runs() { self.node.activation } else { Activation::None })
    }

    /// How it is computed, if it is a float convolution.
    pub const fn algorithm(&self) -> Option<Algorithm> {
        self.node.kernel.algorithm
    }

    /// The numbers of the layers, from 1, in the chain that it is [fused](crate::Fusion) into.
    pub const fn chain(&self) -> Option<Range<usize>> {
        match &self.stage {
            Some(stage) => Some(stage.steps().start + 1..stage.steps().end + 1),
            None => None,
        }
    }

    /// Its multiply-adds for one sample.
    pub const fn macs(&self) -> u64 {
        self.node.kernel.macs
    }

    /// Its weights in θ. A convolution's are in the order output map, row, column, input channel; a
    /// depthwise one's row, column, map; a dense layer's unit, input. An int8 layer has its record here.
    pub const fn weights(&self) -> Range<usize> {
        self.offset..self.offset + self.node.kernel.weights
    }

    /// Its biases in θ, which follow its weights.
    pub const fn biases(&self) -> Range<usize> {
        self.weights().end..self.weights().end + self.node.kernel.biases
    }

    /// What it measures rather than learns, at the end of θ.
    pub const fn statistics(&self) -> Range<usize> {
        self.statistics..self.statistics + self.node.kernel.statistics
    }

    /// How many weights, biases and statistics it has.
    pub const fn parameters(&self) -> usize {
        if self.node.layer.int8 {
            self.node.kernel.quantised
        } else {
            self.node.kernel.weights + self.node.kernel.biases + self.node.kernel.statistics
        }
    }

    /// Writes this int8 layer's record into θ, from the weights and biases of its float twin. `scaling` is the
    /// model's preprocessing, which the first layer builds in.
    pub fn quantise(
        &self,
        floats: &[f32],
        scales: &Scales,
        scaling: Scaling,
        theta: &mut [f32],
    ) -> Result<(), Error> {
        self.node.quantise(floats, scales, scaling, self.record(theta)?)
    }

    /// The same for a convolution or a dense layer whose `weights` are rounded already. [`Scales::weights`] has
    /// the scale of each map's.
    pub fn quantise_bytes(
        &self,
        weights: &[i8],
        biases: &[f32],
        scales: &Scales,
        scaling: Scaling,
        theta: &mut [f32],
    ) -> Result<(), Error> {
        self.node.quantise_bytes(weights, biases, scales, scaling, self.record(theta)?)
    }

    /// Its record in θ, if it is int8.
    pub fn int8_record<'a>(&'a self, theta: &'a [f32]) -> Option<Int8Record<'a>> {
        let words = theta.get(self.weights()).filter(|_| self.node.layer.int8)?;
        Some(Int8Record::new(&self.node, words))
    }

    /// Builds other preprocessing into this layer's record, if it is int8 and the first.
    pub fn set_scaling(&self, scaling: Scaling, theta: &mut [f32]) {
        if let Ok(record) = self.record(theta) {
            self.node.set_scaling(scaling, record);
        }
    }

    fn record<'t>(&self, theta: &'t mut [f32]) -> Result<&'t mut [i32], Error> {
        let too_short = Error::Length { buffer: "θ", expected: self.weights().end, found: theta.len() };
        theta.get_mut(self.weights()).map(bytemuck::cast_slice_mut).ok_or(too_short)
    }

    pub(crate) const fn kernel(&self) -> &KernelPlan {
        &self.node.kernel
    }

    /// Whether it computes anything.
    pub(crate) const fn runs(&self) -> bool {
        self.node.kernel.forward.is_some()
    }

    /// How often its forward kernel is called: once, or once for each input.
    pub(crate) const fn calls(&self) -> usize {
        if self.node.kernel.per_input { self.node.layer.inputs.len() } else { 1 }
    }

    /// Whether its kernel takes two inputs at once.
    pub(crate) const fn takes_pair(&self) -> bool {
        !self.node.kernel.per_input && self.input_count() == 2
    }

    /// Whether a gradient passes through it.
    pub(crate) const fn learns(&self) -> bool {
        self.node.kernel.backward.is_some()
    }

    /// Whether its backward kernel is given its inputs.
    pub(crate) const fn keeps_inputs(&self) -> bool {
        self.learns() && (self.node.kernel.weights > 0 || self.node.kernel.keeps_inputs)
    }

    /// The layer that gives one of its inputs, with 0 for the network's input.
    pub(crate) const fn source(&self, input: usize) -> usize {
        match (input, self.node.epilogue.residual()) {
            (1, Some(residual)) => residual,
            _ => self.node.layer.inputs.source(input, self.node.number as usize),
        }
    }

    /// How many inputs it reads: its layer's, and any that its epilogue adds.
    pub(crate) const fn input_count(&self) -> usize {
        self.node.layer.inputs.len() + self.node.epilogue.residual().is_some() as usize
    }

    /// The layer whose buffer holds that input.
    pub(crate) const fn source_buffer(&self, input: usize, steps: &[Self]) -> usize {
        match self.source(input) {
            0 => 0,
            source => steps[source - 1].buffer,
        }
    }

    /// That input's shape.
    pub(crate) const fn input_shape(&self, input: usize, steps: &[Self], network_input: Shape) -> Shape {
        match self.source(input) {
            0 => network_input,
            source => steps[source - 1].output(),
        }
    }

    /// Whether that input has one row, which serves for all those of the output.
    pub(crate) const fn repeats_rows(&self, input: usize) -> bool {
        input < 2 && self.node.kernel.stretched[input].has(Axis::Rows)
    }

    /// The words that the network's input takes, if this is the first step.
    pub(crate) const fn input_len(&self, input: Shape, samples: usize) -> usize {
        let values = input.size().saturating_mul(samples.next_multiple_of(self.node.kernel.bundle()));
        if self.node.layer.int8 { values.div_ceil(4) } else { values }
    }

    /// The words of layer `buffer`'s output, with 0 for the network's `input`.
    pub(crate) const fn buffer_len(buffer: usize, steps: &[Self], input: Shape, samples: usize) -> usize {
        if buffer == 0 { steps[0].input_len(input, samples) } else { steps[buffer - 1].output_len(samples) }
    }

    /// The step that starts its chain, or else itself.
    pub(crate) const fn first_of_chain<'s>(&'s self, steps: &'s [Self]) -> &'s Self {
        if let Some(stage) = &self.stage { &steps[stage.steps().start] } else { self }
    }

    /// The words that its output takes.
    pub(crate) const fn output_len(&self, samples: usize) -> usize {
        let values = match self.node.kernel.unbundles() {
            true => {
                (self.node.kernel.geometry.output.size() / self.node.kernel.bundle()).saturating_mul(samples)
            }
            false => self.node.kernel.computed_len(samples),
        };
        if self.node.layer.int8 && self.node.kernel.dequantise.is_none() {
            values.div_ceil(4)
        } else {
            values
        }
    }

    /// The same with the copy that it may keep of its activation's input.
    pub(crate) const fn activated_len(&self, samples: usize) -> usize {
        self.output_len(samples).saturating_mul(1 + self.node.kernel.saves_preactivation as usize)
    }

    /// Its weights and biases together.
    pub(crate) const fn learned(&self) -> Range<usize> {
        self.offset..self.biases().end
    }

    pub(crate) const fn slot(&self, role: Role) -> &Slot {
        &self.slots[role as usize]
    }
}
