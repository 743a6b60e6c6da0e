//! Telling whether a scene has changed.

use image::DynamicImage;

use crate::data::prepare_picture;
use crate::{Result, Shape};

/// Cells of 10 by 10 pixels in a camera's frame: they average its noise away, and a pen's line still shows.
const GRID: Shape = Shape::new(48, 64, 3);

/// A cell has changed when one of its channels has by more than this, of 255.
const NOTICEABLE: u8 = 10;

/// A small copy of a picture, to compare with others.
#[derive(Clone, Debug)]
pub struct Likeness(Vec<u8>);

impl Likeness {
    /// Fails if the picture has no pixels.
    pub fn of(picture: &DynamicImage) -> Result<Self> {
        Ok(Self(prepare_picture(picture, GRID)?))
    }

    /// The share of the picture, from 0 to 1, that looks different in `other`.
    pub fn change(&self, other: &Self) -> f32 {
        let cells = self.0.as_chunks::<3>().0.iter().zip(other.0.as_chunks::<3>().0);
        let changed = cells.filter(|(a, b)| a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > NOTICEABLE));
        changed.count() as f32 / GRID.pixels() as f32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noise_is_no_change_and_a_thin_line_is() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut page = |line: u32| {
            let shade = |x, _| [if x / 2 == line { 40 } else { 200 } + rng.u8(..30)].into();
            Likeness::of(&image::GrayImage::from_fn(640, 480, shade).into()).unwrap()
        };
        assert_eq!(page(100).change(&page(100)), 0.0);
        assert_eq!(page(100).change(&page(200)), 2.0 / 64.0);
    }
}
