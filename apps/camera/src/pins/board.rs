//! A Raspberry Pi's real pins, through rppal.

use std::io::ErrorKind;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};

use anyhow::{Result, anyhow, bail};
use rppal::gpio::{Error, Gpio};

use super::bank::Driver;
use super::pwm;
use super::servo::Pulses;
use crate::wiring::Wiring;

/// Makes each pin an output that is off.
pub fn open(wiring: &Wiring, active_low: bool) -> Result<Driver> {
    let gpio = Gpio::new().map_err(explain)?;
    // Every pin is locked first, so that a refusal leaves all of them untouched.
    let take = |number| Ok((gpio.get(number).map_err(explain)?, lock_pin(number)?));
    let taken = wiring.pins.iter().map(|pin| take(pin.number)).collect::<Result<Vec<_>>>()?;
    let mut outputs = vec![];
    for (pin, lock) in taken {
        let mut output = if active_low { pin.into_output_high() } else { pin.into_output_low() };
        // rppal would make it an input again, and its pull resistor might then switch it on.
        output.set_reset_on_drop(false);
        outputs.push((output, lock));
    }
    Ok(Box::new(move |pin, on| outputs[pin].0.write((on != active_low).into())))
}

pub fn open_servo(number: u8) -> Result<Pulses> {
    let pin = Gpio::new().and_then(|gpio| gpio.get(number)).map_err(explain)?;
    let lock = lock_pin(number)?;
    let mut pulses = pwm::open(pin)?;
    Ok(Box::new(move |width| {
        let _held = &lock;
        pulses(width);
    }))
}

/// rppal does not stop two processes from driving one pin. An abstract socket serves as the lock, since
/// the kernel frees its name however the process ends.
fn lock_pin(number: u8) -> Result<Option<UnixDatagram>> {
    match UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(format!("picnn-camera/gpio{number}"))?) {
        Err(error) if error.kind() == ErrorKind::AddrInUse => bail!(
            "another picnn-camera is driving pin {number}. Stop it first; as a service: \
             `sudo systemctl stop picnn-camera`"
        ),
        // A sandbox that forbids sockets is no reason to refuse the pin.
        result => Ok(result.ok()),
    }
}

fn explain(error: Error) -> anyhow::Error {
    const GROUP: &str = "Run `sudo usermod -aG gpio $USER`, then log in again";
    match error {
        Error::UnknownModel => anyhow!(
            "--gpio needs a Raspberry Pi, and this is none that is known. Add --dry-run to draw the outputs"
        ),
        Error::PermissionDenied(path) => anyhow!("this user may not open {path}. {GROUP}"),
        Error::Io(error) if error.kind() == ErrorKind::PermissionDenied => {
            anyhow!("this user may not open the GPIO device. {GROUP}")
        }
        Error::Io(error) if error.kind() == ErrorKind::NotFound => anyhow!(
            "/dev/gpiomem or /dev/gpiochip0 is missing. Use Raspberry Pi OS's kernel, and give a container \
             every /dev/gpiomem* and /dev/gpiochip*"
        ),
        error => anyhow!("cannot use the GPIO pins: {error}"),
    }
}
