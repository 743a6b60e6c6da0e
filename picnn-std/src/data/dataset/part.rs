//! Reading a data set's samples, a part at a time.

use std::hash::Hasher;
use std::ops::Range;
use std::sync::Arc;

use picnn_core::{Sample, Shape};
use twox_hash::XxHash64;

use super::Dataset;
use super::store::{Store, Values, raw};
use super::targets::Targets;
use crate::data::{DataError, Result, Target};

/// Consecutive samples of a [`Dataset`], in memory.
pub struct Part {
    len: usize,
    size: usize,
    values: Arc<Values>,
    targets: Arc<Targets>,
    /// Each sample's place in the store; `None` if this is the whole store, in order.
    rows: Option<Arc<Vec<u32>>>,
    /// Whether `values` is this part's own copy, in order, rather than the store.
    is_copy: bool,
}

impl Part {
    /// How many samples it has.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no samples, which is true of none that [`Dataset::parts`] gives.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Its sample `i`. Panics unless `i` is below [`len`](Self::len).
    #[inline]
    pub fn sample(&self, i: usize) -> Sample<'_> {
        let start = self.size * if self.is_copy { i } else { self.row(i) };
        self.values.get(start..start + self.size)
    }

    /// The label of its sample `i`, if there are labels.
    #[inline]
    pub fn target(&self, i: usize) -> Option<Target<'_>> {
        self.targets.get(self.row(i))
    }

    #[inline]
    fn row(&self, i: usize) -> usize {
        self.rows.as_ref().map_or(i, |rows| rows[i] as usize)
    }
}

impl Dataset {
    /// The samples in order: one part that copies nothing or, if they are streamed, parts that each fit
    /// the memory budget. The length of each but the last is a multiple of `multiple`, such as a batch size.
    pub fn parts(&self, multiple: usize) -> impl Iterator<Item = Result<Part, DataError>> + use<> {
        let (data, len, multiple) = (self.clone(), self.len(), multiple.max(1));
        let step = match &self.store {
            Store::Disk(disk) => {
                let most = self.window().min(self.stored.next_multiple_of(multiple)) / disk.budget.ranks;
                (most / multiple).max(1) * multiple
            }
            Store::Memory(_) => len.max(1),
        };
        (0..len).step_by(step).map(move |start| data.part(start..start + step.min(len - start)))
    }

    /// Hands `take` each sample with its index.
    pub(crate) fn for_each(&self, mut take: impl FnMut(usize, Sample) -> Result<()>) -> Result<()> {
        let mut first = 0;
        for part in self.parts(1) {
            let part = part?;
            (0..part.len()).try_for_each(|index| take(first + index, part.sample(index)))?;
            first += part.len();
        }
        Ok(())
    }

    fn part(&self, range: Range<usize>) -> Result<Part> {
        let (len, size) = (range.len(), self.shape.size());
        let (values, rows) = match &self.store {
            Store::Memory(values) => (values.clone(), self.rows.clone()),
            Store::Disk(disk) => {
                let rows: Vec<u32> = range.map(|i| self.row(i) as u32).collect();
                (Arc::new(disk.read(&rows, size)?), Some(Arc::new(rows)))
            }
        };
        Ok(Part { len, size, values, targets: self.targets.clone(), rows, is_copy: self.is_streamed() })
    }

    /// A hash of the shape, samples, labels and class names. Streaming does not change it.
    pub fn fingerprint(&self) -> Result<u64, DataError> {
        let mut hasher = XxHash64::with_seed(0);
        let Shape { rows, columns, channels } = self.shape;
        for number in [rows, columns, channels, self.len(), self.target_width(), self.is_bytes().into()] {
            hasher.write_u64(number as u64);
        }
        for name in self.class_names() {
            hasher.write_u64(name.len() as u64);
            hasher.write(name.as_bytes());
        }
        for part in self.parts(1) {
            let part = part?;
            for i in 0..part.len() {
                hasher.write(raw(part.sample(i)));
                match part.target(i) {
                    Some(Target::Class(class)) => hasher.write_u32(class),
                    Some(Target::Values(values)) => hasher.write(bytemuck::cast_slice(values)),
                    None => {}
                }
            }
        }
        Ok(hasher.finish())
    }
}
