//! Running a plan: its weights and its memory, and the samples that are loaded into that.

mod backward;
mod batch;
mod bundles;
mod chain;
mod feed;
mod forward;
mod memory;
mod packed;
mod traced;
mod unknown;

use core::ops::Range;

pub use batch::{Batch, Lesson, Observer};
pub(crate) use chain::RunChain;
pub use feed::Feed;
pub use packed::Packed;
pub use traced::Traced;
pub use unknown::{Exemplars, Features};

use crate::ops::{Pass, estimate};
use crate::peers::Peers;
use crate::plan::{Role, Totals};
use crate::threads::Threads;
use crate::{Error, Job, Join, Plan, Sample, Scaling, Shape, Step, Sum, Tensor, View};

/// A plan, its weights and the memory to run it in. It allocates nothing.
pub struct Runner<'a> {
    totals: &'a Totals,
    steps: &'a [Step],
    lanes: usize,
    theta: Theta<'a>,
    packed: &'a [f32],
    work: &'a mut [f32],
    scaling: Scaling<'a>,
    join: Option<Join>,
    peers: Peers<'a>,
    run_chain: Option<RunChain>,
}

/// θ as its frozen part and the rest, which need not be in the same memory.
#[derive(Clone, Copy)]
struct Theta<'a>([&'a [f32]; 2]);

impl<'a> Theta<'a> {
    fn whole(theta: &'a [f32]) -> Self {
        Self([&[], theta])
    }

    fn check<Steps>(self, plan: &Plan<Steps>) -> Result<Self, Error> {
        Error::check_length("θ", plan.parameters(), self.0[0].len() + self.0[1].len()).map(|()| self)
    }

    /// `range` does not cross from one part to the other.
    fn get(self, range: Range<usize>) -> &'a [f32] {
        let [frozen, rest] = self.0;
        frozen
            .get(range.clone())
            .unwrap_or_else(|| &rest[range.start - frozen.len()..range.end - frozen.len()])
    }
}

/// Where a buffer's vectors stop straddling cache lines. `lanes` is a power of two.
fn alignment(values: &[f32], lanes: usize) -> usize {
    ((values.as_ptr().addr().wrapping_neg() / size_of::<f32>()) & (lanes - 1)).min(values.len())
}

fn at_least(buffer: &'static str, expected: usize, values: &[f32]) -> Result<(), Error> {
    Error::check_length(buffer, expected, values.len().min(expected))
}

impl<Steps: AsRef<[Step]>> Plan<Steps> {
    /// Where in `arena` the plan's buffers are counted from.
    pub(crate) fn start_of_work(&self, arena: &[f32]) -> Result<usize, Error> {
        at_least("the arena", self.work_len(), arena)?;
        Ok(alignment(arena, crate::lanes(self.job().lanes)))
    }
}

impl<'a> Runner<'a> {
    /// `arena` needs [`Plan::arena_len`] values, of any content.
    #[inline(always)] // see `Plan::run_chain`
    pub fn new(
        plan: &'a Plan<impl AsRef<[Step]>>,
        theta: &'a [f32],
        arena: &'a mut [f32],
    ) -> Result<Self, Error> {
        Self::within(plan, [&[], theta], arena, plan.run_chain())
    }

    /// A runner whose frozen layers' weights stay where they are, such as in flash. They are the start of
    /// `body`, which may be the whole θ of the model that they come from. `head` is the rest of θ.
    #[inline(always)] // as above
    pub fn with_head(
        plan: &'a Plan<impl AsRef<[Step]>>,
        body: &'a [f32],
        head: &'a [f32],
        arena: &'a mut [f32],
    ) -> Result<Self, Error> {
        at_least("the frozen part of θ", plan.trainable().start, body)?;
        Self::within(plan, [&body[..plan.trainable().start], head], arena, plan.run_chain())
    }

    /// One of several runners that share what [`Plan::pack`] made. `work` needs [`Plan::work_len`] values.
    pub fn sharing(
        plan: &'a Plan<impl AsRef<[Step]>>,
        theta: &'a [f32],
        packed: &'a Packed<impl AsRef<[f32]>>,
        work: &'a mut [f32],
    ) -> Result<Self, Error> {
        Self::assemble(
            plan,
            Theta::whole(theta).check(plan)?,
            packed.kernels_of(plan)?,
            work,
            plan.run_chain(),
        )
    }

