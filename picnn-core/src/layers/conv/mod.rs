//! Convolution, with the 2x2 max pool that often follows it.

pub(super) mod backward;
mod fft;
mod forward;
mod sparse;

use super::{Geometry, Memo, Recipe, Setting, count};
use crate::error::{Misfit, tri};
use crate::plan::MAX_VALUES;
use crate::{Method, Window};

/// How the memo says which of its four windows a pool took. Two bits of each are its index.
const QUADRANTS: [f32; 4] = [4.0, 5.0, 6.0, 7.0];

#[inline(always)]
fn quadrant(memo: f32) -> usize {
    (memo.to_bits() >> 21 & 3) as usize
}

pub(super) const fn recipe(
    maps: usize,
    window: Window,
    method: Method,
    setting: Setting,
) -> Result<Recipe, Misfit> {
    let Setting { input, job, training, pools, .. } = setting;
    let plain = tri!(Geometry::new(input, tri!(count("maps", maps, MAX_VALUES)), window, "kernel"));
    let patch = plain.taps().saturating_mul(input.channels);
    let recipe = Recipe { geometry: plain, ..Recipe::new(input, plain.output).with_weights(patch) };
    if matches!(method, Method::Fft) || (matches!(method, Method::Auto) && fft::pays(&plain, setting)) {
        return fft::recipe(recipe);
    }
    let geometry = if pools { plain.folded() } else { plain }.banded(job);
    let forward = match (pools, training) {
        (false, _) => forward::plain,
        (true, false) => forward::pooled::<false>,
        (true, true) => forward::pooled::<true>,
    };
    Ok(Recipe {
        geometry,
        limits: true,
        forward_scratch: geometry.padded_len(job.lanes),
        backward_scratch: backward::scratch_len(&geometry, job.lanes),
        memo: if pools { Memo::PerSample(geometry.output.size()) } else { Memo::NONE },
        packed: if job.lanes > 1 { patch.saturating_mul(maps.next_multiple_of(job.lanes)) } else { 0 },
        pack: if job.lanes > 1 { Some(forward::pack) } else { None },
        ..recipe.with_kernels(forward, backward::backward)
    })
}
