//! Arithmetic on two tensors, which are broadcast to one shape.

use super::storage::Frame;
use super::{Builder, fold};
use crate::memory::collect;
use crate::model::exchange::draft::{bare, unchanged};
use crate::model::exchange::op::{Binary, Function, Number};
use crate::model::exchange::tensor::{Tensor, check_size, common_dims, size, with_rank};
use crate::model::exchange::value::{Value, View};
use crate::model::exchange::{Problem, require};
use crate::{Activation, Kind, Layer, Shape};

/// Computed integers are exact, and can be divided, up to this size.
pub const LARGEST_EXACT: usize = 1 << 22;

/// Floats of this size are whole numbers, so adding it rounds a smaller one.
pub const ROUNDER: f32 = (3 * LARGEST_EXACT) as f32;

impl Builder {
    pub fn binary(&mut self, binary: Binary, a: &Value, b: &Value) -> Result<Value, Problem> {
        if !a.is_computed() && !b.is_computed() {
            return fold::binary(binary, a, b);
        }
        let kind = match binary {
            Binary::Add => Kind::Add,
            Binary::Subtract => Kind::Subtract,
            Binary::Multiply => Kind::Multiply,
            Binary::Divide if a.is_whole() => return Err("computed integers".into()),
            Binary::Divide => Kind::Divide,
            Binary::Minimum => Kind::Minimum,
            Binary::Maximum => Kind::Maximum,
            Binary::Power => return self.power(a, b),
            Binary::FloorDivide => return self.floor_divide(a, b),
            Binary::Modulo => {
                let quotient = self.floor_divide(a, b)?;
                let taken = self.binary(Binary::Multiply, &quotient, b)?;
                return self.binary(Binary::Subtract, a, &taken);
            }
            Binary::Equal | Binary::Less | Binary::Greater => return Err("computed inputs".into()),
        };
        let affines = [a, b].map(|value| self.affine_of(value));
        if self.target.is_some() && affines.iter().all(Option::is_some) {
            return self.broadcast(kind, a, b, true);
        }
        let [a, b] = [self.floats(a)?, self.floats(b)?];
        match self.simplified(binary, &a, &b)? {
            Some(simpler) => Ok(simpler),
            None => self.broadcast(kind, &a, &b, false),
        }
    }

    /// What a value's bytes stand for, if it is int8 with one scale.
    pub fn affine_of(&self, value: &Value) -> Option<picnn_core::Affine> {
        match value {
            Value::Computed(view) => self.draft[view.layer].affine(),
            Value::Quantised(quantised) => quantised.affine(),
            Value::Real(_) | Value::Whole(_) | Value::Stored(_) => None,
        }
    }

    /// The shape that two tensors are broadcast to, and a frame that holds both. One of them is computed.
    pub fn common_frame(&mut self, a: &Value, b: &Value) -> Result<(Vec<usize>, Frame), Problem> {
        let dims = common_dims(a.dims(), b.dims())?;
        check_size(&dims)?;
        for value in [a, b].into_iter().filter(|value| value.dims().len() < dims.len()) {
            self.check_not_batch(value, 0)?;
        }
        let lead =
            if !a.is_computed() || (b.is_computed() && size(b.dims()) > size(a.dims())) { b } else { a };
        let lead = self.reshape(lead, with_rank(lead.dims(), dims.len()))?;
        let lead = lead.view()?;
        let own = [a, b].map(|value| with_rank(value.dims(), dims.len()));
        let key = |axis: usize| (dims[axis] > 1).then(|| own.each_ref().map(|own| own[axis] > 1));
        let frame = Frame::new(lead, self.draft[lead.layer].shape, key)?;
        Ok((dims, frame))
    }

    /// A layer of two inputs.
    pub fn broadcast(&mut self, kind: Kind, a: &Value, b: &Value, is_int8: bool) -> Result<Value, Problem> {
        let (dims, frame) = self.common_frame(a, b)?;
        let affines = [a, b].map(|value| self.affine_of(value).filter(|_| is_int8));
        let inputs = [self.framed_value(a, &frame, affines[0])?, self.framed_value(b, &frame, affines[1])?];
        let target = self.target.filter(|_| is_int8);
        if let (Kind::Multiply, Some(target)) = (kind, target)
            && let Some(silu) = self.draft.int8_silu(inputs, target)?
        {
            return Ok(frame.value(silu, dims));
        }
        let int8 = target.map(unchanged);
        Ok(frame.value(self.draft.computing(bare(Layer::new(kind)), &inputs, int8)?, dims))
    }

