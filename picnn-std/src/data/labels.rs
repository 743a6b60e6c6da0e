//! Labels, and how those in a file become classes or values.

use std::collections::HashMap;

use picnn_core::Target;
use unicode_normalization::UnicodeNormalization;

use super::error::list;
use super::origin::Origins;
use super::reader::Reader;
use super::{Problem, Result};

pub const MAX_CLASSES: usize = 1 << 16;

/// The targets of all the samples in a store.
pub enum Targets {
    None,
    Classes { classes: Vec<u32>, names: Vec<String> },
    Values { values: Vec<f32>, width: usize },
}

impl Targets {
    #[inline]
    pub fn get(&self, row: usize) -> Option<Target<'_>> {
        match self {
            Self::None => None,
            Self::Classes { classes, .. } => Some(Target::Class(classes[row])),
            Self::Values { values, width } => Some(Target::Values(&values[row * width..][..*width])),
        }
    }
}

/// Points out classes that look like slips of the pen: a name spelled two ways, or used only once.
pub fn doubts(targets: &Targets) -> Vec<String> {
    let Targets::Classes { classes, names } = targets else { return Vec::new() };
    let mut doubts = Vec::new();
    let mut spellings = HashMap::new();
    for name in names {
        // Single letters and numbers differ by case and by sign.
        let letters: String = name.to_lowercase().nfkc().filter(|letter| letter.is_alphanumeric()).collect();
        if letters.chars().filter(|letter| letter.is_alphabetic()).count() > 1
            && let Some(other) = spellings.insert(letters, name)
        {
            doubts.push(format!("{other:?} and {name:?} are taken as different classes"));
        }
    }
    let mut counts = vec![0; names.len()];
    classes.iter().for_each(|&class| counts[class as usize] += 1);
    if counts.contains(&1) && classes.len() > 2 * names.len() {
        let lone =
            names.iter().zip(counts).filter(|&(_, count)| count == 1).map(|(name, _)| format!("{name:?}"));
        doubts.push(format!("classes with only one sample: {}", list(lone)));
    }
    doubts
}

/// One spelling for a name, since macOS stores accents apart from their letters.
pub fn canonical(name: &str) -> String {
    name.trim().nfc().collect()
}

#[derive(Clone, Copy)]
enum Label {
    Number(f64),
    Name(u32),
}

/// Labels as a file gives them, `width` to a sample. What they mean is decided once all are known.
pub struct Labels {
    width: usize,
    labels: Vec<Label>,
    names: HashMap<String, u32>,
}

impl Labels {
    pub fn new(width: usize) -> Self {
        Self { width, labels: Vec::new(), names: HashMap::new() }
    }

    /// How many samples have their labels.
    pub fn rows(&self) -> usize {
        self.labels.len() / self.width.max(1)
    }

    pub fn push_number(&mut self, number: f64) {
        // Adding zero turns -0 into 0.
        self.labels.push(Label::Number(number + 0.0));
    }

    pub fn push_name(&mut self, name: &str) -> Result<(), Problem> {
        let next = self.names.len() as u32;
        self.labels.push(Label::Name(*self.names.entry(canonical(name)).or_insert(next)));
        check_classes(self.names.len())
    }

    /// Whether the first label is a name that no other sample has, as a header would be.
    pub fn first_is_lone_name(&self) -> bool {
        let is_first = |label: &Label| matches!(label, Label::Name(0));
        self.labels.split_first().is_some_and(|(first, rest)| is_first(first) && !rest.iter().any(is_first))
    }

    /// Whether several labels to a sample are plainly one target: one-hot, or fractions in the first column.
    pub fn are_clear(&self) -> bool {
        let has_fraction = |label: &Label| matches!(label, Label::Number(number) if number.fract() != 0.0);
        self.labels.iter().step_by(self.width).any(has_fraction) || self.one_hot().is_some()
    }

