//! The two halves of a training pass as separate calls, for a loss of the caller's own.

use super::Batch;
use super::batch::Until;
use crate::Error;

/// A forward pass that has kept what its backward pass needs. See [`Batch::forward`].
pub struct Traced<'r, 'a> {
    batch: Batch<'r, 'a>,
    seed: u64,
}

impl<'r, 'a> Batch<'r, 'a> {
    /// Runs forward as training does: with dropout, whose first sample takes `seed`, and with the batch's own
    /// statistics. The caller can then take any loss of the outputs, and pass its gradient back.
    ///
    /// ```
    /// use picnn_core::{FixedPlan, Job, Layer, Runner, Sample, Shape};
    ///
    /// const PLAN: FixedPlan<1> = FixedPlan::new(Shape::flat(2), &[Layer::dense(1)], Job::train());
    /// let theta = [1.0, 2.0, 0.5];
    /// let mut gradient = [0.0; 3];
    /// let mut arena = [0.0; PLAN.arena_len()];
    /// let mut runner = Runner::new(&PLAN, &theta, &mut arena)?;
    ///
    /// // The loss is the output's distance from 10.
    /// let pass = runner.load([Sample::Floats(&[3.0, 4.0])])?.forward(0)?;
    /// let derivative = (pass.outputs()[0] - 10.0).signum();
    /// pass.backward(&[derivative], &mut gradient)?;
    /// assert_eq!(gradient, [3.0, 4.0, 1.0]);
    /// # Ok::<(), picnn_core::Error>(())
    /// ```
    pub fn forward(mut self, seed: u64) -> Result<Traced<'r, 'a>, Error> {
        if self.gradient(self.last()).is_empty() {
            return Err(Error::NothingToLearn);
        }
        self.run_forward(Some(seed), Until::Outputs, None);
        Ok(Traced { batch: self, seed })
    }
}

impl Traced<'_, '_> {
    /// The last layer's outputs after its activation, one sample's after another's.
    pub fn outputs(&self) -> &[f32] {
        &self.batch.runner.work[self.batch.output(self.batch.last())]
    }

    /// Takes the loss's gradient with respect to those outputs, and adds that with respect to
    /// [`Plan::trainable`](crate::Plan::trainable) to `gradient`.
    pub fn backward(self, of_outputs: &[f32], gradient: &mut [f32]) -> Result<(), Error> {
        let Self { mut batch, seed } = self;
        let range = batch.gradient(batch.last());
        Error::check_length("the outputs' gradient", range.len(), of_outputs.len())?;
        Error::check_length("the gradient", batch.runner.totals.trainable().len(), gradient.len())?;
        batch.runner.work[range].copy_from_slice(of_outputs);
        batch.run_backward(seed, Until::Outputs, gradient);
        Ok(())
    }
}
