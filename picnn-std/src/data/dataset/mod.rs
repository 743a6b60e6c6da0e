//! Samples of one shape, with their labels.

mod limits;
mod order;
mod origin;
mod outliers;
mod part;
mod repeats;
mod rewrite;
mod split;
mod store;
mod survey;
mod system;
mod takes;
mod targets;

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use picnn_core::Shape;

pub use self::limits::Limits;
pub(super) use self::origin::{Lines, Origins};
pub(super) use self::outliers::Far;
pub use self::part::Part;
pub use self::rewrite::Adaptation;
use self::store::Values;
pub(super) use self::store::{Budget, CHUNK, Disk, Sink, Store};
pub(crate) use self::survey::spread;
#[cfg(feature = "fetch")]
pub(super) use self::system::cache_folder;
pub(super) use self::system::default_budget;
pub(super) use self::targets::{MAX_CLASSES, Targets, check_classes};
use super::error::list;
use super::names::{canonical, fold_case};
use super::{DataError, Problem, Result, Target};

/// The most values in one sample.
pub const MAX_SAMPLE: usize = 1 << 24;

/// Samples of one shape, with their labels.
///
/// Clones and selections share the samples, and 8-bit data stays 8-bit. Methods that take an index
/// panic if it is not below [`len`](Self::len), as a slice's do.
#[derive(Clone)]
pub struct Dataset {
    pub(super) shape: Shape,
    pub(super) store: Store,
    /// How many samples the store holds.
    pub(super) stored: usize,
    /// Which of them this set has, in order; `None` for all.
    pub(super) rows: Option<Arc<Vec<u32>>>,
    pub(super) targets: Arc<Targets>,
    pub(super) origins: Arc<Origins>,
    pub(super) columns: Arc<[String]>,
    pub(super) target_names: Arc<[String]>,
    pub(super) notes: Vec<String>,
    /// What a model did to each stored sample; empty if they are to stay as they are, `None` until it is settled.
    adaptations: Option<Arc<[Adaptation]>>,
    pub(super) keeps_outliers: bool,
}

impl Dataset {
    /// Unlabelled 8-bit samples, end to end.
    pub fn from_bytes(shape: impl Into<Shape>, values: Vec<u8>) -> Result<Self, DataError> {
        Self::from_values(shape.into(), values.len(), Values::Bytes(values))
    }

    /// Unlabelled samples, end to end. Every value must be finite.
    pub fn from_floats(shape: impl Into<Shape>, values: Vec<f32>) -> Result<Self, DataError> {
        let shape = shape.into();
        check_finite(&values, shape.size())?;
        Self::from_values(shape, values.len(), Values::Floats(values))
    }

    fn from_values(shape: Shape, len: usize, values: Values) -> Result<Self> {
        check_shape(shape)?;
        if !len.is_multiple_of(shape.size()) {
            let expected = format!("whole samples of {} values", shape.size());
            return Err(Problem::unexpected(expected, format!("{len} values")).into());
        }
        Ok(Self::new(shape, Store::Memory(Arc::new(values)), len / shape.size(), Origins::Memory)?)
    }

    pub(super) fn new(shape: Shape, store: Store, stored: usize, origins: Origins) -> Result<Self, Problem> {
        match u32::try_from(stored) {
            Ok(0) => return Err(Problem::Empty),
            Ok(_) => {}
            Err(_) => return Err(Problem::TooLarge { limit: u32::MAX.into(), what: "samples" }),
        }
        Ok(Self {
            shape,
            store,
            stored,
            rows: None,
            targets: Arc::new(Targets::None),
            origins: Arc::new(origins),
            columns: [].into(),
            target_names: [].into(),
            notes: Vec::new(),
            adaptations: None,
            keeps_outliers: false,
        })
    }

    /// Gives each sample a class. The classes are named by their numbers, from 0 to the highest.
    pub fn with_classes(self, labels: Vec<u32>) -> Result<Self, DataError> {
        if labels.len() != self.len() {
            return Err(Problem::unexpected(format!("{} labels", self.len()), labels.len()).into());
        }
        let count = labels.iter().max().map_or(0, |&highest| highest.saturating_add(1));
        check_classes(count as usize)?;
        let names = (0..count).map(|class| class.to_string()).collect();
        Ok(self.with_own_targets(Targets::Classes { classes: labels, names }))
    }

