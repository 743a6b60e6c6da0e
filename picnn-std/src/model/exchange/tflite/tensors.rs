//! A file's tensors: their shapes, their scales and their constant values.

use std::collections::HashMap;

use bytes::Bytes;
use picnn_core::Affine;

use super::schema::{ModelRef, SubGraphRef, TensorRef, TensorType};
use super::{entry, list, sparse};
use crate::memory::collect;
use crate::model::exchange::graph::{Graph, Id};
use crate::model::exchange::stored::{Element, Stored};
use crate::model::exchange::tensor::{Tensor, decode, dimension};
use crate::model::exchange::value::{Quantised, Value};
use crate::model::exchange::{Problem, require};

/// A tensor's scales and zeros: one for all of it, or one for each index along an axis. Then that axis.
type Scales = (Vec<f32>, Vec<i32>, i32);

pub struct Tensors<'a> {
    file: &'a Bytes,
    model: ModelRef<'a>,
    subgraph: SubGraphRef<'a>,
    /// Those that the graph has so far.
    ids: HashMap<i32, Id>,
    /// Whether quantised tensors are computed as floats.
    pub are_floats: bool,
}

impl<'a> Tensors<'a> {
    pub fn new(file: &'a Bytes, model: ModelRef<'a>, subgraph: SubGraphRef<'a>) -> Self {
        Self { file, model, subgraph, ids: HashMap::new(), are_floats: false }
    }

