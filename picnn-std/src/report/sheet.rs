//! Figures side by side in one picture.

use std::collections::BTreeMap;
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
const LINE: u32 = 10;

/// The letters in a line of a caption, and its most lines.
const ACROSS: usize = (SIDE / LETTER) as usize;
const MOST_LINES: usize = 8;

/// A letter's rows of pixels.
type Glyph = [u8; 8];

const PAPER: Rgb<u8> = Rgb([244; 3]);
const INK: Rgb<u8> = Rgb([20, 60, 130]);

/// Writes figures as one PNG picture, each above its caption. Letters that are neither Latin nor Greek
/// become question marks. A caption that loses letters so, or by its length, gets a number that tells it from
/// the others.
pub fn save_sheet(path: impl AsRef<Path>, figures: &[(Figure, String)]) -> Result<()> {
    let count = figures.len().max(1) as u32;
    let across = count.isqrt().max(5).min(count);
    let captions = spell(figures.iter().map(|(_, caption)| caption.as_str()));
    let lines = captions.iter().map(|glyphs| glyphs.len().div_ceil(ACROSS)).fold(1, usize::max);
    let [width, height] = [SIDE + GAP, SIDE + lines as u32 * LINE + 2 * GAP];
    let mut sheet = RgbImage::from_pixel(across * width + GAP, count.div_ceil(across) * height + GAP, PAPER);
    for (((figure, _), caption), index) in figures.iter().zip(&captions).zip(0..) {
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

fn glyph(letter: char) -> Option<Glyph> {
    BASIC_FONTS.get(letter).or(LATIN_FONTS.get(letter)).or(GREEK_FONTS.get(letter))
}

/// The glyphs of each caption.
fn spell<'a>(captions: impl Iterator<Item = &'a str>) -> Vec<Vec<Glyph>> {
    let room = ACROSS * MOST_LINES;
    let mut numbers = BTreeMap::new();
    let spell_one = |caption: &'a str| {
        let is_whole =
            caption.chars().count() <= room && caption.chars().all(|letter| glyph(letter).is_some());
        let next = numbers.len() + 1;
        let number =
            if is_whole { String::new() } else { format!(" #{}", numbers.entry(caption).or_insert(next)) };
        let letters = caption.chars().take(room - number.len()).chain(number.chars());
        letters.filter_map(|letter| glyph(letter).or(glyph('?'))).collect()
    };
    captions.map(spell_one).collect()
}

fn lettering(glyphs: &[Glyph]) -> RgbImage {
    RgbImage::from_fn(SIDE, glyphs.len().div_ceil(ACROSS) as u32 * LINE, |x, y| {
        let glyph = glyphs.get((y / LINE) as usize * ACROSS + (x / LETTER) as usize);
        match glyph.and_then(|rows| rows.get((y % LINE) as usize)) {
            Some(row) if row >> (x % LETTER) & 1 == 1 => INK,
            _ => PAPER,
        }
    })
}
