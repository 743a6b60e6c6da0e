//! Copying a tensor so that each axis is cut, padded or stretched by itself.

use core::ops::Range;

use super::runs::Runs;
use crate::{Alignment, Axis, Fill, Shape};

/// Which cell of the input each cell of the output takes, along one axis.
#[derive(Clone, Copy, PartialEq)]
pub enum IndexMap {
    /// Cell `i` takes cell `i + by`. Beyond the input's ends it is filled.
    Shift { by: isize, fill: Fill },
    /// Cell `i` takes cell `start + i * step`.
    Stride { start: usize, step: isize },
    /// The nearest cell.
    Nearest(Alignment),
}

impl IndexMap {
    pub const SAME: Self = Self::Shift { by: 0, fill: Fill::Constant };

    /// The cell that `index` takes on an axis that goes `from` one length `to` another; `None` for the constant.
    #[inline(always)]
    fn source(self, index: usize, from: usize, to: usize) -> Option<usize> {
        let last = from as isize - 1;
        Some(match self {
            Self::Shift { by, fill } => match (index as isize + by, fill) {
                (at, Fill::Constant) => Some(at).filter(|at| (0..=last).contains(at))? as usize,
                (at, Fill::Edge) => at.clamp(0, last) as usize,
                (at, Fill::Reflect) => (last - (last - at.abs()).abs()) as usize,
            },
            Self::Stride { start, step } => start.wrapping_add_signed(index as isize * step),
            Self::Nearest(alignment) => nearest(alignment, index, from, to),
        })
    }

    /// The cells of the output that take neighbouring cells of the input, if all the others are the constant.
    #[inline(always)]
    fn run(self, from: usize, to: usize) -> Option<(Range<usize>, usize)> {
        let Self::Shift { by, fill } = self else { return None };
        let taken = (-by).max(0) as usize..to.min((from as isize - by) as usize);
        (fill == Fill::Constant || taken.len() == to).then_some((taken, by.max(0) as usize))
    }
}

/// From one cell of a resized axis to the next, in the input's cells.
#[inline(always)]
pub fn spacing(alignment: Alignment, from: usize, to: usize) -> f32 {
    if alignment == Alignment::Corners && to > 1 {
        (from - 1) as f32 / (to - 1) as f32
    } else {
        from as f32 / to as f32
    }
}

/// In `f32`, as TensorFlow Lite and PyTorch have it, since that decides the ties.
#[inline(always)]
fn nearest(alignment: Alignment, index: usize, from: usize, to: usize) -> usize {
    let spacing = spacing(alignment, from, to);
    let place = match alignment {
        Alignment::HalfPixel => (index as f32 + 0.5) * spacing,
        Alignment::Asymmetric => index as f32 * spacing,
        Alignment::Corners => libm::roundf(index as f32 * spacing),
    };
    (place as usize).min(from - 1)
}

/// How one sample's output is made of its input.
#[derive(Clone, Copy)]
pub struct Remap {
    pub input: Shape,
    pub output: Shape,
    /// For the rows, the columns and the channels.
    pub maps: [IndexMap; 3],
}

impl Remap {
    /// Fills `y` with these `rows` of the output.
    pub fn copy<T: Copy>(&self, lanes: usize, rows: Range<usize>, x: &[T], constant: T, y: &mut [T]) {
        if let Some((runs, [from, to])) = self.as_runs(rows.len()) {
            if runs.len < runs.steps[1] {
                y.fill(constant);
            }
            return runs.copy(lanes, &x[rows.start * self.input.stride(Axis::Rows) + from..], &mut y[to..]);
        }
        self.each_run(rows, |to, from, len| match from {
            Some(from) if len == 1 => y[to] = x[from],
            Some(from) => y[to..][..len].copy_from_slice(&x[from..][..len]),
            None => y[to..][..len].fill(constant),
        });
    }

    /// If it only picks or pads columns or channels, and evenly: the runs in so many `rows`, and where the first starts.
    fn as_runs(&self, rows: usize) -> Option<(Runs, [usize; 2])> {
        let Self { input, output, maps } = *self;
        let is_kept =
            |axis: Axis| maps[axis as usize] == IndexMap::SAME && input.side(axis) == output.side(axis);
        let (axis, count) = match Axis::ALL.map(is_kept) {
            _ if crate::MAX_LANES == 1 => return None,
            [true, true, _] => (Axis::Channels, rows * input.columns),
            [true, _, true] => (Axis::Columns, rows),
            _ => return None,
        };
        let cell = input.stride(axis);
        let [from, to] = [input.side(axis), output.side(axis)];
        match maps[axis as usize] {
            IndexMap::Stride { start, step: step @ 1.. } if to * step as usize == from => Some((
                Runs { count: count * to, len: cell, steps: [step as usize * cell, cell] },
                [start * cell, 0],
            )),
            map => map.run(from, to).map(|(taken, first)| {
                (
                    Runs { count, len: taken.len() * cell, steps: [from * cell, to * cell] },
                    [first * cell, taken.start * cell],
                )
            }),
        }
    }

    /// Adds the gradient of the whole output to that of the input.
    pub fn add_back(&self, dy: &[f32], dx: &mut [f32]) {
        self.each_run(0..self.output.rows, |to, from, len| {
            if let Some(from) = from {
                super::float::sums::accumulate(&mut dx[from..][..len], &dy[to..]);
            }
        });
    }

    /// Calls `visit` with each run's start in the output, its start in the input if it has one, and its length.
    #[inline(always)]
    fn each_run(&self, rows: Range<usize>, mut visit: impl FnMut(usize, Option<usize>, usize)) {
        let Self { input, output, maps: [down, across, through] } = *self;
        let row_len = output.stride(Axis::Rows);
        let channels = through.run(input.channels, output.channels);
        let keeps_pixels = through == IndexMap::SAME && input.channels == output.channels;
        let columns = across.run(input.columns, output.columns).filter(|_| keeps_pixels);
        for (row, to) in rows.zip((0..).step_by(row_len)) {
            let Some(from) =
                down.source(row, input.rows, output.rows).map(|row| row * input.stride(Axis::Rows))
            else {
                visit(to, None, row_len);
                continue;
            };
            if let Some(run) = &columns {
                padded_run([to, from], run, output.columns, output.channels, &mut visit);
                continue;
            }
            for (column, to) in (0..output.columns).zip((to..).step_by(output.channels)) {
                let from = across
                    .source(column, input.columns, output.columns)
                    .map(|column| from + column * input.channels);
                match (from, &channels) {
                    (None, _) => visit(to, None, output.channels),
                    (Some(from), Some(run)) => padded_run([to, from], run, output.channels, 1, &mut visit),
                    (Some(from), None) => {
                        for channel in 0..output.channels {
                            visit(
                                to + channel,
                                through.source(channel, input.channels, output.channels).map(|at| from + at),
                                1,
                            );
                        }
                    }
                }
            }
        }
    }
}

/// Visits a [run](IndexMap::run) among `cells` that are each `size` values, and the constant on each side of it.
#[inline(always)]
fn padded_run(
    [to, from]: [usize; 2],
    (taken, first): &(Range<usize>, usize),
    cells: usize,
    size: usize,
    visit: &mut impl FnMut(usize, Option<usize>, usize),
) {
    if taken.len() < cells {
        visit(to, None, taken.start * size);
        visit(to + taken.end * size, None, (cells - taken.end) * size);
    }
    visit(to + taken.start * size, Some(from + first * size), taken.len() * size);
}
