//! Ends the process when an MPI call waits too long. MPI has no time limits, but `mpirun` ends a whole job
//! once one rank exits.

use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use crate::{Error, Result};

const TICK: Duration = Duration::from_millis(100);

/// Counts the starts and ends of calls, so it is odd during one.
pub struct Watchdog(Arc<AtomicU64>);

impl Watchdog {
    pub fn start(deadline: Duration, rank: usize) -> Result<Self> {
        let count = Arc::new(AtomicU64::new(0));
        let watched = Arc::downgrade(&count);
        let watch = move || {
            if is_stuck(&watched, deadline) {
                // Not `MPI_Abort`, since another thread is in MPI.
                give_up(format_args!(
                    "rank {rank} has waited {} s for the others, so one is stopped or cut off. \
                     If it is only slow, raise the deadline (--deadline). If mpirun goes on waiting for a lost \
                     machine, press Ctrl-C twice",
                    deadline.as_secs_f32()
                ));
            }
        };
        std::thread::Builder::new().spawn(watch).map_err(|error| Error::Threads(error.to_string()))?;
        Ok(Self(count))
    }

    pub fn watch<T>(&self, call: impl FnOnce() -> T) -> T {
        self.0.fetch_add(1, Ordering::Relaxed);
        let result = call();
        self.0.fetch_add(1, Ordering::Relaxed);
        result
    }
}

/// Returns `false` once the watchdog is dropped. It adds ticks up, so a job that was suspended whole goes on.
fn is_stuck(count: &Weak<AtomicU64>, deadline: Duration) -> bool {
    let (mut last, mut waited) = (0, Duration::ZERO);
    while let Some(now) = count.upgrade().map(|count| count.load(Ordering::Relaxed)) {
        waited = if now == last && now % 2 == 1 { waited + TICK } else { Duration::ZERO };
        if waited >= deadline {
            return true;
        }
        last = now;
        std::thread::sleep(TICK);
    }
    false
}

pub fn give_up(reason: std::fmt::Arguments) -> ! {
    // In one write, or the ranks' messages would be mixed.
    std::io::stderr().write_all(format!("error: {reason}\n").as_bytes()).ok();
    std::process::exit(1)
}
