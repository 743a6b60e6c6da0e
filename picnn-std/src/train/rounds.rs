//! The steps of a process group. A global batch is the samples that all its ranks learn in one step, and a
//! round is the global batches after which its ranks have one model again.

use std::cell::{Cell, RefCell};
use std::ops::Range;

use super::group::ProcessGroup;
use super::objective::Share;
use super::{Example, Learner};
use crate::cluster::Exchange;
use crate::{Dataset, Optimizer, Result};

/// Sums over the samples of a round.
#[derive(Clone, Copy, Default)]
pub(super) struct Round {
    pub samples: usize,
    pub cost: f64,
    pub rate: f64,
    pub gradient_vanished: bool,
    pub interrupted: bool,
}

/// One step's work.
pub(super) struct GlobalBatch<'a> {
    /// The group's samples, and this rank's examples of them.
    pub len: usize,
    pub own: &'a [Example<'a>],
    pub rate: f32,
    pub ends_epoch: bool,
    /// Whether this rank has been told to stop.
    pub interrupted: bool,
}

pub(super) struct Rounds<'a> {
    group: ProcessGroup<'a>,
    /// The steps that a rank takes by itself in a round; none if each step is shared.
    local_steps: Option<usize>,
    /// The samples in a full global batch.
    global_batch: usize,
    least_gradient: Option<f32>,
    /// The round under way, how many global batches it has, and how many of its samples were this rank's.
    open: Round,
    global_batches: usize,
    own: usize,
    /// θ and the count of samples seen, when the round began.
    start: (Vec<f32>, u64),
    message: RefCell<Vec<f32>>,
}

impl<'a> Rounds<'a> {
    /// For an epoch of `len` samples.
    pub fn new(
        group: ProcessGroup<'a>,
        exchange: Exchange,
        batch: usize,
        len: usize,
        least_gradient: Option<f32>,
    ) -> Self {
        let (local_steps, global_batch) = match exchange {
            Exchange::Weights { every } if !group.is_alone() => {
                (Some(every), batch.saturating_mul(group.0.ranks()))
            }
            _ => (None, batch),
        };
        let (open, start, message) = Default::default();
        Self {
            group,
            local_steps,
            global_batch: global_batch.min(len),
            least_gradient,
            open,
            global_batches: 0,
            own: 0,
            start,
            message,
        }
    }

    /// The examples that this rank learns in each step but an epoch's last, which may have fewer.
    pub fn batch(&self) -> usize {
        self.group.share(self.global_batch).len().max(1)
    }

    /// The global batches that cover `samples`.
    pub fn global_batches(&self, samples: Range<usize>) -> impl Iterator<Item = Range<usize>> + use<> {
        let (global_batch, end) = (self.global_batch, samples.end);
        samples.step_by(global_batch).map(move |start| start..end.min(start + global_batch))
    }

    /// This rank's samples of each global batch of `order`, from sample `done` on. Where it has none, the batch's
    /// first stands in, so that the rank has a pass to run beside the others'.
    pub fn own_samples(&self, order: Dataset, done: usize) -> Dataset {
        if self.group.is_alone() && done == 0 {
            return order;
        }
        let own = self.global_batches(done..order.len()).flat_map(|global_batch| {
            let share = Some(self.group.share(global_batch.len())).filter(|share| !share.is_empty());
            share.unwrap_or(0..1).map(move |index| (global_batch.start + index) as u32)
        });
        order.select(&own.collect::<Vec<_>>())
    }

    /// Returns the mean cost of the batch that this rank stepped by, if it did, and the round if that is over.
    pub fn step<O: Optimizer>(
        &mut self,
        learner: &mut Learner<O>,
        global_batch: &GlobalBatch,
    ) -> Result<(Option<f32>, Option<Round>)> {
        let cost = match self.local_steps {
            Some(_) => self.step_locally(learner, global_batch)?,
            None if self.group.is_alone() && global_batch.interrupted => None,
            None => Some(self.step_together(learner, global_batch)?),
        };
        self.open.interrupted |= global_batch.interrupted;
        if cost.is_some() {
            self.open.gradient_vanished |=
                self.least_gradient.is_some_and(|least| learner.gradient_size() < least);
        }
        if let Some(steps) = self.local_steps {
            if self.global_batches < steps && !global_batch.ends_epoch && !global_batch.interrupted {
                return Ok((cost, None));
            }
            self.average(learner);
        }
        Ok((cost, Some(std::mem::take(&mut self.open))))
    }

