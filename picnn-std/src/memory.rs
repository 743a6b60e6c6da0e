//! Buffers whose size a network decides. A short file can ask for more than a small board has.

use crate::{Error, Result};

/// So many zeros, or an error where `vec!` would abort the program.
pub(crate) fn zeros(len: usize) -> Result<Vec<f32>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| Error::Memory(len.saturating_mul(size_of::<f32>())))
}

/// A copy, or an error where `to_vec` would abort the program.
pub(crate) fn copy_of<T: Copy>(values: &[T]) -> Result<Vec<T>> {
    let mut copy = with_capacity(values.len())?;
    copy.extend_from_slice(values);
    Ok(copy)
}

/// An empty vector with room for `len` values.
pub(crate) fn with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    values.try_reserve_exact(len).map_err(|_| Error::Memory(len.saturating_mul(size_of::<T>())))?;
    Ok(values)
}

/// The first `len` of `values`, or an error where `collect` would abort the program.
pub(crate) fn collect<T>(len: usize, values: impl IntoIterator<Item = T>) -> Result<Vec<T>> {
    let mut all = with_capacity(len)?;
    all.extend(values.into_iter().take(len));
    Ok(all)
}

/// Checks that so many bytes are free, before a call that takes them and cannot fail, such as a parser's.
pub(crate) fn check_room(bytes: usize) -> Result<()> {
    // The optimiser may remove an allocation that nothing uses.
    with_capacity::<u8>(bytes).map(std::hint::black_box).map(drop)
}

/// The bytes that `write` gives, which it is asked for twice: first to count them.
#[cfg(feature = "xml")]
pub(crate) fn written(write: impl Fn(&mut dyn std::io::Write) -> std::io::Result<()>) -> Result<Vec<u8>> {
    use std::io;

    struct Counter(usize);
    impl io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 = self.0.saturating_add(bytes.len());
            Ok(bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let failed = |error: io::Error| Error::Text(error.to_string());
    let mut counter = Counter(0);
    write(&mut counter).map_err(failed)?;
    let mut bytes = with_capacity(counter.0)?;
    write(&mut bytes).map_err(failed)?;
    Ok(bytes)
}
