//! A run's state on disk: a model file, followed by all that training needs to go on from there.
//! `docs/formats.md` has the layout.

use std::fmt::Debug;
use std::hash::Hasher;
use std::path::Path;
use std::time::Duration;

use bytemuck::Pod;
use picnn_core::{ModelFile, Pictures};
use twox_hash::XxHash64;

use super::rounds::Round;
use super::{Epoch, Learner, Trainer, Validation};
use crate::memory::with_capacity;
use crate::{Dataset, Error, Model, Optimizer, Result, write_atomically};

const MAGIC: &[u8] = b"resume";
const VERSION: u64 = 2;
/// No run counts this far, so a count that is below it cannot overflow.
const MOST: u64 = 1 << 62;

/// What a run has done, and what it was started with.
pub(super) struct Journal {
    /// That of the checkpoints' format when the run began.
    pub version: u64,
    /// A line for each thing that decides the result: its name, a colon and its value.
    pub description: String,
    /// The pieces that batches are cut into. A resumed run keeps them, on however many threads.
    pub threads: usize,
    pub epochs: Vec<Epoch>,
    pub open: OpenEpoch,
    pub first_cost: Option<f32>,
    pub gradient_vanished: bool,
    /// θ after the best epoch, when stopping early.
    pub best: Vec<f32>,
}

/// Sums over the samples of the epoch that is under way.
#[derive(Clone, Copy, Default)]
pub(super) struct OpenEpoch {
    pub samples: usize,
    pub cost: f64,
    pub rate: f64,
    pub seconds: f64,
}

impl OpenEpoch {
    pub fn add(&mut self, round: Round, time: Duration) {
        self.samples += round.samples;
        self.cost += round.cost;
        self.rate += round.rate;
        self.seconds += time.as_secs_f64();
    }
}

impl Journal {
    pub fn new(threads: usize) -> Self {
        let open = OpenEpoch::default();
        Self {
            version: VERSION,
            description: String::new(),
            threads,
            epochs: vec![],
            open,
            first_cost: None,
            gradient_vanished: false,
            best: vec![],
        }
    }

    /// The first epoch with the least validation loss.
    pub fn best_epoch(&self) -> Option<usize> {
        let losses = self.epochs.iter().filter_map(|epoch| Some((epoch.validation?.loss, epoch.number)));
        losses.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, number)| number)
    }

    /// Notes what decides the result. Of two differences the earlier is reported, so causes come first.
    pub fn describe(
        &mut self,
        trainer: &Trainer,
        (epochs, rate, optimizer): (usize, f32, &dyn Optimizer),
        model: &Model,
        data: &Dataset,
        training: &Dataset,
    ) -> Result<()> {
        let first = training.shuffled(0).select(&(0..training.len().min(64) as u32).collect::<Vec<_>>());
        let validation = trainer.validation_data.as_ref().map(Dataset::fingerprint).transpose()?;
        let mut hasher = XxHash64::with_seed(0);
        model.contents().write(|piece| hasher.write(piece));
        let lines: [(&str, &dyn Debug); _] = [
            ("the data's fingerprint", &data.fingerprint()?),
            ("the seed", &trainer.seed),
            ("the number of epochs", &epochs),
            ("the batch size", &trainer.batch),
            ("the optimiser", &optimizer),
            ("the learning rate", &rate),
            ("the schedule", &trainer.schedule),
            ("the cost", &trainer.cost),
            ("the normalisation", &trainer.normalise),
            ("the augmentation", &trainer.augment),
            ("shuffling", &trainer.shuffle),
            ("the target error", &trainer.target_error),
            ("the least gradient", &trainer.least_gradient),
            ("the patience", &trainer.patience),
            ("the number of frozen layers", &model.network().frozen),
            ("the number of training samples", &training.len()),
            ("the starting model's fingerprint", &hasher.finish()),
            ("the order of the samples, which the memory budget changes,", &first.fingerprint()?),
            // Version 1 ends here.
            ("the list of class weights", &trainer.class_weights),
            ("the validation data's fingerprint", &validation),
        ];
        self.description = lines.map(|(name, value)| format!("{name}: {value:?}\n")).concat();
        Ok(())
    }

    fn check_same(&self, earlier: &str) -> Result<()> {
        let Some((name, [now, then])) = first_difference(&self.description, earlier) else { return Ok(()) };
        Err(Error::Checkpoint(format!(
            "{name} was {then} and is now {now}; use the same data and options, or start afresh"
        )))
    }
}

