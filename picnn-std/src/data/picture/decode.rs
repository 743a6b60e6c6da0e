//! Reading a picture file.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use image::{DynamicImage, ImageDecoder, ImageError, ImageReader};

use crate::data::error::At;
use crate::data::{DataError, Problem, Result};

/// The most bytes that a picture may decode to: 89 megapixels of 8-bit colour.
const MAX_DECODED: u64 = 256 << 20;

/// Reads a picture in the format that its contents show, and turns it as its EXIF data says.
pub fn open_picture(path: impl AsRef<Path>) -> Result<DynamicImage, DataError> {
    let path = path.as_ref();
    let mut decoder = decoder(path)?;
    let orientation = decoder.orientation().at(path.display())?;
    let mut image = DynamicImage::from_decoder(decoder).at(path.display())?;
    check_jpeg_is_whole(path).at(path.display())?;
    image.apply_orientation(orientation);
    Ok(image)
}

/// Reads a picture's header.
pub fn decoder(path: &Path) -> Result<impl ImageDecoder + use<>> {
    let reader = ImageReader::open(path).and_then(ImageReader::with_guessed_format).at(path.display())?;
    let decoder = reader.into_decoder().at(path.display())?;
    if decoder.total_bytes() > MAX_DECODED {
        return Err(
            Problem::TooLarge { limit: MAX_DECODED, what: "bytes in a decoded picture" }.at(path.display())
        );
    }
    Ok(decoder)
}

/// Fails if a JPEG file stops before its end marker, since the decoder would make the rest grey.
fn check_jpeg_is_whole(path: &Path) -> io::Result<()> {
    let mut file = BufReader::new(File::open(path)?);
    if !file.fill_buf()?.starts_with(&[0xff, 0xd8]) {
        return Ok(());
    }
    loop {
        file.skip_until(0xff)?;
        match *file.fill_buf()?.first().ok_or(io::ErrorKind::UnexpectedEof)? {
            0xd9 => return Ok(()),
            // Padding, and markers that have no segment.
            0x00 | 0x01 | 0xd0..=0xd8 | 0xff => {}
            // A segment is skipped whole: it may hold a thumbnail, with an end marker of its own.
            _ => {
                let mut start = [0; 3];
                file.read_exact(&mut start)?;
                file.seek_relative(u16::from_be_bytes([start[1], start[2]]).saturating_sub(2).into())?;
            }
        }
    }
}

impl From<ImageError> for Problem {
    fn from(error: ImageError) -> Self {
        match error {
            ImageError::IoError(error) => error.into(),
            ImageError::Unsupported(error) => {
                Self::format(format!("{error}; save the picture as PNG or JPEG"))
            }
            ImageError::Decoding(error) => {
                Self::format(format!("the {} picture is damaged", error.format_hint()))
            }
            error => Self::format(format!("the picture cannot be read: {}", error.to_string().trim())),
        }
    }
}
