//! The search through the sizes of a frame, for dark ink and then for light.

use super::look::{Classify, Look};
use super::page::Page;
use super::picture::Ink;
use super::scratch::Scratch;
use super::{Bounds, Found, Frame, Glyph, Verdict, flanks, ruling};
use crate::Error;

/// The height in pixels of the smallest digit.
const SMALLEST: usize = 10;
/// Once the picture is halved, a digit lower than this is left to the size before, which saw it better.
const SMALLEST_HALVED: usize = 16;

/// Finds the digits in `frame`, as many as `found` has room for, and returns them in reading order.
///
/// `classify` is given each likely glyph, and its place in the frame. `scratch` has at least
/// [`scratch_len`](super::scratch_len) bytes, whose values do not matter.
pub fn find<'f>(
    frame: Frame,
    scratch: &mut [u8],
    found: &'f mut [Found],
    mut classify: impl FnMut(&Glyph, Bounds) -> Result<Verdict, Error>,
) -> Result<&'f [Found], Error> {
    let mut scratch = Scratch::new(scratch, frame.width(), frame.height())?;
    let mut page = Page::new(found);
    if frame.width().min(frame.height()) >= SMALLEST * scratch.shrink {
        search(frame, Ink::Dark, &mut scratch, &mut page, &mut classify)?;
        if page.is_empty() {
            search(frame, Ink::Light, &mut scratch, &mut page, &mut classify)?;
        }
    }
    Ok(page.into_reading_order())
}

fn search(
    frame: Frame,
    ink: Ink,
    scratch: &mut Scratch,
    page: &mut Page,
    classify: Classify,
) -> Result<(), Error> {
    let Scratch { shrink, pictures: [picture, next], paper, blobs, canvas } = scratch;
    let mut picture = picture;
    let mut next = next;
    let mut scale = *shrink;
    let mut smallest = SMALLEST;
    picture.load(frame, scale, ink);
    loop {
        ruling::wipe(picture);
        paper.survey(picture);
        blobs.find(picture, paper);
        blobs.retain(|blobs, blob| flanks::are_alike(blobs, blob, picture, paper));
        Look { picture, paper, blobs, canvas, page, classify, ink, scale, smallest, misses: 0 }.read()?;
        if picture.height < 5 * SMALLEST_HALVED / 2 || picture.width < SMALLEST_HALVED {
            page.drop_words();
            page.drop_strays();
            return Ok(());
        }
        next.load_half(picture);
        (picture, next, scale, smallest) = (next, picture, 2 * scale, SMALLEST_HALVED);
    }
}
