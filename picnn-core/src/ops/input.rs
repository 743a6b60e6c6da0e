//! The PiCNN report's input layer, which spreads the channels over more feature maps.

pub(super) use super::int8::no_body as write_int8;
use super::{Attributes, Backward, Context, Forward, KernelPlan, Signature};
use crate::error::{Misfit, count, tri};
use crate::kernels::float::sums::accumulate;
use crate::{MAX_VALUES, Shape};

pub(super) const SIGNATURE: Signature = Signature::MOVES;

pub(super) const fn attributes(maps: &mut usize, list: &mut Attributes) {
    list.count("maps", maps).required();
}

pub(super) const fn plan(maps: usize, Context { input, .. }: Context) -> Result<KernelPlan, Misfit> {
    if !tri!(count("maps", maps, MAX_VALUES)).is_multiple_of(input.channels) {
        return Err(Misfit::Spread { channels: input.channels, maps });
    }
    let kernel = KernelPlan::new(input, Shape { channels: maps, ..input }).with_kernels(forward, backward);
    Ok(KernelPlan { copies: maps == input.channels, ..kernel.in_bundles_at(0.0) })
}

fn forward(Forward { pass, y, .. }: Forward) {
    let channels = pass.geometry().input.channels;
    let maps = pass.geometry().output.channels;
    for (pixel, spread) in pass.x.chunks_exact(channels).zip(y.chunks_exact_mut(maps)) {
        match pixel {
            [grey] => spread.fill(*grey),
            _ => spread.chunks_exact_mut(channels).for_each(|copy| copy.copy_from_slice(pixel)),
        }
    }
}

fn backward(Backward { pass, dy, dx, adds, .. }: Backward) {
    super::begin(dx, adds);
    let channels = pass.geometry().input.channels;
    let maps = pass.geometry().output.channels;
    for (pixel, spread) in dx.chunks_exact_mut(channels).zip(dy.chunks_exact(maps)) {
        spread.chunks_exact(channels).for_each(|copy| accumulate(pixel, copy));
    }
}

pub(super) const fn plan_int8(shapes: KernelPlan, _: Context) -> Result<KernelPlan, Misfit> {
    Ok(shapes.with_body(0, forward_int8))
}

fn forward_int8(mut work: Forward) {
    let g = work.pass.geometry();
    work.each_sample(|x, y, _| {
        for (pixel, spread) in x.chunks(g.input.channels).zip(y.chunks_mut(g.output.channels)) {
            spread.chunks_mut(pixel.len()).for_each(|copy| copy.copy_from_slice(pixel));
        }
    });
}
