//! A sample as it comes from a sensor or a file.

/// One sample's raw values, in the order of its [`Shape`](crate::Shape).
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sample<'a> {
    /// 8-bit values, such as pixels.
    Bytes(&'a [u8]),
    /// Any other values.
    Floats(&'a [f32]),
}

impl Sample<'_> {
    /// How many values it holds.
    pub const fn size(self) -> usize {
        match self {
            Self::Bytes(values) => values.len(),
            Self::Floats(values) => values.len(),
        }
    }
}

impl<'a> From<&'a [u8]> for Sample<'a> {
    fn from(values: &'a [u8]) -> Self {
        Self::Bytes(values)
    }
}

impl<'a> From<&'a [f32]> for Sample<'a> {
    fn from(values: &'a [f32]) -> Self {
        Self::Floats(values)
    }
}
