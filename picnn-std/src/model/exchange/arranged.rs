//! A layer's weights, as a constant whose axes are put in θ's order. No value moves until θ is written.

use std::borrow::Cow;

use super::Problem;
use super::tensor::{Tensor, check_len, check_order, each_run, size, steps_of};
use super::value::Value;

#[derive(Clone)]
pub struct Arranged {
    source: Value,
    pub dims: Vec<usize>,
    /// How far each axis steps through the source's values.
    steps: Vec<usize>,
}

impl From<Tensor<f32>> for Arranged {
    fn from(tensor: Tensor<f32>) -> Self {
        Self { dims: tensor.dims.clone(), steps: steps_of(&tensor.dims), source: Value::Real(tensor) }
    }
}

impl Arranged {
    pub fn new(source: &Value) -> Result<Self, Problem> {
        source.check_constant()?;
        Ok(Self { source: source.clone(), dims: source.dims().into(), steps: steps_of(source.dims()) })
    }

    pub fn len(&self) -> usize {
        size(&self.dims)
    }

    fn is_in_order(&self) -> bool {
        let usual = steps_of(&self.dims);
        (0..self.dims.len()).all(|axis| self.dims[axis] == 1 || self.steps[axis] == usual[axis])
    }

    /// Axis n of the result is axis `order[n]` of this.
    pub fn transposed(&self, order: &[usize]) -> Result<Self, Problem> {
        check_order(order, self.dims.len())?;
        let [dims, steps] =
            [&self.dims, &self.steps].map(|list| order.iter().map(|&axis| list[axis]).collect());
        Ok(Self { source: self.source.clone(), dims, steps })
    }

    pub fn reshaped(&self, dims: Vec<usize>) -> Result<Self, Problem> {
        check_len(&dims, self.len())?;
        let source = if self.is_in_order() { self.source.clone() } else { Value::Real(self.real()?) };
        Ok(Self { source, steps: steps_of(&dims), dims })
    }

    pub fn real(&self) -> Result<Tensor<f32>, Problem> {
        let mut values = crate::memory::zeros(self.len())?;
        self.write_real(&mut values)?;
        Tensor::new(self.dims.clone(), values)
    }

    /// `to` has room for just its values.
    pub fn write_real(&self, to: &mut [f32]) -> Result<(), Problem> {
        if self.is_in_order() {
            return self.source.write_real(to);
        }
        self.gather(&self.source.real()?.values, to);
        Ok(())
    }

    /// Its values in steps of their scales, if those are bytes that int8 kernels take as they are.
    pub fn bytes(&self) -> Result<Option<Cow<'_, [i8]>>, Problem> {
        let Value::Quantised(quantised) = &self.source else { return Ok(None) };
        let Some(bytes) = quantised.plain_bytes() else { return Ok(None) };
        if self.is_in_order() {
            return Ok(Some(bytes.into()));
        }
        let mut moved = crate::memory::copy_of(bytes)?;
        self.gather(bytes, &mut moved);
        Ok(Some(moved.into()))
    }

    fn gather<T: Copy>(&self, values: &[T], mut to: &mut [T]) {
        each_run(&self.dims, &self.steps, |run| {
            let to = to.split_off_mut(..run.len).unwrap_or_default();
            to.iter_mut().zip(run.of(values)).for_each(|(to, value)| *to = value);
        });
    }
}
