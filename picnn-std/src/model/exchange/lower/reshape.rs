//! Operators that give the same values other axes.

use super::Builder;
use crate::model::exchange::op::{Blocks, Channels};
use crate::model::exchange::tensor::{MOST_AXES, axis, check_order, dimension, size};
use crate::model::exchange::value::{Value, View};
use crate::model::exchange::{Problem, require};

/// Old axes, and the new ones that hold the same values. Axes of size 1 are in none.
type Group = [Vec<usize>; 2];

/// The smallest such groups, for two shapes of one size.
fn groups(old: &[usize], new: &[usize]) -> Vec<Group> {
    let shapes = [old, new];
    let mut axes = shapes.map(|dims| (0..dims.len()).filter(|&axis| dims[axis] > 1));
    let mut groups = vec![];
    let mut group = Group::default();
    let mut sizes = [1, 1];
    loop {
        let smaller = usize::from(sizes[1] < sizes[0]);
        let Some(axis) = axes[smaller].next() else { return groups };
        group[smaller].push(axis);
        sizes[smaller] *= shapes[smaller][axis];
        if sizes[0] == sizes[1] {
            groups.push(std::mem::take(&mut group));
        }
    }
}

/// Puts each missing axis after the one before it.
fn completed(mut order: Vec<usize>, rank: usize) -> Vec<usize> {
    for axis in 0..rank {
        if !order.contains(&axis) {
            let place = order.iter().position(|&other| other + 1 == axis).map_or(0, |before| before + 1);
            order.insert(place, axis);
        }
    }
    order
}

impl Builder {
    /// Values move only where axes are joined that are not stored together.
    pub fn reshape(&mut self, x: &Value, dims: Vec<usize>) -> Result<Value, Problem> {
        let fits = dims.len() <= MOST_AXES && size(&dims) == size(x.dims());
        require(fits, format_args!("the shape {dims:?} for a tensor of shape {:?}", x.dims()))?;
        let view = match x {
            _ if x.dims() == dims => return Ok(x.clone()),
            Value::Computed(view) => view,
            Value::Whole(whole) => return whole.reshaped(dims).map(Value::Whole),
            constant => return constant.real()?.reshaped(dims).map(Value::Real),
        };
        let mut groups = groups(&view.dims, &dims);
        groups.sort_by_key(|[old, _]| view.order.iter().position(|axis| old.contains(axis)));
        let [old, new] =
            [0, 1].map(|side| groups.iter().flat_map(|group| group[side].clone()).collect::<Vec<_>>());
        let layer = self.reordered(view, &old)?;
        Ok(Value::Computed(View { layer, order: completed(new, dims.len()), dims, ..*view }))
    }

    pub fn transpose(&mut self, x: &Value, order: &[usize]) -> Result<Value, Problem> {
        check_order(order, x.dims().len())?;
        match x {
            Value::Computed(view) => Ok(Value::Computed(view.transposed(order))),
            Value::Whole(whole) => whole.transposed(order).map(Value::Whole),
            constant => constant.real()?.transposed(order).map(Value::Real),
        }
    }

    /// With no order, the axes are reversed.
    pub fn transpose_as_asked(&mut self, x: &Value, order: Option<&[i64]>) -> Result<Value, Problem> {
        let rank = x.dims().len();
        let order: Vec<usize> = match order {
            Some(order) => order.iter().map(|&one| axis(one, rank)).collect::<Result<_, _>>()?,
            None => (0..rank).rev().collect(),
        };
        if order.first() != Some(&0) {
            self.check_not_batch(x, 0)?;
        }
        self.transpose(x, &order)
    }

    pub fn reshape_as_asked(
        &mut self,
        x: &Value,
        asked: &[i64],
        zero_copies: bool,
    ) -> Result<Value, Problem> {
        let old = x.dims();
        let is_batched = x.is_computed() && self.batch > 1;
        let side = |(axis, &size): (usize, &i64)| match size {
            -1 => Ok(1),
            0 if zero_copies => old.get(axis).copied().ok_or_else(|| format!("the shape {asked:?}").into()),
            _ if axis == 0 && is_batched && size == self.batch as i64 => Ok(1),
            _ => self.check_not_batch(x, axis).and(dimension(size)),
        };
        let mut dims = asked.iter().enumerate().map(side).collect::<Result<Vec<_>, _>>()?;
        if let Some(open) = asked.iter().position(|&size| size == -1) {
            dims[open] = size(old) / size(&dims).max(1);
        }
        self.reshape(x, dims)
    }

