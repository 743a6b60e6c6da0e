//! The samples that cannot be read, so that one run can name them all.

use crate::data::{DataError, Problem};

/// So many bad rows are explained, and so many are named at all. Every bad picture is explained.
const EXPLAINED_ROWS: usize = 20;
const NAMED_ROWS: usize = 1000;

#[derive(Default)]
pub struct Faults {
    explained: Vec<DataError>,
    /// The places of the next ones.
    named: Vec<String>,
    unnamed: usize,
}

impl Faults {
    pub fn add_file(&mut self, error: DataError) {
        self.explained.push(error);
    }

    pub fn add_row(&mut self, error: DataError) {
        if self.explained.len() < EXPLAINED_ROWS {
            self.explained.push(error);
        } else if self.named.len() < NAMED_ROWS {
            self.named.push(error.place);
        } else {
            self.unnamed += 1;
        }
    }

    pub fn append(&mut self, other: Self) {
        self.explained.extend(other.explained);
        self.named.extend(other.named);
        self.unnamed += other.unnamed;
    }

    pub fn len(&self) -> usize {
        self.explained.len() + self.named.len() + self.unnamed
    }

    /// An error that lists them and ends in `remedy`, if there are any.
    pub fn into_error(self, remedy: &str) -> Option<DataError> {
        let more = self.named.len() + self.unnamed;
        let mut explained = self.explained.into_iter();
        let DataError { place, problem } = explained.next()?;
        let mut others: String = explained.map(|error| format!("\n{error}")).collect();
        if more > 0 {
            others += &format!("\nand {more} more");
        }
        Some(
            Problem::BadSamples { first: Box::new(problem), others: format!("{others}\n{remedy}") }.at(place),
        )
    }

    /// Says that they were left out.
    pub fn into_notes(self) -> Vec<String> {
        let mut notes: Vec<String> = self.explained.iter().map(|error| format!("left out {error}")).collect();
        if !self.named.is_empty() {
            let more = if self.unnamed > 0 { format!("; and {} more", self.unnamed) } else { String::new() };
            notes.push(format!("also left out {}{more}", self.named.join("; ")));
        }
        notes
    }
}
