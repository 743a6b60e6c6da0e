//! The options that say how a model learns.

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;
use picnn_std::{
    Adagrad, Adam, Advice, Augment, Cost, Dataset, Normalise, Optimizer, RmsProp, Schedule, Sgd, Trainer,
};

use super::class_weights::ClassWeights;
use crate::output::note;

#[derive(clap::Args)]
#[command(next_help_heading = "Learning")]
pub struct Recipe {
    /// The most passes through the data [default: 10 for MNIST, more for less data]
    #[arg(long, value_name = "N")]
    epochs: Option<usize>,
    /// Samples in each step
    #[arg(long, value_name = "N", default_value_t = 32)]
    batch: usize,
    /// What turns gradients into steps [default: adamw, or sgd if --momentum is given]
    #[arg(long, value_name = "NAME", alias = "optimiser")]
    optimizer: Option<OptimizerName>,
    /// The learning rate, or its peak [default: what suits the optimiser]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    lr: Option<f32>,
    /// Momentum, for sgd and nesterov [default: 0.9]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    momentum: Option<f32>,
    /// How hard weights are drawn to zero [default: for adamw 0.01, or more for few samples; else none]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    weight_decay: Option<f32>,
    /// How the learning rate changes
    #[arg(long, value_name = "NAME", default_value = "one-cycle")]
    schedule: ScheduleName,
    /// The epochs between the step schedule's falls [default: a third of the run]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    step_epochs: Option<u32>,
    /// What each fall of the step schedule multiplies the rate by [default: 0.1]
    #[arg(long, value_name = "X")]
    step_factor: Option<f32>,
    /// What training makes small [default: cross-entropy for classes, else mse]
    #[arg(long, value_name = "NAME")]
    cost: Option<CostName>,
    /// How values are scaled [default: minmax for 8-bit grey pictures, else standard]
    #[arg(long, value_name = "HOW", alias = "normalize")]
    normalise: Option<NormaliseName>,
    /// The share of the data to hold back [default: DATA's validation part, or else 0.1, up to 2,000 samples]
    #[arg(long, value_name = "FRACTION", allow_negative_numbers = true)]
    validation: Option<f32>,
    /// How much each class counts in the loss: balanced, none, or such as fault=5,ok=1 [default: balanced if the
    /// classes are far from even and picnn chooses the network]
    #[arg(long, value_name = "WEIGHTS", alias = "class-weight")]
    class_weights: Option<ClassWeights>,
    /// Take the samples in the order of the file
    #[arg(long)]
    no_shuffle: bool,
    /// Shift, turn and scale samples at random, and vary their strokes or brightness [default: for few
    /// pictures, where picnn chooses the network]
    #[arg(long)]
    augment: bool,
    /// Never change the samples
    #[arg(long, conflicts_with_all = ["augment", "flip"])]
    no_augment: bool,
    /// Mirror half of the samples
    #[arg(long, value_name = "WAY")]
    flip: Option<Flip>,
    /// Stop once an epoch's training error is at most this
    #[arg(long, value_name = "X")]
    target_error: Option<f32>,
    /// Stop once a batch's gradient is shorter than this
    #[arg(long, value_name = "X")]
    least_gradient: Option<f32>,
    /// Stop after N epochs without a better validation loss, and keep the best weights
    #[arg(long, value_name = "N")]
    patience: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum OptimizerName {
    #[value(alias = "momentum")]
    Sgd,
    Nesterov,
    Adam,
    Adamw,
    Adagrad,
    Rmsprop,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum ScheduleName {
    Constant,
    Step,
    Cosine,
    #[value(alias = "onecycle", alias = "one_cycle")]
    OneCycle,
    Accuracy,
}

#[derive(Clone, Copy, ValueEnum)]
enum CostName {
    Mse,
    CrossEntropy,
    Kl,
}

#[derive(Clone, Copy, ValueEnum)]
enum NormaliseName {
    Minmax,
    Standard,
    None,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Flip {
    Horizontal,
    Vertical,
    Both,
}

fn name(value: impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

impl Recipe {
    pub fn normalises(&self) -> bool {
        self.normalise.is_some()
    }

    /// Whether the user said how much of the data to hold back.
    pub fn splits(&self) -> bool {
        self.validation.is_some()
    }

    /// Also tells the user what was chosen. `automatic` says whether picnn chose the network, and
    /// `factor` is what a cluster may multiply the rate by.
    pub fn trainer<'a>(&self, data: &Dataset, automatic: bool, factor: f32) -> Result<Trainer<'a>> {
        fn with<'a, T>(
            trainer: Trainer<'a>,
            option: Option<T>,
            set: fn(Trainer<'a>, T) -> Trainer<'a>,
        ) -> Trainer<'a> {
            option.into_iter().fold(trainer, set)
        }
        let epochs = self.epochs.unwrap_or(Trainer::usual_epochs(data.len()));
        let advice = automatic.then(|| Advice::for_data(data));
        let (trainer, optimizer) = self.with_optimizer(Trainer::new(), advice, factor)?;
        let trainer = trainer
            .epochs(epochs)
            .batch(self.batch)
            .schedule(self.schedule(epochs)?)
            .shuffle(!self.no_shuffle);
        let cost = self.cost.map(|name| [Cost::Mse, Cost::CrossEntropy, Cost::KlDivergence][name as usize]);
        let normalise = self
            .normalise
            .map(|name| [Normalise::MinMax, Normalise::Standard, Normalise::None][name as usize]);
        let augment = self.augment(data, advice);
        let weights = match &self.class_weights {
            Some(weights) => weights.of(data)?,
            None => Advice::class_weights(data).filter(|_| automatic),
        };
        note(format_args!(
            "training: {epochs} epoch{} in batches of {}, {optimizer}, {} schedule{}{}",
            if epochs == 1 { "" } else { "s" },
            self.batch,
            name(self.schedule),
            if augment.is_some() { ", with augmentation" } else { "" },
            if weights.is_some() { ", with class weights" } else { "" }
        ));
        let trainer = with(with(trainer, cost, Trainer::cost), normalise, Trainer::normalise);
        let trainer = with(with(trainer, augment, Trainer::augment), self.validation, Trainer::validation);
        let trainer = with(trainer, weights, Trainer::class_weights);
        let trainer = with(trainer, self.target_error, Trainer::target_error);
        Ok(with(
            with(trainer, self.least_gradient, Trainer::least_gradient),
            self.patience,
            Trainer::patience,
        ))
    }

    fn with_optimizer<'a>(
        &self,
        trainer: Trainer<'a>,
        advice: Option<Advice>,
        factor: f32,
    ) -> Result<(Trainer<'a>, String)> {
        use OptimizerName as Name;
        let chosen = self.optimizer.unwrap_or(if self.momentum.is_some() { Name::Sgd } else { Name::Adamw });
        let advice = advice.filter(|_| chosen == Name::Adamw);
        let usual_decay = if chosen == Name::Adamw { 0.01 } else { 0.0 };
        let weight_decay =
            self.weight_decay.or(advice.map(|advice| advice.weight_decay)).unwrap_or(usual_decay);
        let momentum = self.momentum.unwrap_or(0.9);
        ensure!(
            (0.0..1.0).contains(&momentum),
            "--momentum is {momentum}, and must be at least 0 and less than 1"
        );
        ensure!(
            weight_decay >= 0.0 && weight_decay.is_finite(),
            "--weight-decay is {weight_decay}, and must be at least 0"
        );
        let optimizer: Box<dyn Optimizer> = match chosen {
            Name::Sgd | Name::Nesterov => {
                Box::new(Sgd { momentum, nesterov: chosen == Name::Nesterov, weight_decay })
            }
            _ if self.momentum.is_some() => {
                bail!("--momentum is for sgd and nesterov, not {}: leave it out", name(chosen))
            }
            Name::Adam | Name::Adamw => {
                Box::new(Adam { weight_decay, decoupled: chosen == Name::Adamw, ..Adam::new() })
            }
            Name::Adagrad => Box::new(Adagrad { weight_decay, ..Adagrad::default() }),
            Name::Rmsprop => Box::new(RmsProp { weight_decay, ..RmsProp::default() }),
        };
        let rate = self.lr.or(advice.map(|advice| advice.rate)).unwrap_or(optimizer.usual_rate());
        let decay =
            if weight_decay > 0.0 { format!(" and a weight decay of {weight_decay}") } else { String::new() };
        // SGD's usual rate is too near its limit to be raised.
        let raise = self.lr.is_none() && matches!(chosen, Name::Adam | Name::Adamw);
        let times = if raise && factor > 1.0 { format!(" × {factor:.2}") } else { String::new() };
        Ok((
            trainer.boxed_optimizer(optimizer).rate(rate).raise_rate(raise),
            format!("{} at a rate of {rate}{times}{decay}", name(chosen)),
        ))
    }

    fn schedule(&self, epochs: usize) -> Result<Schedule> {
        let stepped = self.step_epochs.is_some() || self.step_factor.is_some();
        ensure!(
            !stepped || self.schedule == ScheduleName::Step,
            "--step-epochs and --step-factor need --schedule step"
        );
        let factor = self.step_factor.unwrap_or(0.1);
        ensure!(
            factor > 0.0 && factor <= 1.0,
            "--step-factor is {factor}, and must be above 0 and at most 1"
        );
        Ok(match self.schedule {
            ScheduleName::Constant => Schedule::Constant,
            ScheduleName::Step => Schedule::Step {
                every: self.step_epochs.map_or(epochs.div_ceil(3), |every| every as usize),
                factor,
            },
            ScheduleName::Cosine => Schedule::Cosine,
            ScheduleName::OneCycle => Schedule::OneCycle,
            ScheduleName::Accuracy => Schedule::Accuracy,
        })
    }

    fn augment(&self, data: &Dataset, advice: Option<Advice>) -> Option<Augment> {
        let advised = advice.and_then(|advice| advice.augment).filter(|_| !self.no_augment);
        let changes = self.augment.then(|| Advice::augment_for(data)).or(advised);
        let Some(flip) = self.flip else { return changes };
        Some(Augment {
            flip_horizontal: flip != Flip::Vertical,
            flip_vertical: flip != Flip::Horizontal,
            ..changes.unwrap_or(Augment::NONE)
        })
    }
}
