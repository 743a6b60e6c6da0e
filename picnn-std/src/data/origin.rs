//! Where each sample came from, for messages and output.

use std::path::PathBuf;

pub enum Origins {
    /// Made by the program.
    Memory,
    /// Samples numbered from 0 in the named file.
    Array(String),
    /// The rows of a text file.
    Lines(Lines),
    /// A file each.
    Files(Vec<PathBuf>),
}

impl Origins {
    pub fn of(&self, row: usize) -> String {
        match self {
            Self::Memory => format!("sample {row}"),
            Self::Array(file) => format!("{file}#{row}"),
            Self::Lines(lines) => lines.of(row),
            Self::Files(files) => files[row].display().to_string(),
        }
    }

    /// The file that has all the samples, if one does.
    pub fn file(&self) -> &str {
        match self {
            Self::Array(file) | Self::Lines(Lines { file, .. }) => file,
            Self::Memory | Self::Files(_) => "",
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

    fn of(&self, row: usize) -> String {
        let (from, line) = self.jumps[self.jumps.partition_point(|&(from, _)| from <= row) - 1];
        format!("{}:{}", self.file, line + (row - from) as u64)
    }
}

impl super::Dataset {
    /// Whether the samples were read from picture files.
    pub fn is_from_pictures(&self) -> bool {
        matches!(*self.origins, Origins::Files(_))
    }
}
