//! Other frameworks' model files. Each importer reads its operators into one [`graph::Graph`].

mod flow;
mod graph;
#[cfg(feature = "onnx")]
mod onnx;
mod padding;
mod tensor;
#[cfg(feature = "tflite")]
mod tflite;

use std::collections::BTreeSet;

use crate::Error;

/// Why an operator cannot be imported.
type Problem = String;

/// Refuses with `problem` unless all is `well`.
fn require(well: bool, problem: impl std::fmt::Display) -> Result<(), Problem> {
    if well { Ok(()) } else { Err(problem.to_string()) }
}

/// Refuses a model that has any of these.
fn refuse(unsupported: BTreeSet<Problem>) -> Result<(), Error> {
    if unsupported.is_empty() { Ok(()) } else { Err(Error::Unsupported(unsupported.into_iter().collect())) }
}

fn unsupported(problem: Problem) -> Error {
    Error::Unsupported(vec![problem])
}
