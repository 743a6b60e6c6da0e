//! Average pooling.

pub(in crate::ops) use super::attributes;
use crate::error::{Misfit, tri};
use crate::kernels::int8::pool::Pool;
pub(in crate::ops) use crate::ops::int8::no_body as write_int8;
use crate::ops::{Context, Forward, KernelPlan, Signature};
use crate::{Kind, Padding, Window};

pub(in crate::ops) const SIGNATURE: Signature = Signature::MOVES;

pub(in crate::ops) const fn plan(
    window: Window,
    Context { input, .. }: Context,
) -> Result<KernelPlan, Misfit> {
    Ok(super::plan::<false>(tri!(super::geometry(input, window))).local())
}

pub(in crate::ops) const fn plan_int8(shapes: KernelPlan, context: Context) -> Result<KernelPlan, Misfit> {
    if matches!(context.layer.kind, Kind::AvgPool(Window { padding: Padding::Zeros(_), .. })) {
        return Err(Misfit::NoInt8);
    }
    Ok(super::with_vectors(shapes.with_body(0, forward_int8), context.job.lanes))
}

fn forward_int8(work: Forward) {
    super::pool_bytes(Pool::Average, work);
}
