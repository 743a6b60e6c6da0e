//! Other frameworks' model files. Each importer reads its operators into one [`graph::Graph`].

mod flow;
mod graph;
mod layout;
#[cfg(feature = "onnx")]
mod onnx;
mod padding;
mod tensor;
#[cfg(feature = "tflite")]
mod tflite;

use std::collections::BTreeSet;

#[cfg(feature = "onnx")]
pub(super) use self::onnx::is_onnx;
use crate::Error;

/// Why an operator cannot be imported.
enum Problem {
    /// What it has that picnn lacks, or that is wrong.
    Unsupported(String),
    /// An error that is no fault of the file's, such as a lack of memory.
    Failed(Error),
}

impl From<String> for Problem {
    fn from(what: String) -> Self {
        Self::Unsupported(what)
    }
}

impl From<&str> for Problem {
    fn from(what: &str) -> Self {
        Self::Unsupported(what.into())
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match error {
            Error::Core(misfit) => Self::Unsupported(misfit.to_string().replacen("layer 1 ", "", 1)),
            error => Self::Failed(error),
        }
    }
}

impl Problem {
    /// Puts the `place` where it was found before its words.
    fn after(self, place: impl std::fmt::Display) -> Self {
        match self {
            Self::Unsupported(what) => Self::Unsupported(format!("{place} {what}")),
            failed => failed,
        }
    }
}

/// Refuses with `problem` unless all is `well`.
fn require(well: bool, problem: impl std::fmt::Display) -> Result<(), Problem> {
    if well { Ok(()) } else { Err(problem.to_string().into()) }
}

/// Refuses a model that has any of these, and names each once.
fn refuse(problems: impl IntoIterator<Item = Problem>) -> Result<(), Error> {
    let mut all = BTreeSet::new();
    for problem in problems {
        match problem {
            Problem::Unsupported(what) => all.insert(what),
            Problem::Failed(error) => return Err(error),
        };
    }
    if all.is_empty() { Ok(()) } else { Err(Error::Unsupported(all.into_iter().collect())) }
}

fn unsupported(problem: Problem) -> Error {
    match problem {
        Problem::Unsupported(what) => Error::Unsupported(vec![what]),
        Problem::Failed(error) => error,
    }
}
