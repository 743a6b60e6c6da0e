//! Runs a [chain](crate::plan::Stage) of fused layers, tick by tick.
//!
//! Threads divide the rows of its output. Each runs the whole chain for its own, and so computes a few rows of the
//! earlier layers that its neighbour computes too.

use core::ops::Range;

use super::forward::{Watcher, activate};
use super::memory::{Memory, Share, cut_out};
use super::{Runner, Step};
use crate::ops::{Forward, Operand, Pass};
use crate::plan::{MAX_CHAIN, Role, Stage};
use crate::threads::Threads;
use crate::{Activation, Axis, Plan};

/// How far one step has come, in rows of its output.
#[derive(Clone, Copy, Default)]
struct Progress {
    /// The first that its line buffer holds.
    held: usize,
    done: usize,
    end: usize,
}

/// One thread's run through a chain.
struct Sweep<'r, 'a> {
    runner: &'r Runner<'a>,
    /// The chain's steps, and the index of the first.
    steps: &'a [Step],
    first: usize,
    /// Where its source is, and where its line buffers start.
    source: usize,
    lines: usize,
    progress: [Progress; MAX_CHAIN],
}

pub(crate) type RunChain = fn(&mut Runner, usize, &Stage, Option<Watcher>);

impl<Steps> Plan<Steps> {
    /// Inlined where the plan is a constant, this lets firmware that has no chains leave their code out.
    #[inline(always)]
    pub(crate) fn run_chain(&self) -> Option<RunChain> {
        self.totals
            .has_chains
            .then_some(|runner, last, stage, watcher| runner.run_chain(last, stage, watcher))
    }
}

impl Runner<'_> {
    /// Runs the chain that ends with step `last`. A `watcher` keeps it on one thread.
    #[inline(never)] // keeps the stack shallow for the steps that are in no chain
    fn run_chain(&mut self, last: usize, stage: &Stage, watcher: Option<Watcher>) {
        let work = core::mem::take(&mut self.work);
        let step = &self.steps[last];
        let output = step.slot(Role::Output).range();
        let lines = step.slot(Role::ForwardScratch).range();
        let mut source = self.output_range(step.first_of_chain(self.steps).source_buffer(0, self.steps), 1);
        if let Some(gap) = step.kernel().in_place {
            work.shift(source.clone(), output.start + gap);
            source.start = output.start + gap;
        }
        let steps = &self.steps[stage.steps()];
        let first = stage.steps().start;
        let sweep = |lines| Sweep {
            runner: self,
            steps,
            first,
            source: source.start,
            lines,
            progress: [Progress::default(); _],
        };
        let rows = 0..step.kernel().geometry.output.rows;
        if Threads::POSSIBLE && stage.threads > 1 && self.join.is_some() && watcher.is_none() {
            let row_len = step.row_len();
            let written = output.start..output.start + rows.len() * row_len;
            let ([y, own], rest) = cut_out(work, [written, lines.clone()]);
            let threads = Threads { count: stage.threads.into(), join: self.join };
            threads.share(rows, [y], own, &|rows, [y], own| {
                // Each thread's line buffers stand in for the first thread's.
                let output = (output.start + rows.start * row_len, y);
                sweep(lines.start).run(rows, &mut Share { rest, output, own: (lines.start, own) }, None);
            });
        } else {
            sweep(lines.start).run(rows, work, watcher);
        }
        self.work = work;
    }
}

impl Step {
    /// The words in a row of what its kernel writes.
    fn row_len(&self) -> usize {
        self.kernel().geometry.row_len() / if self.layer().int8 { 4 } else { 1 }
    }
}

impl Sweep<'_, '_> {
    /// Computes these `rows` of the chain's output.
    fn run(&mut self, rows: Range<usize>, memory: &mut (impl Memory + ?Sized), mut watcher: Option<Watcher>) {
        let last = self.steps.len() - 1;
        let mut clock = self.start(rows);
        while self.progress[last].done < self.progress[last].end {
            clock += stage(&self.steps[0]).band;
            for (place, step) in self.steps.iter().enumerate() {
                let Progress { done, end, .. } = self.progress[place];
                let due = stage(step).due(clock).min(end);
                if due > done {
                    self.make_room(place, due, memory);
                    self.compute(
                        place,
                        done..due,
                        memory,
                        watcher.as_mut().map(|watcher| &mut **watcher as _),
                    );
                    self.progress[place].done = due;
                }
            }
        }
    }

    /// Finds the rows of each step that these `rows` of the output need. Returns the first that is read of the source.
    fn start(&mut self, rows: Range<usize>) -> usize {
        let mut clock = usize::MAX;
        self.progress[self.steps.len() - 1] = Progress { held: 0, done: rows.start, end: rows.end };
        for (place, step) in self.steps.iter().enumerate().rev().filter(|(_, step)| step.runs()) {
            let read = step.kernel().geometry.reads(self.progress[place].done..self.progress[place].end);
            for input in 0..step.input_count() {
                let Some(from) = self.place_of(step, input) else {
                    clock = if self.is_source(step, input) { clock.min(read.start) } else { clock };
                    continue;
                };
                let Progress { done, end, .. } = self.progress[from];
                let done = if end == 0 { read.start } else { done.min(read.start) };
                self.progress[from] = Progress { held: done, done, end: end.max(read.end) };
            }
        }
        clock
    }

