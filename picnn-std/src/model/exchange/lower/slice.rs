//! Operators that take some of the cells along an axis.

use super::Builder;
use super::operands::Operands;
use crate::model::exchange::op::Masks;
use crate::model::exchange::tensor::dimension;
use crate::model::exchange::value::Value;
use crate::model::exchange::{Problem, require};
use crate::{Kind, Layer};

/// Evenly spaced indices, all within their axis.
#[derive(Clone, Copy, PartialEq)]
pub struct Run {
    pub first: usize,
    pub step: isize,
    pub count: usize,
}

impl Run {
    pub fn new(first: usize, count: usize) -> Self {
        Self { first, step: 1, count }
    }

    pub fn reversed(len: usize) -> Self {
        Self { first: len.saturating_sub(1), step: -1, count: len }
    }

    /// By Python's rules, along an axis of `len` cells.
    fn between(start: i64, end: i64, step: i64, len: usize) -> Result<Self, Problem> {
        require(step != 0, "a step of 0")?;
        let len = len as i64;
        let step = step.clamp(-len - 1, len + 1);
        let back = i64::from(step < 0);
        let within =
            |end: i64| (if end < 0 { end.saturating_add(len) } else { end }).min(len - back).max(-back);
        let span = ((within(end) - within(start)) * step.signum()).max(0);
        let count = span.unsigned_abs().div_ceil(step.unsigned_abs()) as usize;
        Ok(Self { first: within(start).max(0) as usize, step: step as isize, count })
    }

    pub fn index(self, taken: usize) -> usize {
        self.first.wrapping_add_signed(self.step * taken as isize)
    }
}

impl Builder {
    pub fn slice(&mut self, x: &Value, axis: usize, run: Run) -> Result<Value, Problem> {
        let indices = (0..run.count).map(|taken| run.index(taken));
        let is_all = run.count == x.dims()[axis] && (run.step == 1 || run.count == 1);
        let view = match x {
            _ if is_all => return Ok(x.clone()),
            Value::Computed(view) => view,
            Value::Whole(whole) => return whole.take(axis, indices).map(Value::Whole),
            constant => return constant.real()?.take(axis, indices).map(Value::Real),
        };
        require(run.count > 0, "an empty output")?;
        let last = run.index(run.count - 1);
        let frame = self.frame_along(view, axis)?;
        let kind = Kind::Slice {
            axis: frame.holder(axis),
            start: run.first.min(last),
            end: run.first.max(last) + 1,
            step: if run.count > 1 { run.step.unsigned_abs() } else { 1 },
            reversed: last < run.first,
        };
        let layer = self.framed(view, &frame)?;
        let mut dims = view.dims.clone();
        dims[axis] = run.count;
        Ok(frame.value(self.draft.moving(Layer::new(kind), &[layer])?, dims))
    }

    /// A slice that the file asks for, which may only keep all of a batch.
    fn slice_between(
        &mut self,
        x: &Value,
        axis: usize,
        [start, end, step]: [i64; 3],
    ) -> Result<Value, Problem> {
        if self.check_not_batch(x, axis).is_err() {
            let is_all = Run::between(start, end, step, self.batch)? == Run::new(0, self.batch);
            return if is_all { Ok(x.clone()) } else { self.check_not_batch(x, axis).map(|()| x.clone()) };
        }
        self.slice(x, axis, Run::between(start, end, step, x.dims()[axis])?)
    }

    pub fn slice_axes(&mut self, inputs: &Operands) -> Result<Value, Problem> {
        let mut x = inputs.get(0)?.clone();
        let starts = inputs.get(1)?.list()?;
        let ends = inputs.get(2)?.list()?;
        let axes = inputs.list(3)?.map_or_else(|| (0..starts.len() as i64).collect(), Vec::from);
        let steps = inputs.list(4)?.map_or_else(|| vec![1; starts.len()], Vec::from);
        require([ends.len(), axes.len(), steps.len()] == [starts.len(); 3], "lists of different lengths")?;
        for entry in 0..starts.len() {
            let axis = super::axis(axes[entry], x.dims().len())?;
            x = self.slice_between(&x, axis, [starts[entry], ends[entry], steps[entry]])?;
        }
        Ok(x)
    }

