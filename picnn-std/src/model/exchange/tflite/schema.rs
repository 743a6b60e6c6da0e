//! The tables of TensorFlow Lite's schema.fbs that picnn reads. A field is known by its place in its table.

use planus::errors::ErrorKind;
use planus::{SliceWithStartOffset, TableRead, Vector, VectorRead};

use crate::model::exchange::Problem;

#[derive(Clone, Copy)]
pub struct Table<'a>(planus::table_reader::Table<'a>);

impl<'a> TableRead<'a> for Table<'a> {
    fn from_buffer(buffer: SliceWithStartOffset<'a>, offset: usize) -> Result<Self, ErrorKind> {
        planus::table_reader::Table::from_buffer(buffer, offset).map(Self)
    }
}

/// A vector of tables.
struct Tables<'a>(Vec<Table<'a>>);

impl<'a> TableRead<'a> for Tables<'a> {
    fn from_buffer(buffer: SliceWithStartOffset<'a>, offset: usize) -> Result<Self, ErrorKind> {
        let count = Vector::<u32>::from_buffer(buffer, offset)?.len();
        let first = offset + <u32 as TableRead>::from_buffer(buffer, offset)? as usize + 4;
        (0..count)
            .map(|index| Table::from_buffer(buffer, first + 4 * index))
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

impl<'a> Table<'a> {
    pub fn root(bytes: &'a [u8]) -> Result<Self, Problem> {
        if bytes.get(4..8) != Some(b"TFL3") {
            return Err("it does not start as one does".into());
        }
        Self::from_buffer(SliceWithStartOffset { buffer: bytes, offset_from_start: 0 }, 0)
            .map_err(|error| error.to_string().into())
    }

    pub fn get<T: TableRead<'a>>(&self, field: usize) -> Result<Option<T>, Problem> {
        self.0
            .access(field, "", "")
            .map_err(|error| format!("a damaged table at byte {}", error.source_location.byte_offset).into())
    }

    pub fn or<T: TableRead<'a>>(&self, field: usize, usual: T) -> Result<T, Problem> {
        Ok(self.get(field)?.unwrap_or(usual))
    }

    pub fn list<T: VectorRead<'a>>(&self, field: usize) -> Result<Vec<T>, Problem> {
        Ok(self.get::<Vector<T>>(field)?.map_or(vec![], |list| list.iter().collect()))
    }

    pub fn tables(&self, field: usize) -> Result<Vec<Self>, Problem> {
        Ok(self.get::<Tables>(field)?.map_or(vec![], |tables| tables.0))
    }
}

pub mod model {
    pub const VERSION: usize = 0;
    pub const OPERATOR_CODES: usize = 1;
    pub const SUBGRAPHS: usize = 2;
    pub const BUFFERS: usize = 4;
}

pub mod buffer {
    pub const DATA: usize = 0;
    pub const OFFSET: usize = 1;
    pub const SIZE: usize = 2;
}

pub mod subgraph {
    pub const TENSORS: usize = 0;
    pub const INPUTS: usize = 1;
    pub const OUTPUTS: usize = 2;
    pub const OPERATORS: usize = 3;
}

pub mod operator {
    pub const CODE: usize = 0;
    pub const INPUTS: usize = 1;
    pub const OUTPUTS: usize = 2;
    pub const OPTIONS: usize = 4;
}

pub mod tensor {
    pub const SHAPE: usize = 0;
    pub const TYPE: usize = 1;
    pub const BUFFER: usize = 2;
    pub const QUANTIZATION: usize = 4;
    pub const SPARSITY: usize = 6;
    pub const EXTERNAL_BUFFER: usize = 10;

    pub const FLOAT32: i8 = 0;
    pub const FLOAT16: i8 = 1;
    pub const INT32: i8 = 2;
    pub const UINT8: i8 = 3;
    pub const INT64: i8 = 4;
    pub const INT8: i8 = 9;
}

pub mod quantization {
    pub const SCALES: usize = 2;
    pub const ZEROS: usize = 3;
    pub const DETAILS_KIND: usize = 4;
    pub const AXIS: usize = 6;
}

/// The name of an entry of a model's operator codes.
pub fn operator_name(code: &Table) -> Result<String, Problem> {
    // Small codes may be only in the older field, of one byte.
    let number = code.or(3, 0_i32)?.max(code.or(0, 0_i8)?.into());
    let name = usize::try_from(number).ok().and_then(|number| OPERATORS.split(' ').nth(number));
    Ok(code
        .get::<&str>(1)?
        .filter(|_| name == Some("CUSTOM"))
        .map(|name| format!("the custom operator {name}"))
        .or(name.map(Into::into))
        .unwrap_or(format!("operator {number}")))
}

