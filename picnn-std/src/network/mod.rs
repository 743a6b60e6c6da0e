//! A network's description: built in code, read from a file, or chosen for some data.

mod choose;
pub(crate) mod options;
mod passes;
pub(crate) mod text;
mod values;

use std::collections::BTreeMap;
use std::path::Path;

use picnn_core::{Inputs, Job, MAX_INPUTS, Step, Weights};

use crate::{Activation, Error, Kind, Layer, Model, Result, Shape};

/// A plan that owns its steps.
pub type Plan = picnn_core::Plan<Vec<Step>>;

const BUILT_IN: [(&str, &str); 6] = [
    ("paper", include_str!("../../nets/paper.toml")),
    ("figure1", include_str!("../../nets/figure1.toml")),
    ("lenet", include_str!("../../nets/lenet.toml")),
    ("convnet", include_str!("../../nets/convnet.toml")),
    ("colour", include_str!("../../nets/colour.toml")),
    ("mobile", include_str!("../../nets/mobile.toml")),
];

/// An input shape and a list of layers. Each layer's sizes are inferred from what it reads.
#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    /// The shape of a sample.
    pub input: Shape,
    /// Its layers, in order.
    pub layers: Vec<Layer>,
    /// How many of the first layers keep their weights in training. A saved model does not remember it.
    pub frozen: usize,
    /// The names that some layers have, by their numbers from 1.
    pub names: BTreeMap<usize, String>,
}

impl Network {
    /// A network with no layers yet, for samples of `[rows, columns, channels]`.
    pub fn new(input: impl Into<Shape>) -> Self {
        Self { input: input.into(), layers: vec![], frozen: 0, names: BTreeMap::new() }
    }

    /// Adds a layer.
    pub fn then(mut self, layer: Layer) -> Self {
        self.layers.push(layer);
        self
    }

    /// Gives the last layer a name, by which [`Model::up_to`] finds it.
    pub fn called(mut self, name: impl Into<String>) -> Self {
        self.names.insert(self.layers.len(), name.into());
        self
    }

    /// Adds a layer that reads these outputs, and returns its number. A concatenation or a list of outputs may
    /// have any number of inputs: beyond [`MAX_INPUTS`], it becomes a chain of layers.
    pub fn join(&mut self, layer: Layer, inputs: &[usize]) -> usize {
        self.push(layer, &inputs.iter().copied().map(Some).collect::<Vec<_>>())
    }

    /// The same, where `None` is the layer before.
    fn push(&mut self, layer: Layer, inputs: &[Option<usize>]) -> usize {
        let of = |inputs: &[Option<usize>]| inputs.iter().fold(Inputs::NONE, |all, &one| all.then(one));
        if inputs.len() <= MAX_INPUTS || *layer.kind.input_counts().end() < MAX_INPUTS {
            self.layers.push(Layer { inputs: of(inputs), ..layer });
            return self.layers.len();
        }
        let inputs: Vec<_> = inputs.iter().map(|input| input.or(Some(self.layers.len()))).collect();
        let parts =
            inputs.chunks(MAX_INPUTS).map(|part| Some(self.push(layer.activation(Activation::None), part)));
        let parts: Vec<_> = parts.collect();
        self.push(layer, &parts)
    }

    /// The number of the layer that has this name, or this number.
    pub fn find(&self, name: &str) -> Result<usize> {
        let named = self.names.iter().find(|(_, own)| *own == name).map(|(&number, _)| number);
        let numbered = name.parse().ok().filter(|number| (1..=self.layers.len()).contains(number));
        named.or(numbered).ok_or_else(|| {
            let advice =
                format!("give a name that `picnn info` lists, or a number from 1 to {}", self.layers.len());
            Error::Text(format!("no layer is called {name:?}: {advice}"))
        })
    }

