//! Planning: everything about a network that can be worked out before it runs, even at compile time.

mod absorb;
mod bundles;
mod chain;
mod edges;
mod fold;
mod fusion;
mod memory;
mod resolve;
mod step;

use core::ops::Range;

pub(crate) use chain::{MAX_CHAIN, Stage};
pub(crate) use memory::{Role, Slot, Timeline};
pub use step::Step;

use crate::error::{each, tri};
use crate::ops::Pass;
use crate::{Error, Job, Kind, Layer, Sample, Scaling, Shape, View};

/// A network's shapes, its offsets into θ, its kernels and the exact memory that a [`Job`] needs.
///
/// `Steps` is where its list of [`Step`]s lives: an array ([`FixedPlan`]), a `Vec` or a slice.
#[derive(Clone, Copy, Debug)]
pub struct Plan<Steps> {
    pub(crate) totals: Totals,
    steps: Steps,
}

/// The plan of a network of `N` layers, which can be a `const`.
pub type FixedPlan<const N: usize> = Plan<[Step; N]>;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Totals {
    pub job: Job,
    pub input: Shape,
    pub output: Shape,
    /// θ is the frozen weights, the trainable ones, then statistics. These are where each part ends.
    pub frozen: usize,
    pub learned: usize,
    pub parameters: usize,
    pub packed: usize,
    pub work: usize,
    pub macs: u64,
    /// Whether any steps are fused.
    pub has_chains: bool,
    /// Writes a sample into the first step's input, at an index.
    pub load: fn(&Pass, Scaling, Sample, &mut [f32], usize),
}

impl Totals {
    pub const fn trainable(&self) -> Range<usize> {
        self.frozen..self.learned
    }
}

impl<const N: usize> FixedPlan<N> {
    /// Plans a network. In a `const`, one that does not fit together fails to compile.
    ///
    /// ```compile_fail
    /// use picnn_core::{FixedPlan, Job, Layer, Shape};
    ///
    /// const PLAN: FixedPlan<1> = FixedPlan::new(Shape::new(4, 4, 1), &[Layer::conv(8, 5)], Job::infer());
    /// ```
    ///
    /// # Panics
    /// Where [`FixedPlan::try_new`] gives an error.
    pub const fn new(input: Shape, layers: &[Layer; N], job: Job) -> Self {
        match Self::try_new(input, layers, job) {
            Ok(plan) => plan,
            Err(error) => panic!("{}", error.summary()),
        }
    }

    /// Plans a network, or says which layer does not fit.
    pub const fn try_new(input: Shape, layers: &[Layer; N], job: Job) -> Result<Self, Error> {
        let mut steps = [Step::EMPTY; N];
        each!(index in 0..N => { steps[index] = Step::new(layers[index]) });
        let totals = tri!(resolve::resolve(input, &mut steps, job.tidy(), 0));
        Ok(Self { totals, steps })
    }
}

impl<Steps: AsMut<[Step]>> Plan<Steps> {
    /// Plans a network whose length is known only at run time. `steps` holds [`Step::new`] of each layer.
    pub fn within(input: Shape, mut steps: Steps, job: Job) -> Result<Self, Error> {
        let list = steps.as_mut();
        let job = job.tidy();
        let mut totals = resolve::resolve(input, list, job, 0)?;
        if let bundled @ 1.. = bundles::layers_to_bundle(list, &totals) {
            // Bundles can make a buffer too large.
            totals = resolve::resolve(input, list, job, bundled)
                .or_else(|_| resolve::resolve(input, list, job, 0))?;
        }
        Ok(Self { totals, steps })
    }
}

impl<Steps: AsRef<[Step]>> Plan<Steps> {
    /// One step for each layer.
    pub fn steps(&self) -> &[Step] {
        self.steps.as_ref()
    }

    /// The samples in a bundle, or 1 without [`Job::bundles`]. A pass is fastest with a multiple of it.
    pub fn bundle(&self) -> usize {
        self.steps()[0].node.kernel.bundle()
    }

    /// Calls `visit` with the number and the shape of each of the network's outputs, in the order in which
    /// they lie in a prediction. There is one, unless the last layer is [`Kind::Outputs`].
    pub fn each_output(&self, mut visit: impl FnMut(usize, Shape)) {
        self.outputs_of(self.steps().len(), &mut visit);
    }

    /// One of the network's outputs, counted from 0, with its shape. `outputs` is one sample's prediction.
    pub fn output_view<'v>(&self, index: usize, mut outputs: &'v [f32]) -> Option<View<'v>> {
        let mut views = 0;
        let mut found = None;
        self.each_output(|_, shape| {
            let values = outputs.split_off(..shape.size()).unwrap_or_default();
            if views == index {
                found = View::new(shape, values).ok();
            }
            views += 1;
        });
        found
    }

    fn outputs_of(&self, number: usize, visit: &mut dyn FnMut(usize, Shape)) {
        match number.checked_sub(1).map(|index| &self.steps()[index]) {
            Some(step) if step.layer().kind == Kind::Outputs => {
                step.layer().sources(number).for_each(|source| self.outputs_of(source, visit));
            }
            step => visit(number, step.map_or(self.input(), Step::output)),
        }
    }
}

impl<Steps> Plan<Steps> {
    /// What it was planned for.
    pub const fn job(&self) -> Job {
        self.totals.job
    }

    /// The shape of a sample.
    pub const fn input(&self) -> Shape {
        self.totals.input
    }

    /// The shape of the last layer's output.
    pub const fn output(&self) -> Shape {
        self.totals.output
    }

    /// The length of θ.
    pub const fn parameters(&self) -> usize {
        self.totals.parameters
    }

    /// The part of θ that training changes. A gradient is as long as this.
    pub const fn trainable(&self) -> Range<usize> {
        self.totals.trainable()
    }

    /// The length of θ without its frozen part: see [`Runner::with_head`](crate::Runner::with_head).
    pub const fn head_len(&self) -> usize {
        self.totals.parameters - self.totals.frozen
    }

    /// The multiply-adds that the layers define for one sample.
    pub const fn macs(&self) -> u64 {
        self.totals.macs
    }

    /// How many `f32`s [`Runner::new`](crate::Runner::new) needs.
    pub const fn arena_len(&self) -> usize {
        self.packed_len() + self.work_len()
    }

    /// The part of the arena that holds kernels laid out for vectors, which runners can share.
    pub const fn packed_len(&self) -> usize {
        self.with_room_to_align(self.totals.packed)
    }

    /// The part of the arena that each runner needs for itself.
    pub const fn work_len(&self) -> usize {
        self.with_room_to_align(self.totals.work)
    }

    const fn with_room_to_align(&self, values: usize) -> usize {
        if values == 0 { 0 } else { values + self.totals.job.lanes - 1 }
    }
}