/// `BuiltinOperator`, from 0.
const OPERATORS: &str = "\
    ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE EMBEDDING_LOOKUP \
    FLOOR FULLY_CONNECTED HASHTABLE_LOOKUP L2_NORMALIZATION L2_POOL_2D LOCAL_RESPONSE_NORMALIZATION \
    LOGISTIC LSH_PROJECTION LSTM MAX_POOL_2D MUL RELU RELU_N1_TO_1 RELU6 RESHAPE RESIZE_BILINEAR RNN \
    SOFTMAX SPACE_TO_DEPTH SVDF TANH CONCAT_EMBEDDINGS SKIP_GRAM CALL CUSTOM EMBEDDING_LOOKUP_SPARSE PAD \
    UNIDIRECTIONAL_SEQUENCE_RNN GATHER BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND TRANSPOSE MEAN SUB DIV SQUEEZE \
    UNIDIRECTIONAL_SEQUENCE_LSTM STRIDED_SLICE BIDIRECTIONAL_SEQUENCE_RNN EXP TOPK_V2 SPLIT LOG_SOFTMAX \
    DELEGATE BIDIRECTIONAL_SEQUENCE_LSTM CAST PRELU MAXIMUM ARG_MAX MINIMUM LESS NEG PADV2 GREATER \
    GREATER_EQUAL LESS_EQUAL SELECT SLICE SIN TRANSPOSE_CONV SPARSE_TO_DENSE TILE EXPAND_DIMS EQUAL \
    NOT_EQUAL LOG SUM SQRT RSQRT SHAPE POW ARG_MIN FAKE_QUANT REDUCE_PROD REDUCE_MAX PACK LOGICAL_OR \
    ONE_HOT LOGICAL_AND LOGICAL_NOT UNPACK REDUCE_MIN FLOOR_DIV REDUCE_ANY SQUARE ZEROS_LIKE FILL FLOOR_MOD \
    RANGE RESIZE_NEAREST_NEIGHBOR LEAKY_RELU SQUARED_DIFFERENCE MIRROR_PAD ABS SPLIT_V UNIQUE CEIL \
    REVERSE_V2 ADD_N GATHER_ND COS WHERE RANK ELU REVERSE_SEQUENCE MATRIX_DIAG QUANTIZE MATRIX_SET_DIAG \
    ROUND HARD_SWISH IF WHILE NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 SCATTER_ND SELECT_V2 DENSIFY \
    SEGMENT_SUM BATCH_MATMUL PLACEHOLDER_FOR_GREATER_OP_CODES CUMSUM CALL_ONCE BROADCAST_TO RFFT2D CONV_3D \
    IMAG REAL COMPLEX_ABS HASHTABLE HASHTABLE_FIND HASHTABLE_IMPORT HASHTABLE_SIZE REDUCE_ALL \
    CONV_3D_TRANSPOSE VAR_HANDLE READ_VARIABLE ASSIGN_VARIABLE BROADCAST_ARGS RANDOM_STANDARD_NORMAL \
    BUCKETIZE RANDOM_UNIFORM MULTINOMIAL GELU DYNAMIC_UPDATE_SLICE RELU_0_TO_1 UNSORTED_SEGMENT_PROD \
    UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_SUM ATAN2 UNSORTED_SEGMENT_MIN SIGN BITCAST BITWISE_XOR \
    RIGHT_SHIFT STABLEHLO_LOGISTIC STABLEHLO_ADD STABLEHLO_DIVIDE STABLEHLO_MULTIPLY STABLEHLO_MAXIMUM \
    STABLEHLO_RESHAPE STABLEHLO_CLAMP STABLEHLO_CONCATENATE STABLEHLO_BROADCAST_IN_DIM \
    STABLEHLO_CONVOLUTION STABLEHLO_SLICE STABLEHLO_CUSTOM_CALL STABLEHLO_REDUCE STABLEHLO_ABS \
    STABLEHLO_AND STABLEHLO_COSINE STABLEHLO_EXPONENTIAL STABLEHLO_FLOOR STABLEHLO_LOG STABLEHLO_MINIMUM \
    STABLEHLO_NEGATE STABLEHLO_OR STABLEHLO_POWER STABLEHLO_REMAINDER STABLEHLO_RSQRT STABLEHLO_SELECT \
    STABLEHLO_SUBTRACT STABLEHLO_TANH STABLEHLO_SCATTER STABLEHLO_COMPARE STABLEHLO_CONVERT \
    STABLEHLO_DYNAMIC_SLICE STABLEHLO_DYNAMIC_UPDATE_SLICE STABLEHLO_PAD STABLEHLO_IOTA \
    STABLEHLO_DOT_GENERAL STABLEHLO_REDUCE_WINDOW STABLEHLO_SORT STABLEHLO_WHILE STABLEHLO_GATHER \
    STABLEHLO_TRANSPOSE DILATE STABLEHLO_RNG_BIT_GENERATOR REDUCE_WINDOW STABLEHLO_COMPOSITE \
    STABLEHLO_SHIFT_LEFT STABLEHLO_CBRT STABLEHLO_CASE";
