//! A sample as it comes from a sensor or a file.

/// One sample's raw values, in the order of its [`Shape`](crate::Shape).
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sample<'a> {
    /// 8-bit values, such as pixels.
    Bytes(&'a [u8]),
    /// 16-bit values, such as an accelerometer's or a microphone's.
    Shorts(&'a [i16]),
    /// Any other values.
    Floats(&'a [f32]),
}

impl Sample<'_> {
    /// How many values it holds.
    pub const fn size(self) -> usize {
        match self {
            Self::Bytes(values) => values.len(),
            Self::Shorts(values) => values.len(),
            Self::Floats(values) => values.len(),
        }
    }

    /// Calls `visit` with each of `others` and the value in its place, as a float.
    #[inline(always)]
    pub fn zip<T>(self, others: impl IntoIterator<Item = T>, mut visit: impl FnMut(T, f32)) {
        let others = others.into_iter();
        match self {
            Self::Bytes(values) => others.zip(values).for_each(|(other, &value)| visit(other, value.into())),
            Self::Shorts(values) => others.zip(values).for_each(|(other, &value)| visit(other, value.into())),
            Self::Floats(values) => others.zip(values).for_each(|(other, &value)| visit(other, value)),
        }
    }
}

macro_rules! from_values {
    ($($variant:ident($value:ty)),*) => {$(
        impl<'a> From<&'a [$value]> for Sample<'a> {
            fn from(values: &'a [$value]) -> Self {
                Self::$variant(values)
            }
        }

        impl<'a, const N: usize> From<&'a [$value; N]> for Sample<'a> {
            fn from(values: &'a [$value; N]) -> Self {
                Self::$variant(values)
            }
        }
    )*};
}
from_values!(Bytes(u8), Shorts(i16), Floats(f32));
