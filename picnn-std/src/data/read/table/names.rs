//! What the names in a header mean.

use std::collections::HashMap;

use crate::data::Problem;
use crate::data::error::list;
use crate::data::names::{canonical, words};

const LABELS: [&str; 5] = ["label", "class", "target", "category", "digit"];

/// Words in the names of columns that people often want predicted.
const OUTCOMES: &str = "price cost rent salary sales charges outcome result output survived churn";

/// Names of columns that tell rows apart. A network that saw one would learn the order of the file.
const INDICES: &str =
    "# id idx index row imageid unnamed:_0 file filename file_name path date datetime timestamp";

/// A name in lower case, with underscores between its words.
pub fn plain(name: &str) -> String {
    canonical(name).to_lowercase().replace([' ', '-', '='], "_")
}

pub fn is_label(name: &str) -> bool {
    let name = plain(name);
    ["", "_id", "id", "_name", "s", "es"]
        .iter()
        .filter_map(|end| name.strip_suffix(end))
        .any(|stem| LABELS.contains(&stem))
}

pub fn is_outcome(name: &str) -> bool {
    words(name).iter().any(|word| OUTCOMES.split(' ').any(|outcome| outcome == word))
}

pub fn is_index(name: &str) -> bool {
    let plain = plain(name);
    let ends_in_id = plain.ends_with("_id")
        || ["Id", "ID"]
            .iter()
            .filter_map(|id| name.strip_suffix(id))
            .any(|stem| stem.ends_with(char::is_lowercase));
    !is_label(name) && (INDICES.split(' ').any(|index| index == plain) || ends_in_id)
}

/// The stem and the number of a name in a series, such as `pixel12`.
pub fn numbered(name: &str) -> Option<(&str, u64)> {
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    Some((stem, name[stem.len()..].parse().ok()?))
}

/// Where each of `wanted` is in `header`. Case counts only where it tells two columns apart.
pub fn find(header: &[String], wanted: &[String], which: &str) -> Result<Vec<usize>, Problem> {
    let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
    header.iter().enumerate().for_each(|(column, name)| by_name.entry(plain(name)).or_default().push(column));
    let find = |name: &String| {
        // Columns that share a name are taken in turn.
        match by_name.get_mut(&plain(name)).filter(|found| !found.is_empty()) {
            Some(found) => {
                Ok(found.remove(found.iter().position(|&column| header[column] == *name).unwrap_or(0)))
            }
            None => Err(Problem::unexpected(
                format!("a column called {name:?}, which {which}"),
                if header.is_empty() { "no header (see --header)".into() } else { list(header) },
            )),
        }
    };
    wanted.iter().map(find).collect()
}
