//! Figures side by side in one picture.

use std::io::Cursor;
use std::path::Path;

use font8x8::{BASIC_FONTS, GREEK_FONTS, LATIN_FONTS, UnicodeFonts};
use image::imageops::{self, FilterType};
use image::{DynamicImage, ImageFormat, Rgb, RgbImage};

use super::Figure;
use crate::{Error, Result, write_atomically};

/// Sizes in pixels.
const SIDE: u32 = 168;
const GAP: u32 = 12;
const LETTER: u32 = 8;

const PAPER: Rgb<u8> = Rgb([244; 3]);
const INK: Rgb<u8> = Rgb([20, 60, 130]);

/// Writes figures as one PNG picture, each above its caption. Letters that are neither Latin nor Greek
/// become question marks.
pub fn save_sheet(path: impl AsRef<Path>, figures: &[(Figure, String)]) -> Result<()> {
    let count = figures.len().max(1) as u32;
    let (across, [width, height]) = (count.isqrt().max(5).min(count), [SIDE + GAP, SIDE + LETTER + 2 * GAP]);
    let mut sheet = RgbImage::from_pixel(across * width + GAP, count.div_ceil(across) * height + GAP, PAPER);
    for ((figure, caption), index) in figures.iter().zip(0..) {
        let (x, y) = (i64::from(GAP + index % across * width), i64::from(GAP + index / across * height));
        let tile = match figure {
            Figure::Picture(picture) => picture.resize(SIDE, SIDE, FilterType::Nearest).into_rgb8(),
            Figure::Signal(channels) => plot(channels),
            Figure::Row(cells) => plot(std::slice::from_ref(cells)),
        };
        imageops::replace(&mut sheet, &tile, x, y + i64::from(SIDE - tile.height()));
        imageops::replace(&mut sheet, &lettering(caption), x, y + i64::from(SIDE + GAP / 2));
    }
    write_atomically(path, &png(&sheet.into())?)
}

pub(super) fn png(picture: &DynamicImage) -> Result<Vec<u8>> {
    let mut bytes = Cursor::new(vec![]);
    let written = picture.write_to(&mut bytes, ImageFormat::Png);
    written.map_err(|error| Error::Text(format!("cannot draw a picture: {error}")))?;
    Ok(bytes.into_inner())
}

/// Each channel as a line, in a band of its own.
fn plot(channels: &[Vec<f32>]) -> RgbImage {
    let (mut tile, band) =
        (RgbImage::from_pixel(SIDE, SIDE, Rgb([255; 3])), SIDE / channels.len().max(1) as u32);
    for (steps, index) in channels.iter().filter(|steps| !steps.is_empty()).zip(0..) {
        let trace = Figure::trace(steps, SIDE as usize);
        let at = |x: u32| trace[x as usize * trace.len() / SIDE as usize];
        let y = |height: f32| index * band + ((0.95 - 0.9 * height) * band as f32) as u32;
        for x in 0..SIDE {
            let ([low, high], before) = (at(x), at(x.saturating_sub(1)));
            (y(high.max(before[0]))..=y(low.min(before[1]))).for_each(|y| tile.put_pixel(x, y, INK));
        }
    }
    tile
}

fn lettering(text: &str) -> RgbImage {
    let glyph = |letter| BASIC_FONTS.get(letter).or(LATIN_FONTS.get(letter)).or(GREEK_FONTS.get(letter));
    let glyphs: Vec<[u8; 8]> = text.chars().filter_map(|letter| glyph(letter).or(glyph('?'))).collect();
    RgbImage::from_fn(SIDE, LETTER, |x, y| match glyphs.get((x / LETTER) as usize) {
        Some(rows) if rows[y as usize] >> (x % LETTER) & 1 == 1 => INK,
        _ => PAPER,
    })
}
