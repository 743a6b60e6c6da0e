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
