//! The running statistics that batch normalisation uses in inference.

use crate::ops::MOMENTUM;
use crate::plan::Role;
use crate::{Error, Plan, Step};

impl<Steps: AsRef<[Step]>> Plan<Steps> {
    /// Moves θ's running statistics towards those that [`Batch::learn`](crate::Batch::learn) has just
    /// left in `arena`. Only batch normalisation has any.
    pub fn update_statistics(&self, arena: &[f32], theta: &mut [f32]) -> Result<(), Error> {
        Error::check_length("θ", self.parameters(), theta.len())?;
        let work = &arena[self.start_of_work(arena)?..];
        for step in self.steps().iter().filter(|step| step.kernel().statistics > 0 && step.learns()) {
            let saved = &work[step.slot(Role::Saved).range()];
            let running = &mut theta[step.statistics()];
            let channels = running.len() / 2;
            let count = saved[running.len()];
            // A single value has no variance to learn from.
            for (index, running) in running.iter_mut().enumerate().filter(|_| count > 1.0) {
                let unbias = if index < channels { 1.0 } else { count / (count - 1.0) };
                *running += MOMENTUM * (saved[index] * unbias - *running);
            }
        }
        Ok(())
    }
}