    /// `theta` is the frozen part and the rest.
    pub(crate) fn within(
        plan: &'a Plan<impl AsRef<[Step]>>,
        theta: [&'a [f32]; 2],
        arena: &'a mut [f32],
        run_chain: Option<RunChain>,
    ) -> Result<Self, Error> {
        let theta = Theta(theta);
        at_least("the arena", plan.arena_len(), arena)?;
        let (work, packed) = arena.split_at_mut(plan.work_len());
        let start = plan.pack_into(theta, packed)?;
        Self::assemble(plan, theta, &packed[start..], work, run_chain)
    }

    fn assemble(
        plan: &'a Plan<impl AsRef<[Step]>>,
        theta: Theta<'a>,
        packed: &'a [f32],
        work: &'a mut [f32],
        run_chain: Option<RunChain>,
    ) -> Result<Self, Error> {
        let lanes = crate::lanes(plan.job().lanes);
        let start = plan.start_of_work(work)?;
        let work = &mut work[start..];
        Ok(Self {
            totals: &plan.totals,
            steps: plan.steps(),
            lanes,
            theta,
            packed,
            work,
            scaling: Scaling::NONE,
            join: None,
            peers: Peers::new(None),
            run_chain,
        })
    }

    /// Applies `scaling` to every sample that it loads. An int8 network has it built in for whole numbers.
    pub fn scaling(self, scaling: Scaling<'a>) -> Self {
        Self { scaling, ..self }
    }

    /// Lets the [`Job::threads`](crate::Job) of its plan share each float layer and each [chain](crate::Fusion) that
    /// is large enough: forward by rows of the feature maps, backward by feature map and by sample.
    pub fn joining(self, join: Join) -> Self {
        Self { join: Some(join), ..self }
    }

    /// Makes its samples a share of a batch whose rest is on other machines. While it learns, batch
    /// normalisation calls `sum` for its statistics and their gradients, so all must run the same passes.
    /// The gradient that it gives is still its own share's.
    pub fn summing(self, sum: Option<Sum<'a>>) -> Self {
        Self { peers: Peers::new(sum), ..self }
    }

    /// The last layer's outputs for one sample.
    pub fn predict<'s>(&mut self, sample: impl Into<Sample<'s>>) -> Result<&[f32], Error> {
        Ok(self.load([sample.into()])?.predict())
    }

    /// The same from a tensor, whose shape is checked, into another, which outlives the runner's next call.
    pub fn predict_into<T, const IN: usize, const OUT: usize>(
        &mut self,
        sample: &Tensor<IN, T>,
        outputs: &mut Tensor<OUT>,
    ) -> Result<(), Error>
    where
        for<'s> &'s [T]: Into<Sample<'s>>,
    {
        let Totals { input, output, .. } = *self.totals;
        if sample.shape() != input {
            return Err(Error::SampleShape { expected: input, found: sample.shape() });
        }
        outputs.copy_from(View::new(output, self.predict(sample.values())?)?)
    }

