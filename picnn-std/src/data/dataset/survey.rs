//! A look at some of a data set's values, where all of them would take too long to sort.

use super::Dataset;
use crate::data::Result;

/// A survey takes between so many samples, and about this many values in all.
const FEWEST_SAMPLES: usize = 40;
const MOST_SAMPLES: usize = 2000;
const VALUES: usize = 1 << 18;

/// The indices of up to `most` of `len` samples, evenly spread.
pub fn spread(len: usize, most: usize) -> Vec<u32> {
    (0..len as u32).step_by(len.div_ceil(most).max(1)).collect()
}

impl Dataset {
    /// Some of each channel's values, from all over the data.
    pub(super) fn survey(&self) -> Result<Vec<Vec<f32>>> {
        let count = (VALUES / self.shape.size()).clamp(FEWEST_SAMPLES, MOST_SAMPLES);
        // Of a large picture or a long signal, some pixels will do.
        let stride = (count * self.shape.pixels()).div_ceil(VALUES);
        let mut surveyed = vec![Vec::new(); self.shape.channels];
        let mut values = vec![0.0; self.shape.size()];
        self.select(&spread(self.len(), count)).for_each(|index, sample| {
            sample.zip(&mut values, |place, value| *place = value);
            for pixel in values.chunks(self.shape.channels).skip(index % stride).step_by(stride) {
                surveyed.iter_mut().zip(pixel).for_each(|(channel, &value)| channel.push(value));
            }
            Ok(())
        })?;
        Ok(surveyed)
    }
}
