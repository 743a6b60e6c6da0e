//! The messages of onnx.proto, with the fields that picnn reads or writes.

use prost::Message;

/// `TensorProto.DataType`.
pub const FLOAT: i32 = 1;
pub const UINT8: i32 = 2;
pub const INT8: i32 = 3;
pub const INT32: i32 = 6;
pub const INT64: i32 = 7;
pub const BOOL: i32 = 9;
pub const FLOAT16: i32 = 10;
pub const DOUBLE: i32 = 11;

/// `AttributeProto.AttributeType`.
pub const A_FLOAT: i32 = 1;
pub const AN_INT: i32 = 2;
pub const A_TEXT: i32 = 3;
pub const SOME_INTS: i32 = 7;

/// `TensorProto.DataLocation`.
pub const EXTERNAL: i32 = 1;

macro_rules! messages {
    ($($name:ident { $($field:ident: $type:ty = ($($format:tt)*),)* })*) => {$(
        #[derive(Clone, PartialEq, Message)]
        pub struct $name {
            $(#[prost($($format)*)] pub $field: $type,)*
        }
    )*};
}

messages! {
    File {
        ir_version: i64 = (int64, tag = "1"),
        producer: String = (string, tag = "2"),
        graph: Option<Graph> = (message, optional, tag = "7"),
        opsets: Vec<Opset> = (message, repeated, tag = "8"),
        properties: Vec<Entry> = (message, repeated, tag = "14"),
    }
    Outline {
        ir_version: i64 = (int64, tag = "1"),
        opsets: Vec<Opset> = (message, repeated, tag = "8"),
    }
    Opset {
        domain: String = (string, tag = "1"),
        version: i64 = (int64, tag = "2"),
    }
    Entry {
        key: String = (string, tag = "1"),
        value: String = (string, tag = "2"),
    }
    Graph {
        nodes: Vec<Node> = (message, repeated, tag = "1"),
        name: String = (string, tag = "2"),
        initializers: Vec<Tensor> = (message, repeated, tag = "5"),
        inputs: Vec<Port> = (message, repeated, tag = "11"),
        outputs: Vec<Port> = (message, repeated, tag = "12"),
        shapes: Vec<Port> = (message, repeated, tag = "13"),
    }
    Node {
        inputs: Vec<String> = (string, repeated, tag = "1"),
        outputs: Vec<String> = (string, repeated, tag = "2"),
        name: String = (string, tag = "3"),
        operator: String = (string, tag = "4"),
        attributes: Vec<Attribute> = (message, repeated, tag = "5"),
        domain: String = (string, tag = "7"),
    }
    Attribute {
        name: String = (string, tag = "1"),
        float: Option<f32> = (float, optional, tag = "2"),
        int: Option<i64> = (int64, optional, tag = "3"),
        text: Vec<u8> = (bytes = "vec", tag = "4"),
        tensor: Option<Tensor> = (message, optional, tag = "5"),
        floats: Vec<f32> = (float, repeated, packed = "false", tag = "7"),
        ints: Vec<i64> = (int64, repeated, packed = "false", tag = "8"),
        kind: i32 = (int32, tag = "20"),
    }
    Tensor {
        dims: Vec<i64> = (int64, repeated, packed = "false", tag = "1"),
        data_type: i32 = (int32, tag = "2"),
        floats: Vec<f32> = (float, repeated, tag = "4"),
        int32s: Vec<i32> = (int32, repeated, tag = "5"),
        int64s: Vec<i64> = (int64, repeated, tag = "7"),
        name: String = (string, tag = "8"),
        raw: bytes::Bytes = (bytes = "bytes", tag = "9"),
        doubles: Vec<f64> = (double, repeated, tag = "10"),
        external: Vec<Entry> = (message, repeated, tag = "13"),
        location: i32 = (int32, tag = "14"),
    }
    Port {
        name: String = (string, tag = "1"),
        kind: Option<Type> = (message, optional, tag = "2"),
    }
    Type {
        tensor: Option<TensorType> = (message, optional, tag = "1"),
    }
    TensorType {
        element: i32 = (int32, tag = "1"),
        shape: Option<Shape> = (message, optional, tag = "2"),
    }
    Shape {
        dims: Vec<Dimension> = (message, repeated, tag = "1"),
    }
    Dimension {
        size: Option<i64> = (int64, optional, tag = "1"),
        name: Option<String> = (string, optional, tag = "2"),
    }
}
