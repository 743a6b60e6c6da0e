//! int8 pooling. Only the global average changes the scale, by the one factor in its body.

use super::dot::apart;
use super::record::Record;
use super::rescale;
use crate::layers::{Forward, each_window};

/// Folds each window with `step`, and gives the result and the number of its cells to `finish`.
#[inline(always)]
fn pool(mut work: Forward, start: i32, step: impl Fn(i32, i32) -> i32, finish: impl Fn(i32, i32) -> i8) {
    let g = work.pass.geometry();
    work.each_sample(|x, y, _| {
        apart(
            #[inline(always)]
            || {
                each_window(
                    g,
                    0..g.output.rows,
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
    });
}

pub(super) fn max(work: Forward) {
    pool(work, i32::MIN, i32::max, |largest, _| largest as i8);
}

/// Ties go away from zero.
pub(super) fn average(work: Forward) {
    pool(work, 0, i32::wrapping_add, |sum, cells| {
        (sum.saturating_add(if sum > 0 { cells / 2 } else { -(cells / 2) }) / cells.max(1)) as i8
    });
}

pub(super) fn global_average(work: Forward) {
    let Record { head, body, .. } = Record::of(&work.pass);
    let finish = |sum: i32, cells: i32| {
        head.byte(rescale::twice(sum.wrapping_sub(head.input_zero.wrapping_mul(cells)), body[0], body[1]))
    };
    pool(work, 0, i32::wrapping_add, finish);
}
