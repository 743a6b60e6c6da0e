//! Arrays of any rank, as a model file has them.

use std::rc::Rc;

use super::{Problem, require};
use crate::memory::{collect, copy_of, with_capacity};

/// The most values in a tensor that is not a layer's weights.
pub const MOST_VALUES: usize = 1 << 26;

pub const MOST_AXES: usize = 8;

/// Clones share their values.
#[derive(Clone)]
pub struct Tensor<T> {
    pub dims: Vec<usize>,
    pub values: Rc<Vec<T>>,
}

/// How many values these dimensions hold. Saturates.
pub fn size(dims: &[usize]) -> usize {
    dims.iter().copied().fold(1, usize::saturating_mul)
}

/// A dimension that a file gives.
pub fn dimension(size: impl TryInto<u32> + std::fmt::Display + Copy) -> Result<usize, Problem> {
    size.try_into().map(|size| size as usize).map_err(|_| format!("a size of {size}").into())
}

pub fn dimensions(sizes: &[i64]) -> Result<Vec<usize>, Problem> {
    require(sizes.len() <= 2 * MOST_AXES, format_args!("a list of {} sizes", sizes.len()))?;
    sizes.iter().map(|&size| dimension(size)).collect()
}

/// Refuses a shape that is too large to be anything but weights.
pub fn check_size(dims: &[usize]) -> Result<(), Problem> {
    let fits = dims.len() <= MOST_AXES && dims.iter().all(|&side| side <= MOST_VALUES);
    require(fits && size(dims) <= MOST_VALUES, format_args!("a tensor of shape {dims:?}"))
}

/// Refuses a shape that does not hold so many values.
pub fn check_len(dims: &[usize], len: usize) -> Result<(), Problem> {
    require(
        dims.len() <= MOST_AXES && size(dims) == len,
        format_args!("a tensor of shape {dims:?} with {len} values"),
    )
}

/// How far apart the values along each axis are.
pub fn steps_of(dims: &[usize]) -> Vec<usize> {
    (0..dims.len()).map(|axis| size(&dims[axis + 1..])).collect()
}

/// Places that are evenly apart.
pub struct Run {
    start: usize,
    step: usize,
    pub len: usize,
}

impl Run {
    pub fn of<T: Copy>(self, values: &[T]) -> impl Iterator<Item = T> {
        (0..self.len).map(move |index| values[self.start + index * self.step])
    }
}

/// Visits, in order, the places of a tensor whose axes take these `steps`.
pub fn each_run(dims: &[usize], steps: &[usize], mut visit: impl FnMut(Run)) {
    fn walk(axes: &[(usize, usize)], start: usize, visit: &mut impl FnMut(Run)) {
        match *axes {
            [] => visit(Run { start, step: 0, len: 1 }),
            [(len, step)] => visit(Run { start, step, len }),
            [(len, step), ref inner @ ..] => {
                (0..len).for_each(|index| walk(inner, start + index * step, visit))
            }
        }
    }
    let axes: Vec<_> = dims.iter().copied().zip(steps.iter().copied()).filter(|&(len, _)| len != 1).collect();
    if size(dims) > 0 {
        walk(&axes, 0, &mut visit);
    }
}

/// `dims`, with axes of size 1 before them to make up `rank`.
pub fn with_rank(dims: &[usize], rank: usize) -> Vec<usize> {
    [&vec![1; rank.saturating_sub(dims.len())], dims].concat()
}

/// The shape that two tensors are repeated to, by NumPy's rule.
pub fn common_dims(first: &[usize], second: &[usize]) -> Result<Vec<usize>, Problem> {
    let rank = first.len().max(second.len());
    let side = |sides| match sides {
        (1, side) | (side, 1) => Ok(side),
        (side, other) if side == other => Ok(side),
        _ => Err(format!("tensors of shapes {first:?} and {second:?}")),
    };
    let dims = with_rank(first, rank).into_iter().zip(with_rank(second, rank)).map(side);
    Ok(dims.collect::<Result<_, _>>()?)
}

/// Refuses an `order` that does not name each axis once.
pub fn check_order(order: &[usize], rank: usize) -> Result<(), Problem> {
    require(
        order.len() == rank && (0..rank).all(|axis| order.contains(&axis)),
        format_args!("the axes {order:?} for a tensor of rank {rank}"),
    )
}

/// An axis, which counts from the end if it is negative.
pub fn axis(axis: i64, rank: usize) -> Result<usize, Problem> {
    let from_start = usize::try_from(if axis < 0 { axis.saturating_add(rank as i64) } else { axis });
    from_start
        .ok()
        .filter(|&axis| axis < rank)
        .ok_or_else(|| format!("axis {axis} of a tensor of rank {rank}").into())
}

/// The numbers in some bytes, which need not be aligned, as `convert` changes them.
pub fn decode<Stored: bytemuck::Pod, T>(
    bytes: &[u8],
    convert: impl Fn(Stored) -> T,
) -> Result<Vec<T>, Problem> {
    let numbers = bytes.chunks_exact(size_of::<Stored>()).map(bytemuck::pod_read_unaligned);
    Ok(collect(numbers.len(), numbers.map(convert))?)
}

