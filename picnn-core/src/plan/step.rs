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
    pub(crate) slots: [Slot; Role::COUNT],
}

impl Step {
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
            slots: [Slot::UNUSED; Role::COUNT],
        }
    }

    /// Its description.
    pub const fn layer(&self) -> &Layer {
        &self.layer
    }

    /// The shape that it reads.
    pub const fn input(&self) -> Shape {
        self.recipe.geometry.input
    }

    /// The shape that it gives.
    pub const fn output(&self) -> Shape {
        self.recipe.output
    }

    /// Its multiply-adds for one sample.
    pub const fn macs(&self) -> u64 {
        self.recipe.macs
    }

    /// Its weights in θ. A convolution's are in the order output map, row, column, input channel; a
    /// depthwise one's row, column, map; a dense layer's unit, input.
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

    /// How much of θ is its own.
    pub const fn parameters(&self) -> usize {
        self.recipe.weights + self.recipe.biases + self.recipe.statistics
    }

    /// Its weights and biases together.
    pub(crate) const fn learned(&self) -> Range<usize> {
        self.offset..self.biases().end
    }

    pub(crate) const fn slot(&self, role: Role) -> &Slot {
        &self.slots[role as usize]
    }
}
