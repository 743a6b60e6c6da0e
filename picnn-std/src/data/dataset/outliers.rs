//! Values that lie far beyond all the others, as a slip of the keyboard or a logger's 999999 does.
//!
//! One of them is enough to squeeze the rest of its column into a point, once that is normalised.

use super::{Dataset, Limits};
use crate::data::{DataError, Result};

/// An outlier is parted from the other values by a gap of more than this many times their range.
const GAP: f64 = 20.0;

/// Targets are judged more strictly, since their errors are squared.
const TARGET_GAP: f64 = 5.0;

/// A target such as 99 or -999 is more likely a code for "no reading" than a real one.
const CODE_GAP: f64 = 1.0;

/// With fewer values than this, a gap may be chance.
const FEWEST: usize = 20;

/// Whether loggers and surveys write this value for "no reading": nines, or the end of a number type's range.
fn is_code(value: f32) -> bool {
    const OTHERS: [f32; 7] = [99.9, 999.9, 9999.9, 255.0, 32_767.0, 32_768.0, 65_535.0];
    is_nines(value) || OTHERS.contains(&value.abs()) || value.abs() >= 1e30
}

fn is_nines(value: f32) -> bool {
    [99.0, 999.0, 9999.0, 99_999.0, 999_999.0].contains(&value.abs())
}

/// The range that most of a column's values keep to.
#[derive(Clone, Copy)]
struct Usual {
    least: f32,
    most: f32,
    /// How many times the range parts an outlier from it.
    gap: f64,
}

impl Usual {
    const ANY: Self = Self { least: f32::MIN, most: f32::MAX, gap: GAP };

    /// Starts from the middle three fifths of `values`, and grows until it meets a gap at each end.
    fn of(mut values: Vec<f32>, gap: f64) -> Self {
        if values.len() < FEWEST {
            return Self::ANY;
        }
        values.sort_unstable_by(f32::total_cmp);
        let mut low = values.len() / 5;
        let mut high = values.len() - 1 - low;
        loop {
            let usual = Self { least: values[low], most: values[high], gap };
            let step = |next: Option<&f32>| next.map_or(f64::INFINITY, |&next| usual.distance(next));
            let below = step(values[..low].last());
            let above = step(values.get(high + 1));
            if below.min(above).is_infinite() || usual.is_too_far(below.min(above)) {
                return usual;
            } else if below < above {
                low -= 1;
            } else {
                high += 1;
            }
        }
    }

    /// The same, where codes may be more than a fifth of the values.
    fn without_codes(values: Vec<f32>) -> Self {
        let readings = Self::of(values.iter().copied().filter(|&value| !is_code(value)).collect(), GAP);
        let has_far_codes = values.iter().any(|&value| is_code(value) && readings.excludes(value));
        if has_far_codes { readings } else { Self::of(values, GAP) }
    }

    fn excludes(self, value: f32) -> bool {
        (value < self.least || value > self.most) && self.is_too_far(self.distance(value))
    }

    /// A column that never varies has no range to judge by.
    fn is_too_far(self, distance: f64) -> bool {
        self.range() > 0.0 && distance > self.gap * self.range()
    }

    fn range(self) -> f64 {
        f64::from(self.most) - f64::from(self.least)
    }

    fn distance(self, value: f32) -> f64 {
        (f64::from(value) - f64::from(value.clamp(self.least, self.most))).abs()
    }

    /// An outlier stays a little beyond the rest, since being one may be what marks its class.
    fn limits(self) -> Limits {
        let margin = (self.range() / 2.0) as f32;
        Limits::new(self.least - margin, self.most + margin).unwrap_or(Limits::NONE)
    }
}

/// The values of one column or channel that are far from its usual range.
pub struct Far {
    usual: Usual,
    /// How many samples have one.
    samples: usize,
    /// The latest, with its sample.
    latest: Option<(usize, f32)>,
    all_equal: bool,
    all_codes: bool,
}

impl Far {
    fn new(usual: Usual) -> Self {
        Self { usual, samples: 0, latest: None, all_equal: true, all_codes: true }
    }

    /// The outliers of a column of targets.
    pub fn among(values: &[f32]) -> Self {
        let beyond = |gap| {
            let mut far = Self::new(Usual::of(values.to_vec(), gap));
            values.iter().enumerate().for_each(|(sample, &value)| far.look_at(sample, value));
            far
        };
        let coded = beyond(CODE_GAP);
        if coded.are_rare(values.len()) && coded.are_nines() {
            return coded;
        }
        let strict = beyond(TARGET_GAP);
        if strict.are_rare(values.len()) { strict } else { beyond(GAP).only_outliers(values.len()) }
    }

