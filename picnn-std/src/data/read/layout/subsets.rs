//! Telling training, validation and test data by the names of their folders and files.

use std::path::{Path, PathBuf};

use super::entries::{entries, is_picture, name, subfolders};
use crate::data::error::list;
use crate::data::names::words;
use crate::data::{Problem, Result};

/// Words that a subset's name may have besides, as in `training_set` and `trainimages`.
const FILLERS: [&str; 10] =
    ["set", "sets", "data", "dataset", "split", "images", "imgs", "image", "samples", "dir"];

#[derive(Clone, Copy, PartialEq)]
pub enum Subset {
    Training,
    Validation,
    Test,
}

impl Subset {
    pub const ALL: [Self; 3] = [Self::Training, Self::Validation, Self::Test];

    /// The subset that one word stands for.
    pub fn of_word(word: &str) -> Option<Self> {
        let mut stems = FILLERS.iter().filter_map(|filler| word.strip_suffix(filler)).chain([word]);
        stems.find_map(|stem| match stem {
            "train" | "training" | "trn" => Some(Self::Training),
            "val" | "valid" | "validate" | "validation" | "dev" => Some(Self::Validation),
            "test" | "tests" | "testing" | "tst" | "eval" | "evaluation" | "holdout" => Some(Self::Test),
            _ => None,
        })
    }

    /// The subset that a name stands for, and its other words that mean something.
    pub fn of_name(name: &str) -> Option<(Self, Vec<String>)> {
        let mut words = words(name);
        let subset = words.iter().find_map(|word| Self::of_word(word))?;
        let is_number = |word: &str| word.chars().all(char::is_numeric);
        words.retain(|word| {
            Self::of_word(word).is_none() && !FILLERS.contains(&word.as_str()) && !is_number(word)
        });
        Some((subset, words))
    }
}

/// The training, validation and test folders among `folders`, unless those are classes.
///
/// A class may be called `train` too. The signs of a subset are a test or validation folder beside it, and
/// something other than pictures inside it. One sign outweighs a few other folders, and both outweigh any number.
pub fn find_folders(folders: &[PathBuf]) -> Result<Option<[Option<PathBuf>; 3]>> {
    let named: Vec<_> =
        folders.iter().filter_map(|path| Some((path, Subset::of_name(&name(path))?))).collect();
    let find = |subset: Subset, rest: &[String]| -> Vec<PathBuf> {
        let found = named.iter().filter(|(_, own)| own.0 == subset && own.1 == rest);
        found.map(|&(path, _)| path.clone()).collect()
    };
    let has_partner = |rest: &[String]| Subset::ALL[1..].iter().any(|&subset| !find(subset, rest).is_empty());
    let training = named
        .iter()
        .filter(|(_, (subset, rest))| *subset == Subset::Training && (rest.is_empty() || has_partner(rest)));
    let Some((training, (_, rest))) = training.min_by_key(|(_, (_, rest))| rest.len()) else {
        return find_by_contents(folders);
    };

    let found = Subset::ALL.map(|subset| find(subset, rest));
    let holds_more = !entries(training)?.iter().any(|path| is_picture(path))
        || entries(training)?.iter().any(|path| path.is_dir());
    let outweighed = match (has_partner(rest), holds_more) {
        (true, true) => usize::MAX,
        (true, false) => 3,
        (false, true) => 1,
        (false, false) => 0,
    };
    if folders.len() - found.iter().map(Vec::len).sum::<usize>() > outweighed {
        return Ok(None);
    }
    // Of `test` and `test_2`, the plainer name wins. Training data must not be left out like that.
    if found[0].len() > 1 && !["train", "training"].contains(&name(&found[0][0]).to_lowercase().as_str()) {
        let question = format!(
            "there are several training folders: {}",
            list(found[0].iter().map(|path| path.display()))
        );
        return Err(Problem::ambiguous(question, "give one of them").into());
    }
    Ok(Some(found.map(|paths| {
        paths.into_iter().min_by_key(|path| (!name(path).eq_ignore_ascii_case("test"), name(path).len()))
    })))
}

/// Where no folder is named for training: the only one beside test or validation folders, if it has their classes.
fn find_by_contents(folders: &[PathBuf]) -> Result<Option<[Option<PathBuf>; 3]>> {
    let subset = |path: &Path| Subset::of_name(&name(path)).map_or(Subset::Training, |(subset, _)| subset);
    let found =
        Subset::ALL.map(|wanted| folders.iter().filter(|path| subset(path) == wanted).collect::<Vec<_>>());
    let ([training], ..=1, ..=1, 2..) = (&found[0][..], found[1].len(), found[2].len(), folders.len()) else {
        return Ok(None);
    };
    let classes = subfolders(training)?;
    for other in found[1..].iter().flatten() {
        if subfolders(other)?.iter().any(|class| classes.contains(class)) {
            return Ok(Some(found.map(|paths| paths.first().map(|&path| path.clone()))));
        }
    }
    Ok(None)
}
