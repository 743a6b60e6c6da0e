//! Transposed convolution of one sample.
//!
//! In floats each tap is a 1x1 convolution, which is added to outputs that are a stride apart. In int8 a sum has no
//! room in the output, so with one lane each output pixel gathers the input pixels whose kernels reach it.

use core::ops::Range;

use super::Geometry;
use super::float::product::{Plain, Product, Repeat};
use super::float::reduction::Line;
use super::int8::conv::PREFIX;
use super::int8::{Head, rescale};
use super::simd::dispatch;
use super::strided::{Loop, Strided};

/// The input pixels that one tap takes to some of the output.
struct Tap {
    /// Where it starts in a map's kernel.
    in_kernel: usize,
    /// Where the first of its pixels is in the input, and among the output's rows.
    in_input: usize,
    in_output: usize,
    /// From there, through the input and through the output.
    pixels: Strided,
}

/// The taps that reach any of these `rows` of the output.
fn taps(g: &Geometry, rows: Range<usize>) -> impl Iterator<Item = Tap> {
    // The inputs that a tap takes to some `outputs`, and where among those the first lands.
    let along = |axis: usize, tap: usize, outputs: &Range<usize>| {
        let offset = tap * usize::from(g.dilation[axis]);
        let uncut = |output: usize| output + g.padding[axis][0];
        let inputs_before = |output| uncut(output).saturating_sub(offset).div_ceil(g.stride[axis]);
        let inputs = inputs_before(outputs.start)..inputs_before(outputs.end).min(g.input.sides()[axis]);
        (!inputs.is_empty()).then(|| (inputs.start * g.stride[axis] + offset - uncut(outputs.start), inputs))
    };
    (0..g.taps()).filter_map(move |tap| {
        let (top, down) = along(0, tap / g.size[1], &rows)?;
        let (left, across) = along(1, tap % g.size[1], &(0..g.output.columns))?;
        let channels = g.input.channels;
        let maps = g.output.channels;
        Some(Tap {
            in_kernel: tap * channels,
            in_input: (down.start * g.input.columns + across.start) * channels,
            in_output: top * g.row_len() + left * maps,
            pixels: Strided::new([
                Loop::ONCE,
                Loop::new(down.len(), g.input.columns * channels, g.stride[0].saturating_mul(g.row_len())),
                Loop::new(across.len(), channels, g.stride[1].saturating_mul(maps)),
            ]),
        })
    })
}

/// Fills `y` with these `rows` of the output. The `kernels` are packed as a convolution's are.
pub fn floats(
    lanes: usize,
    g: &Geometry,
    [kernels, biases]: [&[f32]; 2],
    rows: Range<usize>,
    x: &[f32],
    y: &mut [f32],
) {
    dispatch!(lanes, simd => for pixel in y.chunks_exact_mut(biases.len()) {
        simd.cover(biases.len(), #[inline(always)] |at, width| simd.put(simd.get(biases, at, width), pixel, at, width));
    });
    for tap in taps(g, rows) {
        let product = Product {
            scalars: &x[tap.in_input..],
            rows: tap.pixels,
            group: [0],
            vectors: &kernels[tap.in_kernel * lanes..],
            columns: g.output.channels,
            depth: Line { count: g.input.channels, step: lanes },
            repeat: Repeat::ONCE,
        };
        let sums = Plain { values: &mut y[tap.in_output..], adds: true };
        dispatch!(lanes, simd => product.run_packed::<_, 8>(simd, g.patch() * lanes, sums));
    }
}

/// Adds to the gradient of the kernels of some `maps`.
pub fn add_weights_gradient(
    lanes: usize,
    g: &Geometry,
    maps: Range<usize>,
    x: &[f32],
    dy: &[f32],
    gradient: &mut [f32],
) {
    for tap in taps(g, 0..g.output.rows) {
        let product = Product {
            scalars: &dy[tap.in_output + maps.start..],
            rows: Strided::line(Loop::new(maps.len(), 1, g.patch())),
            group: [0],
            vectors: &x[tap.in_input..],
            columns: g.input.channels,
            depth: tap.pixels.swapped(),
            repeat: Repeat::ONCE,
        };
        let sums = Plain { values: &mut gradient[tap.in_kernel..], adds: true };
        dispatch!(lanes, simd => product.run::<_, 8>(simd, sums));
    }
}

/// Adds to the gradient of the input.
pub fn add_input_gradient(lanes: usize, g: &Geometry, weights: &[f32], dy: &[f32], dx: &mut [f32]) {
    for tap in taps(g, 0..g.output.rows) {
        let product = Product {
            scalars: &dy[tap.in_output..],
            rows: tap.pixels.swapped(),
            group: [0],
            vectors: &weights[tap.in_kernel..],
            columns: g.input.channels,
            depth: Line { count: g.output.channels, step: g.patch() },
            repeat: Repeat::ONCE,
        };
        let sums = Plain { values: &mut dx[tap.in_input..], adds: true };
        dispatch!(lanes, simd => product.run::<_, 8>(simd, sums));
    }
}

/// The words of each map in an int8 record: its bias, its factor, then its kernel.
pub const fn map_len(g: &Geometry) -> usize {
    g.patch().div_ceil(4).saturating_add(PREFIX)
}

/// So many maps share the work of finding an output pixel's sources.
const MAPS_AT_ONCE: usize = if crate::MAX_LANES > 1 { 64 } else { 8 };

/// Fills `y` with these `rows` of the output, from an int8 record's `body`.
pub fn bytes(
    lanes: usize,
    g: &Geometry,
    head: &Head,
    body: &[i32],
    rows: Range<usize>,
    x: &[i8],
    y: &mut [i8],
) {
    let channels = g.input.channels;
    let map_len = map_len(g);
    let pixels = rows.flat_map(|row| (0..g.output.columns).map(move |column| [row, column]));
    dispatch!(lanes, _simd => for (pixel, y) in pixels.zip(y.chunks_exact_mut(g.output.channels)) {
        for (y, maps) in y.chunks_mut(MAPS_AT_ONCE).zip(body.chunks(MAPS_AT_ONCE.saturating_mul(map_len))) {
            let mut sums = [0_i32; MAPS_AT_ONCE];
            each_source(g, pixel, #[inline(always)] |tap, from| {
                for (sum, words) in sums.iter_mut().zip(maps.chunks_exact(map_len)) {
                    let weights = &bytemuck::cast_slice(&words[PREFIX..])[tap..][..channels];
                    *sum = sum.wrapping_add(dot(&x[from..][..channels], head.input_zero as i16, weights));
                }
            });
            for ((y, sum), words) in y.iter_mut().zip(sums).zip(maps.chunks_exact(map_len)) {
                *y = head.byte(rescale::requantise(sum.wrapping_add(words[0]), words[1], words[2]));
            }
        }
    });
}

/// The factors are kept to 16 bits, for which vectors have a multiply-add.
#[inline(always)]
fn dot(x: &[i8], zero: i16, weights: &[i8]) -> i32 {
    let mut sum = 0_i32;
    for (&x, &weight) in x.iter().zip(weights) {
        sum = sum.wrapping_add(i32::from(i16::from(x).wrapping_sub(zero)).wrapping_mul(weight.into()));
    }
    sum
}

/// Calls `visit` for each tap that reaches an output pixel, with where the tap starts in a map's kernel and where
/// the pixel that it multiplies starts in the input.
#[inline(always)]
fn each_source(g: &Geometry, pixel: [usize; 2], mut visit: impl FnMut(usize, usize)) {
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
