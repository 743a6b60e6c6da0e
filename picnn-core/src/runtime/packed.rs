//! Weights laid out for vectors, once, for any number of runners.

use super::{Theta, alignment, at_least};
use crate::{Error, Plan, Step};

/// A plan's kernels, laid out for vectors in `Buffer`. Only [`Plan::pack`] makes one, so
/// [`Runner::sharing`](crate::Runner::sharing) cannot be given weights that were never packed.
///
/// ```compile_fail,E0308
/// use picnn_core::{FixedPlan, Job, Layer, Runner, Shape};
///
/// const PLAN: FixedPlan<1> = FixedPlan::new(Shape::flat(4), &[Layer::dense(2)], Job::infer());
/// let theta = [0.0; PLAN.parameters()];
/// Runner::sharing(&PLAN, &theta, &[0.0; PLAN.packed_len()], &mut [0.0; PLAN.work_len()]);
/// ```
#[derive(Clone, Debug)]
pub struct Packed<Buffer> {
    buffer: Buffer,
    /// Where the kernels start. That was at a cache line when they were packed; a copy is right, but may be slower.
    start: usize,
    /// The lanes and the length of the plan that they were packed for.
    layout: [usize; 2],
}

impl<Buffer: AsRef<[f32]>> Packed<Buffer> {
    pub(super) fn kernels_of<Steps>(&self, plan: &Plan<Steps>) -> Result<&[f32], Error> {
        if self.layout == plan.packed_layout() {
            Ok(&self.buffer.as_ref()[self.start..])
        } else {
            Err(Error::OtherPlan)
        }
    }
}

impl<Buffer: AsMut<[f32]>> Packed<Buffer> {
    /// Packs other weights in the same buffer, as after a step of training.
    pub fn repack(&mut self, plan: &Plan<impl AsRef<[Step]>>, theta: &[f32]) -> Result<(), Error> {
        self.start = plan.pack_into(Theta::whole(theta), self.buffer.as_mut())?;
        self.layout = plan.packed_layout();
        Ok(())
    }
}

impl<Steps> Plan<Steps> {
    const fn packed_layout(&self) -> [usize; 2] {
        [self.job().lanes, self.packed_len()]
    }
}

impl<Steps: AsRef<[Step]>> Plan<Steps> {
    /// Lays θ's kernels out for vectors in `buffer`, which needs [`Plan::packed_len`] values: an array, a `Vec` or
    /// a borrowed slice.
    pub fn pack<Buffer: AsMut<[f32]>>(
        &self,
        theta: &[f32],
        mut buffer: Buffer,
    ) -> Result<Packed<Buffer>, Error> {
        let start = self.pack_into(Theta::whole(theta), buffer.as_mut())?;
        Ok(Packed { buffer, start, layout: self.packed_layout() })
    }

    /// Returns where in `buffer` the kernels start.
    pub(super) fn pack_into(&self, theta: Theta, buffer: &mut [f32]) -> Result<usize, Error> {
        theta.check(self)?;
        at_least("the buffer for packed kernels", self.packed_len(), buffer)?;
        let lanes = crate::lanes(self.job().lanes);
        let start = alignment(buffer, lanes);
        for step in self.steps() {
            if let Some(pack) = step.kernel().pack {
                let packed = &mut buffer[start + step.packed..][..step.kernel().packed];
                pack(&step.node, lanes, theta.get(step.learned()), packed);
            }
        }
        Ok(start)
    }
}
