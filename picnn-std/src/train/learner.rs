//! One training step at a time.

use super::objective::Share;
use super::{Example, Objective, Setup};
use crate::memory::zeros;
use crate::{Error, Model, Optimizer, Result, Update, threads};

/// A model in training, for people who write their own loop. A step allocates nothing, but for rayon's
/// queue, which takes a block for every 63 large steps that are called from outside [`Threads::run`](crate::Threads::run).
///
/// ```
/// use picnn_std::{Layer, Learner, Network, Sample, Setup, Sgd, Target};
///
/// let model = Network::new([1, 1, 1]).then(Layer::dense(1)).build(1)?;
/// let mut learner = Learner::new(model, Sgd::new(0.5), Setup::new(2))?;
/// let doubling = [(Sample::Floats(&[1.0]), Target::Values(&[2.0])), (Sample::Floats(&[-2.0]), Target::Values(&[-4.0]))];
/// while learner.step(&doubling, 0.1)? > 1e-9 {}
/// assert!((learner.model().predict(Sample::Floats(&[5.0]))?[0] - 10.0).abs() < 0.01);
/// # Ok::<(), picnn_std::Error>(())
/// ```
pub struct Learner<O> {
    pub(super) model: Model,
    objective: Objective,
    optimizer: O,
    pub(super) state: Vec<f32>,
    pub(super) steps: u64,
    /// How many examples it has learned from.
    pub(super) seen: u64,
}

impl<O: Optimizer> Learner<O> {
    /// Starts training `model`. Its preprocessing stays as it is: see [`Model::normalise`].
    pub fn new(mut model: Model, optimizer: O, setup: Setup) -> Result<Self> {
        let objective = Objective::new(&model, setup)?;
        let state = zeros(objective.trainable().len() * optimizer.state_per_weight())?;
        model.seed = None;
        Ok(Self { model, objective, optimizer, state, steps: 0, seen: 0 })
    }

    /// Multiplies the cost of each class's samples by its weight.
    pub fn class_weights(self, weights: &[f32]) -> Self {
        Self { objective: self.objective.class_weights(weights), ..self }
    }

    /// Moves the weights once, at the learning rate `rate`. Returns the batch's mean cost from before.
    /// If that is not finite it gives [`Error::Diverged`], and moves nothing.
    pub fn step(&mut self, batch: &[Example], rate: f32) -> Result<f32> {
        let (threads, macs) = self.objective.threads_for(batch.len());
        threads::together(threads, macs, || self.step_with(batch, rate, None))
    }

    /// With `ranks`, `batch` is a share of a larger one, and the step is that one's.
    pub(super) fn step_with(&mut self, batch: &[Example], rate: f32, ranks: Option<Share>) -> Result<f32> {
        Error::require(rate >= 0.0 && rate.is_finite(), "the learning rate", rate, "a number from 0 up")?;
        let trainable = self.objective.trainable();
        let (cost, gradient) = self.objective.evaluate_from(self.seen, self.model.theta(), batch, ranks)?;
        if !cost.is_finite() {
            return Err(Error::Diverged { step: self.steps + 1, rate });
        }
        self.seen += ranks.map_or(batch.len(), |share| share.whole) as u64;
        self.steps += 1;
        let theta = self.model.theta_mut();
        self.optimizer.step(Update {
            theta: &mut theta[trainable],
            gradient,
            state: &mut self.state,
            rate,
            count: self.steps,
            join: Some(threads::join),
        });
        self.objective.update_statistics(theta)?;
        Ok(cost)
    }

    /// The length of the last step's gradient.
    pub fn gradient_size(&self) -> f32 {
        self.objective.gradient().iter().map(|slope| slope * slope).sum::<f32>().sqrt()
    }

    /// The model as it is now.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Ends training.
    pub fn into_model(self) -> Model {
        self.model
    }
}
