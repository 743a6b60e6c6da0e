//! Keeps a flicker in the readings away from the outputs.

use std::time::{Duration, Instant};

/// Holds a label once enough frames in a row give it, and until as many more have missed it than had it.
pub struct Steady {
    needed: u32,
    /// Frames further apart than this say nothing about one another.
    longest_gap: Option<Duration>,
    last_frame: Option<Instant>,
    latest: Option<String>,
    in_a_row: u32,
    held: Option<String>,
    credit: u32,
}

impl Steady {
    pub fn new(needed: u32, longest_gap: Option<Duration>) -> Self {
        Self { needed, longest_gap, last_frame: None, latest: None, in_a_row: 0, held: None, credit: 0 }
    }

    /// Forgets every frame so far.
    pub fn reset(&mut self) {
        *self = Self::new(self.needed, self.longest_gap);
    }

    /// Takes a frame's label, or `None` if it is in doubt, and gives the label to act on.
    pub fn update(&mut self, label: Option<&str>, now: Instant) -> Option<&str> {
        if self.last_frame.zip(self.longest_gap).is_some_and(|(last, longest)| now - last > longest) {
            self.reset();
        }
        self.last_frame = Some(now);

        if label != self.latest.as_deref() {
            (self.latest, self.in_a_row) = (label.map(String::from), 0);
        }
        self.in_a_row = self.needed.min(self.in_a_row + 1);
        if self.in_a_row == self.needed {
            self.held.clone_from(&self.latest);
            self.credit = self.needed;
        } else if label == self.held.as_deref() {
            self.credit = self.needed.min(self.credit + 1);
        } else {
            self.credit = self.credit.saturating_sub(1);
        }
        if self.credit == 0 {
            self.held = None;
        }
        self.held.as_deref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A character a frame: `?` is doubt, and `|` a stall before the next.
    fn held(frames: &str) -> String {
        let (mut steady, mut now) = (Steady::new(3, Some(Duration::from_secs(1))), Instant::now());
        let step = |frame: char| {
            if frame == '|' {
                now += Duration::from_secs(2);
                return "|".to_owned();
            }
            steady.update((frame != '?').then_some(&frame.to_string()), now).unwrap_or("?").to_owned()
        };
        frames.chars().map(step).collect()
    }

    #[test]
    fn a_label_needs_frames_in_a_row() {
        assert_eq!(held("77177?777888"), "????????7778");
    }

    #[test]
    fn a_flicker_changes_nothing() {
        assert_eq!(held("77717?7711777"), "??77777777777");
    }

    #[test]
    fn a_label_that_is_mostly_missing_is_dropped() {
        assert_eq!(held("777???"), "??777?");
        assert_eq!(held("77712712712"), "??77777????");
    }

    #[test]
    fn a_stall_forgets_everything() {
        assert_eq!(held("777|777"), "??7|??7");
    }
}
