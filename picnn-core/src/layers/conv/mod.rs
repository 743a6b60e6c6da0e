//! Convolution, with the 2x2 max pool that often follows it.
//!
//! The planner takes the way of least [`effort`]. The lanes hold maps ([`forward`], [`backward`]), samples
//! ([`bundled`]) or rows ([`rows`]); [`winograd`], [`fft`] and [`sparse`] multiply less.

pub(super) mod backward;
mod bundled;
pub(crate) mod effort;
mod fft;
mod forward;
mod rows;
mod sparse;
mod winograd;

use effort::Effort;
pub(super) use forward::pack;

use super::{Geometry, Memo, Recipe, Setting, count};
use crate::error::{Misfit, each, tri};
use crate::plan::MAX_VALUES;
use crate::simd::depth::Table;
use crate::{Job, Method, Window};

/// The memo notes where the window that a pool took starts. Adding this makes an ordinary `f32` of the offset.
const NOTE_BIAS: u32 = 1 << 30;

fn note(offset: usize) -> f32 {
    f32::from_bits(NOTE_BIAS.wrapping_add(offset as u32))
}

enum Way {
    Direct,
    ByRows,
    /// With the side of its blocks, and whether the gradients take this way too.
    Winograd(usize, bool),
}

pub(super) const fn recipe(
    maps: usize,
    window: Window,
    groups: usize,
    method: Method,
    setting: Setting,
) -> Result<Recipe, Misfit> {
    let Setting { input, job, training, pools, bundled, kept, .. } = setting;
    let plain = tri!(Geometry::new(input, tri!(count("maps", maps, MAX_VALUES)), window, "kernel"));
    if groups == 0 || !input.channels.is_multiple_of(groups) || !maps.is_multiple_of(groups) {
        return Err(Misfit::Groups { groups, channels: input.channels, maps });
    }
    let plain = Geometry { groups, ..plain };
    let recipe = Recipe { geometry: plain, ..Recipe::new(input, plain.output).with_weights(plain.patch()) };
    if recipe.output.size() > MAX_VALUES || recipe.weights > MAX_VALUES {
        return Err(Misfit::TooLarge);
    }
    if matches!(method, Method::Fft) || (matches!(method, Method::Auto) && fft::pays(&plain, setting)) {
        return fft::recipe(recipe);
    }
    let geometry = if pools { plain.folded() } else { plain };
    let memo = if pools { Memo::PerSample(geometry.output.size()) } else { Memo::NONE };
    let recipe = Recipe { geometry: geometry.banded(job), limits: true, memo, ..recipe };
    if crate::MAX_LANES > 1 && bundled {
        return Ok(bundled::recipe(recipe, job));
    }
    let (g, lanes) = (&recipe.geometry, job.lanes);
    let (table, packed) = match lanes {
        1 => (0, 0),
        _ => (Table::room(g.patch(), lanes), (maps / groups).next_multiple_of(lanes).saturating_mul(groups)),
    };
    let direct = Recipe {
        forward_scratch: g.padded_len(lanes).saturating_add(table),
        backward_scratch: backward::scratch_len(g, lanes),
        packed: packed.saturating_mul(g.patch()),
        pack: if lanes > 1 { Some(forward::pack) } else { None },
        ..recipe
            .with_kernels(if pools { forward::direct::<4> } else { forward::direct::<1> }, backward::backward)
    };
    Ok(match choose(g, method, Job { training, ..job }, kept).0 {
        Way::Direct => direct,
        Way::ByRows => rows::recipe(direct, lanes),
        Way::Winograd(side, backward) => winograd::recipe(direct, side, job, backward),
    })
}

/// The best way for samples that are not bundled.
const fn choose(g: &Geometry, method: Method, job: Job, kept: f32) -> (Way, Effort) {
    let direct = effort::direct(g, job, kept);
    let (mut way, mut least) = (Way::Direct, direct);
    if crate::MAX_LANES == 1 || job.lanes == 1 {
        return (way, least);
    }
    if g.is_plain() && g.output.size() > 0 && effort::by_rows(g, job) < least.forward {
        (way, least.forward) = (Way::ByRows, effort::by_rows(g, job));
    }
    each!(half in 1..3 => {
        let (Method::Auto, Some(effort)) = (method, winograd::effort(g, 2 * half, job)) else { break };
        let backward = job.training && effort.weights + effort.inputs < direct.weights + direct.inputs;
        let effort = if backward { effort } else { Effort { forward: effort.forward, ..direct } };
        if effort.total(job.training, job.training) < least.total(job.training, job.training) {
            (way, least) = (Way::Winograd(2 * half, backward), effort);
        }
    });
    (way, least)
}

/// What a planned convolution costs as it is, and would in bundles. None if it goes through the FFT.
pub(crate) const fn efforts(recipe: &Recipe, method: Method, job: Job) -> Option<[Effort; 2]> {
    if !recipe.limits {
        return None;
    }
    Some([choose(&recipe.geometry, method, job, 1.0).1, effort::bundled(&recipe.geometry, job)])
}
