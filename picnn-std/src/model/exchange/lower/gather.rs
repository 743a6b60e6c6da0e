//! Operators that take cells by their indices.

use super::Builder;
use super::slice::Run;
use crate::Activation;
use crate::memory::{collect, with_capacity};
use crate::model::exchange::op::{Binary, Reduction};
use crate::model::exchange::tensor::{Tensor, check_size, size};
use crate::model::exchange::value::Value;
use crate::model::exchange::{Problem, require};

/// The most slices that a gather from a computed tensor may take.
const MOST_RUNS: usize = 1024;

/// An index along an axis of `len` cells, which counts from the end if it is negative.
pub fn index(index: i64, len: usize) -> Result<usize, Problem> {
    super::axis(index, len).map_err(|_| format!("the index {index} along an axis of {len}").into())
}

/// The indices as evenly spaced runs, unless there are too many of those.
fn runs(indices: &[usize]) -> Result<Vec<Run>, Problem> {
    let mut runs: Vec<Run> = vec![];
    for &index in indices {
        match runs.last_mut() {
            Some(run) if run.count == 1 && index != run.first => {
                *run = Run { step: index as isize - run.first as isize, count: 2, ..*run };
            }
            Some(run) if run.count > 1 && run.index(run.count) == index => run.count += 1,
            _ => runs.push(Run::new(index, 1)),
        }
        require(runs.len() <= MOST_RUNS, "too many scattered indices")?;
    }
    Ok(runs)
}

impl Builder {
    /// The slices along `axis` that have these indices, which are all within it.
    pub fn take(&mut self, x: &Value, axis: usize, indices: &[usize]) -> Result<Value, Problem> {
        match x {
            Value::Computed(_) => {
                require(!indices.is_empty(), "an empty output")?;
                let parts = runs(indices)?.into_iter().map(|run| self.slice(x, axis, run));
                let parts = parts.collect::<Result<Vec<_>, _>>()?;
                self.concat_alike(&parts, axis)
            }
            Value::Whole(whole) => whole.take(axis, indices.iter().copied()).map(Value::Whole),
            constant => constant.real()?.take(axis, indices.iter().copied()).map(Value::Real),
        }
    }

    pub fn gather(&mut self, x: &Value, indices: &Value, axis: i64) -> Result<Value, Problem> {
        let axis = self.axis(x, axis)?;
        let dims = [&x.dims()[..axis], indices.dims(), &x.dims()[axis + 1..]].concat();
        let taken = match indices {
            Value::Computed(_) => self.look_up(x, axis, indices)?,
            constant => {
                let given = &constant.whole()?.values;
                let mut indices = with_capacity(given.len())?;
                for &one in given.iter() {
                    indices.push(index(one, x.dims()[axis])?);
                }
                self.take(x, axis, &indices)?
            }
        };
        self.reshape(&taken, dims)
    }

    pub fn gather_nd(&mut self, x: &Value, positions: &Value) -> Result<Value, Problem> {
        self.check_not_batch(x, 0)?;
        let (&depth, outer) = positions.dims().split_last().ok_or("indices that have no axes")?;
        let (indexed, inner) =
            x.dims().split_at_checked(depth).ok_or("more indices than its input has axes")?;
        let strides: Vec<i64> = (0..depth).map(|axis| size(&indexed[axis + 1..]) as i64).collect();
        if let Value::Whole(positions) = positions {
            require(positions.values.iter().all(|&index| index >= 0), "negative indices")?;
        }
        let offsets = self.binary(Binary::Multiply, positions, &strides[..].into())?;
        let offsets = self.reduce(&offsets, &[outer.len()], Reduction::Sum, false)?;
        let rows = self.reshape(x, [&[size(indexed)], inner].concat())?;
        self.gather(&rows, &offsets, 0)
    }

    /// A gather by computed indices, as a sum over the axis in which only the chosen cell counts.
    fn look_up(&mut self, x: &Value, axis: usize, indices: &Value) -> Result<Value, Problem> {
        self.check_not_batch(indices, 0)?;
        let len = x.dims()[axis];
        let [before, after] = [&x.dims()[..axis], &x.dims()[axis + 1..]].map(size);
        let count = size(indices.dims());
        check_size(&[before, count, len, after])?;
        require(
            len <= super::arithmetic::LARGEST_EXACT,
            format_args!("computed indices along an axis of {len}"),
        )?;
        let indices = self.reshape(indices, vec![count, 1, 1])?;
        // A negative index counts from the end.
        let below = self.clip(&indices, [-1.0, 0.0])?;
        let wrap = self.binary(Binary::Multiply, &below, &(-(len as f32)).into())?;
        let indices = self.binary(Binary::Add, &indices, &wrap)?;
        let cells = Tensor::new(vec![len, 1], collect(len, (0..len).map(|cell| cell as f32))?)?;
        let gaps = self.binary(Binary::Subtract, &indices, &Value::Real(cells))?;
        let gaps = self.activate(&gaps, Activation::Abs)?;
        let nearness = self.binary(Binary::Subtract, &1.0.into(), &gaps)?;
        let chosen = self.activate(&nearness, Activation::Relu)?;
        let x = self.reshape(x, vec![before, 1, len, after])?;
        let x = self.floats(&x)?;
        let terms = self.binary(Binary::Multiply, &chosen, &x)?;
        self.reduce(&terms, &[2], Reduction::Sum, false)
    }
}
