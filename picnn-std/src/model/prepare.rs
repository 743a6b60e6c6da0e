//! Between data and a model: preprocessing that is fitted to the data, and checks that the two agree.

use picnn_core::Pictures;

use super::Model;
use crate::{Dataset, Error, Result, Sample, Shape};

/// How raw values are brought to a size that a network learns well from. Each channel, and so each column
/// of a table, is treated by itself. One that never varies becomes 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Normalise {
    /// From 0 for the least to 1 for the greatest.
    MinMax,
    /// A mean of 0 and a standard deviation of 1.
    Standard,
    /// Left as they are.
    None,
}

impl Normalise {
    /// Min-max for grey pictures, whose background then matches a convolution's padding; else standard.
    pub fn for_data(data: &Dataset) -> Self {
        if are_pictures(data) && data.shape().channels == 1 { Self::MinMax } else { Self::Standard }
    }

    fn fit(self, data: &Dataset) -> Result<Vec<[f32; 2]>> {
        let channels = data.shape().channels;
        let pair = |centre: f64, spread: f64| {
            if spread > 1e-30 { [(1.0 / spread) as f32, (-centre / spread) as f32] } else { [0.0; 2] }
        };
        Ok(match self {
            Self::None => vec![[1.0, 0.0]],
            Self::MinMax => {
                let widen = |[least, most]: [f32; 2], [low, high]: [f32; 2]| {
                    [if low < least { low } else { least }, if high > most { high } else { most }]
                };
                let ranges = by_channel(
                    data,
                    [f32::INFINITY, f32::NEG_INFINITY],
                    |range, value| widen(range, [value; 2]),
                    widen,
                )?;
                ranges
                    .into_iter()
                    .map(|[least, most]| pair(least.into(), f64::from(most) - f64::from(least)))
                    .collect()
            }
            Self::Standard => {
                let add = |[sum, squares]: [f64; 2], [more, more_squares]: [f64; 2]| {
                    [sum + more, squares + more_squares]
                };
                let moments = by_channel(
                    data,
                    [0.0; 2],
                    |moments, value| add(moments, [value.into(), f64::from(value).powi(2)]),
                    add,
                )?;
                let count = (data.len() * (data.shape().size() / channels)) as f64;
                let standard = |[sum, squares]: [f64; 2]| {
                    let (mean, variance) = (sum / count, squares / count - (sum / count).powi(2));
                    // Less than this is the sums' rounding, on a value that never varies.
                    pair(mean, if variance > 1e-12 * mean * mean { variance.sqrt() } else { 0.0 })
                };
                moments.into_iter().map(standard).collect()
            }
        })
    }
}

/// Folds each place of a sample over all the samples, which becomes vector code, then each channel's places.
fn by_channel<T: Copy>(
    data: &Dataset,
    start: T,
    step: impl Fn(T, f32) -> T,
    merge: impl Fn(T, T) -> T,
) -> Result<Vec<T>> {
    let mut places = vec![start; data.shape().size()];
    for part in data.parts(1) {
        let part = part?;
        for index in 0..part.len() {
            part.sample(index).zip(&mut places, |so_far, value| *so_far = step(*so_far, value));
        }
    }
    let channels = data.shape().channels;
    Ok((0..channels)
        .map(|channel| places[channel..].iter().step_by(channels).copied().fold(start, &merge))
        .collect())
}

/// The scaling that does `first` and then `second`. Each has no pair, one, or one for each channel.
pub(super) fn compose(first: &[[f32; 2]], second: &[[f32; 2]]) -> Vec<[f32; 2]> {
    let pair = |pairs: &[[f32; 2]], channel: usize| {
        pairs.get(channel).or(pairs.first()).copied().unwrap_or([1.0, 0.0])
    };
    let both = |channel| {
        let ([scale, offset], [again, more]) = (pair(first, channel), pair(second, channel));
        [scale * again, offset * again + more]
    };
    let mut pairs: Vec<_> = (0..first.len().max(second.len())).map(both).collect();
    if pairs.iter().all(|pair| *pair == pairs[0]) {
        pairs.truncate(1);
    }
    pairs
}

