//! How the run stands, shared between the loop and the viewers' threads.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::options::Options;
use crate::outcome::Outcome;
use crate::pins::{Monitor, Pins};
use crate::recognise::Input;
use crate::source::Frame;
use crate::wiring::Wiring;

/// A viewer that has not asked for this long has left.
const VIEWER_TIMEOUT: Duration = Duration::from_secs(5);

/// The requests to answer once the run is done. The later ones show that the first answer has arrived.
const FINAL_REQUESTS: u64 = 4;

/// A frame, and what was made of it.
pub struct Snapshot {
    pub frame: Frame,
    pub region: [u32; 4],
    pub inputs: Vec<Input>,
    pub outcome: Outcome,
    pub rate: Option<f32>,
}

pub struct Status {
    wiring: Option<Wiring>,
    pins: Monitor,
    timeout: Duration,
    to_save: u32,
    /// Held only to copy values, since the viewers' threads have a low priority.
    state: Mutex<State>,
    requested: Condvar,
}

#[derive(Clone, Default)]
struct State {
    /// The latest, and when it was published.
    snapshot: Option<(Arc<Snapshot>, Instant)>,
    is_done: bool,
    requests: u64,
    last_request: Option<Instant>,
}

impl Status {
    pub fn new(options: &Options, pins: &Pins) -> Self {
        Self {
            wiring: pins.wiring(),
            pins: pins.monitor(),
            timeout: options.timeout(),
            to_save: options.recording.count,
            state: Mutex::default(),
            requested: Condvar::new(),
        }
    }

    pub fn publish(&self, snapshot: Snapshot) {
        self.lock().snapshot = Some((Arc::new(snapshot), Instant::now()));
    }

    pub fn snapshot(&self) -> Option<Arc<Snapshot>> {
        self.lock().snapshot.clone().map(|(snapshot, _)| snapshot)
    }

    pub fn finish(&self) {
        let mut state = self.lock();
        state.is_done = true;
        if state.last_request.is_some_and(|time| time.elapsed() < VIEWER_TIMEOUT) {
            let enough = state.requests + FINAL_REQUESTS;
            drop(self.requested.wait_timeout_while(state, VIEWER_TIMEOUT, |state| state.requests < enough));
        }
    }

    /// The answer to a viewer's request.
    pub fn to_json(&self) -> String {
        let State { snapshot, is_done, .. } = self.count_request();
        let phase = match &snapshot {
            _ if is_done => "done",
            None => "starting",
            Some((_, published)) if published.elapsed() > self.timeout => "stalled",
            Some(_) => "running",
        };
        let outcome = snapshot.as_ref().map(|(snapshot, _)| &snapshot.outcome);
        let pattern = self.pins.pattern();
        let status = json!({
            "phase": phase,
            "frame": outcome.map(|outcome| outcome.number),
            "saved": outcome.and_then(|outcome| outcome.saved),
            "toSave": self.to_save,
            "wiring": self.wiring,
            "angle": self.wiring.as_ref().and_then(|wiring| wiring.angle(pattern)),
            "pins": self.wiring.as_ref().map(|wiring| wiring.numbers(pattern)),
        });
        status.to_string()
    }

    fn count_request(&self) -> State {
        let mut state = self.lock();
        state.requests += 1;
        state.last_request = Some(Instant::now());
        self.requested.notify_all();
        state.clone()
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
