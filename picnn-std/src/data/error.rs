//! What can be wrong with data, and where.

use std::fmt::Display;
use std::io;

/// Data that could not be read or used.
#[derive(Debug, thiserror::Error)]
#[error("{place}{}{problem}", if place.is_empty() { "" } else { ": " })]
pub struct DataError {
    /// The file, with its line and column where it has them. Empty for data made in memory.
    pub place: String,
    /// What is wrong there.
    pub problem: Problem,
}

/// The kinds of [`DataError`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// The system could not read or write a file.
    #[error("{0}")]
    Io(io::Error),
    /// A file is damaged, or is in no format that picnn reads.
    #[error("{0}")]
    Format(String),
    /// A server could not be reached, or did not give the file.
    #[error("{0}; check the connection, or give another address with --mirror")]
    Download(String),
    /// There are no samples.
    #[error("there are no samples")]
    Empty,
    /// A cell, a row, a size or a count is not what it has to be.
    #[error("expected {expected}, found {found}")]
    Unexpected {
        /// What it has to be.
        expected: String,
        /// What it is.
        found: String,
    },
    /// The data can be read in more than one way, or not as the options say.
    #[error("{question}; {remedy}")]
    Ambiguous {
        /// What is unclear.
        question: String,
        /// The option that settles it.
        remedy: String,
    },
    /// Some samples cannot be read, though the rest can.
    #[error("{first}{others}")]
    BadSamples {
        /// What is wrong with the first, whose place the error has.
        first: Box<Problem>,
        /// A line for each of the others, and what to do about them.
        others: String,
    },
    /// A sample has a class that the model was not trained on.
    #[error("the model has no class {name:?}; its classes are {known}")]
    UnknownClass {
        /// The sample's class.
        name: String,
        /// The first few of the model's classes.
        known: String,
    },
    /// The input is past one of the limits.
    #[error("more than {limit} {what}, which is the limit")]
    TooLarge {
        /// The most that is accepted.
        limit: u64,
        /// What is counted.
        what: &'static str,
    },
}

impl Problem {
    pub(super) fn unexpected(expected: impl Display, found: impl Display) -> Self {
        Self::Unexpected { expected: expected.to_string(), found: found.to_string() }
    }

    pub(super) fn ambiguous(question: impl Display, remedy: impl Display) -> Self {
        Self::Ambiguous { question: question.to_string(), remedy: remedy.to_string() }
    }

    pub(super) fn format(reason: impl Display) -> Self {
        Self::Format(reason.to_string())
    }

    pub(super) fn at(self, place: impl Display) -> DataError {
        DataError { place: place.to_string(), problem: self }
    }
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::format("the file is cut short; copy or download it again"),
            _ => Self::Io(error),
        }
    }
}

impl From<Problem> for DataError {
    fn from(problem: Problem) -> Self {
        problem.at("")
    }
}

/// Says where a failure happened.
pub(super) trait At<T> {
    fn at(self, place: impl Display) -> Result<T, DataError>;
}

impl<T, E: Into<Problem>> At<T> for Result<T, E> {
    fn at(self, place: impl Display) -> Result<T, DataError> {
        self.map_err(|error| error.into().at(place))
    }
}

/// The first few of `items`, for a message.
pub(super) fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(10).map(|item| item.to_string()).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
