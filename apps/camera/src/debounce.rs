//! Keeps a flicker in the readings away from the outputs.

use std::time::{Duration, Instant};

/// A label becomes steady once `needed` frames in a row give it.
pub struct Debouncer {
    needed: u32,
    /// A longer gap between two frames resets everything.
    max_gap: Option<Duration>,
    last_frame: Option<Instant>,
    /// The last frame's label, and how many frames in a row have given it.
    latest: Option<String>,
    streak: u32,
    steady: Option<String>,
    /// A frame without the steady label takes one, and a frame with it gives one back. At 0 it is dropped.
    misses_allowed: u32,
}

impl Debouncer {
    pub fn new(needed: u32, max_gap: Option<Duration>) -> Self {
        Self { needed, max_gap, last_frame: None, latest: None, streak: 0, steady: None, misses_allowed: 0 }
    }

    /// Forgets every frame so far.
    pub fn reset(&mut self) {
        *self = Self::new(self.needed, self.max_gap);
    }

    /// Takes a frame's label, or `None` if it is in doubt, and gives the label to act on.
    pub fn update(&mut self, label: Option<&str>, now: Instant) -> Option<&str> {
        if self.last_frame.zip(self.max_gap).is_some_and(|(last, max)| now - last > max) {
            self.reset();
        }
        self.last_frame = Some(now);

        if label != self.latest.as_deref() {
            self.latest = label.map(String::from);
            self.streak = 0;
        }
        self.streak = self.needed.min(self.streak + 1);
        if self.streak == self.needed {
            self.steady.clone_from(&self.latest);
            self.misses_allowed = self.needed;
        } else if label == self.steady.as_deref() {
            self.misses_allowed = self.needed.min(self.misses_allowed + 1);
        } else {
            self.misses_allowed = self.misses_allowed.saturating_sub(1);
        }
        if self.misses_allowed == 0 {
            self.steady = None;
        }
        self.steady.as_deref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A character a frame: `?` is doubt, and `|` a stall before the next.
    fn steady(frames: &str) -> String {
        let mut debouncer = Debouncer::new(3, Some(Duration::from_secs(1)));
        let mut now = Instant::now();
        let step = |frame: char| {
            if frame == '|' {
                now += Duration::from_secs(2);
                return "|".to_owned();
            }
            debouncer.update((frame != '?').then_some(&frame.to_string()), now).unwrap_or("?").to_owned()
        };
        frames.chars().map(step).collect()
    }

    #[test]
    fn a_label_needs_frames_in_a_row() {
        assert_eq!(steady("77177?777888"), "????????7778");
    }

    #[test]
    fn a_flicker_changes_nothing() {
        assert_eq!(steady("77717?7711777"), "??77777777777");
    }

    #[test]
    fn a_label_that_is_mostly_missing_is_dropped() {
        assert_eq!(steady("777???"), "??777?");
        assert_eq!(steady("77712712712"), "??77777????");
    }

    #[test]
    fn a_stall_forgets_everything() {
        assert_eq!(steady("777|777"), "??7|??7");
    }
}
