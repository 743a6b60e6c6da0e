//! Pins that go off by themselves.
//!
//! A pin is only ever switched on until a given time, and a thread switches it off then. So a pulse is as
//! long as it should be, and nothing stays on when the camera stalls or the loop is held up.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::wiring::Pattern;

/// Switches the pin with that index in the wiring on or off.
pub type Driver = Box<dyn FnMut(usize, bool) + Send>;

#[derive(Clone)]
pub struct Bank(Arc<(Mutex<State>, Condvar)>);

struct State {
    driver: Driver,
    /// For each pin that is on, when it goes off.
    until: Vec<Option<Instant>>,
    is_locked_off: bool,
}

impl State {
    fn pattern(&self) -> Pattern {
        self.until.iter().enumerate().map(|(pin, until)| Pattern::from(until.is_some()) << pin).sum()
    }

    /// Pins go off in reverse order, so `valid`, the last pin, is never on while the bits change.
    fn switch_off(&mut self, is_due: impl Fn(Instant) -> bool) {
        for (pin, until) in self.until.iter_mut().enumerate().rev() {
            if until.take_if(|until| is_due(*until)).is_some() {
                (self.driver)(pin, false);
            }
        }
    }
}

impl Bank {
    /// The pins must be off already.
    pub fn new(pins: usize, driver: Driver) -> Result<Self> {
        let state = State { driver, until: vec![None; pins], is_locked_off: false };
        let bank = Self(Arc::new((Mutex::new(state), Condvar::new())));
        let timer = bank.clone();
        let thread = thread::Builder::new().name("pins".into());
        thread.spawn(move || timer.run_timer()).context("cannot start a thread")?;
        Ok(bank)
    }

    /// Switches those pins on for `time`, beside any that are on. Returns all that are on.
    pub fn add(&self, pattern: Pattern, time: Duration) -> Pattern {
        self.switch_on(self.lock(), pattern, time)
    }

    /// As [`Bank::add`], but all others go off first.
    pub fn replace(&self, pattern: Pattern, time: Duration) -> Pattern {
        let mut state = self.lock();
        if state.pattern() != pattern {
            state.switch_off(|_| true);
        }
        self.switch_on(state, pattern, time)
    }

    /// While they are locked off, no pin is on, whatever is asked.
    pub fn lock_off(&self, is_locked: bool) {
        let mut state = self.lock();
        state.is_locked_off = is_locked;
        state.switch_off(|_| true);
        self.0.1.notify_all();
    }

    pub fn wait_until_off(&self) {
        drop(self.0.1.wait_while(self.lock(), |state| state.pattern() != 0));
    }

    fn switch_on(&self, mut state: MutexGuard<State>, pattern: Pattern, time: Duration) -> Pattern {
        let until = Instant::now() + time;
        let pattern = if state.is_locked_off { 0 } else { pattern };
        for pin in (0..state.until.len()).filter(|pin| pattern >> pin & 1 == 1) {
            if state.until[pin].replace(until).is_none() {
                (state.driver)(pin, true);
                self.0.1.notify_all();
            }
        }
        state.pattern()
    }

    fn run_timer(&self) {
        let mut state = self.lock();
        loop {
            let now = Instant::now();
            state.switch_off(|until| until <= now);
            self.0.1.notify_all();
            let next = state.until.iter().flatten().min().map_or(Duration::MAX, |until| *until - now);
            state = self.0.1.wait_timeout(state, next).unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    /// A panic elsewhere must not keep the pins from going off.
    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