/// The first thing that two descriptions give different values, and those.
pub(super) fn first_difference<'a>(one: &'a str, other: &'a str) -> Option<(&'a str, [&'a str; 2])> {
    let (one, other) = one.lines().zip(other.lines()).find(|(one, other)| one != other)?;
    let [(name, one), (_, other)] = [one, other].map(|line| line.split_once(": ").unwrap_or_default());
    Some((name, [one, other]))
}

/// A learner's own state.
pub(super) struct Learned {
    steps: u64,
    seen: u64,
    theta: Vec<f32>,
    state: Vec<f32>,
}

impl Learned {
    pub fn restore<O: Optimizer>(self, learner: &mut Learner<O>) -> Result<()> {
        if self.theta.len() != learner.model.theta().len() || self.state.len() != learner.state.len() {
            return Err(damaged());
        }
        learner.model.theta_mut().copy_from_slice(&self.theta);
        (learner.state, learner.steps, learner.seen) = (self.state, self.steps, self.seen);
        Ok(())
    }
}

/// What it takes to go on from a checkpoint of version 1. Such a run neither clipped outliers, kept repeated
/// samples together, weighed classes nor had validation data of its own.
#[derive(Clone, Copy)]
pub(super) struct Earlier {
    /// The style that it found in its pictures.
    pub pictures: Pictures,
}

impl Earlier {
    pub fn of(checkpoint: &[u8]) -> Option<Self> {
        let (model, version, _) = open(checkpoint).ok()?;
        (version == 1).then_some(Self { pictures: model.pictures() })
    }
}

/// Checks a checkpoint, and gives its model, its version and the lists after that.
fn open(bytes: &[u8]) -> Result<(ModelFile<'_>, u64, &[u8])> {
    let (contents, checksum) = bytes.split_last_chunk().ok_or_else(damaged)?;
    let is_whole = XxHash64::oneshot(0, contents) == u64::from_le_bytes(*checksum);
    let model = ModelFile::parse(contents).ok().filter(|_| is_whole).ok_or_else(damaged)?;
    let mut rest = &contents[model.byte_len()..];
    match (&take::<u8>(&mut rest)?[..], &take::<u64>(&mut rest)?[..]) {
        (MAGIC, &[version @ 1..=VERSION]) => Ok((model, version, rest)),
        _ => Err(Error::Checkpoint("a newer picnn wrote the checkpoint; update picnn".into())),
    }
}

pub(super) struct Checkpoint {
    pub journal: Journal,
    pub learner: Learned,
}

fn damaged() -> Error {
    Error::Checkpoint("the checkpoint is damaged, or is only a model; start afresh".into())
}

/// Takes the next list: its length in bytes, then its values.
fn take<T: Pod>(bytes: &mut &[u8]) -> Result<Vec<T>> {
    let len = bytes
        .split_off(..8)
        .map(bytemuck::pod_read_unaligned::<u64>)
        .and_then(|len| usize::try_from(len).ok());
    let list = len.and_then(|len| bytes.split_off(..len)).ok_or_else(damaged)?;
    let mut values = with_capacity(list.len() / size_of::<T>())?;
    values.extend(list.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned::<T>));
    Ok(values)
}

fn take_exactly<T: Pod, const N: usize>(bytes: &mut &[u8]) -> Result<[T; N]> {
    take(bytes)?.try_into().map_err(|_| damaged())
}

