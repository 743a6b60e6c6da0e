//! Convolution, with the 2x2 max pool that often follows it.

pub(super) mod backward;
mod fft;
mod forward;
mod sparse;
mod winograd;

use super::{Geometry, Memo, Recipe, Setting, count};
use crate::error::{Misfit, tri};
use crate::plan::MAX_VALUES;
use crate::{Method, Window};

/// The memo notes where the window that a pool took starts. Adding this makes an ordinary `f32` of the offset.
const NOTE_BIAS: u32 = 1 << 30;

fn note(offset: usize) -> f32 {
    f32::from_bits(NOTE_BIAS.wrapping_add(offset as u32))
}

pub(super) const fn recipe(
    maps: usize,
    window: Window,
    groups: usize,
    method: Method,
    setting: Setting,
) -> Result<Recipe, Misfit> {
    let Setting { input, job, training, pools, .. } = setting;
    let plain = tri!(Geometry::new(input, tri!(count("maps", maps, MAX_VALUES)), window, "kernel"));
    if groups == 0 || !input.channels.is_multiple_of(groups) || !maps.is_multiple_of(groups) {
        return Err(Misfit::Groups { groups, channels: input.channels, maps });
    }
    let plain = Geometry { groups, ..plain };
    let patch = plain.taps().saturating_mul(plain.group_channels());
    let recipe = Recipe { geometry: plain, ..Recipe::new(input, plain.output).with_weights(patch) };
    if matches!(method, Method::Fft) || (matches!(method, Method::Auto) && fft::pays(&plain, setting)) {
        return fft::recipe(recipe);
    }
    let geometry = if pools { plain.folded() } else { plain }.banded(job);
    let forward = match (pools, training) {
        (false, _) => forward::direct::<1, false>,
        (true, false) => forward::direct::<4, false>,
        (true, true) => forward::direct::<4, true>,
    };
    let direct = Recipe {
        geometry,
        limits: true,
        forward_scratch: geometry.padded_len(job.lanes),
        backward_scratch: backward::scratch_len(&geometry, job.lanes),
        memo: if pools { Memo::PerSample(geometry.output.size()) } else { Memo::NONE },
        packed: if job.lanes > 1 {
            patch.saturating_mul((maps / groups).next_multiple_of(job.lanes).saturating_mul(groups))
        } else {
            0
        },
        pack: if job.lanes > 1 { Some(forward::pack) } else { None },
        ..recipe.with_kernels(forward, backward::backward)
    };
    let fewer = matches!(method, Method::Auto) && winograd::pays(&geometry, job);
    Ok(if fewer { winograd::recipe(direct, job, training) } else { direct })
}
