//! A network's description: built in code, read from a file, or chosen for some data.

mod choose;
pub(crate) mod options;
mod passes;
pub(crate) mod text;

use std::path::Path;

use picnn_core::{Job, Step};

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
}

impl Network {
    /// A network with no layers yet, for samples of `[rows, columns, channels]`.
    pub fn new(input: impl Into<Shape>) -> Self {
        Self { input: input.into(), layers: vec![], frozen: 0 }
    }

    /// Adds a layer.
    pub fn then(mut self, layer: Layer) -> Self {
        self.layers.push(layer);
        self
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
        self.layers.iter().rposition(|layer| {
            matches!(layer.kind, Kind::Dense { .. } | Kind::Conv { .. } | Kind::RadialBasis { .. })
        })
    }

    /// What its outputs last went through.
    pub(crate) fn last_activation(&self) -> Activation {
        let passes_on = |layer: &&Layer| {
            layer.activation == Activation::None && matches!(layer.kind, Kind::Flatten | Kind::Activation)
        };
        self.layers
            .iter()
            .rev()
            .find(|layer| !passes_on(layer))
            .map_or(Activation::None, |layer| layer.activation)
    }
}

/// A layer's options on one line, as a network file names them: `maps=8 kernel=3x5 activation=relu`.
pub fn describe(layer: &Layer) -> String {
    let options = options::of(layer)
        .into_iter()
        .skip(1)
        .chain(layer.int8.then(|| ("numbers", "int8".into())))
        .map(|(key, value)| format!("{key}={}", value.replace(' ', "x")));
    options.collect::<Vec<_>>().join(" ")
}
