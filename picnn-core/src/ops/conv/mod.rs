//! Convolution, with the 2x2 max pool that often follows it.
//!
//! The planner takes the way of least [`estimate`]. The lanes hold maps ([`forward`], [`backward`]), samples
//! ([`bundled`]) or rows ([`rows`]); [`winograd`], [`fft`] and [`sparse`] multiply less.

pub(super) mod backward;
mod bundled;
pub(crate) mod estimate;
mod fft;
mod forward;
mod int8;
mod rows;
mod sparse;
mod winograd;

use estimate::Estimate;
pub(super) use forward::pack;
pub(super) use int8::{plan_int8, write_int8};

use super::attributes::choice;
use super::{Attributes, Context, KernelPlan, Saved, Signature, Weights};
use crate::MAX_VALUES;
use crate::error::{Misfit, count, each, tri};
use crate::kernels::Geometry;
use crate::kernels::float::reduction::Table;
use crate::{Job, Method, Window};

pub(super) const SIGNATURE: Signature = Signature::weighted(Weights::ByMap);

pub(super) const fn attributes(
    maps: &mut usize,
    window: &mut Window,
    groups: &mut usize,
    method: &mut Method,
    list: &mut Attributes,
) {
    list.count("maps", maps).required();
    list.window("kernel", window).required();
    choice!(list, "method", method, Method);
    list.count("groups", groups);
}

/// A fused pool saves the offset of the window that it took. Adding this makes an ordinary `f32` of it.
const ARGMAX_BIAS: u32 = 1 << 30;

fn argmax(offset: usize) -> f32 {
    f32::from_bits(ARGMAX_BIAS.wrapping_add(offset as u32))
}

enum Algorithm {
    Direct,
    ByRows,
    /// With the side of its blocks, and whether the gradients take this way too.
    Winograd(usize, bool),
}

pub(super) const fn plan(
    maps: usize,
    window: Window,
    groups: usize,
    method: Method,
    context: Context,
) -> Result<KernelPlan, Misfit> {
    let Context { input, job, training, pools, bundled, kept, .. } = context;
    let method = if context.layer.int8 { Method::Direct } else { method };
    let plain = tri!(Geometry::new(input, tri!(count("maps", maps, MAX_VALUES)), window, "kernel"));
    if groups == 0 || !input.channels.is_multiple_of(groups) || !maps.is_multiple_of(groups) {
        return Err(Misfit::Groups { groups, channels: input.channels, maps });
    }
    let plain = Geometry { groups, ..plain };
    let kernel =
        KernelPlan { geometry: plain, ..KernelPlan::new(input, plain.output).with_weights(plain.patch()) };
    if kernel.output.size() > MAX_VALUES || kernel.weights > MAX_VALUES {
        return Err(Misfit::TooLarge);
    }
    if matches!(method, Method::Fft) || (matches!(method, Method::Auto) && fft::pays(&plain, context)) {
        return fft::plan(kernel);
    }
    let geometry = if pools { plain.with_fused_pool() } else { plain };
    let saved = if pools { Saved::PerSample(geometry.output.size()) } else { Saved::NONE };
    let kernel =
        KernelPlan { geometry: geometry.banded(job.lanes, job.samples), clamp: true, saved, ..kernel };
    if crate::MAX_LANES > 1 && bundled {
        return Ok(bundled::plan(kernel, job));
    }
    let (g, lanes) = (&kernel.geometry, job.lanes);
    let (table, packed) = match lanes {
        1 => (0, 0),
        _ => (Table::room(g.patch(), lanes), (maps / groups).next_multiple_of(lanes).saturating_mul(groups)),
    };
    let direct = KernelPlan {
        forward_scratch: g.padded_len(lanes).saturating_add(table),
        backward_scratch: backward::scratch_len(g, lanes),
        packed: packed.saturating_mul(g.patch()),
        pack: if lanes > 1 { Some(forward::pack) } else { None },
        ..kernel
            .with_kernels(if pools { forward::direct::<4> } else { forward::direct::<1> }, backward::backward)
    };
    Ok(match choose(g, method, Job { training, ..job }, kept).0 {
        Algorithm::Direct => direct,
        Algorithm::ByRows => rows::plan(direct, lanes),
        Algorithm::Winograd(side, backward) => winograd::plan(direct, side, job, backward),
    })
}

/// The best way for samples that are not bundled.
const fn choose(g: &Geometry, method: Method, job: Job, kept: f32) -> (Algorithm, Estimate) {
    let direct = estimate::direct(g, job, kept);
    let (mut way, mut least) = (Algorithm::Direct, direct);
    if crate::MAX_LANES == 1 || job.lanes == 1 {
        return (way, least);
    }
    if g.is_plain() && g.output.size() > 0 && estimate::by_rows(g, job) < least.forward {
        (way, least.forward) = (Algorithm::ByRows, estimate::by_rows(g, job));
    }
    each!(half in 1..3 => {
        let (Method::Auto, Some(estimate)) = (method, winograd::estimate(g, 2 * half, job)) else { break };
        let backward = job.training && estimate.weights + estimate.inputs < direct.weights + direct.inputs;
        let estimate = if backward { estimate } else { Estimate { forward: estimate.forward, ..direct } };
        if estimate.total(job.training, job.training) < least.total(job.training, job.training) {
            (way, least) = (Algorithm::Winograd(2 * half, backward), estimate);
        }
    });
    (way, least)
}

/// What a planned convolution costs as it is, and would in bundles. None if it goes through the FFT.
pub(crate) const fn estimates(kernel: &KernelPlan, method: Method, job: Job) -> Option<[Estimate; 2]> {
    if !kernel.clamp {
        return None;
    }
    Some([choose(&kernel.geometry, method, job, 1.0).1, estimate::bundled(&kernel.geometry, job)])
}
