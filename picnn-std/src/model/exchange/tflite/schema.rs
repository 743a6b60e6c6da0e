//! Generated from `schemas/tflite.fbs` by `schemas/generate`. Do not edit it.

#![allow(dead_code, non_camel_case_types, unsafe_code, clippy::all)]

const _: () = ::planus::check_version_compatibility("planus-1.3.0");

#[derive(Copy, Clone)]
pub struct ModelRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> ModelRef<'a> {
    pub fn version(&self) -> planus::Result<u32> {
        Ok(self.0.access(0, "Model", "version")?.unwrap_or(0))
    }

    pub fn operator_codes(
        &self,
    ) -> planus::Result<Option<planus::Vector<'a, planus::Result<OperatorCodeRef<'a>>>>> {
        self.0.access(1, "Model", "operator_codes")
    }

    pub fn subgraphs(&self) -> planus::Result<Option<planus::Vector<'a, planus::Result<SubGraphRef<'a>>>>> {
        self.0.access(2, "Model", "subgraphs")
    }

    pub fn description(&self) -> planus::Result<Option<&'a str>> {
        self.0.access(3, "Model", "description")
    }

    pub fn buffers(&self) -> planus::Result<Option<planus::Vector<'a, planus::Result<BufferRef<'a>>>>> {
        self.0.access(4, "Model", "buffers")
    }

    pub fn metadata_buffer(&self) -> planus::Result<Option<planus::Vector<'a, i32>>> {
        self.0.access(5, "Model", "metadata_buffer")
    }

    pub fn metadata(&self) -> planus::Result<Option<planus::Vector<'a, planus::Result<MetadataRef<'a>>>>> {
        self.0.access(6, "Model", "metadata")
    }
}

impl<'a> planus::TableRead<'a> for ModelRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

impl<'a> planus::ReadAsRoot<'a> for ModelRef<'a> {
    fn read_as_root(slice: &'a [u8]) -> planus::Result<Self> {
        planus::TableRead::from_buffer(
            planus::SliceWithStartOffset { buffer: slice, offset_from_start: 0 },
            0,
        )
        .map_err(|error_kind| error_kind.with_error_location("[ModelRef]", "read_as_root", 0))
    }
}

#[derive(Copy, Clone)]
pub struct SubGraphRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> SubGraphRef<'a> {
    pub fn tensors(&self) -> planus::Result<Option<planus::Vector<'a, planus::Result<TensorRef<'a>>>>> {
        self.0.access(0, "SubGraph", "tensors")
    }

    pub fn inputs(&self) -> planus::Result<Option<planus::Vector<'a, i32>>> {
        self.0.access(1, "SubGraph", "inputs")
    }

    pub fn outputs(&self) -> planus::Result<Option<planus::Vector<'a, i32>>> {
        self.0.access(2, "SubGraph", "outputs")
    }

    pub fn operators(&self) -> planus::Result<Option<planus::Vector<'a, planus::Result<OperatorRef<'a>>>>> {
        self.0.access(3, "SubGraph", "operators")
    }
}

impl<'a> planus::TableRead<'a> for SubGraphRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

impl<'a> planus::VectorReadInner<'a> for SubGraphRef<'a> {
    type Error = planus::Error;
    const STRIDE: usize = 4;

    unsafe fn from_buffer(buffer: planus::SliceWithStartOffset<'a>, offset: usize) -> planus::Result<Self> {
        planus::TableRead::from_buffer(buffer, offset).map_err(|error_kind| {
            error_kind.with_error_location("[SubGraphRef]", "get", buffer.offset_from_start)
        })
    }
}

#[derive(Copy, Clone)]
pub struct BufferRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> BufferRef<'a> {
    pub fn data(&self) -> planus::Result<Option<&'a [u8]>> {
        self.0.access(0, "Buffer", "data")
    }

    pub fn offset(&self) -> planus::Result<u64> {
        Ok(self.0.access(1, "Buffer", "offset")?.unwrap_or(0))
    }

    pub fn size(&self) -> planus::Result<u64> {
        Ok(self.0.access(2, "Buffer", "size")?.unwrap_or(0))
    }
}

impl<'a> planus::TableRead<'a> for BufferRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

impl<'a> planus::VectorReadInner<'a> for BufferRef<'a> {
    type Error = planus::Error;
    const STRIDE: usize = 4;

    unsafe fn from_buffer(buffer: planus::SliceWithStartOffset<'a>, offset: usize) -> planus::Result<Self> {
        planus::TableRead::from_buffer(buffer, offset).map_err(|error_kind| {
            error_kind.with_error_location("[BufferRef]", "get", buffer.offset_from_start)
        })
    }
}

#[derive(Copy, Clone)]
pub struct MetadataRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> MetadataRef<'a> {
    pub fn name(&self) -> planus::Result<Option<&'a str>> {
        self.0.access(0, "Metadata", "name")
    }

    pub fn buffer(&self) -> planus::Result<u32> {
        Ok(self.0.access(1, "Metadata", "buffer")?.unwrap_or(0))
    }
}

impl<'a> planus::TableRead<'a> for MetadataRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

impl<'a> planus::VectorReadInner<'a> for MetadataRef<'a> {
    type Error = planus::Error;
    const STRIDE: usize = 4;

    unsafe fn from_buffer(buffer: planus::SliceWithStartOffset<'a>, offset: usize) -> planus::Result<Self> {
        planus::TableRead::from_buffer(buffer, offset).map_err(|error_kind| {
            error_kind.with_error_location("[MetadataRef]", "get", buffer.offset_from_start)
        })
    }
}

#[derive(Copy, Clone)]
pub struct UnreadRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> UnreadRef<'a> {}

impl<'a> ::core::fmt::Debug for UnreadRef<'a> {
    fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
        let mut f = f.debug_struct("UnreadRef");

        f.finish()
    }
}

impl<'a> planus::TableRead<'a> for UnreadRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

impl<'a> planus::VectorReadInner<'a> for UnreadRef<'a> {
    type Error = planus::Error;
    const STRIDE: usize = 4;

    unsafe fn from_buffer(buffer: planus::SliceWithStartOffset<'a>, offset: usize) -> planus::Result<Self> {
        planus::TableRead::from_buffer(buffer, offset).map_err(|error_kind| {
            error_kind.with_error_location("[UnreadRef]", "get", buffer.offset_from_start)
        })
    }
}

#[derive(Copy, Clone)]
pub struct TensorRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> TensorRef<'a> {
    pub fn shape(&self) -> planus::Result<Option<planus::Vector<'a, i32>>> {
        self.0.access(0, "Tensor", "shape")
    }

    pub fn type_(&self) -> planus::Result<TensorType> {
        Ok(self.0.access(1, "Tensor", "type_")?.unwrap_or(TensorType::FLOAT32))
    }

    pub fn buffer(&self) -> planus::Result<u32> {
        Ok(self.0.access(2, "Tensor", "buffer")?.unwrap_or(0))
    }

    pub fn name(&self) -> planus::Result<Option<&'a str>> {
        self.0.access(3, "Tensor", "name")
    }

    pub fn quantization(&self) -> planus::Result<Option<QuantizationParametersRef<'a>>> {
        self.0.access(4, "Tensor", "quantization")
    }

    pub fn is_variable(&self) -> planus::Result<bool> {
        Ok(self.0.access(5, "Tensor", "is_variable")?.unwrap_or(false))
    }

    pub fn sparsity(&self) -> planus::Result<Option<SparsityParametersRef<'a>>> {
        self.0.access(6, "Tensor", "sparsity")
    }

    pub fn shape_signature(&self) -> planus::Result<Option<planus::Vector<'a, i32>>> {
        self.0.access(7, "Tensor", "shape_signature")
    }

    pub fn has_rank(&self) -> planus::Result<bool> {
        Ok(self.0.access(8, "Tensor", "has_rank")?.unwrap_or(false))
    }

    pub fn variant_tensors(
        &self,
    ) -> planus::Result<Option<planus::Vector<'a, planus::Result<UnreadRef<'a>>>>> {
        self.0.access(9, "Tensor", "variant_tensors")
    }

    pub fn external_buffer(&self) -> planus::Result<u32> {
        Ok(self.0.access(10, "Tensor", "external_buffer")?.unwrap_or(0))
    }
}

impl<'a> planus::TableRead<'a> for TensorRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

impl<'a> planus::VectorReadInner<'a> for TensorRef<'a> {
    type Error = planus::Error;
    const STRIDE: usize = 4;

    unsafe fn from_buffer(buffer: planus::SliceWithStartOffset<'a>, offset: usize) -> planus::Result<Self> {
        planus::TableRead::from_buffer(buffer, offset).map_err(|error_kind| {
            error_kind.with_error_location("[TensorRef]", "get", buffer.offset_from_start)
        })
    }
}

#[derive(Copy, Clone, Debug, PartialEq)]
#[repr(i8)]
pub enum TensorType {
    FLOAT32 = 0,

    FLOAT16 = 1,

    INT32 = 2,

    UINT8 = 3,

    INT64 = 4,

    STRING = 5,

    BOOL = 6,

    INT16 = 7,

    COMPLEX64 = 8,

    INT8 = 9,

    FLOAT64 = 10,

    COMPLEX128 = 11,

    UINT64 = 12,

    RESOURCE = 13,

    VARIANT = 14,

    UINT32 = 15,

    UINT16 = 16,

    INT4 = 17,

    BFLOAT16 = 18,

    INT2 = 19,

    UINT4 = 20,

    FLOAT8_E4M3FN = 21,

    FLOAT8_E5M2 = 22,
}

impl TryFrom<i8> for TensorType {
    type Error = planus::errors::UnknownEnumTagKind;
    fn try_from(value: i8) -> Result<Self, planus::errors::UnknownEnumTagKind> {
        match value {
            0 => Ok(TensorType::FLOAT32),
            1 => Ok(TensorType::FLOAT16),
            2 => Ok(TensorType::INT32),
            3 => Ok(TensorType::UINT8),
            4 => Ok(TensorType::INT64),
            5 => Ok(TensorType::STRING),
            6 => Ok(TensorType::BOOL),
            7 => Ok(TensorType::INT16),
            8 => Ok(TensorType::COMPLEX64),
            9 => Ok(TensorType::INT8),
            10 => Ok(TensorType::FLOAT64),
            11 => Ok(TensorType::COMPLEX128),
            12 => Ok(TensorType::UINT64),
            13 => Ok(TensorType::RESOURCE),
            14 => Ok(TensorType::VARIANT),
            15 => Ok(TensorType::UINT32),
            16 => Ok(TensorType::UINT16),
            17 => Ok(TensorType::INT4),
            18 => Ok(TensorType::BFLOAT16),
            19 => Ok(TensorType::INT2),
            20 => Ok(TensorType::UINT4),
            21 => Ok(TensorType::FLOAT8_E4M3FN),
            22 => Ok(TensorType::FLOAT8_E5M2),

            _ => Err(planus::errors::UnknownEnumTagKind { tag: value as i128 }),
        }
    }
}

impl<'buf> planus::TableRead<'buf> for TensorType {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'buf>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        let n: i8 = planus::TableRead::from_buffer(buffer, offset)?;
        Ok(TryInto::try_into(n)?)
    }
}

