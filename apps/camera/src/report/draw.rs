//! Readings and outputs as text.

use crate::console::printable;
use crate::outcome::Outcome;
use crate::recognise::Reading;
use crate::wiring::{Kind, Pattern, Wiring};

pub fn label(label: &str) -> String {
    if label.is_empty() { "nothing".into() } else { printable(label) }
}

pub fn reading(Reading { label, confidence, .. }: &Reading) -> String {
    let label_alone = self::label(label);
    if label.is_empty() { label_alone } else { format!("{label_alone} ({:.0}%)", 100.0 * confidence) }
}

/// The live line. What has a fixed width comes first, so that nothing jumps about.
pub fn status(outcome: &Outcome, rate: Option<f32>, to_save: u32) -> String {
    let rate = rate.map_or("-".into(), |rate| format!("{rate:.1}"));
    let timing = format!("{rate:>4} fps {:>5.1} ms", 1000.0 * outcome.time.as_secs_f32());
    let is_settling =
        !outcome.reading.label.is_empty() && outcome.steady.as_ref() != Some(&outcome.reading.label);
    match outcome.saved {
        Some(saved) => format!("{timing}   saved {saved} of {to_save}; only a changed scene is saved"),
        None if is_settling => format!("{timing}   {} not steady", reading(&outcome.reading)),
        None => format!("{timing}   {}", reading(&outcome.reading)),
    }
}

/// Each pin's name and number, and a lamp.
pub fn pins(wiring: &Wiring, on: Pattern) -> String {
    if let Some(angle) = wiring.angle(on) {
        return format!("servo at {angle}°");
    }
    let lamps = wiring
        .states(on)
        .map(|(pin, on)| format!("{} {}={}", if on { '●' } else { '○' }, printable(&pin.name), pin.number));
    lamps.collect::<Vec<_>>().join("  ")
}

/// The pins, and the display that they light if there is one.
pub fn outputs(wiring: &Wiring, on: Pattern) -> Vec<String> {
    if wiring.kind != Kind::Segments {
        return vec![pins(wiring, on)];
    }
    let draw = |place: char| match place {
        'a'..='g' if on >> (place as u8 - b'a') & 1 == 0 => '·',
        'a' | 'd' | 'g' => '━',
        'b' | 'c' | 'e' | 'f' => '┃',
        _ => place,
    };
    let mut rows =
        ["  aaaa ", " f    b", "  gggg ", " e    c", "  dddd "].map(|row| row.chars().map(draw).collect());
    rows[2] = format!("{}   {}", rows[2], pins(wiring, on));
    rows.into()
}
