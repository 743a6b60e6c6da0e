//! A network with its weights, its preprocessing and its class names.

mod adapt;
mod baseline;
mod class_names;
mod evaluate;
#[cfg(any(feature = "onnx", feature = "tflite"))]
mod exchange;
mod file;
mod format;
mod import;
mod limits;
mod matching;
mod normalise;
mod parts;
mod pictures;
mod precision;
mod predict;
mod preprocessing;
mod profile;
mod quantize;
mod rebuild;
mod saved;
mod style;
mod unknown;
#[cfg(feature = "xml")]
mod xml;

use std::sync::OnceLock;

pub use evaluate::Evaluation;
pub use import::Import;
pub use normalise::Normalise;
use picnn_core::{HalfPrecision, Job, Pictures, Scaling};
pub use predict::Guess;
pub use profile::Profile;
pub use quantize::{Deviation, Quantized};
pub use saved::Saved;

use crate::buffer::Buffer;
use crate::memory::{copy_of, zeros};
use crate::{Error, Network, Plan, Region, Result, Shape};

/// A network with its weights, its preprocessing and its class names.
///
/// Predicting takes `&self`, so one model serves any number of threads.
pub struct Model {
    network: Network,
    plan: Plan,
    theta: Buffer<f32>,
    labels: Labels,
    /// The seed of its weights, until it has learned something.
    pub(crate) seed: Option<u64>,
    /// See [`Model::set_half_precision`].
    half: Option<HalfPrecision>,
    /// Made from the rest when it first predicts.
    compiled: OnceLock<predict::Compiled>,
}

/// What a model knows about its inputs and outputs.
#[derive(Clone, Debug, Default, PartialEq)]
struct Labels {
    scaling: Vec<[f32; 2]>,
    pictures: Pictures,
    classes: Vec<String>,
    columns: Vec<String>,
    /// See [`Model::takes_planar_rows`].
    planar_rows: bool,
    region: Option<Region>,
    known: unknown::Known,
}

impl Model {
    pub(crate) fn untrained(network: Network, seed: u64) -> Result<Self> {
        let plan = network.plan(Job::infer())?;
        let mut theta = zeros(plan.parameters())?;
        plan.initialise(seed, &mut theta)?;
        Ok(Self {
            network,
            plan,
            theta: theta.into(),
            labels: Labels::default(),
            seed: Some(seed),
            half: None,
            compiled: OnceLock::new(),
        })
    }

    /// Checks that the parts agree with one another.
    fn assemble(network: Network, theta: impl Into<Buffer<f32>>, labels: Labels) -> Result<Self> {
        let theta = theta.into();
        let plan = network.plan(Job::infer())?;
        let wrong =
            |buffer, expected, found| Err(picnn_core::Error::Length { buffer, expected, found }.into());
        if theta.len() != plan.parameters() {
            return wrong("θ", plan.parameters(), theta.len());
        }
        if ![0, plan.input().size()].contains(&labels.columns.len()) {
            return wrong("the list of column names", plan.input().size(), labels.columns.len());
        }
        Scaling(&labels.scaling).check(plan.input().channels)?;
        let classes = labels.classes.clone();
        let mut model =
            Self { network, plan, theta, labels, seed: None, half: None, compiled: OnceLock::new() };
        model.set_class_names(classes)?;
        model.set_region(model.region())?;
        model.check_exemplars()?;
        model.check_finite()?;
        Ok(model)
    }

    pub(crate) fn check_finite(&self) -> Result<()> {
        // The records of int8 layers are not floats.
        let steps = self.plan.steps().iter().filter(|step| !step.layer().int8);
        let mut floats = steps.flat_map(|step| [step.weights(), step.biases(), step.statistics()]);
        // A loop that does not stop early runs on vectors.
        let are_finite = |values: &[f32]| values.iter().fold(true, |all, value| all & value.is_finite());
        let first_in = |values: &[f32]| {
            if are_finite(values) { None } else { values.iter().position(|value| !value.is_finite()) }
        };
        let in_theta = floats.find_map(|range| Some(range.start + first_in(&self.theta[range])?));
        let in_scaling = || Some(self.theta.len() + first_in(self.labels.scaling.as_flattened())?);
        in_theta.or_else(in_scaling).map_or(Ok(()), |index| Err(Error::NotFinite(index)))
    }

