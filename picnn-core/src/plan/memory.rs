//! Places every buffer in the arena, reusing the room of those whose values are dead.

use core::ops::Range;

use super::Step;
use crate::error::each;
use crate::kernels::{larger, smaller};
use crate::{Error, Job, MAX_VALUES, Shape};

/// What a step's buffer is for.
#[derive(Clone, Copy)]
pub(crate) enum Role {
    /// The network's input. Only the first step has one.
    Input,
    Output,
    /// The cost's gradient with respect to the output.
    Gradient,
    /// What forward saves for backward.
    Saved,
    ForwardScratch,
    BackwardScratch,
}

impl Role {
    pub const COUNT: usize = 6;

    /// The step and role of the buffer with layer `buffer`'s output, where 0 is the network's input.
    pub const fn of_output(buffer: usize) -> (usize, Self) {
        if buffer == 0 { (0, Self::Input) } else { (buffer - 1, Self::Output) }
    }
}

/// A buffer: where it is, and from when until when it is alive.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    start: usize,
    pub len: usize,
    /// Its length once it is written. An output that overwrites its input needs room for that only until then.
    pub kept: usize,
    pub born: u16,
    dies: u16,
}

impl Slot {
    const UNPLACED: usize = usize::MAX;
    pub const UNUSED: Self = Self { start: Self::UNPLACED, len: 0, kept: 0, born: u16::MAX, dies: 0 };

    pub const fn range(&self) -> Range<usize> {
        self.first(self.len)
    }

    /// The front of it.
    pub const fn first(&self, len: usize) -> Range<usize> {
        if self.len == 0 || len == 0 { 0..0 } else { self.start..self.start + len }
    }

