//! A hobby servo, whose angle is set by the width of a pulse that repeats 50 times a second.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::bank::Driver;
use crate::wiring::{Pin, Wiring};

/// Enough for a slow servo to turn from end to end.
const TRAVEL: Duration = Duration::from_millis(800);

/// Sends pulses of that width from now on, or none.
pub type Pulses = Box<dyn FnMut(Option<Duration>) + Send>;

/// It is held at a class's angle. At rest it is let go once it has arrived, so that it does not hum or twitch.
#[derive(Clone)]
pub struct Servo(Arc<(Mutex<State>, Condvar)>);

struct State {
    pulses: Pulses,
    /// While it is on its way to rest, when it will be there.
    arrival: Option<Instant>,
}

impl Servo {
    /// Sends it to rest. The driver's pins are the wiring's angles, and `range` is the pulses at 0° and 180°.
    pub fn start(wiring: &Wiring, range: [Duration; 2], pulses: Pulses) -> Result<(Self, Driver)> {
        let servo = Self(Arc::new((Mutex::new(State { pulses, arrival: None }), Condvar::new())));
        let timer = servo.clone();
        let thread = thread::Builder::new().name("servo".into());
        thread.spawn(move || timer.run_timer()).context("cannot start a thread")?;

        let [least, most] = range;
        let width = |angle: Option<u8>| least + (most - least) * angle.unwrap_or_default().into() / 180;
        let rest = width(wiring.rest);
        let widths: Vec<Duration> = wiring.pins.iter().map(|Pin { angle, .. }| width(*angle)).collect();
        servo.turn(rest, true);
        let driven = servo.clone();
        Ok((servo, Box::new(move |pin, on| driven.turn(if on { widths[pin] } else { rest }, !on))))
    }

    pub fn wait_until_at_rest(&self) {
        drop(self.0.1.wait_while(self.lock(), |state| state.arrival.is_some()));
    }

    fn turn(&self, width: Duration, is_rest: bool) {
        let mut state = self.lock();
        (state.pulses)(Some(width));
        state.arrival = is_rest.then(|| Instant::now() + TRAVEL);
        self.0.1.notify_all();
    }

    fn run_timer(&self) {
        let mut state = self.lock();
        loop {
            let now = Instant::now();
            if state.arrival.take_if(|arrival| *arrival <= now).is_some() {
                (state.pulses)(None);
                self.0.1.notify_all();
            }
            let next = state.arrival.map_or(Duration::MAX, |arrival| arrival - now);
            state = self.0.1.wait_timeout(state, next).unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
