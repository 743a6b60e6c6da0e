//! Choosing and ordering samples: selections, sorting and an epoch's shuffle.

use std::sync::Arc;

use fastrand::Rng;
use twox_hash::XxHash64;

use super::Dataset;
use super::store::{Store, raw};
use crate::data::{DataError, Target};

/// The most bytes of samples that are shuffled together. Being the same in memory and on disk, it makes
/// the order independent of any budget that is at least twice as large.
const WINDOW: usize = 64 << 20;

const SMALL_BUDGET: usize = 16 << 20;

/// A block of neighbouring samples needs no more bytes than this to be read at an SD card's full speed.
const BLOCK: usize = 256 << 10;

/// The fewest places in the file that a window draws from.
const STRIPES: usize = 64;

impl Dataset {
    /// The samples at `indices`, in that order.
    pub fn select(&self, indices: &[u32]) -> Dataset {
        self.with_rows(indices.iter().map(|&i| self.row(i as usize) as u32).collect())
    }

    /// Whether it is small enough to be shuffled whole: in memory, and at most 64 MiB.
    pub fn is_shuffled_whole(&self) -> bool {
        self.len() <= self.window()
    }

    /// The samples in an order that follows from their contents alone, if it [is shuffled
    /// whole](Self::is_shuffled_whole). A larger set keeps its order, in which it is quick to read.
    pub fn sorted(&self) -> Result<Dataset, DataError> {
        if !self.is_shuffled_whole() {
            return Ok(self.clone());
        }
        let mut keys = Vec::with_capacity(self.len());
        for part in self.parts(1) {
            let part = part?;
            for i in 0..part.len() {
                // A one-hot target sorts as its class does.
                let (class, values) = match part.target(i) {
                    Some(Target::Class(class)) => (class.into(), &[][..]),
                    Some(Target::Values(values)) => (picnn_core::class_of(values) as u64, values),
                    None => (0, &[][..]),
                };
                let hashes = [raw(part.sample(i)), bytemuck::cast_slice(values)]
                    .map(|bytes| XxHash64::oneshot(class, bytes));
                keys.push((hashes, self.row(keys.len()) as u32));
            }
        }
        keys.sort_unstable();
        Ok(self.with_rows(keys.into_iter().map(|(_, row)| row).collect()))
    }

    /// The samples in a random order, for one epoch.
    ///
    /// Large sets are mixed a window at a time. Each window takes one random block of neighbours from
    /// every stripe of the file, so reads are long and a file sorted by class is still evenly mixed.
    pub fn shuffled(&self, seed: u64) -> Dataset {
        let mut rng = Rng::with_seed(seed);
        let own_rows = || (0..self.len()).map(|i| self.row(i) as u32).collect::<Vec<u32>>();
        let windows = self.len().div_ceil(self.window());
        if windows <= 1 {
            let mut rows = own_rows();
            shuffle(&mut rows, &mut rng);
            return self.with_rows(rows);
        }
        // A copy of a large set's rows would take much of a small budget.
        let rows = self.rows.clone().filter(|rows| rows.is_sorted()).unwrap_or_else(|| {
            let mut rows = own_rows();
            rows.sort_unstable();
            Arc::new(rows)
        });
        let block = (self.window() / STRIPES).min(BLOCK / self.sample_bytes()).max(1);
        let mut blocks: Vec<u32> = (0..rows.len() as u32).step_by(block).collect();
        blocks.chunks_mut(windows).for_each(|stripe| shuffle(stripe, &mut rng));
        let mut order = Vec::with_capacity(rows.len());
        for window in 0..windows {
            let start = order.len();
            for &first in blocks.iter().skip(window).step_by(windows) {
                order.extend(rows[first as usize..].iter().take(block));
            }
            shuffle(&mut order[start..], &mut rng);
        }
        self.with_rows(order)
    }

    /// How many samples are shuffled together.
    pub(super) fn window(&self) -> usize {
        let bytes = match &self.store {
            Store::Memory(_) => WINDOW,
            // One machine would have these in memory.
            Store::Disk(disk) if self.stored.saturating_mul(self.sample_bytes()) <= disk.budget.bytes => {
                WINDOW
            }
            // The rest is for labels, indices and what the allocator keeps, which fill most of a small budget.
            Store::Disk(disk) if disk.budget.bytes < SMALL_BUDGET => disk.budget.bytes / 8,
            Store::Disk(disk) => WINDOW.min(disk.budget.bytes / 2),
        };
        (bytes / self.sample_bytes()).max(1)
    }

    fn sample_bytes(&self) -> usize {
        self.shape.size() * if self.is_bytes() { 1 } else { 4 }
    }

    pub(super) fn with_rows(&self, rows: Vec<u32>) -> Dataset {
        Dataset { rows: Some(Arc::new(rows)), ..self.clone() }
    }
}

/// Unlike `Rng::shuffle`, which draws a `usize`, this gives one order on 32-bit and 64-bit machines.
pub fn shuffle<T>(items: &mut [T], rng: &mut Rng) {
    for i in 1..items.len() {
        items.swap(i, rng.u32(..=i as u32) as usize);
    }
}
