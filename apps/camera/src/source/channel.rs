//! A channel with room for one frame, from a source's thread to the loop.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result, anyhow};

use super::frame::Frame;

/// How long the frames that queued up in a pipe or in the camera take to arrive, once they are read again.
const BACKLOG: Duration = Duration::from_millis(500);

pub enum Event {
    Frame(Frame),
    /// One picture of several is bad.
    Unreadable(Error),
    /// No frame came in time.
    Late,
    End,
    Signal(u8),
}

#[derive(Clone)]
pub struct Channel {
    /// Whether the source waits for each frame to be taken. If not, a new frame replaces the old.
    lossless: bool,
    shared: Arc<(Mutex<State>, Condvar)>,
}

#[derive(Default)]
struct State {
    next: Option<Event>,
    end: Option<Result<()>>,
    signal: Option<u8>,
    is_suspended: bool,
    resumed: Option<Instant>,
}

impl Channel {
    pub fn new(lossless: bool) -> Self {
        Self { lossless, shared: Arc::default() }
    }

    /// Runs a source on its own thread. However that ends, the channel ends with it.
    pub fn spawn_source(&self, source: impl FnOnce(&Self) -> Result<()> + Send + 'static) -> Result<()> {
        let channel = self.clone();
        let work = move || {
            let result = panic::catch_unwind(AssertUnwindSafe(|| source(&channel)));
            channel.end(
                result.unwrap_or_else(|_| Err(anyhow!("the source stopped on a fault in this program"))),
            );
        };
        thread::Builder::new().name("source".into()).spawn(work).map(drop).context("cannot start a thread")
    }

    pub fn send(&self, event: Event) {
        let state = self.change(|state| state.next = Some(event));
        drop(self.shared.1.wait_while(state, |state| self.lossless && state.next.is_some()));
    }

    /// The first reason to end is the one that is kept.
    pub fn end(&self, result: Result<()>) {
        drop(self.change(|state| _ = state.end.get_or_insert(result)));
    }

    pub fn interrupt(&self, signal: u8) {
        drop(self.change(|state| state.signal = Some(signal)));
    }

    /// Called before the process is suspended, and again when it goes on.
    pub fn set_suspended(&self, is_suspended: bool) {
        let mut state = self.lock();
        state.is_suspended = is_suspended;
        state.resumed = Some(Instant::now());
    }

    /// Whether the frame may have been taken while the process was suspended, however new it looks.
    pub fn is_backlog(&self, frame: &Frame) -> bool {
        let state = self.lock();
        state.is_suspended || state.resumed.is_some_and(|resumed| frame.arrived < resumed + BACKLOG)
    }

    /// Gives a signal first, then a waiting frame, and only then the end.
    pub fn receive(&self, timeout: Duration) -> Result<Event> {
        let is_idle =
            |state: &mut State| state.signal.is_none() && state.next.is_none() && state.end.is_none();
        let waited = self.shared.1.wait_timeout_while(self.lock(), timeout, is_idle);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner).0;
        if let Some(signal) = state.signal {
            return Ok(Event::Signal(signal));
        }
        self.shared.1.notify_all();
        match state.next.take() {
            // After an error, frames may be garbled and may keep coming, so the error goes first.
            Some(event) if !matches!(state.end, Some(Err(_))) => Ok(event),
            _ => state.end.take().map_or(Ok(Event::Late), |end| end.map(|()| Event::End)),
        }
    }

    pub fn wait_for_signal(&self) {
        drop(self.shared.1.wait_while(self.lock(), |state| state.signal.is_none()));
    }

    fn change(&self, change: impl FnOnce(&mut State)) -> MutexGuard<'_, State> {
        let mut state = self.lock();
        change(&mut state);
        self.shared.1.notify_all();
        state
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.shared.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_live_channel_keeps_only_the_newest() {
        let channel = Channel::new(false);
        ["old", "new"].into_iter().for_each(|name| channel.send(Event::Unreadable(anyhow!(name))));
        assert!(
            matches!(channel.receive(Duration::ZERO), Ok(Event::Unreadable(name)) if name.to_string() == "new")
        );
        assert!(matches!(channel.receive(Duration::ZERO), Ok(Event::Late)));
    }

    #[test]
    fn a_source_that_panics_is_an_error() {
        let channel = Channel::new(true);
        channel.spawn_source(|_| panic!("on purpose")).unwrap();
        assert!(channel.receive(Duration::from_secs(600)).is_err());
    }
}
