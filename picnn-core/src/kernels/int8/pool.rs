//! int8 pooling, for some rows of one sample. Only the global average changes the scale.

use core::ops::Range;

use super::dot::apart;
use super::{Head, rescale};
use crate::kernels::{Geometry, each_window};

/// Folds each window with `step`, and gives the result and the number of its cells to `finish`.
#[inline(always)]
fn pool(
    (g, rows): (&Geometry, Range<usize>),
    (x, y): (&[i8], &mut [i8]),
    start: i32,
    step: impl Fn(i32, i32) -> i32,
    finish: impl Fn(i32, i32) -> i8,
) {
    apart(
        #[inline(always)]
        || {
            each_window(
                g,
                rows,
                #[inline(always)]
                |to, from, cells| {
                    for (map, y) in y[to..][..g.input.channels].iter_mut().enumerate() {
                        let mut result = start;
                        cells.each(
                            #[inline(always)]
                            |offset, _| {
                                if let Some(&value) = x[from + offset + map..].first() {
                                    result = step(result, value.into())
                                }
                            },
                        );
                        *y = finish(result, cells.count() as i32);
                    }
                },
            )
        },
    );
}

#[derive(Clone, Copy)]
pub enum Pool<'a> {
    Max,
    Average,
    /// With its factor.
    GlobalAverage(&'a [i32]),
}

#[inline(always)]
#[cfg_attr(not(simd), expect(unused_variables, reason = "only vectors have lanes and need scratch memory"))]
pub fn run(
    lanes: usize,
    (kind, g, head): (Pool, &Geometry, &Head),
    rows: Range<usize>,
    x: &[i8],
    y: &mut [i8],
    scratch: &mut [f32],
) {
    #[cfg(simd)]
    if super::vector::serve(lanes)
        && !(matches!(kind, Pool::Average) && g.taps() > super::vector::MOST_AVERAGED)
    {
        return super::vector::pool(lanes, (kind, g, head), rows, x, y, scratch);
    }
    match kind {
        Pool::Max => pool((g, rows), (x, y), i32::MIN, i32::max, |largest, _| largest as i8),
        // Ties go away from zero.
        Pool::Average => pool((g, rows), (x, y), 0, i32::wrapping_add, |sum, cells| {
            (sum.saturating_add(if sum > 0 { cells / 2 } else { -(cells / 2) }) / cells.max(1)) as i8
        }),
        Pool::GlobalAverage(factor) => {
            pool((g, rows), (x, y), 0, i32::wrapping_add, |sum, cells| rescale_sum(head, factor, sum, cells))
        }
    }
}

/// The byte for a sum of so many `cells` of the input, times a `factor`.
#[inline(always)]
pub fn rescale_sum(head: &Head, factor: &[i32], sum: i32, cells: i32) -> i8 {
    head.byte(rescale::requantise(
        sum.wrapping_sub(head.input_zero.wrapping_mul(cells)),
        factor[0],
        factor[1],
    ))
}

/// The factor that turns a sum of so many `cells` into their mean, at a `ratio` of the input's scale to the
/// output's. It is divided in whole numbers, as LiteRT does it, since the shift decides the rounding.
pub fn mean_factor(ratio: f64, cells: usize) -> [i32; rescale::WORDS] {
    let [multiplier, shift] = rescale::encode(ratio);
    let finer = (cells.ilog2() as i32).min(31 + shift).max(0);
    [((i64::from(multiplier) << finer) / cells as i64) as i32, shift - finer]
}
