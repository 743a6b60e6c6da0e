//! Writing to standard output and standard error, which may share a terminal.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering};

/// The live lines just above the cursor. A message printed below them must not be drawn over.
static LINES_DRAWN: AtomicUsize = AtomicUsize::new(0);

/// In one write, so that a reader never gets half a line.
pub fn print(line: String) -> io::Result<()> {
    io::stdout().write_all((line + "\n").as_bytes())
}

/// Tells the user something. There is nowhere to report it if that fails.
pub fn note(message: impl Display) {
    let lines: String = message.to_string().lines().map(|line| printable(line) + "\n").collect();
    LINES_DRAWN.store(0, Ordering::Relaxed);
    io::stderr().write_all(lines.as_bytes()).ok();
}

/// Names come from users' files, and their control characters must not reach the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

/// Replaces the lines of the last call. The cursor rests below them, so any exit leaves the terminal usable.
pub fn redraw(lines: &[String]) -> io::Result<()> {
    const WRAP_OFF: &str = "\x1b[?7l";
    const WRAP_ON: &str = "\x1b[?7h";
    const UP: &str = "\x1b[A";
    const CLEAR: &str = "\x1b[2K";
    let up = UP.repeat(LINES_DRAWN.swap(lines.len(), Ordering::Relaxed));
    print(format!("\r{up}{WRAP_OFF}{CLEAR}{}{WRAP_ON}", lines.join(&format!("\n{CLEAR}"))))
}
