//! Layers that are computed together, a band of rows at a time.
//!
//! A chain's clock counts the rows that it has taken of its *source*, the first layer's input. At each tick it takes a
//! band more, and each layer computes the rows for which it then has the input. A row of a layer is due every `period`
//! rows of the source, after a `delay` that comes of the windows before it. Only the last layer's output is stored
//! whole. Each other has a *line buffer*, which holds just the rows that are still to be read.

use core::ops::Range;

use super::{Step, edges};
use crate::error::each;
use crate::kernels::{larger, smaller};
use crate::{Axis, Shape};

/// The most layers in a chain.
pub(crate) const MAX_CHAIN: usize = 16;

/// A step's part in a chain.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stage {
    /// The indices of the chain's first step and of its last, and the threads that share it.
    first: u16,
    last: u16,
    pub threads: u16,
    period: u16,
    delay: i32,
    /// The source rows in a tick.
    pub band: usize,
    /// Where its line buffer starts and ends in a thread's memory. The last step has the kernels' scratch memory here.
    memory: [usize; 2],
}

impl Stage {
    pub const fn steps(&self) -> Range<usize> {
        self.first as usize..self.last as usize + 1
    }

    pub const fn memory(&self) -> Range<usize> {
        self.memory[0]..self.memory[1]
    }

    /// How many of its rows are due once the chain has taken so many of its source's.
    pub const fn due(&self, clock: usize) -> usize {
        clock.saturating_add_signed(-self.delay as isize) / self.period as usize
    }
}

/// When the rows of a buffer come, and how long they are wanted.
#[derive(Clone, Copy)]
struct Timing {
    period: usize,
    delay: isize,
    /// How far behind its newest row its readers may be, in source rows.
    lag: usize,
    shape: Shape,
    /// The words in a row. It is 0 for a step that computes nothing.
    row_len: usize,
}

impl Timing {
    const NONE: Self = Self { period: 1, delay: 0, lag: 0, shape: Shape::flat(0), row_len: 0 };

    /// The most rows that are wanted at once, with `band` source rows in a tick.
    const fn held_rows(&self, band: usize) -> usize {
        smaller((band + self.lag) / self.period, self.shape.rows)
    }
}

/// A chain that is being put together.
#[derive(Clone, Copy)]
pub(super) struct Chain {
    first: usize,
    len: usize,
    /// Its source's buffer.
    source: usize,
    /// That of its source, then that of each step.
    timings: [Timing; 1 + MAX_CHAIN],
    /// The number of the last layer to read any step but the newest.
    last_reader: usize,
    scratch: usize,
}

/// The words in a row of a tensor. A band must start at a word, so rows of bytes may have none.
const fn words_in_row(shape: Shape, is_int8: bool) -> Option<usize> {
    match shape.stride(Axis::Rows) {
        values if !is_int8 => Some(values),
        values if values.is_multiple_of(4) => Some(values / 4),
        _ => None,
    }
}

impl Chain {
    /// One that will start with step `first`.
    pub const fn at(steps: &[Step], first: usize) -> Option<Self> {
        let step = &steps[first];
        if !step.kernel().is_local {
            return None;
        }
        let shape = step.input();
        let Some(row_len) = words_in_row(shape, edges::reads_bytes(steps, step, 0)) else { return None };
        let mut timings = [Timing::NONE; 1 + MAX_CHAIN];
        timings[0] = Timing { shape, row_len, ..Timing::NONE };
        Some(Self {
            first,
            len: 0,
            source: step.source_buffer(0, steps),
            timings,
            last_reader: 0,
            scratch: 0,
        })
    }

    pub const fn steps(&self) -> Range<usize> {
        self.first..self.first + self.len
    }

    pub const fn source(&self) -> usize {
        self.source
    }

    /// Takes in the next step that computes anything, and says whether it could. If not, the chain is spoilt.
    pub const fn grow(&mut self, steps: &[Step], input: Shape) -> bool {
        if self.len > 0 {
            let newest = &steps[self.first + self.len - 1];
            if newest.kernel().dequantise.is_some() {
                return false;
            }
            self.last_reader = larger(self.last_reader, newest.readers.last as usize);
        }
        each!(index in self.first + self.len..smaller(steps.len(), self.first + MAX_CHAIN) => {
            self.len += 1;
            if steps[index].runs() {
                return self.time(steps, &steps[index], input);
            }
        });
        false
    }