    fn step_together<O: Optimizer>(
        &mut self,
        learner: &mut Learner<O>,
        global_batch: &GlobalBatch,
    ) -> Result<f32> {
        let (peers, own, interrupted) = (self.group.0, self.group.share(global_batch.len), Cell::new(false));
        let is_stand_in = own.is_empty();
        let sum = |values: &mut [f32]| {
            if is_stand_in {
                values.fill(0.0);
            }
            peers.sum(values);
        };
        let combine = |cost: f32, gradient: &mut [f32]| {
            let mut message = self.message.borrow_mut();
            (*gradient).clone_into(&mut message);
            message.push(cost);
            if is_stand_in {
                message.fill(0.0);
            }
            let [stops] = self.send(&mut message, [global_batch.interrupted.into()]);
            interrupted.set(stops > 0.0);
            gradient.copy_from_slice(&message[..gradient.len()]);
            message[gradient.len()]
        };
        let share = Share { before: own.start, whole: global_batch.len, sum: &sum, combine: &combine };
        // `step` keeps the threads awake to its end, which is no use across a wait for the network.
        let cost = if self.group.is_alone() {
            learner.step(global_batch.own, global_batch.rate)?
        } else {
            learner.step_with(global_batch.own, global_batch.rate, Some(share))?
        };
        let [cost_sum, rate] =
            [cost, global_batch.rate].map(|mean| f64::from(mean) * global_batch.len as f64);
        self.open = Round {
            samples: global_batch.len,
            cost: cost_sum,
            rate,
            interrupted: interrupted.get(),
            ..self.open
        };
        Ok(cost)
    }

    fn step_locally<O: Optimizer>(
        &mut self,
        learner: &mut Learner<O>,
        global_batch: &GlobalBatch,
    ) -> Result<Option<f32>> {
        if self.global_batches == 0 {
            learner.model.theta().clone_into(&mut self.start.0);
            self.start.1 = learner.seen;
        }
        let own = self.group.share(global_batch.len);
        // A sample has the same number, and so the same dropout and augmentation, as on one machine.
        learner.seen = self.start.1 + (self.open.samples + own.start) as u64;
        (self.global_batches, self.own) = (self.global_batches + 1, self.own + own.len());
        self.open.samples += global_batch.len;
        self.open.rate += f64::from(global_batch.rate) * global_batch.len as f64;
        if own.is_empty() || global_batch.interrupted {
            return Ok(None);
        }
        let cost = learner.step(global_batch.own, global_batch.rate)?;
        self.open.cost += f64::from(cost) * own.len() as f64;
        Ok(Some(cost))
    }

    /// Gives θ the mean of the ranks' moves, weighted by their samples. What no rank moved stays exactly as it is.
    fn average<O: Optimizer>(&mut self, learner: &mut Learner<O>) {
        let ((start, seen), samples) = (&self.start, self.open.samples as f64);
        let (weight, first) = ((self.own as f64 / samples) as f32, learner.model.plan().trainable().start);
        let (theta, start) = (&mut learner.model.theta_mut()[first..], &start[first..]);
        let mut message = self.message.borrow_mut();
        message.clear();
        message.extend(theta.iter().zip(start).map(|(now, then)| weight * (now - then)));
        let Round { cost, gradient_vanished, interrupted, .. } = self.open;
        let [cost, vanished, stops] =
            self.send(&mut message, [(cost / samples) as f32, gradient_vanished.into(), interrupted.into()]);
        if stops > 0.0 {
            // `mpirun` allows a second after a signal, so that rank left its steps, and the round is undone.
            theta.copy_from_slice(start);
            self.open = Round { interrupted: true, ..Round::default() };
        } else {
            theta.iter_mut().zip(start).zip(&*message).for_each(|((now, then), moved)| *now = then + moved);
            (self.open.cost, self.open.gradient_vanished) = (f64::from(cost) * samples, vanished > 0.0);
        }
        learner.seen = seen + self.open.samples as u64;
        (self.global_batches, self.own) = (0, 0);
    }

    /// Sums `message` over the ranks. A few more values go with it, which saves them a trip of their own.
    fn send<const N: usize>(&self, message: &mut Vec<f32>, more: [f32; N]) -> [f32; N] {
        message.extend(more);
        self.group.0.sum(message);
        std::array::from_fn(|index| message[message.len() - N + index])
    }
}
