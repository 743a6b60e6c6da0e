//! A model as a list of layers that each have their own weights: the form in which it is rewritten.

use picnn_core::{Affine, Job, Scales, Scaling};

use super::{Labels, Model};
use crate::memory::{collect, copy_of, zeros};
use crate::{Kind, Layer, Network, Padding, Result, Shape, Window};

/// A layer with its weights, in θ's order.
pub(super) struct Part {
    pub layer: Layer,
    pub weights: Vec<f32>,
    pub biases: Vec<f32>,
    pub statistics: Vec<f32>,
}

/// The scales of an int8 layer. See [`Scales`].
#[derive(Clone)]
pub(super) struct Quantisation {
    pub sums: Affine,
    pub output: Affine,
    pub weights: Vec<f32>,
    pub biases: Vec<i32>,
}

impl Quantisation {
    /// For weights and biases that are yet to be rounded.
    pub fn new(sums: Affine, output: Affine) -> Self {
        Self { sums, output, weights: vec![], biases: vec![] }
    }

    /// The scale of a layer's output, among `all` the layers'; or for 0, `first`.
    pub fn of_output(layer: Option<usize>, first: Affine, all: &[Self]) -> Affine {
        layer.and_then(|layer| layer.checked_sub(1)).map_or(first, |index| all[index].output)
    }

    /// The scales of the inputs of layer `number`. One that has none is given the samples'.
    pub fn of_inputs(layer: &Layer, number: usize, first: Affine, all: &[Self]) -> Vec<Affine> {
        let scales = layer.sources(number).map(|source| Self::of_output(Some(source), first, all));
        scales.chain(layer.inputs.is_empty().then_some(first)).collect()
    }
}

impl Part {
    pub fn new(layer: Layer, weights: Vec<f32>, biases: Vec<f32>) -> Self {
        Self { layer, weights, biases, statistics: vec![] }
    }

    /// Whether it is a constant that does not learn. θ has its values among the statistics.
    fn is_fixed(&self) -> bool {
        matches!(self.layer.kind, Kind::Constant { .. }) && !self.layer.bias
    }

    fn learned(&self) -> impl Iterator<Item = &f32> {
        (if self.is_fixed() { &[][..] } else { &self.weights }).iter().chain(&self.biases)
    }

    fn fixed(&self) -> impl Iterator<Item = &f32> {
        if self.is_fixed() { &self.weights } else { &self.statistics }.iter()
    }

    /// The same on an input of so many channels, without what int8 kernels lack: groups and dilation become
    /// zeros in the kernel, and an average that counts its padding becomes a depthwise convolution.
    pub fn plain(mut self, channels: usize) -> Result<Self> {
        let (window, maps, groups, each) = match self.layer.kind {
            Kind::AvgPool(window @ Window { padding: Padding::Zeros(_), size: [rows, columns], .. }) => {
                let taps = rows * columns;
                let weights = collect(taps.saturating_mul(channels), std::iter::repeat(1.0 / taps as f32))?;
                let layer = Layer { kind: Kind::Depthwise(window), ..self.layer };
                return Ok(Self::new(layer, weights, zeros(channels)?));
            }
            Kind::Conv { window, maps, groups, .. } => (window, maps, groups, channels / groups),
            Kind::Depthwise(window) => (window, 1, 1, channels),
            _ => return Ok(self),
        };
        let (size, apart) = ([window.span(0), window.span(1)], window.dilation.map(usize::from));
        let len = [size[1], maps, channels].into_iter().fold(size[0], usize::saturating_mul);
        if len > picnn_core::MAX_VALUES {
            return Err(picnn_core::Error::TooLarge.into());
        }
        let mut weights = zeros(len)?;
        for (index, run) in self.weights.chunks(each).enumerate() {
            let (map, tap) =
                (index / (window.size[0] * window.size[1]), index % (window.size[0] * window.size[1]));
            let cell =
                (map * size[0] + tap / window.size[1] * apart[0]) * size[1] + tap % window.size[1] * apart[1];
            weights[cell * channels + map / (maps / groups) * each..][..each].copy_from_slice(run);
        }
        if let Kind::Conv { window, .. } | Kind::Depthwise(window) = &mut self.layer.kind {
            (window.size, window.dilation) = (size, [1, 1]);
        }
        Ok(Self { layer: self.layer.groups(1), weights, ..self })
    }
}

fn network_of(input: Shape, parts: &[Part]) -> Network {
    Network { layers: parts.iter().map(|part| part.layer).collect(), ..Network::new(input) }
}

impl Model {
    /// A float model's parts.
    pub(super) fn parts(&self) -> Result<Vec<Part>> {
        self.plan.steps().iter().map(|step| self.part(step)).collect()
    }

    /// That of one float layer.
    pub(super) fn part(&self, step: &picnn_core::Step) -> Result<Part> {
        let part = Part {
            layer: *step.layer(),
            weights: copy_of(&self.theta[step.weights()])?,
            biases: copy_of(&self.theta[step.biases()])?,
            statistics: copy_of(&self.theta[step.statistics()])?,
        };
        Ok(if part.is_fixed() { Part::new(part.layer, part.statistics, vec![]) } else { part })
    }

    pub(super) fn from_parts(input: Shape, parts: &[Part], labels: Labels) -> Result<Self> {
        let values = parts.iter().flat_map(Part::learned).chain(parts.iter().flat_map(Part::fixed));
        let len = parts.iter().map(|part| part.weights.len() + part.biases.len() + part.statistics.len());
        let theta = collect(len.sum(), values.copied())?;
        Self::assemble(network_of(input, parts), theta, labels)
    }

    /// The same model with other `parts`, in the same places or after them. Its layers keep their names.
    pub(super) fn with_parts(&self, parts: &[Part], labels: Labels) -> Result<Self> {
        let mut model = Self::from_parts(self.input(), parts, labels)?;
        model.network.names.clone_from(&self.network.names);
        Ok(model)
    }

    /// A model of [plain](Part::plain) parts whose samples have the scale `first`. Each has its `scales`, which
    /// are used if its layer is int8.
    pub(super) fn from_int8_parts(
        input: Shape,
        first: Affine,
        parts: &[Part],
        scales: &[Quantisation],
        labels: Labels,
    ) -> Result<Self> {
        let network = network_of(input, parts);
        let plan = network.plan(Job::infer())?;
        let mut theta = zeros(plan.parameters())?;
        for ((step, part), number) in plan.steps().iter().zip(parts).zip(1..) {
            let Some(own) = scales.get(number - 1).filter(|_| step.layer().int8) else {
                let places = (step.weights().start..step.biases().end).chain(step.statistics());
                places
                    .zip(part.learned().chain(part.fixed()))
                    .for_each(|(place, &value)| theta[place] = value);
                continue;
            };
            let scales = Scales {
                inputs: &Quantisation::of_inputs(step.layer(), number, first, scales),
                sums: own.sums,
                output: own.output,
                weights: &own.weights,
                biases: &own.biases,
            };
            let floats = part.weights.iter().chain(&part.biases).copied();
            let floats = collect(part.weights.len() + part.biases.len(), floats)?;
            step.quantise(&floats, &scales, Scaling(&labels.scaling), &mut theta)?;
        }
        Self::assemble(network, theta, labels)
    }
}
