//! Float arithmetic whose every rounding matters, as layers that are not merged with their neighbours.

use super::Builder;
use super::arithmetic::ROUNDER;
use crate::memory::collect;
use crate::model::exchange::Problem;
use crate::model::exchange::draft::bare;
use crate::model::exchange::tensor::common_dims;
use crate::model::exchange::value::{Value, View};
use crate::model::parts::Part;
use crate::{Axis, Kind, Layer, Shape};

impl Builder {
    /// `x * factor + offset`, rounded once.
    pub fn multiply_add(&mut self, x: &Value, factor: f32, offset: f32) -> Result<Value, Problem> {
        if [factor, offset] == [1.0, 0.0] {
            return Ok(x.clone());
        }
        self.each_channel(x.view()?, &[factor], &[offset])
    }

    pub fn multiply_by_channel(&mut self, x: &Value, factors: &Value) -> Result<Value, Problem> {
        match self.by_channel(x, factors)? {
            Some((view, factors)) => self.each_channel(&view, &factors, &[0.0]),
            None => self.broadcast(Kind::Multiply, x, factors, false),
        }
    }

    /// `None` unless the `offsets` vary only by channel.
    pub fn multiply_add_by_channel(
        &mut self,
        x: &Value,
        factor: f32,
        offsets: &Value,
    ) -> Result<Option<Value>, Problem> {
        if common_dims(x.dims(), offsets.dims())? != x.dims() {
            return Ok(None);
        }
        let by_channel = self.by_channel(x, offsets)?;
        by_channel.map(|(view, offsets)| self.each_channel(&view, &[factor], &offsets)).transpose()
    }

    /// `start` and each term times its factor, added in that order. `None` unless the terms are of one shape.
    pub fn weighted_sum(&mut self, terms: [(&Value, f32); 2], start: f32) -> Result<Option<Value>, Problem> {
        let [(first, _), (second, _)] = terms;
        let (first, second) = (first.view()?, second.view()?);
        if first.dims != second.dims {
            return Ok(None);
        }
        // As two rows, they are the two taps of a window.
        let shape @ Shape { channels, .. } = self.draft[first.layer].shape;
        let row = Shape::new(1, shape.pixels(), channels);
        let second = self.reordered(second, &first.order)?;
        let rows = [self.draft.reshape(first.layer, row)?, self.draft.reshape(second, row)?];
        let rows = self.draft.push(bare(Layer::new(Kind::Concat { axis: Axis::Rows })), &rows, None)?;
        let factors = terms.iter().flat_map(|&(_, factor)| std::iter::repeat_n(factor, channels));
        let starts = collect(channels, std::iter::repeat(start))?;
        let window = Part::new(Layer::depthwise_rect([2, 1]), collect(2 * channels, factors)?, starts);
        let sum = self.draft.push(window, &[rows], None)?;
        Ok(Some(Value::Computed(first.of(self.draft.reshape(sum, shape)?))))
    }

    /// The nearest whole number with ties to even, less the whole number `zero`, within `limits`.
    pub fn round(&mut self, x: &Value, zero: f32, [low, high]: [f32; 2]) -> Result<Value, Problem> {
        let raised = self.multiply_add(x, 1.0, ROUNDER)?;
        let whole = self.multiply_add(&raised, 1.0, -ROUNDER - zero)?;
        let whole = whole.view()?;
        Ok(Value::Computed(whole.of(self.draft.moving(Layer::clip(low, high), &[whole.layer])?)))
    }

    /// Each list has one value, or one for each channel.
    fn each_channel(&mut self, x: &View, factors: &[f32], offsets: &[f32]) -> Result<Value, Problem> {
        let channels = self.draft[x.layer].shape.channels;
        let [factors, offsets] =
            [factors, offsets].map(|list| collect(channels, list.iter().copied().cycle()));
        let layer = self.draft.push(Part::new(Layer::depthwise(1), factors?, offsets?), &[x.layer], None)?;
        Ok(Value::Computed(x.of(layer)))
    }
}