    pub fn flatten(&mut self, x: &Value, from_axis: i64) -> Result<Value, Problem> {
        let rank = x.dims().len();
        let first = if from_axis == rank as i64 { rank } else { self.axis(x, from_axis)? };
        let (rows, columns) = x.dims().split_at(first);
        self.reshape(x, vec![size(rows), size(columns)])
    }

    /// With no axes, all those of size 1 go.
    pub fn squeeze(&mut self, x: &Value, axes: Option<&[i64]>) -> Result<Value, Problem> {
        let axes: Vec<usize> = match axes {
            Some(axes @ [_, ..]) => axes.iter().map(|&one| self.axis(x, one)).collect::<Result<_, _>>()?,
            _ => (0..x.dims().len())
                .filter(|&axis| x.dims()[axis] == 1 && self.check_not_batch(x, axis).is_ok())
                .collect(),
        };
        self.without_axes(x, &axes)
    }

    /// Each of them must have a size of 1.
    pub fn without_axes(&mut self, x: &Value, axes: &[usize]) -> Result<Value, Problem> {
        let kept = (0..x.dims().len()).filter(|axis| !axes.contains(axis));
        self.reshape(x, kept.map(|axis| x.dims()[axis]).collect())
    }

    pub fn unsqueeze(&mut self, x: &Value, axes: &[i64]) -> Result<Value, Problem> {
        let rank = x.dims().len() + axes.len();
        let axes = axes.iter().map(|&one| axis(one, rank)).collect::<Result<Vec<_>, _>>()?;
        axes.iter().try_for_each(|&axis| self.check_not_batch(x, axis))?;
        let mut old = x.dims().iter().copied();
        let dims = (0..rank).map(|axis| if axes.contains(&axis) { 1 } else { old.next().unwrap_or(1) });
        self.reshape(x, dims.collect())
    }

    pub fn depth_to_space(&mut self, x: &Value, blocks: Blocks) -> Result<Value, Problem> {
        let side = blocks.side;
        self.on_picture(x, blocks.channels, |builder, x, [rows, columns, channels]| {
            let maps = channels / size(&[side, side]).max(1);
            let (cell, order) = match blocks.by_map {
                true => ([maps, side, side], [0, 3, 1, 4, 2]),
                false => ([side, side, maps], [0, 2, 1, 3, 4]),
            };
            let apart = builder.reshape(x, [&[rows, columns], &cell[..]].concat())?;
            let spread = builder.transpose(&apart, &order)?;
            builder.reshape(&spread, vec![1, rows * side, columns * side, maps])
        })
    }

    pub fn space_to_depth(&mut self, x: &Value, blocks: Blocks) -> Result<Value, Problem> {
        let side = blocks.side;
        self.on_picture(x, blocks.channels, |builder, x, [rows, columns, channels]| {
            let [rows, columns] = [rows, columns].map(|cells| cells / side.max(1));
            let apart = builder.reshape(x, vec![rows, side, columns, side, channels])?;
            let gathered =
                builder.transpose(&apart, if blocks.by_map { &[0, 2, 4, 1, 3] } else { &[0, 2, 1, 3, 4] })?;
            builder.reshape(&gathered, vec![1, rows, columns, side * side * channels])
        })
    }

    /// Does `change` to a picture while its channels are last.
    fn on_picture(
        &mut self,
        x: &Value,
        channels: Channels,
        change: impl FnOnce(&mut Self, &Value, [usize; 3]) -> Result<Value, Problem>,
    ) -> Result<Value, Problem> {
        let last = self.transpose(x, &channels.to_last(x.dims().len()))?;
        let &[1, rows, columns, maps] = last.dims() else {
            return Err(format!("a tensor of shape {:?}, which is not one picture", x.dims()).into());
        };
        let changed = change(self, &last, [rows, columns, maps])?;
        self.transpose(&changed, &channels.back(4))
    }
}
