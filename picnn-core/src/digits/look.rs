//! One look at a frame, at one size: each blob is tried with its neighbours, alone, and cut apart.

use super::blobs::{Blobs, MAIN_SHARE};
use super::evidence::{Glance, MOST_TRUST, POSSIBLE, SURE};
use super::glyph::{Canvas, Placement};
use super::mark::Mark;
use super::page::Page;
use super::paper::Paper;
use super::picture::{Ink, Picture};
use super::sighting::{Pen, Sighting};
use super::surround::Surround;
use super::{Bounds, Glyph, Verdict};
use crate::Error;

/// The look ends once so many marks have proved to be no digit, which bounds its time.
const MOST_MISSES: usize = 100;
/// What the surround of a doubtful mark adds to its doubt, at the least.
const USUAL_DOUBT: f32 = 1.5;
/// A mark with less doubt than this is writing, even if it is no digit.
const LETTER_DOUBT: f32 = 3.5;
/// Digits that were cut apart each need this much evidence, since cutting makes many a 1.
const SURE_WHEN_CUT: f32 = SURE + 0.5;

pub type Classify<'a> = &'a mut dyn FnMut(&Glyph, Bounds) -> Result<Verdict, Error>;

pub struct Look<'l, 's, 'f> {
    pub picture: &'l Picture<'s>,
    pub paper: &'l Paper<'s>,
    pub blobs: &'l mut Blobs<'s>,
    pub canvas: &'l mut Canvas,
    pub page: &'l mut Page<'f>,
    pub classify: Classify<'l>,
    pub ink: Ink,
    /// The frame's pixels along one of the picture's.
    pub scale: usize,
    /// The least height of a digit in the picture.
    pub smallest: usize,
    pub misses: usize,
}

impl Look<'_, '_, '_> {
    /// Adds the picture's digits to the page.
    pub fn read(&mut self) -> Result<(), Error> {
        for index in 0..self.blobs.all().len() {
            let blob = self.blobs.all()[index];
            if 3 * blob.tally.bounds().size() < 2 * self.smallest || self.misses >= MOST_MISSES {
                break;
            }
            if blob.taken != 0 {
                continue;
            }
            let alone = Mark::new(self.blobs, index);
            let whole = alone.gathered(self.blobs);
            if !self.try_whole(&whole)? && (whole.bounds() == alone.bounds() || !self.try_whole(&alone)?) {
                self.try_cut(&whole)?;
            }
        }
        Ok(())
    }

    /// Whether the mark is surely one digit, or is known already.
    fn try_whole(&mut self, mark: &Mark) -> Result<bool, Error> {
        let is_known = self.page.explains(&self.in_frame(mark.bounds()));
        let is_sure = is_known
            || self.judge(mark)?.is_some_and(|(sighting, verdict)| {
                self.page.add(sighting, verdict, self.canvas.glyph());
                sighting.is_sure()
            });
        if is_sure {
            self.take(mark);
        }
        Ok(is_sure)
    }

    /// Reads a mark as digits that touch, if every part is then a digit.
    fn try_cut(&mut self, mark: &Mark) -> Result<(), Error> {
        'counts: for count in mark.digits_that_fit() {
            let Some(parts) = mark.cut(self.blobs, count) else { continue };
            for part in &parts {
                if self.judge(part)?.is_none_or(|(sighting, _)| sighting.evidence < SURE_WHEN_CUT) {
                    continue 'counts;
                }
            }
            // Judged again, since there is nowhere to keep the glyphs meanwhile.
            for part in &parts {
                if let Some((sighting, verdict)) = self.judge(part)? {
                    self.page.add(sighting, verdict, self.canvas.glyph());
                }
            }
            self.take(mark);
            break;
        }
        Ok(())
    }

    /// The digit that a mark may be. Its glyph is left on the canvas.
    ///
    /// The tests come in order of cost, and it stops once no verdict could outweigh the doubts.
    fn judge(&mut self, mark: &Mark) -> Result<Option<(Sighting, Verdict)>, Error> {
        let Some(glance) = self.glance(mark) else { return Ok(None) };
        let bounds = self.in_frame(mark.bounds());
        let contrast = glance.contrast;
        let cell = self.cell_of(mark);
        let needed = self.page.evidence_needed(&bounds);
        let bearable = MOST_TRUST - needed;

        if glance.doubt() + USUAL_DOUBT > bearable {
            return Ok(None);
        }

        self.misses += 1;
        let place = Placement::of(mark, self.blobs);
        self.canvas.frame(mark, place, self.blobs, self.picture, self.paper);
        let surround =
            Surround::of(self.canvas, place, mark.neighbours(self.blobs), contrast, self.paper.noise[cell]);
        let doubt = glance.doubt() + surround.doubt();
        if doubt > bearable {
            return Ok(None);
        }

        self.canvas.draw(contrast, place);
        let verdict = (self.classify)(self.canvas.glyph(), bounds)?;
        // Beside a sure digit, a line is half explained already.
        let as_one = glance.doubt_as_one(&surround) * if needed < SURE { 0.5 } else { 1.0 };
        let evidence = verdict.odds() - doubt - if verdict.digit == 1 { as_one } else { 0.0 };
        let stroke = mark.tally.stroke() * self.scale as f32;
        let paper = self.paper.level[cell].into();
        let sighting = Sighting { bounds, pen: Pen { contrast, stroke, paper }, evidence };
        if evidence < POSSIBLE || verdict.confidence <= verdict.none {
            if verdict.none > verdict.confidence && doubt < LETTER_DOUBT && mark.is_one_blob() {
                self.page.add_letter(sighting);
            }
            return Ok(None);
        }
        self.misses -= 1;
        Ok(Some((sighting, verdict)))
    }

    /// `None` if it has not the shape of a digit, or is better seen at another size.
    fn glance(&self, mark: &Mark) -> Option<Glance> {
        let own = mark.bounds();
        let share = mark.tally.area as f32 / self.blobs.area as f32;
        // The main thing in the picture is worth a look at every size.
        let can_wait = mark.is_bold() && share < MAIN_SHARE;
        (own.height >= self.smallest && !can_wait && mark.has_digit_shape()).then(|| Glance {
            contrast: mark.tally.contrast(),
            height: (own.height * self.scale) as f32,
            fill: own.height as f32 / self.picture.height as f32,
            share,
            on_edge: mark.on_edge(self.blobs, self.picture),
            whiteness: f32::from(self.paper.level[self.cell_of(mark)])
                / f32::from(self.paper.brightest.max(1)),
            weight: mark.tally.stroke() / own.height as f32,
            aspect: own.width as f32 / own.height as f32,
            winding: mark.tally.winding(),
            ink: self.ink,
        })
    }

    /// The cell at its middle.
    fn cell_of(&self, mark: &Mark) -> usize {
        let Bounds { x, y, width, height } = mark.bounds();
        self.paper.cell(x + width / 2, y + height / 2)
    }

    fn take(&mut self, mark: &Mark) {
        mark.blobs.iter().for_each(|&blob| self.blobs.take(blob.into()));
    }

    fn in_frame(&self, bounds: Bounds) -> Bounds {
        // Ink at the right edge runs on into the padding.
        let width = bounds.right().min(self.picture.width).saturating_sub(bounds.x);
        let [x, y, width, height] =
            [bounds.x, bounds.y, width, bounds.height].map(|value| value * self.scale);
        Bounds { x, y, width, height }
    }
}
