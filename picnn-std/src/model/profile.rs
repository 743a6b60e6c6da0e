//! Where the time of a prediction goes.

use std::time::{Duration, Instant};

use picnn_core::Runner;

use super::Model;
use crate::memory::zeros;
use crate::{Plan, Result, Sample};

/// How long each layer takes on one thread. See [`Model::profile`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Profile {
    /// The plan that ran. Batch normalisation is folded away in it.
    pub plan: Plan,
    /// The median time of scaling the sample, and then that of each of the plan's steps.
    pub times: Vec<Duration>,
}

impl Model {
    /// Predicts one sample over and over for about so long, and times each layer.
    pub fn profile<'s>(&self, sample: impl Into<Sample<'s>>, budget: Duration) -> Result<Profile> {
        let sample = sample.into();
        let folded = self.try_fold()?;
        let model = folded.as_ref().unwrap_or(self);
        let plan = model.network.plan(self.job().here())?;
        let mut arena = zeros(plan.arena_len())?;
        let mut runner = Runner::new(&plan, &model.theta, &mut arena)?.scaling(model.scaling_of(sample));
        let mut runs = vec![];
        let start = Instant::now();
        while runs.len() < 3 || (start.elapsed() < budget && runs.len() < 1000) {
            let mut times = vec![Duration::ZERO; 1 + plan.steps().len()];
            let mut since = Instant::now();
            let mut finished = |layer: usize| {
                let now = Instant::now();
                times[layer] += now - since;
                since = now;
            };
            let batch = runner.load([sample])?;
            finished(0);
            batch.profile(&mut finished);
            runs.push(times);
        }
        let median = |layer: usize| {
            runs.sort_unstable_by_key(|times| times[layer]);
            runs[runs.len() / 2][layer]
        };
        let times = (0..=plan.steps().len()).map(median).collect();
        Ok(Profile { plan, times })
    }
}
