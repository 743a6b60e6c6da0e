//! Writing a file so that a power cut leaves the old one or the new one, never a part.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// Replaces the file at `path` in one step, and waits until that is on the disk.
pub fn write_atomically(path: impl AsRef<Path>, bytes: &[u8]) -> Result<()> {
    write(path.as_ref(), true, |file| file.write_all(bytes))
}

/// As [`write_atomically`], but fails if there is a file at `path` already.
pub fn write_new(path: impl AsRef<Path>, bytes: &[u8]) -> Result<()> {
    write(path.as_ref(), false, |file| file.write_all(bytes))
}

/// As [`write_new`], with the bytes of the file at `from`.
pub fn copy_new(from: impl AsRef<Path>, to: impl AsRef<Path>) -> Result<()> {
    let mut original = File::open(&from).map_err(Error::io("read", from.as_ref()))?;
    write(to.as_ref(), false, |file| io::copy(&mut original, file).map(drop))
}

/// Finds out now whether [`write_atomically`] will be allowed to write to `path`.
pub fn check_writable(path: impl AsRef<Path>) -> Result<()> {
    begin(path.as_ref()).map(drop).map_err(Error::io("write", path.as_ref()))
}

/// Makes a file of what `fill` writes, which need not be in memory all at once.
pub(crate) fn write(
    path: &Path,
    replace: bool,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let finish = |(mut draft, target): (NamedTempFile, PathBuf)| {
        let mut file = BufWriter::new(draft.as_file_mut());
        fill(&mut file)?;
        file.into_inner()?;
        draft.as_file().sync_all()?;
        if replace {
            draft.persist(&target)?
        } else {
            draft.persist_noclobber(&target)?
        };
        // The new name is only safe once its folder is on the disk too.
        if cfg!(unix) { File::open(folder_of(&target))?.sync_all() } else { Ok(()) }
    };
    begin(path).and_then(finish).map_err(Error::io("write", path))
}

/// An empty file beside the target, and the target with any links followed.
fn begin(path: &Path) -> io::Result<(NamedTempFile, PathBuf)> {
    let (target, old) = match fs::canonicalize(path) {
        Ok(target) => (target, Some(fs::metadata(path)?)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => match fs::read_link(path) {
            Ok(absent) => return begin(&folder_of(path).join(absent)),
            Err(_) => (path.to_owned(), None),
        },
        Err(error) => return Err(error),
    };
    let names_a_file = path
        .file_name()
        .is_some_and(|name| path.as_os_str().as_encoded_bytes().ends_with(name.as_encoded_bytes()));
    if !names_a_file || old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::other("it is not an ordinary file; give a file's name"));
    }
    if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only; give another name"));
    }
    // Made like any new file, so that it gets the user's usual permissions.
    let draft = tempfile::Builder::new()
        .prefix(".picnn-")
        .make_in(folder_of(&target), |path| File::create_new(path))?;
    if let Some(old) = old {
        // Some file systems, such as an SD card's FAT, have no permissions to keep.
        draft.as_file().set_permissions(old.permissions()).ok();
    }
    Ok((draft, target))
}

/// The folder that a file is in, which for a bare name is the current one.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
