//! Splits a layer's work into pieces. The core has no threads: its caller lends a way to run two at once.

use core::ops::Range;

/// Runs both tasks, perhaps at the same time, and returns when both are done.
pub type Join = fn(&mut (dyn FnMut() + Send), &mut (dyn FnMut() + Send));

/// The pieces depend on `count` alone, never on timing, so results repeat exactly.
#[derive(Clone, Copy)]
pub(crate) struct Threads {
    pub count: usize,
    pub join: Option<Join>,
}

impl Threads {
    /// Bare metal has none, and is spared the code that shares work out.
    pub const POSSIBLE: bool = !cfg!(target_os = "none");
    /// Runs two tasks, each with its share of the threads and of `scratch`.
    pub fn both(
        self,
        scratch: &mut [f32],
        first: impl FnOnce(Self, &mut [f32]) + Send,
        second: impl FnOnce(Self, &mut [f32]) + Send,
    ) {
        let (true, Some(join), 2..) = (Self::POSSIBLE, self.join, self.count) else {
            first(self, scratch);
            return second(self, scratch);
        };
        let half = self.count / 2;
        let (front, back) = scratch.split_at_mut(scratch.len() / self.count * half);
        let mut first = Some(first);
        let mut second = Some(second);
        join(&mut || first.take().map_or((), |task| task(Self { count: half, ..self }, front)), &mut || {
            second.take().map_or((), |task| task(Self { count: self.count - half, ..self }, back))
        });
    }

    /// Shares `units` out. Each output is empty or has an equal run of values for each unit. `work` gets
    /// the runs of its own units, and scratch memory of its own.
    pub fn share<const N: usize>(
        self,
        units: Range<usize>,
        outputs: [&mut [f32]; N],
        scratch: &mut [f32],
        work: &(impl Fn(Range<usize>, [&mut [f32]; N], &mut [f32]) + Sync),
    ) {
        let values = outputs[0].len();
        let count = units.len();
        self.share_unevenly(units, &|unit| values / count * unit, outputs, scratch, work);
    }

    /// The same, where `start` says where each unit's run starts.
    pub fn share_unevenly<const N: usize>(
        self,
        units: Range<usize>,
        start: &(dyn Fn(usize) -> usize + Sync),
        mut outputs: [&mut [f32]; N],
        scratch: &mut [f32],
        work: &(impl Fn(Range<usize>, [&mut [f32]; N], &mut [f32]) + Sync),
    ) {
        if !Self::POSSIBLE || self.count < 2 || units.len() < 2 {
            return work(units, outputs, scratch);
        }
        let middle = units.start + (units.len() * (self.count / 2) / self.count).max(1);
        let length = start(middle) - start(units.start);
        let fronts = outputs.each_mut().map(|output| output.split_off_mut(..length).unwrap_or_default());
        self.both(
            scratch,
            |threads, scratch| threads.share_unevenly(units.start..middle, start, fronts, scratch, work),
            |threads, scratch| threads.share_unevenly(middle..units.end, start, outputs, scratch, work),
        );
    }
}
