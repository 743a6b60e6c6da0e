//! The dense layer. The lanes hold a unit's inputs or, where that is faster, units or samples.

mod dots;

pub(super) use dots::sum_over_inputs;

use super::conv::{self, effort};
use super::{Forward, Pass, Recipe, Setting, count};
use crate::error::{Misfit, tri};
use crate::plan::MAX_VALUES;
use crate::simd::depth::Line;
use crate::simd::product::{Plain, Product, Repeat, vector_start};
use crate::simd::tile::products;
use crate::simd::walk::{Axis, Walk};
use crate::simd::weave::{lines_of, unweave, weave};
use crate::simd::{MAX_LANES, Simd, dispatch_wide};
use crate::{Job, Shape};

/// The most weights that are worth a packed copy. Larger layers wait for memory however they are laid out.
const PACKED: usize = 1 << 18;

/// The inputs of each sample that are woven at a time.
const PIECE: usize = 512;

pub(super) const fn recipe(units: usize, setting: Setting) -> Result<Recipe, Misfit> {
    let (recipe, Job { samples, lanes, training, .. }) = (tri!(by_inputs(units, setting)), setting.job);
    let len = setting.input.size();
    if MAX_LANES == 1 || lanes == 1 {
        return Ok(recipe);
    }
    if samples == 1 && !training && (units > lanes || len < 8 * lanes) && recipe.weights <= PACKED {
        let packed = len * units.next_multiple_of(lanes);
        return Ok(Recipe { packed, pack: Some(conv::pack), forward: Some(by_units), ..recipe });
    }
    let (weights, weaving) = (len as f32 * units as f32, effort::of_weaving(lanes) * (len + units) as f32);
    let woven = samples.div_ceil(lanes) as f32 * (1.15 * weights + weaving);
    let dotted =
        samples.next_multiple_of(4) as f32 * units as f32 * (1.5 * len.div_ceil(lanes) as f32 + 10.0);
    let forward_scratch = samples.next_multiple_of(lanes).saturating_mul(PIECE + units);
    Ok(if woven < dotted { Recipe { forward_scratch, forward: Some(by_samples), ..recipe } } else { recipe })
}

pub(super) const fn by_inputs(units: usize, Setting { input, job, .. }: Setting) -> Result<Recipe, Misfit> {
    let output = Shape::flat(tri!(count("units", units, MAX_VALUES)));
    let flat = Recipe::new(Shape::flat(input.size()), output).with_weights(input.size());
    let geometry = flat.geometry.banded(job);
    let backward_scratch = conv::backward::scratch_len(&geometry, job.lanes);
    Ok(Recipe { geometry, backward_scratch, ..flat.with_kernels(forward, conv::backward::backward) })
}

fn forward(Forward { pass, y, .. }: Forward) {
    sum_over_inputs::<false>(pass, y);
}

/// For one sample: the lanes hold units, whose weights are packed as a convolution's are.
fn by_units(work: Forward) {
    if work.pass.lanes == 1 {
        return forward(work);
    }
    let Forward { pass, y, .. } = work;
    dispatch_wide!(pass.lanes, simd => match y.len().div_ceil(simd.lanes()) {
        1 => some_units::<_, 1>(simd, &pass, y),
        2 => some_units::<_, 2>(simd, &pass, y),
        3 | 5 | 6 | 9 => some_units::<_, 3>(simd, &pass, y),
        _ => some_units::<_, 4>(simd, &pass, y),
    });
}

#[inline(always)]
fn some_units<S: Simd, const N: usize>(simd: S, pass: &Pass, y: &mut [f32]) {
    let (len, vectors) = (pass.x.len(), y.len().div_ceil(S::LANES));
    for first in (0..vectors).step_by(N) {
        let (mut panels, mut units, mut sums) = ([0; N], [0; N], [simd.zero(); N]);
        for n in 0..N {
            let vector = (first + n).min(vectors - 1);
            (panels[n], units[n]) = (vector * len * S::LANES, vector_start(vector, y.len(), S::LANES));
            sums[n] = simd.get(pass.biases(), units[n], y.len());
        }
        let [sums] = products(
            simd,
            (pass.x, [0]),
            (pass.packed, panels),
            &Line { count: len, step: S::LANES },
            [sums],
        );
        for n in 0..N {
            simd.put(sums[n], y, units[n], y.len());
        }
    }
}

/// For many samples: the lanes hold those, and the weights are broadcast from θ.
fn by_samples(work: Forward) {
    if work.pass.lanes == 1 {
        return forward(work);
    }
    let Forward { pass, y, scratch, .. } = work;
    let (lanes, units, len) = (pass.lanes, pass.biases().len(), pass.step.input().size());
    let all = 0..pass.samples.div_ceil(lanes);
    pass.threads.share_unevenly(all, &|bundle| bundle * lanes * units, [y], scratch, &|bundles, [y], scratch| {
        let x = &pass.x[bundles.start * lanes * len..][..y.len() / units * len];
        // Unit, then sample.
        let (columns, stride) = (bundles.len() * lanes, PIECE * lanes);
        let (sums, woven) = scratch.split_at_mut(units * columns);
        sums.chunks_exact_mut(columns).zip(pass.biases()).for_each(|(sums, &bias)| sums.fill(bias));
        for start in (0..len).step_by(PIECE) {
            let count = PIECE.min(len - start);
            for (x, woven) in x.chunks(lanes * len).zip(woven.chunks_mut(stride)) {
                let lines = lines_of(x, len).map(|line| line.get(start..).unwrap_or_default());
                weave(lanes, &lines, &mut woven[..count * lanes]);
            }
            let product = Product {
                scalars: &pass.weights()[start..],
                rows: Walk::line(Axis::new(units, len, columns)),
                group: [0],
                vectors: woven,
                columns,
                depth: Line { count, step: lanes },
                repeat: Repeat::ONCE,
            };
            dispatch_wide!(lanes, simd => product.run_whole(simd, stride, Plain { values: sums, adds: true }));
        }
        for (bundle, y) in y.chunks_mut(lanes * units).enumerate() {
            unweave(lanes, &sums[bundle * lanes..], [units, columns], y);
        }
    });
}
