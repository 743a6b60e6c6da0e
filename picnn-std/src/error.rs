//! What can go wrong.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use picnn_core::FileError;

use crate::Deviation;
use crate::data::DataError;

/// Any failure of this library. Its message is complete by itself.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages explain the fields")]
pub enum Error {
    /// A network that does not fit together, or a sample or target of the wrong size.
    #[error(transparent)]
    Core(#[from] picnn_core::Error),
    /// Data that could not be read.
    #[error(transparent)]
    Data(#[from] DataError),
    /// The system refused a file.
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    /// Bytes that are not a whole model.
    #[error("not a usable model: {0}")]
    ModelFile(FileError),
    /// A network file or an XML model that cannot be understood.
    #[error("{0}")]
    Text(String),
    /// An imported model that has operators or options which picnn lacks.
    #[error("picnn cannot run this model. It has:\n  {}", .0.join("\n  "))]
    Unsupported(Vec<String>),
    /// Any of these, found in a file.
    #[error("{}: {error}", path.display())]
    InFile { path: PathBuf, error: Box<Error> },
    /// Data that does not suit the model.
    #[error("{problem}: {remedy}")]
    Mismatch { problem: String, remedy: &'static str },
    /// A setting outside its range.
    #[error("{setting} is {found}, and must be {expected}")]
    Setting { setting: &'static str, found: String, expected: &'static str },
    /// Training blew up.
    #[error(
        "training diverged at step {step}: the loss is no longer finite, or is far beyond where it began. \
         Lower the learning rate (it was {rate}), or normalise the data"
    )]
    Diverged { step: u64, rate: f32 },
    /// A model that would give nonsense.
    #[error("weight {0} of the model is not a finite number: train it again with a lower learning rate")]
    NotFinite(usize),
    /// A model that int8 is too coarse for.
    #[error(
        "the closest int8 model {0}: give data like that which it will see, train it with its inputs \
         normalised, or keep the float model"
    )]
    Ruined(Deviation),
    /// A [`Teacher`](crate::Teacher) was told to stop.
    #[error("training was interrupted")]
    Interrupted,
    /// A checkpoint that this run cannot go on from.
    #[error("cannot resume: {0}")]
    Checkpoint(String),
    /// The system refused so many bytes of memory.
    #[error("there is no room in memory for {0} more bytes: use a smaller network, input or batch")]
    Memory(usize),
    /// Ranks that cannot train together.
    #[error("{0}")]
    Cluster(String),
    /// The system would not start threads.
    #[error("cannot start the threads: {0}; ask for fewer")]
    Threads(String),
}

impl Error {
    pub(crate) fn io(action: &'static str, path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.into(), cause }
    }

    pub(crate) fn in_file(self, path: &Path) -> Self {
        Self::InFile { path: path.into(), error: Box::new(self) }
    }

    pub(crate) fn mismatch(problem: impl Display, remedy: &'static str) -> Self {
        Self::Mismatch { problem: problem.to_string(), remedy }
    }

    /// Refuses a setting unless it is `good`.
    pub(crate) fn require(
        good: bool,
        setting: &'static str,
        found: impl Display,
        expected: &'static str,
    ) -> Result<(), Self> {
        if good { Ok(()) } else { Err(Self::Setting { setting, found: found.to_string(), expected }) }
    }
}