#[derive(Copy, Clone)]
pub struct QuantizationParametersRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> QuantizationParametersRef<'a> {
    pub fn min(&self) -> planus::Result<Option<planus::Vector<'a, f32>>> {
        self.0.access(0, "QuantizationParameters", "min")
    }

    pub fn max(&self) -> planus::Result<Option<planus::Vector<'a, f32>>> {
        self.0.access(1, "QuantizationParameters", "max")
    }

    pub fn scale(&self) -> planus::Result<Option<planus::Vector<'a, f32>>> {
        self.0.access(2, "QuantizationParameters", "scale")
    }

    pub fn zero_point(&self) -> planus::Result<Option<planus::Vector<'a, i64>>> {
        self.0.access(3, "QuantizationParameters", "zero_point")
    }

    pub fn details_type(&self) -> planus::Result<u8> {
        Ok(self.0.access(4, "QuantizationParameters", "details_type")?.unwrap_or(0))
    }

    pub fn details(&self) -> planus::Result<Option<UnreadRef<'a>>> {
        self.0.access(5, "QuantizationParameters", "details")
    }

    pub fn quantized_dimension(&self) -> planus::Result<i32> {
        Ok(self.0.access(6, "QuantizationParameters", "quantized_dimension")?.unwrap_or(0))
    }
}

impl<'a> planus::TableRead<'a> for QuantizationParametersRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct SparsityParametersRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> SparsityParametersRef<'a> {
    pub fn traversal_order(&self) -> planus::Result<Option<planus::Vector<'a, i32>>> {
        self.0.access(0, "SparsityParameters", "traversal_order")
    }

    pub fn block_map(&self) -> planus::Result<Option<planus::Vector<'a, i32>>> {
        self.0.access(1, "SparsityParameters", "block_map")
    }

    pub fn dim_metadata(
        &self,
    ) -> planus::Result<Option<planus::Vector<'a, planus::Result<DimensionMetadataRef<'a>>>>> {
        self.0.access(2, "SparsityParameters", "dim_metadata")
    }
}

impl<'a> planus::TableRead<'a> for SparsityParametersRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct DimensionMetadataRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> DimensionMetadataRef<'a> {
    pub fn format(&self) -> planus::Result<DimensionType> {
        Ok(self.0.access(0, "DimensionMetadata", "format")?.unwrap_or(DimensionType::DENSE))
    }

    pub fn dense_size(&self) -> planus::Result<i32> {
        Ok(self.0.access(1, "DimensionMetadata", "dense_size")?.unwrap_or(0))
    }

    pub fn array_segments(&self) -> planus::Result<Option<SparseIndexVectorRef<'a>>> {
        self.0.access_union(2, "DimensionMetadata", "array_segments")
    }

    pub fn array_indices(&self) -> planus::Result<Option<SparseIndexVectorRef<'a>>> {
        self.0.access_union(4, "DimensionMetadata", "array_indices")
    }
}

impl<'a> planus::TableRead<'a> for DimensionMetadataRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

impl<'a> planus::VectorReadInner<'a> for DimensionMetadataRef<'a> {
    type Error = planus::Error;
    const STRIDE: usize = 4;

    unsafe fn from_buffer(buffer: planus::SliceWithStartOffset<'a>, offset: usize) -> planus::Result<Self> {
        planus::TableRead::from_buffer(buffer, offset).map_err(|error_kind| {
            error_kind.with_error_location("[DimensionMetadataRef]", "get", buffer.offset_from_start)
        })
    }
}

#[derive(Copy, Clone, Debug, PartialEq)]
#[repr(i8)]
pub enum DimensionType {
    DENSE = 0,

    SPARSE_CSR = 1,
}

impl TryFrom<i8> for DimensionType {
    type Error = planus::errors::UnknownEnumTagKind;
    fn try_from(value: i8) -> Result<Self, planus::errors::UnknownEnumTagKind> {
        match value {
            0 => Ok(DimensionType::DENSE),
            1 => Ok(DimensionType::SPARSE_CSR),

            _ => Err(planus::errors::UnknownEnumTagKind { tag: value as i128 }),
        }
    }
}

impl<'buf> planus::TableRead<'buf> for DimensionType {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'buf>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        let n: i8 = planus::TableRead::from_buffer(buffer, offset)?;
        Ok(TryInto::try_into(n)?)
    }
}

#[derive(Copy, Clone)]
pub enum SparseIndexVectorRef<'a> {
    Int32Vector(Int32VectorRef<'a>),
    Uint16Vector(Uint16VectorRef<'a>),
    Uint8Vector(Uint8VectorRef<'a>),
}

impl<'a> planus::TableReadUnion<'a> for SparseIndexVectorRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        tag: u8,
        field_offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        match tag {
            1 => Ok(Self::Int32Vector(planus::TableRead::from_buffer(buffer, field_offset)?)),
            2 => Ok(Self::Uint16Vector(planus::TableRead::from_buffer(buffer, field_offset)?)),
            3 => Ok(Self::Uint8Vector(planus::TableRead::from_buffer(buffer, field_offset)?)),
            _ => Err(planus::errors::ErrorKind::UnknownUnionTag { tag }),
        }
    }
}

#[derive(Copy, Clone)]
pub struct Int32VectorRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> Int32VectorRef<'a> {
    pub fn values(&self) -> planus::Result<Option<planus::Vector<'a, i32>>> {
        self.0.access(0, "Int32Vector", "values")
    }
}

impl<'a> planus::TableRead<'a> for Int32VectorRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct Uint16VectorRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> Uint16VectorRef<'a> {
    pub fn values(&self) -> planus::Result<Option<planus::Vector<'a, u16>>> {
        self.0.access(0, "Uint16Vector", "values")
    }
}

impl<'a> planus::TableRead<'a> for Uint16VectorRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct Uint8VectorRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> Uint8VectorRef<'a> {
    pub fn values(&self) -> planus::Result<Option<&'a [u8]>> {
        self.0.access(0, "Uint8Vector", "values")
    }
}

impl<'a> planus::TableRead<'a> for Uint8VectorRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct OperatorRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> OperatorRef<'a> {
    pub fn opcode_index(&self) -> planus::Result<u32> {
        Ok(self.0.access(0, "Operator", "opcode_index")?.unwrap_or(0))
    }

    pub fn inputs(&self) -> planus::Result<Option<planus::Vector<'a, i32>>> {
        self.0.access(1, "Operator", "inputs")
    }

    pub fn outputs(&self) -> planus::Result<Option<planus::Vector<'a, i32>>> {
        self.0.access(2, "Operator", "outputs")
    }

    pub fn builtin_options(&self) -> planus::Result<Option<BuiltinOptionsRef<'a>>> {
        self.0.access_union(3, "Operator", "builtin_options")
    }
}

impl<'a> planus::TableRead<'a> for OperatorRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

impl<'a> planus::VectorReadInner<'a> for OperatorRef<'a> {
    type Error = planus::Error;
    const STRIDE: usize = 4;

    unsafe fn from_buffer(buffer: planus::SliceWithStartOffset<'a>, offset: usize) -> planus::Result<Self> {
        planus::TableRead::from_buffer(buffer, offset).map_err(|error_kind| {
            error_kind.with_error_location("[OperatorRef]", "get", buffer.offset_from_start)
        })
    }
}

#[derive(Copy, Clone)]
pub struct OperatorCodeRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> OperatorCodeRef<'a> {
    pub fn deprecated_builtin_code(&self) -> planus::Result<i8> {
        Ok(self.0.access(0, "OperatorCode", "deprecated_builtin_code")?.unwrap_or(0))
    }

    pub fn custom_code(&self) -> planus::Result<Option<&'a str>> {
        self.0.access(1, "OperatorCode", "custom_code")
    }

    pub fn version(&self) -> planus::Result<i32> {
        Ok(self.0.access(2, "OperatorCode", "version")?.unwrap_or(1))
    }

    pub fn builtin_code(&self) -> planus::Result<BuiltinOperator> {
        Ok(self.0.access(3, "OperatorCode", "builtin_code")?.unwrap_or(BuiltinOperator::ADD))
    }
}

impl<'a> planus::TableRead<'a> for OperatorCodeRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

impl<'a> planus::VectorReadInner<'a> for OperatorCodeRef<'a> {
    type Error = planus::Error;
    const STRIDE: usize = 4;

    unsafe fn from_buffer(buffer: planus::SliceWithStartOffset<'a>, offset: usize) -> planus::Result<Self> {
        planus::TableRead::from_buffer(buffer, offset).map_err(|error_kind| {
            error_kind.with_error_location("[OperatorCodeRef]", "get", buffer.offset_from_start)
        })
    }
}

#[derive(Copy, Clone, Debug, PartialEq)]
#[repr(i32)]
pub enum BuiltinOperator {
    ADD = 0,

    AVERAGE_POOL_2D = 1,

    CONCATENATION = 2,

    CONV_2D = 3,

    DEPTHWISE_CONV_2D = 4,

    DEPTH_TO_SPACE = 5,

    DEQUANTIZE = 6,

    EMBEDDING_LOOKUP = 7,

    FLOOR = 8,

    FULLY_CONNECTED = 9,

    HASHTABLE_LOOKUP = 10,

    L2_NORMALIZATION = 11,

    L2_POOL_2D = 12,

    LOCAL_RESPONSE_NORMALIZATION = 13,

    LOGISTIC = 14,

    LSH_PROJECTION = 15,

    LSTM = 16,

    MAX_POOL_2D = 17,

    MUL = 18,

    RELU = 19,

    RELU_N1_TO_1 = 20,

    RELU6 = 21,

    RESHAPE = 22,

    RESIZE_BILINEAR = 23,

    RNN = 24,

    SOFTMAX = 25,

    SPACE_TO_DEPTH = 26,

    SVDF = 27,

    TANH = 28,

    CONCAT_EMBEDDINGS = 29,

    SKIP_GRAM = 30,

    CALL = 31,

    CUSTOM = 32,

    EMBEDDING_LOOKUP_SPARSE = 33,

    PAD = 34,

    UNIDIRECTIONAL_SEQUENCE_RNN = 35,

    GATHER = 36,

    BATCH_TO_SPACE_ND = 37,

    SPACE_TO_BATCH_ND = 38,

    TRANSPOSE = 39,

    MEAN = 40,

    SUB = 41,

    DIV = 42,

    SQUEEZE = 43,

    UNIDIRECTIONAL_SEQUENCE_LSTM = 44,

    STRIDED_SLICE = 45,

    BIDIRECTIONAL_SEQUENCE_RNN = 46,

    EXP = 47,

    TOPK_V2 = 48,

    SPLIT = 49,

    LOG_SOFTMAX = 50,

    DELEGATE = 51,

    BIDIRECTIONAL_SEQUENCE_LSTM = 52,

    CAST = 53,

    PRELU = 54,

    MAXIMUM = 55,

    ARG_MAX = 56,

    MINIMUM = 57,

    LESS = 58,

    NEG = 59,

    PADV2 = 60,

    GREATER = 61,

    GREATER_EQUAL = 62,

    LESS_EQUAL = 63,

    SELECT = 64,

    SLICE = 65,

    SIN = 66,

    TRANSPOSE_CONV = 67,

    SPARSE_TO_DENSE = 68,

    TILE = 69,

    EXPAND_DIMS = 70,

    EQUAL = 71,

    NOT_EQUAL = 72,

    LOG = 73,

    SUM = 74,

    SQRT = 75,

    RSQRT = 76,

    SHAPE = 77,

    POW = 78,

    ARG_MIN = 79,

    FAKE_QUANT = 80,

    REDUCE_PROD = 81,

    REDUCE_MAX = 82,

    PACK = 83,

