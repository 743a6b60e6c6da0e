//! Chooses which layers are fused into chains.
//!
//! Going from the last step to the first, it finds the best way to run each step and all those after it. Firmware takes
//! two such passes: one for the least memory that is possible, and one for the fastest plan within that.

use super::chain::Chain;
use super::edges::Readers;
use super::{Role, Step, memory};
use crate::error::each;
use crate::kernels::{larger, smaller};
use crate::ops::estimate;
use crate::{Fusion, Job, Shape};

#[derive(Clone, Copy)]
enum Goal {
    Memory,
    /// Within so many words.
    Time(usize),
}

/// The best way to run a step and those after it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Choice {
    score: f32,
    /// The steps in the chain that it starts, or 0 if it runs by itself.
    len: u8,
    /// How often that chain's band is doubled.
    doublings: u8,
}

impl Choice {
    pub const NONE: Self = Self { score: 0.0, len: 0, doublings: 0 };
}

struct Planner {
    input: Shape,
    readers_of_input: Readers,
    job: Job,
}

/// Gives the steps that it fuses their stages, and says whether there are any.
pub(super) const fn fuse(input: Shape, readers_of_input: Readers, steps: &mut [Step], job: Job) -> bool {
    if job.training || job.samples > 1 {
        return false;
    }
    let planner = Planner { input, readers_of_input, job };
    let limit = match job.fusion {
        Fusion::Off => return false,
        Fusion::ForSpeed | Fusion::Always(_) => usize::MAX,
        Fusion::ToFit(bytes) => {
            let words = bytes / size_of::<f32>();
            if memory::measure(input, steps, job) <= words {
                return false;
            }
            planner.choose(steps, Goal::Memory);
            larger(words, steps[0].choice.score as usize)
        }
    };
    planner.choose(steps, Goal::Time(limit));
    planner.assign(steps)
}

impl Goal {
    /// They are compared as the scores are, which round.
    const fn allows(self, words: usize) -> bool {
        !matches!(self, Self::Time(limit) if words as f32 > limit as f32)
    }

    /// The score of a step or a chain that needs so many `words` and takes this `time`, and of the steps from `next`.
    const fn score(self, words: usize, time: f32, steps: &[Step], next: usize) -> f32 {
        let rest = if next < steps.len() { steps[next].choice.score } else { 0.0 };
        match self {
            Self::Memory => rest.max(words as f32),
            _ if !self.allows(words) => f32::INFINITY,
            Self::Time(_) => time + rest,
        }
    }
}

impl Planner {
    const fn choose(&self, steps: &mut [Step], goal: Goal) {
        let counts_memory = matches!(self.job.fusion, Fusion::ToFit(_));
        let counts_time = matches!(goal, Goal::Time(_));
        each!(done in 0..steps.len() => {
            let first = steps.len() - 1 - done;
            let [alone, before] = if counts_memory { memory::alive_at_step(steps, first) } else { [0; 2] };
            let time = if counts_time { self.time_alone(&steps[first]) } else { 0.0 };
            steps[first].choice = Choice { score: goal.score(alone, time, steps, first + 1), ..Choice::NONE };
            let Some(mut chain) = Chain::at(steps, first) else { continue };
            while chain.grow(steps, self.input) {
                let end = chain.steps().end;
                // Where memory is what counts, taller bands are tried for as long as they fit.
                let tries = if !chain.is_closed() { 0 } else if counts_memory && counts_time { 3 } else { 1 };
                each!(doublings in 0..tries => {
                    let band = self.band(&chain) << doublings;
                    let words = if counts_memory { self.words(&chain, band, before, steps) } else { 0 };
                    if !goal.allows(words) {
                        break;
                    }
                    let time = if counts_time { self.time(&chain, band, steps) } else { 0.0 };
                    let score = goal.score(words, time, steps, end);
                    if score < steps[first].choice.score {
                        steps[first].choice = Choice { score, len: (end - first) as u8, doublings };
                    }
                });
            }
        });
    }

    const fn assign(&self, steps: &mut [Step]) -> bool {
        let mut has_chains = false;
        let mut first = 0;
        while first < steps.len() {
            let Choice { len, doublings, .. } = steps[first].choice;
            let end = first + len as usize;
            if let (true, Some(mut chain)) = (end > first, Chain::at(steps, first)) {
                while chain.steps().end < end && chain.grow(steps, self.input) {}
                let band = self.band(&chain) << doublings;
                let threads = self.threads(&chain, steps);
                chain.assign(steps, band, threads, self.job.lanes);
                steps[end - 1].node.kernel.in_place = self.in_place(&chain, band, steps);
                has_chains = true;
            }
            first = larger(end, first + 1);
        }
        has_chains
    }

