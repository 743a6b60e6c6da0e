//! Going through two inputs at once, where either may be repeated along some axes to fit the other.

use core::ops::Range;

use crate::{Axes, Axis, Shape};

/// Neighbouring values of the output, and where their operands are.
#[derive(Clone, Copy)]
pub struct Run {
    /// Counted from the first of the rows that were asked for.
    pub to: usize,
    pub len: usize,
    pub from: [usize; 2],
    /// Whether an operand has one value for the whole run.
    pub repeats: [bool; 2],
}

/// Calls `visit` with runs that cover these `rows` of one sample's `output`. Each input is repeated along its
/// `stretched` axes.
#[inline(always)]
pub fn each_run(output: Shape, stretched: [Axes; 2], rows: Range<usize>, mut visit: impl FnMut(Run)) {
    let row_len = output.stride(Axis::Rows);
    if stretched == [Axes::NONE; 2] {
        return visit(Run {
            to: 0,
            len: rows.len() * row_len,
            from: [rows.start * row_len; 2],
            repeats: [false; 2],
        });
    }
    let repeats = |axis| stretched.map(|axes| axes.has(axis));
    let strides =
        |axis| stretched.map(|axes| if axes.has(axis) { 0 } else { output.reduced(axes).stride(axis) });
    // A run is a whole row where columns and channels are stretched alike, and otherwise a pixel.
    let (runs, repeats) = match output.channels {
        1 => (1, repeats(Axis::Columns)),
        _ if repeats(Axis::Columns) == repeats(Axis::Channels) => (1, repeats(Axis::Channels)),
        _ => (output.columns, repeats(Axis::Channels)),
    };
    let len = row_len / runs;
    let down = strides(Axis::Rows);
    let across = strides(Axis::Columns);
    let mut to = 0;
    for row in rows {
        for run in 0..runs {
            visit(Run {
                to,
                len,
                from: [0, 1].map(|input| row * down[input] + run * across[input]),
                repeats,
            });
            to += len;
        }
    }
}
