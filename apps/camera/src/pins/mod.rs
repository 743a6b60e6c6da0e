//! From a steady label to the pins.

mod bank;
#[cfg_attr(not(target_os = "linux"), path = "no_board.rs")]
mod board;
#[cfg(target_os = "linux")]
mod pwm;
mod servo;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use self::bank::{Bank, Driver};
use self::servo::Servo;
use crate::options::Options;
use crate::wiring::{Kind, Pattern, Wiring};

/// The outputs, if `--gpio` names any. They go off when this is dropped, as it is in a panic.
pub struct Pins {
    wiring: Option<Wiring>,
    bank: Bank,
    servo: Option<Servo>,
    monitor: Monitor,
    /// How long a label is shown unless another frame confirms it.
    timeout: Duration,
    pulse: Duration,
    /// Whether the last object has gone, so that the next may have its pulse.
    is_armed: bool,
}

/// Tells any thread which pins are on. It takes no lock, so a slow reader cannot delay a pin.
#[derive(Clone, Default)]
pub struct Monitor(Arc<AtomicU32>);

impl Monitor {
    pub fn pattern(&self) -> Pattern {
        self.0.load(Ordering::Relaxed)
    }

    /// A driver that also records each write here.
    fn watch(&self, mut driver: Driver) -> Driver {
        let pattern = self.0.clone();
        Box::new(move |pin, on| {
            driver(pin, on);
            match on {
                true => pattern.fetch_or(1 << pin, Ordering::Relaxed),
                false => pattern.fetch_and(!(1 << pin), Ordering::Relaxed),
            };
        })
    }
}

impl Pins {
    /// Takes the pins, and switches them off.
    pub fn open(options: &Options) -> Result<Self> {
        let outputs = &options.outputs;
        let is_servo = outputs.gpio.as_ref().is_some_and(|wiring| wiring.kind == Kind::Servo);
        ensure!(!(is_servo && outputs.active_low), "--active-low is not for a servo, whose pulses are high");
        match outputs.gpio.as_ref().filter(|_| !outputs.dry_run) {
            Some(wiring) if is_servo => {
                let pulses = board::open_servo(wiring.pins[0].number)?;
                let (servo, driver) = Servo::start(wiring, outputs.servo_range, pulses)?;
                Self::with_driver(options, driver, Some(servo))
            }
            Some(wiring) => Self::with_driver(options, board::open(wiring, outputs.active_low)?, None),
            None => Self::with_driver(options, Box::new(|_, _| ()), None),
        }
    }

    fn with_driver(options: &Options, driver: Driver, servo: Option<Servo>) -> Result<Self> {
        let wiring = options.outputs.gpio.clone();
        let monitor = Monitor::default();
        let bank = Bank::new(wiring.as_ref().map_or(0, |wiring| wiring.pins.len()), monitor.watch(driver))?;
        Ok(Self {
            wiring,
            bank,
            servo,
            monitor,
            timeout: options.timeout(),
            pulse: options.outputs.pulse,
            is_armed: true,
        })
    }

    /// Checks the wiring against a model's `classes`, or else against digits.
    pub fn for_classes(mut self, classes: Option<&[String]>) -> Result<Self> {
        self.wiring.iter_mut().try_for_each(|wiring| wiring.bind(classes)).context("--gpio")?;
        Ok(self)
    }

    pub fn wiring(&self) -> Option<Wiring> {
        self.wiring.clone()
    }

    pub fn monitor(&self) -> Monitor {
        self.monitor.clone()
    }

    /// Acts on a frame's steady label, or `None` for doubt. Returns the pins that are on.
    pub fn show(&mut self, label: Option<&str>) -> Pattern {
        let Some(wiring) = &self.wiring else { return 0 };
        let pattern = label.map_or(0, |label| wiring.pattern(label));
        if wiring.kind != Kind::Pulse {
            return self.bank.replace(pattern, self.timeout);
        }
        let pulses = if self.is_armed { pattern } else { 0 };
        // Only a steady label with no pin rearms. One tumbling object can give doubt or another class.
        if label.is_some() {
            self.is_armed = pattern == 0;
        }
        self.bank.add(pulses, self.pulse)
    }

    /// Switches them off, even in the middle of a pulse.
    pub fn clear(&self) {
        self.bank.replace(0, Duration::ZERO);
    }

    /// Allows the next pulse without a gap between objects.
    pub fn rearm(&mut self) {
        self.is_armed = true;
    }

    pub fn finish_pulses(&self) {
        if self.wiring.as_ref().is_some_and(|wiring| wiring.kind == Kind::Pulse) {
            self.bank.wait_until_off();
        }
    }

    /// Locks all the pins off, or frees them again, from any thread. It returns once a servo is at rest.
    pub fn lock_off_handle(&self) -> impl Fn(bool) + Send + use<> {
        let bank = self.bank.clone();
        let servo = self.servo.clone();
        move |is_locked| {
            bank.lock_off(is_locked);
            servo.iter().for_each(Servo::wait_until_at_rest);
        }
    }
}

impl Drop for Pins {
    fn drop(&mut self) {
        self.lock_off_handle()(true);
    }
}
