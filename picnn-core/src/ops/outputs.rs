//! The end of a network with several outputs. They lie end to end, so a loss and a caller see one vector.

pub(super) use super::int8::{no_body as write_int8, none as plan_int8};
use super::{Backward, Context, Forward, KernelPlan, Numbers, Signature};
use crate::error::{Misfit, each};
use crate::kernels::float::sums::accumulate;
use crate::{MAX_INPUTS, Shape};

pub(super) const SIGNATURE: Signature =
    Signature { inputs: [1, MAX_INPUTS], numbers: Numbers::Floats, ..Signature::MOVES };

pub(super) const fn plan(Context { input, inputs, .. }: Context) -> Result<KernelPlan, Misfit> {
    let mut len: usize = 0;
    each!(index in 0..inputs.len() => { len = len.saturating_add(inputs[index].size()) });
    Ok(KernelPlan {
        per_input: true,
        ..KernelPlan::new(input, Shape::flat(len)).with_kernels(forward, backward)
    })
}

fn forward(Forward { pass, operand, y, .. }: Forward) {
    for (x, y) in pass.x.chunks_exact(operand.len).zip(y.chunks_exact_mut(pass.geometry().output.size())) {
        y[operand.before..][..operand.len].copy_from_slice(x);
    }
}

fn backward(Backward { pass, operand, dy, dx, adds, .. }: Backward) {
    super::begin(dx, adds);
    for (dx, dy) in dx.chunks_exact_mut(operand.len).zip(dy.chunks_exact(pass.geometry().output.size())) {
        accumulate(dx, &dy[operand.before..]);
    }
}
