//! Tables and arrays that belong together by their names, as `train_data.csv` and `train_labels.csv` do.

use std::path::{Path, PathBuf};

use super::entries::{entries, name};
use super::subsets::Subset;
use crate::data::names::words;
use crate::save::folder_of;

const FOR_SAMPLES: [&str; 6] = ["data", "samples", "images", "features", "inputs", "x"];
const FOR_LABELS: [&str; 4] = ["labels", "label", "targets", "y"];

/// Text files may be anything, so they count only in pairs, or where nothing else is data.
const FOR_DATA: [&str; 3] = ["csv", "tsv", "npy"];
const FOR_TEXT: [&str; 3] = ["txt", "dat", "log"];

/// A file that may be a table or an array.
pub struct Named {
    pub path: PathBuf,
    /// Its name without the extensions.
    stem: String,
    words: Vec<String>,
    is_text: bool,
}

impl Named {
    pub fn new(path: &Path) -> Option<Self> {
        let name = name(path);
        let (stem, extension) = name.strip_suffix(".gz").unwrap_or(&name).rsplit_once('.')?;
        let is_among = |known: [&str; 3]| known.iter().any(|known| extension.eq_ignore_ascii_case(known));
        let is_text = is_among(FOR_TEXT);
        let is_about_the_data =
            is_text && words(stem).iter().any(|word| ["readme", "license", "licence"].contains(&&**word));
        let is_data = (is_text || is_among(FOR_DATA)) && !is_about_the_data && path.is_file();
        is_data.then(|| Self { path: path.into(), stem: stem.into(), words: words(stem), is_text })
    }

    pub fn subset(&self) -> Option<Subset> {
        self.words.iter().find_map(|word| Subset::of_word(word))
    }

    /// Whether it may be a table of pictures' labels. A competition's sample of answers is none.
    pub fn may_list_pictures(&self) -> bool {
        let has = |wanted: &[&str]| self.words.iter().any(|word| wanted.contains(&&**word));
        let is_array = name(&self.path).to_lowercase().contains(".npy");
        !is_array && !has(&["submission"]) && (!self.is_text || has(&FOR_LABELS) || self.subset().is_some())
    }

    /// The class that it stands for: its name, less a word for its subset.
    pub fn class(&self) -> &str {
        let is_subset = |word: &str| Subset::of_word(&word.to_lowercase()).is_some();
        let separators = ['-', '_', ' ', '.'];
        match (self.stem.split_once(separators), self.stem.rsplit_once(separators)) {
            (_, Some((class, last))) if is_subset(last) => class,
            (Some((first, class)), _) if is_subset(first) => class,
            _ => &self.stem,
        }
    }

    /// Whether the names differ in one word, which says that this has samples and the other their labels.
    fn is_labelled_by(&self, labels: &Self) -> bool {
        let different: Vec<_> = self.words.iter().zip(&labels.words).filter(|(a, b)| a != b).collect();
        self.words.len() == labels.words.len()
            && matches!(different[..], [(a, b)] if FOR_SAMPLES.contains(&&**a) && FOR_LABELS.contains(&&**b))
    }
}

/// The labels that lie beside a file of samples, if just one file is named so.
pub fn find_labels(samples: &Path) -> Option<PathBuf> {
    let own = Named::new(samples)?;
    let mut found: Vec<Named> =
        entries(folder_of(samples)).ok()?.iter().filter_map(|path| Named::new(path)).collect();
    found.retain(|other| own.is_labelled_by(other));
    if found.len() > 1 {
        found.retain(|other| other.is_text == own.is_text);
    }
    found.pop().filter(|_| found.is_empty()).map(|labels| labels.path)
}

/// The files of samples among a folder's `entries`: all tables and arrays that are not another's labels.
pub fn find_samples(entries: &[PathBuf]) -> Vec<Named> {
    let all: Vec<Named> = entries.iter().filter_map(|path| Named::new(path)).collect();
    let may_be_labels: Vec<&Named> =
        all.iter().filter(|file| file.words.iter().any(|word| FOR_LABELS.contains(&&**word))).collect();
    let labels_of = |file: &Named| {
        may_be_labels
            .iter()
            .filter(|labels| file.is_labelled_by(labels))
            .map(|labels| &labels.path)
            .collect::<Vec<_>>()
    };
    let labels: Vec<PathBuf> = all.iter().flat_map(labels_of).cloned().collect();
    let paired: Vec<bool> = all.iter().map(|file| !labels_of(file).is_empty()).collect();
    let only_text = all.iter().all(|file| file.is_text);
    let is_wanted = |(file, is_paired): &(Named, bool)| {
        let is_likely = !file.is_text || only_text && labels.is_empty();
        *is_paired || is_likely && !labels.contains(&file.path)
    };
    all.into_iter().zip(paired).filter(is_wanted).map(|(file, _)| file).collect()
}

/// Sorts files into training, validation and test data.
pub fn by_subset(files: Vec<Named>) -> [Vec<PathBuf>; 3] {
    let has = |subset| files.iter().any(|file| file.subset() == Some(subset));
    // Among files that are named after classes, `train.csv` is one more.
    let unnamed = files.iter().filter(|file| file.subset().is_none()).count();
    let is_split = has(Subset::Test) || has(Subset::Validation);
    let only_named = is_split && has(Subset::Training);
    let subset = |file: &Named| match file.subset() {
        Some(subset) if only_named || unnamed < 2 => Some(subset),
        _ => (!only_named).then_some(Subset::Training),
    };
    Subset::ALL.map(|wanted| {
        files.iter().filter(|file| subset(file) == Some(wanted)).map(|file| file.path.clone()).collect()
    })
}
