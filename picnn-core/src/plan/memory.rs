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

/// Returns the arena's length. Neither order is always the better, so both are tried.
pub(super) const fn lay_out(input: Shape, steps: &mut [Step], job: Job) -> Result<usize, Error> {
    measure(input, steps, job);
    let mut total: usize = 0;
    each!(number in 0..steps.len() * Role::COUNT => {
        let slot = &mut steps[number / Role::COUNT].slots[number % Role::COUNT];
        if slot.len > MAX_VALUES {
            return Err(Error::TooLarge);
        }
        slot.len = slot.len.next_multiple_of(job.lanes);
    });
    each!(time in 0..Timeline(steps.len()).backward(0) + 1 => {
        let alive = alive_at(steps, time);
        total = if alive > total { alive } else { total };
    });
    if total > MAX_VALUES {
        return Err(Error::TooLarge);
    }
    let from_both_ends = place(steps, Some(total));
    let end = match from_both_ends == total {
        true => total,
        false if from_both_ends < place(steps, None) => place(steps, Some(total)),
        false => place(steps, None),
    };
    if end > MAX_VALUES { Err(Error::TooLarge) } else { Ok(end) }
}

/// Places every buffer, and returns where the highest ends.
///
/// Given the `least` that could do, it takes them in order and puts each at the bottom of that or at the
/// top, which is perfect for a chain of layers. Otherwise the largest go first, each as low as it fits.
const fn place(steps: &mut [Step], least: Option<usize>) -> usize {
    each!(number in 0..steps.len() * Role::COUNT => { steps[number / Role::COUNT].slots[number % Role::COUNT].start = Slot::UNPLACED });
    let mut end = 0;
    while end <= MAX_VALUES
        && let Some(number) = next_unplaced(steps, least.is_some())
    {
        let slot = *nth(steps, number);
        let mut start = lowest_gap(steps, slot, 0);
        if let Some(least) = least
            && start > 0
            && lowest_gap(steps, slot, least - slot.len) == least - slot.len
        {
            start = least - slot.len;
        }
        steps[number / Role::COUNT].slots[number % Role::COUNT].start = start;
        end = if start + slot.len > end { start + slot.len } else { end };
    }
    end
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
    // Samples wait in the room of one more bundle until there are enough to weave.
    let waiting = if steps[0].recipe.bundle() > 1 { job.lanes } else { 0 };
    reserve(
        steps,
        (0, Role::Input),
        steps[0].input_len(input, job.samples.saturating_add(waiting)),
        Timeline::START,
    );
    each!(index in 0..steps.len() => {
        let Step { recipe, reads, activation, .. } = steps[index];
        let (forward, backward) = (time.forward(index), time.backward(index));
        let outputs = steps[index].output_len(job.samples);
        if recipe.forward.is_none() {
            continue;
        }
        let overwriting = match recipe.lead {
            Some(lead) => lead.saturating_add(recipe.geometry.input.size().div_ceil(4)),
            None => 0,
        };
        reserve(steps, (index, Role::Output), if overwriting > outputs { overwriting } else { outputs }, forward);
        // The last bundles, and their gradients, are at the front of the scratch memory.
        let woven = if recipe.unbundles() { recipe.computed_len(job.samples) } else { 0 };
        reserve(steps, (index, Role::ForwardScratch), recipe.forward_scratch.saturating_mul(job.threads).saturating_add(woven), forward);
        if recipe.backward.is_some() {
            reserve(steps, (index, Role::Gradient), outputs, backward);
            reserve(steps, (index, Role::BackwardScratch), recipe.backward_scratch.saturating_mul(job.threads).saturating_add(woven), backward);
            reserve(steps, (index, Role::Memo), recipe.memo.len(job.samples.div_ceil(recipe.bundle())), forward);
            slot(steps, (index, Role::Memo)).use_at(if recipe.statistics > 0 { Timeline::END } else { backward });
            if !matches!(activation, Activation::None) {
                slot(steps, (index, Role::Output)).use_at(backward);
            }
        }
        each!(which in 0..2 => {
            let Some(holder) = reads[which] else { continue };
            let kept = recipe.backward.is_some() && recipe.weights > 0;
            // An input that is overwritten is moved out of its buffer before the step begins.
            slot(steps, Role::of_output(holder)).use_at(if kept { backward } else { forward - recipe.lead.is_some() as u16 });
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

/// Buffers are numbered through the steps.
const fn nth(steps: &[Step], number: usize) -> &Slot {
    &steps[number / Role::COUNT].slots[number % Role::COUNT]
}

const fn alive_at(steps: &[Step], time: u16) -> usize {
    let mut total: usize = 0;
    each!(number in 0..steps.len() * Role::COUNT => {
        let slot = nth(steps, number);
        if slot.born <= time && time <= slot.dies {
            total = total.saturating_add(slot.len);
        }
    });
    total
}

/// The first that is unplaced, or else the largest.
const fn next_unplaced(steps: &[Step], first: bool) -> Option<usize> {
    let (mut chosen, mut len) = (None, 0);
    each!(number in 0..steps.len() * Role::COUNT => {
        let slot = nth(steps, number);
        if slot.start == Slot::UNPLACED && slot.len > len && !(first && len > 0) {
            (chosen, len) = (Some(number), slot.len);
        }
    });
    chosen
}

/// The lowest place from `start` where `slot` meets no placed buffer that is alive with it.
const fn lowest_gap(steps: &[Step], slot: Slot, mut start: usize) -> usize {
    let mut moved = true;
    while moved {
        moved = false;
        each!(number in 0..steps.len() * Role::COUNT => {
            let other = nth(steps, number);
            let together = other.start != Slot::UNPLACED && other.born <= slot.dies && slot.born <= other.dies;
            if together && other.start < start + slot.len && start < other.start + other.len {
                (start, moved) = (other.start + other.len, true);
            }
        });
    }
    start
}
