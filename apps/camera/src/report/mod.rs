//! Results go to standard output: as JSON lines, as a live line on a terminal, or else as a log.

mod changes;
mod draw;
mod json;

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use anyhow::Result;

use self::changes::Changes;
pub use self::json::Line;
use crate::console::{self, note, print, printable};
use crate::options::Options;
use crate::outcome::Outcome;
use crate::source::Pace;
use crate::wiring::{Pattern, Wiring};

/// Faster than this, a terminal only flickers.
const REDRAW_INTERVAL: Duration = Duration::from_millis(100);

#[derive(PartialEq)]
enum Style {
    Json,
    /// JSON when the steady label changes.
    Changes,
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
    to_save: u32,
    rate: FrameRate,
    /// The steady label and the pins that were last shown, and when.
    shown: Option<(String, Pattern, Instant)>,
    changes: Changes,
}

impl Report {
    pub fn new(options: &Options, pace: Pace, wiring: Option<Wiring>) -> Self {
        let can_redraw =
            io::stdout().is_terminal() && std::env::var_os("TERM").is_some_and(|name| name != "dumb");
        let style = match pace {
            _ if options.changes => Style::Changes,
            _ if options.json => Style::Json,
            Pace::Stills => Style::List,
            Pace::Live if can_redraw => Style::Live,
            _ => Style::Log,
        };
        Self {
            style,
            has_model: options.model.is_some(),
            to_save: options.recording.count,
            rate: FrameRate::default(),
            shown: None,
            changes: Changes::new(pace, wiring.clone()),
            wiring,
        }
    }

    /// Frames a second, once that is known.
    pub fn rate(&self) -> Option<f32> {
        self.rate.measured
    }

    pub fn frame(&mut self, source: &str, outcome: &Outcome) -> Result<()> {
        self.rate.count_frame();
        let steady = outcome.steady.clone().unwrap_or_default();
        let wiring = self.wiring.as_ref();
        let is_new = self.shown.as_ref().is_none_or(|(label, on, _)| (label, *on) != (&steady, outcome.on));
        let is_due = self.shown.as_ref().is_none_or(|(.., time)| time.elapsed() > REDRAW_INTERVAL);
        let pins = || wiring.map_or(String::new(), |wiring| format!("   {}", draw::pins(wiring, outcome.on)));
        match self.style {
            Style::Json => {
                print(serde_json::to_string(&Line::new(source, outcome, self.has_model, wiring))?)?
            }
            Style::Changes => self.changes.frame(Line::new(source, outcome, self.has_model, wiring))?,
            Style::List => {
                print(format!("{}: {}{}", printable(source), draw::reading(&outcome.reading), pins()))?
            }
            Style::Log if is_new => {
                print(format!("frame {}: {}{}", outcome.number, draw::label(&steady), pins()))?
            }
            Style::Live if is_new || is_due => {
                self.redraw(draw::status(outcome, self.rate.measured, self.to_save), outcome.on)?;
            }
            _ => return Ok(()),
        }
        self.shown = Some((steady, outcome.on, Instant::now()));
        Ok(())
    }

    /// No frame has come for a while.
    pub fn waiting(&mut self) -> Result<()> {
        let was_running = self.shown.take().is_some();
        self.rate = FrameRate::default();
        self.changes.interrupt()?;
        if self.style == Style::Live {
            self.redraw("waiting for a frame".into(), 0)?;
        } else if was_running {
            note("waiting for a frame; any pins are off");
        }
        Ok(())
    }

    fn redraw(&self, status: String, on: Pattern) -> io::Result<()> {
        let outputs = self.wiring.as_ref().map_or(vec![], |wiring| draw::outputs(wiring, on));
        console::redraw(&[vec![status], outputs].concat())
    }
}

/// Frames counted over a second at a time.
#[derive(Default)]
struct FrameRate {
    since: Option<Instant>,
    frames: u32,
    measured: Option<f32>,
}

impl FrameRate {
    fn count_frame(&mut self) {
        let seconds = self.since.get_or_insert_with(Instant::now).elapsed().as_secs_f32();
        if seconds >= 1.0 {
            *self =
                Self { since: Some(Instant::now()), frames: 0, measured: Some(self.frames as f32 / seconds) };
        }
        self.frames += 1;
    }
}
