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
    /// Runs two tasks, each with its share of the threads and of `scratch`.
    pub fn both(
        self,
        scratch: &mut [f32],
        first: impl FnOnce(Self, &mut [f32]) + Send,
        second: impl FnOnce(Self, &mut [f32]) + Send,
    ) {
        let (Some(join), 2..) = (self.join, self.count) else {
            first(self, scratch);
            return second(self, scratch);
        };
        let half = self.count / 2;
        let (front, back) = scratch.split_at_mut(scratch.len() / self.count * half);
        let (mut first, mut second) = (Some(first), Some(second));
        join(&mut || first.take().map_or((), |task| task(Self { count: half, ..self }, front)), &mut || {
            second.take().map_or((), |task| task(Self { count: self.count - half, ..self }, back))
        });
    }

    /// Shares `units` out. Each output is an equal run of values for each unit, and `work` gets the runs
    /// of its own units, with scratch memory of its own.
    pub fn share<const N: usize>(
        self,
        units: Range<usize>,
        mut outputs: [&mut [f32]; N],
        scratch: &mut [f32],
        work: &(impl Fn(Range<usize>, [&mut [f32]; N], &mut [f32]) + Sync),
    ) {
        if self.count < 2 || units.len() < 2 {
            return work(units, outputs, scratch);
        }
        let taken = (units.len() * (self.count / 2) / self.count).max(1);
        let fronts = outputs.each_mut().map(|output| {
            let length = output.len() / units.len() * taken;
            output.split_off_mut(..length).unwrap_or_default()
        });
        let (start, middle, end) = (units.start, units.start + taken, units.end);
        self.both(
            scratch,
            |threads, scratch| threads.share(start..middle, fronts, scratch, work),
            |threads, scratch| threads.share(middle..end, outputs, scratch, work),
        );
    }
}
