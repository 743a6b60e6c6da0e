//! The size of a sample, or of a layer's output.

use core::fmt;

/// Rows, columns and channels. Values are stored in that order: a pixel's channels are neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The height; 1 for a signal or a flat vector.
    pub rows: usize,
    /// The width, or a signal's steps.
    pub columns: usize,
    /// Colours, sensor axes, feature maps or a flat vector's values.
    pub channels: usize,
}

impl Shape {
    /// A stack of `channels` maps.
    pub const fn new(rows: usize, columns: usize, channels: usize) -> Self {
        Self { rows, columns, channels }
    }

    /// A flat vector.
    pub const fn flat(values: usize) -> Self {
        Self::new(1, 1, values)
    }

    /// How many values it holds. Saturates, so that an absurd shape fails any limit.
    pub const fn size(self) -> usize {
        self.pixels().saturating_mul(self.channels)
    }

    /// How many cells one map has.
    pub const fn pixels(self) -> usize {
        self.rows.saturating_mul(self.columns)
    }

    /// With each channel repeated.
    pub(crate) const fn widened(self, times: usize) -> Self {
        Self { channels: self.channels.saturating_mul(times), ..self }
    }
}

impl From<[usize; 3]> for Shape {
    fn from([rows, columns, channels]: [usize; 3]) -> Self {
        Self::new(rows, columns, channels)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.pixels() {
            1 => write!(f, "{}", self.channels),
            _ => write!(f, "{}x{}x{}", self.rows, self.columns, self.channels),
        }
    }
}
