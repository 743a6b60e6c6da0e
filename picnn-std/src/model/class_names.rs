//! An imported model's class names, from the `labels.txt` that comes with it.

use std::collections::BTreeSet;
use std::path::Path;

use super::Model;
use crate::{Error, Result, read};

/// What a list calls a first class that its model may not have.
const BACKGROUND: [&str; 4] = ["background", "dummy", "???", "unlabeled"];

/// ImageNet's classes. TensorFlow's models of it have one more output, the first, for the background.
const IMAGENET: usize = 1000;

impl Model {
    /// Names its outputs from a text file with a name on each line, in their order or each after its number.
    pub fn load_class_names(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let text = read::text(path, 1 << 24)?;
        let names = fit(names_in(&text), self.class_count());
        names.and_then(|names| self.set_class_names(names)).map_err(|error| error.in_file(path))
    }

    /// Takes its outputs as quantities from now on, unless they come from a softmax.
    pub fn clear_class_names(&mut self) {
        self.labels.classes.clear();
    }
}

pub(super) fn names_in(text: &str) -> Vec<&str> {
    let mut lines: Vec<&str> = text.split(['\n', '\r']).map(bare).filter(|line| !line.is_empty()).collect();
    // A model has at least two classes, so a lone line is a list.
    if let [list] = lines[..] {
        lines = list.split([',', ';', '\t']).map(bare).collect();
    }
    by_number(&lines).unwrap_or(lines)
}

/// A name without the spaces, quotes and separators that a spreadsheet or a program puts around it.
fn bare(name: &str) -> &str {
    let name = name.trim_matches(|letter: char| letter.is_whitespace() || ",;".contains(letter));
    let unquoted = |quote| name.strip_prefix(quote)?.strip_suffix(quote);
    unquoted('"').or(unquoted('\'')).map_or(name, str::trim)
}

/// The names in the order of the numbers before them, if those count the lines from 0 or 1.
fn by_number<'a>(lines: &[&'a str]) -> Option<Vec<&'a str>> {
    let split = |line: &&'a str| {
        let (number, name) = line.split_once([' ', '\t', ':', ',', ';'])?;
        Some((number.trim_end_matches(['.', ')']).parse::<usize>().ok()?, bare(name)))
    };
    let mut numbered: Vec<_> = lines.iter().map(split).collect::<Option<_>>()?;
    numbered.sort_unstable();
    let (numbers, names): (Vec<usize>, Vec<&str>) = numbered.into_iter().unzip();
    let counts = |first| numbers.iter().copied().eq(first..first + lines.len());
    // In "1 euro" and "2 euro" the number is part of the name. ImageNet repeats a name or two, though.
    let are_distinct = 10 * names.iter().collect::<BTreeSet<_>>().len() > 9 * names.len();
    ((counts(0) || counts(1)) && are_distinct).then_some(names)
}

/// As many names as there are `classes`, where a background class makes the difference.
pub(super) fn fit(mut names: Vec<&str>, classes: usize) -> Result<Vec<&str>> {
    let is_background = |name: &str| BACKGROUND.contains(&name.trim_matches('_').to_lowercase().as_str());
    let has_background = names.first().is_some_and(|first| is_background(first));
    match names.len() {
        count if count == classes => {}
        count if count == classes + 1 && has_background => names = names.split_off(1),
        IMAGENET if classes == IMAGENET + 1 && !has_background => names.insert(0, BACKGROUND[0]),
        count => {
            let problem = format!("it has {count} names, and the model has {classes} classes");
            return Err(Error::mismatch(problem, "give a line for each class, and no others"));
        }
    }
    Ok(names)
}
