//! Comparing the names of classes, columns and files, which people spell in more than one way.

use unicode_normalization::UnicodeNormalization;

/// One spelling for a name, since macOS stores accents apart from their letters.
pub fn canonical(name: &str) -> String {
    let name = name.trim();
    if name.is_ascii() { name.into() } else { name.nfc().collect() }
}

/// What `Cat`, `cat`, `CAT`, `cat.` and a full-width `ｃａｔ` have in common.
///
/// A letter that stands alone at the end keeps its case: `a` and `A`, or `letter_a` and `letter_A`, are two classes.
pub fn fold_case(name: &str) -> String {
    let name = name.strip_suffix('.').filter(|name| name.ends_with(char::is_alphabetic)).unwrap_or(name);
    let name: String = name.chars().map(narrow).collect();
    let letters = name.trim_end_matches(|letter: char| !letter.is_alphabetic());
    let before = letters.trim_end_matches(char::is_alphabetic);
    match letters[before.len()..].chars().count() {
        1 => before.to_lowercase() + &name[before.len()..],
        _ => name.to_lowercase(),
    }
}

/// The ASCII character for a full-width one, as East Asian keyboards type them.
fn narrow(letter: char) -> char {
    match letter {
        '\u{ff01}'..='\u{ff5e}' => char::from((u32::from(letter) - 0xfee0) as u8),
        _ => letter,
    }
}

/// The words and numbers of a name, in lower case: `trainLabels_2` has `train`, `labels` and `2`.
pub fn words(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().collect();
    let is_one_word = |a: &char, b: &char| {
        a.is_numeric() && b.is_numeric()
            || a.is_alphabetic() && b.is_alphabetic() && !(a.is_lowercase() && b.is_uppercase())
    };
    let words = letters.chunk_by(is_one_word).filter(|word| word[0].is_alphanumeric());
    words.map(|word| String::from_iter(word).to_lowercase()).collect()
}

/// Whether this is how some program writes a missing value.
pub fn is_missing(text: &str) -> bool {
    let marks = ["", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", "-"];
    marks.iter().any(|mark| text.eq_ignore_ascii_case(mark))
}

/// The spelling that is used most, and of two that tie the later in text order, which is the lower case.
pub fn commonest<'a>(spellings: impl IntoIterator<Item = (&'a str, usize)>) -> &'a str {
    spellings
        .into_iter()
        .max_by_key(|&(spelling, count)| (count, spelling))
        .map_or("", |(spelling, _)| spelling)
}
