//! The dense layer. The lanes hold a unit's inputs or, where that is faster, units or samples.

mod dots;

pub(super) use dots::sum_over_inputs;

pub(super) use super::conv::write_int8;
use super::int8::{self, Record};
use super::{Attributes, Context, Forward, KernelPlan, Pass, Signature, Weights};
use super::{conv, estimate};
use crate::MAX_VALUES;
use crate::error::{Misfit, count, tri};
use crate::kernels::float::interleave::{deinterleave, interleave, lines_of};
use crate::kernels::float::product::{Plain, Product, Repeat, vector_start};
use crate::kernels::float::reduction::Line;
use crate::kernels::float::tile::products;
use crate::kernels::int8::{Mode, conv as int8_kernel};
use crate::kernels::simd::{MAX_LANES, Simd, dispatch_wide};
use crate::kernels::strided::{Loop, Strided};
use crate::{Job, Shape};

/// The most weights that are worth a packed copy. Larger layers wait for memory however they are laid out.
const PACKED: usize = 1 << 18;

/// The inputs of each sample that are interleaved at a time.
const PIECE: usize = 512;

pub(super) const SIGNATURE: Signature = Signature::weighted(Weights::ByMap);

pub(super) const fn attributes(units: &mut usize, list: &mut Attributes) {
    list.count("units", units).required();
}

pub(super) const fn plan(units: usize, context: Context) -> Result<KernelPlan, Misfit> {
    let kernel = tri!(by_inputs(units, context));
    let Job { samples, lanes, training, .. } = context.job;
    let len = context.input.size();
    if MAX_LANES == 1 || lanes == 1 {
        return Ok(kernel);
    }
    if samples == 1 && !training && (units > lanes || len < 8 * lanes) && kernel.weights <= PACKED {
        let packed = len * units.next_multiple_of(lanes);
        return Ok(KernelPlan { packed, pack: Some(conv::pack), forward: Some(by_units), ..kernel });
    }
    let weights = len as f32 * units as f32;
    let interleaving = estimate::of_interleaving(lanes) * (len + units) as f32;
    let interleaved = samples.div_ceil(lanes) as f32 * (1.15 * weights + interleaving);
    let dotted =
        samples.next_multiple_of(4) as f32 * units as f32 * (1.5 * len.div_ceil(lanes) as f32 + 10.0);
    let forward_scratch = samples.next_multiple_of(lanes).saturating_mul(PIECE + units);
    Ok(if interleaved < dotted {
        KernelPlan { forward_scratch, forward: Some(by_samples), ..kernel }
    } else {
        kernel
    })
}

pub(super) const fn by_inputs(
    units: usize,
    Context { input, job, .. }: Context,
) -> Result<KernelPlan, Misfit> {
    let output = Shape::flat(tri!(count("units", units, MAX_VALUES)));
    let flat = KernelPlan::new(Shape::flat(input.size()), output).with_weights(input.size());
    let geometry = flat.geometry.banded(job.lanes, job.samples);
    let backward_scratch = conv::backward::scratch_len(&geometry, job.lanes);
    Ok(KernelPlan { geometry, backward_scratch, ..flat.with_kernels(forward, conv::backward::backward) })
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
    let len = pass.x.len();
    let vectors = y.len().div_ceil(S::LANES);
    for first in (0..vectors).step_by(N) {
        let mut panels = [0; N];
        let mut units = [0; N];
        let mut sums = [simd.zero(); N];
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
    let lanes = pass.lanes;
    let units = pass.biases().len();
    let len = pass.node.input().size();
    let all = 0..pass.samples.div_ceil(lanes);
    pass.threads.share_unevenly(all, &|bundle| bundle * lanes * units, [y], scratch, &|bundles, [y], scratch| {
        let x = &pass.x[bundles.start * lanes * len..][..y.len() / units * len];
        // Unit, then sample.
        let columns = bundles.len() * lanes;
        let stride = PIECE * lanes;
        let (sums, interleaved) = scratch.split_at_mut(units * columns);
        sums.chunks_exact_mut(columns).zip(pass.biases()).for_each(|(sums, &bias)| sums.fill(bias));
        for start in (0..len).step_by(PIECE) {
            let count = PIECE.min(len - start);
            for (x, interleaved) in x.chunks(lanes * len).zip(interleaved.chunks_mut(stride)) {
                let lines = lines_of(x, len).map(|line| line.get(start..).unwrap_or_default());
                interleave(lanes, &lines, &mut interleaved[..count * lanes]);
            }
            let product = Product {
                scalars: &pass.weights()[start..],
                rows: Strided::line(Loop::new(units, len, columns)),
                group: [0],
                vectors: interleaved,
                columns,
                depth: Line { count, step: lanes },
                repeat: Repeat::ONCE,
            };
            dispatch_wide!(lanes, simd => product.run_whole(simd, stride, Plain { values: sums, adds: true }));
        }
        for (bundle, y) in y.chunks_mut(lanes * units).enumerate() {
            deinterleave(lanes, &sums[bundle * lanes..], [units, columns], y);
        }
    });
}

pub(super) const fn plan_int8(shapes: KernelPlan, context: Context) -> Result<KernelPlan, Misfit> {
    Ok(int8::with_vectors(
        shapes.with_body(int8_kernel::body_len(&shapes.geometry), forward_int8),
        Mode::Dense,
        context.job,
    ))
}

fn forward_int8(mut work: Forward) {
    if int8::ran_on_vectors(&mut work, Mode::Dense) {
        return;
    }
    let Record { head, body, .. } = Record::of(&work.pass);
    let kernels = int8_kernel::Kernels::new(work.pass.geometry(), head, body);
    work.each_sample(|x, y, _| int8_kernel::dense(&kernels, x, y));
}
