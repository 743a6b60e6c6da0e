//! Values with a shape, in fixed storage or borrowed.

use core::ops::{Index, IndexMut};

use crate::{Error, Sample, Shape};

/// A stack of maps that owns room for `CAPACITY` values: how firmware holds a sample or a result, with no heap.
/// A sample's values may be `u8` or `i16`. See [`Runner::predict_into`](crate::Runner::predict_into). Large ones
/// belong in a `static`.
///
/// ```
/// use picnn_core::{Shape, Tensor};
///
/// let mut tensor = Tensor::<12>::new();
/// tensor.reset(Shape::new(2, 3, 2))?;
/// tensor[[1, 2, 0]] = 5.0;
/// assert_eq!(tensor.view().map(0).last(), Some(5.0));
/// assert!(tensor.reset(Shape::flat(13)).is_err());
/// # Ok::<(), picnn_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Tensor<const CAPACITY: usize, T = f32> {
    shape: Shape,
    values: heapless::Vec<T, CAPACITY>,
}

impl<const CAPACITY: usize, T> Tensor<CAPACITY, T> {
    /// An empty tensor.
    pub const fn new() -> Self {
        Self { shape: Shape::flat(0), values: heapless::Vec::new() }
    }

    /// Its shape.
    pub const fn shape(&self) -> Shape {
        self.shape
    }

    /// Its values, in the order rows, columns, channels.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// The same, to fill.
    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.values
    }
}

impl<const CAPACITY: usize, T: Copy + Default> Tensor<CAPACITY, T> {
    /// A tensor of zeros.
    pub fn zeros(shape: Shape) -> Result<Self, Error> {
        let mut tensor = Self::new();
        tensor.reset(shape).map(|()| tensor)
    }

    /// Gives it a new shape, filled with zeros.
    pub fn reset(&mut self, shape: Shape) -> Result<(), Error> {
        let too_small = Error::Length { buffer: "the tensor", expected: shape.size(), found: CAPACITY };
        self.values.resize(shape.size(), T::default()).map_err(|_| too_small)?;
        self.values.fill(T::default());
        self.shape = shape;
        Ok(())
    }
}

impl<const CAPACITY: usize> Tensor<CAPACITY> {
    /// Borrows it without its capacity.
    pub fn view(&self) -> View<'_> {
        View { shape: self.shape, values: &self.values }
    }

    /// Takes the shape and the values of `view`.
    pub fn copy_from(&mut self, view: View) -> Result<(), Error> {
        self.reset(view.shape).map(|()| self.values.copy_from_slice(view.values))
    }
}

impl<const CAPACITY: usize, T> Default for Tensor<CAPACITY, T> {
    fn default() -> Self {
        Self::new()
    }
}

/// Borrowed values with a shape. Index it with `[row, column, channel]`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View<'a> {
    shape: Shape,
    values: &'a [f32],
}

impl<'a> View<'a> {
    /// Sees `values` as `shape`, which must have as many.
    pub fn new(shape: Shape, values: &'a [f32]) -> Result<Self, Error> {
        Error::check_length("the view", shape.size(), values.len()).map(|()| Self { shape, values })
    }

    /// Its shape.
    pub const fn shape(self) -> Shape {
        self.shape
    }

    /// Its values, in the order rows, columns, channels.
    pub const fn values(self) -> &'a [f32] {
        self.values
    }

    /// One channel's values, row by row.
    pub fn map(self, channel: usize) -> impl Iterator<Item = f32> + 'a {
        self.values.chunks(self.shape.channels.max(1)).filter_map(move |pixel| pixel.get(channel).copied())
    }
}

fn position(shape: Shape, [row, column, channel]: [usize; 3]) -> usize {
    assert!(row < shape.rows && column < shape.columns && channel < shape.channels, "index outside {shape}");
    (row * shape.columns + column) * shape.channels + channel
}

impl Index<[usize; 3]> for View<'_> {
    type Output = f32;

    fn index(&self, index: [usize; 3]) -> &f32 {
        &self.values[position(self.shape, index)]
    }
}

impl<const CAPACITY: usize, T> Index<[usize; 3]> for Tensor<CAPACITY, T> {
    type Output = T;

    fn index(&self, index: [usize; 3]) -> &T {
        &self.values[position(self.shape, index)]
    }
}

impl<const CAPACITY: usize, T> IndexMut<[usize; 3]> for Tensor<CAPACITY, T> {
    fn index_mut(&mut self, index: [usize; 3]) -> &mut T {
        &mut self.values[position(self.shape, index)]
    }
}

impl<'a> From<View<'a>> for Sample<'a> {
    fn from(view: View<'a>) -> Self {
        Self::Floats(view.values)
    }
}

impl<'a, const CAPACITY: usize, T> From<&'a Tensor<CAPACITY, T>> for Sample<'a>
where
    &'a [T]: Into<Self>,
{
    fn from(tensor: &'a Tensor<CAPACITY, T>) -> Self {
        tensor.values().into()
    }
}
