//! Finding samples that are copies of one another.

use std::collections::BTreeMap;

use twox_hash::XxHash64;

use super::Dataset;
use super::store::raw;
use crate::data::Result;

impl Dataset {
    /// For each sample that is a copy of an earlier one, the first of them. Labels do not count.
    ///
    /// It finds none in a table of so few values that new rows would repeat the old ones too. To hold back all
    /// of a row's copies there would leave a gap in what the model learns.
    pub(super) fn repeats(&self) -> Result<BTreeMap<usize, usize>> {
        // Half a hash saves memory, and two samples that share one by chance only stay on one side of a split.
        let mut hashes = Vec::with_capacity(self.len());
        self.for_each(|index, sample| {
            hashes.push((XxHash64::oneshot(0, raw(sample)) as u32, index as u32));
            Ok(())
        })?;
        hashes.sort_unstable();
        let mut repeats = BTreeMap::new();
        for copies in hashes.chunk_by(|a, b| a.0 == b.0) {
            repeats.extend(copies[1..].iter().map(|&(_, index)| (index as usize, copies[0].1 as usize)));
        }
        if !repeats.is_empty()
            && self.shape.pixels() == 1
            && self.chance_of_a_repeat()? * self.len() as f64 > 1.0
        {
            repeats.clear();
        }
        Ok(repeats)
    }

    /// The chance that two rows are equal, if their columns are drawn independently.
    fn chance_of_a_repeat(&self) -> Result<f64> {
        let of_column = |mut values: Vec<f32>| {
            values.sort_unstable_by(f32::total_cmp);
            let shares = values.chunk_by(f32::eq).map(|same| same.len() as f64 / values.len() as f64);
            shares.map(|share| share * share).sum::<f64>()
        };
        Ok(self.survey()?.into_iter().map(of_column).product())
    }
}
