//! The search through sizes and marks.

use super::blobs::Blobs;
use super::glyph::{Canvas, Placement};
use super::mark::Mark;
use super::page::Page;
use super::paper::Paper;
use super::picture::{Ink, Picture};
use super::scratch::Scratch;
use super::{Bounds, Digit, Found, Frame, Glyph, surround};
use crate::Error;

/// The height in pixels of the smallest digit.
const SMALLEST: usize = 11;
/// At the smaller sizes, a digit lower than this is left to the size before, which saw it better.
const SMALLEST_HALVED: usize = 18;
/// The most blobs that are looked at in a picture, which bounds the time.
const MOST_BLOBS: usize = 400;

/// What a classifier makes of a glyph that it takes for a digit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Verdict {
    /// From 0 to 9.
    pub digit: u8,
    /// Its probability.
    pub confidence: f32,
}

/// Finds the digits in `frame`, as many as `found` has room for, and returns them in reading order.
///
/// `classify` is given each likely glyph and its place, and answers `None` for one that is no digit.
/// `scratch` has at least [`scratch_len`](super::scratch_len) bytes, whose values do not matter.
pub fn find<'f>(
    frame: Frame,
    scratch: &mut [u8],
    found: &'f mut [Found],
    mut classify: impl FnMut(&Glyph, Bounds) -> Result<Option<Verdict>, Error>,
) -> Result<&'f [Found], Error> {
    search(frame, scratch, found, &mut classify)
}

type Classify<'a> = &'a mut dyn FnMut(&Glyph, Bounds) -> Result<Option<Verdict>, Error>;

fn search<'f>(
    frame: Frame,
    scratch: &mut [u8],
    found: &'f mut [Found],
    classify: Classify,
) -> Result<&'f [Found], Error> {
    let Scratch { shrink, mut pictures, mut paper, mut blobs, canvas } =
        Scratch::new(scratch, frame.width(), frame.height())?;
    let mut page = Page::new(found);
    for ink in [Ink::Dark, Ink::Light] {
        if !page.found().is_empty() || frame.width().min(frame.height()) < SMALLEST * shrink {
            break;
        }
        let [picture, next] = &mut pictures;
        let (mut picture, mut next, mut scale, mut smallest) = (picture, next, shrink, SMALLEST);
        picture.load(frame, shrink, ink);
        loop {
            paper.survey(picture);
            blobs.find(picture, &paper, MOST_BLOBS);
            let (paper, blobs, page) = (&paper, &mut blobs, &mut page);
            Look { picture, paper, blobs, canvas, page, classify, scale, smallest }.read()?;
            if picture.width.min(picture.height) < 2 * SMALLEST_HALVED {
                break;
            }
            next.load_half(picture);
            (picture, next, scale, smallest) = (next, picture, 2 * scale, SMALLEST_HALVED);
        }
        page.drop_strays();
    }
    Ok(page.into_reading_order())
}

/// A look at the frame at one size.
struct Look<'l, 's, 'f> {
    picture: &'l Picture<'s>,
    paper: &'l Paper<'s>,
    blobs: &'l mut Blobs<'s>,
    canvas: &'l mut Canvas,
    page: &'l mut Page<'f>,
    classify: Classify<'l>,
    scale: usize,
    smallest: usize,
}

impl Look<'_, '_, '_> {
    fn read(&mut self) -> Result<(), Error> {
        for index in 0..self.blobs.all().len() {
            let blob = self.blobs.all()[index];
            if blob.taken != 0 || 3 * blob.tally.bounds().size() < 2 * self.smallest {
                continue;
            }
            let alone = Mark::new(self.blobs, index);
            let whole = alone.gathered(self.blobs);
            if !self.try_mark(&whole)? && whole.blobs.len() > 1 {
                self.try_mark(&alone)?;
            }
        }
        Ok(())
    }

    fn try_mark(&mut self, mark: &Mark) -> Result<bool, Error> {
        let Bounds { x, y, width, height } = mark.bounds();
        let scale = self.scale;
        let bounds = Bounds {
            x: x * scale,
            y: y * scale,
            width: width.min(self.picture.width.saturating_sub(x)) * scale,
            height: height * scale,
        };
        if height < self.smallest
            || mark.tally.stroke() > 13.0
            || !mark.has_digit_shape()
            || self.page.explains(&bounds)
        {
            return Ok(false);
        }
        let (place, contrast) = (Placement::of(mark, self.blobs), mark.tally.contrast());
        self.canvas.frame(mark, place, self.blobs, self.picture, self.paper);
        if contrast < 25.0
            || surround::clutter(self.canvas, contrast) > 0.15
            || surround::lopsidedness(self.canvas, contrast) > 0.25
        {
            return Ok(false);
        }
        let glyph = self.canvas.draw(contrast, place);
        let Some(Verdict { digit, confidence }) = (self.classify)(glyph, bounds)? else { return Ok(false) };
        self.page.add(Digit { digit, confidence, bounds, row: 0 }, glyph, contrast);
        mark.blobs.iter().for_each(|&blob| self.blobs.take(blob.into()));
        Ok(true)
    }
}