    /// Takes in as many samples as the plan has room for, or fewer.
    pub fn load<'s>(
        &mut self,
        samples: impl IntoIterator<Item = Sample<'s>>,
    ) -> Result<Batch<'_, 'a>, Error> {
        let most = self.totals.job.samples;
        let mut count = 0;
        for sample in samples {
            if count < most {
                self.load_one(sample, count)?;
            }
            count += 1;
        }
        if count == 0 || count > most {
            return Err(Error::Samples { most, found: count });
        }
        Ok(self.loaded(count))
    }

    fn loaded(&mut self, samples: usize) -> Batch<'_, 'a> {
        if !samples.is_multiple_of(self.steps[0].kernel().bundle()) {
            self.interleave_waiting(samples);
        }
        Batch { runner: self, samples }
    }

    fn load_one(&mut self, sample: Sample, index: usize) -> Result<(), Error> {
        Error::check_length("the sample", self.totals.input.size(), sample.size())?;
        let bundle = self.steps[0].kernel().bundle();
        self.write_input(sample, index, if bundle > 1 { index % bundle } else { index })?;
        if bundle > 1 && (index + 1).is_multiple_of(bundle) {
            self.interleave_waiting(index + 1);
        }
        Ok(())
    }

    /// Scales `values`, which are sample `index` or a row of it, and writes them after `place` others of their length.
    #[inline(never)] // keeps the caller's stack frame small
    fn write_input(&mut self, values: Sample, index: usize, place: usize) -> Result<(), Error> {
        self.scaling.check(self.totals.input.channels)?;
        let first = self.lone_pass(0, 1, None);
        let is_bundled = self.steps[0].kernel().bundle() > 1;
        let inputs = if is_bundled { self.waiting() } else { self.output_range(0, index + 1) };
        (self.totals.load)(&first, self.scaling, values, &mut self.work[inputs], place);
        Ok(())
    }

    /// Where layer `buffer` keeps its output, with 0 for the network's input.
    fn output_range(&self, buffer: usize, samples: usize) -> Range<usize> {
        let (index, role) = Role::of_output(buffer);
        self.steps[index].slot(role).first(Step::buffer_len(buffer, self.steps, self.totals.input, samples))
    }

    /// The shape that layer `number` gives, with 0 for the network's input.
    fn shape(&self, number: usize) -> Shape {
        number.checked_sub(1).map_or(self.totals.input, |index| self.steps[index].output())
    }

    /// Where its gradient is. Empty if it needs none.
    fn gradient_range(&self, buffer: usize, samples: usize) -> Range<usize> {
        let len = self.output_range(buffer, samples).len();
        buffer.checked_sub(1).map_or(0..0, |index| self.steps[index].slot(Role::Gradient).first(len))
    }

    /// What its activation reads, which comes after any unbundling.
    fn activation_pass(&self, index: usize, samples: usize) -> Pass<'a> {
        let pass = self.pass(index, samples, None);
        if pass.node.kernel.unbundles() { Pass { samples, idle: 0, ..pass } } else { pass }
    }

    /// The layer that holds the network's output.
    fn last(&self) -> usize {
        self.steps.last().map_or(0, |step| step.buffer)
    }

    /// What step `index`'s kernels read, but for their input.
    fn pass(&self, index: usize, samples: usize, seed: Option<u64>) -> Pass<'a> {
        let mut pass = self.lone_pass(index, samples, seed);
        if Threads::POSSIBLE && self.join.is_some() && self.totals.job.threads > 1 {
            let Job { training, threads, .. } = self.totals.job;
            let count = match training {
                true => estimate::threads_to_train(pass.node, samples, self.lanes, threads),
                false => estimate::threads_for(
                    estimate::of_layer(pass.node, self.lanes) * pass.samples as f32,
                    threads,
                ),
            };
            pass.threads = Threads { count, join: self.join };
        }
        pass
    }

    /// The same for one thread.
    #[inline(always)]
    fn lone_pass(&self, index: usize, samples: usize, seed: Option<u64>) -> Pass<'a> {
        let step = &self.steps[index];
        let &Self { lanes, theta, peers, .. } = self;
        let threads = Threads { count: 1, join: None };
        let learned = theta.get(step.learned());
        let statistics = theta.get(step.statistics());
        let epilogue = step.node.epilogue;
        let slopes = if epilogue.has_prelu() {
            theta.get(self.steps[index + epilogue.layers()].learned())
        } else {
            &[]
        };
        let packed = if step.kernel().pack.is_some() {
            &self.packed[step.packed..][..step.kernel().packed]
        } else {
            learned
        };
        let bundles = samples.div_ceil(step.kernel().bundle());
        let idle = (bundles * step.kernel().bundle() - samples) as u8;
        Pass {
            node: &step.node,
            samples: bundles,
            idle,
            lanes,
            threads,
            peers,
            seed,
            learned,
            statistics,
            slopes,
            packed,
            x: &[],
        }
    }
}

/// Buffers that are alive together.
fn buffers<const N: usize>(work: &mut [f32], ranges: [Range<usize>; N]) -> [&mut [f32]; N] {
    work.get_disjoint_mut(ranges).unwrap_or_else(|_| unreachable!("the plan keeps live buffers apart"))
}
