//! Convolution, with the 2x2 max pool that often follows it.
//!
//! The planner takes the [`Algorithm`] of least [`estimate`]. The lanes hold maps ([`forward`], [`backward`]), samples
//! ([`bundled`]) or rows ([`rows`]); [`winograd`], [`fft`] and [`sparse`] multiply less.

mod algorithm;
pub(super) mod backward;
mod bundled;
mod epilogue;
mod fft;
mod forward;
#[cfg(simd = "neon")]
mod half;
mod int8;
mod rows;
mod sparse;
mod winograd;

pub use algorithm::Algorithm;
use algorithm::choose;
pub(super) use forward::pack;
pub(super) use int8::plan_int8;

pub(super) use super::int8::write_kernels as write_int8;

use super::attributes::choice;
use super::estimate::{self, Estimate};
use super::{Attributes, Context, KernelPlan, Saved, Signature, Weights};
use crate::MAX_VALUES;
use crate::error::{Misfit, count, tri};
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
    let wants_fft = plain.is_plain() && Algorithm::Fft.wins(job, fft::pays(&plain, context));
    if matches!(method, Method::Fft) || (matches!(method, Method::Auto) && wants_fft) {
        return fft::plan(kernel);
    }
    let geometry = if pools { plain.with_fused_pool() } else { plain };
    let saved = if pools { Saved::PerSample(geometry.output.size()) } else { Saved::NONE };
    let kernel =
        KernelPlan { geometry: geometry.banded(job.lanes, job.samples), clamp: true, saved, ..kernel };
    if crate::MAX_LANES > 1 && bundled {
        return Ok(bundled::plan(kernel, job));
    }
    let g = &kernel.geometry;
    let lanes = job.lanes;
    let (table, packed) = match lanes {
        1 => (0, 0),
        _ => (Table::room(g.patch(), lanes), (maps / groups).next_multiple_of(lanes).saturating_mul(groups)),
    };
    let direct = KernelPlan {
        algorithm: Some(Algorithm::Direct),
        forward_scratch: g.padded_len(lanes).saturating_add(table),
        backward_scratch: backward::scratch_len(g, lanes),
        packed: packed.saturating_mul(g.patch()),
        pack: if lanes > 1 { Some(forward::pack) } else { None },
        ..kernel
            .with_kernels(if pools { forward::direct::<4> } else { forward::direct::<1> }, backward::backward)
    };
    let choice = choose(g, method, Job { training, ..job }, kept);
    Ok(match choice.algorithm {
        Algorithm::ByRows => rows::plan(direct, lanes),
        Algorithm::Winograd2 => winograd::plan(direct, 2, job, choice.for_gradients),
        Algorithm::Winograd4 => winograd::plan(direct, 4, job, choice.for_gradients),
        Algorithm::Half => cfg_select! {
            simd = "neon" => half::plan(direct),
            _ => direct,
        },
        Algorithm::Direct | Algorithm::Bundled | Algorithm::Fft => direct.local(),
    })
}

/// What a planned convolution costs as it is, and would in bundles. None if it goes through the FFT.
pub(crate) const fn estimates(kernel: &KernelPlan, method: Method, job: Job) -> Option<[Estimate; 2]> {
    if !kernel.clamp {
        return None;
    }
    Some([choose(&kernel.geometry, method, job, 1.0).estimate, estimate::bundled(&kernel.geometry, job)])
}
