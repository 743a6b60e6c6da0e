//! A layer as its operator has planned it.

use core::num::NonZeroU16;
use core::ops::Range;

use super::activation::{Activate, Derive};
use super::{Algorithm, Backward, Forward, Job};
use crate::kernels::Geometry;
use crate::{Activation, Axes, Layer, Shape};

/// What an operator is told of the layer that it plans.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub layer: Layer,
    /// The shapes of its inputs, and the first of those.
    pub inputs: &'a [Shape],
    pub input: Shape,
    /// Whether its first input is int8.
    pub reads_bytes: bool,
    /// The channels of the network's input, if it is the first layer; else 0.
    pub sample_channels: usize,
    pub job: Job,
    /// Whether this layer trains. A frozen one does not.
    pub training: bool,
    /// Whether a 2x2 max pool follows, which it may compute itself.
    pub pools: bool,
    /// Whether no later layer reads its input.
    pub input_dies: bool,
    /// Whether it works on bundles of `job.lanes` samples.
    pub bundled: bool,
    /// The share of its outputs that dropout keeps. The others have no gradient.
    pub kept: f32,
}

/// A layer with its kernels: all that those know of the graph.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub layer: Layer,
    pub kernel: KernelPlan,
    /// What follows its kernel. A pool that is fused into a convolution hands its activation over.
    pub activation: Activation,
    pub epilogue: Epilogue,
    /// Its place in the network, from 1.
    pub number: u16,
    /// The channels of the network's input, for the first layer; else 0.
    pub sample_channels: usize,
}

/// The layers just after a convolution that it computes on its sums, before it stores them: a residual sum, a PReLU,
/// or one and then the other.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Epilogue {
    /// The layer whose output is added.
    pub residual: Option<u16>,
    pub has_prelu: bool,
}

/// These are constants where there are no vectors, so that firmware has no code for it.
impl Epilogue {
    pub const NONE: Self = Self { residual: None, has_prelu: false };

    pub const fn residual(&self) -> Option<usize> {
        match self.residual {
            Some(number) if crate::MAX_LANES > 1 => Some(number as usize),
            _ => None,
        }
    }

    pub const fn has_prelu(&self) -> bool {
        crate::MAX_LANES > 1 && self.has_prelu
    }

    pub const fn layers(&self) -> usize {
        self.residual().is_some() as usize + self.has_prelu() as usize
    }
}

impl Node {
    /// The shape of its first input.
    pub const fn input(&self) -> Shape {
        let input = self.kernel.geometry.input;
        Shape { channels: input.channels / self.kernel.bundle(), ..input }
    }

    pub const fn output(&self) -> Shape {
        self.kernel.output
    }

    /// The layer that computes just these `rows` of its output, from just the [rows that they read](Geometry::reads).
    #[inline(always)]
    pub fn cropped(&self, rows: Range<usize>) -> Self {
        let mut node = *self;
        node.kernel.output.rows = rows.len() * self.kernel.geometry.fused_pool;
        node.kernel.geometry = self.kernel.geometry.cropped(rows);
        node.kernel.in_place = None;
        node
    }
}

/// What a layer needs, and the kernels that compute it. Kernels are pointers, so that firmware links
/// only those in its plan.
#[derive(Clone, Copy, Debug)]
pub(crate) struct KernelPlan {
    /// The shape that the layer defines. What it stores is the geometry's output.
    pub output: Shape,
    pub geometry: Geometry,
    pub macs: u64,
    /// Lengths in θ.
    pub weights: usize,
    pub biases: usize,
    pub statistics: usize,
    /// For an int8 layer, whose `weights` are its record: how many weights and biases that stands for.
    pub quantised: usize,
    /// Lengths in the arena. Scratch is for one thread.
    pub packed: usize,
    pub saved: Saved,
    pub forward_scratch: usize,
    pub backward_scratch: usize,
    /// If its output overwrites its input: how far into the output's buffer the input is first moved.
    pub in_place: Option<usize>,
    /// Whether its output equals its input, so that it need not run unless it has an activation.
    pub copies: bool,
    /// Whether each row of its output comes from the rows under its window alone, so that `forward` can be given
    /// a band of them [as if that were all](Node::cropped).
    pub is_local: bool,
    /// Whether `forward` runs once for each input, and not once for all.
    pub per_input: bool,
    /// The axes along which each of two inputs is repeated to fit the other.
    pub stretched: [Axes; 2],
    /// Whether `backward` reads the inputs, as it always may where there are weights.
    pub keeps_inputs: bool,
    /// Whether a copy of the activation's input follows the output in its buffer.
    pub saves_preactivation: bool,
    /// Whether `forward` applies an activation that only clamps its outputs.
    pub clamp: bool,
    /// Whether its kernels apply its activation, whatever that is, and take the gradient through it.
    pub activates: bool,
    /// The samples in a bundle, by which its geometry is widened; else 1.
    pub bundle: u8,
    /// If it can work on bundles, twice the estimate for each vector of its output, plus one.
    pub bundle_cost: Option<NonZeroU16>,
    /// Whether it is the last to work on bundles, so that its output is stored a sample at a time.
    pub unbundles: bool,
    /// For a float convolution.
    pub algorithm: Option<Algorithm>,
    pub pack: Option<Pack>,
    pub forward: Option<fn(Forward)>,
    /// What is done to the outputs in place, where `forward` leaves any of the activation to do.
    pub activate: Option<Activate>,
    pub dequantise: Option<Activate>,
    pub activate_backward: Option<Derive>,
    pub backward: Option<fn(Backward)>,
}

