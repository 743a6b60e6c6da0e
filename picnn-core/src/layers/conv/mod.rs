//! Convolution, with the 2x2 max pool that often follows it.

pub(super) mod backward;
mod forward;
mod sparse;

use super::{Geometry, Memo, Recipe, Setting, count};
use crate::Window;
use crate::error::{Misfit, tri};
use crate::plan::MAX_VALUES;

/// How the memo says which of its four windows a pool took. Two bits of each are its index.
const QUADRANTS: [f32; 4] = [4.0, 5.0, 6.0, 7.0];

#[inline(always)]
fn quadrant(memo: f32) -> usize {
    (memo.to_bits() >> 21 & 3) as usize
}

pub(super) const fn recipe(maps: usize, window: Window, setting: Setting) -> Result<Recipe, Misfit> {
    let Setting { input, job, training, pools, .. } = setting;
    let plain = tri!(Geometry::new(input, tri!(count("maps", maps, MAX_VALUES)), window, "kernel"));
    let geometry = if pools { plain.folded() } else { plain }.banded(job);
    let patch = geometry.taps().saturating_mul(input.channels);
    let forward = match (pools, training) {
        (false, _) => forward::plain,
        (true, false) => forward::pooled::<false>,
        (true, true) => forward::pooled::<true>,
    };
    let mut recipe =
        Recipe::new(input, plain.output).with_weights(patch).with_kernels(forward, backward::backward);
    (recipe.geometry, recipe.limits) = (geometry, true);
    recipe.forward_scratch = geometry.padded_len(job.lanes);
    recipe.backward_scratch = backward::scratch_len(&geometry, job.lanes);
    if pools {
        recipe.memo = Memo::PerSample(geometry.output.size());
    }
    if job.lanes > 1 {
        recipe.packed = patch.saturating_mul(maps.next_multiple_of(job.lanes));
        recipe.pack = Some(forward::pack);
    }
    Ok(recipe)
}
