//! Why a model cannot be imported.

use std::collections::BTreeMap;
use std::fmt::Display;

use crate::Error;

/// Why an operator cannot be imported.
pub enum Problem {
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
            Error::Core(misfit) => Self::Unsupported(misfit.to_string()),
            error => Self::Failed(error),
        }
    }
}

impl Problem {
    /// Puts the `place` where it was found before its words.
    pub fn after(self, place: impl Display) -> Self {
        match self {
            Self::Unsupported(what) => Self::Unsupported(format!("{place} {what}")),
            failed => failed,
        }
    }

    /// Its words, unless it is no fault of the file's.
    pub fn into_words(self) -> Result<String, Error> {
        match self {
            Self::Unsupported(what) => Ok(what),
            Self::Failed(error) => Err(error),
        }
    }
}

/// Refuses with `problem` unless all is `well`.
pub fn require(well: bool, problem: impl Display) -> Result<(), Problem> {
    if well { Ok(()) } else { Err(problem.to_string().into()) }
}

pub fn unsupported(problem: Problem) -> Error {
    problem.into_words().map_or_else(|error| error, |what| Error::Unsupported(vec![what]))
}

/// The error that lists each problem once, with the first of the tensors that it was found at.
pub fn refusal<'a>(problems: impl IntoIterator<Item = (String, &'a str)>) -> Error {
    let mut places = BTreeMap::<String, Vec<&str>>::new();
    for (what, place) in problems {
        places.entry(what).or_default().push(place);
    }
    let line = |(what, places): (String, Vec<&str>)| match places[..] {
        [] | ["", ..] => what,
        [only] => format!("{what}, at {only:?}"),
        [first, ref others @ ..] => format!("{what}, at {first:?} and {} more", others.len()),
    };
    Error::Unsupported(places.into_iter().map(line).collect())
}
