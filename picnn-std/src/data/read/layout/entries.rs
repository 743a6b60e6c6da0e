//! What is in a folder.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::data::error::At;
use crate::data::names::{canonical, fold_case};
use crate::data::read::input::{Format, Input};
use crate::data::{Problem, Result};

/// The last part of a path.
pub fn name(path: &Path) -> String {
    canonical(&path.file_name().unwrap_or_default().to_string_lossy())
}

/// Whether a system or an archiver made this for its own use.
fn is_hidden(path: &Path) -> bool {
    let name = name(path).to_lowercase();
    name.starts_with('.') || ["__macosx", "@eadir", "thumbs.db", "desktop.ini"].contains(&name.as_str())
}

/// What is in a folder and not hidden, by name.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = paths.at(folder.display())?;
    paths.retain(|path| !is_hidden(path));
    paths.sort();
    Ok(paths)
}

/// The names of the folders in a folder, whatever their case.
pub fn subfolders(folder: &Path) -> Result<BTreeSet<String>> {
    Ok(entries(folder)?.iter().filter(|path| path.is_dir()).map(|path| fold_case(&name(path))).collect())
}

/// Whether a file is meant as a picture, so that failing to read it is an error.
pub fn is_picture(path: &Path) -> bool {
    has_picture_extension(path) || Input::open(path).is_ok_and(|input| input.format == Format::Picture)
}

pub fn has_picture_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    image::ImageFormat::from_extension(&extension).is_some()
        || ["heic", "heif", "jxl", "dng"].iter().any(|known| extension == *known)
}

/// The files at any depth. A link that leads nowhere counts as one, so that reading it names it.
fn files(folder: &Path) -> impl Iterator<Item = Result<PathBuf>> {
    let entries = WalkDir::new(folder).follow_links(true).into_iter();
    entries.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.path())).filter_map(move |entry| {
        match entry {
            Ok(entry) => entry.file_type().is_file().then(|| Ok(entry.into_path())),
            Err(error) => match error.path().filter(|path| path.is_symlink() && !path.exists()) {
                Some(link) => Some(Ok(link.into())),
                None => Some(Err(Problem::format(error).at(folder.display()))),
            },
        }
    })
}

/// Whether there is a picture at any depth in a folder.
pub fn has_pictures(folder: &Path) -> bool {
    files(folder).flatten().any(|path| is_picture(&path))
}

/// The pictures at any depth in a folder, and the other files, each in an order that every system shares.
pub fn walk(folder: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    let mut files = files(folder).collect::<Result<Vec<_>>>()?;
    files.sort_by_cached_key(|path| {
        path.iter().map(|part| canonical(&part.to_string_lossy())).collect::<Vec<_>>()
    });
    Ok(files.into_iter().partition(|path| is_picture(path)))
}
