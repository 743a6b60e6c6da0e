//! What pictures look like: light on dark or dark on light, and whether they are centred strokes.

use picnn_core::Pictures;

use crate::data::spread;
use crate::{Dataset, Result, Sample, Shape};

/// A data set's style is judged from so many of its pictures.
const JUDGED: usize = 400;

pub fn are_pictures(data: &Dataset) -> bool {
    let Shape { rows, columns, channels } = data.shape();
    data.is_from_pictures() || data.is_bytes() && rows > 1 && columns > 1 && [1, 3].contains(&channels)
}

/// What is behind a picture's subject.
#[derive(Clone, Copy, PartialEq)]
pub enum Ground {
    Dark,
    Light,
}

impl Ground {
    /// What a picture has at its edges, if that is grey and clearly darker or lighter than the whole.
    pub fn of(shape: Shape, pixels: &[u8]) -> Option<Self> {
        let line = shape.columns * shape.channels;
        let ends =
            pixels.chunks_exact(line).flat_map(|row| [&row[..shape.channels], &row[line - shape.channels..]]);
        let border = [&pixels[..line], &pixels[pixels.len() - line..]].into_iter().chain(ends).flatten();
        let colour = |channel| mean(border.clone().skip(channel).step_by(shape.channels));
        let colours = (0..shape.channels).map(colour);
        let brightest = colours.clone().fold(0.0, f32::max);
        // Inverting would change a coloured scene into another, as it would not ink on paper.
        if brightest - colours.fold(brightest, f32::min) > 16.0 + brightest / 6.0 {
            return None;
        }
        let edge = mean(border);
        let whole = mean(pixels.iter());
        let midway = f32::from(*pixels.iter().min()?).midpoint((*pixels.iter().max()?).into());
        match whole - edge {
            1.0.. if edge < 100.0 => Some(Self::Dark),
            ..-1.0 if edge > 100.0 => Some(Self::Light),
            // A photograph of paper is dimmer at its edges, but its ink still stands out as dark.
            _ if edge > 100.0 && whole > midway + 1.0 => Some(Self::Light),
            _ => None,
        }
    }

    pub fn opposite(self) -> Self {
        if self == Self::Dark { Self::Light } else { Self::Dark }
    }

    /// How far a pixel is from this ground. It turns that amount of ink back into a pixel too.
    pub fn ink(self, pixel: u8) -> u8 {
        if self == Self::Dark { pixel } else { !pixel }
    }
}

fn mean<'a>(values: impl Iterator<Item = &'a u8>) -> f32 {
    let (sum, count) = values.fold((0, 0), |(sum, count), &value| (sum + u64::from(value), count + 1));
    sum as f32 / count as f32
}

/// Whether a picture is like one of MNIST's: strong strokes on a clean ground, in the middle, with a margin.
pub fn is_centred_stroke(shape: Shape, pixels: &[u8], ground: Ground) -> bool {
    let side = shape.rows as f32;
    let ink = || pixels.iter().step_by(shape.channels).map(|&pixel| ground.ink(pixel));
    let inked = || {
        ink().zip(0..).filter(|&(ink, _)| ink >= 128).map(|(_, at)| [at / shape.columns, at % shape.columns])
    };
    let area = inked().count() as f32;
    let extent = |axis: usize| {
        let places = || inked().map(|place| place[axis]);
        places().max().zip(places().min()).map_or(0.0, |(last, first)| (last + 1 - first) as f32)
    };
    let offset =
        |axis: usize| (inked().map(|place| place[axis] as f32 + 0.5).sum::<f32>() / area - side / 2.0).abs();

    let length = extent(0).max(extent(1));
    let is_clean = 2 * ink().filter(|&ink| ink < 32).count() > shape.pixels();
    let is_centred = offset(0).max(offset(1)) < 0.1 * side;
    // A filled shape covers most of its square.
    let is_stroke = area < 0.5 * length * length;
    shape.rows == shape.columns
        && is_clean
        && is_centred
        && is_stroke
        && (0.55..0.92).contains(&(length / side))
}

/// The style that nine in ten of the pictures share.
pub fn usual_style(data: &Dataset) -> Result<Pictures> {
    let shape = data.shape();
    let mut grounds = Vec::new();
    let mut strokes = 0;
    data.select(&spread(data.len(), JUDGED)).for_each(|_, sample| {
        let Sample::Bytes(pixels) = sample else { return Ok(()) };
        let ground = Ground::of(shape, pixels);
        grounds.push(ground);
        strokes += usize::from(ground.is_some_and(|ground| is_centred_stroke(shape, pixels, ground)));
        Ok(())
    })?;
    let share = |count: usize| count as f32 / grounds.len() as f32;
    let share_on = |ground| share(grounds.iter().filter(|&&own| own == Some(ground)).count());
    // Pictures of the other kind will be inverted, so the model must have learned next to none.
    let is_usual = |ground: Ground| share_on(ground) >= 0.9 && share_on(ground.opposite()) < 0.005;
    let are_strokes = shape.rows >= 16 && share(strokes) >= 0.9;
    Ok(match (is_usual(Ground::Dark), is_usual(Ground::Light), are_strokes) {
        _ if shape.rows < 2 || shape.columns < 2 => Pictures::Mixed,
        (true, _, true) => Pictures::StrokesOnDark,
        (true, _, false) => Pictures::OnDark,
        (_, true, true) => Pictures::StrokesOnLight,
        (_, true, false) => Pictures::OnLight,
        _ => Pictures::Mixed,
    })
}
