//! The loop over epochs and batches.

use std::ops::Range;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use picnn_core::Progress;

use super::checkpoint::{Checkpoint, Earlier, Journal};
use super::group::ProcessGroup;
use super::prepare::Prepared;
use super::rounds::{GlobalBatch, Round, Rounds};
use super::units::{self, Units};
use super::{Epoch, Example, History, Learner, Setup, Stop, Trainer};
use crate::data::Limits;
use crate::memory::copy_of;
use crate::{Adam, Cost, Dataset, Error, Model, Optimizer, Result};

/// A cost this many times both the first batch's and the largest target's square will not come back.
const BLOWN_UP: f32 = 1e6;

/// The longest that a run goes without a checkpoint.
const CHECKPOINT_EVERY: Duration = Duration::from_secs(60);

struct Run<'a, 'o> {
    trainer: Trainer<'a>,
    group: ProcessGroup<'a>,
    rounds: Rounds<'a>,
    learner: Learner<&'o dyn Optimizer>,
    /// With standardised targets, as the learner sees them.
    training: Dataset,
    validation: Dataset,
    units: Units,
    limits: Vec<Limits>,
    cost: Cost,
    /// The largest target's square, or 1 if that is more.
    scale: f32,
    rate: f32,
    epochs: usize,
    journal: Journal,
    /// When the last checkpoint was saved, and how long that took.
    saved: (Instant, Duration),
}

pub(super) fn fit(mut trainer: Trainer, model: &mut Model, data: &Dataset) -> Result<History> {
    trainer.raise_rate.get_or_insert(trainer.rate.is_none() && trainer.optimizer.is_none());
    let optimizer = trainer.optimizer.take().unwrap_or_else(|| Box::new(Adam::with_decoupled_decay(0.01)));
    let mut run = Run::new(trainer, &*optimizer, model.try_clone()?, data)?;
    let stop = loop {
        if let Some(stop) = run.reason_to_stop() {
            break stop;
        }
        if !run.train_epoch()? {
            run.save()?;
            break Stop::Interrupted;
        }
        run.close_epoch()?;
    };
    *model = run.result()?;
    let seconds = run.journal.epochs.iter().map(|epoch| f64::from(epoch.seconds)).sum::<f64>()
        + run.journal.open.seconds;
    let samples_per_second = if seconds > 0.0 { run.learner.seen as f64 / seconds } else { 0.0 };
    let best = run.trainer.patience.and(run.journal.best_epoch());
    Ok(History { epochs: run.journal.epochs, stop, best, samples_per_second })
}

impl<'a, 'o> Run<'a, 'o> {
    fn new(
        mut trainer: Trainer<'a>,
        optimizer: &'o dyn Optimizer,
        model: Model,
        data: &Dataset,
    ) -> Result<Self> {
        let group = ProcessGroup(trainer.peers);
        let path = trainer.checkpoint.clone().filter(|_| trainer.resume);
        let saved = group.read(path.as_deref())?;
        let earlier = saved.as_deref().and_then(Earlier::of);
        let Prepared { model, data, training, validation, cost, units, limits } =
            Prepared::new(&mut trainer, model, data, earlier)?;
        let (epochs, rate) = (
            trainer.epochs.unwrap_or(Trainer::usual_epochs(data.len())),
            trainer.rate.unwrap_or(optimizer.usual_rate()),
        );
        let mut journal = Journal::new(rayon::current_num_threads());
        if trainer.checkpoint.is_some() || !group.is_alone() {
            journal.describe(&trainer, (epochs, rate, optimizer), &model, &data, &training)?;
            group.agree(&journal.description, &model, &trainer)?;
        }
        let mut resumed = None;
        if let Some(bytes) = saved {
            let checkpoint = Checkpoint::parse(&bytes, &journal)
                .map_err(|error| path.as_deref().into_iter().fold(error, Error::in_file))?;
            // A cluster's machines may differ from one another, and from those that began the run.
            let threads = if group.is_alone() { checkpoint.journal.threads } else { journal.threads };
            (resumed, journal) = (Some(checkpoint.learner), Journal { threads, ..checkpoint.journal });
        }
        let rounds =
            Rounds::new(group, trainer.exchange, trainer.batch, training.len(), trainer.least_gradient);
        // After the description, so that the run can be resumed on other ranks.
        let raised = trainer.raise_rate == Some(true);
        let rate = if raised { rate * trainer.exchange.rate_factor(group.0.ranks()) } else { rate };
        let setup = Setup {
            batch: rounds.batch(),
            threads: journal.threads,
            cost: Some(cost),
            augment: trainer.augment,
            seed: trainer.seed,
        };
        let mut learner = Learner::new(model, optimizer, setup)?.class_weights(&trainer.class_weights);
        if let Some(resumed) = resumed {
            resumed.restore(&mut learner)?;
        }
        let (training, saved) = (units.standardise(&training)?, (Instant::now(), Duration::ZERO));
        let scale = units::values(&training).fold(1.0, |scale: f32, target| scale.max(target * target));
        Ok(Self {
            trainer,
            group,
            rounds,
            learner,
            training,
            validation,
            units,
            limits,
            cost,
            scale,
            rate,
            epochs,
            journal,
            saved,
        })
    }

    fn reason_to_stop(&self) -> Option<Stop> {
        let (done, last) = (self.journal.epochs.len(), self.journal.epochs.last());
        let since_best = done - self.journal.best_epoch().unwrap_or(done);
        if self.journal.gradient_vanished {
            Some(Stop::SmallGradient)
        } else if last.zip(self.trainer.target_error).is_some_and(|(epoch, target)| epoch.loss <= target) {
            Some(Stop::TargetError)
        } else if self.trainer.patience.is_some_and(|patience| since_best >= patience) {
            Some(Stop::NoImprovement)
        } else {
            (done >= self.epochs).then_some(Stop::Epochs)
        }
    }