    /// The source rows in a tick, or the fewest that are tried.
    const fn band(&self, chain: &Chain) -> usize {
        match self.job.fusion {
            Fusion::Off | Fusion::ToFit(_) => 1,
            Fusion::Always(rows) => smaller(larger(rows, 1), crate::MAX_VALUES),
            Fusion::ForSpeed => {
                let all = chain.period().saturating_mul(2 * chain.output_rows() + 2);
                let mut band = chain.period();
                while band < smaller(all, crate::MAX_VALUES)
                    && chain.lines_len(2 * band) <= estimate::CACHED_LINES
                {
                    band *= 2;
                }
                band
            }
        }
    }

    const fn threads(&self, chain: &Chain, steps: &[Step]) -> usize {
        let most = smaller(smaller(self.job.threads, chain.output_rows()), u16::MAX as usize);
        if most == 1 || matches!(self.job.fusion, Fusion::Always(_)) {
            return most;
        }
        let mut work = 0.0;
        each!(index in chain.steps() => { work += estimate::of_layer(&steps[index].node, self.job.lanes) });
        estimate::threads_for(work, most)
    }

    /// Where memory is what counts, a chain's output overwrites a source that no later layer reads.
    const fn in_place(&self, chain: &Chain, band: usize, steps: &[Step]) -> Option<usize> {
        let readers = match chain.source() {
            0 => self.readers_of_input,
            buffer => steps[buffer - 1].readers,
        };
        let is_wanted = self.job.threads == 1 && !matches!(self.job.fusion, Fusion::ForSpeed);
        let source_dies = readers.last as usize <= chain.steps().end;
        if is_wanted && source_dies { Some(chain.in_place(band)) } else { None }
    }

    /// The memory that is alive while a chain runs, if so much was `before` it.
    const fn words(&self, chain: &Chain, band: usize, before: usize, steps: &[Step]) -> usize {
        let output = steps[chain.steps().end - 1].output_len(1);
        let buffers = match self.in_place(chain, band, steps) {
            Some(gap) => {
                let (index, role) = Role::of_output(chain.source());
                let source = Step::buffer_len(chain.source(), steps, self.input, 1);
                before.saturating_sub(steps[index].slot(role).kept)
                    + larger(gap.saturating_add(source), output)
            }
            None => before.saturating_add(output),
        };
        buffers.saturating_add(chain.memory_len(band).saturating_mul(self.job.threads))
    }

    const fn time_alone(&self, step: &Step) -> f32 {
        if !step.runs() {
            return 0.0;
        }
        if matches!(self.job.fusion, Fusion::Always(_)) {
            return 2.0;
        }
        let work = estimate::of_layer(&step.node, self.job.lanes);
        // An int8 layer is shared only in a chain.
        let threads = if step.layer().int8 { 1 } else { estimate::threads_for(work, self.job.threads) };
        work / threads as f32 + estimate::of_sharing(threads) + self.traffic(step, threads)
    }

    const fn time(&self, chain: &Chain, band: usize, steps: &[Step]) -> f32 {
        if matches!(self.job.fusion, Fusion::Always(_)) {
            return 1.0;
        }
        let threads = self.threads(chain, steps);
        let rows = chain.output_rows().div_ceil(threads);
        let share = rows as f32 / chain.output_rows() as f32;
        let ticks = (rows * chain.period()).div_ceil(band);
        let mut time = estimate::of_sharing(threads) + self.traffic(&steps[chain.steps().end - 1], threads);
        each!(index in chain.steps() => {
            let node = &steps[index].node;
            if steps[index].runs() {
                let own_rows = node.kernel.geometry.output.rows;
                let halo = chain.halo(index) * smaller(threads - 1, 2);
                time += estimate::of_layer(node, self.job.lanes) * (share + halo as f32 / own_rows as f32);
                time += estimate::of_band(node, self.job.lanes) * (smaller(ticks, own_rows) as f32 - 0.5);
            }
        });
        time
    }

    /// What it costs that a step's output is stored whole.
    const fn traffic(&self, step: &Step, threads: usize) -> f32 {
        let is_cached = matches!(self.job.fusion, Fusion::ForSpeed);
        if is_cached { estimate::of_spilling(step.output_len(1) / threads) } else { 0.0 }
    }
}
