//! int8 layers on CPUs with vectors. They give the same bytes as the one-lane kernels.
//!
//! Convolutions, depthwise convolutions and dense layers are one computation. The weights are packed once,
//! with outputs in the lanes. A band of the input is [staged](stage) in the form that the CPU multiplies, and
//! each [`tile`] of windows reads it in place.

mod dot;
mod factor;
mod layout;
#[cfg(simd = "neon")]
mod neon;
mod pack;
mod stage;
mod tile;
mod weighted;
mod weightless;
#[cfg(simd = "x86")]
mod x86;

use dot::{FORMS, with_dot};
use layout::{Layout, Mode, total};

use crate::error::each;
use crate::layers::{Forward, Recipe};
use crate::{Activation, Job, Kind, Layer};

/// Makes a one-lane recipe use vectors, with room for whichever kind the CPU turns out to have.
pub(super) const fn recipe(layer: Layer, mut recipe: Recipe, job: Job) -> Recipe {
    const fn grow(len: &mut usize, to: usize) {
        *len = if to > *len { to } else { *len };
    }
    let (g, kind) = (recipe.geometry, layer.kind);
    if job.lanes == 16 && recipe.activate.is_some() && !matches!(layer.activation, Activation::Softmax) {
        recipe.activate = Some(weightless::look_up);
    }
    each!(index in 0..FORMS.len() => {
        let form = FORMS[index];
        match (kind, Mode::of(kind)) {
            _ if form.lanes > job.lanes => {}
            (_, Some(mode)) => {
                let layout = Layout::best(&g, mode, form);
                grow(&mut recipe.packed, (total(&layout.packed()) + 1).next_multiple_of(job.lanes));
                grow(&mut recipe.forward_scratch, total(&layout.scratch()));
                (recipe.pack, recipe.forward) = (Some(pack::pack as _), Some(forward as _));
            }
            (Kind::AvgPool(_), _) if g.taps() > weightless::MOST_AVERAGED => {}
            (Kind::MaxPool(_) | Kind::AvgPool(_) | Kind::GlobalAvgPool, _) => {
                (recipe.forward_scratch, recipe.forward) = (weightless::pool_scratch_len(&g), Some(forward as _));
            }
            (Kind::Add { .. }, _) => recipe.forward = Some(forward),
            _ => {}
        }
    });
    recipe
}

fn forward(work: Forward) {
    let kind = work.pass.step.layer.kind;
    with_dot!(work.pass.lanes, dot => match (kind, Mode::of(kind)) {
        (_, Some(mode)) => weighted::forward(dot, mode, work),
        (Kind::Add { .. }, _) => weightless::add(dot, work),
        _ => weightless::pool(dot, work),
    }, else super::kernel(kind)(work));
}