    LOGICAL_OR = 84,

    ONE_HOT = 85,

    LOGICAL_AND = 86,

    LOGICAL_NOT = 87,

    UNPACK = 88,

    REDUCE_MIN = 89,

    FLOOR_DIV = 90,

    REDUCE_ANY = 91,

    SQUARE = 92,

    ZEROS_LIKE = 93,

    FILL = 94,

    FLOOR_MOD = 95,

    RANGE = 96,

    RESIZE_NEAREST_NEIGHBOR = 97,

    LEAKY_RELU = 98,

    SQUARED_DIFFERENCE = 99,

    MIRROR_PAD = 100,

    ABS = 101,

    SPLIT_V = 102,

    UNIQUE = 103,

    CEIL = 104,

    REVERSE_V2 = 105,

    ADD_N = 106,

    GATHER_ND = 107,

    COS = 108,

    WHERE = 109,

    RANK = 110,

    ELU = 111,

    REVERSE_SEQUENCE = 112,

    MATRIX_DIAG = 113,

    QUANTIZE = 114,

    MATRIX_SET_DIAG = 115,

    ROUND = 116,

    HARD_SWISH = 117,

    IF = 118,

    WHILE = 119,

    NON_MAX_SUPPRESSION_V4 = 120,

    NON_MAX_SUPPRESSION_V5 = 121,

    SCATTER_ND = 122,

    SELECT_V2 = 123,

    DENSIFY = 124,

    SEGMENT_SUM = 125,

    BATCH_MATMUL = 126,

    PLACEHOLDER_FOR_GREATER_OP_CODES = 127,

    CUMSUM = 128,

    CALL_ONCE = 129,

    BROADCAST_TO = 130,

    RFFT2D = 131,

    CONV_3D = 132,

    IMAG = 133,

    REAL = 134,

    COMPLEX_ABS = 135,

    HASHTABLE = 136,

    HASHTABLE_FIND = 137,

    HASHTABLE_IMPORT = 138,

    HASHTABLE_SIZE = 139,

    REDUCE_ALL = 140,

    CONV_3D_TRANSPOSE = 141,

    VAR_HANDLE = 142,

    READ_VARIABLE = 143,

    ASSIGN_VARIABLE = 144,

    BROADCAST_ARGS = 145,

    RANDOM_STANDARD_NORMAL = 146,

    BUCKETIZE = 147,

    RANDOM_UNIFORM = 148,

    MULTINOMIAL = 149,

    GELU = 150,

    DYNAMIC_UPDATE_SLICE = 151,

    RELU_0_TO_1 = 152,

    UNSORTED_SEGMENT_PROD = 153,

    UNSORTED_SEGMENT_MAX = 154,

    UNSORTED_SEGMENT_SUM = 155,

    ATAN2 = 156,

    UNSORTED_SEGMENT_MIN = 157,

    SIGN = 158,

    BITCAST = 159,

    BITWISE_XOR = 160,

    RIGHT_SHIFT = 161,

    STABLEHLO_LOGISTIC = 162,

    STABLEHLO_ADD = 163,

    STABLEHLO_DIVIDE = 164,

    STABLEHLO_MULTIPLY = 165,

    STABLEHLO_MAXIMUM = 166,

    STABLEHLO_RESHAPE = 167,

    STABLEHLO_CLAMP = 168,

    STABLEHLO_CONCATENATE = 169,

    STABLEHLO_BROADCAST_IN_DIM = 170,

    STABLEHLO_CONVOLUTION = 171,

    STABLEHLO_SLICE = 172,

    STABLEHLO_CUSTOM_CALL = 173,

    STABLEHLO_REDUCE = 174,

    STABLEHLO_ABS = 175,

    STABLEHLO_AND = 176,

    STABLEHLO_COSINE = 177,

    STABLEHLO_EXPONENTIAL = 178,

    STABLEHLO_FLOOR = 179,

    STABLEHLO_LOG = 180,

    STABLEHLO_MINIMUM = 181,

    STABLEHLO_NEGATE = 182,

    STABLEHLO_OR = 183,

    STABLEHLO_POWER = 184,

    STABLEHLO_REMAINDER = 185,

    STABLEHLO_RSQRT = 186,

    STABLEHLO_SELECT = 187,

    STABLEHLO_SUBTRACT = 188,

    STABLEHLO_TANH = 189,

    STABLEHLO_SCATTER = 190,

    STABLEHLO_COMPARE = 191,

    STABLEHLO_CONVERT = 192,

    STABLEHLO_DYNAMIC_SLICE = 193,

    STABLEHLO_DYNAMIC_UPDATE_SLICE = 194,

    STABLEHLO_PAD = 195,

    STABLEHLO_IOTA = 196,

    STABLEHLO_DOT_GENERAL = 197,

    STABLEHLO_REDUCE_WINDOW = 198,

    STABLEHLO_SORT = 199,

    STABLEHLO_WHILE = 200,

    STABLEHLO_GATHER = 201,

    STABLEHLO_TRANSPOSE = 202,

    DILATE = 203,

    STABLEHLO_RNG_BIT_GENERATOR = 204,

    REDUCE_WINDOW = 205,

    STABLEHLO_COMPOSITE = 206,

    STABLEHLO_SHIFT_LEFT = 207,

    STABLEHLO_CBRT = 208,

    STABLEHLO_CASE = 209,
}

