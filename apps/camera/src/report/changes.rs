//! `--changes`: a line of JSON whenever the steady answer changes.

use anyhow::Result;

use super::json::Line;
use crate::console::print;
use crate::source::Pace;
use crate::wiring::Wiring;

pub struct Changes {
    is_live: bool,
    wiring: Option<Wiring>,
    /// The steady answer in the last line, once there has been one.
    told: Option<Option<String>>,
    source: String,
    frames: u64,
}

impl Changes {
    pub fn new(pace: Pace, wiring: Option<Wiring>) -> Self {
        Self { is_live: pace == Pace::Live, wiring, told: None, source: String::new(), frames: 0 }
    }

    pub fn frame(&mut self, line: Line) -> Result<()> {
        line.source.clone_into(&mut self.source);
        self.frames = line.frame + 1;
        if self.told.as_ref().map(Option::as_deref) != Some(line.steady) {
            self.told = Some(line.steady.map(String::from));
            print(serde_json::to_string(&line)?)?;
        }
        Ok(())
    }

    /// The frames have stopped, so the last answer no longer holds.
    pub fn interrupt(&mut self) -> Result<()> {
        if self.told.as_mut().and_then(Option::take).is_some() {
            print(serde_json::to_string(&Line::without_frame(
                &self.source,
                self.frames,
                self.wiring.as_ref(),
            ))?)?;
        }
        Ok(())
    }
}

impl Drop for Changes {
    fn drop(&mut self) {
        if self.is_live {
            self.interrupt().ok();
        }
    }
}
