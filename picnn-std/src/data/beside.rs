//! Tables and arrays that belong together by their names, as `train_data.csv` and `train_labels.csv` do.

use std::path::{Path, PathBuf};

use super::error::list;
use super::folder::{entries, is_picture};
use super::{Problem, Result};
use crate::save::folder_of;

const FOR_SAMPLES: [&str; 6] = ["data", "samples", "images", "features", "inputs", "x"];
const FOR_LABELS: [&str; 4] = ["labels", "label", "targets", "y"];

/// The words of a table's or an array's name, without its extensions.
fn words(path: &Path) -> Option<Vec<String>> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    let (stem, extension) = name.strip_suffix(".gz").unwrap_or(&name).rsplit_once('.')?;
    let words = stem.split(['-', '.', '_', ' ']).map(Into::into).collect();
    (["csv", "tsv", "npy"].contains(&extension) && path.is_file()).then_some(words)
}

/// Whether the names differ in one word, which says that the first has samples and the second labels.
fn are_pair(samples: &[String], labels: &[String]) -> bool {
    let different: Vec<_> = samples.iter().zip(labels).filter(|(a, b)| a != b).collect();
    samples.len() == labels.len()
        && matches!(different[..], [(a, b)] if FOR_SAMPLES.contains(&&**a) && FOR_LABELS.contains(&&**b))
}

/// The labels that lie beside a file of samples, if just one file is named so.
pub fn find_labels(samples: &Path) -> Option<PathBuf> {
    let own = words(samples)?;
    let mut found = entries(folder_of(samples)).ok()?;
    found.retain(|path| words(path).is_some_and(|theirs| are_pair(&own, &theirs)));
    found.pop().filter(|_| found.is_empty())
}

/// The training or test samples of a folder that has tables or arrays, and no pictures or folders.
pub fn find_samples(folder: &Path, test: bool) -> Result<Option<PathBuf>> {
    let entries = entries(folder)?;
    if entries.iter().any(|path| path.is_dir() || is_picture(path)) {
        return Ok(None);
    }
    let named: Vec<_> = entries.iter().filter_map(|path| Some((path, words(path)?))).collect();
    let is_wanted = |own: &[String]| {
        let are_labels = named.iter().any(|(_, theirs)| are_pair(theirs, own));
        !are_labels && own.iter().any(|word| word == "test") == test
    };
    let mut found: Vec<_> = named.iter().filter(|(_, own)| is_wanted(own)).map(|&(path, _)| path).collect();
    if found.len() > 1 {
        let question =
            format!("there are several sets here: {}", list(found.iter().map(|path| path.display())));
        return Err(Problem::ambiguous(question, "give the file of one").at(folder.display()));
    }
    Ok(found.pop().cloned())
}