impl TryFrom<i32> for BuiltinOperator {
    type Error = planus::errors::UnknownEnumTagKind;
    fn try_from(value: i32) -> Result<Self, planus::errors::UnknownEnumTagKind> {
        match value {
            0 => Ok(BuiltinOperator::ADD),
            1 => Ok(BuiltinOperator::AVERAGE_POOL_2D),
            2 => Ok(BuiltinOperator::CONCATENATION),
            3 => Ok(BuiltinOperator::CONV_2D),
            4 => Ok(BuiltinOperator::DEPTHWISE_CONV_2D),
            5 => Ok(BuiltinOperator::DEPTH_TO_SPACE),
            6 => Ok(BuiltinOperator::DEQUANTIZE),
            7 => Ok(BuiltinOperator::EMBEDDING_LOOKUP),
            8 => Ok(BuiltinOperator::FLOOR),
            9 => Ok(BuiltinOperator::FULLY_CONNECTED),
            10 => Ok(BuiltinOperator::HASHTABLE_LOOKUP),
            11 => Ok(BuiltinOperator::L2_NORMALIZATION),
            12 => Ok(BuiltinOperator::L2_POOL_2D),
            13 => Ok(BuiltinOperator::LOCAL_RESPONSE_NORMALIZATION),
            14 => Ok(BuiltinOperator::LOGISTIC),
            15 => Ok(BuiltinOperator::LSH_PROJECTION),
            16 => Ok(BuiltinOperator::LSTM),
            17 => Ok(BuiltinOperator::MAX_POOL_2D),
            18 => Ok(BuiltinOperator::MUL),
            19 => Ok(BuiltinOperator::RELU),
            20 => Ok(BuiltinOperator::RELU_N1_TO_1),
            21 => Ok(BuiltinOperator::RELU6),
            22 => Ok(BuiltinOperator::RESHAPE),
            23 => Ok(BuiltinOperator::RESIZE_BILINEAR),
            24 => Ok(BuiltinOperator::RNN),
            25 => Ok(BuiltinOperator::SOFTMAX),
            26 => Ok(BuiltinOperator::SPACE_TO_DEPTH),
            27 => Ok(BuiltinOperator::SVDF),
            28 => Ok(BuiltinOperator::TANH),
            29 => Ok(BuiltinOperator::CONCAT_EMBEDDINGS),
            30 => Ok(BuiltinOperator::SKIP_GRAM),
            31 => Ok(BuiltinOperator::CALL),
            32 => Ok(BuiltinOperator::CUSTOM),
            33 => Ok(BuiltinOperator::EMBEDDING_LOOKUP_SPARSE),
            34 => Ok(BuiltinOperator::PAD),
            35 => Ok(BuiltinOperator::UNIDIRECTIONAL_SEQUENCE_RNN),
            36 => Ok(BuiltinOperator::GATHER),
            37 => Ok(BuiltinOperator::BATCH_TO_SPACE_ND),
            38 => Ok(BuiltinOperator::SPACE_TO_BATCH_ND),
            39 => Ok(BuiltinOperator::TRANSPOSE),
            40 => Ok(BuiltinOperator::MEAN),
            41 => Ok(BuiltinOperator::SUB),
            42 => Ok(BuiltinOperator::DIV),
            43 => Ok(BuiltinOperator::SQUEEZE),
            44 => Ok(BuiltinOperator::UNIDIRECTIONAL_SEQUENCE_LSTM),
            45 => Ok(BuiltinOperator::STRIDED_SLICE),
            46 => Ok(BuiltinOperator::BIDIRECTIONAL_SEQUENCE_RNN),
            47 => Ok(BuiltinOperator::EXP),
            48 => Ok(BuiltinOperator::TOPK_V2),
            49 => Ok(BuiltinOperator::SPLIT),
            50 => Ok(BuiltinOperator::LOG_SOFTMAX),
            51 => Ok(BuiltinOperator::DELEGATE),
            52 => Ok(BuiltinOperator::BIDIRECTIONAL_SEQUENCE_LSTM),
            53 => Ok(BuiltinOperator::CAST),
            54 => Ok(BuiltinOperator::PRELU),
            55 => Ok(BuiltinOperator::MAXIMUM),
            56 => Ok(BuiltinOperator::ARG_MAX),
            57 => Ok(BuiltinOperator::MINIMUM),
            58 => Ok(BuiltinOperator::LESS),
            59 => Ok(BuiltinOperator::NEG),
            60 => Ok(BuiltinOperator::PADV2),
            61 => Ok(BuiltinOperator::GREATER),
            62 => Ok(BuiltinOperator::GREATER_EQUAL),
            63 => Ok(BuiltinOperator::LESS_EQUAL),
            64 => Ok(BuiltinOperator::SELECT),
            65 => Ok(BuiltinOperator::SLICE),
            66 => Ok(BuiltinOperator::SIN),
            67 => Ok(BuiltinOperator::TRANSPOSE_CONV),
            68 => Ok(BuiltinOperator::SPARSE_TO_DENSE),
            69 => Ok(BuiltinOperator::TILE),
            70 => Ok(BuiltinOperator::EXPAND_DIMS),
            71 => Ok(BuiltinOperator::EQUAL),
            72 => Ok(BuiltinOperator::NOT_EQUAL),
            73 => Ok(BuiltinOperator::LOG),
            74 => Ok(BuiltinOperator::SUM),
            75 => Ok(BuiltinOperator::SQRT),
            76 => Ok(BuiltinOperator::RSQRT),
            77 => Ok(BuiltinOperator::SHAPE),
            78 => Ok(BuiltinOperator::POW),
            79 => Ok(BuiltinOperator::ARG_MIN),
            80 => Ok(BuiltinOperator::FAKE_QUANT),
            81 => Ok(BuiltinOperator::REDUCE_PROD),
            82 => Ok(BuiltinOperator::REDUCE_MAX),
            83 => Ok(BuiltinOperator::PACK),
            84 => Ok(BuiltinOperator::LOGICAL_OR),
            85 => Ok(BuiltinOperator::ONE_HOT),
            86 => Ok(BuiltinOperator::LOGICAL_AND),
            87 => Ok(BuiltinOperator::LOGICAL_NOT),
            88 => Ok(BuiltinOperator::UNPACK),
            89 => Ok(BuiltinOperator::REDUCE_MIN),
            90 => Ok(BuiltinOperator::FLOOR_DIV),
            91 => Ok(BuiltinOperator::REDUCE_ANY),
            92 => Ok(BuiltinOperator::SQUARE),
            93 => Ok(BuiltinOperator::ZEROS_LIKE),
            94 => Ok(BuiltinOperator::FILL),
            95 => Ok(BuiltinOperator::FLOOR_MOD),
            96 => Ok(BuiltinOperator::RANGE),
            97 => Ok(BuiltinOperator::RESIZE_NEAREST_NEIGHBOR),
            98 => Ok(BuiltinOperator::LEAKY_RELU),
            99 => Ok(BuiltinOperator::SQUARED_DIFFERENCE),
            100 => Ok(BuiltinOperator::MIRROR_PAD),
            101 => Ok(BuiltinOperator::ABS),
            102 => Ok(BuiltinOperator::SPLIT_V),
            103 => Ok(BuiltinOperator::UNIQUE),
            104 => Ok(BuiltinOperator::CEIL),
            105 => Ok(BuiltinOperator::REVERSE_V2),
            106 => Ok(BuiltinOperator::ADD_N),
            107 => Ok(BuiltinOperator::GATHER_ND),
            108 => Ok(BuiltinOperator::COS),
            109 => Ok(BuiltinOperator::WHERE),
            110 => Ok(BuiltinOperator::RANK),
            111 => Ok(BuiltinOperator::ELU),
            112 => Ok(BuiltinOperator::REVERSE_SEQUENCE),
            113 => Ok(BuiltinOperator::MATRIX_DIAG),
            114 => Ok(BuiltinOperator::QUANTIZE),
            115 => Ok(BuiltinOperator::MATRIX_SET_DIAG),
            116 => Ok(BuiltinOperator::ROUND),
            117 => Ok(BuiltinOperator::HARD_SWISH),
            118 => Ok(BuiltinOperator::IF),
            119 => Ok(BuiltinOperator::WHILE),
            120 => Ok(BuiltinOperator::NON_MAX_SUPPRESSION_V4),
            121 => Ok(BuiltinOperator::NON_MAX_SUPPRESSION_V5),
            122 => Ok(BuiltinOperator::SCATTER_ND),
            123 => Ok(BuiltinOperator::SELECT_V2),
            124 => Ok(BuiltinOperator::DENSIFY),
            125 => Ok(BuiltinOperator::SEGMENT_SUM),
            126 => Ok(BuiltinOperator::BATCH_MATMUL),
            127 => Ok(BuiltinOperator::PLACEHOLDER_FOR_GREATER_OP_CODES),
            128 => Ok(BuiltinOperator::CUMSUM),
            129 => Ok(BuiltinOperator::CALL_ONCE),
            130 => Ok(BuiltinOperator::BROADCAST_TO),
            131 => Ok(BuiltinOperator::RFFT2D),
            132 => Ok(BuiltinOperator::CONV_3D),
            133 => Ok(BuiltinOperator::IMAG),
            134 => Ok(BuiltinOperator::REAL),
            135 => Ok(BuiltinOperator::COMPLEX_ABS),
            136 => Ok(BuiltinOperator::HASHTABLE),
            137 => Ok(BuiltinOperator::HASHTABLE_FIND),
            138 => Ok(BuiltinOperator::HASHTABLE_IMPORT),
            139 => Ok(BuiltinOperator::HASHTABLE_SIZE),
            140 => Ok(BuiltinOperator::REDUCE_ALL),
            141 => Ok(BuiltinOperator::CONV_3D_TRANSPOSE),
            142 => Ok(BuiltinOperator::VAR_HANDLE),
            143 => Ok(BuiltinOperator::READ_VARIABLE),
            144 => Ok(BuiltinOperator::ASSIGN_VARIABLE),
            145 => Ok(BuiltinOperator::BROADCAST_ARGS),
            146 => Ok(BuiltinOperator::RANDOM_STANDARD_NORMAL),
            147 => Ok(BuiltinOperator::BUCKETIZE),
            148 => Ok(BuiltinOperator::RANDOM_UNIFORM),
            149 => Ok(BuiltinOperator::MULTINOMIAL),
            150 => Ok(BuiltinOperator::GELU),
            151 => Ok(BuiltinOperator::DYNAMIC_UPDATE_SLICE),
            152 => Ok(BuiltinOperator::RELU_0_TO_1),
            153 => Ok(BuiltinOperator::UNSORTED_SEGMENT_PROD),
            154 => Ok(BuiltinOperator::UNSORTED_SEGMENT_MAX),
            155 => Ok(BuiltinOperator::UNSORTED_SEGMENT_SUM),
            156 => Ok(BuiltinOperator::ATAN2),
            157 => Ok(BuiltinOperator::UNSORTED_SEGMENT_MIN),
            158 => Ok(BuiltinOperator::SIGN),
            159 => Ok(BuiltinOperator::BITCAST),
            160 => Ok(BuiltinOperator::BITWISE_XOR),
            161 => Ok(BuiltinOperator::RIGHT_SHIFT),
            162 => Ok(BuiltinOperator::STABLEHLO_LOGISTIC),
            163 => Ok(BuiltinOperator::STABLEHLO_ADD),
            164 => Ok(BuiltinOperator::STABLEHLO_DIVIDE),
            165 => Ok(BuiltinOperator::STABLEHLO_MULTIPLY),
            166 => Ok(BuiltinOperator::STABLEHLO_MAXIMUM),
            167 => Ok(BuiltinOperator::STABLEHLO_RESHAPE),
            168 => Ok(BuiltinOperator::STABLEHLO_CLAMP),
            169 => Ok(BuiltinOperator::STABLEHLO_CONCATENATE),
            170 => Ok(BuiltinOperator::STABLEHLO_BROADCAST_IN_DIM),
            171 => Ok(BuiltinOperator::STABLEHLO_CONVOLUTION),
            172 => Ok(BuiltinOperator::STABLEHLO_SLICE),
            173 => Ok(BuiltinOperator::STABLEHLO_CUSTOM_CALL),
            174 => Ok(BuiltinOperator::STABLEHLO_REDUCE),
            175 => Ok(BuiltinOperator::STABLEHLO_ABS),
            176 => Ok(BuiltinOperator::STABLEHLO_AND),
            177 => Ok(BuiltinOperator::STABLEHLO_COSINE),
            178 => Ok(BuiltinOperator::STABLEHLO_EXPONENTIAL),
            179 => Ok(BuiltinOperator::STABLEHLO_FLOOR),
            180 => Ok(BuiltinOperator::STABLEHLO_LOG),
            181 => Ok(BuiltinOperator::STABLEHLO_MINIMUM),
            182 => Ok(BuiltinOperator::STABLEHLO_NEGATE),
            183 => Ok(BuiltinOperator::STABLEHLO_OR),
            184 => Ok(BuiltinOperator::STABLEHLO_POWER),
            185 => Ok(BuiltinOperator::STABLEHLO_REMAINDER),
            186 => Ok(BuiltinOperator::STABLEHLO_RSQRT),
            187 => Ok(BuiltinOperator::STABLEHLO_SELECT),
            188 => Ok(BuiltinOperator::STABLEHLO_SUBTRACT),
            189 => Ok(BuiltinOperator::STABLEHLO_TANH),
            190 => Ok(BuiltinOperator::STABLEHLO_SCATTER),
            191 => Ok(BuiltinOperator::STABLEHLO_COMPARE),
            192 => Ok(BuiltinOperator::STABLEHLO_CONVERT),
            193 => Ok(BuiltinOperator::STABLEHLO_DYNAMIC_SLICE),
            194 => Ok(BuiltinOperator::STABLEHLO_DYNAMIC_UPDATE_SLICE),
            195 => Ok(BuiltinOperator::STABLEHLO_PAD),
            196 => Ok(BuiltinOperator::STABLEHLO_IOTA),
            197 => Ok(BuiltinOperator::STABLEHLO_DOT_GENERAL),
            198 => Ok(BuiltinOperator::STABLEHLO_REDUCE_WINDOW),
            199 => Ok(BuiltinOperator::STABLEHLO_SORT),
            200 => Ok(BuiltinOperator::STABLEHLO_WHILE),
            201 => Ok(BuiltinOperator::STABLEHLO_GATHER),
            202 => Ok(BuiltinOperator::STABLEHLO_TRANSPOSE),
            203 => Ok(BuiltinOperator::DILATE),
            204 => Ok(BuiltinOperator::STABLEHLO_RNG_BIT_GENERATOR),
            205 => Ok(BuiltinOperator::REDUCE_WINDOW),
            206 => Ok(BuiltinOperator::STABLEHLO_COMPOSITE),
            207 => Ok(BuiltinOperator::STABLEHLO_SHIFT_LEFT),
            208 => Ok(BuiltinOperator::STABLEHLO_CBRT),
            209 => Ok(BuiltinOperator::STABLEHLO_CASE),

            _ => Err(planus::errors::UnknownEnumTagKind { tag: value as i128 }),
        }
    }
}

impl<'buf> planus::TableRead<'buf> for BuiltinOperator {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'buf>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        let n: i32 = planus::TableRead::from_buffer(buffer, offset)?;
        Ok(TryInto::try_into(n)?)
    }
}

#[derive(Copy, Clone, Debug, PartialEq)]
#[repr(i8)]
pub enum Padding {
    SAME = 0,

    VALID = 1,
}

impl TryFrom<i8> for Padding {
    type Error = planus::errors::UnknownEnumTagKind;
    fn try_from(value: i8) -> Result<Self, planus::errors::UnknownEnumTagKind> {
        match value {
            0 => Ok(Padding::SAME),
            1 => Ok(Padding::VALID),

            _ => Err(planus::errors::UnknownEnumTagKind { tag: value as i128 }),
        }
    }
}

impl<'buf> planus::TableRead<'buf> for Padding {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'buf>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        let n: i8 = planus::TableRead::from_buffer(buffer, offset)?;
        Ok(TryInto::try_into(n)?)
    }
}

#[derive(Copy, Clone, Debug, PartialEq)]
#[repr(i8)]
pub enum ActivationFunctionType {
    NONE = 0,

    RELU = 1,

    RELU_N1_TO_1 = 2,

    RELU6 = 3,

    TANH = 4,

    SIGN_BIT = 5,
}

impl TryFrom<i8> for ActivationFunctionType {
    type Error = planus::errors::UnknownEnumTagKind;
    fn try_from(value: i8) -> Result<Self, planus::errors::UnknownEnumTagKind> {
        match value {
            0 => Ok(ActivationFunctionType::NONE),
            1 => Ok(ActivationFunctionType::RELU),
            2 => Ok(ActivationFunctionType::RELU_N1_TO_1),
            3 => Ok(ActivationFunctionType::RELU6),
            4 => Ok(ActivationFunctionType::TANH),
            5 => Ok(ActivationFunctionType::SIGN_BIT),

            _ => Err(planus::errors::UnknownEnumTagKind { tag: value as i128 }),
        }
    }
}

impl<'buf> planus::TableRead<'buf> for ActivationFunctionType {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'buf>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        let n: i8 = planus::TableRead::from_buffer(buffer, offset)?;
        Ok(TryInto::try_into(n)?)
    }
}

#[derive(Copy, Clone, Debug, PartialEq)]
#[repr(i8)]
pub enum MirrorPadMode {
    REFLECT = 0,

    SYMMETRIC = 1,
}