    /// Works out when the newest step's rows are due, and how long it keeps those of its inputs.
    const fn time(&mut self, steps: &[Step], step: &Step, network_input: Shape) -> bool {
        let g = &step.kernel().geometry;
        let Some(row_len) = words_in_row(g.output, step.layer().int8) else { return false };
        if !step.kernel().is_local || step.node.activation.is_softmax() || g.output.rows == 0 {
            return false;
        }
        let mut period: usize = 0;
        let mut delay = isize::MIN;
        each!(input in 0..step.input_count() => {
            let shape = step.input_shape(input, steps, network_input);
            let is_whole = step.repeats_rows(input);
            if !is_whole && words_in_row(shape, edges::reads_bytes(steps, step, input)).is_none() {
                return false;
            }
            let Some(place) = self.place_of(step.source_buffer(input, steps)) else { continue };
            let from = self.timings[place];
            if is_whole || !shape.equals(from.shape) || (period != 0 && period != from.period) {
                return false;
            }
            period = from.period;
            delay = if from.delay > delay { from.delay } else { delay };
        });
        // The bounds keep every clock within 32 bits.
        if period == 0 || period.saturating_mul(larger(g.row_step(), g.rows_read(1))) > u16::MAX as usize {
            return false;
        }
        let top = g.padding[0][0];
        let ahead = g.rows_read(1) as isize - (top + g.row_step()) as isize;
        let delay = delay + period as isize * ahead;
        let own_period = period * g.row_step();
        self.timings[self.len] =
            Timing { period: own_period, delay, lag: own_period - 1, shape: g.output, row_len };
        each!(input in 0..step.input_count() => {
            if let Some(place) = self.place_of(step.source_buffer(input, steps)) {
                let from = &mut self.timings[place];
                let lag = (own_period - 1 + top * period).saturating_add_signed(delay - from.delay);
                from.lag = larger(from.lag, lag);
            }
        });
        self.scratch = larger(self.scratch, step.kernel().forward_scratch);
        true
    }

    /// Where a buffer is among the timings. Those that are not there are whole before the chain starts.
    const fn place_of(&self, buffer: usize) -> Option<usize> {
        if buffer == self.source {
            Some(0)
        } else if buffer > self.first {
            Some(buffer - self.first)
        } else {
            None
        }
    }

    /// Whether it can end with its newest step, because no later layer reads the others.
    pub const fn is_closed(&self) -> bool {
        self.last_reader <= self.first + self.len
    }

    const fn last(&self) -> &Timing {
        &self.timings[self.len]
    }

    /// The source rows for each row of its output.
    pub const fn period(&self) -> usize {
        self.last().period
    }

    pub const fn output_rows(&self) -> usize {
        self.last().shape.rows
    }

    /// The rows of step `index` that are computed on each side of some of the chain's output, for its windows.
    pub const fn halo(&self, index: usize) -> usize {
        let timing = &self.timings[index - self.first + 1];
        0_usize.saturating_add_signed(self.last().delay - timing.delay).div_ceil(timing.period)
    }

    /// The words that its line buffers take.
    pub const fn lines_len(&self, band: usize) -> usize {
        let mut len: usize = 0;
        each!(place in 1..self.len => {
            len = len.saturating_add(self.timings[place].held_rows(band) * self.timings[place].row_len);
        });
        len
    }

    /// The same with its kernels' scratch memory.
    pub const fn memory_len(&self, band: usize) -> usize {
        self.lines_len(band).saturating_add(self.scratch)
    }

    /// How many words before its source the output may start in the same buffer, and never catch up with what
    /// is still to be read.
    pub const fn in_place(&self, band: usize) -> usize {
        let source = &self.timings[0];
        let output = self.last();
        let kept = band + source.lag;
        // The gap changes evenly, but for where the first source row is let go, and where the last row is due.
        let end = (output.shape.rows * output.period).saturating_add_signed(output.delay);
        let mut gap = 0;
        each!(which in 0..2 => {
            let clock = [kept, end][which];
            let written = smaller(clock.saturating_add_signed(-output.delay).div_ceil(output.period), output.shape.rows);
            gap = larger(gap, (written * output.row_len).saturating_sub(clock.saturating_sub(kept).saturating_mul(source.row_len)));
        });
        gap
    }

    /// Gives each of its steps its stage.
    pub const fn assign(&self, steps: &mut [Step], band: usize, threads: usize, lanes: usize) {
        let mut start: usize = 0;
        each!(index in self.steps() => {
            let place = index - self.first + 1;
            let timing = &self.timings[place];
            let len = if place < self.len { timing.held_rows(band) * timing.row_len } else { self.scratch };
            let end = start.saturating_add(len.next_multiple_of(lanes));
            steps[index].node.kernel.in_place = None;
            steps[index].stage = Some(Stage {
                first: self.first as u16,
                last: (self.first + self.len - 1) as u16,
                threads: threads as u16,
                period: timing.period as u16,
                delay: timing.delay as i32,
                band,
                memory: [start, end],
            });
            start = end;
        });
    }
}
