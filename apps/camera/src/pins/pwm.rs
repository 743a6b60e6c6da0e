//! A servo's pulses on a Raspberry Pi: from its PWM hardware if the pin is set up for that, or else from a thread.

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result};
use rppal::gpio::{Mode, Pin};
use rppal::pwm::{Polarity, Pwm};

use super::servo::Pulses;
use crate::console::note;

const PERIOD: Duration = Duration::from_millis(20);

/// The PWM hardware that reaches the header.
struct Controller {
    /// How its device's name ends. Chips' numbers vary with the kernel, and on a Pi 5 one of them drives the fan.
    device: &'static str,
    /// Each pin, the mode that connects it, and its channel.
    pins: [(u8, Mode, u8); 4],
}

const CONTROLLERS: [Controller; 2] = [
    // Up to the Pi 4.
    Controller {
        device: "20c000.pwm",
        pins: [(12, Mode::Alt0, 0), (13, Mode::Alt0, 1), (18, Mode::Alt5, 0), (19, Mode::Alt5, 1)],
    },
    // The Pi 5.
    Controller {
        device: "98000.pwm",
        pins: [(12, Mode::Alt0, 0), (13, Mode::Alt0, 1), (18, Mode::Alt3, 2), (19, Mode::Alt3, 3)],
    },
];

pub fn open(pin: Pin) -> Result<Pulses> {
    let Some((chip, channel)) = find_channel(&pin) else { return Ok(in_software(pin)) };
    in_hardware(chip, channel).with_context(|| {
        format!(
            "cannot use channel {channel} of /sys/class/pwm/pwmchip{chip}; this user needs the group gpio"
        )
    })
}

/// The chip and the channel that the pin is connected to.
fn find_channel(pin: &Pin) -> Option<(u8, u8)> {
    fs::read_dir("/sys/class/pwm").ok()?.flatten().find_map(|entry| {
        let chip = entry.file_name().to_str()?.strip_prefix("pwmchip")?.parse().ok()?;
        let device = fs::read_link(entry.path().join("device")).ok()?;
        let controller = CONTROLLERS.iter().find(|known| device.to_string_lossy().ends_with(known.device))?;
        let wired =
            controller.pins.iter().find(|&&(number, mode, _)| (number, mode) == (pin.pin(), pin.mode()));
        wired.map(|&(.., channel)| (chip, channel))
    })
}

fn in_hardware(chip: u8, channel: u8) -> Result<Pulses> {
    let pwm = Pwm::with_pwmchip(chip, channel)?;
    // The width may never exceed the period. A new channel has no period yet, and refuses any width.
    pwm.set_pulse_width(Duration::ZERO).ok();
    pwm.set_period(PERIOD)?;
    pwm.set_polarity(Polarity::Normal)?;
    pwm.enable()?;
    Ok(Box::new(move |width| _ = pwm.set_pulse_width(width.unwrap_or_default())))
}

fn in_software(pin: Pin) -> Pulses {
    note(
        "note: the servo's pulses are timed in software, so it may twitch. For steady ones, use GPIO 18 and add \
         dtoverlay=pwm to /boot/firmware/config.txt",
    );
    let mut output = pin.into_output_low();
    output.set_reset_on_drop(false);
    Box::new(move |width| {
        // It stops after a whole pulse, with the pin low.
        _ = match width {
            Some(width) => output.set_pwm(PERIOD, width),
            None => output.clear_pwm(),
        };
    })
}