impl<T: Copy> Tensor<T> {
    pub fn new(dims: Vec<usize>, values: Vec<T>) -> Result<Self, Problem> {
        Self::list(values).reshaped(dims)
    }

    /// With the values that `write` gives it.
    pub fn filled(dims: &[usize], write: impl FnOnce(&mut [T])) -> Result<Self, Problem>
    where
        T: bytemuck::Zeroable,
    {
        let mut values = collect(size(dims), std::iter::repeat(T::zeroed()))?;
        write(&mut values);
        Self::new(dims.into(), values)
    }

    pub fn scalar(value: T) -> Self {
        Self { dims: vec![], values: Rc::new(vec![value]) }
    }

    pub fn list(values: Vec<T>) -> Self {
        Self { dims: vec![values.len()], values: Rc::new(values) }
    }

    pub fn reshaped(&self, dims: Vec<usize>) -> Result<Self, Problem> {
        check_len(&dims, self.values.len())?;
        Ok(Self { dims, values: self.values.clone() })
    }

    pub fn map<U: Copy>(&self, change: impl FnMut(T) -> U) -> Result<Tensor<U>, Problem> {
        Tensor::new(self.dims.clone(), collect(self.values.len(), self.values.iter().copied().map(change))?)
    }

    /// Its values, which are copied if another tensor shares them.
    pub fn into_values(self) -> Result<Vec<T>, Problem> {
        Ok(Rc::try_unwrap(self.values).or_else(|shared| copy_of(&shared))?)
    }

    /// Axis n of the result is axis `order[n]` of this.
    pub fn transposed(&self, order: &[usize]) -> Result<Self, Problem> {
        check_order(order, self.dims.len())?;
        let dims = order.iter().map(|&axis| self.dims[axis]).collect();
        if order.is_sorted() {
            return Ok(self.clone());
        }
        self.gather(dims, order.iter().map(|&axis| size(&self.dims[axis + 1..])).collect())
    }

    /// Repeated to fill `dims`, by NumPy's rule.
    pub fn broadcast(&self, dims: &[usize]) -> Result<Self, Problem> {
        let own = with_rank(&self.dims, dims.len());
        let fits =
            own.len() == dims.len() && own.iter().zip(dims).all(|(&own, &wanted)| own == 1 || own == wanted);
        require(fits, format_args!("a constant of shape {:?} beside values of shape {dims:?}", self.dims))?;
        self.gather(
            dims.to_vec(),
            (0..own.len()).map(|axis| if own[axis] == 1 { 0 } else { size(&own[axis + 1..]) }).collect(),
        )
    }

    /// Those of its slices along `axis` that have these indices, which are all within it.
    pub fn take(
        &self,
        axis: usize,
        indices: impl ExactSizeIterator<Item = usize> + Clone,
    ) -> Result<Self, Problem> {
        let run = size(&self.dims[axis + 1..]);
        let mut dims = self.dims.clone();
        dims[axis] = indices.len();
        check_size(&dims)?;
        let mut values = with_capacity(size(&dims))?;
        for block in self.values.chunks(size(&self.dims[axis..]).max(1)) {
            indices.clone().for_each(|index| values.extend_from_slice(&block[index * run..][..run]));
        }
        Self::new(dims, values)
    }

    /// The `parts` side by side along `axis`, which makes a tensor of these `dims`.
    pub fn concat(parts: &[Self], axis: usize, dims: Vec<usize>) -> Result<Self, Problem> {
        let mut values = with_capacity(size(&dims))?;
        for block in 0..size(&dims[..axis]).min(size(&dims)) {
            for part in parts {
                let run = size(&part.dims[axis..]);
                values.extend_from_slice(&part.values[block * run..][..run]);
            }
        }
        Self::new(dims, values)
    }

    /// `combine` of each value and its partner in `other`, once both are broadcast.
    pub fn zip<U: Copy, V: Copy>(
        &self,
        other: &Tensor<U>,
        mut combine: impl FnMut(T, U) -> V,
    ) -> Result<Tensor<V>, Problem> {
        let dims = common_dims(&self.dims, &other.dims)?;
        check_size(&dims)?;
        let first = self.broadcast(&dims)?.values;
        let second = other.broadcast(&dims)?.values;
        let values = first.iter().zip(second.iter()).map(|(&a, &b)| combine(a, b));
        Tensor::new(dims, collect(first.len(), values)?)
    }

    /// The tensor whose axes take these steps through this one's values.
    fn gather(&self, dims: Vec<usize>, steps: Vec<usize>) -> Result<Self, Problem> {
        let mut values = with_capacity(size(&dims))?;
        each_run(&dims, &steps, |run| values.extend(run.of(&self.values)));
        Ok(Self { dims, values: Rc::new(values) })
    }
}