    /// The most room that it takes between two times.
    const fn len_between(&self, from: u16, until: u16) -> usize {
        if self.born > until || self.dies < from {
            0
        } else if self.born >= from {
            self.len
        } else {
            self.kept
        }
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
    let least = measure(input, steps, job);
    if least > MAX_VALUES {
        return Err(Error::TooLarge);
    }
    let in_order = place_in_order(steps, least);
    let end = if in_order == least {
        least
    } else {
        match place_largest_first(steps) {
            end if end <= in_order => end,
            _ => place_in_order(steps, least),
        }
    };
    if end > MAX_VALUES { Err(Error::TooLarge) } else { Ok(end) }
}

/// Puts each buffer at the bottom of the `least` that could do or at its top, which is perfect for a chain of
/// layers. Returns where the highest ends.
const fn place_in_order(steps: &mut [Step], least: usize) -> usize {
    unplace(steps);
    let mut end = 0;
    each!(number in 0..steps.len() * Role::COUNT => {
        let slot = *nth(steps, number);
        if slot.len == 0 || end > MAX_VALUES {
            continue;
        }
        let top = least - slot.len;
        let start = match lowest_gap(steps, slot, 0) {
            1.. if lowest_gap(steps, slot, top) == top => top,
            start => start,
        };
        nth_mut(steps, number).start = start;
        end = larger(end, start + slot.len);
    });
    end
}

/// Puts each buffer as low as it fits, the largest first. Returns where the highest ends.
const fn place_largest_first(steps: &mut [Step]) -> usize {
    unplace(steps);
    let mut end = 0;
    while let len @ 1.. = largest_unplaced(steps) {
        each!(number in 0..steps.len() * Role::COUNT => {
            let slot = *nth(steps, number);
            if slot.len == len {
                nth_mut(steps, number).start = lowest_gap(steps, slot, 0);
                end = larger(end, nth(steps, number).start + len);
            }
            if end > MAX_VALUES {
                return end;
            }
        });
    }
    end
}

/// Gives each buffer its length and its life. Returns the most words that are alive at once.
pub(super) const fn measure(input: Shape, steps: &mut [Step], job: Job) -> usize {
    each!(number in 0..steps.len() * Role::COUNT => { *nth_mut(steps, number) = Slot::UNUSED });
    reserve_all(input, steps, job);
    each!(number in 0..steps.len() * Role::COUNT => {
        let slot = nth_mut(steps, number);
        slot.len = smaller(slot.len, MAX_VALUES + 1).next_multiple_of(job.lanes);
        slot.kept = smaller(slot.kept, slot.len).next_multiple_of(job.lanes);
    });
    find_oldest(steps);
    let timeline = Timeline(steps.len());
    let mut most = 0;
    each!(time in 0..if job.training { timeline.backward(0) } else { timeline.cost() } + 1 => {
        most = larger(most, alive_at(steps, time));
    });
    most
}

/// The words that are alive while step `index` runs forward, and those of them that earlier steps gave.
pub(super) const fn alive_at_step(steps: &[Step], index: usize) -> [usize; 2] {
    let step = &steps[index];
    let all = alive_at(steps, Timeline(steps.len()).forward(index));
    let own = step.slot(Role::Output).len + step.slot(Role::ForwardScratch).len;
    let overwritten = match step.kernel().in_place {
        Some(_) => {
            let (index, role) = Role::of_output(step.source_buffer(0, steps));
            steps[index].slot(role).kept
        }
        None => 0,
    };
    [all, all.saturating_sub(own).saturating_add(overwritten)]
}

const fn reserve_all(input: Shape, steps: &mut [Step], job: Job) {
    const fn slot(steps: &mut [Step], (index, role): (usize, Role)) -> &mut Slot {
        &mut steps[index].slots[role as usize]
    }
    const fn reserve(steps: &mut [Step], place: (usize, Role), len: usize, time: u16) {
        slot(steps, place).len = len;
        slot(steps, place).kept = len;
        slot(steps, place).use_at(time);
    }
    let time = Timeline(steps.len());
    // Samples wait in the room of one more bundle until there are enough to interleave.
    let waiting = if steps[0].kernel().bundle() > 1 { job.lanes } else { 0 };
    reserve(
        steps,
        (0, Role::Input),
        steps[0].input_len(input, job.samples.saturating_add(waiting)),
        Timeline::START,
    );
    each!(index in 0..steps.len() => {
        let step = steps[index];
        let kernel = step.kernel();
        // A chain runs all at once, in the place of its last step.
        let last = if let Some(stage) = &step.stage { stage.steps().end - 1 } else { index };
        let forward = time.forward(last);
        let backward = time.backward(index);
        if !step.runs() {
            continue;
        }
        let source = step.first_of_chain(steps).source_buffer(0, steps);
        // The last bundles, and their gradients, are at the front of the scratch memory.
        let interleaved = if kernel.unbundles() { kernel.computed_len(job.samples) } else { 0 };
        if index == last {
            let overwriting = match kernel.in_place {
                Some(gap) => gap.saturating_add(Step::buffer_len(source, steps, input, 1)),
                None => 0,
            };
            reserve(steps, (index, Role::Output), larger(overwriting, step.activated_len(job.samples)), forward);
            slot(steps, (index, Role::Output)).kept = step.activated_len(job.samples);
            let scratch = match &step.stage {
                Some(stage) => stage.memory().end.saturating_mul(stage.threads as usize),
                None => kernel.forward_scratch.saturating_mul(job.threads).saturating_add(interleaved),
            };
            reserve(steps, (index, Role::ForwardScratch), scratch, forward);
        }
        if step.learns() {
            reserve(steps, (index, Role::Gradient), step.output_len(job.samples), backward);
            let scratch = kernel.backward_scratch.saturating_mul(job.threads).saturating_add(interleaved);
            reserve(steps, (index, Role::BackwardScratch), scratch, backward);
            reserve(steps, (index, Role::Saved), kernel.saved.len(job.samples.div_ceil(kernel.bundle())), forward);
            slot(steps, (index, Role::Saved)).use_at(if kernel.statistics > 0 { Timeline::END } else { backward });
            if kernel.activate_backward.is_some() {
                slot(steps, (index, Role::Output)).use_at(backward);
            }
        }
        each!(input in 0..step.input_count() => {
            let buffer = step.source_buffer(input, steps);
            // An input that is overwritten is moved out of its buffer before the step begins.
            let is_moved = buffer == source && steps[last].kernel().in_place.is_some();
            let last_read = if step.keeps_inputs() { backward } else { forward - is_moved as u16 };
            slot(steps, Role::of_output(buffer)).use_at(last_read);
            if step.learns() && buffer > 0 {
                slot(steps, (buffer - 1, Role::Gradient)).use_at(backward);
            }
        });
    });
    let last = steps[steps.len() - 1].buffer;
    slot(steps, Role::of_output(last)).use_at(time.cost());
    if last > 0 {
        slot(steps, (last - 1, Role::Gradient)).use_at(time.cost());
    }
}

/// Buffers are numbered through the steps.
const fn nth(steps: &[Step], number: usize) -> &Slot {
    &steps[number / Role::COUNT].slots[number % Role::COUNT]
}

const fn nth_mut(steps: &mut [Step], number: usize) -> &mut Slot {
    &mut steps[number / Role::COUNT].slots[number % Role::COUNT]
}

const fn unplace(steps: &mut [Step]) {
    each!(number in 0..steps.len() * Role::COUNT => { nth_mut(steps, number).start = Slot::UNPLACED });
}

/// Notes for each step how far back its neighbours in time go, so that a long network is planned quickly.
const fn find_oldest(steps: &mut [Step]) {
    let mut number = 0;
    each!(index in 0..steps.len() => {
        let time = Timeline(steps.len()).forward(index);
        while number < index * Role::COUNT && (nth(steps, number).len == 0 || nth(steps, number).dies < time) {
            number += 1;
        }
        steps[index].oldest = (number / Role::COUNT) as u16;
    });
}

/// The steps that may have a buffer alive between two times.
const fn neighbours(steps: &[Step], [from, until]: [u16; 2]) -> Range<usize> {
    const fn running(steps: &[Step], time: u16) -> usize {
        if time as usize > steps.len() { steps.len() - 1 } else { time.saturating_sub(1) as usize }
    }
    steps[running(steps, from)].oldest as usize..running(steps, until) + 1
}

const fn alive_at(steps: &[Step], time: u16) -> usize {
    let mut total: usize = 0;
    each!(index in neighbours(steps, [time, time]) => {
        each!(role in 0..Role::COUNT => {
            total = total.saturating_add(steps[index].slots[role].len_between(time, time));
        });
    });
    total
}

const fn largest_unplaced(steps: &[Step]) -> usize {
    let mut len = 0;
    each!(number in 0..steps.len() * Role::COUNT => {
        if nth(steps, number).start == Slot::UNPLACED {
            len = larger(len, nth(steps, number).len);
        }
    });
    len
}

/// The lowest place from `start` where `slot` meets no placed buffer that is alive with it.
///
/// Buffers that adjoin in the arena mostly belong to steps that are near each other. So the search goes outwards
/// from the last step that was in the way, and ends once it has seen every step since.
const fn lowest_gap(steps: &[Step], slot: Slot, mut start: usize) -> usize {
    let near = neighbours(steps, [slot.born, slot.dies]);
    let count = near.end - near.start;
    let mut centre = 0;
    let mut seen = 0;
    while seen < count {
        let around = centre + if seen % 2 == 0 { seen / 2 } else { count - 1 - seen / 2 };
        let index = if around < count { around } else { around - count };
        seen += 1;
        each!(role in 0..Role::COUNT => {
            let other = &steps[near.start + index].slots[role];
            if other.start == Slot::UNPLACED {
                continue;
            }
            let theirs = other.len_between(slot.born, slot.dies);
            if theirs > 0 && other.start < start + slot.len_between(other.born, other.dies) && start < other.start + theirs {
                start = other.start + theirs;
                centre = index;
                seen = 0;
            }
        });
    }
    start
}
