//! Making a sample of a picture.

use std::borrow::Cow;

use image::DynamicImage;
use picnn_core::{Sample, Shape, overlaps};

use crate::data::dataset::check_shape;
use crate::data::{DataError, Problem, Result};

/// A column of this many pixels adds up in 32 bits, which vectors do twice as fast as 64.
const MAX_ROWS: u64 = 1 << 24;

/// What differs from white by less than this share of the range is lost on it.
const NEARLY_WHITE: f64 = 0.2;

/// A picture as a sample, from 0 for black to 255 for white.
#[derive(Clone, Debug, PartialEq)]
pub enum Pixels {
    /// Of an 8-bit picture.
    Bytes(Vec<u8>),
    /// Of a picture with more than 8 bits. All of a thermal camera's scene may lie between 114 and 115.
    Floats(Vec<f32>),
}

impl Pixels {
    /// The values, for a model.
    pub fn sample(&self) -> Sample<'_> {
        match self {
            Self::Bytes(values) => Sample::Bytes(values),
            Self::Floats(values) => Sample::Floats(values),
        }
    }

    /// The values, rounded to 8 bits.
    pub fn into_bytes(self) -> Vec<u8> {
        match self {
            Self::Bytes(values) => values,
            Self::Floats(values) => values.into_iter().map(|value| value.round() as u8).collect(),
        }
    }
}

/// Makes an 8-bit sample of a picture, as reading a folder of 8-bit pictures does.
///
/// Transparent pixels go over white, or over black if all that shows is white itself. One channel is grey and
/// three are RGB. Each pixel is the mean of the area that it covers once the picture is stretched to `shape`.
pub fn prepare_picture(image: &DynamicImage, shape: Shape) -> Result<Vec<u8>, DataError> {
    prepare_pixels(image, shape).map(Pixels::into_bytes)
}

/// The same, with all the precision that the picture has.
pub fn prepare_pixels(image: &DynamicImage, shape: Shape) -> Result<Pixels> {
    check_picture_shape(shape)?;
    if image.width() == 0 || image.height() == 0 {
        return Err(Problem::unexpected("a picture", "no pixels").into());
    }
    if u64::from(image.height()) > MAX_ROWS {
        return Err(Problem::TooLarge { limit: MAX_ROWS, what: "rows in a picture" }.into());
    }
    Ok(match (image.as_flat_samples_u16(), image.as_flat_samples_f32()) {
        (Some(deep), _) => Pixels::Floats(resize(image, deep.samples, shape)),
        (_, Some(deep)) => Pixels::Floats(resize(image, deep.samples, shape)),
        _ => Pixels::Bytes(resize(image, image.as_bytes(), shape)),
    })
}

pub fn check_picture_shape(shape: Shape) -> Result<(), Problem> {
    match shape.channels {
        1 | 3 => check_shape(shape),
        _ => Err(Problem::unexpected("a shape with 1 or 3 channels for pictures", shape)),
    }
}

/// The picture that a row of this many values may be: square, grey or RGB, and 8 or more on a side.
pub fn picture_of(values: usize) -> Option<Shape> {
    let square = |channels: usize| {
        let side = (values / channels).isqrt();
        Shape::new(side, side, channels)
    };
    [1, 3].map(square).into_iter().find(|shape| shape.size() == values && shape.rows >= 8)
}

/// A network with a flat input takes the square picture of as many values.
pub fn unflattened(shape: Shape) -> Shape {
    picture_of(shape.size()).filter(|_| shape.pixels() == 1).unwrap_or(shape)
}

/// The type of a picture's values.
trait Level: Copy + Into<f64> {
    /// Holds the weighted sum of a column of them.
    type Sum: Copy + Default + Into<f64>;
    /// The type of a sample's values.
    type Output: Copy + Into<f64>;
    const WHITE: f64;

    fn nearest(value: f64) -> Self;
    fn add_to(self, sum: &mut Self::Sum, weight: u32);
    fn output(value: f64) -> Self::Output;
}

/// Sums of bytes are exact, so every machine makes the same sample.
impl Level for u8 {
    type Sum = u32;
    type Output = u8;
    const WHITE: f64 = 255.0;

