//! The layers. Each file has one kind's [`Recipe`] for the planner, and its forward and backward kernels.
//!
//! Every buffer is in the order sample, row, column, channel, and vectors run along the channels. Where
//! channels are few, the planner may bundle the samples: a bundle is laid out as one sample would be, with a
//! vector of samples for each channel. Most kernels just take that for a sample with more channels.

pub(crate) mod activation;
mod band;
mod batch_norm;
pub(crate) mod conv;
mod dense;
mod depthwise;
mod geometry;
mod pointwise;
mod pool;
mod radial;
mod split;

pub(crate) use geometry::Geometry;
pub(crate) use pool::each_window;
pub(crate) use split::own_gradient_len;

use crate::error::{Misfit, tri};
use crate::peers::Peers;
use crate::plan::MAX_VALUES;
use crate::threads::Threads;
use crate::{Job, Kind, Shape, Step};

/// Where a layer finds itself.
#[derive(Clone, Copy)]
pub(crate) struct Setting {
    pub input: Shape,
    /// Its second input, if it has one.
    pub other: Shape,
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

/// What a layer needs, and the kernels that compute it. Kernels are pointers, so that firmware links
/// only those in its plan.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Recipe {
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
    pub memo: Memo,
    pub forward_scratch: usize,
    pub backward_scratch: usize,
    /// If its output overwrites its input: how far into the output's buffer the input is first moved.
    pub lead: Option<usize>,
    /// Whether its output equals its input, so that it need not run unless it has an activation.
    pub copies: bool,
    /// Whether `forward` applies an activation that only limits its outputs.
    pub limits: bool,
    /// The samples in a bundle, by which its geometry is widened; else 1.
    pub bundle: u8,
    /// Whether it is the last to work on bundles, so that its output is stored a sample at a time.
    pub unbundles: bool,
    pub pack: Option<Pack>,
    pub forward: Option<fn(Forward)>,
    /// What is done to the outputs in place, where `forward` leaves any of the activation to do.
    pub activate: Option<InPlace>,
    pub dequantise: Option<InPlace>,
    pub backward: Option<fn(Backward)>,
}

type InPlace = fn(&Pass, &mut [f32]);

/// Lays a step's weights and biases out for so many lanes.
type Pack = fn(&Step, usize, &[f32], &mut [f32]);

/// The length of what forward notes down for backward.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Memo {
    PerSample(usize),
    PerPass(usize),
}

impl Memo {
    pub const NONE: Self = Self::PerPass(0);

    pub const fn len(self, samples: usize) -> usize {
        match self {
            Self::PerSample(len) => len.saturating_mul(samples),
            Self::PerPass(len) => len,
        }
    }
}

impl Recipe {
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
            memo: Memo::NONE,
            forward_scratch: 0,
            backward_scratch: 0,
            lead: None,
            copies: false,
            limits: false,
            bundle: 1,
            unbundles: false,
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

    const fn with_kernels(self, forward: fn(Forward), backward: fn(Backward)) -> Self {
        Self { forward: Some(forward), backward: Some(backward), ..self }
    }

    /// Gives each output channel `each` weights and a bias.
    const fn with_weights(self, each: usize) -> Self {
        let weights = each.saturating_mul(self.output.channels);
        let macs = (weights as u64).saturating_mul(self.output.pixels() as u64);
        Self { weights, biases: self.output.channels, macs, ..self }
    }
}

pub(crate) const fn recipe(kind: Kind, setting: Setting) -> Result<Recipe, Misfit> {
    if crate::MAX_LANES > 1 && setting.bundled && !matches!(kind, Kind::Conv { .. }) {
        return widened(kind, setting);
    }
    let recipe = tri!(match kind {
        Kind::Input { maps } => pointwise::spread(maps, setting),
        Kind::Conv { maps, window, groups, method } => conv::recipe(maps, window, groups, method, setting),
        Kind::Depthwise(window) => depthwise::recipe(window, setting),
        Kind::MaxPool(window) => pool::max(window, setting),
        Kind::AvgPool(window) => pool::average(window, setting),
        Kind::GlobalAvgPool => Ok(pool::global_average(setting)),
        Kind::Flatten => Ok(pointwise::copy(setting.input, Shape::flat(setting.input.size()))),
        Kind::Dense { units } => dense::recipe(units, setting),
        Kind::Dropout { rate } => pointwise::dropout(rate, setting),
        Kind::BatchNorm { epsilon } => batch_norm::recipe(epsilon, setting),
        Kind::RadialBasis { units } => radial::recipe(units, setting),
        Kind::Add { .. } => pointwise::add(setting),
        Kind::Activation => Ok(pointwise::copy(setting.input, setting.input)),
    });
    if recipe.output.size() > MAX_VALUES || recipe.weights > MAX_VALUES {
        Err(Misfit::TooLarge)
    } else {
        Ok(recipe)
    }
}

