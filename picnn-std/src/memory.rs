//! Buffers whose size a network decides. A short file can ask for more than a small board has.

use crate::{Error, Result};

/// So many zeros, or an error where `vec!` would abort the program.
pub(crate) fn zeros(len: usize) -> Result<Vec<f32>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| Error::Memory(len.saturating_mul(size_of::<f32>())))
}
