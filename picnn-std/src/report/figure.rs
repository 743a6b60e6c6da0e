//! A sample in the form that suits the eye.

use image::{DynamicImage, GrayImage, Luma, Rgb, RgbImage};

use crate::{Dataset, Result, Sample, Shape};

/// More channels than this would make a figure too crowded to read.
const MOST_CHANNELS: usize = 8;

/// A sample in the form that suits the eye.
#[derive(Clone, Debug, PartialEq)]
pub enum Figure {
    /// Grey or colour. Values other than 8-bit pixels are stretched from black to white, and channels that
    /// are not colours lie side by side, the first eight of them.
    Picture(DynamicImage),
    /// The steps of each channel, for the first eight channels.
    Signal(Vec<Vec<f32>>),
    /// The cells of a table's row.
    Row(Vec<f32>),
}

impl Figure {
    /// A figure of each of the samples.
    pub fn all(data: &Dataset) -> Result<Vec<Self>> {
        let mut figures = vec![];
        for part in data.parts(1) {
            let part = part?;
            figures.extend((0..part.len()).map(|index| Self::of(data.shape(), part.sample(index))));
        }
        Ok(figures)
    }

    /// `sample` has as many values as `shape`.
    pub(super) fn of(shape: Shape, sample: Sample) -> Self {
        let mut values = vec![0.0; sample.size()];
        sample.zip(&mut values, |place, value| *place = value);
        let Shape { rows, columns, channels } = shape;
        let shown = channels.min(MOST_CHANNELS);
        if shape.pixels() == 1 {
            return Self::Row(values);
        }
        if rows == 1 || columns == 1 {
            let channel = |first| values[first..].iter().step_by(channels).copied().collect();
            return Self::Signal((0..shown).map(channel).collect());
        }
        // Bytes as small as these are levels or flags, and would all look black.
        let are_pixels = matches!(sample, Sample::Bytes(bytes) if bytes.iter().any(|&byte| byte > 16));
        let range =
            if are_pixels { Range { least: 0.0, most: 255.0 } } else { Range::of(values.iter().copied()) };
        let level = |x: usize, y: u32, channel| {
            (255.0 * range.share(values[(y as usize * columns + x) * channels + channel])).round() as u8
        };
        Self::Picture(if channels == 3 {
            let pixel = |x, y| Rgb([0, 1, 2].map(|channel| level(x as usize, y, channel)));
            RgbImage::from_fn(columns as u32, rows as u32, pixel).into()
        } else {
            let pixel = |x, y| Luma([level(x as usize % columns, y, x as usize / columns)]);
            GrayImage::from_fn((columns * shown) as u32, rows as u32, pixel).into()
        })
    }

    /// A signal's height, from 0 at its least to 1 at its greatest, as the lowest and the highest in each of
    /// up to `width` columns. Keeping both shows a spike or a fast wave that one value a column would miss.
    pub fn trace(steps: &[f32], width: usize) -> Vec<[f32; 2]> {
        let (whole, width) = (Range::of(steps.iter().copied()), width.min(steps.len()));
        let edge = |column: usize| (column as u64 * steps.len() as u64 / width as u64) as usize;
        let span = |column| Range::of(steps[edge(column)..edge(column + 1)].iter().copied());
        (0..width).map(span).map(|Range { least, most }| [whole.share(least), whole.share(most)]).collect()
    }
}

/// Up to `count` samples that show what the data is like: the first of each class, then the second of each,
/// and so on.
pub fn examples(data: &Dataset, count: usize) -> Dataset {
    let mut seen = vec![0; data.class_names().len().max(1)];
    let turn = |index| {
        let class = data.class_of(index);
        seen[class] += 1;
        (seen[class] <= count).then_some((seen[class], class, index as u32))
    };
    let mut turns: Vec<_> = (0..data.len()).filter_map(turn).collect();
    turns.sort_unstable();
    data.select(&turns.iter().take(count).map(|&(.., index)| index).collect::<Vec<_>>())
}

/// The least and the greatest of some values.
#[derive(Clone, Copy)]
pub(super) struct Range {
    pub least: f32,
    pub most: f32,
}

impl Range {
    /// Of the finite values; 0 to 0 if there is none.
    pub fn of(values: impl IntoIterator<Item = f32>) -> Self {
        let single = values.into_iter().filter(|value| value.is_finite()).map(|value| [value; 2]);
        let [least, most] = single.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or_default();
        Self { least, most }
    }

    /// Where `value` lies, from 0 to 1; 0 in a range of one value.
    pub fn share(self, value: f32) -> f32 {
        let [value, least, most] = [value, self.least, self.most].map(f64::from);
        if most > least { ((value - least) / (most - least)) as f32 } else { 0.0 }
    }
}
