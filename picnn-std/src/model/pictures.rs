//! What a model knows of the pictures that it learned from, and checks of new ones against that.

use picnn_core::Pictures;

use super::Model;
use crate::{Dataset, Error, Result, Sample, Shape};

pub(super) fn are_pictures(data: &Dataset) -> bool {
    let Shape { rows, columns, channels } = data.shape();
    data.is_bytes() && rows > 1 && columns > 1 && [1, 3].contains(&channels)
}

/// What a picture has at its edges, if that is clearly darker or lighter than the whole.
fn background(shape: Shape, sample: Sample) -> Pictures {
    let Sample::Bytes(pixels) = sample else { return Pictures::No };
    let mean = |values: &mut dyn Iterator<Item = &u8>| {
        let (sum, count) = values.fold((0, 0), |(sum, count), &value| (sum + u64::from(value), count + 1));
        sum as f32 / count as f32
    };
    let (line, pixel) = (shape.columns * shape.channels, shape.channels);
    let sides = pixels.chunks_exact(line).flat_map(|row| row[..pixel].iter().chain(&row[line - pixel..]));
    let edge = mean(&mut pixels.iter().take(line).chain(pixels.iter().rev().take(line)).chain(sides));
    let (least, most) =
        pixels.iter().fold((255, 0), |(least, most), &value| (value.min(least), value.max(most)));
    let (whole, midway) = (mean(&mut pixels.iter()), f32::from(least).midpoint(most.into()));
    match whole - edge {
        1.0.. if edge < 100.0 => Pictures::OnDark,
        ..-1.0 if edge > 100.0 => Pictures::OnLight,
        // A photograph of paper is dimmer at its edges, but its ink still stands out as dark.
        _ if edge > 100.0 && whole > midway + 1.0 => Pictures::OnLight,
        _ => Pictures::Mixed,
    }
}

/// The background that nine in ten of the first samples share.
pub(super) fn usual_background(data: &Dataset) -> Result<Pictures> {
    let mut seen = vec![];
    for part in
        data.select(&(0..data.len() as u32).step_by(data.len() / 200 + 1).collect::<Vec<_>>()).parts(1)
    {
        let part = part?;
        seen.extend((0..part.len()).map(|index| background(data.shape(), part.sample(index))));
    }
    let is_usual = |kind: &Pictures| 10 * seen.iter().filter(|&one| one == kind).count() >= 9 * seen.len();
    Ok([Pictures::OnDark, Pictures::OnLight].into_iter().find(is_usual).unwrap_or(Pictures::Mixed))
}

impl Model {
    /// Whether it learned from 8-bit pictures, so that its preprocessing suits them.
    pub fn takes_pictures(&self) -> bool {
        self.labels.pictures != Pictures::No
    }

    /// Whether it learned from pictures that are light on dark.
    pub fn learned_on_dark(&self) -> bool {
        self.labels.pictures == Pictures::OnDark
    }

    /// Refuses pictures, with the reason, unless it [takes them](Model::takes_pictures).
    pub fn check_takes_pictures(&self) -> Result<()> {
        let problem = "the model was imported or did not learn from 8-bit pictures, so how to scale one for it is unknown";
        let remedy = "say how with `picnn convert IN OUT.picnn --pixels 0,1` (or 0,255 or -1,1), or with `Model::set_picture_scaling`";
        self.takes_pictures().then_some(()).ok_or_else(|| Error::mismatch(problem, remedy))
    }

    /// Refuses data of 8-bit pictures, unless its preprocessing suits them.
    pub fn check_takes(&self, data: &Dataset) -> Result<()> {
        // A flat network may have learned from the same bytes as rows of a table.
        let learned_rows = self.input().pixels() == 1 && !self.labels.scaling.is_empty();
        match !self.is_new && (data.is_from_pictures() || (are_pictures(data) && !learned_rows)) {
            true => self.check_takes_pictures(),
            false => Ok(()),
        }
    }

    /// Whether a picture is dark on light and it learned from light on dark, or the reverse.
    pub fn looks_inverted(&self, sample: Sample) -> bool {
        let opposite = match self.labels.pictures {
            Pictures::OnDark => Pictures::OnLight,
            Pictures::OnLight => Pictures::OnDark,
            _ => return false,
        };
        sample.size() == self.input().size() && background(self.input(), sample) == opposite
    }
}
