//! Where samples are kept: in memory while they fit the budget, otherwise in a file.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use picnn_core::Sample;

use super::system;
use crate::data::Result;
use crate::data::error::At;

/// The bytes in one read or write.
pub const CHUNK: usize = 64 << 10;

/// The most that a rank keeps in memory whole, when it needs only a share.
const SMALL: usize = 1 << 20;

/// The memory that samples may take.
#[derive(Clone, Copy)]
pub struct Budget {
    pub bytes: usize,
    /// How many ranks share the samples out.
    pub ranks: usize,
}

impl Budget {
    /// The most bytes that are kept in memory. More are streamed.
    pub fn resident(self) -> usize {
        if self.ranks > 1 { self.bytes.min(SMALL) } else { self.bytes }
    }
}

/// The values of some samples, end to end.
pub enum Values {
    Bytes(Vec<u8>),
    Floats(Vec<f32>),
}

impl Values {
    fn zeros(len: usize, is_bytes: bool) -> Self {
        if is_bytes { Self::Bytes(vec![0; len]) } else { Self::Floats(vec![0.0; len]) }
    }

    #[inline]
    pub fn get(&self, range: Range<usize>) -> Sample<'_> {
        match self {
            Self::Bytes(values) => Sample::Bytes(&values[range]),
            Self::Floats(values) => Sample::Floats(&values[range]),
        }
    }

    fn all(&self) -> Sample<'_> {
        match self {
            Self::Bytes(values) => Sample::Bytes(values),
            Self::Floats(values) => Sample::Floats(values),
        }
    }

    fn raw_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Bytes(values) => values,
            Self::Floats(values) => bytemuck::cast_slice_mut(values),
        }
    }
}

/// A sample's bytes as they lie in memory.
pub fn raw(sample: Sample<'_>) -> &[u8] {
    match sample {
        Sample::Bytes(values) => values,
        Sample::Shorts(values) => bytemuck::cast_slice(values),
        Sample::Floats(values) => bytemuck::cast_slice(values),
    }
}

/// All the samples of a data set.
#[derive(Clone)]
pub enum Store {
    Memory(Arc<Values>),
    Disk(Arc<Disk>),
}

impl Store {
    pub fn is_bytes(&self) -> bool {
        match self {
            Self::Memory(values) => matches!(**values, Values::Bytes(_)),
            Self::Disk(disk) => disk.is_bytes,
        }
    }

    /// The budget under which a copy of it is kept as it is.
    pub fn budget(&self) -> Budget {
        match self {
            Self::Memory(_) => Budget { bytes: usize::MAX, ranks: 1 },
            Self::Disk(disk) => disk.budget,
        }
    }
}

/// A file that holds samples end to end, from `start`, as they would lie in memory.
pub struct Disk {
    pub file: Mutex<File>,
    pub name: String,
    pub start: u64,
    pub is_bytes: bool,
    pub budget: Budget,
}

impl Disk {
    /// Reads the samples numbered `rows`, of `size` values each, in one forward sweep of the file.
    pub fn read(&self, rows: &[u32], size: usize) -> Result<Values> {
        let stride = if self.is_bytes { size } else { 4 * size };
        let reach = (CHUNK / stride).max(1);
        let mut wanted: Vec<(u32, u32)> = rows.iter().copied().zip(0..).collect();
        wanted.sort_unstable();

        let mut values = Values::zeros(rows.len() * size, self.is_bytes);
        let mut buffer = vec![0; reach * stride];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let mut rest = &wanted[..];
        while let Some(&(first, _)) = rest.first() {
            // Reading across a gap costs less than another request.
            let run;
            (run, rest) = rest.split_at(rest.partition_point(|&(row, _)| ((row - first) as usize) < reach));
            let span = (run[run.len() - 1].0 - first) as usize + 1;
            file.seek(SeekFrom::Start(self.start + u64::from(first) * stride as u64)).at(&self.name)?;
            file.read_exact(&mut buffer[..span * stride]).at(&self.name)?;
            for &(row, slot) in run {
                let sample = &buffer[(row - first) as usize * stride..][..stride];
                values.raw_mut()[slot as usize * stride..][..stride].copy_from_slice(sample);
            }
        }
        Ok(values)
    }
}

