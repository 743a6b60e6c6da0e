//! The finder with its memory and the shipped model.

use picnn_core::digits::{Found, GLYPH_SIDE, Glyph, Verdict, find, scratch_len};
use picnn_core::{Job, Runner};

use super::{Digit, Frame};
use crate::data::prepare_picture;
use crate::image::DynamicImage;
use crate::memory::zeros;
use crate::{Error, Model, Plan, Result, Shape};

const MODEL: &[u8] = include_bytes!("../../camera/digits.picnn");
/// The most digits that are read in a frame.
const MOST_DIGITS: usize = 256;
/// A picture with more pixels is shrunk while it is made grey.
const MOST_PIXELS: usize = 1 << 24;

/// Finds and reads the digits in frames, on the calling thread.
pub struct DigitReader {
    model: Model,
    plan: Plan,
    packed: picnn_core::Packed<Vec<f32>>,
    work: Vec<f32>,
    scratch: Vec<u8>,
    found: Vec<Found>,
    digits: Vec<Digit>,
}

impl DigitReader {
    /// A reader with the built-in model.
    pub fn new() -> Result<Self> {
        Self::with_model(&Model::from_bytes(MODEL)?)
    }

    /// A reader with a model of your own. It takes 28x28 grey glyphs, and ends in a softmax whose first ten
    /// classes are the digits; any others mean "no digit".
    pub fn with_model(model: &Model) -> Result<Self> {
        if model.input() != Shape::new(GLYPH_SIDE, GLYPH_SIDE, 1) || model.outputs() < 10 {
            let problem = format!("the model takes {} and has {} outputs", model.input(), model.outputs());
            return Err(Error::mismatch(problem, "a digit model takes 28x28x1 and has at least 10"));
        }
        let model = model.folded()?;
        let plan = model.network().plan(Job::infer())?;
        let packed = plan.pack(model.theta(), zeros(plan.packed_len())?)?;
        let work = zeros(plan.work_len())?;
        let (found, digits) = (vec![Found::EMPTY; MOST_DIGITS], Vec::with_capacity(MOST_DIGITS));
        Ok(Self { model, plan, packed, work, scratch: vec![], found, digits })
    }

    /// The digits in `frame`, in reading order. It allocates only for a frame larger than any before.
    pub fn read(&mut self, frame: Frame) -> Result<&[Digit]> {
        self.digits.clear();
        self.scratch.resize(self.scratch.len().max(scratch_len(frame.width(), frame.height())), 0);
        let mut runner = Runner::sharing(&self.plan, self.model.theta(), &self.packed, &mut self.work)?
            .scaling(self.model.scaling());
        let classify = |glyph: &Glyph, _| runner.predict(&glyph[..]).map(Verdict::from_scores);
        let found = find(frame, &mut self.scratch, &mut self.found, classify)?;
        self.digits.extend(found.iter().map(|found| found.digit));
        Ok(&self.digits)
    }

    /// [`read`](Self::read) for a picture in any format. Transparent pixels go over white.
    pub fn read_picture(&mut self, picture: &DynamicImage) -> Result<&[Digit]> {
        let (width, height) = (picture.width() as usize, picture.height() as usize);
        let shrink = (width * height).div_ceil(MOST_PIXELS).max(1);
        let (width, height) = ((width / shrink).max(1), (height / shrink).max(1));
        let pixels = prepare_picture(picture, Shape::new(height, width, 1))?;
        self.read(Frame::new(&pixels, width, height, width)?)?;
        for Digit { bounds, .. } in &mut self.digits {
            for value in [&mut bounds.x, &mut bounds.y, &mut bounds.width, &mut bounds.height] {
                *value *= shrink;
            }
        }
        Ok(&self.digits)
    }

    /// What the network saw for digit `index` of the last frame, light on dark, and the side of that square.
    ///
    /// # Panics
    /// If the last frame had no such digit.
    pub fn glyph(&self, index: usize) -> (&[u8], usize) {
        (&self.found[..self.digits.len()][index].glyph, GLYPH_SIDE)
    }
}

impl std::fmt::Debug for DigitReader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("DigitReader").field("digits", &self.digits).finish_non_exhaustive()
    }
}
