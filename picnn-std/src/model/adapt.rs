//! Making pictures like those that a model learned from.

use std::borrow::Borrow;

use picnn_core::Pictures;
use picnn_core::digits::{Found, Frame, GLYPH_SIDE, Glyph, Verdict, find, scratch_len};

use super::Model;
use super::style::{Ground, is_centred_stroke};
use crate::data::{Adaptation, Pixels, open_picture, prepare_picture, prepare_pixels, unflattened};
use crate::image::{DynamicImage, GrayImage};
use crate::{Dataset, Result, Sample, Shape};

/// Ink is looked for in a picture of at most this many pixels on a side.
const SEARCHED_SIDE: u32 = 1024;

/// The most marks that are weighed against one another.
const MARKS: usize = 16;

impl Model {
    /// A sample of a picture of any size, made like those that the model learned from.
    ///
    /// Dark on light is inverted if they were light on dark, and the reverse. If they were centred strokes, as
    /// MNIST's digits are, the picture's ink is found, thickened and centred.
    pub fn prepare(&self, picture: &DynamicImage) -> Result<(Pixels, Adaptation)> {
        let mut pixels = self.prepare_as_is(picture)?;
        let adaptation = match &mut pixels {
            Pixels::Bytes(bytes) => self.adapt_pixels(bytes, || Ok(picture))?,
            Pixels::Floats(_) => Adaptation::default(),
        };
        Ok((pixels, adaptation))
    }

    /// A sample of a picture of any size, which is only stretched to the [shape](Model::picture_shape) it needs.
    pub fn prepare_as_is(&self, picture: &DynamicImage) -> Result<Pixels> {
        self.check_takes_pictures()?;
        let mut pixels = prepare_pixels(picture, self.picture_shape())?;
        if let Pixels::Floats(floats) = &mut pixels {
            self.scale_float_pixels(floats);
        }
        Ok(pixels)
    }

    /// Its input's shape or, if that is flat, the square picture with as many values.
    pub fn picture_shape(&self) -> Shape {
        unflattened(self.input())
    }

    /// `data`, with its pictures [prepared](Model::prepare) for the model. Evaluating, predicting and quantising
    /// do this themselves for picture files, unless those are [as they are](Dataset::as_is).
    ///
    /// The pictures of an array or a table are all of one kind. They are inverted if most look so.
    pub fn adapt(&self, data: &Dataset) -> Result<Dataset> {
        if data.is_final()
            || self.ground().is_none()
            || !data.is_bytes()
            || data.shape().size() != self.input().size()
        {
            return Ok(data.clone());
        }
        let all = data.unselected();
        if !data.is_from_pictures() {
            return self.invert_all(data);
        }
        let mut adaptations = Vec::with_capacity(all.len());
        let mut pixels = vec![0; self.input().size()];
        let adapted = data.rewritten(|index, values| -> Result<()> {
            pixels.iter_mut().zip(&*values).for_each(|(pixel, &value)| *pixel = value as u8);
            // A picture that was skipped as bad is still in the store, as zeros.
            let is_blank = pixels.iter().all(|&pixel| pixel == 0);
            adaptations.push(match all.picture(index).filter(|_| !is_blank) {
                Some(path) => self.adapt_pixels(&mut pixels, || Ok(open_picture(path)?))?,
                None => Adaptation::default(),
            });
            values.iter_mut().zip(&pixels).for_each(|(value, &pixel)| *value = pixel.into());
            Ok(())
        })?;
        Ok(adapted.with_adaptations(adaptations))
    }

    fn invert_all(&self, data: &Dataset) -> Result<Dataset> {
        let mut inverted = 0;
        data.for_each(|_, sample| {
            inverted += usize::from(self.looks_inverted(sample));
            Ok(())
        })?;
        if 2 * inverted <= data.len() {
            return Ok(data.clone().as_is());
        }
        let adapted = data.rewritten(|_, values| -> Result<()> {
            values.iter_mut().for_each(|value| *value = 255.0 - *value);
            Ok(())
        })?;
        Ok(adapted
            .with_adaptations(vec![Adaptation { inverted: true, centred: false }; data.unselected().len()]))
    }

    /// Changes the `pixels` that were made of a picture, which is `opened` again if its ink must be found.
    fn adapt_pixels<P: Borrow<DynamicImage>>(
        &self,
        pixels: &mut [u8],
        opened: impl FnOnce() -> Result<P>,
    ) -> Result<Adaptation> {
        let Some(ground) = self.ground() else { return Ok(Adaptation::default()) };
        let inverted = self.looks_inverted(Sample::Bytes(pixels));
        if inverted {
            pixels.iter_mut().for_each(|pixel| *pixel = !*pixel);
        }
        let wants_strokes =
            matches!(self.labels.pictures, Pictures::StrokesOnDark | Pictures::StrokesOnLight);
        if !wants_strokes || is_centred_stroke(self.input(), pixels, ground) {
            return Ok(Adaptation { inverted, centred: false });
        }
        let glyph = main_mark(opened()?.borrow())?;
        if let Some(glyph) = &glyph {
            pixels.copy_from_slice(&draw(glyph, ground, self.input())?);
        }
        Ok(Adaptation { inverted, centred: glyph.is_some() })
    }
}

/// The largest mark of ink in a picture, as the digit reader draws it for its own network.
fn main_mark(picture: &DynamicImage) -> Result<Option<Glyph>> {
    let shrink = picture.width().max(picture.height()).div_ceil(SEARCHED_SIDE);
    let [width, height] = [picture.width(), picture.height()].map(|side| (side / shrink).max(1) as usize);
    let grey = prepare_picture(picture, Shape::new(height, width, 1))?;
    let mut scratch = vec![0; scratch_len(width, height)];
    let mut found = vec![Found::EMPTY; MARKS];
    // The model's classes may be letters or signs, so only the ink and the paper say what is a mark.
    let any_shape = |_: &Glyph, _| Ok(Verdict { digit: 0, confidence: 1.0, none: 0.0 });
    let marks = find(Frame::new(&grey, width, height, width)?, &mut scratch, &mut found, any_shape)?;
    Ok(marks.iter().max_by_key(|mark| mark.digit.bounds.area()).map(|mark| mark.glyph))
}

/// A glyph as a sample of `shape`. The other ink that it shows dimly is left out, since the model knows none.
fn draw(glyph: &Glyph, ground: Ground, shape: Shape) -> Result<Vec<u8>> {
    let side = GLYPH_SIDE as u32;
    let is_in_mark = |x: u32, y: u32| {
        let around = (y.saturating_sub(1)..side.min(y + 2))
            .flat_map(|y| (x.saturating_sub(1)..side.min(x + 2)).map(move |x| y * side + x));
        around.into_iter().any(|at| glyph[at as usize] >= 128)
    };
    let pixel = |x, y| ground.ink(if is_in_mark(x, y) { glyph[(y * side + x) as usize] } else { 0 });
    Ok(prepare_picture(&GrayImage::from_fn(side, side, |x, y| [pixel(x, y)].into()).into(), shape)?)
}
