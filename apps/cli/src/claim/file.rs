//! A lock on a hidden file beside the output. One that a kill leaves behind stops nobody.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;

pub struct Lock {
    path: PathBuf,
    file: Handle,
}

impl Lock {
    /// `None` if another run has it.
    pub fn try_on(output: &Path) -> io::Result<Option<Self>> {
        let mut name = OsString::from(".");
        name.push(output.file_name().unwrap_or_default());
        name.push(".lock");
        let path = output.with_file_name(name);
        loop {
            let file = Handle::from_file(File::options().append(true).create(true).open(&path)?)?;
            match file.as_file().try_lock() {
                Err(TryLockError::WouldBlock) => return Ok(None),
                // The run that held it removed the file meanwhile.
                Ok(()) if Handle::from_path(&path).ok().as_ref() != Some(&file) => {}
                // Some network file systems have no locks, and runs must still work there.
                _ => return Ok(Some(Self { path, file })),
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // With anything in it, the file is somebody's own.
        if self.file.as_file().metadata().is_ok_and(|file| file.len() == 0) {
            fs::remove_file(&self.path).ok();
        }
    }
}
