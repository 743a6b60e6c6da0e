//! Places every buffer in the arena, reusing the room of those whose values are dead.

use core::ops::Range;

use super::{Job, MAX_VALUES, Step};
use crate::error::each;
use crate::{Activation, Error, Shape};

/// What a step's buffer is for.
#[derive(Clone, Copy)]
pub(crate) enum Role {
    /// The network's input. Only the first step has one.
    Input,
    Output,
    /// The cost's gradient with respect to the output.
    Gradient,
    /// What forward notes down for backward.
    Memo,
    ForwardScratch,
    BackwardScratch,
}

impl Role {
    pub const COUNT: usize = 6;

    /// The step and role of the buffer with layer `holder`'s output, where 0 is the network's input.
    pub const fn of_output(holder: usize) -> (usize, Self) {
        if holder == 0 { (0, Self::Input) } else { (holder - 1, Self::Output) }
    }
}

/// A buffer: where it is, and from when until when it is alive.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    start: usize,
    pub len: usize,
    pub born: u16,
    dies: u16,
}

impl Slot {
    const UNPLACED: usize = usize::MAX;
    pub const UNUSED: Self = Self { start: Self::UNPLACED, len: 0, born: u16::MAX, dies: 0 };

    pub const fn range(&self) -> Range<usize> {
        self.first(self.len)
    }

    /// The front of it.
    pub const fn first(&self, len: usize) -> Range<usize> {
        if self.len == 0 || len == 0 { 0..0 } else { self.start..self.start + len }
    }

    const fn use_at(&mut self, time: u16) {
        self.born = if time < self.born { time } else { self.born };
        self.dies = if time > self.dies { time } else { self.dies };
    }
}

/// The order of events: the input is written, each step runs forward, the cost is taken, each runs backward.
#[derive(Clone, Copy)]
pub(crate) struct Timeline(pub usize);

impl Timeline {
    const START: u16 = 0;
    const END: u16 = u16::MAX;

    const fn forward(self, index: usize) -> u16 {
        index as u16 + 1
    }

    const fn cost(self) -> u16 {
        self.forward(self.0)
    }

    pub const fn backward(self, index: usize) -> u16 {
        (2 * self.0 + 1 - index) as u16
    }
}

/// Returns the arena's length.
pub(super) const fn lay_out(input: Shape, steps: &mut [Step], job: Job) -> Result<usize, Error> {
    measure(input, steps, job);
    let mut end = 0;
    // The largest go first, each as low as it fits, so that the small ones fill the gaps.
    while let Some((index, role)) = largest_unplaced(steps) {
        let slot = &mut steps[index].slots[role];
        if slot.len > MAX_VALUES || end > MAX_VALUES {
            return Err(Error::TooLarge);
        }
        slot.len = slot.len.next_multiple_of(job.lanes);
        let slot = *slot;
        let start = lowest_gap(steps, slot);
        steps[index].slots[role].start = start;
        if start + slot.len > end {
            end = start + slot.len;
        }
    }
    if end > MAX_VALUES { Err(Error::TooLarge) } else { Ok(end) }
}

/// Gives each buffer its length and its life.
const fn measure(input: Shape, steps: &mut [Step], job: Job) {
    const fn slot(steps: &mut [Step], (index, role): (usize, Role)) -> &mut Slot {
        &mut steps[index].slots[role as usize]
    }
    const fn reserve(steps: &mut [Step], place: (usize, Role), len: usize, time: u16) {
        slot(steps, place).len = len;
        slot(steps, place).use_at(time);
    }
    let time = Timeline(steps.len());
    reserve(steps, (0, Role::Input), input.size().saturating_mul(job.samples), Timeline::START);
    each!(index in 0..steps.len() => {
        let Step { recipe, reads, activation, .. } = steps[index];
        let (forward, backward) = (time.forward(index), time.backward(index));
        let outputs = recipe.geometry.output.size().saturating_mul(job.samples);
        if recipe.forward.is_none() {
            continue;
        }
        reserve(steps, (index, Role::Output), outputs, forward);
        reserve(steps, (index, Role::ForwardScratch), recipe.forward_scratch.saturating_mul(job.threads), forward);
        if recipe.backward.is_some() {
            reserve(steps, (index, Role::Gradient), outputs, backward);
            reserve(steps, (index, Role::BackwardScratch), recipe.backward_scratch.saturating_mul(job.threads), backward);
            reserve(steps, (index, Role::Memo), recipe.memo.len(job.samples), forward);
            slot(steps, (index, Role::Memo)).use_at(if recipe.statistics > 0 { Timeline::END } else { backward });
            if !matches!(activation, Activation::None) {
                slot(steps, (index, Role::Output)).use_at(backward);
            }
        }
        each!(which in 0..2 => {
            let Some(holder) = reads[which] else { continue };
            let kept = recipe.backward.is_some() && recipe.weights > 0;
            slot(steps, Role::of_output(holder)).use_at(if kept { backward } else { forward });
            if recipe.backward.is_some() && holder > 0 {
                slot(steps, (holder - 1, Role::Gradient)).use_at(backward);
            }
        });
    });
    let last = steps[steps.len() - 1].holder;
    slot(steps, Role::of_output(last)).use_at(time.cost());
    if last > 0 {
        slot(steps, (last - 1, Role::Gradient)).use_at(time.cost());
    }
}

const fn largest_unplaced(steps: &[Step]) -> Option<(usize, usize)> {
    let (mut largest, mut len) = (None, 0);
    each!(index in 0..steps.len() => {
        each!(role in 0..Role::COUNT => {
            let slot = &steps[index].slots[role];
            if slot.start == Slot::UNPLACED && slot.len > len {
                (largest, len) = (Some((index, role)), slot.len);
            }
        })
    });
    largest
}

const fn lowest_gap(steps: &[Step], slot: Slot) -> usize {
    let (mut start, mut moved) = (0, true);
    while moved {
        moved = false;
        each!(index in 0..steps.len() => {
            each!(role in 0..Role::COUNT => {
                let other = &steps[index].slots[role];
                let together = other.start != Slot::UNPLACED && other.born <= slot.dies && slot.born <= other.dies;
                if together && other.start < start + slot.len && start < other.start + other.len {
                    (start, moved) = (other.start + other.len, true);
                }
            })
        });
    }
    start
}
