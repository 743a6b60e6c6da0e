//! A file's constant tensors, wherever their bytes are.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use bytemuck::Pod;
use bytes::Bytes;

use super::proto;
use crate::memory::{collect, with_capacity};
use crate::model::exchange::stored::{Element, Stored};
use crate::model::exchange::tensor::{Tensor, decode, dimensions, size};
use crate::model::exchange::value::Value;
use crate::model::exchange::{Problem, require};

/// `folder` is the model's, which is the only place that external data may be in.
pub fn read(tensor: &proto::Tensor, folder: Option<&Path>) -> Result<Value, Problem> {
    let int32s = &tensor.int32s;
    let stored = match tensor.data_type {
        proto::FLOAT => stored(tensor, folder, Element::F32, &tensor.floats, |own| own)?,
        proto::FLOAT16 => stored(tensor, folder, Element::F16, int32s, |own| own as u16)?,
        proto::INT32 => stored(tensor, folder, Element::I32, int32s, |own| own)?,
        proto::INT8 => stored(tensor, folder, Element::I8, int32s, |own| own as i8)?,
        proto::UINT8 | proto::BOOL => stored(tensor, folder, Element::U8, int32s, |own| own as u8)?,
        proto::DOUBLE => return wide(tensor, folder, &tensor.doubles, |value| value as f32).map(Value::Real),
        proto::INT64 => return wide(tensor, folder, &tensor.int64s, |value| value).map(Value::Whole),
        other => return Err(format!("constants of data type {other}").into()),
    };
    // Readers look into lists of sizes and of zeros, but not into weights.
    if stored.dims.len() > 1 && stored.element != Element::I32 {
        Ok(Value::Stored(stored))
    } else {
        Value::Stored(stored).decoded()
    }
}

/// They are raw bytes, or else are `listed` in a field of a wider type.
fn stored<Listed: Copy, T: Pod + Send>(
    tensor: &proto::Tensor,
    folder: Option<&Path>,
    element: Element,
    listed: &[Listed],
    narrow: impl Fn(Listed) -> T,
) -> Result<Stored, Problem> {
    match raw(tensor, folder, element.bytes())? {
        (dims, Some(raw)) => Stored::new(dims, element, raw),
        (dims, None) => Stored::of(
            Tensor::new(dims, collect(listed.len(), listed.iter().copied().map(narrow))?)?,
            element,
        ),
    }
}

/// The same for numbers of 64 bits, as `convert` changes them.
fn wide<Wide: Pod, T: Copy>(
    tensor: &proto::Tensor,
    folder: Option<&Path>,
    listed: &[Wide],
    convert: impl Fn(Wide) -> T,
) -> Result<Tensor<T>, Problem> {
    let (dims, raw) = raw(tensor, folder, size_of::<Wide>())?;
    Tensor::new(dims, decode(raw.as_deref().unwrap_or(bytemuck::cast_slice(listed)), convert)?)
}

/// A tensor's shape, and its raw bytes if it has any. A number takes `width` of those.
fn raw(
    tensor: &proto::Tensor,
    folder: Option<&Path>,
    width: usize,
) -> Result<(Vec<usize>, Option<Bytes>), Problem> {
    let dims = dimensions(&tensor.dims)?;
    require(size(&dims) <= picnn_core::MAX_VALUES, format_args!("a tensor of shape {dims:?}"))?;
    let len = size(&dims) as u64 * width as u64;
    let raw = match tensor.location {
        proto::EXTERNAL => external(tensor, folder, len)?.into(),
        _ => tensor.raw.clone(),
    };
    let fits = raw.is_empty() || raw.len() as u64 == len;
    require(fits, format_args!("a tensor of shape {dims:?} with {} bytes", raw.len()))?;
    Ok((dims, Some(raw).filter(|raw| !raw.is_empty())))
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
