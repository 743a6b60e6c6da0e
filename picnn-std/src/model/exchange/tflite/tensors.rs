//! A file's tensors: their shapes, their scales and their constant values.

use std::cell::Cell;

use half::f16;
use picnn_core::Affine;

use super::schema::{Table, buffer, quantization, tensor};
use crate::model::exchange::tensor::{Tensor, decode, dimension, size};
use crate::model::exchange::{Problem, require};

pub struct Tensors<'a> {
    file: &'a [u8],
    tensors: Vec<Table<'a>>,
    buffers: Vec<Table<'a>>,
    /// The constant values read so far. Many operators may share one buffer.
    read: Cell<usize>,
}

impl<'a> Tensors<'a> {
    pub fn new(file: &'a [u8], tensors: Vec<Table<'a>>, buffers: Vec<Table<'a>>) -> Self {
        Self { file, tensors, buffers, read: Cell::new(0) }
    }

    /// Forgets how much has been read.
    pub fn start_again(&self) {
        self.read.set(0);
    }

    fn table(&self, index: i32) -> Result<&Table<'a>, Problem> {
        usize::try_from(index)
            .ok()
            .and_then(|index| self.tensors.get(index))
            .ok_or_else(|| format!("tensor {index}, which is missing").into())
    }

    pub fn dims(&self, index: i32) -> Result<Vec<usize>, Problem> {
        self.table(index)?.list::<i32>(tensor::SHAPE)?.into_iter().map(dimension).collect()
    }

    pub fn kind(&self, index: i32) -> Result<i8, Problem> {
        self.table(index)?.or(tensor::TYPE, tensor::FLOAT32)
    }

    /// One scale and zero for all of a tensor, or one for each index along the axis.
    pub fn scales(&self, index: i32) -> Result<(Vec<f32>, Vec<i64>, i32), Problem> {
        let Some(table) = self.table(index)?.get::<Table>(tensor::QUANTIZATION)? else {
            return Ok((vec![], vec![], 0));
        };
        require(table.or(quantization::DETAILS_KIND, 0_u8)? == 0, "blockwise or custom quantisation")?;
        let scales = table.list::<f32>(quantization::SCALES)?;
        require(scales.iter().all(|scale| *scale > 0.0 && scale.is_finite()), "a scale that is not above 0")?;
        Ok((scales, table.list(quantization::ZEROS)?, table.or(quantization::AXIS, 0)?))
    }

    /// What a computed tensor's bytes stand for, as int8; `None` if it is float.
    pub fn affine(&self, index: i32) -> Result<Option<Affine>, Problem> {
        let (scales, zeros, _) = self.scales(index)?;
        match (self.kind(index)?, &scales[..], &zeros[..]) {
            (tensor::FLOAT32, ..) => Ok(None),
            (tensor::INT8, &[scale], &[zero @ -128..128]) => Ok(Some(Affine { scale, zero: zero as i32 })),
            (tensor::UINT8, &[scale], &[zero @ 0..256]) => {
                Ok(Some(Affine { scale, zero: zero as i32 - 128 }))
            }
            (kind, ..) => {
                Err(format!("values of type {kind}, which are neither float nor 8-bit with one scale").into())
            }
        }
    }

    /// A constant's bytes, which are in its buffer or else after the tables. A computed tensor has none.
    pub fn bytes(&self, index: i32) -> Result<&'a [u8], Problem> {
        let number = self.table(index)?.or(tensor::BUFFER, 0_u32)?;
        let table = self.buffers.get(number as usize).ok_or("a missing buffer")?;
        let (offset @ 2.., len) = (table.or(buffer::OFFSET, 0_u64)?, table.or(buffer::SIZE, 0_u64)?) else {
            return table.or(buffer::DATA, &[][..]);
        };
        let within = || self.file.get(offset.try_into().ok()?..)?.get(..len.try_into().ok()?);
        within().ok_or_else(|| "weights past the end of the file, which was cut short".into())
    }

    /// The numbers as they are stored.
    pub fn stored(&self, index: i32) -> Result<Tensor<f64>, Problem> {
        let table = self.table(index)?;
        require(table.get::<Table>(tensor::SPARSITY)?.is_none(), "sparse weights")?;
        require(table.or(tensor::EXTERNAL_BUFFER, 0_u32)? == 0, "weights in another file")?;
        let bytes = self.bytes(index)?;
        require(!bytes.is_empty(), "a computed input where a constant must be")?;
        self.read.set(self.read.get().saturating_add(bytes.len()));
        require(self.read.get() <= picnn_core::MAX_VALUES, "more than 256 MiB of weights")?;
        let values = match self.kind(index)? {
            tensor::FLOAT32 => decode::<f32, _>(bytes, f64::from)?,
            tensor::FLOAT16 => decode(bytes, |bits| f16::from_bits(bits).into())?,
            tensor::INT32 => decode::<i32, _>(bytes, f64::from)?,
            tensor::INT64 => decode(bytes, |value: i64| value as f64)?,
            tensor::INT8 => decode::<i8, _>(bytes, f64::from)?,
            kind => {
                return Err(format!(
                    "constants of type {kind}, which is not float32, float16, int8, int32 or int64"
                )
                .into());
            }
        };
        Tensor::new(self.dims(index)?, values)
    }

    /// The real numbers that a constant stands for.
    pub fn real(&self, index: i32) -> Result<Tensor<f32>, Problem> {
        let stored = self.stored(index)?;
        let dims = &stored.dims;
        let (mut scales, zeros, axis) = self.scales(index)?;
        match self.kind(index)? {
            tensor::FLOAT32 | tensor::FLOAT16 => scales.clear(),
            kind => require(kind != tensor::INT8 || !scales.is_empty(), "int8 weights that have no scale")?,
        }
        // Some converters give a list of biases the axis of its weights.
        let axis = if dims.len() == 1 { 0 } else { axis as usize };
        require(
            scales.len() <= 1 || dims.get(axis) == Some(&scales.len()),
            "scales that do not fit their tensor",
        )?;
        let run = size(dims.get(axis.saturating_add(1)..).unwrap_or_default());
        let mut at = 0;
        stored.map(|value| {
            let channel = at / run % scales.len().max(1);
            at += 1;
            ((value - zeros.get(channel).map_or(0.0, |&zero| zero as f64))
                * scales.get(channel).map_or(1.0, |&scale| scale.into())) as f32
        })
    }
}
