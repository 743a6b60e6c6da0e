//! A lock on one byte of the output's folder, chosen by the output's name. It leaves no file behind.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind};
use std::path::Path;

use nix::fcntl::{FcntlArg, fcntl};
use nix::libc::{F_RDLCK, F_UNLCK, F_WRLCK, SEEK_SET, flock, off_t};

pub struct Lock {
    _folder: Option<File>,
}

impl Lock {
    /// `None` if another run has it.
    pub fn try_on(output: &Path) -> io::Result<Option<Self>> {
        let folder = match File::open(output.with_file_name(".")) {
            // A folder may take new files and yet not be read.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                return Ok(Some(Self { _folder: None }));
            }
            opened => opened?,
        };
        let mut hasher = DefaultHasher::new();
        output.file_name().hash(&mut hasher);
        let l_start = hasher.finish() as off_t & (off_t::MAX >> 1);
        let byte = |kind| flock { l_type: kind as _, l_whence: SEEK_SET as _, l_start, l_len: 1, l_pid: 0 };
        // A folder takes only shared locks. So each run takes one, and then looks for another's.
        let mut other = byte(F_WRLCK);
        let asked = fcntl(&folder, FcntlArg::F_OFD_SETLK(&byte(F_RDLCK)))
            .and_then(|_| fcntl(&folder, FcntlArg::F_OFD_GETLK(&mut other)));
        // Some network file systems have no locks, and runs must still work there.
        let is_free = asked.is_err() || i32::from(other.l_type) == F_UNLCK;
        Ok(is_free.then_some(Self { _folder: Some(folder) }))
    }
}