    /// Whether it has learned nothing yet, so that a trainer may choose its preprocessing.
    pub(crate) fn is_new(&self) -> bool {
        self.seed.is_some()
    }

    /// Its description.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// Its layers' shapes and their places in θ.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The shape of a sample.
    pub fn input(&self) -> Shape {
        self.plan.input()
    }

    /// How many values it gives for a sample.
    pub fn outputs(&self) -> usize {
        self.plan.output().size()
    }

    /// The shape of each of its outputs, in the order in which their values lie in a prediction. Only a
    /// network that ends in [`Kind::Outputs`](crate::Kind::Outputs) has several.
    pub fn output_shapes(&self) -> Vec<Shape> {
        let mut shapes = vec![];
        self.plan.each_output(|_, shape| shapes.push(shape));
        shapes
    }

    /// All its weights, as one vector.
    pub fn theta(&self) -> &[f32] {
        &self.theta
    }

    /// All its weights, to change.
    pub fn theta_mut(&mut self) -> &mut [f32] {
        self.compiled.take();
        &mut self.theta
    }

    /// What is done to a sample's raw values before the first layer.
    pub fn scaling(&self) -> Scaling<'_> {
        Scaling(&self.labels.scaling)
    }

    /// Its classes, in the order of its outputs. A regression model has none.
    pub fn class_names(&self) -> &[String] {
        &self.labels.classes
    }

    /// How many classes its outputs can tell apart: one each, or two for a single output.
    pub fn class_count(&self) -> usize {
        self.outputs().max(2)
    }

    /// A class's name, or its number if it has none.
    pub fn label(&self, class: usize) -> String {
        self.labels.classes.get(class).cloned().unwrap_or_else(|| class.to_string())
    }

    /// The names of a sample's values, if it was trained on a table with a header.
    pub fn column_names(&self) -> &[String] {
        &self.labels.columns
    }

    /// Names its outputs. A single output tells two classes apart.
    pub fn set_class_names(&mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Result<()> {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        if ![0, self.class_count()].contains(&names.len()) {
            let problem =
                format!("there are {} classes, and the network has {} outputs", names.len(), self.outputs());
            return Err(Error::mismatch(problem, "give its last layer a unit for each class"));
        }
        if let Some(name) = names.iter().find(|name| name.contains('\0')) {
            return Err(Error::mismatch(
                format!("the class name {name:?} has a zero byte"),
                "rename the class",
            ));
        }
        self.labels.classes = names;
        Ok(())
    }

    /// The part of a camera's frame that it was taught on, if it has been told.
    pub fn region(&self) -> Option<Region> {
        self.labels.region
    }

    /// Keeps a region with the model, for a camera to crop its frames to. Predicting crops nothing.
    pub fn set_region(&mut self, region: Option<Region>) -> Result<()> {
        if let Some(region) = region {
            let found = format_args!("{:?}", <[f32; 4]>::from(region));
            let expected = "a left, top, width and height that lie within the frame, from 0 to 1";
            Error::require(region.is_within_frame(), "the region", found, expected)?;
        }
        self.labels.region = region;
        Ok(())
    }

    /// Makes training leave its first `layers` layers as they are.
    pub fn freeze(&mut self, layers: usize) {
        self.network.frozen = layers;
        self.plan = self.network.plan(Job::infer()).expect("freezing changes no shape or size of inference");
    }

    /// Makes training change nothing but its head: the last dense or convolution layer.
    pub fn freeze_body(&mut self) {
        self.freeze(self.network.head().unwrap_or(0));
    }

    /// A copy, or [`Error::Memory`] where `clone` would abort the program.
    pub fn try_clone(&self) -> Result<Self> {
        Ok(self.with_theta(copy_of(&self.theta)?))
    }

    /// The same model with other weights, as many as its own.
    pub(crate) fn with_theta(&self, theta: Vec<f32>) -> Self {
        Self {
            network: self.network.clone(),
            plan: self.plan.clone(),
            theta: theta.into(),
            labels: self.labels.clone(),
            seed: self.seed,
            half: self.half,
            // Packed kernels are laid out for the address that they are at, so they are not copied.
            compiled: OnceLock::new(),
        }
    }
}

impl Clone for Model {
    fn clone(&self) -> Self {
        self.with_theta(self.theta.to_vec())
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Model")
            .field("network", &self.network)
            .field("classes", &self.labels.classes)
            .finish_non_exhaustive()
    }
}