/// Collects values into a [`Store`], moving to a nameless file when they outgrow the budget.
pub struct Sink {
    budget: Budget,
    /// What has not been written to `spill`.
    held: Values,
    spill: Option<BufWriter<File>>,
}

impl Sink {
    /// It keeps bytes until it is given a float.
    pub fn new(budget: Budget) -> Self {
        Self { budget, held: Values::Bytes(Vec::new()), spill: None }
    }

    pub fn push(&mut self, values: Sample) -> Result<()> {
        self.append(values).at(spill_name())
    }

    /// Like [`push`](Self::push), but floats that are all 8-bit values count as bytes.
    pub fn push_narrowed(&mut self, values: &[f32]) -> Result<()> {
        if matches!(self.held, Values::Bytes(_)) {
            // Adding 2^23 leaves a small whole number in the low bits. Unlike `as u8`, this vectorises.
            let bytes: Vec<u8> = values.iter().map(|value| (value + 8_388_608.0).to_bits() as u8).collect();
            if bytes.iter().zip(values).fold(true, |same, (&byte, &value)| same & (f32::from(byte) == value))
            {
                return self.push(Sample::Bytes(&bytes));
            }
        }
        self.push(Sample::Floats(values))
    }

    pub fn finish(self) -> Result<Store> {
        let Some(mut spill) = self.spill else { return Ok(Store::Memory(Arc::new(self.held))) };
        spill.write_all(raw(self.held.all())).at(spill_name())?;
        let file = Mutex::new(spill.into_inner().map_err(|error| error.into_error()).at(spill_name())?);
        let is_bytes = matches!(self.held, Values::Bytes(_));
        Ok(Store::Disk(Arc::new(Disk {
            file,
            name: spill_name().to_string(),
            start: 0,
            is_bytes,
            budget: self.budget,
        })))
    }

    fn append(&mut self, values: Sample) -> io::Result<()> {
        match (&mut self.held, values) {
            (Values::Bytes(held), Sample::Bytes(new)) => held.extend_from_slice(new),
            (Values::Floats(held), Sample::Floats(new)) => held.extend_from_slice(new),
            (Values::Floats(held), new) => new.zip(std::iter::repeat(()), |(), value| held.push(value)),
            (Values::Bytes(_), _) => return self.widen().and_then(|()| self.append(values)),
        }
        let held = raw(self.held.all());
        if self.spill.is_none() && held.len() > self.budget.resident() {
            fs::create_dir_all(system::cache_folder())?;
            self.spill =
                Some(BufWriter::with_capacity(CHUNK, tempfile::tempfile_in(system::cache_folder())?));
        }
        if let Some(spill) = &mut self.spill {
            spill.write_all(held)?;
            self.held = Values::zeros(0, matches!(self.held, Values::Bytes(_)));
        }
        Ok(())
    }

    /// Turns the bytes collected so far into floats.
    fn widen(&mut self) -> io::Result<()> {
        let held = std::mem::replace(&mut self.held, Values::Floats(Vec::new()));
        if let Some(spill) = self.spill.take() {
            let mut file = spill.into_inner()?;
            file.rewind()?;
            let mut buffer = vec![0; CHUNK];
            while let len @ 1.. = file.read(&mut buffer)? {
                self.append(Sample::Bytes(&buffer[..len]))?;
            }
        }
        raw(held.all()).chunks(CHUNK).try_for_each(|chunk| self.append(Sample::Bytes(chunk)))
    }
}

fn spill_name() -> impl std::fmt::Display {
    std::fmt::from_fn(|f| write!(f, "the data's temporary copy in {}", system::cache_folder().display()))
}