    /// The place in the chain of the step that gives one of `step`'s inputs.
    fn place_of(&self, step: &Step, input: usize) -> Option<usize> {
        step.source_buffer(input, self.runner.steps).checked_sub(self.first + 1)
    }

    fn is_source(&self, step: &Step, input: usize) -> bool {
        step.source_buffer(input, self.runner.steps) == self.steps[0].source_buffer(0, self.runner.steps)
    }

    /// Lets go of the rows that have been read, if a step's line buffer has no room for those up to `due`.
    fn make_room(&mut self, place: usize, due: usize, memory: &mut (impl Memory + ?Sized)) {
        let step = &self.steps[place];
        let Progress { held, done, .. } = self.progress[place];
        if place + 1 == self.steps.len() || (due - held) * step.row_len() <= stage(step).memory().len() {
            return;
        }
        let mut wanted = due;
        for (reader, &Progress { done, end, .. }) in self.steps.iter().zip(&self.progress).skip(place + 1) {
            let reads = |input| self.place_of(reader, input) == Some(place);
            if done < end && (0..reader.input_count()).any(reads) {
                wanted = wanted.min(reader.kernel().geometry.reads(done..end).start);
            }
        }
        let kept = wanted.min(done)..done;
        memory.shift(self.rows_of(place, kept.clone()), self.lines + stage(step).memory().start);
        self.progress[place].held = kept.start;
    }

    /// Where some rows of a step's output are.
    fn rows_of(&self, place: usize, rows: Range<usize>) -> Range<usize> {
        let step = &self.steps[place];
        let start = match place + 1 == self.steps.len() {
            true => step.slot(Role::Output).range().start,
            false => self.lines + stage(step).memory().start,
        };
        let held = self.progress[place].held;
        start + (rows.start - held) * step.row_len()..start + (rows.end - held) * step.row_len()
    }

    /// Where some rows of one of `step`'s inputs are.
    fn input_rows(&self, step: &Step, input: usize, rows: Range<usize>) -> Range<usize> {
        if let Some(place) = self.place_of(step, input) {
            return self.rows_of(place, rows);
        }
        let whole = self.runner.output_range(step.source_buffer(input, self.runner.steps), 1);
        if step.repeats_rows(input) {
            return whole;
        }
        let row_len = whole.len() / self.runner.shape(step.source(input)).rows;
        let start = if self.is_source(step, input) { self.source } else { whole.start };
        start + rows.start * row_len..start + rows.end * row_len
    }

    #[inline(never)] // keeps a microcontroller's stack shallow
    fn compute(
        &self,
        place: usize,
        rows: Range<usize>,
        memory: &mut (impl Memory + ?Sized),
        watcher: Option<Watcher>,
    ) {
        let step = &self.steps[place];
        let Some(kernel) = step.kernel().forward else { return };
        let read = step.kernel().geometry.reads(rows.clone());
        let node = &step.node.cropped(rows.clone());
        let pass = Pass { node, ..self.runner.lone_pass(self.first + place, 1, None) };
        let clamp = node.activation.clamp().unwrap_or(Activation::UNLIMITED);
        let y = self.rows_of(place, rows);
        let scratch = stage(&self.steps[self.steps.len() - 1]).memory();
        let scratch = self.lines + scratch.start..self.lines + scratch.start + step.kernel().forward_scratch;
        let mut operand = Operand::default();
        for input in 0..step.calls() {
            let first = self.input_rows(step, input, read.clone());
            let second = step.takes_pair().then(|| self.input_rows(step, 1, read.clone()));
            let second = second.filter(|second| *second != first).unwrap_or_default();
            let len = read.len() * self.runner.shape(step.source(input)).stride(Axis::Rows);
            operand = Operand { index: input, before: operand.before + operand.len, len, other: &[] };
            let ([x, other], [y, scratch]) = memory.lend([first, second], [y.clone(), scratch.clone()]);
            let operand = operand.beside(x, other);
            kernel(Forward { pass: Pass { x, ..pass }, operand, clamp, y, saved: &mut [], scratch });
        }
        // A cost may take over the activation of the network's last layer.
        if self.first + place + 1 != self.runner.last() {
            let (_, [y, _]) = memory.lend([0..0, 0..0], [y, 0..0]);
            activate(&pass, y.len(), y, true, watcher);
        }
    }
}

fn stage(step: &Step) -> &Stage {
    step.stage.as_ref().unwrap_or_else(|| unreachable!("each step of a chain has a stage"))
}
