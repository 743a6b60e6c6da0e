//! The layers. Each file has one kind's [`Recipe`] for the planner, and its forward and backward kernels.
//!
//! Every buffer is in the order sample, row, column, channel, and vectors run along the channels.

pub(crate) mod activation;
mod band;
mod batch_norm;
mod conv;
mod dense;
mod depthwise;
mod geometry;
mod pointwise;
mod pool;
mod radial;
mod split;

pub(crate) use geometry::Geometry;
pub(crate) use pool::each_window;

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
            pack: None,
            forward: None,
            backward: None,
        }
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

/// Checks an option that counts something.
const fn count(option: &'static str, found: usize, most: usize) -> Result<usize, Misfit> {
    if found == 0 || found > most { Err(Misfit::Size { option, found, most }) } else { Ok(found) }
}

/// What a kernel reads, in either direction.
#[derive(Clone, Copy)]
pub(crate) struct Pass<'a> {
    pub step: &'a Step,
    pub samples: usize,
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

/// Kernels add to `dx` and `gradient`.
pub(crate) struct Backward<'a> {
    pub pass: Pass<'a>,
    pub dy: &'a [f32],
    pub memo: &'a [f32],
    /// Empty where nothing before this layer learns.
    pub dx: &'a mut [f32],
    /// For its weights and biases.
    pub gradient: &'a mut [f32],
    pub scratch: &'a mut [f32],
}
