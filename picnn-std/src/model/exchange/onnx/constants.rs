//! A file's constant tensors, wherever their bytes are.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use half::f16;

use super::proto;
use crate::memory::{collect, with_capacity};
use crate::model::exchange::tensor::{Tensor, decode, dimensions, size};
use crate::model::exchange::value::Value;
use crate::model::exchange::{Problem, require};

/// `folder` is the model's, which is the only place that external data may be in.
pub fn read(tensor: &proto::Tensor, folder: Option<&Path>) -> Result<Value, Problem> {
    let int32s = &tensor.int32s;
    let half = |bits| f16::from_bits(bits).to_f32();
    match tensor.data_type {
        proto::FLOAT => {
            numbers(tensor, folder, &tensor.floats, |own| own, |value: f32| value).map(Value::Real)
        }
        proto::FLOAT16 => numbers(tensor, folder, int32s, |own| own as u16, half).map(Value::Real),
        proto::DOUBLE => {
            numbers(tensor, folder, &tensor.doubles, |own| own, |value: f64| value as f32).map(Value::Real)
        }
        proto::INT64 => {
            numbers(tensor, folder, &tensor.int64s, |own| own, |value: i64| value).map(Value::Whole)
        }
        proto::INT32 => numbers(tensor, folder, int32s, |own| own, i64::from).map(Value::Whole),
        proto::INT8 => numbers(tensor, folder, int32s, |own| own as i8, i64::from).map(Value::Whole),
        proto::UINT8 | proto::BOOL => {
            numbers(tensor, folder, int32s, |own| own as u8, i64::from).map(Value::Whole)
        }
        other => Err(format!("constants of data type {other}").into()),
    }
}

/// They are raw bytes, or else are `listed` in a field of a wider type.
fn numbers<Listed: Copy, Stored: bytemuck::Pod, T: Copy>(
    tensor: &proto::Tensor,
    folder: Option<&Path>,
    listed: &[Listed],
    narrow: impl Fn(Listed) -> Stored,
    convert: impl Fn(Stored) -> T,
) -> Result<Tensor<T>, Problem> {
    let dims = dimensions(&tensor.dims)?;
    require(size(&dims) <= picnn_core::MAX_VALUES, format_args!("a tensor of shape {dims:?}"))?;
    let len = size(&dims) as u64 * size_of::<Stored>() as u64;
    let outside = (tensor.location == proto::EXTERNAL).then(|| external(tensor, folder, len)).transpose()?;
    let raw = outside.as_deref().unwrap_or(&tensor.raw);
    if raw.is_empty() {
        return Tensor::new(dims, collect(listed.len(), listed.iter().map(|&value| convert(narrow(value))))?);
    }
    require(raw.len() as u64 == len, format_args!("a tensor of shape {dims:?} with {} bytes", raw.len()))?;
    Tensor::new(dims, decode(raw, convert)?)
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
