//! A frame from any source.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};
use std::time::Instant;

use picnn_std::image::DynamicImage;
use picnn_std::video::{Yuv, YuvFormat};

pub struct Frame {
    /// `pi`, `demo`, `-` or a file's path.
    pub source: String,
    /// When its first byte came.
    pub arrived: Instant,
    pixels: Pixels,
}

/// Raw frames stay raw until they are looked at, so that a dropped one costs nothing.
enum Pixels {
    Raw(Yuv),
    Picture(DynamicImage),
}

impl Frame {
    pub fn from_picture(source: String, picture: DynamicImage) -> Self {
        Self { source, arrived: Instant::now(), pixels: Pixels::Picture(picture) }
    }

    /// Reads one frame's planes, or `None` if the input ends first.
    pub fn read(input: &mut impl BufRead, format: YuvFormat, source: &str) -> io::Result<Option<Self>> {
        // Timed from its first byte, so that a stall in the middle of a frame counts towards its age.
        input.fill_buf()?;
        let arrived = Instant::now();
        let mut bytes = Vec::with_capacity(format.bytes() as usize);
        input.take(format.bytes()).read_to_end(&mut bytes)?;
        Ok(Yuv::new(format, bytes).ok().map(|yuv| Self {
            source: source.into(),
            arrived,
            pixels: Pixels::Raw(yuv),
        }))
    }

    /// Without `colour` the picture may be grey, which is quicker.
    pub fn picture(&self, colour: bool) -> Cow<'_, DynamicImage> {
        match &self.pixels {
            Pixels::Raw(yuv) if colour => Cow::Owned(yuv.rgb().into()),
            Pixels::Raw(yuv) => Cow::Owned(yuv.grey().into()),
            Pixels::Picture(picture) => Cow::Borrowed(picture),
        }
    }
}