/// A missing number is stored as NaN.
fn present(number: f32) -> Option<f32> {
    Some(number).filter(|number| !number.is_nan())
}

impl Checkpoint {
    pub fn save<O: Optimizer>(
        path: &Path,
        result: &Model,
        journal: &Journal,
        learner: &Learner<O>,
    ) -> Result<()> {
        let Journal { version, description, threads, epochs, open, first_cost, gradient_vanished, best } =
            journal;
        let row = |&Epoch { loss, validation, rate, seconds, .. }: &Epoch| {
            let tested =
                validation.map_or([None; 3], |tested| [Some(tested.loss), tested.accuracy, tested.rmse]);
            let [tested_loss, accuracy, rmse] = tested.map(|number| number.unwrap_or(f32::NAN));
            [loss, rate, seconds, tested_loss, accuracy, rmse]
        };
        let rows: Vec<_> = epochs.iter().map(row).collect();
        let counts = [
            *threads as u64,
            learner.steps,
            learner.seen,
            open.samples as u64,
            u64::from(*gradient_vanished),
        ];
        let sums = [open.cost, open.rate, open.seconds, first_cost.unwrap_or(f32::NAN).into()];
        let lists: [&[u8]; _] = [
            MAGIC,
            bytemuck::bytes_of(version),
            description.as_bytes(),
            bytemuck::cast_slice(&counts),
            bytemuck::cast_slice(&sums),
            bytemuck::cast_slice(&rows),
            bytemuck::cast_slice(learner.model.theta()),
            bytemuck::cast_slice(&learner.state),
            bytemuck::cast_slice(best),
        ];
        let mut len = lists.iter().map(|list| 8 + list.len()).sum::<usize>() + 8;
        result.contents().write(|piece| len += piece.len());
        let mut bytes = with_capacity(len)?;
        result.contents().write(|piece| bytes.extend_from_slice(piece));
        for list in lists {
            bytes.extend((list.len() as u64).to_le_bytes());
            bytes.extend_from_slice(list);
        }
        bytes.extend(XxHash64::oneshot(0, &bytes).to_le_bytes());
        write_atomically(path, &bytes)
    }

    /// Refuses one that was not started as `wanted` is.
    pub fn parse(bytes: &[u8], wanted: &Journal) -> Result<Self> {
        let (_, version, mut lists) = open(bytes)?;
        let rest = &mut lists;
        wanted.check_same(&String::from_utf8_lossy(&take(rest)?))?;
        let [threads @ 1..=1024, steps @ ..MOST, seen @ ..MOST, samples @ ..0x1_0000_0000, vanished] =
            take_exactly::<u64, 5>(rest)?
        else {
            return Err(damaged());
        };
        let [cost, rate, seconds, first_cost] = take_exactly::<f64, 4>(rest)?;
        let epoch = |([loss, rate, seconds, tested_loss, accuracy, rmse], number): ([f32; 6], usize)| {
            let validation = present(tested_loss).map(|loss| Validation {
                loss,
                accuracy: present(accuracy),
                rmse: present(rmse),
            });
            Epoch { number, loss, validation, rate, seconds }
        };
        let epochs = take(rest)?.into_iter().zip(1..).map(epoch).collect();
        let (learner, best) = (Learned { steps, seen, theta: take(rest)?, state: take(rest)? }, take(rest)?);
        if ![0, learner.theta.len()].contains(&best.len()) {
            return Err(damaged());
        }
        let open = OpenEpoch { samples: samples as usize, cost, rate, seconds };
        let (description, first_cost) = (wanted.description.clone(), present(first_cost as f32));
        let journal = Journal {
            version,
            description,
            threads: threads as usize,
            epochs,
            open,
            first_cost,
            gradient_vanished: vanished != 0,
            best,
        };
        Ok(Self { journal, learner })
    }
}
