//! Results go to standard output, as text or as JSON lines. Messages go to standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, Stdout, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use serde::Serialize;

pub struct Output {
    pub json: bool,
    pub stream: BufWriter<Stdout>,
}

impl Output {
    pub fn new(json: bool) -> Self {
        Self { json, stream: BufWriter::new(io::stdout()) }
    }

    /// Writes one result, in the form that was asked for.
    pub fn result<Text: Display>(&mut self, json: impl Serialize, text: impl FnOnce() -> Text) -> Result<()> {
        let line = if self.json { serde_json::to_string(&json)? } else { printable(text()) };
        Ok(writeln!(self.stream, "{line}")?)
    }

    pub fn flush(&mut self) -> Result<()> {
        Ok(self.stream.flush()?)
    }
}

static MUTED: AtomicBool = AtomicBool::new(false);

/// Does `work` without its notes.
#[cfg(feature = "mpi")]
pub fn mute<T>(work: impl FnOnce() -> T) -> T {
    MUTED.store(true, Ordering::Relaxed);
    let result = work();
    MUTED.store(false, Ordering::Relaxed);
    result
}

/// Tells the user something. There is nowhere to report it if that fails.
pub fn note(message: impl Display) {
    if !MUTED.load(Ordering::Relaxed) {
        // In one write, since other ranks may share the stream.
        io::stderr().write_all((printable(message) + "\n").as_bytes()).ok();
    }
}

/// Tells the user of an error and its causes. A file is named once, even if a cause names a line of it.
pub fn note_error(error: &anyhow::Error) {
    let mut causes: Vec<String> = error.chain().map(ToString::to_string).collect();
    if let [place, cause, ..] = &causes[..]
        && cause.starts_with(&format!("{place}:"))
    {
        causes.remove(0);
    }
    note(format_args!("error: {}", causes.join(": ")));
}

/// Names come from users' files, and must not steer the terminal.
pub fn printable(text: impl Display) -> String {
    text.to_string().replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}

/// Rows in aligned columns: the first `left` of them flush left, and the others flush right.
pub fn table(rows: &[Vec<String>], left: usize) -> String {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| console::measure_text_width(cell)).max()
    };
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let align = |column| if column < left { console::Alignment::Left } else { console::Alignment::Right };
        let cells = row
            .iter()
            .enumerate()
            .map(|(column, cell)| console::pad_str(cell, widths[column], align(column), None));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

pub fn percent(share: impl Into<f64>) -> String {
    format!("{:.2}%", 100.0 * share.into())
}

/// A number with its thousands marked.
pub fn count(number: impl TryInto<u64>) -> String {
    indicatif::HumanCount(number.try_into().unwrap_or(u64::MAX)).to_string()
}