    /// A size of -1 takes the rest.
    pub fn crop(&mut self, inputs: &Operands) -> Result<Value, Problem> {
        let mut x = inputs.get(0)?.clone();
        let starts = inputs.get(1)?.list()?;
        let sizes = inputs.get(2)?.list()?;
        require([starts.len(), sizes.len()] == [x.dims().len(); 2], "lists that do not fit its input")?;
        for (axis, (&start, &size)) in starts.iter().zip(sizes).enumerate() {
            let end = if size == -1 { i64::MAX } else { start.saturating_add(size) };
            x = self.slice_between(&x, axis, [start, end, 1])?;
        }
        Ok(x)
    }

    pub fn strided_slice(&mut self, inputs: &Operands, masks: Masks) -> Result<Value, Problem> {
        let mut x = inputs.get(0)?.clone();
        let starts = inputs.get(1)?.list()?;
        let ends = inputs.get(2)?.list()?;
        let steps = inputs.get(3)?.list()?;
        require([ends.len(), steps.len()] == [starts.len(); 2], "lists of different lengths")?;
        let rank = x.dims().len();
        let has = |mask: i32, entry: usize| mask >> entry & 1 == 1;
        let mut dims = vec![];
        let mut axis = 0;
        for entry in 0..starts.len() {
            if has(masks.ellipsis, entry) {
                let later = (entry + 1..starts.len()).filter(|&later| !has(masks.new_axis, later)).count();
                let end = rank.saturating_sub(later).max(axis);
                dims.extend(&x.dims()[axis..end]);
                axis = end;
            } else if has(masks.new_axis, entry) {
                self.check_not_batch(&x, dims.len())?;
                dims.push(1);
            } else {
                require(axis < rank, "more slices than its input has axes")?;
                let step = steps[entry];
                let [from, to] = if step > 0 { [0, i64::MAX] } else { [-1, i64::MIN] };
                let start = if has(masks.open_start, entry) { from } else { starts[entry] };
                let end = if has(masks.open_end, entry) { to } else { ends[entry] };
                if has(masks.single, entry) {
                    self.check_not_batch(&x, axis)?;
                    x = self.slice(&x, axis, Run::new(super::gather::index(start, x.dims()[axis])?, 1))?;
                } else {
                    x = self.slice_between(&x, axis, [start, end, step])?;
                    dims.push(x.dims()[axis]);
                }
                axis += 1;
            }
        }
        dims.extend(&x.dims()[axis..]);
        self.reshape(&x, dims)
    }

    pub fn reverse(&mut self, x: &Value, axes: &[i64]) -> Result<Value, Problem> {
        axes.iter().try_fold(x.clone(), |x, &axis| {
            let axis = self.axis(&x, axis)?;
            self.slice(&x, axis, Run::reversed(x.dims()[axis]))
        })
    }

    /// With no sizes the parts are equal, but for a shorter last one. A size of -1 takes what the others leave.
    pub fn split(
        &mut self,
        x: &Value,
        axis: i64,
        sizes: Option<&Value>,
        count: usize,
    ) -> Result<Vec<Value>, Problem> {
        let axis = self.axis(x, axis)?;
        let len = x.dims()[axis];
        let sizes = match sizes {
            Some(sizes) => sizes.whole()?.values.iter().copied().take(count + 1).collect(),
            None => [vec![len.div_ceil(count) as i64; count - 1], vec![-1]].concat(),
        };
        let given = sizes.iter().fold(0_i64, |sum, &size| sum.saturating_add(size.max(0)));
        let side = |&size: &i64| dimension(if size == -1 { len as i64 - given } else { size });
        let sizes = sizes.iter().map(side).collect::<Result<Vec<_>, _>>()?;
        let total = sizes.iter().copied().fold(0, usize::saturating_add);
        require(total == len, format_args!("the sizes {sizes:?} for an axis of {len}"))?;
        let mut end = 0;
        let part = |&size: &usize| {
            end += size;
            self.slice(x, axis, Run::new(end - size, size))
        };
        sizes.iter().map(part).collect()
    }

    pub fn unstack(&mut self, x: &Value, axis: i64, count: usize) -> Result<Vec<Value>, Problem> {
        let gone = [self.axis(x, axis)?];
        self.split(x, axis, None, count)?.iter().map(|part| self.without_axes(part, &gone)).collect()
    }
}
