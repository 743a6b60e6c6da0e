//! Holding samples back for validation.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::Dataset;
use super::takes::Side;
use crate::data::{DataError, Problem, Result};

impl Dataset {
    /// Splits into training and validation sets, the second with `fraction` of each class.
    ///
    /// Both keep this set's order. A class's last sample is never taken, so the second may be empty. Copies
    /// of one sample stay on one side.
    ///
    /// Pictures named `take-TAKE-FRAME` are frames of a recording, and neighbours are kept together. Whole
    /// takes are held out if that costs at most a third of a class (or `fraction`, if that is more). If not,
    /// the end of each take is, and the twentieth of it before that goes to neither side.
    pub fn split(&self, fraction: f32, seed: u64) -> Result<(Dataset, Dataset), DataError> {
        let repeats = if fraction > 0.0 { self.repeats()? } else { BTreeMap::new() };
        self.split_with(&repeats, fraction, seed)
    }

    /// [`Dataset::split`], but each of `repeats` goes where the earlier sample that it names does.
    pub(crate) fn split_with(
        &self,
        repeats: &BTreeMap<usize, usize>,
        fraction: f32,
        seed: u64,
    ) -> Result<(Dataset, Dataset)> {
        if !(0.0..1.0).contains(&fraction) {
            return Err(
                Problem::unexpected("a validation fraction of at least 0 and below 1", fraction).into()
            );
        }
        let mut settled = self.split_takes(fraction.into(), seed);
        for first in most_repeated(repeats, (self.len() as f32 * fraction) as usize) {
            settled.entry(first).or_insert(Side::Training);
        }
        let mut left = vec![0_u32; self.class_names().len().max(1)];
        for index in
            (0..self.len()).filter(|index| !settled.contains_key(index) && !repeats.contains_key(index))
        {
            left[self.class_of(index)] += 1;
        }
        let mut wanted = shares(&left, fraction);

        let mut rng = Rng::with_seed(seed);
        let mut sides: Vec<Side> = Vec::with_capacity(self.len());
        for index in 0..self.len() {
            let draw = || {
                let class = self.class_of(index);
                let held_out = rng.u32(..left[class]) < wanted[class];
                left[class] -= 1;
                wanted[class] -= u32::from(held_out);
                if held_out { Side::Validation } else { Side::Training }
            };
            let known = settled.get(&index).or_else(|| sides.get(*repeats.get(&index)?));
            sides.push(known.copied().unwrap_or_else(draw));
        }
        let on = |side| {
            let indices = (0..self.len()).filter(|&index| sides[index] == side);
            let mut rows = Vec::with_capacity(indices.clone().count());
            rows.extend(indices.map(|index| self.row(index) as u32));
            self.with_rows(rows)
        };
        Ok((on(Side::Training), on(Side::Validation)))
    }
}

/// The samples with so many copies that they alone would fill a validation set of `len`.
fn most_repeated(repeats: &BTreeMap<usize, usize>, len: usize) -> impl Iterator<Item = usize> {
    let mut copies = BTreeMap::<usize, usize>::new();
    repeats.values().for_each(|&first| *copies.entry(first).or_default() += 1);
    copies.into_iter().filter(move |&(_, copies)| copies > len).map(|(first, _)| first)
}

/// How many of each class to hold back. What rounding takes from one it gives to the next, so that small
/// classes add up.
fn shares(counts: &[u32], fraction: f32) -> Vec<u32> {
    let mut owed = 0.0;
    let share = |&count: &u32| {
        owed += f64::from(count) * f64::from(fraction);
        let share = (owed.round() as u32).min(count.saturating_sub(1));
        owed = (owed - f64::from(share)).min(0.5);
        share
    };
    counts.iter().map(share).collect()
}