    /// Decides between classes and values, and numbers the classes whatever the order of the rows.
    pub fn finish(self, options: &Reader, origins: &Origins) -> Result<Targets> {
        if self.width == 0 {
            return Ok(Targets::None);
        }
        let mut names = vec![""; self.names.len()];
        self.names.iter().for_each(|(name, &id)| names[id as usize] = name);
        let fractions = self.numbers().any(|number| number.fract() != 0.0);
        let mostly_numbers = self.numbers().count() > self.labels.len() / 2;
        let are_values = options.regression || self.width > 1 || (fractions && mostly_numbers);

        // A name among numbers is a class of its own, as in digits and letters, unless it looks like a slip.
        let named = self.labels.len() - self.numbers().count();
        let is_slip = |name| are_values || mostly_numbers && (named == 1 || is_missing(name));
        for (i, label) in self.labels.iter().enumerate() {
            if let &Label::Name(id) = label
                && is_slip(names[id as usize])
            {
                let found = format!("{:?}", names[id as usize]);
                return Err(
                    Problem::unexpected("a number as the label", found).at(origins.of(i / self.width))
                );
            }
        }

        if !options.regression
            && let Some(classes) = self.one_hot()
        {
            Ok(Targets::Classes { classes, names: (0..self.width).map(|class| class.to_string()).collect() })
        } else if are_values {
            Ok(Targets::Values { values: self.numbers().map(|v| v as f32).collect(), width: self.width })
        } else {
            self.classes(&names, options).map_err(|problem| problem.at(origins.file()))
        }
    }

    fn numbers(&self) -> impl Iterator<Item = f64> {
        self.labels.iter().filter_map(|label| match label {
            Label::Number(number) => Some(*number),
            Label::Name(_) => None,
        })
    }

    /// Each row's class, if every row is zeros and a single one.
    fn one_hot(&self) -> Option<Vec<u32>> {
        let class = |row: &[Label]| {
            let zeros = row.iter().filter(|label| matches!(label, Label::Number(0.0))).count();
            let one = row.iter().position(|label| matches!(label, Label::Number(1.0)))?;
            (zeros > 0 && zeros + 1 == row.len()).then_some(one as u32)
        };
        self.labels.chunks(self.width).map(class).collect()
    }

    fn classes(&self, given: &[&str], options: &Reader) -> Result<Targets, Problem> {
        let mut numbers: Vec<f64> = self.numbers().collect();
        numbers.sort_unstable_by(f64::total_cmp);
        numbers.dedup();
        let (count, rows) = (numbers.len() + given.len(), self.labels.len());
        if count > 20 && count > rows / 2 && options.expecting.is_none() {
            return Err(Problem::ambiguous(
                format!("{rows} samples have {count} different labels, too many for classes"),
                "give --regression if they are quantities, or --label-column if this is the wrong column",
            ));
        }
        check_classes(count)?;

        let spelled: Vec<String> =
            numbers.iter().map(f64::to_string).chain(given.iter().map(|&name| name.into())).collect();
        let mut names = spelled.clone();
        names.sort_by(|a, b| rank(a).cmp(&rank(b)));
        names.dedup();
        let class_of: Vec<u32> = spelled
            .iter()
            .map(|name| names.partition_point(|other| rank(other) < rank(name)) as u32)
            .collect();
        let classes = self.labels.iter().map(|label| match *label {
            Label::Number(number) => class_of[numbers.partition_point(|&other| other < number)],
            Label::Name(id) => class_of[numbers.len() + id as usize],
        });
        Ok(Targets::Classes { classes: classes.collect(), names })
    }
}

/// Sorts whole numbers by value, and other names after them as text.
fn rank(name: &str) -> (i64, &str) {
    (name.parse().unwrap_or(i64::MAX), name)
}

/// Whether this is how some program writes a missing value.
fn is_missing(name: &str) -> bool {
    ["na", "n/a", "#n/a", "null", "none", "?", "-"].iter().any(|mark| name.eq_ignore_ascii_case(mark))
}

pub fn check_classes(count: usize) -> Result<(), Problem> {
    match count {
        ..=MAX_CLASSES => Ok(()),
        _ => Err(Problem::TooLarge { limit: MAX_CLASSES as u64, what: "classes" }),
    }
}
