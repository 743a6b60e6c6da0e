//! A file's constant tensors, wherever their bytes are.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use super::node::Value;
use super::proto;
use crate::memory::{collect, copy_of, with_capacity};
use crate::model::exchange::tensor::{Tensor, decode, dimension, size};
use crate::model::exchange::{Problem, require};

/// `folder` is the model's, which is the only place that external data may be in.
pub fn read(tensor: &proto::Tensor, folder: Option<&Path>) -> Result<Value, Problem> {
    let dims = tensor.dims.iter().map(|&size| dimension(size)).collect::<Result<Vec<_>, _>>()?;
    let width = match tensor.data_type {
        proto::FLOAT | proto::INT32 => 4,
        proto::INT64 => 8,
        proto::BOOL => 1,
        other => {
            return Err(
                format!("a tensor of data type {other}, which is not float, int32, int64 or bool").into()
            );
        }
    };
    require(size(&dims) <= picnn_core::MAX_VALUES, format_args!("a tensor of shape {dims:?}"))?;
    let outside = (tensor.location == proto::EXTERNAL)
        .then(|| external(tensor, folder, size(&dims) as u64 * width))
        .transpose()?;
    let raw = outside.as_deref().unwrap_or(&tensor.raw);
    require(
        raw.is_empty() || raw.len() as u64 == size(&dims) as u64 * width,
        format_args!("a tensor of shape {dims:?} with {} bytes", raw.len()),
    )?;
    let whole = |values: Vec<i64>| Tensor::new(dims.clone(), values).map(Value::Whole);
    match (tensor.data_type, raw.is_empty()) {
        (proto::FLOAT, true) => Tensor::new(dims, copy_of(&tensor.floats)?).map(Value::Real),
        (proto::FLOAT, false) => Tensor::new(dims, decode(raw, f32::from_bits)?).map(Value::Real),
        (proto::INT64, true) => whole(copy_of(&tensor.int64s)?),
        (proto::INT64, false) => whole(decode(raw, i64::from_le_bytes)?),
        (_, true) => whole(collect(tensor.int32s.len(), tensor.int32s.iter().map(|&value| value.into()))?),
        (proto::INT32, false) => whole(decode::<i32, _>(raw, i64::from)?),
        (_, false) => whole(decode::<u8, _>(raw, i64::from)?),
    }
}

fn external(tensor: &proto::Tensor, folder: Option<&Path>, len: u64) -> Result<Vec<u8>, Problem> {
    let entry =
        |key: &str| tensor.external.iter().find(|entry| entry.key == key).map(|entry| entry.value.as_str());
    let (location, offset) = (entry("location").unwrap_or_default(), entry("offset").unwrap_or("0"));
    let problem = |why: &dyn std::fmt::Display| format!("external data {location:?}: {why}");
    let folder = folder.ok_or_else(|| problem(&"load the model from its file, so that this can be found"))?;
    // Links are followed first, so that none leads out of the folder.
    let [folder, path] = [folder.join("."), folder.join(location)]
        .map(|path| path.canonicalize().map_err(|error| problem(&error)));
    let path = path?;
    require(path.starts_with(folder?) && path.is_file(), problem(&"it must be a file beside the model"))?;
    let offset = offset.parse().map_err(|_| problem(&"its offset is not a number"))?;
    require(
        entry("length").is_none_or(|length| length.parse() == Ok(len)),
        problem(&"its length does not fit the tensor's shape"),
    )?;
    let mut file = File::open(path).map_err(|error| problem(&error))?;
    let mut bytes = with_capacity(file.metadata().map_or(0, |file| file.len()).min(len) as usize)?;
    file.seek(SeekFrom::Start(offset))
        .and_then(|_| file.take(len).read_to_end(&mut bytes))
        .map_err(|error| problem(&error))?;
    require(bytes.len() as u64 == len, problem(&"it is cut short; copy it again"))?;
    Ok(bytes)
}
