//! A node's inputs.

use crate::model::exchange::op::{Number, Op, Reduction};
use crate::model::exchange::value::Value;
use crate::model::exchange::{Problem, require};

/// `None` stands for an optional one that is left out.
pub struct Operands(Vec<Option<Value>>);

impl Operands {
    pub fn new(values: Vec<Option<Value>>) -> Self {
        Self(values)
    }

    /// The same, with another value at an `index` that they have.
    pub fn with(&self, index: usize, value: Value) -> Self {
        let mut values = self.0.clone();
        values[index] = Some(value);
        Self(values)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Value> {
        self.0.iter().flatten()
    }

    pub fn all(&self) -> Vec<Value> {
        self.iter().cloned().collect()
    }

    /// An empty tensor counts as left out.
    pub fn optional(&self, index: usize) -> Option<&Value> {
        self.0.get(index)?.as_ref().filter(|value| !value.dims().contains(&0))
    }

    pub fn get(&self, index: usize) -> Result<&Value, Problem> {
        self.0.get(index).and_then(Option::as_ref).ok_or_else(|| format!("no input {index}").into())
    }

    pub fn list(&self, index: usize) -> Result<Option<&[i64]>, Problem> {
        self.0.get(index).and_then(Option::as_ref).map(Value::list).transpose()
    }

    pub fn index(&self, index: usize) -> Result<i64, Problem> {
        match self.get(index)?.list()? {
            &[only] => Ok(only),
            list => Err(format!("{list:?} where one axis must be").into()),
        }
    }

    pub fn number_or(&self, index: usize, usual: f32) -> Result<f32, Problem> {
        self.optional(index).map_or(Ok(usual), Value::number)
    }

    /// Whether what `op` computes from them are integers.
    pub fn give_whole(&self, op: &Op) -> bool {
        match op {
            Op::ArgMax { .. } => true,
            Op::Cast(to) => *to != Number::Real,
            _ => self.iter().next().is_some_and(Value::is_whole),
        }
    }

    /// Integers are held as floats, so an operator that would round them is refused.
    pub fn check_whole(&self, op: &Op) -> Result<(), Problem> {
        let rounds =
            matches!(op, Op::Resize(_) | Op::Pool { .. } | Op::Reduce { reduction: Reduction::Mean, .. });
        require(!(rounds && self.give_whole(op)), "integers")
    }
}
