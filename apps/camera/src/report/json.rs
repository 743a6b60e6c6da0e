//! A frame's line of JSON.

use serde::Serialize;

use crate::outcome::Outcome;
use crate::recognise::Digit;
use crate::wiring::Wiring;

#[derive(Default, Serialize)]
pub struct Line<'a> {
    pub source: &'a str,
    pub frame: u64,
    text: &'a str,
    digits: &'a [Digit],
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    confidence: Option<f32>,
    pub steady: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pins: Option<Vec<u8>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    angle: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    saved: Option<u32>,
    ms: f64,
}

impl<'a> Line<'a> {
    pub fn new(source: &'a str, outcome: &'a Outcome, has_model: bool, wiring: Option<&Wiring>) -> Self {
        let Outcome { number, reading, steady, on, time, saved } = outcome;
        Self {
            source,
            frame: *number,
            text: if has_model { "" } else { &reading.label },
            digits: &reading.digits,
            label: has_model.then_some(&reading.label),
            confidence: has_model.then_some(reading.confidence),
            steady: steady.as_deref(),
            pins: wiring.map(|wiring| wiring.numbers(*on)),
            angle: wiring.and_then(|wiring| wiring.angle(*on)),
            saved: *saved,
            ms: time.as_micros() as f64 / 1000.0,
        }
    }

    /// For when the steady answer ends because no `frame` came.
    pub fn without_frame(source: &'a str, frame: u64, wiring: Option<&Wiring>) -> Self {
        let pins = wiring.map(|_| vec![]);
        Self { source, frame, pins, angle: wiring.and_then(|wiring| wiring.rest), ..Self::default() }
    }
}
