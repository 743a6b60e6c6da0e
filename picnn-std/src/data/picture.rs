//! One picture: decoding it, and bringing it to a network's input.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use image::{DynamicImage, ImageDecoder, ImageError, ImageReader};
use picnn_core::{Shape, overlaps};

use super::dataset::check_shape;
use super::error::At;
use super::{DataError, Problem, Result};

/// The most bytes that a picture may decode to: 89 megapixels of 8-bit colour.
const MAX_DECODED: u64 = 256 << 20;

/// A column of this many pixels adds up in 32 bits, which vectors do twice as fast as 64.
const MAX_ROWS: u64 = 1 << 24;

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
            error => Self::format(format!("the picture cannot be read: {}", error.to_string().trim())),
        }
    }
}

/// Makes a sample of a picture, as reading a folder of them does.
///
/// Transparent pixels go over white, one channel is grey and three are RGB, and each pixel is the mean
/// of the area that it covers once the picture is stretched to `shape`.
pub fn prepare_picture(image: &DynamicImage, shape: Shape) -> Result<Vec<u8>, DataError> {
    check_picture_shape(shape)?;
    let (width, height) = (image.width() as usize, image.height() as usize);
    if width == 0 || height == 0 {
        return Err(Problem::unexpected("a picture", "no pixels").into());
    }
    if height as u64 > MAX_ROWS {
        return Err(Problem::TooLarge { limit: MAX_ROWS, what: "rows in a picture" }.into());
    }
    let color = image.color();
    let image = match color.bytes_per_pixel() == color.channel_count() {
        true => Cow::Borrowed(image),
        false => Cow::Owned(image.to_rgba8().into()),
    };
    let depth = usize::from(image.color().channel_count());
    let colours = if image.color().has_color() { 3 } else { 1 };

    // Whole numbers throughout, so that every machine makes the same sample.
    let area = width as u64 * height as u64;
    let mut sample = Vec::with_capacity(shape.size());
    let mut sums = vec![0_u32; width * colours];
    for row in 0..shape.rows {
        sums.fill(0);
        for (y, weight) in overlaps(row, shape.rows, height) {
            let line = over_white(&image.as_bytes()[y * width * depth..][..width * depth], depth, colours);
            sums.iter_mut().zip(&*line).for_each(|(sum, &value)| *sum += weight * u32::from(value));
        }
        for column in 0..shape.columns {
            let mean = |colour| {
                let covered = overlaps(column, shape.columns, width);
                let sum: u64 = covered
                    .map(|(x, weight)| u64::from(weight) * u64::from(sums[x * colours + colour]))
                    .sum();
                ((sum + area / 2) / area) as u8
            };
            let rgb = if colours == 3 { [0, 1, 2].map(mean) } else { [mean(0); 3] };
            match shape.channels {
                3 => sample.extend(rgb),
                _ => sample.push(luma(rgb)),
            }
        }
    }
    Ok(sample)
}

pub fn check_picture_shape(shape: Shape) -> Result<(), Problem> {
    match shape.channels {
        1 | 3 => check_shape(shape),
        _ => Err(Problem::unexpected("a shape with 1 or 3 channels for pictures", shape)),
    }
}

fn over_white(line: &[u8], depth: usize, colours: usize) -> Cow<'_, [u8]> {
    if depth == colours {
        return line.into();
    }
    let blend = |value: u8, alpha: u8| 255 - ((u16::from(255 - value) * u16::from(alpha) + 127) / 255) as u8;
    line.chunks(depth)
        .flat_map(|pixel| pixel[..colours].iter().map(|&value| blend(value, pixel[colours])))
        .collect()
}

/// The weights of BT.601, which give the grey of a JPEG file.
fn luma(rgb: [u8; 3]) -> u8 {
    let [red, green, blue] = rgb.map(u32::from);
    ((299 * red + 587 * green + 114 * blue + 500) / 1000) as u8
}
