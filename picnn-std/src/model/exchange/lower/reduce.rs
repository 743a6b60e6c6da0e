//! Operators along some of a tensor's axes.

use picnn_core::Affine;

use super::{Builder, fold};
use crate::model::exchange::draft::{activation, bare, unchanged};
use crate::model::exchange::op::{Binary, Over, Reduction};
use crate::model::exchange::tensor::size;
use crate::model::exchange::value::Value;
use crate::model::exchange::{Problem, require};
use crate::{Activation, Axes, Kind, Layer, Shape};

/// What an int8 softmax gives.
const IN_256THS: Affine = Affine { scale: 1.0 / 256.0, zero: -128 };

impl Builder {
    pub fn axes(&self, x: &Value, over: Over) -> Result<Vec<usize>, Problem> {
        match over {
            Over::Axis(axis) => Ok(vec![self.axis(x, axis)?]),
            Over::From(first) if first == x.dims().len() as i64 => Ok(vec![]),
            Over::From(first) => Ok((self.axis(x, first)?..x.dims().len()).collect()),
        }
    }

    /// The axes that are `given`, or else the `usual` ones.
    pub fn axes_or(&self, x: &Value, given: Option<&[i64]>, usual: Over) -> Result<Vec<usize>, Problem> {
        match given {
            Some(axes @ [_, ..]) => axes.iter().map(|&axis| self.axis(x, axis)).collect(),
            _ => self.axes(x, usual),
        }
    }

    pub fn reduce(
        &mut self,
        x: &Value,
        axes: &[usize],
        reduction: Reduction,
        keeps_axes: bool,
    ) -> Result<Value, Problem> {
        let mut dims = x.dims().to_vec();
        axes.iter().for_each(|&axis| dims[axis] = 1);
        let reduced = match (x, reduction) {
            (Value::Computed(_), Reduction::Product) => return Err("a computed input".into()),
            (Value::Computed(_), Reduction::Min) => {
                let x = self.floats(x)?;
                let negated = self.binary(Binary::Multiply, &x, &(-1.0).into())?;
                let largest = self.reduce(&negated, axes, Reduction::Max, true)?;
                self.binary(Binary::Multiply, &largest, &(-1.0).into())?
            }
            (Value::Computed(view), _) => {
                let frame = self.frame_for(view, axes)?;
                let source = self.framed(view, &frame)?;
                let layer = self.reduce_layer(
                    source,
                    frame.holders(axes, &view.dims),
                    frame.shape(&dims),
                    reduction,
                )?;
                frame.value(layer, dims)
            }
            (constant, _) => fold::reduce(constant, axes, dims, reduction)?,
        };
        if keeps_axes { Ok(reduced) } else { self.without_axes(&reduced, axes) }
    }

    fn reduce_layer(
        &mut self,
        source: usize,
        axes: Axes,
        output: Shape,
        reduction: Reduction,
    ) -> Result<usize, Problem> {
        let Shape { rows, columns, channels } = self.draft[source].shape;
        let is_of_maps = output == Shape::flat(channels);
        let layer = match reduction {
            Reduction::Max if is_of_maps => {
                return self.draft.moving(Layer::max_pool_rect([rows, columns]), &[source]);
            }
            Reduction::Mean if is_of_maps => Layer::global_avg_pool(),
            _ if axes == Axes::NONE => return Ok(source),
            Reduction::Mean => Layer::new(Kind::Mean { axes }),
            Reduction::Sum => Layer::new(Kind::Sum { axes }),
            _ => return self.draft.moving(Layer::new(Kind::ReduceMax { axes }), &[source]),
        };
        self.draft.computing(bare(layer), &[source], self.target.map(unchanged))
    }

    pub fn softmax(&mut self, x: &Value, over: Over, is_log: bool) -> Result<Value, Problem> {
        let axes = self.axes(x, over)?;
        // LiteRT takes a scale that is nearly this for it.
        let is_in_256ths =
            |target: Affine| target.zero == IN_256THS.zero && (256.0 * target.scale - 1.0).abs() <= 1e-3;
        let x = if !is_log && self.target.is_some_and(is_in_256ths) { x.clone() } else { self.floats(x)? };
        let view = x.view()?;
        let count = axes.iter().map(|&axis| view.dims[axis]).product::<usize>();
        if count == size(&view.dims) {
            return self.by_table(
                view,
                activation(if is_log { Activation::LogSoftmax } else { Activation::Softmax }),
            );
        }
        if is_log {
            let largest = self.reduce(&x, &axes, Reduction::Max, true)?;
            let gaps = self.binary(Binary::Subtract, &x, &largest)?;
            let shares = self.activate(&gaps, Activation::Exp)?;
            let total = self.reduce(&shares, &axes, Reduction::Sum, true)?;
            let logarithm = self.activate(&total, Activation::Log)?;
            return self.binary(Binary::Subtract, &gaps, &logarithm);
        }
        require(count > 1, "an axis of size 1")?;
        let frame = self.frame_for(view, &axes)?;
        let source = frame.value(self.framed(view, &frame)?, view.dims.clone());
        self.by_table(source.view()?, Layer::new(Kind::Softmax { axes: frame.holders(&axes, &view.dims) }))
    }

    pub fn arg_max(&mut self, x: &Value, axis: i64, keeps_axis: bool) -> Result<Value, Problem> {
        let axis = self.axis(x, axis)?;
        let view = x.view()?;
        let frame = self.frame_along(view, axis)?;
        let source = self.framed(view, &frame)?;
        let mut dims = view.dims.clone();
        dims[axis] = 1;
        let places =
            frame.value(self.draft.push(bare(Layer::arg_max(frame.holder(axis))), &[source], None)?, dims);
        if keeps_axis { Ok(places) } else { self.without_axes(&places, &[axis]) }
    }
}
