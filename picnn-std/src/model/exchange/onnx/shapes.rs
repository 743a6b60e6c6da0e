//! Operators that only rearrange values, and the arithmetic on constants that works out their shapes.

use super::node::{Node, Value};
use super::{constants, proto};
use crate::memory::{collect, with_capacity};
use crate::model::exchange::flow::Flow;
use crate::model::exchange::tensor::{MOST_VALUES, Tensor, axis, dimension, size};
use crate::model::exchange::{Problem, require};

/// Applies `$change` to a value's tensor, whatever that holds.
macro_rules! rearrange {
    ($value:expr, |$tensor:ident| $change:expr) => {
        match $value {
            Value::Flow(flow @ Flow { places: $tensor, .. }) => flow.rearranged($change?).map(Value::Flow),
            Value::Real($tensor) => $change.map(Value::Real),
            Value::Whole($tensor) => $change.map(Value::Whole),
        }
    };
}

pub fn convert(node: &Node) -> Result<Value, Problem> {
    let (value, operator) = (node.input(0)?, node.proto.operator.as_str());
    let dims = value.dims();
    match operator {
        "Identity" | "Dropout" => Ok(value.clone()),
        "Reshape" | "Flatten" | "Squeeze" | "Unsqueeze" => {
            rearrange!(value, |tensor| tensor.reshaped(new_dims(node, value)?))
        }
        "Transpose" => {
            let order = node
                .ints("perm")
                .map(|order| order.iter().map(|&one| axis(one, dims.len())).collect::<Result<Vec<_>, _>>());
            let order = order.unwrap_or_else(|| Ok((0..dims.len()).rev().collect()))?;
            require(
                !matches!(value, Value::Flow(_)) || order.first() == Some(&0) || node.batch == 1,
                "a perm that moves the batch",
            )?;
            rearrange!(value, |tensor| tensor.transposed(&order))
        }
        "Cast" => match (value, node.int("to", 0) as i32) {
            (Value::Flow(_) | Value::Real(_), proto::FLOAT)
            | (Value::Whole(_), proto::INT32 | proto::INT64) => Ok(value.clone()),
            (Value::Whole(whole), proto::FLOAT) => whole.map(|value| value as f32).map(Value::Real),
            (_, to) => Err(format!("to = {to}").into()),
        },
        "ConstantOfShape" => {
            let dims =
                node.short_list(0)?.iter().map(|&size| dimension(size)).collect::<Result<Vec<_>, _>>()?;
            require(dims.len() <= 8 && size(&dims) <= MOST_VALUES, format_args!("the shape {dims:?}"))?;
            let given = node.proto.attribute("value").and_then(|attribute| attribute.tensor.as_ref());
            let filling = given
                .map_or(Ok(Value::Real(Tensor::list(vec![0.0]))), |tensor| constants::read(tensor, None))?;
            rearrange!(&filling, |tensor| tensor.reshaped(vec![]).and_then(|one| one.broadcast(&dims)))
        }
        "Shape" => {
            require(!matches!(value, Value::Flow(flow) if flow.is_padded()), "a padded input")?;
            let ends =
                [node.int("start", 0), node.int("end", i64::MAX)].map(|end| within(end, dims.len(), 0));
            Ok(Value::Whole(Tensor::list(
                (ends[0]..ends[1]).map(|axis| dims[axis as usize] as i64).collect(),
            )))
        }
        _ => whole_numbers(node).map(Value::Whole),
    }
}

/// An end of a slice, counted from the start and held within `len` values, less `short` when going back.
fn within(end: i64, len: usize, short: i64) -> i64 {
    (if end < 0 { end.saturating_add(len as i64) } else { end }).min(len as i64 - short).max(-short)
}