    /// Float arithmetic that an activation, or a scale for each channel, can do.
    fn simplified(&mut self, binary: Binary, a: &Value, b: &Value) -> Result<Option<Value>, Problem> {
        let (x, constant) = match (a, b) {
            (Value::Computed(a), Value::Computed(b)) => {
                return if binary == Binary::Multiply { self.gated(a, b) } else { Ok(None) };
            }
            (Value::Computed(_), constant) => (a, constant),
            (constant, _) => (b, constant),
        };
        if common_dims(a.dims(), b.dims())? != x.dims() {
            return Ok(None);
        }
        let rule: fn(f32) -> [f32; 2] = match (binary, a.is_computed()) {
            (Binary::Add, _) => |c| [1.0, c],
            (Binary::Subtract, true) => |c| [1.0, -c],
            (Binary::Subtract, false) => |c| [-1.0, c],
            (Binary::Multiply, _) => |c| [c, 0.0],
            (Binary::Divide, true) => |c| [1.0 / c, 0.0],
            (Binary::Maximum, _) if let Ok(low) = constant.number() => {
                return self.clip(x, [low, f32::MAX]).map(Some);
            }
            (Binary::Minimum, _) if let Ok(high) = constant.number() => {
                return self.clip(x, [f32::MIN, high]).map(Some);
            }
            _ => return Ok(None),
        };
        let Some((view, values)) = self.by_channel(x, constant)? else { return Ok(None) };
        let pairs = collect(values.len(), values.into_iter().map(rule))?;
        Ok(Some(Value::Computed(view.of(self.draft.scale(view.layer, &pairs)?))))
    }

    /// `x` stored so that a constant which it is broadcast with varies only by channel, and that constant's
    /// one value or its value for each channel.
    pub fn by_channel(&mut self, x: &Value, constant: &Value) -> Result<Option<(View, Vec<f32>)>, Problem> {
        let real = constant.real()?;
        if let [one] = real.values[..] {
            return Ok(Some((x.view()?.clone(), vec![one])));
        }
        let (dims, frame) = self.common_frame(x, constant)?;
        let real = real.reshaped(with_rank(constant.dims(), dims.len()))?;
        if dims != x.dims() || frame.shape(&real.dims) != Shape::flat(frame.shape(&dims).channels) {
            return Ok(None);
        }
        let view = View { layer: self.framed(x.view()?, &frame)?, order: frame.order(), ..x.view()?.clone() };
        Ok(Some((view, real.transposed(&frame.order())?.into_values()?)))
    }

    fn gated(&mut self, a: &View, b: &View) -> Result<Option<Value>, Problem> {
        if a.dims != b.dims || a.order != b.order {
            return Ok(None);
        }
        let layer = match self.draft.gated(a.layer, b.layer)? {
            None => self.draft.gated(b.layer, a.layer)?,
            found => found,
        };
        Ok(layer.map(|layer| Value::Computed(a.of(layer))))
    }

    fn power(&mut self, base: &Value, exponent: &Value) -> Result<Value, Problem> {
        require(!base.is_whole(), "computed integers")?;
        let x = self.floats(base)?;
        let dims = common_dims(base.dims(), exponent.dims())?;
        let power = match exponent.number()? {
            1.0 => x,
            0.5 => self.activate(&x, Activation::Sqrt)?,
            exponent @ -64.0..0.0 => {
                let divisor = self.power(&x, &(-exponent).into())?;
                self.binary(Binary::Divide, &1.0.into(), &divisor)?
            }
            exponent @ 2.0..=64.0 if exponent.fract() == 0.0 => {
                let less = self.power(&x, &(exponent - 1.0).into())?;
                self.binary(Binary::Multiply, &less, &x)?
            }
            // As with any power that is not whole, a negative base gives no number.
            exponent @ 0.0.. if exponent.fract() != 0.0 => {
                let logarithm = self.activate(&x, Activation::Log)?;
                let scaled = self.binary(Binary::Multiply, &logarithm, &exponent.into())?;
                self.activate(&scaled, Activation::Exp)?
            }
            exponent => return Err(format!("an exponent of {exponent}").into()),
        };
        self.reshape(&power, dims)
    }

    /// Of computed integers, such as the place of a heat map's peak, by a constant.
    fn floor_divide(&mut self, a: &Value, b: &Value) -> Result<Value, Problem> {
        let divisor = b.number()?;
        require(
            a.is_whole() && divisor >= 1.0,
            "a computed input that is not integers, or a divisor below 1",
        )?;
        // From the middle of a run of integers that share a quotient, the nearest whole number is that quotient.
        let centred = self.binary(Binary::Subtract, a, &((divisor - 1.0) / 2.0).into())?;
        let rounder = Value::Real(Tensor::new(b.dims().to_vec(), vec![ROUNDER])?);
        let quotient = self.broadcast(Kind::Divide, &centred, &divisor.into(), false)?;
        let rounded = self.broadcast(Kind::Add, &quotient, &rounder, false)?;
        self.broadcast(Kind::Subtract, &rounded, &rounder, false)
    }

    pub fn function(&mut self, x: &Value, function: Function) -> Result<Value, Problem> {
        match (x, function) {
            (Value::Computed(view), Function::Erf) => {
                Ok(Value::Computed(view.of(self.draft.erf(view.layer)?)))
            }
            (Value::Computed(_), _) => Err("a computed input".into()),
            (constant, _) => fold::function(constant, function),
        }
    }

    pub fn cast(&mut self, x: &Value, to: Number) -> Result<Value, Problem> {
        match (x, to) {
            (Value::Computed(view), _) if self.draft[view.layer].affine().is_some() && to != Number::Real => {
                Err("quantised values".into())
            }
            (Value::Computed(_), Number::Real) => Ok(x.clone()),
            (Value::Computed(_), Number::Whole) if x.is_whole() => Ok(x.clone()),
            (Value::Computed(_), _) => Err("computed floats that become integers or truth values".into()),
            (constant, _) => fold::cast(constant, to),
        }
    }
}
