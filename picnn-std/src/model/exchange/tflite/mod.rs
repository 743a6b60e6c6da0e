//! TensorFlow Lite, in.

mod decode;
mod metadata;
mod operator;
mod output;
mod schema;
mod sparse;
mod tensors;

use bytes::Bytes;
use planus::{ReadAsRoot, Vector, VectorRead};

use self::operator::Operator;
use self::schema::{BuiltinOperator, ModelRef, OperatorRef, TensorType};
use self::tensors::Tensors;
use super::graph::{Graph, Input, MOST_PORTS, MOST_TENSORS};
use super::metadata::Metadata;
use super::{Problem, require};
use crate::buffer::Buffer;
use crate::model::Import;
use crate::{Error, Model, Result};

impl Model {
    /// Reads a TensorFlow Lite model. An int8 one stays int8.
    pub fn from_tflite(bytes: &[u8]) -> Result<Self> {
        Import::new().read_tflite(bytes)
    }
}

impl Import {
    /// Reads the contents of a TensorFlow Lite file.
    pub fn read_tflite(&self, bytes: &[u8]) -> Result<Model> {
        self.read_tflite_file(Buffer::copy_of(bytes)?)
    }

    pub(in crate::model) fn read_tflite_file(&self, file: Buffer<u8>) -> Result<Model> {
        let (graph, metadata) =
            read(&Bytes::from_owner(file)).map_err(|problem| match problem.into_words() {
                Ok(why) => Error::Text(format!("not a TensorFlow Lite model, or a damaged one: {why}")),
                Err(error) => error,
            })?;
        self.convert(graph, metadata)
    }
}

impl From<planus::Error> for Problem {
    fn from(error: planus::Error) -> Self {
        let place = error.source_location;
        format!("a {}.{} that cannot be read, at byte {}", place.type_, place.method, place.byte_offset)
            .into()
    }
}

/// A short list, which is empty if it is left out.
fn list<'a, T: VectorRead<'a>>(vector: Option<Vector<'a, T>>) -> Result<Vec<T>, Problem> {
    let len = vector.map_or(0, Vector::len);
    require(len <= MOST_PORTS, format_args!("a list of {len} tensors or sizes"))?;
    Ok(vector.into_iter().flatten().collect())
}

/// One of a list of tables.
fn entry<'a, T>(tables: Option<Vector<'a, planus::Result<T>>>, index: usize, what: &str) -> Result<T, Problem>
where
    planus::Result<T>: VectorRead<'a>,
{
    Ok(tables.and_then(|tables| tables.get(index)).ok_or_else(|| format!("{what} {index} is missing"))??)
}

fn read(bytes: &Bytes) -> Result<(Graph, Metadata), Problem> {
    require(bytes.get(4..8) == Some(b"TFL3"), "it does not start as one does")?;
    let model = ModelRef::read_as_root(bytes)?;
    let version = model.version()?;
    require(version == 3, format_args!("its schema has version {version}, not 3"))?;
    let main = entry(model.subgraphs()?, 0, "graph")?;
    let count = main.operators()?.map_or(0, Vector::len);
    require(count <= MOST_TENSORS, format_args!("it has {count} operators"))?;
    let operators = || main.operators().into_iter().flatten().flatten();

    let mut tensors = Tensors::new(bytes, model, main);
    for table in operators() {
        tensors.are_floats |= has_uint8_weights(model, table?, &tensors)?;
    }
    let mut graph = Graph::default();
    let inputs = list(main.inputs()?)?;
    let first = *inputs.first().ok_or("it has no input")?;
    if inputs.len() > 1 {
        graph.problems.push(format!("{} inputs, where there must be one", inputs.len()));
    }
    let ids = inputs.iter().map(|&input| tensors.make(input, &mut graph)).collect::<Result<Vec<_>, _>>()?;
    let signature = list(tensors.table(first)?.shape_signature()?)?;
    graph.input = Input {
        id: ids[0],
        dims: tensors.dims(first)?,
        open: (0..signature.len()).filter(|&axis| signature[axis] == -1).collect(),
        is_whole: tensors.is_whole(first)?,
    };
    for table in operators() {
        Operator::add(model, table?, &mut tensors, &mut graph)?;
        graph.check_size()?;
    }
    for output in list(main.outputs()?)? {
        let id = tensors.find(output, &mut graph)?;
        graph.outputs.push(id);
    }
    // A model runs without its metadata, so that may be damaged.
    let metadata = metadata::read(bytes, model, &tensors, first).unwrap_or_default();
    Ok((graph, metadata))
}

/// An operator's code if it is a known one, and its name.
fn code_of(model: ModelRef, operator: OperatorRef) -> Result<(Option<BuiltinOperator>, String), Problem> {
    let table = entry(model.operator_codes()?, operator.opcode_index()? as usize, "operator code")?;
    // Small codes may be only in the older field, of one byte.
    let older = i32::from(table.deprecated_builtin_code()?);
    let code =
        table.builtin_code().ok().and_then(|code| BuiltinOperator::try_from(older.max(code as i32)).ok());
    let name = match code {
        Some(BuiltinOperator::CUSTOM) => {
            format!("the custom operator {:.100}", table.custom_code()?.unwrap_or(""))
        }
        Some(code) => format!("{code:?}"),
        None => "an operator that is newer than picnn".into(),
    };
    Ok((code, name))
}

/// Such weights have a zero point, which int8 kernels lack, so their model is run as floats.
fn has_uint8_weights(model: ModelRef, operator: OperatorRef, tensors: &Tensors) -> Result<bool, Problem> {
    use BuiltinOperator::{CONV_2D, DEPTHWISE_CONV_2D, FULLY_CONNECTED, TRANSPOSE_CONV};
    let (Some(CONV_2D | DEPTHWISE_CONV_2D | FULLY_CONNECTED | TRANSPOSE_CONV), _) = code_of(model, operator)?
    else {
        return Ok(false);
    };
    let weights = operator.inputs()?.and_then(|inputs| inputs.get(1)).unwrap_or(-1);
    Ok(tensors.table(weights)?.type_().is_ok_and(|kind| kind == TensorType::UINT8))
}
