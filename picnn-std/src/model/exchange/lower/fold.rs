//! Arithmetic on constants, with which exporters work out shapes, paddings and anchors.

use picnn_core::Affine;

use crate::Activation;
use crate::memory::collect;
use crate::model::exchange::op::{Binary, Function, Number, Reduction};
use crate::model::exchange::stored::{Element, Stored};
use crate::model::exchange::tensor::{Tensor, check_size, size};
use crate::model::exchange::value::{Quantised, Value};
use crate::model::exchange::{Problem, require};

/// A number of the same type as `constant`.
pub fn like(constant: &Value, number: f32) -> Value {
    if constant.is_whole() { Value::Whole(Tensor::scalar(number as i64)) } else { number.into() }
}

/// The dimensions of a tensor in a graph that was exported for this `batch`.
pub fn shape(x: &Value, batch: usize) -> Value {
    let mut dims: Vec<i64> = x.dims().iter().map(|&side| side as i64).collect();
    if let Some(first) = dims.first_mut().filter(|_| x.is_computed()) {
        *first *= batch as i64;
    }
    dims[..].into()
}

pub fn binary(binary: Binary, a: &Value, b: &Value) -> Result<Value, Problem> {
    if let (Value::Whole(a), Value::Whole(b)) = (a, b) {
        let mut is_defined = true;
        let result = a.zip(b, |a, b| {
            whole(binary, a, b).unwrap_or_else(|| {
                is_defined = false;
                0
            })
        })?;
        return require(is_defined, "a result that is no whole number").map(|()| Value::Whole(result));
    }
    let result = Value::Real(a.real()?.zip(&b.real()?, |a, b| real(binary, a, b))?);
    match binary {
        Binary::Equal | Binary::Less | Binary::Greater => cast(&result, Number::Truth),
        Binary::Power if a.is_whole() => cast(&result, Number::Whole),
        _ => Ok(result),
    }
}

fn whole(binary: Binary, a: i64, b: i64) -> Option<i64> {
    let floored = || Some(a.checked_div(b)? - i64::from(a % b != 0 && (a < 0) != (b < 0)));
    match binary {
        Binary::Add => a.checked_add(b),
        Binary::Subtract => a.checked_sub(b),
        Binary::Multiply => a.checked_mul(b),
        Binary::Divide => a.checked_div(b),
        Binary::Minimum => Some(a.min(b)),
        Binary::Maximum => Some(a.max(b)),
        Binary::Power => a.checked_pow(b.try_into().ok()?),
        Binary::FloorDivide => floored(),
        Binary::Modulo => a.checked_sub(floored()?.checked_mul(b)?),
        Binary::Equal => Some((a == b).into()),
        Binary::Less => Some((a < b).into()),
        Binary::Greater => Some((a > b).into()),
    }
}

fn real(binary: Binary, a: f32, b: f32) -> f32 {
    match binary {
        Binary::Add => a + b,
        Binary::Subtract => a - b,
        Binary::Multiply => a * b,
        Binary::Divide => a / b,
        Binary::Minimum => a.min(b),
        Binary::Maximum => a.max(b),
        Binary::Power => a.powf(b),
        Binary::FloorDivide => (a / b).floor(),
        Binary::Modulo => a - (a / b).floor() * b,
        Binary::Equal => (a == b).into(),
        Binary::Less => (a < b).into(),
        Binary::Greater => (a > b).into(),
    }
}

pub fn function(x: &Value, function: Function) -> Result<Value, Problem> {
    let function = match function {
        Function::Floor => f32::floor,
        Function::Ceil => f32::ceil,
        Function::Round => f32::round_ties_even,
        Function::Sin => f32::sin,
        Function::Cos => f32::cos,
        Function::Erf => return Err("a constant input".into()),
    };
    x.real()?.map(function).map(Value::Real)
}

