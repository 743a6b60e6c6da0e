//! The settings of a training run.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

use super::{Epoch, History, run};
use crate::cluster::{Alone, Exchange, Peers};
use crate::{
    Activation, Augment, Cost, Dataset, Error, Model, Normalise, Optimizer, Result, Schedule, Threads,
};

/// Trains a model in one call. Every setting has a default that suits most data.
///
/// The same seed, thread count and CPU give the same model, byte for byte.
pub struct Trainer<'a> {
    pub(super) epochs: Option<usize>,
    pub(super) batch: usize,
    pub(super) optimizer: Option<Box<dyn Optimizer + 'a>>,
    pub(super) rate: Option<f32>,
    pub(super) schedule: Schedule,
    pub(super) cost: Option<Cost>,
    pub(super) normalise: Option<Normalise>,
    pub(super) augment: Option<Augment>,
    pub(super) validation: Option<f32>,
    pub(super) validation_data: Option<Dataset>,
    pub(super) class_weights: Vec<f32>,
    pub(super) shuffle: bool,
    pub(super) seed: u64,
    pub(super) threads: Option<Threads>,
    pub(super) peers: &'a dyn Peers,
    pub(super) exchange: Exchange,
    pub(super) raise_rate: Option<bool>,
    pub(super) target_error: Option<f32>,
    pub(super) least_gradient: Option<f32>,
    pub(super) patience: Option<usize>,
    pub(super) checkpoint: Option<PathBuf>,
    pub(super) resume: bool,
    pub(super) interrupt: Option<&'a AtomicBool>,
    pub(super) on_epoch: Box<dyn FnMut(&Epoch) + Send + 'a>,
    pub(super) on_step: Box<dyn FnMut(u64, u64) + Send + 'a>,
    pub(super) on_note: Box<dyn FnMut(&str) + Send + 'a>,
}

