//! The threads that picnn's work runs on.

mod team;

pub(crate) use team::{join, together, worth};

use crate::cluster::{keep_own, own_cores};
use crate::{Error, Result};

/// How many threads to use, and where. Outside [`Threads::run`], picnn uses rayon's global pool.
///
/// Ranks that `mpirun` put on one machine divide its cores, and each uses its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Threads {
    /// How many; 0 is one for each core that the process may use.
    pub count: usize,
    /// Whether each stays on a core of its own, among those that the process may use.
    pub pin: bool,
}

impl Threads {
    /// Runs `work`, and all that picnn does within it, on these threads. They stay awake meanwhile, which
    /// matters to a loop of short steps.
    pub fn run<R: Send>(self, work: impl FnOnce() -> R + Send) -> Result<R> {
        Error::require(self.count <= 1024, "the number of threads", self.count, "at most 1024")?;
        let unknown =
            || Error::Threads("this system does not say which cores there are to pin them to".into());
        let cores =
            if self.pin { keep_own(core_affinity::get_core_ids().ok_or_else(unknown)?) } else { vec![] };
        let count = if self.count == 0 { own_cores().unwrap_or(0) } else { self.count };
        let pin = move |thread: usize| {
            if let Some(index) = thread.checked_rem(cores.len()) {
                core_affinity::set_for_current(cores[index]);
            }
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(count).start_handler(pin).build();
        Ok(pool.map_err(|error| Error::Threads(error.to_string()))?.install(work))
    }
}

/// Runs `work` on one of the pool's threads, from where handing out pieces is cheap.
pub(crate) fn in_pool<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    rayon::scope(|_| work())
}