fn are_pictures(data: &Dataset) -> bool {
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
fn usual_background(data: &Dataset) -> Result<Pictures> {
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
    /// Fits its preprocessing to `data`, which should be the training part alone. From then on it is
    /// applied to every sample, and saved with the model. A [`Trainer`](crate::Trainer) does this itself.
    pub fn normalise(&mut self, how: Normalise, data: &Dataset) -> Result<()> {
        let data = self.match_shape(data)?;
        Error::require(!data.is_empty(), "the number of samples", 0, "at least 1")?;
        if self.is_quantized() {
            return Err(Error::mismatch(
                "an int8 model has its preprocessing built in",
                "leave the normalisation as it is",
            ));
        }
        self.compiled.take();
        self.labels.scaling = how.fit(&data)?;
        self.labels.pictures = if are_pictures(&data) { usual_background(&data)? } else { Pictures::No };
        self.labels.columns = data.column_names().to_vec();
        Ok(())
    }

    /// Tells an imported model how its pictures were prepared: each 8-bit value became `value * scale + offset`.
    /// There is one `[scale, offset]` for all channels, or one for each. From then on it takes raw pixels.
    pub fn set_picture_scaling(&mut self, pairs: &[[f32; 2]]) -> Result<()> {
        if self.takes_pictures() {
            return Err(Error::mismatch("the model has its preprocessing already", "leave it as it is"));
        }
        picnn_core::Scaling(pairs).check(self.input().channels)?;
        let sane = !pairs.is_empty() && pairs.as_flattened().iter().all(|number| number.is_finite());
        Error::require(sane, "the scaling", format!("{pairs:?}"), "finite numbers")?;
        self.compiled.take();
        (self.labels.scaling, self.labels.pictures) = (compose(pairs, &self.labels.scaling), Pictures::Mixed);
        self.plan.steps()[0].set_scaling(picnn_core::Scaling(&self.labels.scaling), &mut self.theta);
        Ok(())
    }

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

    /// The data in the model's shape. Only a flat table, or a flat input, may be reshaped.
    pub(crate) fn match_shape(&self, data: &Dataset) -> Result<Dataset> {
        let (own, theirs) = (self.input(), data.shape());
        if own != theirs && (own.size() != theirs.size() || (own.pixels() > 1 && theirs.pixels() > 1)) {
            let problem = format!("the samples have shape {theirs}, and the network takes {own}");
            return Err(Error::mismatch(problem, "change the network's input, or give data of its shape"));
        }
        if let Some((own, theirs)) =
            self.column_names().iter().zip(data.column_names()).find(|(own, theirs)| own != theirs)
        {
            let problem = format!("the data has the column {theirs:?} where the model expects {own:?}");
            return Err(Error::mismatch(problem, "read it with `Reader::expecting_columns`"));
        }
        Ok(data.clone().reshape(own)?)
    }

    /// The data in the model's shape, with its classes numbered as the model's are.
    pub fn match_data(&self, data: &Dataset) -> Result<Dataset> {
        let (data, has_classes) = (self.match_shape(data)?, !data.class_names().is_empty());
        if data.target_width() == 0 {
            return Err(Error::mismatch(
                "the data has no labels",
                "give them in a column or in a file of their own",
            ));
        }
        if has_classes {
            return Ok(data.clone().match_classes(&self.names_for(&data)?)?);
        }
        if data.target_width() != self.outputs() {
            let problem = format!(
                "each target has {} values, and the network gives {}",
                data.target_width(),
                self.outputs()
            );
            return Err(Error::mismatch(
                problem,
                "make the last layer and the targets as wide as each other",
            ));
        }
        Ok(data)
    }

    /// Its class names or, while it has none, those that the data gives its outputs.
    pub(crate) fn names_for(&self, data: &Dataset) -> Result<Vec<String>> {
        let (theirs, classes) = (data.class_names(), self.outputs().max(2));
        if !self.class_names().is_empty() || theirs.is_empty() {
            return Ok(self.class_names().to_vec());
        }
        if !self.is_new
            && self.usual_cost(true) == crate::Cost::Mse
            && self.outputs() == 1
            && theirs.len() > 2
        {
            return Err(Error::mismatch(
                "the labels were read as classes, and the model gives a quantity",
                "read them for regression",
            ));
        }
        // Whole numbers that the data has only some of stand for the outputs with those numbers.
        if theirs.len() != classes && theirs.iter().all(|name| name.parse::<i64>().is_ok()) {
            return Ok((0..classes).map(|class| class.to_string()).collect());
        }
        if theirs.len() != classes {
            let problem = format!(
                "the data has {} classes, and the network has {} outputs",
                theirs.len(),
                self.outputs()
            );
            return Err(Error::mismatch(problem, "give its last layer a unit for each class"));
        }
        Ok(theirs.to_vec())
    }
}
