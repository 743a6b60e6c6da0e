//! An int8 transposed convolution on vectors, as a plain convolution.
//!
//! With a stride of s, each input pixel stands for s × s output pixels: its *phases*. Each phase has its own share of
//! the kernel's taps. So a convolution with the maps of all the phases gives every output, which is then put in its place.

use bytemuck::{cast_slice, cast_slice_mut};

use crate::error::each;
use crate::kernels::int8::Mode;
use crate::kernels::int8::conv::{self, PREFIX};
use crate::kernels::int8::vector::{self, Weighted};
use crate::kernels::runs::Runs;
use crate::kernels::{Geometry, transposed};
use crate::ops::int8::Record;
use crate::ops::{Forward, KernelPlan, Node};
use crate::{MAX_VALUES, Shape};

/// That convolution, if its phases cover the output and each has a tap.
const fn convolution(g: &Geometry) -> Option<Geometry> {
    let mut sides = [0; 2];
    let mut size = [0; 2];
    each!(axis in 0..2 => {
        size[axis] = g.size[axis].div_ceil(g.stride[axis]);
        sides[axis] = g.input.sides()[axis] + size[axis] - 1;
        let covers = sides[axis].saturating_mul(g.stride[axis]) >= g.padding[axis][0] + g.output.sides()[axis];
        if !covers || g.stride[axis] > g.size[axis] || !g.is_plain() {
            return None;
        }
    });
    let output = Shape::new(sides[0], sides[1], g.output.channels.saturating_mul(g.stride[0] * g.stride[1]));
    let padding = [[size[0] - 1; 2], [size[1] - 1; 2]];
    if output.size() > MAX_VALUES {
        None
    } else {
        Some(Geometry { size, padding, ..Geometry::pointwise(g.input, output) })
    }
}

/// What is packed starts with the convolution's body, and the scratch memory with its output.
pub(super) const fn with_vectors(plan: KernelPlan, lanes: usize) -> KernelPlan {
    let (Some(g), true) = (convolution(&plan.geometry), vector::may_serve(lanes)) else { return plan };
    let [packed, scratch] = vector::lengths(&g, Mode::Conv, lanes);
    let packed = packed.saturating_add(body_room(&g)).next_multiple_of(lanes);
    KernelPlan { packed, forward_scratch: scratch.saturating_add(output_room(&g)), pack: Some(pack), ..plan }
}

const fn body_room(g: &Geometry) -> usize {
    conv::body_len(g).next_multiple_of(crate::MAX_LANES)
}

const fn output_room(g: &Geometry) -> usize {
    g.output.size().div_ceil(4).next_multiple_of(crate::MAX_LANES)
}

fn pack(node: &Node, lanes: usize, learned: &[f32], packed: &mut [f32]) {
    let own = &node.kernel.geometry;
    let Some(g) = convolution(own) else { return };
    let Record { head, body, .. } = Record::new(node, learned);
    let (plain, packed) = packed.split_at_mut(body_room(&g));
    plain.fill(0.0);
    let plain = &mut cast_slice_mut::<_, i32>(plain)[..conv::body_len(&g)];
    let channels = g.input.channels;
    for (output, words) in plain.chunks_exact_mut(conv::map_len(&g)).enumerate() {
        let phase = output / own.output.channels;
        let from =
            &body[output % own.output.channels * transposed::map_len(own)..][..transposed::map_len(own)];
        let (prefix, kernel) = words.split_at_mut(PREFIX);
        let kernel = cast_slice_mut::<_, i8>(kernel);
        // Later taps take earlier inputs, so the kernel is turned.
        for (row, down) in
            (0..g.size[0]).rev().zip((phase / own.stride[1]..own.size[0]).step_by(own.stride[0]))
        {
            for (column, across) in
                (0..g.size[1]).rev().zip((phase % own.stride[1]..own.size[1]).step_by(own.stride[1]))
            {
                let tap =
                    &cast_slice(&from[PREFIX..])[(down * own.size[1] + across) * channels..][..channels];
                kernel[4 * row * conv::row_words(&g) + column * channels..][..channels].copy_from_slice(tap);
            }
        }
        let sum = kernel.iter().fold(0_i32, |sum, &weight| sum.wrapping_add(weight.into()));
        prefix.copy_from_slice(&[from[0].wrapping_sub(head.input_zero.wrapping_mul(sum)), from[1], from[2]]);
    }
    vector::pack(lanes, &g, Mode::Conv, (head, plain), packed);
}

/// Runs the layer, unless that is left to the kernel for one lane.
pub(super) fn ran_on_vectors(work: &mut Forward) -> bool {
    let pass = work.pass;
    let own = pass.geometry();
    let (Some(g), true) = (convolution(own), vector::serve(pass.lanes)) else { return false };
    let head = Record::of(&pass).head;
    let layer = Weighted { geometry: &g, mode: Mode::Conv, head, packed: &pass.packed[body_room(&g)..] };
    let maps = own.output.channels;
    work.each_sample(|x, y, scratch| {
        let (phases, scratch) = scratch.split_at_mut(output_room(&g));
        let phases = &mut cast_slice_mut(phases)[..g.output.size()];
        vector::weighted(pass.lanes, layer, 0..g.output.rows, x, phases, scratch);
        for (row, y) in (own.padding[0][0]..).zip(y.chunks_exact_mut(own.row_len())) {
            let phases =
                &phases[row / own.stride[0] * g.row_len() + row % own.stride[0] * own.stride[1] * maps..];
            for first in 0..own.stride[1].min(own.output.columns) {
                let column = own.padding[1][0] + first;
                let count = (own.output.columns - first).div_ceil(own.stride[1]);
                let runs = Runs { count, len: maps, steps: [g.output.channels, own.stride[1] * maps] };
                let start = column / own.stride[1] * g.output.channels + column % own.stride[1] * maps;
                runs.copy(pass.lanes, &phases[start..], &mut y[first * maps..]);
            }
        }
    });
    true
}