    /// The network of the layers for which `keeps` is true, in order. What read another reads the last kept
    /// layer before it.
    pub(crate) fn keeping(&self, keeps: &[bool]) -> Self {
        let mut network = Self::new(self.input);
        // The new number of the input and of each old layer.
        let mut numbers = vec![0];
        for ((&layer, &is_kept), number) in self.layers.iter().zip(keeps).zip(1..) {
            if is_kept {
                let inputs: Vec<_> =
                    layer.inputs.iter().map(|input| input.map(|source| numbers[source])).collect();
                network.push(layer, &inputs);
                network
                    .names
                    .extend(self.names.get(&number).map(|name| (network.layers.len(), name.clone())));
            }
            numbers.push(network.layers.len());
        }
        network
    }

    /// The names of the built-in networks.
    pub fn names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|(name, _)| *name)
    }

    /// A built-in network.
    pub fn named(name: &str) -> Result<Self> {
        let Some((_, text)) = BUILT_IN.iter().find(|(known, _)| *known == name) else {
            let names = Self::names().collect::<Vec<_>>().join(", ");
            return Err(Error::Text(format!("no network is called {name:?}; the built-in ones are {names}")));
        };
        text.parse()
    }

    /// Reads a network file, which is TOML.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        crate::read::text(path, 1 << 20)?.parse().map_err(|error: Error| error.in_file(path))
    }

    /// Works out its shapes and its memory for `job`, or says which layer does not fit.
    pub fn plan(&self, job: Job) -> Result<Plan> {
        let steps = self.layers.iter().copied().map(Step::new).collect();
        Ok(Plan::within(self.input, steps, job.frozen(self.frozen))?)
    }

    /// A model of this network, with starting weights drawn from `seed`.
    pub fn build(self, seed: u64) -> Result<Model> {
        Model::untrained(self, seed)
    }

    /// The index of the last layer with weights to its outputs: the one that gives the answers.
    pub fn head(&self) -> Option<usize> {
        self.layers
            .iter()
            .rposition(|layer| matches!(layer.kind.weights(), Weights::ByMap | Weights::Centres))
    }

    /// What its outputs last went through.
    pub(crate) fn last_activation(&self) -> Activation {
        self.computing(self.layers.len()).map_or(Activation::None, |layer| layer.activation)
    }

    /// The layer that computes the values of layer `number`, which may only pass them on. `None` for the input.
    pub(crate) fn computing(&self, mut number: usize) -> Option<&Layer> {
        loop {
            number = self.before_rounding(number);
            let layer = self.layers.get(number.checked_sub(1)?)?;
            let passes_on = layer.activation == Activation::None
                && matches!(
                    layer.kind,
                    Kind::Flatten
                        | Kind::Reshape { .. }
                        | Kind::Activation
                        | Kind::Quantize
                        | Kind::Dequantize
                );
            if !passes_on {
                return Some(layer);
            }
            number = layer.inputs.source(0, number).min(number - 1);
        }
    }

    /// The layer whose values layer `number` gives, if that ends the five with which an import rounds in floats.
    fn before_rounding(&self, number: usize) -> usize {
        let Some([first, raise, lower, clip, last]) = self.layers.get(..number).and_then(<[_]>::last_chunk)
        else {
            return number;
        };
        let scaling = Layer::depthwise(1);
        let rounds = (first.kind == scaling.kind || first.kind == Kind::Divide)
            && [raise, lower, last] == [&scaling; 3]
            && matches!(clip.kind, Kind::Clip { .. });
        if rounds { first.inputs.source(0, number - 4).min(number - 5) } else { number }
    }
}

/// A layer's options on one line, as a network file names them: `maps=8 kernel=3x5 activation=relu`.
pub fn describe(layer: &Layer) -> String {
    let options =
        options::of(layer).into_iter().skip(1).chain(layer.int8.then(|| ("numbers", "int8".into()))).map(
            |(key, value)| {
                let is_list = matches!(key, "with" | "axes" | "order");
                format!("{key}={}", value.replace(' ', if is_list { "," } else { "x" }))
            },
        );
    options.collect::<Vec<_>>().join(" ")
}
