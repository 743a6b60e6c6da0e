//! Where each sample came from, for messages and output.

use std::path::PathBuf;
use std::sync::Arc;

pub enum Origins {
    /// Made by the program.
    Memory,
    /// Samples numbered from 0 in the named file.
    Array(String),
    /// The rows of a text file.
    Lines(Lines),
    /// A picture each.
    Pictures(Vec<PathBuf>),
    /// Several files' samples, each file with the row at which it starts.
    Joined(Vec<(usize, Arc<Origins>)>),
}

impl Origins {
    pub fn of(&self, row: usize) -> String {
        match self {
            Self::Memory => format!("sample {row}"),
            Self::Array(file) => format!("{file}#{row}"),
            Self::Lines(lines) => lines.of(row),
            Self::Pictures(files) => files[row].display().to_string(),
            Self::Joined(files) => {
                let (start, origins) = &files[files.partition_point(|&(start, _)| start <= row) - 1];
                origins.of(row - start)
            }
        }
    }
}

/// The line of each row. Only the rows that do not follow the line before take memory.
pub struct Lines {
    file: String,
    jumps: Vec<(usize, u64)>,
}

impl Lines {
    pub fn new(file: &str) -> Self {
        Self { file: file.into(), jumps: Vec::new() }
    }

    /// Records the next row.
    pub fn push(&mut self, row: usize, line: u64) {
        if self.jumps.last().is_none_or(|&(from, at)| at + (row - from) as u64 != line) {
            self.jumps.push((row, line));
        }
    }

    /// The number of rows in each run of them that a blank line ends.
    pub fn runs(&self) -> Vec<usize> {
        self.jumps.windows(2).map(|pair| pair[1].0 - pair[0].0).collect()
    }

    fn of(&self, row: usize) -> String {
        let (from, line) = self.jumps[self.jumps.partition_point(|&(from, _)| from <= row) - 1];
        format!("{}:{}", self.file, line + (row - from) as u64)
    }
}