impl Default for Trainer<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a> Trainer<'a> {
    /// A trainer with every default.
    pub fn new() -> Self {
        Self {
            epochs: None,
            batch: 32,
            optimizer: None,
            rate: None,
            schedule: Schedule::OneCycle,
            cost: None,
            normalise: None,
            augment: None,
            validation: None,
            validation_data: None,
            class_weights: Vec::new(),
            shuffle: true,
            seed: 0,
            threads: None,
            peers: &Alone,
            exchange: Exchange::default(),
            raise_rate: None,
            target_error: None,
            least_gradient: None,
            patience: None,
            checkpoint: None,
            resume: false,
            interrupt: None,
            on_epoch: Box::new(|_| ()),
            on_step: Box::new(|_, _| ()),
            on_note: Box::new(|_| ()),
        }
    }

    /// The epochs that so many samples get by default: 10 for MNIST, and more for less data.
    pub fn usual_epochs(samples: usize) -> usize {
        ((6e6 / samples as f64).sqrt().round() as usize).clamp(3, 150)
    }

    /// The most passes through the data. The default is [`Trainer::usual_epochs`].
    pub fn epochs(self, epochs: usize) -> Self {
        Self { epochs: Some(epochs), ..self }
    }

    /// The samples in each step. The default is 32.
    pub fn batch(self, batch: usize) -> Self {
        Self { batch, ..self }
    }

    /// The default is AdamW.
    pub fn optimizer(self, optimizer: impl Optimizer + 'a) -> Self {
        self.boxed_optimizer(Box::new(optimizer))
    }

    /// [`Trainer::optimizer`], for one that is chosen at run time.
    pub fn boxed_optimizer(self, optimizer: Box<dyn Optimizer + 'a>) -> Self {
        Self { optimizer: Some(optimizer), ..self }
    }

    /// The learning rate, which the schedule takes a share of. The default is the optimiser's usual one.
    pub fn rate(self, rate: f32) -> Self {
        Self { rate: Some(rate), ..self }
    }

    /// The default is [`Schedule::OneCycle`].
    pub fn schedule(self, schedule: Schedule) -> Self {
        Self { schedule, ..self }
    }

    /// The default is cross entropy for classes and after a softmax, else the mean squared error.
    pub fn cost(self, cost: Cost) -> Self {
        Self { cost: Some(cost), ..self }
    }

    /// Fits the model's preprocessing to the training part. By default a new model gets
    /// [`Normalise::for_data`], and any other keeps what it has.
    pub fn normalise(self, normalise: Normalise) -> Self {
        Self { normalise: Some(normalise), ..self }
    }

    /// Changes each sample at random each time that it is learned.
    pub fn augment(self, augment: Augment) -> Self {
        Self { augment: Some(augment), ..self }
    }

    /// The share of each class to hold back for validation. The default is a tenth, up to 2,000 samples.
    pub fn validation(self, fraction: f32) -> Self {
        Self { validation: Some(fraction), validation_data: None, ..self }
    }

    /// Validates on this data, and holds none of the training data back.
    pub fn validate_on(self, data: &Dataset) -> Self {
        Self { validation_data: Some(data.clone()), ..self }
    }

    /// Multiplies the training loss of each class's samples by its weight, in the order of the model's classes.
    /// [`Advice::balanced_weights`](crate::Advice::balanced_weights) makes rare classes count as much as others.
    pub fn class_weights(self, weights: impl Into<Vec<f32>>) -> Self {
        Self { class_weights: weights.into(), ..self }
    }

    /// Whether each epoch takes the samples in a new order, as it does by default.
    pub fn shuffle(self, shuffle: bool) -> Self {
        Self { shuffle, ..self }
    }

    /// The seed of the validation split, the shuffling, dropout and augmentation. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Runs on so many threads of its own. The default is rayon's current pool.
    pub fn threads(self, count: usize) -> Self {
        Self { threads: Some(Threads { count, ..self.threads.unwrap_or_default() }), ..self }
    }

    /// Whether each thread stays on a core of its own.
    pub fn pin(self, pin: bool) -> Self {
        Self { threads: Some(Threads { pin, ..self.threads.unwrap_or_default() }), ..self }
    }

    /// Trains together with the other ranks, which give their trainers the same settings, model and data. All
    /// end with the same model. Rank 0 alone calls the callbacks, and writes and reads the checkpoint.
    pub fn cluster(self, peers: &'a dyn Peers) -> Self {
        Self { peers, ..self }
    }

    /// How the ranks of a [cluster](Trainer::cluster) keep to one model.
    pub fn exchange(self, exchange: Exchange) -> Self {
        Self { exchange, ..self }
    }

    /// Whether a cluster multiplies the rate by [`Exchange::rate_factor`]. By default it does if neither a
    /// rate nor an optimiser is given.
    pub fn raise_rate(self, raise: bool) -> Self {
        Self { raise_rate: Some(raise), ..self }
    }

    /// Stops once an epoch's training error is at most this.
    pub fn target_error(self, error: f32) -> Self {
        Self { target_error: Some(error), ..self }
    }

    /// Stops once a batch's gradient is shorter than this.
    pub fn least_gradient(self, size: f32) -> Self {
        Self { least_gradient: Some(size), ..self }
    }

    /// Stops after so many epochs without a better validation loss. However the run ends, the model then
    /// has the weights of its best epoch.
    pub fn patience(self, epochs: usize) -> Self {
        Self { patience: Some(epochs), ..self }
    }

    /// Keeps the run's state in this file: after epochs, once a minute, and when it is interrupted. The file
    /// also opens as a model. It is yours to remove once the trained model is saved.
    pub fn checkpoint(self, path: impl Into<PathBuf>) -> Self {
        Self { checkpoint: Some(path.into()), ..self }
    }

    /// Whether to go on from the checkpoint, if there is one. The run ends with the same bytes as an
    /// unbroken one, so changed data, settings or starting weights are refused.
    pub fn resume(self, resume: bool) -> Self {
        Self { resume, ..self }
    }

    /// Ends the run after the step during which `flag` is set, as by a signal handler or a callback.
    pub fn interrupt(self, flag: &'a AtomicBool) -> Self {
        Self { interrupt: Some(flag), ..self }
    }

    /// Calls `callback` after each epoch.
    pub fn on_epoch(self, callback: impl FnMut(&Epoch) + Send + 'a) -> Self {
        Self { on_epoch: Box::new(callback), ..self }
    }

    /// Calls `callback` after each step, with the samples learned so far and those in the whole run.
    pub fn on_step(self, callback: impl FnMut(u64, u64) + Send + 'a) -> Self {
        Self { on_step: Box::new(callback), ..self }
    }

    /// Calls `callback` with a sentence on anything that it does to the data, such as clipping outliers.
    pub fn on_note(self, callback: impl FnMut(&str) + Send + 'a) -> Self {
        Self { on_note: Box::new(callback), ..self }
    }

    /// The samples that it would learn from, and those that it would hold back for validation.
    pub fn split(&self, data: &Dataset) -> Result<(Dataset, Dataset)> {
        let data = self.ordered(data)?;
        Ok(match &self.validation_data {
            Some(validation) => (data, validation.clone()),
            None => data.split(self.fraction(&data), self.seed)?,
        })
    }

    /// What is to be shuffled is sorted first, so that the order of a file's rows changes nothing.
    pub(super) fn ordered(&self, data: &Dataset) -> Result<Dataset> {
        Ok(if self.shuffle { data.sorted()? } else { data.clone() })
    }

    /// The share of `data` to hold back.
    pub(super) fn fraction(&self, data: &Dataset) -> f32 {
        self.validation.unwrap_or((2000.0 / data.len() as f32).min(0.1))
    }

    /// Trains `model` on `data`. On an error the model is left as it was.
    pub fn fit(mut self, model: &mut Model, data: &Dataset) -> Result<History> {
        if self.peers.rank() > 0 {
            (self.checkpoint, self.resume) = (None, false);
            self = self.on_epoch(|_| ()).on_step(|_, _| ()).on_note(|_| ());
        }
        self.check()?;
        let threads = self.threads;
        let fit = || run::fit(self, model, data);
        match threads {
            Some(threads) => threads.run(fit)?,
            None => crate::threads::in_pool(fit),
        }
    }

    /// What can be refused before the data is looked at.
    fn check(&self) -> Result<()> {
        let (every, factor) = match self.schedule {
            Schedule::Step { every, factor } => (Some(every), Some(factor)),
            _ => (None, None),
        };
        let amounts = [
            ("the learning rate", self.rate),
            ("the least gradient", self.least_gradient),
            ("the step schedule's factor", factor),
        ];
        for (setting, value) in amounts.into_iter().filter_map(|(setting, value)| Some((setting, value?))) {
            Error::require(value > 0.0 && value.is_finite(), setting, value, "a number above 0")?;
        }
        let local_steps = if let Exchange::Weights { every } = self.exchange { Some(every) } else { None };
        let counts = [
            ("the number of local steps", local_steps),
            ("the batch size", Some(self.batch)),
            ("the patience", self.patience),
            ("the number of epochs between falls of the rate", every),
        ];
        for (setting, count) in counts {
            Error::require(count != Some(0), setting, 0, "at least 1")?;
        }
        let weights = &self.class_weights;
        let are_sane = weights.iter().all(|&weight| weight > 0.0 && weight.is_finite());
        Error::require(
            are_sane,
            "the list of class weights",
            format_args!("{weights:?}"),
            "numbers above 0",
        )?;
        let (error, fraction) = (self.target_error.unwrap_or(0.0), self.validation.unwrap_or(0.0));
        Error::require(error >= 0.0, "the target error", error, "at least 0")?;
        let is_share = (0.0..1.0).contains(&fraction);
        Error::require(is_share, "the validation share", fraction, "at least 0 and less than 1")?;
        if let Some(augment @ Augment { shift, rotation, scale, stroke, brightness, .. }) = self.augment {
            let shares = [shift, rotation / 180.0, scale / 0.9, stroke, brightness];
            let sane = shares.iter().all(|share| (0.0..=1.0).contains(share));
            let limits = "from 0 to 1 in each amount, to 0.9 in scale and to 180 in rotation";
            Error::require(sane, "the augmentation", format_args!("{augment:?}"), limits)?;
        }
        if self.resume && self.checkpoint.is_none() {
            return Err(Error::Checkpoint("no checkpoint is named; give its path".into()));
        }
        self.checkpoint.iter().try_for_each(crate::check_writable)
    }

    /// Refuses settings that cannot work with this model and data.
    pub(super) fn check_suits(
        &self,
        model: &Model,
        cost: Cost,
        data: &Dataset,
        validation: &Dataset,
    ) -> Result<()> {
        let (follows_accuracy, last) =
            (self.schedule == Schedule::Accuracy, model.network().last_activation());
        let (problem, remedy) = if self.augment.is_some() && model.input().pixels() == 1 {
            (
                "augmentation moves pictures and signals, and these samples are flat",
                "give them a shape, or leave it off",
            )
        } else if ![0, data.class_names().len()].contains(&self.class_weights.len()) {
            ("the class weights are not as many as the data's classes", "give one for each class, or none")
        } else if validation.is_empty() && (self.patience.is_some() || follows_accuracy) {
            ("early stopping and the accuracy schedule need validation samples", "hold a larger share back")
        } else if follows_accuracy && !model.classifies() {
            ("regression has no accuracy for the rate to follow", "choose another schedule")
        } else if model.outputs() == 1 && last.is_softmax() {
            ("the softmax of a single output is always 1", "use a sigmoid, or give each class an output")
        } else if model.outputs() == 1 && cost != Cost::Mse && last != Activation::Sigmoid {
            ("this cost needs a single output to be a probability", "end the network with a sigmoid")
        } else {
            return Ok(());
        };
        Err(Error::mismatch(problem, remedy))
    }
}