/// The recipe for bundles of a layer that keeps its channels apart: that for samples with more channels.
const fn widened(kind: Kind, setting: Setting) -> Result<Recipe, Misfit> {
    let (lanes, job) =
        (setting.job.lanes, setting.job.samples(setting.job.samples.div_ceil(setting.job.lanes)));
    let kind =
        if let Kind::Input { maps } = kind { Kind::Input { maps: maps.saturating_mul(lanes) } } else { kind };
    let (input, other) = (setting.input.widened(lanes), setting.other.widened(lanes));
    let wide = tri!(recipe(kind, Setting { input, other, job, bundled: false, ..setting }));
    Ok(Recipe {
        output: Shape { channels: wide.output.channels / lanes, ..wide.output },
        macs: wide.macs / lanes as u64,
        weights: wide.weights / lanes,
        biases: wide.biases / lanes,
        statistics: wide.statistics / lanes,
        bundle: lanes as u8,
        ..wide
    })
}

pub(crate) const fn larger(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}

/// Checks an option that counts something.
const fn count(option: &'static str, found: usize, most: usize) -> Result<usize, Misfit> {
    if found == 0 || found > most { Err(Misfit::Size { option, found, most }) } else { Ok(found) }
}

/// What a kernel reads, in either direction.
#[derive(Clone, Copy)]
pub(crate) struct Pass<'a> {
    pub step: &'a Step,
    /// The samples, or the bundles of them.
    pub samples: usize,
    /// The lanes of the last bundle that hold no sample. Their values are of no account, and their gradients zero.
    pub idle: u8,
    /// The lanes in use.
    pub lanes: usize,
    pub threads: Threads,
    pub peers: Peers<'a>,
    /// While training, the seed of the first sample's randomness. The next sample has the next number.
    pub noise: Option<u64>,
    /// Its weights and biases, and its statistics.
    pub learned: &'a [f32],
    pub statistics: &'a [f32],
    /// Its kernels as its recipe packs them, or else its weights and biases.
    pub packed: &'a [f32],
    /// Going backward, only layers with weights have their input.
    pub x: &'a [f32],
}

impl<'a> Pass<'a> {
    pub fn geometry(&self) -> &'a Geometry {
        &self.step.recipe.geometry
    }

    /// How many samples are in a bundle, or 1 for a sample.
    fn live(&self, bundle: usize) -> usize {
        self.step.recipe.bundle() - if bundle + 1 == self.samples { self.idle.into() } else { 0 }
    }

    fn weights(&self) -> &'a [f32] {
        &self.learned[..self.step.recipe.weights]
    }

    fn biases(&self) -> &'a [f32] {
        &self.learned[self.step.recipe.weights..]
    }
}

/// A layer with two inputs runs once for each.
pub(crate) struct Forward<'a> {
    pub pass: Pass<'a>,
    pub second_input: bool,
    /// The lowest and highest output, for a kernel whose recipe says that it applies them.
    pub limits: [f32; 2],
    pub y: &'a mut [f32],
    /// Empty unless a backward pass may follow.
    pub memo: &'a mut [f32],
    pub scratch: &'a mut [f32],
}

/// Zeroes `dx` unless it has values, for a kernel that can only add to it.
fn begin(dx: &mut [f32], adds: bool) {
    if !adds {
        dx.fill(0.0);
    }
}

/// Kernels add to `gradient`.
pub(crate) struct Backward<'a> {
    pub pass: Pass<'a>,
    pub dy: &'a [f32],
    pub memo: &'a [f32],
    /// Empty where nothing before this layer learns.
    pub dx: &'a mut [f32],
    /// Whether `dx` has a part of the gradient already. If not, it may hold anything.
    pub adds: bool,
    /// For its weights and biases.
    pub gradient: &'a mut [f32],
    pub scratch: &'a mut [f32],
}
