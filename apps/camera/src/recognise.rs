//! From a picture to a reading: the digits in it, or the class that a model gives it.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use picnn_std::data::Adaptation;
use picnn_std::digits::{self, DigitReader, Frame};
use picnn_std::image::DynamicImage;
use picnn_std::{Model, Shape};
use serde::Serialize;

use crate::console::note;

pub struct Reading {
    /// The model's class, or else the digits in reading order, which may be none.
    pub label: String,
    /// With several digits, the lowest of their confidences.
    pub confidence: f32,
    pub digits: Vec<Digit>,
}

#[derive(Serialize)]
pub struct Digit {
    digit: u8,
    confidence: f32,
    /// Left, top, width and height in the whole turned frame.
    #[serde(rename = "box")]
    bounds: [usize; 4],
}

/// What the network was given.
#[derive(Serialize)]
pub struct Input {
    /// Rows, columns and channels.
    shape: [usize; 3],
    pixels: Vec<u8>,
}

impl Reading {
    pub fn label_if_confident(&self, threshold: f32) -> Option<&str> {
        (self.confidence >= threshold).then_some(&self.label)
    }
}

pub enum Recogniser {
    Digits(Box<DigitReader>),
    Model(Box<Classifier>),
}

pub struct Classifier {
    model: Model,
    classes: Vec<String>,
    /// Whether frames are neither inverted nor centred.
    as_is: bool,
    sample: Vec<u8>,
    /// Whether the user has been told that a frame was changed.
    has_told: bool,
}

impl Recogniser {
    pub fn open(model: Option<&Path>, as_is: bool, half: bool) -> Result<Self> {
        let Some(path) = model else { return Ok(Self::Digits(DigitReader::new()?.into())) };
        let mut model = Model::load(path)?;
        if half && !model.set_half_precision(true) {
            note("note: this CPU has no half precision, so --half changes nothing");
        }
        let classifier = Classifier::new(model, as_is).with_context(|| path.display().to_string())?;
        Ok(Self::Model(classifier.into()))
    }

    /// The model's classes; `None` when reading digits.
    pub fn classes(&self) -> Option<&[String]> {
        if let Self::Model(classifier) = self { Some(&classifier.classes) } else { None }
    }

    /// Reads a `picture` that is the given region of its frame.
    pub fn read(&mut self, picture: &DynamicImage, [left, top, ..]: [u32; 4]) -> Result<Reading> {
        let (width, height) = (picture.width() as usize, picture.height() as usize);
        let found = match (self, picture.as_luma8()) {
            (Self::Model(classifier), _) => return classifier.read(picture),
            (Self::Digits(reader), Some(grey)) => reader.read(Frame::new(grey, width, height, width)?)?,
            (Self::Digits(reader), None) => reader.read_picture(picture)?,
        };
        let in_frame = |&digits::Digit { digit, confidence, bounds, .. }| Digit {
            digit,
            confidence,
            bounds: [bounds.x + left as usize, bounds.y + top as usize, bounds.width, bounds.height],
        };
        Ok(Reading {
            label: digits::text(found),
            confidence: found.iter().map(|digit| digit.confidence).fold(1.0, f32::min),
            digits: found.iter().map(in_frame).collect(),
        })
    }

    /// What the network saw for the last `reading`.
    pub fn inputs(&self, reading: &Reading) -> Vec<Input> {
        match self {
            Self::Digits(reader) => (0..reading.digits.len())
                .map(|index| reader.glyph(index))
                .map(|(pixels, side)| Input { shape: [side, side, 1], pixels: pixels.into() })
                .collect(),
            Self::Model(classifier) => {
                let Shape { rows, columns, channels } = classifier.model.picture_shape();
                vec![Input { shape: [rows, columns, channels], pixels: classifier.sample.clone() }]
            }
        }
    }
}

impl Classifier {
    fn new(model: Model, as_is: bool) -> Result<Self> {
        model.check_takes_pictures()?;
        ensure!(model.classifies(), "the model gives quantities; train it on a folder for each class");
        let classes = (0..model.class_count()).map(|class| model.label(class)).collect();
        Ok(Self { model, classes, as_is, sample: vec![], has_told: false })
    }

    fn read(&mut self, picture: &DynamicImage) -> Result<Reading> {
        let (pixels, adaptation) = match self.as_is {
            true => (self.model.prepare_as_is(picture)?, Adaptation::default()),
            false => self.model.prepare(picture)?,
        };
        self.tell_once(adaptation);
        let guess = self.model.classify(pixels.sample())?;
        self.sample = pixels.into_bytes();
        Ok(Reading { label: self.classes[guess.class].clone(), confidence: guess.confidence, digits: vec![] })
    }

    fn tell_once(&mut self, adaptation: Adaptation) {
        let done = match adaptation {
            _ if self.has_told => return,
            Adaptation { centred: true, .. } => "finding and centring the ink",
            Adaptation { inverted: true, .. } => "inverting",
            _ => return,
        };
        self.has_told = true;
        note(format_args!(
            "note: {done} where a frame is unlike the model's pictures (--as-is turns this off)"
        ));
    }
}
