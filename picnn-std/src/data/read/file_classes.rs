//! The classes that files' names stand for, where `wave_1.csv` and `wave_2.csv` may be one class or two.

use std::collections::HashSet;

use super::options::NumberedFiles;
use crate::data::Problem;
use crate::data::error::list;

/// After one of these, a number is what names the class.
const FOR_CLASS: [&str; 6] = ["", "class", "label", "digit", "category", "number"];

const SEPARATORS: [char; 7] = ['-', '_', ' ', '.', '(', ')', '#'];

/// A name without the numbers at its ends, which may be a date and a time. One such as `class_1` keeps them.
pub fn unnumbered(name: &str) -> &str {
    let stem = name.trim_matches(|letter: char| letter.is_ascii_digit() || SEPARATORS.contains(&letter));
    if FOR_CLASS.iter().any(|word| stem.eq_ignore_ascii_case(word)) { name } else { stem }
}

/// Whether a separator parts the number at its end from the rest, as it does not in `co2`.
fn ends_in_count(name: &str) -> bool {
    name.strip_prefix(unnumbered(name)).is_some_and(|number| number.starts_with(SEPARATORS))
}

/// The class of each of the files that have these `names`.
pub fn classes<'a>(names: &[&'a str], given: Option<NumberedFiles>) -> Result<Vec<&'a str>, Problem> {
    let stems: Vec<&str> = names.iter().map(|name| unnumbered(name)).collect();
    let count = |names: &[&str]| names.iter().map(|name| name.to_lowercase()).collect::<HashSet<_>>().len();
    // A letter and a number, as in `B2`, are more likely a grade.
    let are_all_counted =
        names.iter().zip(&stems).all(|(name, stem)| name != stem && stem.chars().count() > 1);
    let are_joined = match given {
        Some(given) => given == NumberedFiles::Join,
        None if count(&stems) == count(names) => {
            are_all_counted && names.iter().all(|name| ends_in_count(name))
        }
        None if are_all_counted && count(&stems) > 1 => true,
        None => {
            let is_shared = |name: &&&str| {
                stems.iter().filter(|stem| stem.to_lowercase() == unnumbered(name).to_lowercase()).count() > 1
            };
            return Err(Problem::ambiguous(
                format!(
                    "files that differ only by a number may be of one class: {}",
                    list(names.iter().filter(is_shared))
                ),
                "give --numbered-files join if they are, or --numbered-files apart if each is a class",
            ));
        }
    };
    Ok(if are_joined { stems } else { names.into() })
}