    /// Names the classes, in order. There may be more names than classes in use.
    pub fn with_class_names(
        self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, DataError> {
        let (classes, old) = self.classes()?;
        let names: Vec<String> = names.into_iter().map(|name| canonical(name.as_ref())).collect();
        check_classes(names.len())?;
        if names.len() < old.len() || names.iter().collect::<HashSet<_>>().len() < names.len() {
            return Err(
                Problem::unexpected(format!("{} different class names", old.len()), list(names)).into()
            );
        }
        let classes = classes.to_vec();
        Ok(self.with_targets(Targets::Classes { classes, names }))
    }

    /// Gives each sample an equal share of `values`, as regression or soft targets.
    pub fn with_values(self, values: Vec<f32>) -> Result<Self, DataError> {
        if values.is_empty() || !values.len().is_multiple_of(self.len()) {
            let expected = format!("as many values for each of {} samples", self.len());
            return Err(Problem::unexpected(expected, format!("{} values", values.len())).into());
        }
        let width = values.len() / self.len();
        check_finite(&values, width)?;
        Ok(self.with_own_targets(Targets::Values { values, width }))
    }

    /// Turns each class into values: 1 in its place, 0 in the others.
    pub fn one_hot(self) -> Result<Self, DataError> {
        const MOST: usize = 1 << 28;
        let (classes, names) = self.classes()?;
        let width = names.len();
        if classes.len().saturating_mul(width) > MOST {
            return Err(Problem::TooLarge { limit: MOST as u64, what: "one-hot values" }.into());
        }
        let one_hot = |&class| (0..width as u32).map(move |place| f32::from(place == class));
        let values = classes.iter().flat_map(one_hot).collect();
        Ok(self.with_targets(Targets::Values { values, width }))
    }

    /// Renumbers the classes as a model's `names` number them. A class that is not among those is refused.
    pub fn match_classes(self, names: &[String]) -> Result<Self, DataError> {
        let (old, own) = self.classes()?;
        if own == names {
            return Ok(self);
        }
        let known: HashMap<String, u32> = names.iter().map(|name| canonical(name)).zip(0..).collect();
        let folded: HashMap<String, u32> =
            names.iter().map(|name| fold_case(&canonical(name))).zip(0..).collect();
        let find = |name: &String| known.get(name).or_else(|| folded.get(&fold_case(name))).copied();
        let new: Vec<Option<u32>> = own.iter().map(find).collect();
        let mut classes = vec![0; self.stored];
        for row in (0..self.len()).map(|i| self.row(i)) {
            let class = old[row] as usize;
            let unknown = || Problem::UnknownClass { name: own[class].clone(), known: list(names) };
            classes[row] = new[class].ok_or_else(|| unknown().at(self.origins.of(row)))?;
        }
        Ok(self.with_targets(Targets::Classes { classes, names: names.to_vec() }))
    }

    /// Views the same values in another shape of the same size.
    pub fn reshape(self, shape: impl Into<Shape>) -> Result<Self, DataError> {
        let shape = shape.into();
        if shape.size() != self.shape.size() {
            return Err(Problem::unexpected(format!("a shape of {} values", self.shape.size()), shape).into());
        }
        Ok(Self { shape, ..self })
    }

    /// How many samples it has.
    pub fn len(&self) -> usize {
        self.rows.as_ref().map_or(self.stored, |rows| rows.len())
    }

    /// Whether it has no samples, as a selection may.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The shape of each sample.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Whether the samples are 8-bit.
    pub fn is_bytes(&self) -> bool {
        self.store.is_bytes()
    }

    /// Whether the samples are on disk, and read a [part](Self::parts) at a time.
    pub fn is_streamed(&self) -> bool {
        matches!(self.store, Store::Disk(_))
    }

    /// The classes' names, in order; empty unless the labels are classes.
    pub fn class_names(&self) -> &[String] {
        self.classes().map_or(&[], |(_, names)| names)
    }

    /// How many samples each class has.
    pub fn class_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.class_names().len()];
        if !counts.is_empty() {
            (0..self.len()).for_each(|i| counts[self.class_of(i)] += 1);
        }
        counts
    }

    /// Samples that have no class count as one.
    pub(crate) fn class_of(&self, i: usize) -> usize {
        if let Some(Target::Class(class)) = self.target(i) { class as usize } else { 0 }
    }

    /// The names of a sample's values, if it is from a table with a header or with words. A column of words has
    /// a value for each word, named `column=word`. See [`Reader::expecting_columns`](crate::Reader::expecting_columns).
    pub fn column_names(&self) -> &[String] {
        &self.columns
    }

    /// The name of each regression target, if they are from a table with a header.
    pub fn target_names(&self) -> &[String] {
        match *self.targets {
            Targets::Values { width, .. } if width == self.target_names.len() => &self.target_names,
            _ => &[],
        }
    }

    /// What the reader chose or left out, as sentences to show to the user.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Adds to its [notes](Self::notes).
    pub(crate) fn noting(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.notes.extend(notes);
        self
    }

    /// The number of classes, or of values in a target; 0 if unlabelled.
    pub fn target_width(&self) -> usize {
        match *self.targets {
            Targets::Values { width, .. } => width,
            _ => self.class_names().len(),
        }
    }

    /// Sample `i`'s label, if there are labels.
    #[inline]
    pub fn target(&self, i: usize) -> Option<Target<'_>> {
        self.targets.get(self.row(i))
    }

    /// Where sample `i` is from: a picture's path, `file:line` or `file#index`.
    pub fn origin(&self, i: usize) -> String {
        self.origins.of(self.row(i))
    }

    /// Whether the samples were read from picture files.
    pub fn is_from_pictures(&self) -> bool {
        matches!(*self.origins, Origins::Pictures(_))
    }

    /// The picture file that sample `i` was read from.
    pub(crate) fn picture(&self, i: usize) -> Option<&Path> {
        if let Origins::Pictures(files) = &*self.origins { Some(&files[self.row(i)]) } else { None }
    }

    /// Where sample `i` is in the store.
    #[inline]
    pub(super) fn row(&self, i: usize) -> usize {
        self.rows.as_ref().map_or(i, |rows| rows[i] as usize)
    }

    /// Takes targets that are in this set's order.
    pub(super) fn with_own_targets(self, targets: Targets) -> Self {
        let targets = match targets {
            Targets::None => Targets::None,
            Targets::Classes { classes, names } => {
                Targets::Classes { classes: self.by_row(classes, 1), names }
            }
            Targets::Values { values, width } => {
                Targets::Values { values: self.by_row(values, width), width }
            }
        };
        self.with_targets(targets)
    }

    /// Takes targets that are in the store's order.
    fn with_targets(self, targets: Targets) -> Self {
        Self { targets: Arc::new(targets), ..self }
    }

    fn classes(&self) -> Result<(&[u32], &[String]), Problem> {
        match &*self.targets {
            Targets::Classes { classes, names } => Ok((classes, names)),
            Targets::Values { .. } => Err(Problem::unexpected("classes as labels", "regression values")),
            Targets::None => Err(Problem::unexpected("classes as labels", "no labels")),
        }
    }

    /// Moves labels from this set's order to the store's.
    fn by_row<T: Copy + Default>(&self, labels: Vec<T>, width: usize) -> Vec<T> {
        let Some(rows) = &self.rows else { return labels };
        let mut moved = vec![T::default(); self.stored * width];
        for (&row, label) in rows.iter().zip(labels.chunks(width)) {
            moved[row as usize * width..][..width].copy_from_slice(label);
        }
        moved
    }
}

impl fmt::Debug for Dataset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Dataset({} samples of {})", self.len(), self.shape)
    }
}

pub fn check_shape(shape: Shape) -> Result<(), Problem> {
    match shape.size() {
        0 => Err(Problem::unexpected("samples with at least one value", format!("the shape {shape}"))),
        1..=MAX_SAMPLE => Ok(()),
        _ => Err(Problem::TooLarge { limit: MAX_SAMPLE as u64, what: "values in a sample" }),
    }
}

fn check_finite(values: &[f32], width: usize) -> Result<()> {
    let Some(i) = values.iter().position(|value| !value.is_finite()) else { return Ok(()) };
    Err(Problem::unexpected("a finite number", values[i]).at(Origins::Memory.of(i / width.max(1))))
}
