//! The mean of each map.

use crate::Shape;
use crate::error::Misfit;
use crate::kernels::Geometry;
use crate::kernels::float::sums::add_columns;
use crate::kernels::int8::pool::{self, Pool};
use crate::kernels::int8::rescale;
use crate::kernels::simd::dispatch;
use crate::ops::int8::Record;
use crate::ops::{Context, Forward, KernelPlan, Node, Scales, Signature};

pub(in crate::ops) const SIGNATURE: Signature = Signature::COMPUTES;

pub(in crate::ops) const fn plan(Context { input, .. }: Context) -> Result<KernelPlan, Misfit> {
    let geometry = Geometry {
        size: [input.rows, input.columns],
        ..Geometry::pointwise(input, Shape::flat(input.channels))
    };
    Ok(KernelPlan { forward: Some(forward), ..super::plan::<false>(geometry) })
}

fn forward(Forward { pass, y, .. }: Forward) {
    let input = pass.geometry().input;
    y.fill(0.0);
    dispatch!(pass.lanes, simd => for (x, y) in pass.x.chunks(input.size()).zip(y.chunks_mut(input.channels)) {
        add_columns(simd, x, y, 1);
        y.iter_mut().for_each(|sum| *sum *= 1.0 / input.pixels() as f32);
    });
}

pub(in crate::ops) const fn plan_int8(shapes: KernelPlan, context: Context) -> Result<KernelPlan, Misfit> {
    Ok(super::with_vectors(shapes.with_body(rescale::WORDS, forward_int8), context.job.lanes))
}

pub(in crate::ops) fn write_int8(node: &Node, _: &[f32], scales: &Scales, body: &mut [i32]) {
    body.copy_from_slice(&pool::mean_factor(scales.ratio(), node.input().pixels()));
}

fn forward_int8(work: Forward) {
    super::pool_bytes(Pool::GlobalAverage(Record::of(&work.pass).body), work);
}
