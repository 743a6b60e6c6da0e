//! Labels, and how those in a file become classes or values.

use std::collections::{BTreeMap, HashMap};

use unicode_normalization::UnicodeNormalization;

use super::faults::Faults;
use super::options::Reader;
use crate::data::dataset::{Origins, Targets, check_classes};
use crate::data::error::list;
use crate::data::names::{canonical, commonest, fold_case, is_missing};
use crate::data::{Dataset, Problem, Result};

#[derive(Clone, Copy, PartialEq)]
enum Label {
    Number(f64),
    Name(u32),
    /// Missing or unreadable.
    Gap,
}

/// Labels as a file gives them, `width` to a sample. What they mean is decided once all are known.
#[derive(Default)]
pub struct Labels {
    width: usize,
    labels: Vec<Label>,
    names: HashMap<String, u32>,
    /// The file, for messages.
    pub file: String,
    /// The names of its columns, if it has a header.
    pub columns: Vec<String>,
    /// Whether one-hot rows take their classes' names from `columns`.
    pub columns_name_classes: bool,
}

impl Labels {
    pub fn new(width: usize) -> Self {
        Self { width, ..Self::default() }
    }

    pub fn width(&self) -> usize {
        self.width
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

    /// Makes `row` the last, and a gap.
    pub fn end_with_gap(&mut self, row: usize) {
        self.labels.truncate(row * self.width);
        self.labels.resize((row + 1) * self.width, Label::Gap);
    }

    /// The rows that lack a label.
    pub fn gaps(&self) -> impl Iterator<Item = usize> {
        (0..self.labels.len()).filter(|&at| self.labels[at] == Label::Gap).map(|at| at / self.width)
    }

    /// These rows, in this order, with a gap for `None`.
    pub fn select(self, rows: impl Iterator<Item = Option<usize>>) -> Self {
        let mut labels = Vec::new();
        for row in rows {
            match row {
                Some(row) => labels.extend_from_slice(&self.labels[row * self.width..][..self.width]),
                None => labels.resize(labels.len() + self.width, Label::Gap),
            }
        }
        Self { labels, ..self }
    }

    /// Whether the samples differ in their labels.
    pub fn vary(&self) -> bool {
        let mut rows = self.labels.chunks(self.width.max(1)).filter(|row| !row.contains(&Label::Gap));
        rows.next().is_some_and(|first| rows.any(|row| row != first))
    }

    /// Whether the first label is like no other, as a header would be: a name that no other sample has, or the
    /// one number above names.
    pub fn first_stands_alone(&self) -> bool {
        self.labels.split_first().is_some_and(|(first, rest)| match first {
            Label::Name(_) => !rest.contains(first),
            Label::Number(_) => !self.names.is_empty() && self.numbers().count() == 1,
            Label::Gap => false,
        })
    }

    /// Whether nine names in ten, but for the first, are used more than once.
    pub fn names_repeat(&self) -> bool {
        let lone = self.name_counts().iter().skip(1).filter(|&&count| count == 1).count();
        self.names.len() > 1 && 10 * lone < self.names.len()
    }

    /// Whether several labels to a sample are plainly one target: one-hot, or fractions in the first column.
    pub fn are_clear(&self) -> bool {
        let has_fraction = |label: &Label| matches!(label, Label::Number(number) if number.fract() != 0.0);
        let mut rows = self.labels.chunks(self.width).filter(|row| !row.contains(&Label::Gap));
        rows.clone().any(|row| has_fraction(&row[0])) || rows.all(|row| hot(row).is_some())
    }

    /// Turns names that cannot be classes into gaps: those among quantities, and marks for "missing".
    pub fn find_slips(&mut self, origins: &Origins, options: &Reader, faults: &mut Faults) {
        let are_values = self.are_values(options);
        let mostly_numbers = self.mostly_numbers();
        let named: usize = self.name_counts().iter().sum();
        let names = by_id(&self.names);
        // "NA" may be North America, "?" a sign to recognise, and "none" the lack of a fault.
        let are_words = 2 * names.iter().filter(|name| name.chars().count() > 2).count() > names.len();
        let is_gap = |name: &str| {
            is_missing(name) && (mostly_numbers || are_words && !name.eq_ignore_ascii_case("none"))
        };
        // A name among numbers is a class of its own, as in digits and letters, unless it is the only one.
        let slips: Vec<bool> =
            names.iter().map(|name| are_values || is_gap(name) || mostly_numbers && named == 1).collect();
        let expected = if are_values || mostly_numbers { "a number as the label" } else { "a label" };
        for (at, label) in self.labels.iter_mut().enumerate() {
            if let Label::Name(id) = *label
                && slips[id as usize]
            {
                let found = format!("{:?}", names[id as usize]);
                faults.add_row(Problem::unexpected(expected, found).at(origins.of(at / self.width)));
                *label = Label::Gap;
            }
        }
    }

    /// Decides between classes and values, and numbers the classes whatever the order of the rows. There is a
    /// row for each of `data`'s samples, and no gap.
    pub fn attach_to(self, mut data: Dataset, options: &Reader) -> Result<Dataset> {
        let one_hot = || self.labels.chunks(self.width).map(hot).collect::<Option<Vec<u32>>>();
        let targets = if self.width == 0 {
            Targets::None
        } else if let Some(classes) = one_hot().filter(|_| !options.regression) {
            let numbers = || (0..self.width).map(|class| class.to_string()).collect();
            let is_named = self.columns_name_classes && self.columns.len() == self.width;
            Targets::Classes { classes, names: if is_named { self.columns.clone() } else { numbers() } }
        } else if self.are_values(options) {
            let value = |(index, label): (usize, &Label)| match label {
                Label::Number(number) => Ok(*number as f32),
                _ => Err(Problem::unexpected("a number as the label", "a name")
                    .at(data.origin(index / self.width))),
            };
            let values = self.labels.iter().enumerate().map(value).collect::<Result<_>>()?;
            Targets::Values { values, width: self.width }
        } else {
            self.classes(options, &mut data.notes).map_err(|problem| problem.at(&self.file))?
        };
        data.target_names = self.columns.into();
        Ok(data.with_own_targets(targets))
    }

    fn numbers(&self) -> impl Iterator<Item = f64> {
        self.labels
            .iter()
            .filter_map(|label| if let Label::Number(number) = label { Some(*number) } else { None })
    }

    fn mostly_numbers(&self) -> bool {
        self.numbers().count() > self.name_counts().iter().sum()
    }

    fn are_values(&self, options: &Reader) -> bool {
        let has_fractions = self.numbers().any(|number| number.fract() != 0.0);
        options.regression || self.width > 1 || has_fractions && self.mostly_numbers()
    }

    /// How often each name is used.
    fn name_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.names.len()];
        for label in &self.labels {
            if let Label::Name(id) = *label {
                counts[id as usize] += 1;
            }
        }
        counts
    }

    /// The class's name for each name in use: its commonest spelling, whatever the case.
    fn spellings(&self, options: &Reader, notes: &mut Vec<String>) -> Vec<Option<&str>> {
        let names = by_id(&self.names);
        let counts = self.name_counts();
        let key = |name: &str| if options.keep_case { name.into() } else { fold_case(name) };
        let mut groups = BTreeMap::<String, Vec<(&str, usize)>>::new();
        for (&name, &count) in names.iter().zip(&counts).filter(|&(_, &count)| count > 0) {
            groups.entry(key(name)).or_default().push((name, count));
        }
        let merged = groups.values().filter(|group| group.len() > 1);
        let merged =
            list(merged.map(|group| group.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(" = ")));
        if !merged.is_empty() {
            notes.push(format!("spellings of one name are one class (see --keep-case): {merged}"));
        }
        let spelling = |name| groups.get(&key(name)).map(|group| commonest(group.iter().copied()));
        names.into_iter().map(spelling).collect()
    }

    fn classes(&self, options: &Reader, notes: &mut Vec<String>) -> Result<Targets, Problem> {
        let mut numbers: Vec<f64> = self.numbers().collect();
        numbers.sort_unstable_by(f64::total_cmp);
        numbers.dedup();
        let spellings = self.spellings(options, notes);
        let mut names: Vec<String> = numbers.iter().map(f64::to_string).collect();
        names.extend(spellings.iter().flatten().map(|&name| name.into()));
        names.sort_by(|a, b| rank(a).cmp(&rank(b)));
        names.dedup();

        let rows = self.labels.len();
        if names.len() > 20 && names.len() > rows / 2 && options.expecting.is_none() {
            return Err(Problem::ambiguous(
                format!("{rows} samples have {} different labels, too many for classes", names.len()),
                "give --regression if they are quantities, or --label-column if this is the wrong column",
            ));
        }
        check_classes(names.len())?;

        let class_of = |name: &str| names.partition_point(|other| rank(other) < rank(name)) as u32;
        let of_number: Vec<u32> = numbers.iter().map(|number| class_of(&number.to_string())).collect();
        let of_name: Vec<u32> = spellings.iter().map(|name| name.map_or(0, class_of)).collect();
        let classes = self.labels.iter().map(|label| match *label {
            Label::Number(number) => of_number[numbers.partition_point(|&other| other < number)],
            Label::Name(id) => of_name[id as usize],
            Label::Gap => unreachable!("rows with gaps have been left out"),
        });
        Ok(Targets::Classes { classes: classes.collect(), names })
    }
}

fn by_id(names: &HashMap<String, u32>) -> Vec<&str> {
    let mut by_id = vec![""; names.len()];
    names.iter().for_each(|(name, &id)| by_id[id as usize] = name);
    by_id
}

/// Where the one is, in a row of zeros and a single one.
fn hot(row: &[Label]) -> Option<u32> {
    let zeros = row.iter().filter(|&&label| label == Label::Number(0.0)).count();
    let one = row.iter().position(|&label| label == Label::Number(1.0))?;
    (zeros > 0 && zeros + 1 == row.len()).then_some(one as u32)
}

/// Sorts whole numbers by value, and other names after them as text.
fn rank(name: &str) -> (i64, &str) {
    (name.parse().unwrap_or(i64::MAX), name)
}

/// Points out classes that look like slips of the pen: a name spelled two ways, or used only once.
pub fn doubts(data: &Dataset) -> Vec<String> {
    let names = data.class_names();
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
    let counts = data.class_counts();
    if counts.contains(&1) && data.len() > 2 * names.len() {
        let lone =
            names.iter().zip(counts).filter(|&(_, count)| count == 1).map(|(name, _)| format!("{name:?}"));
        doubts.push(format!("classes with only one sample: {}", list(lone)));
    }
    doubts
}