    /// What is odd about `value`, if it is an outlier.
    pub fn describe(&self, value: f32) -> Option<String> {
        let Usual { least, most, .. } = self.usual;
        self.usual
            .excludes(value)
            .then(|| format!("{value} is far from the other values ({least} to {most})"))
    }

    fn look_at(&mut self, sample: usize, value: f32) {
        if self.usual.excludes(value) {
            self.samples += usize::from(self.latest.is_none_or(|(earlier, _)| earlier != sample));
            self.all_equal &= self.latest.is_none_or(|(_, earlier)| earlier == value);
            self.all_codes &= is_code(value);
            self.latest = Some((sample, value));
        }
    }

    /// Outliers are rare among `len` samples, or are codes for "no reading". Other far values are a
    /// second mode of the data, as when a machine is now idle and now at work.
    fn only_outliers(self, len: usize) -> Self {
        let are_codes = self.all_codes || (self.all_equal && self.samples <= len / 5);
        if self.are_rare(len) || are_codes { self } else { Self::new(Usual::ANY) }
    }

    /// A byte is never so far off that a few would do harm, and a row of pixels may have some.
    fn only_frequent_codes(self, len: usize) -> Self {
        match (self.all_codes, self.are_rare(len)) {
            (true, false) => self,
            (true, true) => Self::new(self.usual),
            (false, _) => Self::new(Usual::ANY),
        }
    }

    fn are_nines(&self) -> bool {
        self.all_equal && self.latest.is_some_and(|(_, value)| is_nines(value))
    }

    fn are_rare(&self, len: usize) -> bool {
        self.samples <= (len / 100).max(2)
    }
}

impl Dataset {
    /// The same samples, with each value that lies far beyond all the others of its column or channel brought
    /// to the edge of those. [`notes`](Self::notes) then names them. Training and quantising do this themselves.
    pub fn clip_outliers(&self) -> Result<Dataset, DataError> {
        Ok(self.limited(&[])?.0)
    }

    /// The data without its outliers, and each channel's limits. A channel that a model has `earlier` limits for
    /// stays limited, with room for the usual values of this data too.
    pub(crate) fn limited(&self, earlier: &[Limits]) -> Result<(Dataset, Vec<Limits>)> {
        if self.keeps_outliers {
            return Ok((self.clone(), vec![]));
        }
        if !self.may_have_outliers() {
            return Ok((self.clamped(earlier)?, earlier.into()));
        }
        let channels = self.find_outliers()?;
        let limits = Vec::from_fn(channels.len(), |channel| {
            let Far { usual, samples, .. } = channels[channel];
            let own = if self.is_bytes() { usual.limits().map(f32::ceil) } else { usual.limits() };
            match earlier.get(channel).filter(|&&earlier| earlier != Limits::NONE) {
                Some(&earlier) if self.len() * self.shape.pixels() < FEWEST => earlier,
                Some(&earlier) => earlier.widened(own),
                None if samples > 0 => own,
                None => Limits::NONE,
            }
        });
        Ok((self.clamped(&limits)?.noting(self.describe_outliers(&channels)), limits))
    }

    /// Pixels have none, and bytes are taken for pixels unless they are a table's named columns.
    pub(crate) fn may_have_outliers(&self) -> bool {
        let is_table = self.shape.pixels() == 1 && !self.columns.is_empty();
        !self.is_from_pictures() && (!self.is_bytes() || is_table)
    }

    fn find_outliers(&self) -> Result<Vec<Far>> {
        let mut channels: Vec<Far> =
            self.survey()?.into_iter().map(|values| Far::new(Usual::without_codes(values))).collect();
        self.for_each(|index, sample| {
            let count = channels.len();
            sample.zip((0..count).cycle(), |channel, value| channels[channel].look_at(index, value));
            Ok(())
        })?;
        let only = if self.is_bytes() { Far::only_frequent_codes } else { Far::only_outliers };
        Ok(channels.into_iter().map(|far| only(far, self.len())).collect())
    }

    /// A sentence on the outliers, if there are any.
    fn describe_outliers(&self, channels: &[Far]) -> Option<String> {
        let channel = channels.iter().position(|far| far.samples > 0)?;
        let (index, value) = channels[channel].latest?;
        let place = match self.columns.get(channel).filter(|_| self.shape.pixels() == 1) {
            Some(name) => format!("{}, {name}", self.origin(index)),
            None => self.origin(index),
        };
        let clipped = match channels.iter().map(|far| far.samples).sum::<usize>() - 1 {
            0 => "it is".into(),
            more => format!("it and {more} more like it are"),
        };
        Some(format!(
            "{place}: {}, so {clipped} clipped (see --keep-outliers)",
            channels[channel].describe(value)?
        ))
    }
}
