//! Layers that cut, join, stretch or reduce along axes.

use picnn_core::*;

use super::{Cell, Maps, Tape, Var, cells};

fn moved(mut cell: Cell, axis: Axis, index: usize) -> Cell {
    cell[axis as usize] = index;
    cell
}

/// The `taken` cells along an axis.
pub(super) fn along(x: &Maps, axis: Axis, taken: &[usize]) -> Maps {
    Maps::from_fn(x.0.with_side(axis, taken.len()), x.count(), |sample, cell| {
        x.at(sample, moved(cell, axis, taken[cell[axis as usize]]))
    })
}

pub(super) fn concat(inputs: &[&Maps], axis: Axis) -> Maps {
    let sources: Vec<_> =
        inputs.iter().flat_map(|x| (0..x.0.side(axis)).map(move |index| (x, index))).collect();
    Maps::from_fn(inputs[0].0.with_side(axis, sources.len()), inputs[0].count(), |sample, cell| {
        let (x, index) = sources[cell[axis as usize]];
        x.at(sample, moved(cell, axis, index))
    })
}

pub(super) fn transpose(x: &Maps, order: [Axis; 3]) -> Maps {
    Maps::from_fn(order.map(|axis| x.0.side(axis)).into(), x.count(), |sample, cell| {
        x.at(sample, (0..3).fold([0; 3], |from, index| moved(from, order[index], cell[index])))
    })
}

/// The cell of a reduction that `cell` goes into.
fn group_of(cell: Cell, axes: Axes) -> Cell {
    Axis::ALL.map(|axis| if axes.has(axis) { 0 } else { cell[axis as usize] })
}

impl Tape {
    pub(super) fn pad(&mut self, x: &Maps, before: Cell, after: Cell, fill: Fill, value: f64) -> Maps {
        let constant = self.push(value, vec![]);
        let sides = x.0.sides();
        let source = |axis: usize, index: usize| {
            let at = index as isize - before[axis] as isize;
            let last = sides[axis] as isize - 1;
            match fill {
                _ if (0..=last).contains(&at) => Some(at),
                Fill::Edge => Some(at.clamp(0, last)),
                Fill::Reflect => Some(if at < 0 { -at } else { 2 * last - at }),
                _ => None,
            }
        };
        let shape = [0, 1, 2].map(|axis| before[axis] + sides[axis] + after[axis]).into();
        Maps::from_fn(shape, x.count(), |sample, cell| match [0, 1, 2].map(|axis| source(axis, cell[axis])) {
            [Some(row), Some(column), Some(channel)] => {
                x.at(sample, [row, column, channel].map(|at| at as usize))
            }
            _ => constant,
        })
    }

    /// Gives one axis `len` cells.
    pub(super) fn resize(
        &mut self,
        x: &Maps,
        axis: Axis,
        len: usize,
        interpolation: Interpolation,
        alignment: Alignment,
    ) -> Maps {
        let last = x.0.side(axis) - 1;
        let ratio = match alignment {
            Alignment::Corners => last as f64 / (len - 1).max(1) as f64,
            _ => (last + 1) as f64 / len as f64,
        };
        let half = if alignment == Alignment::HalfPixel { 0.5 } else { 0.0 };
        if interpolation == Interpolation::Nearest {
            // In `f32`, as in PyTorch, since that decides the ties.
            let nearest = |index: usize| {
                let at = (index as f32 + half as f32) * ratio as f32;
                (if alignment == Alignment::Corners { at.round() } else { at.floor() } as usize).min(last)
            };
            return along(x, axis, &(0..len).map(nearest).collect::<Vec<_>>());
        }
        Maps::from_fn(x.0.with_side(axis, len), x.count(), |sample, cell| {
            let at = ((cell[axis as usize] as f64 + half) * ratio - half).clamp(0.0, last as f64);
            let [below, above] =
                [at.floor(), at.ceil()].map(|index| x.at(sample, moved(cell, axis, index as usize)));
            self.linear(vec![(below, 1.0 - at.fract()), (above, at.fract())])
        })
    }

    /// Makes one value of each group that spans `axes`.
    pub(super) fn reduce(&mut self, x: &Maps, axes: Axes, one: impl Fn(&mut Self, &[Var]) -> Var) -> Maps {
        let shape = Axis::ALL.map(|axis| if axes.has(axis) { 1 } else { x.0.side(axis) }).into();
        let span = Axis::ALL.map(|axis| if axes.has(axis) { x.0.side(axis) } else { 1 }).into();
        Maps::from_fn(shape, x.count(), |sample, first| {
            let member = |offset: Cell| x.at(sample, [0, 1, 2].map(|axis| first[axis] + offset[axis]));
            one(self, &cells(span).map(member).collect::<Vec<_>>())
        })
    }

    pub(super) fn softmax(&mut self, x: &Maps, axes: Axes) -> Maps {
        let log_totals = self.reduce(x, axes, Self::log_sum_exp);
        Maps::from_fn(x.0, x.count(), |sample, cell| {
            self.probability(x.at(sample, cell), log_totals.at(sample, group_of(cell, axes)))
        })
    }
}
