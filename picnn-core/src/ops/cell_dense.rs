//! A dense layer on each cell. In floats that is a 1x1 convolution, and in int8 it rounds as a dense layer does.

pub(super) use super::conv::write_int8;
pub(super) use super::dense::attributes;
use super::int8::{self, Record};
use super::{Context, Forward, KernelPlan, Signature, Weights, conv};
use crate::error::{Misfit, count, tri};
use crate::kernels::int8::{Mode, conv as kernel};
use crate::{MAX_VALUES, Method, Window};

pub(super) const SIGNATURE: Signature = Signature::weighted(Weights::ByMap);

pub(super) const fn plan(units: usize, context: Context) -> Result<KernelPlan, Misfit> {
    conv::plan(tri!(count("units", units, MAX_VALUES)), Window::sliding([1, 1]), 1, Method::Direct, context)
}

pub(super) const fn plan_int8(shapes: KernelPlan, context: Context) -> Result<KernelPlan, Misfit> {
    Ok(int8::with_vectors(
        shapes.with_body(kernel::body_len(&shapes.geometry), forward_int8).local(),
        Mode::Dense,
        context.job,
    ))
}

fn forward_int8(mut work: Forward) {
    if int8::ran_on_vectors(&mut work, Mode::Dense) {
        return;
    }
    let g = work.pass.geometry();
    let Record { head, body, .. } = Record::of(&work.pass);
    let kernels = kernel::Kernels::new(g, head, body);
    work.each_sample(|x, y, _| {
        for (x, y) in x.chunks_exact(g.input.channels).zip(y.chunks_exact_mut(g.output.channels)) {
            kernel::dense(&kernels, x, y);
        }
    });
}
