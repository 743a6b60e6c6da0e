//! Products of matrices.

use super::Builder;
use super::operands::Operands;
use super::storage::Frame;
use super::weights::Weights;
use crate::model::exchange::op::{Binary, Reduction};
use crate::model::exchange::tensor::size;
use crate::model::exchange::value::{Value, View};
use crate::model::exchange::{Problem, require};
use crate::{Axis, Kind, Layer};

impl Builder {
    pub fn dense_rows(&mut self, inputs: &Operands, keeps_axes: bool) -> Result<Value, Problem> {
        let mut x = inputs.get(0)?.clone();
        let weights = inputs.get(1)?;
        let &[_, len @ (1..)] = weights.dims() else {
            return Err(format!("weights of shape {:?}", weights.dims()).into());
        };
        if !keeps_axes {
            x = self.reshape(&x, vec![size(x.dims()) / len, len])?;
        }
        self.matmul(&x, weights, inputs.optional(2), [false, true])
    }

    /// A dense layer along the last axis.
    fn dense(&mut self, x: &View, mut weights: Weights, biases: Option<&Value>) -> Result<Value, Problem> {
        let [units, len] = [weights.outputs(), weights.kernels.dims[1]];
        let Some((_, cells)) = x.dims.split_last().filter(|(last, _)| **last == len) else {
            return Err(format!("rows of {len} weights for a tensor of shape {:?}", x.dims).into());
        };
        let dims = [cells, &[units]].concat();
        if size(cells) == 1 {
            let source = self.before_moves(x.layer, &mut weights)?;
            let layer = self.weighted(Layer::dense(units), source, weights, biases, units)?;
            return Ok(Value::Computed(View::in_order(layer, dims)));
        }
        let last = cells.len();
        let mut view = x.clone();
        view.order.sort_by_key(|&axis| axis == last);
        view.layer = self.reordered(x, &view.order)?;
        let frame = Frame::with_channels(&view, self.draft[view.layer].shape);
        let source = self.framed(&view, &frame)?;
        let layer = self.weighted(Layer::cell_dense(units), source, weights, biases, units)?;
        Ok(frame.value(layer, dims))
    }

    /// Goes back past layers that only reorder all their input, and reorders the weights in their place.
    fn before_moves(&self, mut layer: usize, weights: &mut Weights) -> Result<usize, Problem> {
        // A tensor's axes are put in any order by fewer transposes than this.
        for _ in 0..8 {
            layer = self.draft.before_reshapes(layer);
            let step = &self.draft[layer];
            let Kind::Transpose { order } = step.kind() else { break };
            let place = |axis| 1 + order.iter().position(|&moved| moved == axis).unwrap_or(0);
            let [rows, columns, channels] = Axis::ALL.map(place);
            let by_cell =
                weights.kernels.reshaped([&[weights.outputs()], &step.shape.sides()[..]].concat())?;
            weights.kernels = by_cell.transposed(&[0, rows, columns, channels])?;
            layer = step.inputs[0];
        }
        Ok(self.draft.before_reshapes(layer))
    }

    pub fn matmul(
        &mut self,
        a: &Value,
        b: &Value,
        biases: Option<&Value>,
        transposed: [bool; 2],
    ) -> Result<Value, Problem> {
        let a = if transposed[0] { self.exchanged(a)? } else { a.clone() };
        if a.is_computed() && !b.is_computed() && b.dims().len() == 2 {
            self.check_not_batch(&a, a.dims().len().saturating_sub(1))?;
            return self.dense(
                a.view()?,
                Weights::new(b, if transposed[1] { &[0, 1] } else { &[1, 0] })?,
                biases,
            );
        }
        require(biases.is_none_or(|biases| !biases.is_whole()), "whole biases beside computed weights")?;
        let a = self.floats(&a)?;
        let b = if transposed[1] { self.exchanged(b)? } else { b.clone() };
        let b = self.floats(&b)?;
        let product = self.product(&a, &b)?;
        biases.map_or(Ok(product.clone()), |biases| self.binary(Binary::Add, &product, biases))
    }

    /// Of floats, where the second is not a matrix of weights.
    fn product(&mut self, a: &Value, b: &Value) -> Result<Value, Problem> {
        if b.is_computed() && !a.is_computed() && a.dims().len() == 2 {
            let rows = self.exchanged(b)?;
            let product = self.dense(rows.view()?, Weights::new(a, &[0, 1])?, None)?;
            return self.exchanged(&product);
        }
        // With no fixed matrix there are no weights, so each product is made and then summed.
        let (&[.., _, len], &[.., other, _]) = (a.dims(), b.dims()) else { return Err("a vector".into()) };
        require(len == other, format_args!("tensors of shapes {:?} and {:?}", a.dims(), b.dims()))?;
        let rows = self.unsqueeze(a, &[-1])?;
        let columns = self.unsqueeze(b, &[-3])?;
        let products = self.binary(Binary::Multiply, &rows, &columns)?;
        self.reduce(&products, &[products.dims().len() - 2], Reduction::Sum, false)
    }

    /// With its last two axes exchanged.
    fn exchanged(&mut self, x: &Value) -> Result<Value, Problem> {
        let rows = self.axis(x, -2)?;
        let mut order: Vec<usize> = (0..x.dims().len()).collect();
        order.swap(rows, rows + 1);
        self.transpose(x, &order)
    }
}
