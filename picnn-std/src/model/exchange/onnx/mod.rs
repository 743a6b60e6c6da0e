//! ONNX, in and out.

mod constants;
mod export;
mod fused;
mod import;
mod node;
mod operators;
mod properties;
mod proto;
mod quantised;
mod windows;

pub use import::is_onnx;

/// The keys under which a model's names, and its kind of pictures, are kept among a file's properties.
const CLASSES: &str = "picnn.classes";
const COLUMNS: &str = "picnn.columns";
const PICTURES: &str = "picnn.pictures";

/// The key that is there if the model takes planar rows.
const PLANAR_ROWS: &str = "picnn.planar_rows";

/// The key of the list of outputs, counted from 0, that do not have their channels moved first.
const AS_STORED: &str = "picnn.outputs_as_stored";
