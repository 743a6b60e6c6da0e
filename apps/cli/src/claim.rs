//! Keeping other runs from a file that this one will write.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

#[cfg_attr(target_os = "linux", path = "claim/folder.rs")]
#[cfg_attr(not(target_os = "linux"), path = "claim/file.rs")]
mod lock;

/// The output itself cannot be locked, since it is replaced when it is saved. The system lets go of the lock
/// however the run ends.
pub struct Claim {
    _lock: lock::Lock,
}

impl Claim {
    /// Refuses an output that another run has claimed.
    pub fn on(output: &Path) -> Result<Self> {
        Self::try_on(output)?.with_context(|| {
            format!("another run is writing {}: wait for it to end, or give another name", output.display())
        })
    }

    /// `None` if another run has claimed it.
    pub fn try_on(output: &Path) -> Result<Option<Self>> {
        let lock = lock::Lock::try_on(&target_of(output));
        Ok(lock.with_context(|| format!("cannot write {}", output.display()))?.map(|_lock| Self { _lock }))
    }
}

/// Links are followed, so that all the names of a file have one lock.
fn target_of(output: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    std::iter::successors(Some(output.to_owned()), follow).take(MOST_LINKS).last().unwrap_or_default()
}
