//! Transposed convolution, which enlarges maps by weights that it learns.

#[cfg(simd)]
mod phases;

use super::int8::Record;
pub(super) use super::int8::write_kernels as write_int8;
use super::weighted::{self, Piece};
use super::{Attributes, Backward, Context, Forward, KernelPlan, Signature, Weights, conv};
use crate::error::{Misfit, count, each, tri};
use crate::kernels::{Geometry, MAX_SIDE, transposed};
use crate::{MAX_VALUES, Padding, Shape, Window};

pub(super) const SIGNATURE: Signature = Signature::weighted(Weights::ByMap);

pub(super) const fn attributes(
    maps: &mut usize,
    window: &mut Window,
    output_padding: &mut [usize; 2],
    list: &mut Attributes,
) {
    list.count("maps", maps).required();
    list.window("kernel", window).required();
    list.pair("output_padding", output_padding);
}

pub(super) const fn plan(
    maps: usize,
    window: Window,
    output_padding: [usize; 2],
    Context { input, job, .. }: Context,
) -> Result<KernelPlan, Misfit> {
    let mut sides = [0; 2];
    let mut padding = [[0; 2]; 2];
    each!(axis in 0..2 => {
        tri!(Geometry::check(&window, axis, "kernel"));
        if output_padding[axis] > MAX_SIDE {
            return Err(Misfit::Size { option: "output_padding", found: output_padding[axis], most: MAX_SIDE });
        }
        let strided = input.sides()[axis].saturating_mul(window.stride[axis]);
        padding[axis] = window.padding_along(axis, strided);
        let whole = (strided - window.stride[axis]).saturating_add(window.span(axis));
        sides[axis] = match window.padding {
            Padding::Same => strided.saturating_add(output_padding[axis]),
            _ => whole.saturating_add(output_padding[axis]).saturating_sub(padding[axis][0] + padding[axis][1]),
        };
        if sides[axis] == 0 {
            return Err(Misfit::Option { option: "padding", expected: "less than the output that it is cut from" });
        }
    });
    let output = Shape::new(sides[0], sides[1], tri!(count("maps", maps, MAX_VALUES)));
    let Window { size, stride, dilation, .. } = window;
    let geometry = Geometry { size, stride, dilation, padding, ..Geometry::pointwise(input, output) };
    let plan = KernelPlan::new(input, output).with_weights(geometry.patch()).with_kernels(forward, backward);
    let packs = job.lanes > 1;
    Ok(KernelPlan {
        geometry,
        macs: (plan.weights as u64).saturating_mul(input.pixels() as u64),
        packed: if packs { maps.next_multiple_of(job.lanes).saturating_mul(geometry.patch()) } else { 0 },
        pack: if packs { Some(conv::pack) } else { None },
        ..plan
    })
}

fn forward(work: Forward) {
    let pass = work.pass;
    let kernels = if pass.lanes > 1 { pass.packed } else { pass.weights() };
    work.by_rows(&|sample, rows, y| {
        transposed::floats(
            pass.lanes,
            pass.geometry(),
            [kernels, pass.biases()],
            rows,
            pass.input(sample),
            y,
        );
    });
}

fn backward(work: Backward) {
    let maps = work.pass.geometry().output.channels;
    weighted::backward(work, maps, piece);
}

fn piece(Piece { pass, dy, dx, adds, maps, gradient, .. }: Piece) {
    let g = pass.geometry();
    let samples = dy.chunks_exact(g.output.size());
    if !gradient.is_empty() {
        for (sample, dy) in samples.clone().enumerate() {
            transposed::add_weights_gradient(pass.lanes, g, maps.clone(), pass.input(sample), dy, gradient);
        }
    }
    super::begin(dx, adds);
    for (dx, dy) in dx.chunks_exact_mut(g.input.size()).zip(samples) {
        transposed::add_input_gradient(pass.lanes, g, pass.weights(), dy, dx);
    }
}

#[cfg_attr(not(simd), expect(unused_variables, reason = "there are no lanes to choose"))]
pub(super) const fn plan_int8(shapes: KernelPlan, context: Context) -> Result<KernelPlan, Misfit> {
    let words = transposed::map_len(&shapes.geometry).saturating_mul(shapes.output.channels);
    let plan = shapes.with_body(words, forward_int8);
    #[cfg(simd)]
    let plan = phases::with_vectors(plan, context.job.lanes);
    Ok(plan)
}

fn forward_int8(mut work: Forward) {
    #[cfg(simd)]
    if phases::ran_on_vectors(&mut work) {
        return;
    }
    let lanes = work.pass.lanes;
    let g = work.pass.geometry();
    let Record { head, body, .. } = Record::of(&work.pass);
    work.each_sample(|x, y, _| transposed::bytes(lanes, g, &head, body, 0..g.output.rows, x, y));
}
