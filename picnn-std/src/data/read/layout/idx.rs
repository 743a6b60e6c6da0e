//! The names of IDX files.

use std::path::{Path, PathBuf};

use super::entries::entries;
use crate::data::error::list;
use crate::data::{Problem, Result};
use crate::save::folder_of;

/// An IDX file, by what its name says: `emnist-digits-test-images-idx3-ubyte.gz`, `t10k-labels.idx1-ubyte`.
struct Named {
    path: PathBuf,
    /// What it shares with the other file of its pair.
    pair: String,
    is_labels: bool,
    is_test: bool,
}

impl Named {
    fn new(path: PathBuf) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        let words: Vec<&str> =
            name.strip_suffix(".gz").unwrap_or(&name).split(['-', '.', '_', ' ']).collect();
        let is_format = |word: &str| word.starts_with("idx") || word == "ubyte";
        let role = words.iter().position(|&word| word == "images" || word == "labels")?;
        let is_idx = words.last().copied().is_some_and(is_format) && path.is_file();
        let pair: Vec<&str> =
            words.iter().copied().filter(|&word| word != words[role] && !is_format(word)).collect();
        let is_test = pair.iter().any(|&word| word == "t10k" || word == "test");
        is_idx.then(|| Self { path, pair: pair.join("-"), is_labels: words[role] == "labels", is_test })
    }
}

/// Sorted by name, so that an unpacked file comes before its gzipped copy.
fn files_in(folder: &Path) -> Result<Vec<Named>> {
    Ok(entries(folder)?.into_iter().filter_map(Named::new).collect())
}

/// The folder's training or test images, if it has them.
pub fn find_images(folder: &Path, test: bool) -> Result<Option<PathBuf>> {
    let mut found = files_in(folder)?;
    found.retain(|file| !file.is_labels && file.is_test == test);
    found.dedup_by(|a, b| a.pair == b.pair);
    if found.len() > 1 {
        let question = format!("there are several sets here: {}", list(found.iter().map(|file| &file.pair)));
        return Err(Problem::ambiguous(question, "give the images file of one").at(folder.display()));
    }
    Ok(found.pop().map(|file| file.path))
}

/// The labels that lie beside a file of images.
pub fn find_labels(images: &Path) -> Option<PathBuf> {
    let pair = Named::new(images.into())?.pair;
    files_in(folder_of(images))
        .ok()?
        .into_iter()
        .find(|file| file.is_labels && file.pair == pair)
        .map(|file| file.path)
}
