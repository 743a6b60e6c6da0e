//! One layer, planned.

use core::ops::Range;

use super::{Role, Slot};
use crate::layers::Recipe;
use crate::{Activation, Layer, Shape};

/// A layer with its shapes, its place in θ and its kernels worked out.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub(crate) layer: Layer,
    pub(crate) recipe: Recipe,
    /// What follows its kernel. A pool that is merged into a convolution hands its activation over.
    pub(crate) activation: Activation,
    /// The layer whose buffer holds its output: itself, unless it has nothing to compute.
    pub(crate) holder: usize,
    /// The holders of what it reads.
    pub(crate) reads: [Option<usize>; 2],
    /// Where its weights and its statistics start in θ, and its kernels among the packed ones.
    pub(crate) offset: usize,
    pub(crate) statistics: usize,
    pub(crate) packed: usize,
    /// The channels of the network's input, for the first step; else 0.
    pub(crate) sample_channels: usize,
    pub(crate) slots: [Slot; Role::COUNT],
}

impl Step {
    /// Room for a step, for [`ModelFile::plan_within`](crate::ModelFile::plan_within).
    pub const EMPTY: Self = Self::new(Layer::flatten());

    /// A layer, waiting for [`Plan::within`](super::Plan::within).
    pub const fn new(layer: Layer) -> Self {
        Self {
            layer,
            recipe: Recipe::new(Shape::flat(0), Shape::flat(0)),
            activation: layer.activation,
            holder: 0,
            reads: [None; 2],
            offset: 0,
            statistics: 0,
            packed: 0,
            sample_channels: 0,
            slots: [Slot::UNUSED; Role::COUNT],
        }
    }

    /// Its description.
    pub const fn layer(&self) -> &Layer {
        &self.layer
    }

    /// The shape that it reads.
    pub const fn input(&self) -> Shape {
        let input = self.recipe.geometry.input;
        Shape { channels: input.channels / self.recipe.bundle(), ..input }
    }

    /// The shape that it gives.
    pub const fn output(&self) -> Shape {
        self.recipe.output
    }

    /// Its description with the activation that it really applies: a pool that is merged into a convolution
    /// hands its own over.
    pub const fn as_applied(&self) -> Layer {
        self.layer.activation(if self.recipe.forward.is_some() { self.activation } else { Activation::None })
    }

    /// Its multiply-adds for one sample.
    pub const fn macs(&self) -> u64 {
        self.recipe.macs
    }

    /// Its weights in θ. A convolution's are in the order output map, row, column, input channel; a
    /// depthwise one's row, column, map; a dense layer's unit, input. An int8 layer has its record here.
    pub const fn weights(&self) -> Range<usize> {
        self.offset..self.offset + self.recipe.weights
    }

    /// Its biases in θ, which follow its weights.
    pub const fn biases(&self) -> Range<usize> {
        self.weights().end..self.weights().end + self.recipe.biases
    }

    /// What it measures rather than learns, at the end of θ.
    pub const fn statistics(&self) -> Range<usize> {
        self.statistics..self.statistics + self.recipe.statistics
    }

    /// How many weights, biases and statistics it has.
    pub const fn parameters(&self) -> usize {
        if self.layer.int8 {
            self.recipe.quantised
        } else {
            self.recipe.weights + self.recipe.biases + self.recipe.statistics
        }
    }

    /// The words that the network's input takes, if this is the first step.
    pub(crate) const fn input_len(&self, input: Shape, samples: usize) -> usize {
        let values = input.size().saturating_mul(samples.next_multiple_of(self.recipe.bundle()));
        if self.layer.int8 { values.div_ceil(4) } else { values }
    }

    /// The words that its output takes.
    pub(crate) const fn output_len(&self, samples: usize) -> usize {
        let values = match self.recipe.unbundles() {
            true => (self.recipe.geometry.output.size() / self.recipe.bundle()).saturating_mul(samples),
            false => self.recipe.computed_len(samples),
        };
        if self.layer.int8 && self.recipe.dequantise.is_none() { values.div_ceil(4) } else { values }
    }

    /// Its weights and biases together.
    pub(crate) const fn learned(&self) -> Range<usize> {
        self.offset..self.biases().end
    }

    pub(crate) const fn slot(&self, role: Role) -> &Slot {
        &self.slots[role as usize]
    }
}
