//! The three axes of a sample.

use crate::Shape;
use crate::error::each;

/// One axis of a [`Shape`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    /// Down a picture.
    Rows,
    /// Across a picture, or along a signal.
    Columns,
    /// Through a pixel's colours or feature maps, or along a flat vector.
    Channels,
}

impl Axis {
    /// Every axis, in the order in which values are stored.
    pub const ALL: [Self; 3] = [Self::Rows, Self::Columns, Self::Channels];

    /// Their names in a network file.
    pub const NAMES: &[&str] = &["rows", "columns", "channels"];
}

/// A set of axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axes(pub(crate) u8);

impl Axes {
    /// No axis.
    pub const NONE: Self = Self(0);

    /// The set of these.
    pub const fn of(axes: &[Axis]) -> Self {
        let mut bits = 0;
        each!(index in 0..axes.len() => { bits |= 1 << axes[index] as u8 });
        Self(bits)
    }

    /// With one more.
    pub const fn with(self, axis: Axis) -> Self {
        Self(self.0 | 1 << axis as u8)
    }

    /// Whether `axis` is one of them.
    pub const fn has(self, axis: Axis) -> bool {
        self.0 >> axis as u8 & 1 == 1
    }
}

impl Shape {
    /// Its rows, columns and channels.
    pub const fn sides(self) -> [usize; 3] {
        [self.rows, self.columns, self.channels]
    }

    /// Its length along `axis`.
    pub const fn side(self, axis: Axis) -> usize {
        self.sides()[axis as usize]
    }

    /// The same shape with another length along `axis`.
    pub const fn with_side(self, axis: Axis, len: usize) -> Self {
        let mut sides = self.sides();
        sides[axis as usize] = len;
        Self::new(sides[0], sides[1], sides[2])
    }

    /// How far apart two values are stored that are neighbours along `axis`.
    pub const fn stride(self, axis: Axis) -> usize {
        [self.columns * self.channels, self.channels, 1][axis as usize]
    }

    /// The same shape with a length of 1 along `axes`.
    pub(crate) const fn reduced(mut self, axes: Axes) -> Self {
        each!(index in 0..3 => {
            if axes.has(Axis::ALL[index]) {
                self = self.with_side(Axis::ALL[index], 1);
            }
        });
        self
    }

    /// `==`, for a `const fn`.
    pub(crate) const fn equals(self, other: Self) -> bool {
        self.rows == other.rows && self.columns == other.columns && self.channels == other.channels
    }
}