fn new_dims(node: &Node, value: &Value) -> Result<Vec<usize>, Problem> {
    let (old, all) = (value.dims(), size(value.dims()));
    let axes = |rank: usize| {
        node.list("axes", 1)?
            .map(|axes| axes.iter().map(|&one| axis(one, rank)).collect::<Result<Vec<_>, _>>())
            .transpose()
    };
    let batched = matches!(value, Value::Flow(_)) && node.batch > 1;
    match node.proto.operator.as_str() {
        "Flatten" => {
            let asked = node.int("axis", 1);
            let first = if asked == old.len() as i64 { old.len() } else { axis(asked, old.len())? };
            require(first > 0 || !batched, "axis = 0, which joins the batch")?;
            Ok(vec![size(&old[..first]), size(&old[first..])])
        }
        "Squeeze" => {
            let axes = axes(old.len())?;
            let goes = |axis: usize| {
                axes.as_ref()
                    .map_or(old[axis] == 1 && (axis > 0 || !matches!(value, Value::Flow(_))), |axes| {
                        axes.contains(&axis)
                    })
            };
            Ok((0..old.len()).filter(|&axis| !goes(axis)).map(|axis| old[axis]).collect())
        }
        "Unsqueeze" => {
            let rank = old.len() + node.list("axes", 1)?.map_or(0, <[i64]>::len);
            let (axes, mut old) = (axes(rank)?.unwrap_or_default(), old.iter().copied());
            require(!batched || !axes.contains(&0), "an axis before the batch")?;
            Ok((0..rank.min(9))
                .map(|axis| if axes.contains(&axis) { 1 } else { old.next().unwrap_or(1) })
                .collect())
        }
        _ => {
            let asked = node.short_list(1)?;
            let one = |(axis, &size): (usize, &i64)| match size {
                -1 => Ok(1),
                0 if node.int("allowzero", 0) == 0 => {
                    old.get(axis).copied().ok_or_else(|| format!("the shape {asked:?}").into())
                }
                _ if axis == 0 && batched && size == node.batch as i64 => Ok(1),
                _ => dimension(size),
            };
            let mut dims = asked.iter().enumerate().map(one).collect::<Result<Vec<_>, _>>()?;
            if let Some(open) = asked.iter().position(|&size| size == -1) {
                dims[open] = all / size(&dims).max(1);
            }
            Ok(dims)
        }
    }
}

/// Exporters work shapes and paddings out with these.
fn whole_numbers(node: &Node) -> Result<Tensor<i64>, Problem> {
    let first = node.whole(0)?;
    let (rows, row) =
        (first.dims.first().copied().unwrap_or(1), size(first.dims.get(1..).unwrap_or_default()));
    let take = |indices: &[i64], dims: &[usize]| {
        require(indices.len().saturating_mul(row) <= MOST_VALUES, "too many indices")?;
        let mut values = with_capacity(indices.len() * row)?;
        for &index in indices {
            values.extend_from_slice(&first.values[axis(index, rows)? * row..][..row]);
        }
        Tensor::new([dims, first.dims.get(1..).unwrap_or_default()].concat(), values)
    };
    match node.proto.operator.as_str() {
        "Gather" => take(&node.whole(1)?.values, &node.whole(1)?.dims),
        "Slice" => {
            let lists = [
                node.list("starts", 1)?,
                node.list("ends", 2)?,
                node.list("axes", 3)?,
                node.list("steps", 4)?,
            ];
            let [Some(&[start]), Some(&[end]), None | Some([0]), step @ (None | Some([1 | -1]))] = lists
            else {
                return Err("other than a run along the first axis".into());
            };
            let back = i64::from(step.is_some_and(|step| step == [-1]));
            let (start, end) = (within(start, rows, back).max(0), within(end, rows, back));
            let step = 1 - 2 * back;
            let count = ((end - start) * step).max(0) as usize;
            take(&collect(count, (0..).map(|taken| start + taken * step))?, &[count])
        }
        "Concat" => {
            let lists =
                (0..node.inputs.len()).map(|index| node.whole(index)).collect::<Result<Vec<_>, _>>()?;
            let short = lists.iter().all(|list| list.dims.len() == 1 && list.values.len() <= 64);
            require(short && matches!(node.int("axis", 0), 0 | -1), "inputs that are not short lists")?;
            Ok(Tensor::list(lists.iter().flat_map(|list| list.values.iter().copied()).collect()))
        }
        operator => {
            let second = node.whole(1)?;
            let dims = if first.values.len() >= second.values.len() { &first.dims } else { &second.dims };
            let apply = |(a, b): (i64, i64)| match operator {
                "Sub" => a.checked_sub(b),
                "Mul" => a.checked_mul(b),
                "Div" => a.checked_div(b),
                _ => a.checked_add(b),
            };
            let mut values = first.broadcast(dims)?.into_values()?;
            for (value, &other) in values.iter_mut().zip(second.broadcast(dims)?.values.iter()) {
                *value = apply((*value, other)).ok_or("a result that is no number")?;
            }
            Tensor::new(dims.clone(), values)
        }
    }
}