    fn nearest(value: f64) -> Self {
        (value + 0.5) as u8
    }

    fn add_to(self, sum: &mut u32, weight: u32) {
        *sum += weight * u32::from(self);
    }

    fn output(value: f64) -> u8 {
        Self::nearest(value)
    }
}

macro_rules! deep_level {
    ($type:ty, $white:literal) => {
        impl Level for $type {
            type Sum = f64;
            type Output = f32;
            const WHITE: f64 = $white;

            fn nearest(value: f64) -> Self {
                value as Self
            }

            fn add_to(self, sum: &mut f64, weight: u32) {
                *sum += f64::from(weight) * f64::from(self);
            }

            fn output(value: f64) -> f32 {
                Some(value as f32).filter(|value| value.is_finite()).unwrap_or(0.0)
            }
        }
    };
}
deep_level!(u16, 65535.0);
deep_level!(f32, 1.0);

fn resize<T: Level>(image: &DynamicImage, values: &[T], shape: Shape) -> Vec<T::Output> {
    let width = image.width() as usize;
    let height = image.height() as usize;
    let depth = usize::from(image.color().channel_count());
    let colours = if image.color().has_color() { 3 } else { 1 };
    let backdrop = (depth > colours).then(|| backdrop(values, depth));
    let divisor = width as f64 * height as f64 * (T::WHITE / 255.0);

    let mut sample = Vec::with_capacity(shape.size());
    let mut sums = vec![T::Sum::default(); width * colours];
    for row in 0..shape.rows {
        sums.fill(T::Sum::default());
        for (y, weight) in overlaps(row, shape.rows, height) {
            let line = &values[y * width * depth..][..width * depth];
            let line = backdrop.map_or(Cow::Borrowed(line), |backdrop| opaque(line, depth, backdrop).into());
            sums.iter_mut().zip(&*line).for_each(|(sum, value)| value.add_to(sum, weight));
        }
        for column in 0..shape.columns {
            let mean = |colour: usize| {
                let covered = overlaps(column, shape.columns, width);
                let sum: f64 =
                    covered.map(|(x, weight)| f64::from(weight) * sums[x * colours + colour].into()).sum();
                T::output(sum / divisor)
            };
            match (colours, shape.channels) {
                (3, 3) => sample.extend([0, 1, 2].map(mean)),
                (3, _) => sample.push(T::output(luma([0, 1, 2].map(|colour| mean(colour).into())))),
                (_, channels) => sample.extend(std::iter::repeat_n(mean(0), channels)),
            }
        }
    }
    sample
}

/// The level to put behind a picture whose pixels each end in their opacity.
fn backdrop<T: Level>(values: &[T], depth: usize) -> f64 {
    let opacity = |pixel: &[T]| pixel[depth - 1].into() / T::WHITE;
    let shows_on_white = |pixel: &[T]| {
        pixel[..depth - 1]
            .iter()
            .any(|&value| (1.0 - value.into() / T::WHITE) * opacity(pixel) > NEARLY_WHITE)
    };
    let shows_on_black = |pixel: &[T]| {
        pixel[..depth - 1].iter().any(|&value| value.into() / T::WHITE * opacity(pixel) > NEARLY_WHITE)
    };
    let is_white_ink = !values.chunks(depth).any(shows_on_white) && values.chunks(depth).any(shows_on_black);
    if is_white_ink { 0.0 } else { T::WHITE }
}

/// A line's colours in front of the `backdrop`.
fn opaque<T: Level>(line: &[T], depth: usize, backdrop: f64) -> Vec<T> {
    let mut colours = Vec::with_capacity(line.len());
    for pixel in line.chunks_exact(depth) {
        let opacity = pixel[depth - 1].into() * (1.0 / T::WHITE);
        colours.extend(
            pixel[..depth - 1]
                .iter()
                .map(|&value| T::nearest(backdrop + (value.into() - backdrop) * opacity)),
        );
    }
    colours
}

/// The weights of BT.601, which give the grey of a JPEG file.
fn luma([red, green, blue]: [f64; 3]) -> f64 {
    (299.0 * red + 587.0 * green + 114.0 * blue) / 1000.0
}