    /// Learns what is left of the open epoch. Returns `false` if it was interrupted.
    fn train_epoch(&mut self) -> Result<bool> {
        let (len, done, batch) = (self.training.len(), self.journal.open.samples, self.rounds.batch());
        let seed = fastrand::Rng::with_seed(self.trainer.seed)
            .u64(..)
            .wrapping_add(self.journal.epochs.len() as u64);
        let order = if self.trainer.shuffle { self.training.shuffled(seed) } else { self.training.clone() };
        let (mut global_batches, mut clock) = (self.rounds.global_batches(done..len), Instant::now());
        for part in self.rounds.own_samples(order, done).parts(batch) {
            let part = part?;
            let (mut examples, mut own) = (part.examples(), Vec::with_capacity(batch));
            for samples in global_batches.by_ref().take(part.len().div_ceil(batch)) {
                own.clear();
                own.extend(examples.by_ref().take(batch));
                let Some(round) = self.step(samples, &own)? else { continue };
                let since = std::mem::replace(&mut clock, Instant::now());
                self.journal.open.add(round, clock - since);
                if round.samples > 0 {
                    (self.trainer.on_step)(
                        self.learner.seen,
                        (len as u64).saturating_mul(self.epochs as u64),
                    );
                }
                self.journal.gradient_vanished = round.gradient_vanished;
                if round.gradient_vanished || round.interrupted {
                    return Ok(round.gradient_vanished);
                }
                if clock.saturating_duration_since(self.saved.0) > CHECKPOINT_EVERY {
                    self.save()?;
                }
            }
        }
        Ok(true)
    }

    /// Learns these `samples` of the epoch, of which this rank has `own`. Returns the round, if that ends it.
    fn step(&mut self, samples: Range<usize>, own: &[Example]) -> Result<Option<Round>> {
        let (len, batch) = (self.training.len(), self.trainer.batch);
        // The schedule counts one machine's steps, so it does not depend on the ranks.
        let steps_per_epoch = len.div_ceil(batch) as u64;
        let progress = Progress {
            step: self.journal.epochs.len() as u64 * steps_per_epoch + (samples.start / batch) as u64,
            steps_per_epoch,
            epochs: self.epochs as u64,
            accuracy: self.journal.epochs.last().and_then(|epoch| epoch.validation?.accuracy).unwrap_or(0.0),
        };
        let rate = self.rate * self.trainer.schedule.share(progress);
        let interrupted = self.trainer.interrupt.is_some_and(|flag| flag.load(Ordering::Relaxed));
        let global_batch =
            GlobalBatch { len: samples.len(), own, rate, ends_epoch: samples.end == len, interrupted };
        let (cost, round) = self.rounds.step(&mut self.learner, &global_batch)?;
        if cost
            .is_some_and(|cost| cost > BLOWN_UP * self.journal.first_cost.get_or_insert(cost).max(self.scale))
        {
            return Err(Error::Diverged { step: self.learner.steps, rate });
        }
        Ok(round)
    }

    fn close_epoch(&mut self) -> Result<()> {
        let model = self.real_model(self.learner.model().theta())?;
        let validation = (!self.validation.is_empty())
            .then(|| self.group.validate(&model, &self.validation, self.cost))
            .transpose()?;
        if validation.is_some_and(|validation| !validation.loss.is_finite()) {
            return Err(Error::Diverged { step: self.learner.steps, rate: self.rate });
        }
        drop(model);
        let open = std::mem::take(&mut self.journal.open);
        let (loss, rate) =
            ((open.cost / open.samples as f64) as f32, (open.rate / open.samples as f64) as f32);
        let epoch = Epoch {
            number: self.journal.epochs.len() + 1,
            loss: loss * self.units.variance(),
            validation,
            rate,
            seconds: open.seconds as f32,
        };
        self.journal.epochs.push(epoch);
        if self.trainer.patience.is_some() && self.journal.best_epoch() == Some(epoch.number) {
            self.journal.best = copy_of(self.learner.model().theta())?;
        }
        // Short epochs share a checkpoint, so that saving takes at most a twentieth of the time.
        if self.saved.0.elapsed() > 20 * self.saved.1 {
            self.save()?;
        }
        (self.trainer.on_epoch)(&epoch);
        Ok(())
    }

    /// The learner's model with these weights, in the targets' own units and with its inputs' limits.
    fn real_model(&self, theta: &[f32]) -> Result<Model> {
        let mut model = self.learner.model().with_theta(copy_of(theta)?);
        self.units.make_real(&mut model);
        model.check_finite().map_err(|_| Error::Diverged { step: self.learner.steps, rate: self.rate })?;
        model.with_limits(&self.limits)
    }

    /// The model that the run would end with now.
    fn result(&self) -> Result<Model> {
        self.real_model(if self.journal.best.is_empty() {
            self.learner.model().theta()
        } else {
            &self.journal.best
        })
    }

    fn save(&mut self) -> Result<()> {
        let start = Instant::now();
        if let Some(path) = &self.trainer.checkpoint {
            self.real_model(self.learner.model().theta())?;
            Checkpoint::save(path, &self.result()?, &self.journal, &self.learner)?;
        }
        self.saved = (Instant::now(), start.elapsed());
        Ok(())
    }
}
