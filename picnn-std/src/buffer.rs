//! Memory that is written as soon as it is taken, such as a model's weights.
//!
//! A new page costs far more than filling it does, so a large buffer asks for all its pages at once.

use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::{Error, Result};

/// Below this many bytes, the allocator is likely to have pages already.
const MAPPED_FROM: usize = 128 << 10;

/// A list of fixed length.
pub(crate) enum Buffer<T> {
    Heap(Vec<T>),
    Mapped(Pages),
}

impl<T: Pod> Buffer<T> {
    /// So many zeros, or an error where `vec!` would abort the program.
    pub fn zeros(len: usize) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>());
        let mapped = (bytes >= MAPPED_FROM).then(|| Pages::new(bytes)).flatten().map(Self::Mapped);
        mapped.or_else(|| bytemuck::try_zeroed_vec(len).ok().map(Self::Heap)).ok_or(Error::Memory(bytes))
    }

    pub fn copy_of(values: &[T]) -> Result<Self> {
        let mut copy = Self::zeros(values.len())?;
        copy.copy_from_slice(values);
        Ok(copy)
    }
}

/// Some bytes of an anonymous mapping.
pub(crate) struct Pages {
    mapping: memmap2::MmapMut,
    bytes: std::ops::Range<usize>,
}

impl Pages {
    #[cfg(target_os = "linux")]
    fn new(len: usize) -> Option<Self> {
        use memmap2::Advice;

        /// A huge page, where pages have 4 KB. It takes the time of some 60 of those, and holds 512.
        const HUGE: usize = 2 << 20;
        // The last huge page is at least half full.
        let huge = len.checked_add(HUGE / 2)? / HUGE * HUGE;
        let room_to_align = if huge > 0 { HUGE } else { 0 };
        let mapping = memmap2::MmapMut::map_anon(len.max(huge).checked_add(room_to_align)?).ok()?;
        let start = mapping.as_ptr().align_offset(room_to_align.max(1));
        // A kernel may know neither kind of advice. Pages then come one by one, as they are written.
        _ = mapping.advise_range(Advice::HugePage, start, huge);
        _ = mapping.advise_range(Advice::PopulateWrite, start, len);
        Some(Self { mapping, bytes: start..start + len })
    }

    /// Other systems take no such advice.
    #[cfg(not(target_os = "linux"))]
    fn new(_: usize) -> Option<Self> {
        None
    }
}

impl<T> Default for Buffer<T> {
    fn default() -> Self {
        Self::Heap(vec![])
    }
}

impl<T> From<Vec<T>> for Buffer<T> {
    fn from(values: Vec<T>) -> Self {
        Self::Heap(values)
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Self::Heap(values) => values,
            Self::Mapped(pages) => cast_slice(&pages.mapping[pages.bytes.clone()]),
        }
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Heap(values) => values,
            Self::Mapped(pages) => cast_slice_mut(&mut pages.mapping[pages.bytes.clone()]),
        }
    }
}

impl<T: Pod> AsRef<[T]> for Buffer<T> {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T: Pod> AsMut<[T]> for Buffer<T> {
    fn as_mut(&mut self) -> &mut [T] {
        self
    }
}

#[cfg(test)]
mod tests {
    use super::Buffer;

    #[test]
    fn every_size_starts_as_zeros_and_keeps_its_values() {
        for len in [0, 1, 32_767, 32_768, 262_143, 262_144, 524_289, 800_001] {
            let mut buffer = Buffer::<u32>::zeros(len).unwrap();
            assert_eq!(buffer[..], vec![0; len]);
            buffer.iter_mut().zip(0..).for_each(|(to, index)| *to = index);
            assert!(Buffer::copy_of(&buffer).unwrap().iter().copied().eq(0..len as u32));
        }
    }

    #[test]
    fn too_many_are_an_error() {
        assert!(matches!(Buffer::<f32>::zeros(usize::MAX / 2), Err(crate::Error::Memory(_))));
    }
}