impl TryFrom<i8> for MirrorPadMode {
    type Error = planus::errors::UnknownEnumTagKind;
    fn try_from(value: i8) -> Result<Self, planus::errors::UnknownEnumTagKind> {
        match value {
            0 => Ok(MirrorPadMode::REFLECT),
            1 => Ok(MirrorPadMode::SYMMETRIC),

            _ => Err(planus::errors::UnknownEnumTagKind { tag: value as i128 }),
        }
    }
}

impl<'buf> planus::TableRead<'buf> for MirrorPadMode {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'buf>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        let n: i8 = planus::TableRead::from_buffer(buffer, offset)?;
        Ok(TryInto::try_into(n)?)
    }
}

#[derive(Copy, Clone)]
pub enum BuiltinOptionsRef<'a> {
    Conv2DOptions(Conv2DOptionsRef<'a>),
    DepthwiseConv2DOptions(DepthwiseConv2DOptionsRef<'a>),
    U3(UnreadRef<'a>),
    U4(UnreadRef<'a>),
    Pool2DOptions(Pool2DOptionsRef<'a>),
    U6(UnreadRef<'a>),
    U7(UnreadRef<'a>),
    FullyConnectedOptions(FullyConnectedOptionsRef<'a>),
    SoftmaxOptions(SoftmaxOptionsRef<'a>),
    ConcatenationOptions(ConcatenationOptionsRef<'a>),
    AddOptions(AddOptionsRef<'a>),
    L2NormOptions(L2NormOptionsRef<'a>),
    U13(UnreadRef<'a>),
    U14(UnreadRef<'a>),
    ResizeBilinearOptions(ResizeBilinearOptionsRef<'a>),
    U16(UnreadRef<'a>),
    ReshapeOptions(ReshapeOptionsRef<'a>),
    U18(UnreadRef<'a>),
    SpaceToDepthOptions(SpaceToDepthOptionsRef<'a>),
    U20(UnreadRef<'a>),
    MulOptions(MulOptionsRef<'a>),
    U22(UnreadRef<'a>),
    GatherOptions(GatherOptionsRef<'a>),
    U24(UnreadRef<'a>),
    U25(UnreadRef<'a>),
    U26(UnreadRef<'a>),
    ReducerOptions(ReducerOptionsRef<'a>),
    SubOptions(SubOptionsRef<'a>),
    DivOptions(DivOptionsRef<'a>),
    SqueezeOptions(SqueezeOptionsRef<'a>),
    U31(UnreadRef<'a>),
    StridedSliceOptions(StridedSliceOptionsRef<'a>),
    U33(UnreadRef<'a>),
    U34(UnreadRef<'a>),
    U35(UnreadRef<'a>),
    U36(UnreadRef<'a>),
    U37(UnreadRef<'a>),
    U38(UnreadRef<'a>),
    U39(UnreadRef<'a>),
    U40(UnreadRef<'a>),
    U41(UnreadRef<'a>),
    U42(UnreadRef<'a>),
    U43(UnreadRef<'a>),
    U44(UnreadRef<'a>),
    U45(UnreadRef<'a>),
    U46(UnreadRef<'a>),
    U47(UnreadRef<'a>),
    U48(UnreadRef<'a>),
    TransposeConvOptions(TransposeConvOptionsRef<'a>),
    U50(UnreadRef<'a>),
    U51(UnreadRef<'a>),
    U52(UnreadRef<'a>),
    U53(UnreadRef<'a>),
    U54(UnreadRef<'a>),
    U55(UnreadRef<'a>),
    U56(UnreadRef<'a>),
    U57(UnreadRef<'a>),
    U58(UnreadRef<'a>),
    PackOptions(PackOptionsRef<'a>),
    U60(UnreadRef<'a>),
    U61(UnreadRef<'a>),
    U62(UnreadRef<'a>),
    U63(UnreadRef<'a>),
    UnpackOptions(UnpackOptionsRef<'a>),
    U65(UnreadRef<'a>),
    U66(UnreadRef<'a>),
    U67(UnreadRef<'a>),
    U68(UnreadRef<'a>),
    U69(UnreadRef<'a>),
    U70(UnreadRef<'a>),
    U71(UnreadRef<'a>),
    U72(UnreadRef<'a>),
    U73(UnreadRef<'a>),
    ResizeNearestNeighborOptions(ResizeNearestNeighborOptionsRef<'a>),
    LeakyReluOptions(LeakyReluOptionsRef<'a>),
    U76(UnreadRef<'a>),
    MirrorPadOptions(MirrorPadOptionsRef<'a>),
    U78(UnreadRef<'a>),
    U79(UnreadRef<'a>),
    U80(UnreadRef<'a>),
    U81(UnreadRef<'a>),
    U82(UnreadRef<'a>),
    U83(UnreadRef<'a>),
    U84(UnreadRef<'a>),
    U85(UnreadRef<'a>),
    U86(UnreadRef<'a>),
    U87(UnreadRef<'a>),
    U88(UnreadRef<'a>),
    U89(UnreadRef<'a>),
    U90(UnreadRef<'a>),
    U91(UnreadRef<'a>),
    U92(UnreadRef<'a>),
    U93(UnreadRef<'a>),
    DepthToSpaceOptions(DepthToSpaceOptionsRef<'a>),
    U95(UnreadRef<'a>),
    U96(UnreadRef<'a>),
    U97(UnreadRef<'a>),
    U98(UnreadRef<'a>),
    U99(UnreadRef<'a>),
    U100(UnreadRef<'a>),
    BatchMatMulOptions(BatchMatMulOptionsRef<'a>),
    U102(UnreadRef<'a>),
    U103(UnreadRef<'a>),
    U104(UnreadRef<'a>),
    U105(UnreadRef<'a>),
    U106(UnreadRef<'a>),
    U107(UnreadRef<'a>),
    U108(UnreadRef<'a>),
    U109(UnreadRef<'a>),
    U110(UnreadRef<'a>),
    U111(UnreadRef<'a>),
    U112(UnreadRef<'a>),
    U113(UnreadRef<'a>),
    U114(UnreadRef<'a>),
    U115(UnreadRef<'a>),
    GeluOptions(GeluOptionsRef<'a>),
}

impl<'a> planus::TableReadUnion<'a> for BuiltinOptionsRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        tag: u8,
        field_offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        match tag {
            1 => Ok(Self::Conv2DOptions(planus::TableRead::from_buffer(buffer, field_offset)?)),
            2 => Ok(Self::DepthwiseConv2DOptions(planus::TableRead::from_buffer(buffer, field_offset)?)),
            3 => Ok(Self::U3(planus::TableRead::from_buffer(buffer, field_offset)?)),
            4 => Ok(Self::U4(planus::TableRead::from_buffer(buffer, field_offset)?)),
            5 => Ok(Self::Pool2DOptions(planus::TableRead::from_buffer(buffer, field_offset)?)),
            6 => Ok(Self::U6(planus::TableRead::from_buffer(buffer, field_offset)?)),
            7 => Ok(Self::U7(planus::TableRead::from_buffer(buffer, field_offset)?)),
            8 => Ok(Self::FullyConnectedOptions(planus::TableRead::from_buffer(buffer, field_offset)?)),
            9 => Ok(Self::SoftmaxOptions(planus::TableRead::from_buffer(buffer, field_offset)?)),
            10 => Ok(Self::ConcatenationOptions(planus::TableRead::from_buffer(buffer, field_offset)?)),
            11 => Ok(Self::AddOptions(planus::TableRead::from_buffer(buffer, field_offset)?)),
            12 => Ok(Self::L2NormOptions(planus::TableRead::from_buffer(buffer, field_offset)?)),
            13 => Ok(Self::U13(planus::TableRead::from_buffer(buffer, field_offset)?)),
            14 => Ok(Self::U14(planus::TableRead::from_buffer(buffer, field_offset)?)),
            15 => Ok(Self::ResizeBilinearOptions(planus::TableRead::from_buffer(buffer, field_offset)?)),
            16 => Ok(Self::U16(planus::TableRead::from_buffer(buffer, field_offset)?)),
            17 => Ok(Self::ReshapeOptions(planus::TableRead::from_buffer(buffer, field_offset)?)),
            18 => Ok(Self::U18(planus::TableRead::from_buffer(buffer, field_offset)?)),
            19 => Ok(Self::SpaceToDepthOptions(planus::TableRead::from_buffer(buffer, field_offset)?)),
            20 => Ok(Self::U20(planus::TableRead::from_buffer(buffer, field_offset)?)),
            21 => Ok(Self::MulOptions(planus::TableRead::from_buffer(buffer, field_offset)?)),
            22 => Ok(Self::U22(planus::TableRead::from_buffer(buffer, field_offset)?)),
            23 => Ok(Self::GatherOptions(planus::TableRead::from_buffer(buffer, field_offset)?)),
            24 => Ok(Self::U24(planus::TableRead::from_buffer(buffer, field_offset)?)),
            25 => Ok(Self::U25(planus::TableRead::from_buffer(buffer, field_offset)?)),
            26 => Ok(Self::U26(planus::TableRead::from_buffer(buffer, field_offset)?)),
            27 => Ok(Self::ReducerOptions(planus::TableRead::from_buffer(buffer, field_offset)?)),
            28 => Ok(Self::SubOptions(planus::TableRead::from_buffer(buffer, field_offset)?)),
            29 => Ok(Self::DivOptions(planus::TableRead::from_buffer(buffer, field_offset)?)),
            30 => Ok(Self::SqueezeOptions(planus::TableRead::from_buffer(buffer, field_offset)?)),
            31 => Ok(Self::U31(planus::TableRead::from_buffer(buffer, field_offset)?)),
            32 => Ok(Self::StridedSliceOptions(planus::TableRead::from_buffer(buffer, field_offset)?)),
            33 => Ok(Self::U33(planus::TableRead::from_buffer(buffer, field_offset)?)),
            34 => Ok(Self::U34(planus::TableRead::from_buffer(buffer, field_offset)?)),
            35 => Ok(Self::U35(planus::TableRead::from_buffer(buffer, field_offset)?)),
            36 => Ok(Self::U36(planus::TableRead::from_buffer(buffer, field_offset)?)),
            37 => Ok(Self::U37(planus::TableRead::from_buffer(buffer, field_offset)?)),
            38 => Ok(Self::U38(planus::TableRead::from_buffer(buffer, field_offset)?)),
            39 => Ok(Self::U39(planus::TableRead::from_buffer(buffer, field_offset)?)),
            40 => Ok(Self::U40(planus::TableRead::from_buffer(buffer, field_offset)?)),
            41 => Ok(Self::U41(planus::TableRead::from_buffer(buffer, field_offset)?)),
            42 => Ok(Self::U42(planus::TableRead::from_buffer(buffer, field_offset)?)),
            43 => Ok(Self::U43(planus::TableRead::from_buffer(buffer, field_offset)?)),
            44 => Ok(Self::U44(planus::TableRead::from_buffer(buffer, field_offset)?)),
            45 => Ok(Self::U45(planus::TableRead::from_buffer(buffer, field_offset)?)),
            46 => Ok(Self::U46(planus::TableRead::from_buffer(buffer, field_offset)?)),
            47 => Ok(Self::U47(planus::TableRead::from_buffer(buffer, field_offset)?)),
            48 => Ok(Self::U48(planus::TableRead::from_buffer(buffer, field_offset)?)),
            49 => Ok(Self::TransposeConvOptions(planus::TableRead::from_buffer(buffer, field_offset)?)),
            50 => Ok(Self::U50(planus::TableRead::from_buffer(buffer, field_offset)?)),
            51 => Ok(Self::U51(planus::TableRead::from_buffer(buffer, field_offset)?)),
            52 => Ok(Self::U52(planus::TableRead::from_buffer(buffer, field_offset)?)),
            53 => Ok(Self::U53(planus::TableRead::from_buffer(buffer, field_offset)?)),
            54 => Ok(Self::U54(planus::TableRead::from_buffer(buffer, field_offset)?)),
            55 => Ok(Self::U55(planus::TableRead::from_buffer(buffer, field_offset)?)),
            56 => Ok(Self::U56(planus::TableRead::from_buffer(buffer, field_offset)?)),
            57 => Ok(Self::U57(planus::TableRead::from_buffer(buffer, field_offset)?)),
            58 => Ok(Self::U58(planus::TableRead::from_buffer(buffer, field_offset)?)),
            59 => Ok(Self::PackOptions(planus::TableRead::from_buffer(buffer, field_offset)?)),
            60 => Ok(Self::U60(planus::TableRead::from_buffer(buffer, field_offset)?)),
            61 => Ok(Self::U61(planus::TableRead::from_buffer(buffer, field_offset)?)),
            62 => Ok(Self::U62(planus::TableRead::from_buffer(buffer, field_offset)?)),
            63 => Ok(Self::U63(planus::TableRead::from_buffer(buffer, field_offset)?)),
            64 => Ok(Self::UnpackOptions(planus::TableRead::from_buffer(buffer, field_offset)?)),
            65 => Ok(Self::U65(planus::TableRead::from_buffer(buffer, field_offset)?)),
            66 => Ok(Self::U66(planus::TableRead::from_buffer(buffer, field_offset)?)),
            67 => Ok(Self::U67(planus::TableRead::from_buffer(buffer, field_offset)?)),
            68 => Ok(Self::U68(planus::TableRead::from_buffer(buffer, field_offset)?)),
            69 => Ok(Self::U69(planus::TableRead::from_buffer(buffer, field_offset)?)),
            70 => Ok(Self::U70(planus::TableRead::from_buffer(buffer, field_offset)?)),
            71 => Ok(Self::U71(planus::TableRead::from_buffer(buffer, field_offset)?)),
            72 => Ok(Self::U72(planus::TableRead::from_buffer(buffer, field_offset)?)),
            73 => Ok(Self::U73(planus::TableRead::from_buffer(buffer, field_offset)?)),
            74 => {
                Ok(Self::ResizeNearestNeighborOptions(planus::TableRead::from_buffer(buffer, field_offset)?))
            }
            75 => Ok(Self::LeakyReluOptions(planus::TableRead::from_buffer(buffer, field_offset)?)),
            76 => Ok(Self::U76(planus::TableRead::from_buffer(buffer, field_offset)?)),
            77 => Ok(Self::MirrorPadOptions(planus::TableRead::from_buffer(buffer, field_offset)?)),
            78 => Ok(Self::U78(planus::TableRead::from_buffer(buffer, field_offset)?)),
            79 => Ok(Self::U79(planus::TableRead::from_buffer(buffer, field_offset)?)),
            80 => Ok(Self::U80(planus::TableRead::from_buffer(buffer, field_offset)?)),
            81 => Ok(Self::U81(planus::TableRead::from_buffer(buffer, field_offset)?)),
            82 => Ok(Self::U82(planus::TableRead::from_buffer(buffer, field_offset)?)),
            83 => Ok(Self::U83(planus::TableRead::from_buffer(buffer, field_offset)?)),
            84 => Ok(Self::U84(planus::TableRead::from_buffer(buffer, field_offset)?)),
            85 => Ok(Self::U85(planus::TableRead::from_buffer(buffer, field_offset)?)),
            86 => Ok(Self::U86(planus::TableRead::from_buffer(buffer, field_offset)?)),
            87 => Ok(Self::U87(planus::TableRead::from_buffer(buffer, field_offset)?)),
            88 => Ok(Self::U88(planus::TableRead::from_buffer(buffer, field_offset)?)),
            89 => Ok(Self::U89(planus::TableRead::from_buffer(buffer, field_offset)?)),
            90 => Ok(Self::U90(planus::TableRead::from_buffer(buffer, field_offset)?)),
            91 => Ok(Self::U91(planus::TableRead::from_buffer(buffer, field_offset)?)),
            92 => Ok(Self::U92(planus::TableRead::from_buffer(buffer, field_offset)?)),
            93 => Ok(Self::U93(planus::TableRead::from_buffer(buffer, field_offset)?)),
            94 => Ok(Self::DepthToSpaceOptions(planus::TableRead::from_buffer(buffer, field_offset)?)),
            95 => Ok(Self::U95(planus::TableRead::from_buffer(buffer, field_offset)?)),
            96 => Ok(Self::U96(planus::TableRead::from_buffer(buffer, field_offset)?)),
            97 => Ok(Self::U97(planus::TableRead::from_buffer(buffer, field_offset)?)),
            98 => Ok(Self::U98(planus::TableRead::from_buffer(buffer, field_offset)?)),
            99 => Ok(Self::U99(planus::TableRead::from_buffer(buffer, field_offset)?)),
            100 => Ok(Self::U100(planus::TableRead::from_buffer(buffer, field_offset)?)),
            101 => Ok(Self::BatchMatMulOptions(planus::TableRead::from_buffer(buffer, field_offset)?)),
            102 => Ok(Self::U102(planus::TableRead::from_buffer(buffer, field_offset)?)),
            103 => Ok(Self::U103(planus::TableRead::from_buffer(buffer, field_offset)?)),
            104 => Ok(Self::U104(planus::TableRead::from_buffer(buffer, field_offset)?)),
            105 => Ok(Self::U105(planus::TableRead::from_buffer(buffer, field_offset)?)),
            106 => Ok(Self::U106(planus::TableRead::from_buffer(buffer, field_offset)?)),
            107 => Ok(Self::U107(planus::TableRead::from_buffer(buffer, field_offset)?)),
            108 => Ok(Self::U108(planus::TableRead::from_buffer(buffer, field_offset)?)),
            109 => Ok(Self::U109(planus::TableRead::from_buffer(buffer, field_offset)?)),
            110 => Ok(Self::U110(planus::TableRead::from_buffer(buffer, field_offset)?)),
            111 => Ok(Self::U111(planus::TableRead::from_buffer(buffer, field_offset)?)),
            112 => Ok(Self::U112(planus::TableRead::from_buffer(buffer, field_offset)?)),
            113 => Ok(Self::U113(planus::TableRead::from_buffer(buffer, field_offset)?)),
            114 => Ok(Self::U114(planus::TableRead::from_buffer(buffer, field_offset)?)),
            115 => Ok(Self::U115(planus::TableRead::from_buffer(buffer, field_offset)?)),
            116 => Ok(Self::GeluOptions(planus::TableRead::from_buffer(buffer, field_offset)?)),
            _ => Err(planus::errors::ErrorKind::UnknownUnionTag { tag }),
        }
    }
}

#[derive(Copy, Clone)]
pub struct Conv2DOptionsRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> Conv2DOptionsRef<'a> {
    pub fn padding(&self) -> planus::Result<Padding> {
        Ok(self.0.access(0, "Conv2DOptions", "padding")?.unwrap_or(Padding::SAME))
    }

    pub fn stride_w(&self) -> planus::Result<i32> {
        Ok(self.0.access(1, "Conv2DOptions", "stride_w")?.unwrap_or(0))
    }

    pub fn stride_h(&self) -> planus::Result<i32> {
        Ok(self.0.access(2, "Conv2DOptions", "stride_h")?.unwrap_or(0))
    }

    pub fn fused_activation_function(&self) -> planus::Result<ActivationFunctionType> {
        Ok(self
            .0
            .access(3, "Conv2DOptions", "fused_activation_function")?
            .unwrap_or(ActivationFunctionType::NONE))
    }

    pub fn dilation_w_factor(&self) -> planus::Result<i32> {
        Ok(self.0.access(4, "Conv2DOptions", "dilation_w_factor")?.unwrap_or(1))
    }

    pub fn dilation_h_factor(&self) -> planus::Result<i32> {
        Ok(self.0.access(5, "Conv2DOptions", "dilation_h_factor")?.unwrap_or(1))
    }
}

impl<'a> planus::TableRead<'a> for Conv2DOptionsRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct DepthwiseConv2DOptionsRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> DepthwiseConv2DOptionsRef<'a> {
    pub fn padding(&self) -> planus::Result<Padding> {
        Ok(self.0.access(0, "DepthwiseConv2DOptions", "padding")?.unwrap_or(Padding::SAME))
    }

    pub fn stride_w(&self) -> planus::Result<i32> {
        Ok(self.0.access(1, "DepthwiseConv2DOptions", "stride_w")?.unwrap_or(0))
    }

    pub fn stride_h(&self) -> planus::Result<i32> {
        Ok(self.0.access(2, "DepthwiseConv2DOptions", "stride_h")?.unwrap_or(0))
    }

    pub fn depth_multiplier(&self) -> planus::Result<i32> {
        Ok(self.0.access(3, "DepthwiseConv2DOptions", "depth_multiplier")?.unwrap_or(0))
    }

    pub fn fused_activation_function(&self) -> planus::Result<ActivationFunctionType> {
        Ok(self
            .0
            .access(4, "DepthwiseConv2DOptions", "fused_activation_function")?
            .unwrap_or(ActivationFunctionType::NONE))
    }

    pub fn dilation_w_factor(&self) -> planus::Result<i32> {
        Ok(self.0.access(5, "DepthwiseConv2DOptions", "dilation_w_factor")?.unwrap_or(1))
    }

    pub fn dilation_h_factor(&self) -> planus::Result<i32> {
        Ok(self.0.access(6, "DepthwiseConv2DOptions", "dilation_h_factor")?.unwrap_or(1))
    }
}

impl<'a> planus::TableRead<'a> for DepthwiseConv2DOptionsRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct Pool2DOptionsRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> Pool2DOptionsRef<'a> {
    pub fn padding(&self) -> planus::Result<Padding> {
        Ok(self.0.access(0, "Pool2DOptions", "padding")?.unwrap_or(Padding::SAME))
    }

    pub fn stride_w(&self) -> planus::Result<i32> {
        Ok(self.0.access(1, "Pool2DOptions", "stride_w")?.unwrap_or(0))
    }

    pub fn stride_h(&self) -> planus::Result<i32> {
        Ok(self.0.access(2, "Pool2DOptions", "stride_h")?.unwrap_or(0))
    }

    pub fn filter_width(&self) -> planus::Result<i32> {
        Ok(self.0.access(3, "Pool2DOptions", "filter_width")?.unwrap_or(0))
    }

    pub fn filter_height(&self) -> planus::Result<i32> {
        Ok(self.0.access(4, "Pool2DOptions", "filter_height")?.unwrap_or(0))
    }

    pub fn fused_activation_function(&self) -> planus::Result<ActivationFunctionType> {
        Ok(self
            .0
            .access(5, "Pool2DOptions", "fused_activation_function")?
            .unwrap_or(ActivationFunctionType::NONE))
    }
}

impl<'a> planus::TableRead<'a> for Pool2DOptionsRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct FullyConnectedOptionsRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> FullyConnectedOptionsRef<'a> {
    pub fn fused_activation_function(&self) -> planus::Result<ActivationFunctionType> {
        Ok(self
            .0
            .access(0, "FullyConnectedOptions", "fused_activation_function")?
            .unwrap_or(ActivationFunctionType::NONE))
    }

    pub fn weights_format(&self) -> planus::Result<i8> {
        Ok(self.0.access(1, "FullyConnectedOptions", "weights_format")?.unwrap_or(0))
    }

    pub fn keep_num_dims(&self) -> planus::Result<bool> {
        Ok(self.0.access(2, "FullyConnectedOptions", "keep_num_dims")?.unwrap_or(false))
    }

    pub fn asymmetric_quantize_inputs(&self) -> planus::Result<bool> {
        Ok(self.0.access(3, "FullyConnectedOptions", "asymmetric_quantize_inputs")?.unwrap_or(false))
    }

    pub fn quantized_bias_type(&self) -> planus::Result<TensorType> {
        Ok(self.0.access(4, "FullyConnectedOptions", "quantized_bias_type")?.unwrap_or(TensorType::FLOAT32))
    }

    pub fn quant_spec(&self) -> planus::Result<Option<&'a [u8]>> {
        self.0.access(5, "FullyConnectedOptions", "quant_spec")
    }
}

impl<'a> planus::TableRead<'a> for FullyConnectedOptionsRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct SoftmaxOptionsRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> SoftmaxOptionsRef<'a> {
    pub fn beta(&self) -> planus::Result<f32> {
        Ok(self.0.access(0, "SoftmaxOptions", "beta")?.unwrap_or(0.0))
    }
}

impl<'a> planus::TableRead<'a> for SoftmaxOptionsRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct ConcatenationOptionsRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> ConcatenationOptionsRef<'a> {
    pub fn axis(&self) -> planus::Result<i32> {
        Ok(self.0.access(0, "ConcatenationOptions", "axis")?.unwrap_or(0))
    }

    pub fn fused_activation_function(&self) -> planus::Result<ActivationFunctionType> {
        Ok(self
            .0
            .access(1, "ConcatenationOptions", "fused_activation_function")?
            .unwrap_or(ActivationFunctionType::NONE))
    }
}

impl<'a> planus::TableRead<'a> for ConcatenationOptionsRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct AddOptionsRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> AddOptionsRef<'a> {
    pub fn fused_activation_function(&self) -> planus::Result<ActivationFunctionType> {
        Ok(self
            .0
            .access(0, "AddOptions", "fused_activation_function")?
            .unwrap_or(ActivationFunctionType::NONE))
    }
}

impl<'a> planus::TableRead<'a> for AddOptionsRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct L2NormOptionsRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> L2NormOptionsRef<'a> {
    pub fn fused_activation_function(&self) -> planus::Result<ActivationFunctionType> {
        Ok(self
            .0
            .access(0, "L2NormOptions", "fused_activation_function")?
            .unwrap_or(ActivationFunctionType::NONE))
    }
}

impl<'a> planus::TableRead<'a> for L2NormOptionsRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct ResizeBilinearOptionsRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> ResizeBilinearOptionsRef<'a> {
    pub fn new_height(&self) -> planus::Result<i32> {
        Ok(self.0.access(0, "ResizeBilinearOptions", "new_height")?.unwrap_or(0))
    }

    pub fn new_width(&self) -> planus::Result<i32> {
        Ok(self.0.access(1, "ResizeBilinearOptions", "new_width")?.unwrap_or(0))
    }

    pub fn align_corners(&self) -> planus::Result<bool> {
        Ok(self.0.access(2, "ResizeBilinearOptions", "align_corners")?.unwrap_or(false))
    }

    pub fn half_pixel_centers(&self) -> planus::Result<bool> {
        Ok(self.0.access(3, "ResizeBilinearOptions", "half_pixel_centers")?.unwrap_or(false))
    }
}

impl<'a> planus::TableRead<'a> for ResizeBilinearOptionsRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct ReshapeOptionsRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> ReshapeOptionsRef<'a> {
    pub fn new_shape(&self) -> planus::Result<Option<planus::Vector<'a, i32>>> {
        self.0.access(0, "ReshapeOptions", "new_shape")
    }
}

impl<'a> planus::TableRead<'a> for ReshapeOptionsRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct SpaceToDepthOptionsRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> SpaceToDepthOptionsRef<'a> {
    pub fn block_size(&self) -> planus::Result<i32> {
        Ok(self.0.access(0, "SpaceToDepthOptions", "block_size")?.unwrap_or(0))
    }
}

impl<'a> planus::TableRead<'a> for SpaceToDepthOptionsRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct MulOptionsRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> MulOptionsRef<'a> {
    pub fn fused_activation_function(&self) -> planus::Result<ActivationFunctionType> {
        Ok(self
            .0
            .access(0, "MulOptions", "fused_activation_function")?
            .unwrap_or(ActivationFunctionType::NONE))
    }
}

impl<'a> planus::TableRead<'a> for MulOptionsRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct GatherOptionsRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> GatherOptionsRef<'a> {
    pub fn axis(&self) -> planus::Result<i32> {
        Ok(self.0.access(0, "GatherOptions", "axis")?.unwrap_or(0))
    }

    pub fn batch_dims(&self) -> planus::Result<i32> {
        Ok(self.0.access(1, "GatherOptions", "batch_dims")?.unwrap_or(0))
    }
}

impl<'a> planus::TableRead<'a> for GatherOptionsRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct ReducerOptionsRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> ReducerOptionsRef<'a> {
    pub fn keep_dims(&self) -> planus::Result<bool> {
        Ok(self.0.access(0, "ReducerOptions", "keep_dims")?.unwrap_or(false))
    }
}

impl<'a> planus::TableRead<'a> for ReducerOptionsRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct SubOptionsRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> SubOptionsRef<'a> {
    pub fn fused_activation_function(&self) -> planus::Result<ActivationFunctionType> {
        Ok(self
            .0
            .access(0, "SubOptions", "fused_activation_function")?
            .unwrap_or(ActivationFunctionType::NONE))
    }
}

impl<'a> planus::TableRead<'a> for SubOptionsRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct DivOptionsRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> DivOptionsRef<'a> {
    pub fn fused_activation_function(&self) -> planus::Result<ActivationFunctionType> {
        Ok(self
            .0
            .access(0, "DivOptions", "fused_activation_function")?
            .unwrap_or(ActivationFunctionType::NONE))
    }
}

impl<'a> planus::TableRead<'a> for DivOptionsRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct SqueezeOptionsRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> SqueezeOptionsRef<'a> {
    pub fn squeeze_dims(&self) -> planus::Result<Option<planus::Vector<'a, i32>>> {
        self.0.access(0, "SqueezeOptions", "squeeze_dims")
    }
}

impl<'a> planus::TableRead<'a> for SqueezeOptionsRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct StridedSliceOptionsRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> StridedSliceOptionsRef<'a> {
    pub fn begin_mask(&self) -> planus::Result<i32> {
        Ok(self.0.access(0, "StridedSliceOptions", "begin_mask")?.unwrap_or(0))
    }

    pub fn end_mask(&self) -> planus::Result<i32> {
        Ok(self.0.access(1, "StridedSliceOptions", "end_mask")?.unwrap_or(0))
    }

    pub fn ellipsis_mask(&self) -> planus::Result<i32> {
        Ok(self.0.access(2, "StridedSliceOptions", "ellipsis_mask")?.unwrap_or(0))
    }

    pub fn new_axis_mask(&self) -> planus::Result<i32> {
        Ok(self.0.access(3, "StridedSliceOptions", "new_axis_mask")?.unwrap_or(0))
    }

    pub fn shrink_axis_mask(&self) -> planus::Result<i32> {
        Ok(self.0.access(4, "StridedSliceOptions", "shrink_axis_mask")?.unwrap_or(0))
    }

    pub fn offset(&self) -> planus::Result<bool> {
        Ok(self.0.access(5, "StridedSliceOptions", "offset")?.unwrap_or(false))
    }
}

impl<'a> planus::TableRead<'a> for StridedSliceOptionsRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct TransposeConvOptionsRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> TransposeConvOptionsRef<'a> {
    pub fn padding(&self) -> planus::Result<Padding> {
        Ok(self.0.access(0, "TransposeConvOptions", "padding")?.unwrap_or(Padding::SAME))
    }

    pub fn stride_w(&self) -> planus::Result<i32> {
        Ok(self.0.access(1, "TransposeConvOptions", "stride_w")?.unwrap_or(0))
    }

    pub fn stride_h(&self) -> planus::Result<i32> {
        Ok(self.0.access(2, "TransposeConvOptions", "stride_h")?.unwrap_or(0))
    }

    pub fn fused_activation_function(&self) -> planus::Result<ActivationFunctionType> {
        Ok(self
            .0
            .access(3, "TransposeConvOptions", "fused_activation_function")?
            .unwrap_or(ActivationFunctionType::NONE))
    }
}

impl<'a> planus::TableRead<'a> for TransposeConvOptionsRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct PackOptionsRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> PackOptionsRef<'a> {
    pub fn values_count(&self) -> planus::Result<i32> {
        Ok(self.0.access(0, "PackOptions", "values_count")?.unwrap_or(0))
    }

    pub fn axis(&self) -> planus::Result<i32> {
        Ok(self.0.access(1, "PackOptions", "axis")?.unwrap_or(0))
    }
}

impl<'a> planus::TableRead<'a> for PackOptionsRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct UnpackOptionsRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> UnpackOptionsRef<'a> {
    pub fn num(&self) -> planus::Result<i32> {
        Ok(self.0.access(0, "UnpackOptions", "num")?.unwrap_or(0))
    }

    pub fn axis(&self) -> planus::Result<i32> {
        Ok(self.0.access(1, "UnpackOptions", "axis")?.unwrap_or(0))
    }
}

impl<'a> planus::TableRead<'a> for UnpackOptionsRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct ResizeNearestNeighborOptionsRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> ResizeNearestNeighborOptionsRef<'a> {
    pub fn align_corners(&self) -> planus::Result<bool> {
        Ok(self.0.access(0, "ResizeNearestNeighborOptions", "align_corners")?.unwrap_or(false))
    }

    pub fn half_pixel_centers(&self) -> planus::Result<bool> {
        Ok(self.0.access(1, "ResizeNearestNeighborOptions", "half_pixel_centers")?.unwrap_or(false))
    }
}

impl<'a> planus::TableRead<'a> for ResizeNearestNeighborOptionsRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct LeakyReluOptionsRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> LeakyReluOptionsRef<'a> {
    pub fn alpha(&self) -> planus::Result<f32> {
        Ok(self.0.access(0, "LeakyReluOptions", "alpha")?.unwrap_or(0.0))
    }
}

impl<'a> planus::TableRead<'a> for LeakyReluOptionsRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct MirrorPadOptionsRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> MirrorPadOptionsRef<'a> {
    pub fn mode(&self) -> planus::Result<MirrorPadMode> {
        Ok(self.0.access(0, "MirrorPadOptions", "mode")?.unwrap_or(MirrorPadMode::REFLECT))
    }
}

impl<'a> planus::TableRead<'a> for MirrorPadOptionsRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct DepthToSpaceOptionsRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> DepthToSpaceOptionsRef<'a> {
    pub fn block_size(&self) -> planus::Result<i32> {
        Ok(self.0.access(0, "DepthToSpaceOptions", "block_size")?.unwrap_or(0))
    }
}

impl<'a> planus::TableRead<'a> for DepthToSpaceOptionsRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct BatchMatMulOptionsRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> BatchMatMulOptionsRef<'a> {
    pub fn adj_x(&self) -> planus::Result<bool> {
        Ok(self.0.access(0, "BatchMatMulOptions", "adj_x")?.unwrap_or(false))
    }

    pub fn adj_y(&self) -> planus::Result<bool> {
        Ok(self.0.access(1, "BatchMatMulOptions", "adj_y")?.unwrap_or(false))
    }
}

impl<'a> planus::TableRead<'a> for BatchMatMulOptionsRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct GeluOptionsRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> GeluOptionsRef<'a> {
    pub fn approximate(&self) -> planus::Result<bool> {
        Ok(self.0.access(0, "GeluOptions", "approximate")?.unwrap_or(false))
    }
}

impl<'a> planus::TableRead<'a> for GeluOptionsRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct ModelMetadataRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> ModelMetadataRef<'a> {
    pub fn name(&self) -> planus::Result<Option<&'a str>> {
        self.0.access(0, "ModelMetadata", "name")
    }

    pub fn description(&self) -> planus::Result<Option<&'a str>> {
        self.0.access(1, "ModelMetadata", "description")
    }

    pub fn version(&self) -> planus::Result<Option<&'a str>> {
        self.0.access(2, "ModelMetadata", "version")
    }

    pub fn subgraph_metadata(
        &self,
    ) -> planus::Result<Option<planus::Vector<'a, planus::Result<SubGraphMetadataRef<'a>>>>> {
        self.0.access(3, "ModelMetadata", "subgraph_metadata")
    }
}

impl<'a> planus::TableRead<'a> for ModelMetadataRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

impl<'a> planus::ReadAsRoot<'a> for ModelMetadataRef<'a> {
    fn read_as_root(slice: &'a [u8]) -> planus::Result<Self> {
        planus::TableRead::from_buffer(
            planus::SliceWithStartOffset { buffer: slice, offset_from_start: 0 },
            0,
        )
        .map_err(|error_kind| error_kind.with_error_location("[ModelMetadataRef]", "read_as_root", 0))
    }
}

#[derive(Copy, Clone)]
pub struct SubGraphMetadataRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> SubGraphMetadataRef<'a> {
    pub fn name(&self) -> planus::Result<Option<&'a str>> {
        self.0.access(0, "SubGraphMetadata", "name")
    }

    pub fn description(&self) -> planus::Result<Option<&'a str>> {
        self.0.access(1, "SubGraphMetadata", "description")
    }

    pub fn input_tensor_metadata(
        &self,
    ) -> planus::Result<Option<planus::Vector<'a, planus::Result<TensorMetadataRef<'a>>>>> {
        self.0.access(2, "SubGraphMetadata", "input_tensor_metadata")
    }

    pub fn output_tensor_metadata(
        &self,
    ) -> planus::Result<Option<planus::Vector<'a, planus::Result<TensorMetadataRef<'a>>>>> {
        self.0.access(3, "SubGraphMetadata", "output_tensor_metadata")
    }
}

impl<'a> planus::TableRead<'a> for SubGraphMetadataRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

impl<'a> planus::VectorReadInner<'a> for SubGraphMetadataRef<'a> {
    type Error = planus::Error;
    const STRIDE: usize = 4;

    unsafe fn from_buffer(buffer: planus::SliceWithStartOffset<'a>, offset: usize) -> planus::Result<Self> {
        planus::TableRead::from_buffer(buffer, offset).map_err(|error_kind| {
            error_kind.with_error_location("[SubGraphMetadataRef]", "get", buffer.offset_from_start)
        })
    }
}

#[derive(Copy, Clone)]
pub struct TensorMetadataRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> TensorMetadataRef<'a> {
    pub fn name(&self) -> planus::Result<Option<&'a str>> {
        self.0.access(0, "TensorMetadata", "name")
    }

    pub fn description(&self) -> planus::Result<Option<&'a str>> {
        self.0.access(1, "TensorMetadata", "description")
    }

    pub fn dimension_names(&self) -> planus::Result<Option<planus::Vector<'a, planus::Result<&'a str>>>> {
        self.0.access(2, "TensorMetadata", "dimension_names")
    }

    pub fn content(&self) -> planus::Result<Option<ContentRef<'a>>> {
        self.0.access(3, "TensorMetadata", "content")
    }

    pub fn process_units(
        &self,
    ) -> planus::Result<Option<planus::Vector<'a, planus::Result<ProcessUnitRef<'a>>>>> {
        self.0.access(4, "TensorMetadata", "process_units")
    }

    pub fn stats(&self) -> planus::Result<Option<UnreadRef<'a>>> {
        self.0.access(5, "TensorMetadata", "stats")
    }

    pub fn associated_files(
        &self,
    ) -> planus::Result<Option<planus::Vector<'a, planus::Result<AssociatedFileRef<'a>>>>> {
        self.0.access(6, "TensorMetadata", "associated_files")
    }
}

impl<'a> planus::TableRead<'a> for TensorMetadataRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

impl<'a> planus::VectorReadInner<'a> for TensorMetadataRef<'a> {
    type Error = planus::Error;
    const STRIDE: usize = 4;

    unsafe fn from_buffer(buffer: planus::SliceWithStartOffset<'a>, offset: usize) -> planus::Result<Self> {
        planus::TableRead::from_buffer(buffer, offset).map_err(|error_kind| {
            error_kind.with_error_location("[TensorMetadataRef]", "get", buffer.offset_from_start)
        })
    }
}

#[derive(Copy, Clone)]
pub struct ContentRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> ContentRef<'a> {
    pub fn content_properties_type(&self) -> planus::Result<ContentKind> {
        Ok(self.0.access(0, "Content", "content_properties_type")?.unwrap_or(ContentKind::NONE))
    }
}

impl<'a> planus::TableRead<'a> for ContentRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone, Debug, PartialEq)]
#[repr(u8)]
pub enum ContentKind {
    NONE = 0,

    FEATURE = 1,

    IMAGE = 2,

    BOUNDING_BOX = 3,

    AUDIO = 4,
}

impl TryFrom<u8> for ContentKind {
    type Error = planus::errors::UnknownEnumTagKind;
    fn try_from(value: u8) -> Result<Self, planus::errors::UnknownEnumTagKind> {
        match value {
            0 => Ok(ContentKind::NONE),
            1 => Ok(ContentKind::FEATURE),
            2 => Ok(ContentKind::IMAGE),
            3 => Ok(ContentKind::BOUNDING_BOX),
            4 => Ok(ContentKind::AUDIO),

            _ => Err(planus::errors::UnknownEnumTagKind { tag: value as i128 }),
        }
    }
}

impl<'buf> planus::TableRead<'buf> for ContentKind {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'buf>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        let n: u8 = planus::TableRead::from_buffer(buffer, offset)?;
        Ok(TryInto::try_into(n)?)
    }
}

#[derive(Copy, Clone)]
pub struct ProcessUnitRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> ProcessUnitRef<'a> {
    pub fn options(&self) -> planus::Result<Option<ProcessUnitOptionsRef<'a>>> {
        self.0.access_union(0, "ProcessUnit", "options")
    }
}

impl<'a> planus::TableRead<'a> for ProcessUnitRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

impl<'a> planus::VectorReadInner<'a> for ProcessUnitRef<'a> {
    type Error = planus::Error;
    const STRIDE: usize = 4;

    unsafe fn from_buffer(buffer: planus::SliceWithStartOffset<'a>, offset: usize) -> planus::Result<Self> {
        planus::TableRead::from_buffer(buffer, offset).map_err(|error_kind| {
            error_kind.with_error_location("[ProcessUnitRef]", "get", buffer.offset_from_start)
        })
    }
}

#[derive(Copy, Clone)]
pub enum ProcessUnitOptionsRef<'a> {
    NormalizationOptions(NormalizationOptionsRef<'a>),
}

impl<'a> planus::TableReadUnion<'a> for ProcessUnitOptionsRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        tag: u8,
        field_offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        match tag {
            1 => Ok(Self::NormalizationOptions(planus::TableRead::from_buffer(buffer, field_offset)?)),
            _ => Err(planus::errors::ErrorKind::UnknownUnionTag { tag }),
        }
    }
}

#[derive(Copy, Clone)]
pub struct NormalizationOptionsRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> NormalizationOptionsRef<'a> {
    pub fn mean(&self) -> planus::Result<Option<planus::Vector<'a, f32>>> {
        self.0.access(0, "NormalizationOptions", "mean")
    }

    pub fn std(&self) -> planus::Result<Option<planus::Vector<'a, f32>>> {
        self.0.access(1, "NormalizationOptions", "std")
    }
}

impl<'a> planus::TableRead<'a> for NormalizationOptionsRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

#[derive(Copy, Clone)]
pub struct AssociatedFileRef<'a>(#[allow(dead_code)] planus::table_reader::Table<'a>);

impl<'a> AssociatedFileRef<'a> {
    pub fn name(&self) -> planus::Result<Option<&'a str>> {
        self.0.access(0, "AssociatedFile", "name")
    }

    pub fn description(&self) -> planus::Result<Option<&'a str>> {
        self.0.access(1, "AssociatedFile", "description")
    }

    pub fn type_(&self) -> planus::Result<AssociatedFileType> {
        Ok(self.0.access(2, "AssociatedFile", "type_")?.unwrap_or(AssociatedFileType::UNKNOWN))
    }
}

impl<'a> planus::TableRead<'a> for AssociatedFileRef<'a> {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'a>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        Ok(Self(planus::table_reader::Table::from_buffer(buffer, offset)?))
    }
}

impl<'a> planus::VectorReadInner<'a> for AssociatedFileRef<'a> {
    type Error = planus::Error;
    const STRIDE: usize = 4;

    unsafe fn from_buffer(buffer: planus::SliceWithStartOffset<'a>, offset: usize) -> planus::Result<Self> {
        planus::TableRead::from_buffer(buffer, offset).map_err(|error_kind| {
            error_kind.with_error_location("[AssociatedFileRef]", "get", buffer.offset_from_start)
        })
    }
}

#[derive(Copy, Clone, Debug, PartialEq)]
#[repr(i8)]
pub enum AssociatedFileType {
    UNKNOWN = 0,

    DESCRIPTIONS = 1,

    TENSOR_AXIS_LABELS = 2,

    TENSOR_VALUE_LABELS = 3,
}

impl TryFrom<i8> for AssociatedFileType {
    type Error = planus::errors::UnknownEnumTagKind;
    fn try_from(value: i8) -> Result<Self, planus::errors::UnknownEnumTagKind> {
        match value {
            0 => Ok(AssociatedFileType::UNKNOWN),
            1 => Ok(AssociatedFileType::DESCRIPTIONS),
            2 => Ok(AssociatedFileType::TENSOR_AXIS_LABELS),
            3 => Ok(AssociatedFileType::TENSOR_VALUE_LABELS),

            _ => Err(planus::errors::UnknownEnumTagKind { tag: value as i128 }),
        }
    }
}

impl<'buf> planus::TableRead<'buf> for AssociatedFileType {
    fn from_buffer(
        buffer: planus::SliceWithStartOffset<'buf>,
        offset: usize,
    ) -> Result<Self, planus::errors::ErrorKind> {
        let n: i8 = planus::TableRead::from_buffer(buffer, offset)?;
        Ok(TryInto::try_into(n)?)
    }
}