    pub fn table(&self, index: i32) -> Result<TensorRef<'a>, Problem> {
        entry(self.subgraph.tensors()?, dimension(index)?, "tensor")
    }

    pub fn dims(&self, index: i32) -> Result<Vec<usize>, Problem> {
        list(self.table(index)?.shape()?)?.into_iter().map(dimension).collect()
    }

    /// Adds a tensor that is the input, or that an operator makes.
    pub fn make(&mut self, index: i32, graph: &mut Graph) -> Result<Id, Problem> {
        let id = graph.edge(self.table(index)?.name()?.unwrap_or(""));
        self.ids.insert(index, id);
        graph.edges[id].dims = self.dims(index).ok();
        match self.affine(index) {
            Ok(affine) => graph.edges[id].scale = affine.filter(|_| !self.are_floats),
            Err(problem) => graph.problems.push(problem.into_words()?),
        }
        Ok(id)
    }

    /// Makes a tensor stand for one that the graph has.
    pub fn alias(&mut self, index: i32, id: Id) {
        self.ids.insert(index, id);
    }

    /// A tensor that was made already, or else a constant.
    pub fn find(&mut self, index: i32, graph: &mut Graph) -> Result<Id, Problem> {
        if let Some(&id) = self.ids.get(&index) {
            return Ok(id);
        }
        let id = graph.edge(self.table(index)?.name()?.unwrap_or(""));
        self.ids.insert(index, id);
        graph.define(id, self.constant(index))?;
        graph.check_size().map(|()| id)
    }

    /// Whether a computed tensor holds plain integers.
    pub fn is_whole(&self, index: i32) -> Result<bool, Problem> {
        Ok(self.table(index)?.type_()? != TensorType::FLOAT32 && matches!(self.affine(index), Ok(None)))
    }

    /// uint8 is taken as int8.
    fn scales(&self, index: i32) -> Result<Option<Scales>, Problem> {
        let tensor = self.table(index)?;
        let Some(table) = tensor.quantization()? else { return Ok(None) };
        require(table.details_type()? == 0, "blockwise or custom quantisation")?;
        let Some(scales) = table.scale()?.filter(|scales| !scales.is_empty()) else { return Ok(None) };
        let shift = if matches!(tensor.type_()?, TensorType::UINT8 | TensorType::BOOL) { 128 } else { 0 };
        let zeros = table.zero_point()?.into_iter().flatten().chain(std::iter::repeat(0));
        let zeros = zeros.map(|zero| (zero as i32).saturating_sub(shift));
        let most = self.dims(index)?.into_iter().max().unwrap_or(1).max(1);
        require(scales.len() <= most, "scales that do not fit their tensor")?;
        Ok(Some((
            collect(scales.len(), scales)?,
            collect(scales.len(), zeros)?,
            table.quantized_dimension()?,
        )))
    }

    /// What a computed tensor's bytes stand for, if it is quantised.
    pub fn affine(&self, index: i32) -> Result<Option<Affine>, Problem> {
        match self.table(index)?.type_()? {
            TensorType::FLOAT32 | TensorType::INT32 | TensorType::INT64 | TensorType::BOOL => {
                return Ok(None);
            }
            TensorType::INT8 | TensorType::UINT8 => {}
            other => return Err(format!("values of type {other:?}").into()),
        }
        let Some((scales, zeros, _)) = self.scales(index)? else { return Ok(None) };
        match (&scales[..], &zeros[..]) {
            // Converters write this for a tensor that is not quantised.
            ([0.0], _) => Ok(None),
            (&[scale], &[zero @ -128..128]) if scale.is_normal() && scale > 0.0 => {
                Ok(Some(Affine { scale, zero }))
            }
            _ => Err("8-bit values that have no one scale and zero".into()),
        }
    }

    /// A buffer's bytes, which are in its table or else after all the tables.
    pub fn buffer(&self, number: u32) -> Result<&'a [u8], Problem> {
        let table = entry(self.model.buffers()?, number as usize, "buffer")?;
        let (offset @ 2.., len) = (table.offset()?, table.size()?) else {
            return Ok(table.data()?.unwrap_or_default());
        };
        let within = || self.file.get(offset.try_into().ok()?..)?.get(..len.try_into().ok()?);
        within().ok_or_else(|| "weights past the end of the file, which was cut short".into())
    }

    fn numbers<T: bytemuck::Pod>(&self, index: i32) -> Result<Tensor<T>, Problem> {
        let table = self.table(index)?;
        let values = decode(self.buffer(table.buffer()?)?, |number: T| number)?;
        let dims = self.dims(index)?;
        match table.sparsity()? {
            Some(sparsity) => sparse::densify(sparsity, dims, &values, T::zeroed()),
            None if values.is_empty() && !dims.contains(&0) => Err("a tensor that nothing makes".into()),
            None => Tensor::new(dims, values),
        }
    }

    /// Numbers that are not sparse stay in the file.
    fn stored(&self, index: i32, element: Element) -> Result<Stored, Problem> {
        let table = self.table(index)?;
        let bytes = self.buffer(table.buffer()?)?;
        if table.sparsity()?.is_none() && !bytes.is_empty() {
            return Stored::new(self.dims(index)?, element, self.file.slice_ref(bytes));
        }
        match element.bytes() {
            1 => Stored::of(self.numbers::<u8>(index)?, element),
            2 => Stored::of(self.numbers::<u16>(index)?, element),
            _ => Stored::of(self.numbers::<u32>(index)?, element),
        }
    }

    fn constant(&self, index: i32) -> Result<Value, Problem> {
        let table = self.table(index)?;
        require(table.external_buffer()? == 0, "weights in another file")?;
        require(!table.is_variable()?, "a variable, which keeps its state between samples")?;
        let kind = table.type_()?;
        let element = match kind {
            TensorType::FLOAT32 => Element::F32,
            TensorType::FLOAT16 => Element::F16,
            TensorType::BFLOAT16 => Element::Bf16,
            TensorType::INT64 => return self.numbers(index).map(Value::Whole),
            TensorType::INT32 => Element::I32,
            TensorType::INT8 => Element::I8,
            TensorType::UINT8 | TensorType::BOOL => Element::U8,
            other => return Err(format!("constants of type {other:?}").into()),
        };
        let stored = self.stored(index, element)?;
        if !element.is_whole() {
            return Ok(Value::Stored(stored));
        }
        // An int8 operator takes its biases as they are stored, whatever their scales.
        let is_scaled = kind != TensorType::INT32 || self.are_floats;
        let scales = if is_scaled { self.scales(index)? } else { None };
        let Some((scales, zeros, axis)) =
            scales.filter(|(scales, ..)| kind != TensorType::INT32 || scales != &[0.0])
        else {
            return stored.whole(i64::from).map(Value::Whole);
        };
        // Some converters give a list of biases the axis of its weights.
        let axis = if stored.dims.len() == 1 { 0 } else { dimension(axis)? };
        Quantised { stored, scales, zeros, axis }.checked()
    }
}