pub fn activate(x: &Value, activation: Activation) -> Result<Value, Problem> {
    let function = match (x, activation) {
        (Value::Whole(whole), Activation::Abs) => return whole.map(i64::saturating_abs).map(Value::Whole),
        (_, Activation::Abs) => f32::abs,
        (_, Activation::Sqrt) => f32::sqrt,
        (_, Activation::Exp) => f32::exp,
        (_, Activation::Log) => f32::ln,
        (_, Activation::Tanh) => f32::tanh,
        (_, Activation::Sigmoid) => |x: f32| 1.0 / (1.0 + (-x).exp()),
        _ => return Err("a constant input".into()),
    };
    x.real()?.map(function).map(Value::Real)
}

pub fn cast(x: &Value, to: Number) -> Result<Value, Problem> {
    match to {
        Number::Real => x.real().map(Value::Real),
        Number::Whole if x.is_whole() => Ok(x.clone()),
        Number::Whole => x.real()?.map(|value| value as i64).map(Value::Whole),
        Number::Truth => x.real()?.map(|value| i64::from(value != 0.0)).map(Value::Whole),
    }
}

/// With ties to even, as ONNX rounds.
pub fn quantise(x: &Value, Affine { scale, zero }: Affine) -> Result<Value, Problem> {
    let byte = |value: f32| ((value / scale).round_ties_even() as i32).saturating_add(zero).clamp(-128, 127);
    let stored = Stored::of(x.real()?.map(|value| byte(value) as i8)?, Element::I8)?;
    Quantised { stored, scales: vec![scale], zeros: vec![zero], axis: 0 }.checked()
}

pub fn select(condition: &Value, a: &Value, b: &Value) -> Result<Value, Problem> {
    fn choose<T: Copy>(condition: &Tensor<i64>, a: &Tensor<T>, b: &Tensor<T>) -> Result<Tensor<T>, Problem> {
        condition.zip(a, |holds, a| (holds != 0).then_some(a))?.zip(b, Option::unwrap_or)
    }
    require(!condition.is_computed(), "a computed condition")?;
    match (a, b) {
        (Value::Whole(a), Value::Whole(b)) => choose(condition.whole()?, a, b).map(Value::Whole),
        _ => choose(condition.whole()?, &a.real()?, &b.real()?).map(Value::Real),
    }
}

pub fn range(start: &Value, limit: &Value, step: &Value) -> Result<Value, Problem> {
    let [first, last, apart] = [start.number()?, limit.number()?, step.number()?].map(f64::from);
    let count = ((last - first) / apart).ceil() as usize;
    check_size(&[count])?;
    let numbers = (0..).map(|index| first + f64::from(index) * apart);
    Ok(match start.is_whole() {
        true => Value::Whole(Tensor::list(collect(count, numbers.map(|number| number as i64))?)),
        false => Value::Real(Tensor::list(collect(count, numbers.map(|number| number as f32))?)),
    })
}

/// `dims` are the result's, with a 1 for each of the `axes`.
pub fn reduce(x: &Value, axes: &[usize], dims: Vec<usize>, reduction: Reduction) -> Result<Value, Problem> {
    let mut order: Vec<usize> = (0..dims.len()).collect();
    order.sort_by_key(|axis| axes.contains(axis));
    let values = match x {
        Value::Whole(whole) => whole.map(|value| value as f64)?,
        _ => x.real()?.map(f64::from)?,
    };
    let values = values.transposed(&order)?.values;
    require(!values.is_empty(), "an empty input")?;
    let reduced = |run: &[f64]| match reduction {
        Reduction::Mean => run.iter().sum::<f64>() / run.len() as f64,
        Reduction::Sum => run.iter().sum(),
        Reduction::Product => run.iter().product(),
        Reduction::Max => run.iter().copied().fold(f64::NEG_INFINITY, f64::max),
        Reduction::Min => run.iter().copied().fold(f64::INFINITY, f64::min),
    };
    let results = collect(size(&dims), values.chunks(values.len() / size(&dims)).map(reduced))?;
    let results = Tensor::new(dims, results)?;
    match x.is_whole() {
        true => results.map(|result| result as i64).map(Value::Whole),
        false => results.map(|result| result as f32).map(Value::Real),
    }
}
