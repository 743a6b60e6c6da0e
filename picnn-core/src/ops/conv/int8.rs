//! The int8 form of convolution.

use crate::error::Misfit;
use crate::kernels::int8::Mode;
use crate::kernels::int8::conv::{self as kernel, Buffers, Kernels, Tiles};
use crate::ops::int8::{self, Record};
use crate::ops::{Context, Forward, KernelPlan};

pub(in crate::ops) const fn plan_int8(
    shapes: KernelPlan,
    Context { job, input_dies, .. }: Context,
) -> Result<KernelPlan, Misfit> {
    let g = &shapes.geometry;
    if !g.is_plain() {
        return Err(Misfit::NoInt8);
    }
    // Only where memory is what counts, since moving the input takes time.
    let overwrites = input_dies && job.lanes == 1 && job.samples == 1;
    let forward = if g.fused_pool == 1 { plain } else { pooled };
    let plan = KernelPlan {
        in_place: if overwrites { Some(kernel::in_place(g)) } else { None },
        forward_scratch: kernel::scratch_len(g),
        ..shapes.with_body(kernel::body_len(g), forward).local()
    };
    Ok(int8::with_vectors(plan, Mode::Conv, job))
}

fn plain(mut work: Forward) {
    forward(&mut work, kernel::plain_tiles);
}

fn pooled(mut work: Forward) {
    forward(&mut work, kernel::pooled_tiles);
}

fn forward(work: &mut Forward, tiles: Tiles) {
    if int8::ran_on_vectors(work, Mode::Conv) {
        return;
    }
    let g = work.pass.geometry();
    let Record { head, body, .. } = Record::of(&work.pass);
    let kernels = Kernels::with_tiles(g, head, body, tiles);
    let in_place = work.pass.node.kernel.in_place.map(|words| 4 * words);
    work.each_sample(|x, y, scratch| {
        kernel::convolve(g, &kernels, 0..g.output.rows, Buffers { x, y, in_place, scratch })
    });
}
