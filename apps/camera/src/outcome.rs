//! What became of one frame, for the report and the preview.

use std::time::Duration;

use crate::recognise::Reading;
use crate::wiring::Pattern;

pub struct Outcome {
    pub number: u64,
    pub reading: Reading,
    /// The steady label.
    pub steady: Option<String>,
    pub on: Pattern,
    /// From pixels in memory to the pins.
    pub time: Duration,
    /// How many pictures have been recorded.
    pub saved: Option<u32>,
}
