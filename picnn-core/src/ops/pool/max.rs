//! Max pooling.

pub(in crate::ops) use super::attributes;
use crate::Window;
use crate::error::{Misfit, count, tri};
use crate::kernels::int8::pool::Pool;
pub(in crate::ops) use crate::ops::int8::no_body as write_int8;
use crate::ops::{Context, Forward, KernelPlan, Saved, Signature};

pub(in crate::ops) const SIGNATURE: Signature = Signature::MOVES;

/// The cell that each maximum came from is saved as an `f32`, which is exact up to this.
const MAX_CELLS: usize = 1 << 24;

pub(in crate::ops) const fn plan(
    window: Window,
    Context { input, .. }: Context,
) -> Result<KernelPlan, Misfit> {
    let geometry = tri!(super::geometry(input, window));
    tri!(count("size", geometry.taps(), MAX_CELLS));
    Ok(KernelPlan {
        saved: Saved::PerSample(geometry.output.size()),
        ..super::plan::<true>(geometry).local()
    })
}

pub(in crate::ops) const fn plan_int8(shapes: KernelPlan, context: Context) -> Result<KernelPlan, Misfit> {
    Ok(super::with_vectors(shapes.with_body(0, forward_int8), context.job.lanes))
}

fn forward_int8(work: Forward) {
    super::pool_bytes(Pool::Max, work);
}
