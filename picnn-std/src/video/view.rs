//! Turning a picture upright and cropping it, in one pass.

use std::borrow::Cow;

use image::{DynamicImage, GenericImageView, ImageBuffer, Pixel};

use crate::{Error, Result};

/// A clockwise turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rotation {
    /// 0°.
    #[default]
    None,
    /// 90°.
    Quarter,
    /// 180°.
    Half,
    /// 270°.
    ThreeQuarters,
}

/// A rectangle in fractions of a picture, so that it suits any resolution. The default is all of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Region([f32; 4]);

impl Region {
    /// Checks that the rectangle has an area and lies within the picture.
    pub fn new([x, y, width, height]: [f32; 4]) -> Result<Self> {
        // The slack is for fractions that were rounded.
        let fits = |start: f32, size: f32| (0.0..1.0).contains(&start) && size > 0.0 && start + size < 1.001;
        let found = format_args!("{x},{y},{width},{height}");
        let expected = "x, y, width and height as fractions of the picture, and lie within it";
        Error::require(fits(x, width) && fits(y, height), "the region", found, expected)?;
        Ok(Self([x, y, width, height]))
    }
}

impl Default for Region {
    fn default() -> Self {
        Self([0.0, 0.0, 1.0, 1.0])
    }
}

/// The part of a picture to look at: it is turned first, and the region is of the turned picture.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct View {
    /// What makes the picture upright.
    pub rotation: Rotation,
    /// What to keep of it.
    pub region: Region,
}

impl View {
    /// The region's x, y, width and height in pixels of the turned `picture`. It has at least one pixel.
    pub fn bounds(&self, picture: &DynamicImage) -> [u32; 4] {
        let (across, down) = match (self.rotation, picture.dimensions()) {
            (Rotation::None | Rotation::Half, size) => size,
            (_, (width, height)) => (height, width),
        };
        let span = |start: f32, size: f32, pixels: u32| {
            let edge = |fraction: f32| (fraction * pixels as f32).round() as u32;
            let first = edge(start).min(pixels.saturating_sub(1));
            (first, edge(start + size).max(first + 1).min(pixels) - first)
        };
        let Region([x, y, width, height]) = self.region;
        let ((x, width), (y, height)) = (span(x, width, across), span(y, height, down));
        [x, y, width, height]
    }

    /// That part of `picture`. The default view copies nothing.
    pub fn of<'p>(&self, picture: &'p DynamicImage) -> Cow<'p, DynamicImage> {
        if *self == Self::default() || picture.as_bytes().is_empty() {
            return Cow::Borrowed(picture);
        }
        let bounds = self.bounds(picture);
        Cow::Owned(match picture {
            DynamicImage::ImageLuma8(grey) => cut::<_, 1>(grey, self.rotation, bounds).into(),
            DynamicImage::ImageRgb8(colour) => cut::<_, 3>(colour, self.rotation, bounds).into(),
            other => cut::<_, 4>(&other.to_rgba8(), self.rotation, bounds).into(),
        })
    }
}

fn cut<P: Pixel<Subpixel = u8>, const BYTES: usize>(
    picture: &ImageBuffer<P, Vec<u8>>,
    rotation: Rotation,
    [x, y, width, height]: [u32; 4],
) -> ImageBuffer<P, Vec<u8>> {
    let (across, down) = (picture.width() as usize, picture.height() as usize);
    let pixels = &picture.as_chunks::<BYTES>().0[..across * down];
    let mut part = ImageBuffer::new(width, height);
    let x = x as usize;
    for (row, y) in part.as_chunks_mut::<BYTES>().0.chunks_exact_mut(width as usize).zip(y as usize..) {
        match rotation {
            Rotation::None => row.copy_from_slice(&pixels[y * across + x..][..row.len()]),
            Rotation::Half => fill(row, pixels[..(down - y) * across - x].iter().rev()),
            Rotation::Quarter => fill(row, pixels.chunks_exact(across).rev().skip(x).map(|line| &line[y])),
            Rotation::ThreeQuarters => {
                fill(row, pixels.chunks_exact(across).skip(x).map(|line| &line[across - 1 - y]));
            }
        }
    }
    part
}

fn fill<'p, T: Copy + 'p>(row: &mut [T], pixels: impl Iterator<Item = &'p T>) {
    row.iter_mut().zip(pixels).for_each(|(place, pixel)| *place = *pixel);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_view_is_a_turn_and_then_a_crop() {
        let colour = image::RgbImage::from_fn(11, 6, |x, y| [20 * x as u8, 40 * y as u8, 7].into());
        let colour = DynamicImage::from(colour);
        for picture in [colour.to_luma8().into(), colour.to_rgba8().into(), colour] {
            for (rotation, turned) in [
                (Rotation::None, picture.clone()),
                (Rotation::Quarter, picture.rotate90()),
                (Rotation::Half, picture.rotate180()),
                (Rotation::ThreeQuarters, picture.rotate270()),
            ] {
                for region in [[0.0, 0.0, 1.0, 1.0], [0.2, 0.4, 0.5, 0.6], [0.999, 0.999, 0.001, 0.001]] {
                    let view = View { rotation, region: Region::new(region).unwrap() };
                    let [x, y, width, height] = view.bounds(&picture);
                    assert!(width > 0 && height > 0);
                    assert_eq!(*view.of(&picture), turned.crop_imm(x, y, width, height), "{view:?}");
                }
            }
        }
    }

    #[test]
    fn a_region_must_lie_in_the_picture() {
        for bad in [[0.5, 0.0, 0.6, 1.0], [0.0, 0.0, 0.0, 1.0], [-0.1, 0.0, 1.0, 1.0], [f32::NAN; 4]] {
            assert!(Region::new(bad).is_err(), "{bad:?}");
        }
    }
}
