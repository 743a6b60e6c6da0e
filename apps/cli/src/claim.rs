//! Keeping other runs from a file that this one will write.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use same_file::Handle;

/// A lock on a hidden file beside the output, which is itself replaced when it is saved. The system lets go
/// of the lock however the run ends, so a file that a kill leaves behind stops nobody.
pub struct Claim {
    path: PathBuf,
    lock: Handle,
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
        let path = lock_of(output);
        loop {
            let file = File::options().append(true).create(true).open(&path);
            let lock = file
                .and_then(Handle::from_file)
                .with_context(|| format!("cannot write {}", output.display()))?;
            match lock.as_file().try_lock() {
                Err(TryLockError::WouldBlock) => return Ok(None),
                // The run that held it removed the file meanwhile.
                Ok(()) if Handle::from_path(&path).ok().as_ref() != Some(&lock) => {}
                // Some network file systems have no locks, and runs must still work there.
                _ => return Ok(Some(Self { path, lock })),
            }
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        // With anything in it, the file is somebody's own.
        if self.lock.as_file().metadata().is_ok_and(|file| file.len() == 0) {
            fs::remove_file(&self.path).ok();
        }
    }
}

/// Links are followed, so that all the names of a file have one lock.
fn lock_of(output: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let target = std::iter::successors(Some(output.to_owned()), follow).take(MOST_LINKS).last();
    let target = target.unwrap_or_default();
    let mut name = OsString::from(".");
    name.push(target.file_name().unwrap_or_default());
    name.push(".lock");
    target.with_file_name(name)
}
