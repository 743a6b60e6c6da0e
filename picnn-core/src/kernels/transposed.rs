//! Transposed convolution of one sample. Each output pixel gathers the input pixels whose kernels reach it.

use core::ops::Range;

use super::Geometry;
use super::int8::conv::PREFIX;
use super::int8::{Head, rescale};
use super::simd::dispatch;

/// Calls `visit` with each pixel's start among these output `rows`, its row and its column.
#[inline(always)]
fn each_pixel(g: &Geometry, rows: Range<usize>, mut visit: impl FnMut(usize, [usize; 2])) {
    for (row, start) in rows.zip((0..).step_by(g.row_len())) {
        for column in 0..g.output.columns {
            visit(start + column * g.output.channels, [row, column]);
        }
    }
}

/// Calls `visit` for each tap that reaches an output pixel, with where the tap starts in a map's kernel and where
/// the pixel that it multiplies starts in the input.
#[inline(always)]
fn each_tap(g: &Geometry, pixel: [usize; 2], mut visit: impl FnMut(usize, usize)) {
    let taps = |axis: usize| {
        (0..g.size[axis]).filter_map(move |tap| {
            let start =
                (pixel[axis] + g.padding[axis][0]).checked_sub(tap * usize::from(g.dilation[axis]))?;
            let source = start / g.stride[axis];
            (source * g.stride[axis] == start && source < g.input.sides()[axis]).then_some((tap, source))
        })
    };
    for (down, row) in taps(0) {
        for (across, column) in taps(1) {
            visit(
                (down * g.size[1] + across) * g.input.channels,
                (row * g.input.columns + column) * g.input.channels,
            );
        }
    }
}

/// Fills `y` with these `rows` of the output.
pub fn floats(
    lanes: usize,
    g: &Geometry,
    [weights, biases]: [&[f32]; 2],
    rows: Range<usize>,
    x: &[f32],
    y: &mut [f32],
) {
    dispatch!(lanes, simd => each_pixel(g, rows, #[inline(always)] |to, pixel| {
        let y = &mut y[to..][..biases.len()];
        y.copy_from_slice(biases);
        each_tap(g, pixel, #[inline(always)] |tap, from| {
            for (y, kernel) in y.iter_mut().zip(weights.chunks_exact(g.patch())) {
                let mut sum = simd.zero();
                simd.cover(g.input.channels, #[inline(always)] |at, width| {
                    sum = simd.mul_add(simd.get(x, from + at, width), simd.get(kernel, tap + at, width), sum);
                });
                *y += simd.total(sum);
            }
        });
    }));
}

/// Adds to the gradient of the weights and, unless it is empty, to that of the input.
pub fn add_gradients(
    lanes: usize,
    g: &Geometry,
    weights: &[f32],
    x: &[f32],
    dy: &[f32],
    [of_weights, dx]: [&mut [f32]; 2],
) {
    dispatch!(lanes, simd => each_pixel(g, 0..g.output.rows, #[inline(always)] |to, pixel| {
        each_tap(g, pixel, #[inline(always)] |tap, from| {
            for (&dy, start) in dy[to..][..g.output.channels].iter().zip((tap..).step_by(g.patch())) {
                simd.cover(g.input.channels, #[inline(always)] |at, width| {
                    simd.add_to(simd.get(x, from + at, width) * simd.splat(dy), of_weights, start + at, width);
                    if !dx.is_empty() {
                        simd.add_to(simd.get(weights, start + at, width) * simd.splat(dy), dx, from + at, width);
                    }
                });
            }
        });
    }));
}

/// The words of each map in an int8 record: its bias, its factor, then its kernel.
pub const fn map_len(g: &Geometry) -> usize {
    g.patch().div_ceil(4).saturating_add(PREFIX)
}

/// Fills `y` with these `rows` of the output, from an int8 record's `body`.
pub fn bytes(g: &Geometry, head: &Head, body: &[i32], rows: Range<usize>, x: &[i8], y: &mut [i8]) {
    each_pixel(g, rows, |to, pixel| {
        for (y, words) in y[to..].iter_mut().zip(body.chunks_exact(map_len(g))) {
            let kernel = bytemuck::cast_slice::<_, i8>(&words[PREFIX..]);
            let mut sum = words[0];
            each_tap(g, pixel, |tap, from| {
                for (&x, &weight) in x[from..][..g.input.channels].iter().zip(&kernel[tap..]) {
                    sum = sum
                        .wrapping_add(i32::from(x).wrapping_sub(head.input_zero).wrapping_mul(weight.into()));
                }
            });
            *y = head.byte(rescale::requantise(sum, words[1], words[2]));
        }
    });
}
