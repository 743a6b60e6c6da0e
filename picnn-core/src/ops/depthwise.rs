//! Depthwise convolution: the lanes hold maps, and where those are few, several pixels of them.

pub(super) use super::int8::write_kernels as write_int8;
use super::int8::{self, Record};
use super::weighted::{self, Piece};
use super::{Attributes, Backward, Context, Forward, KernelPlan, Node, Signature, Weights};
use crate::error::{Misfit, tri};
use crate::kernels::float::depthwise::{self as kernels, Kernels, pixels_per_vector};
use crate::kernels::int8::{Mode, depthwise as int8_kernel};
use crate::kernels::simd::dispatch;
use crate::kernels::{Geometry, larger};
use crate::{Activation, Window};

pub(super) const SIGNATURE: Signature = Signature::weighted(Weights::ByTap);

pub(super) const fn attributes(window: &mut Window, list: &mut Attributes) {
    list.window("kernel", window).required();
}

pub(super) const fn plan(window: Window, Context { input, job, .. }: Context) -> Result<KernelPlan, Misfit> {
    let geometry = tri!(Geometry::new(input, input.channels, window, "kernel"));
    // What one vector reads of a band should stay in the first cache for the next, which shares its lines.
    let line = if input.channels < 16 { input.channels } else { 16 };
    let rows = 6144
        / (geometry.stride[0].saturating_mul(input.columns).saturating_add(geometry.output.columns))
            .saturating_mul(line);
    let geometry = geometry.with_band(larger(rows, 8), job.samples);
    let rows = geometry.taps().saturating_add(1).saturating_mul(input.channels.next_multiple_of(job.lanes));
    let is_wide = job.lanes > 1;
    Ok(KernelPlan {
        geometry,
        clamp: true,
        backward_scratch: rows,
        packed: if is_wide { rows } else { 0 },
        pack: if is_wide { Some(pack) } else { None },
        ..KernelPlan::new(input, geometry.output)
            .with_weights(geometry.taps())
            .with_kernels(forward, backward)
            .local()
            .in_bundles_at(1.5 * geometry.taps() as f32 + 6.0)
    })
}

/// Gives each tap, and then the biases, whole vectors. With one lane, that is θ's own order.
fn pack(node: &Node, lanes: usize, learned: &[f32], packed: &mut [f32]) {
    let g = &node.kernel.geometry;
    let bundle = node.kernel.bundle();
    let maps = g.input.channels;
    let copies = pixels_per_vector(g, lanes);
    packed.fill(0.0);
    for (tap, row) in
        learned.chunks_exact(maps / bundle).zip(packed.chunks_exact_mut(maps.next_multiple_of(lanes)))
    {
        for copy in row.chunks_exact_mut(maps).take(copies) {
            match bundle {
                1 => copy.copy_from_slice(tap),
                _ => copy.chunks_exact_mut(bundle).zip(tap).for_each(|(lanes, weight)| lanes.fill(*weight)),
            }
        }
    }
}

fn forward(Forward { pass, clamp, y, .. }: Forward) {
    let g = pass.geometry();
    let biases = &pass.packed[g.taps() * g.input.channels.next_multiple_of(pass.lanes)..];
    let kernels = Kernels { packed: pass.packed, biases: Some(biases), clamp, adds: false };
    pass.threads.share(0..pass.samples * g.output.rows, [y], &mut [], &|rows, [y], _| {
        for band in g.bands(rows.clone()) {
            kernels.convolve(pass.lanes, &band, pass.x, &mut y[band.outputs(rows.start)]);
        }
    });
}

fn backward(work: Backward) {
    weighted::backward(work, 1, |Piece { pass, dy, dx, adds, gradient, scratch, .. }| {
        let g = pass.geometry();
        let lanes = pass.lanes;
        // With a stride of 1 the input's gradient is a convolution too, which stores far less than scattering.
        let scatters = !dx.is_empty() && g.stride != [1, 1];
        if scatters {
            super::begin(dx, adds);
        } else if !dx.is_empty() {
            let g = g.reversed();
            let kernels = Kernels { packed: pass.packed, biases: None, clamp: Activation::UNLIMITED, adds };
            for band in g.bands(0..pass.samples * g.output.rows) {
                kernels.convolve(lanes, &band, dy, &mut dx[band.outputs(0)]);
            }
        }
        // The weights' gradient, laid out as they are packed.
        let row = g.input.channels.next_multiple_of(lanes);
        let gradients = &mut scratch[..if gradient.is_empty() { 0 } else { g.taps() * row }];
        gradients.fill(0.0);
        for band in g.bands(0..pass.samples * g.output.rows) {
            let dy = &dy[band.outputs(0)];
            if !gradients.is_empty() {
                kernels::weight_gradient(lanes, &band, pass.x, dy, gradients);
            }
            if scatters {
                kernels::scatter(lanes, &band, pass.packed, dy, dx);
            }
        }
        let bundle = pass.node.kernel.bundle();
        let used = g.input.channels * pixels_per_vector(g, lanes);
        for (tap, gradients) in
            gradient.chunks_exact_mut(pass.biases().len()).zip(gradients.chunks_exact(row))
        {
            for pixel in gradients[..used].chunks_exact(g.input.channels) {
                dispatch!(lanes, simd => simd.cover(pixel.len(), #[inline(always)] |at, width| {
                    simd.add_by_channel(simd.get(pixel, at, width), tap, at, width, bundle);
                }));
            }
        }
    });
}

pub(super) const fn plan_int8(shapes: KernelPlan, context: Context) -> Result<KernelPlan, Misfit> {
    if !shapes.geometry.is_plain() {
        return Err(Misfit::NoInt8);
    }
    Ok(int8::with_vectors(
        shapes.with_body(int8_kernel::body_len(&shapes.geometry), forward_int8),
        Mode::Depthwise,
        context.job,
    ))
}

fn forward_int8(mut work: Forward) {
    if int8::ran_on_vectors(&mut work, Mode::Depthwise) {
        return;
    }
    let g = work.pass.geometry();
    let Record { head, body, .. } = Record::of(&work.pass);
    let kernels = int8_kernel::Kernels::new(g, head, body);
    work.each_sample(|x, y, _| kernels.convolve(0..g.output.rows, x, y));
}