/// Lays a layer's weights and biases out for so many lanes.
type Pack = fn(&Node, usize, &[f32], &mut [f32]);

/// The length of what forward saves for backward.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Saved {
    PerSample(usize),
    PerPass(usize),
}

impl Saved {
    pub const NONE: Self = Self::PerPass(0);

    pub const fn len(self, samples: usize) -> usize {
        match self {
            Self::PerSample(len) => len.saturating_mul(samples),
            Self::PerPass(len) => len,
        }
    }
}

impl KernelPlan {
    /// A layer that does nothing.
    pub const fn new(input: Shape, output: Shape) -> Self {
        Self {
            output,
            geometry: Geometry::pointwise(input, output),
            macs: 0,
            weights: 0,
            biases: 0,
            statistics: 0,
            quantised: 0,
            activate: None,
            dequantise: None,
            packed: 0,
            saved: Saved::NONE,
            forward_scratch: 0,
            backward_scratch: 0,
            in_place: None,
            copies: false,
            is_local: false,
            per_input: false,
            stretched: [Axes::NONE; 2],
            keeps_inputs: false,
            saves_preactivation: false,
            bundle_cost: None,
            activate_backward: None,
            clamp: false,
            activates: false,
            bundle: 1,
            unbundles: false,
            algorithm: None,
            pack: None,
            forward: None,
            backward: None,
        }
    }

    /// A constant where there are no vectors, so that firmware has no code for bundles.
    pub const fn bundle(&self) -> usize {
        if crate::MAX_LANES > 1 { self.bundle as usize } else { 1 }
    }

    pub const fn unbundles(&self) -> bool {
        crate::MAX_LANES > 1 && self.unbundles
    }

    /// The values that its kernel gives for so many samples.
    pub const fn computed_len(&self, samples: usize) -> usize {
        self.geometry.output.size().saturating_mul(samples.div_ceil(self.bundle()))
    }

    /// The estimate for each vector of its output, if it can work on bundles.
    pub fn cost_in_bundles(&self) -> Option<f32> {
        self.bundle_cost.map(|cost| f32::from(cost.get() - 1) / 2.0)
    }

    /// Lets it work on bundles, at an estimated `cost` for each vector of its output.
    pub(super) const fn in_bundles_at(self, cost: f32) -> Self {
        Self { bundle_cost: NonZeroU16::new((2.0 * cost + 1.0) as u16), ..self }
    }

    /// Lets it be fused with its neighbours, if it [is local](Self::is_local).
    pub(super) const fn local_if(self, is_local: bool) -> Self {
        Self { is_local, ..self }
    }

    pub(super) const fn local(self) -> Self {
        self.local_if(true)
    }

    /// For an int8 layer whose record has a body of so many `words`.
    pub(super) const fn with_body(self, words: usize, forward: fn(Forward)) -> Self {
        Self { weights: words, forward: Some(forward), ..self }
    }

    pub(super) const fn with_kernels(self, forward: fn(Forward), backward: fn(Backward)) -> Self {
        Self { forward: Some(forward), backward: Some(backward), ..self }
    }

    /// Gives each output channel `each` weights and a bias.
    pub(super) const fn with_weights(self, each: usize) -> Self {
        let weights = each.saturating_mul(self.output.channels);
        let macs = (weights as u64).saturating_mul(self.output.pixels() as u64);
        Self { weights, biases: self.output.channels, macs, ..self }
    }
}
