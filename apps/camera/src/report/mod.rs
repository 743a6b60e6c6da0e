//! Results go to standard output: as JSON lines, as a live line on a terminal, or else as a log.

mod draw;
mod json;

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;

pub use self::json::Line;
use crate::options::Options;
use crate::pins::{Pattern, Wiring};
use crate::recognise::Reading;
use crate::source::Pace;

/// Faster than this, a terminal only flickers.
const REDRAW: Duration = Duration::from_millis(100);

/// The live lines just above the cursor. A message printed below them must not be drawn over.
static LINES_DRAWN: AtomicUsize = AtomicUsize::new(0);

/// What became of one frame.
pub struct Outcome {
    pub number: u64,
    pub reading: Reading,
    /// The steady label.
    pub held: Option<String>,
    pub on: Pattern,
    /// From pixels in memory to the pins.
    pub time: Duration,
    /// How many pictures have been recorded.
    pub saved: Option<u32>,
}

#[derive(PartialEq)]
enum Style {
    Json,
    /// A line for each picture.
    List,
    /// Lines that are redrawn in place.
    Live,
    /// A line when the steady label or the pins change.
    Log,
}

pub struct Report {
    style: Style,
    has_model: bool,
    wiring: Option<Wiring>,
    to_record: u32,
    rate: Rate,
    /// The steady label and the pins that were last shown, and when.
    shown: Option<(String, Pattern, Instant)>,
}

impl Report {
    pub fn new(options: &Options, pace: Pace, wiring: Option<Wiring>) -> Self {
        let can_redraw =
            io::stdout().is_terminal() && std::env::var_os("TERM").is_some_and(|name| name != "dumb");
        let style = match pace {
            _ if options.json => Style::Json,
            Pace::Stills => Style::List,
            Pace::Live if can_redraw => Style::Live,
            _ => Style::Log,
        };
        let (has_model, to_record, rate) =
            (options.model.is_some(), options.recording.count, Rate::default());
        Self { style, has_model, wiring, to_record, rate, shown: None }
    }

    /// Frames a second, once that is known.
    pub fn rate(&self) -> Option<f32> {
        self.rate.measured
    }

    pub fn frame(&mut self, source: &str, outcome: &Outcome) -> Result<()> {
        self.rate.count_frame();
        let (held, wiring) = (outcome.held.clone().unwrap_or_default(), self.wiring.as_ref());
        let is_new = self.shown.as_ref().is_none_or(|(label, on, _)| (label, *on) != (&held, outcome.on));
        let is_due = self.shown.as_ref().is_none_or(|(.., time)| time.elapsed() > REDRAW);
        let pins = || wiring.map_or(String::new(), |wiring| format!("   {}", draw::pins(wiring, outcome.on)));
        match self.style {
            Style::Json => {
                print(serde_json::to_string(&Line::new(source, outcome, self.has_model, wiring))?)?
            }
            Style::List => {
                print(format!("{}: {}{}", printable(source), draw::reading(&outcome.reading), pins()))?
            }
            Style::Log if is_new => {
                print(format!("frame {}: {}{}", outcome.number, draw::label(&held), pins()))?
            }
            Style::Live if is_new || is_due => {
                self.redraw(draw::status(outcome, self.rate.measured, self.to_record), outcome.on)?;
            }
            _ => return Ok(()),
        }
        self.shown = Some((held, outcome.on, Instant::now()));
        Ok(())
    }

    /// No frame has come for a while.
    pub fn waiting(&mut self) -> Result<()> {
        let was_running = self.shown.take().is_some();
        self.rate = Rate::default();
        if self.style == Style::Live {
            self.redraw("waiting for a frame".into(), 0)?;
        } else if was_running {
            note("waiting for a frame; any pins are off");
        }
        Ok(())
    }

    /// The cursor rests below the lines, so that whatever ends the program leaves the terminal as it should be.
    fn redraw(&self, status: String, on: Pattern) -> io::Result<()> {
        const WRAP_OFF: &str = "\x1b[?7l";
        const WRAP_ON: &str = "\x1b[?7h";
        const UP: &str = "\x1b[A";
        const CLEAR: &str = "\x1b[2K";
        let outputs = self.wiring.as_ref().map_or(vec![], |wiring| draw::outputs(wiring, on));
        let lines: Vec<String> = [status].into_iter().chain(outputs).collect();
        let up = UP.repeat(LINES_DRAWN.swap(lines.len(), Ordering::Relaxed));
        print(format!("\r{up}{WRAP_OFF}{CLEAR}{}{WRAP_ON}", lines.join(&format!("\n{CLEAR}"))))
    }
}

/// Frames counted over a second at a time.
#[derive(Default)]
struct Rate {
    since: Option<Instant>,
    frames: u32,
    measured: Option<f32>,
}

impl Rate {
    fn count_frame(&mut self) {
        let seconds = self.since.get_or_insert_with(Instant::now).elapsed().as_secs_f32();
        if seconds >= 1.0 {
            *self =
                Self { since: Some(Instant::now()), frames: 0, measured: Some(self.frames as f32 / seconds) };
        }
        self.frames += 1;
    }
}

/// In one write, so that a reader never gets half a line.
fn print(line: String) -> io::Result<()> {
    io::stdout().write_all((line + "\n").as_bytes())
}

/// Tells the user something. There is nowhere to report it if that fails.
pub fn note(message: impl Display) {
    let lines: String = message.to_string().lines().map(|line| printable(line) + "\n").collect();
    LINES_DRAWN.store(0, Ordering::Relaxed);
    io::stderr().write_all(lines.as_bytes()).ok();
}

/// Names come from users' files, and must not steer the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
