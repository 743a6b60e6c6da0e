//! Giving an imported model the preprocessing that its file leaves out.

use picnn_core::{Affine, Pictures, Scaling};

use super::Model;
use super::normalise::compose;
use crate::{Dataset, Error, Result, Sample, Shape};

/// How much of the pixels' range must be within an int8 input's. The pictures that the input was fitted to
/// may not have reached black or white.
const LEAST_WITHIN: f32 = 0.6;

/// How many of an int8 input's 255 steps the pixels must use. A symmetric input leaves them only half.
const FEWEST_STEPS: f32 = 64.0;

impl Model {
    /// Tells an imported model how its pictures were prepared: each 8-bit value became `value * scale + offset`.
    /// There is one `[scale, offset]` for all channels, or one for each. From then on it takes raw pixels.
    ///
    /// It replaces a scaling that the model's metadata gave.
    ///
    /// An int8 model refuses a scaling that goes far beyond its input's range, or uses little of it.
    pub fn set_picture_scaling(&mut self, pairs: &[[f32; 2]]) -> Result<()> {
        let scaling = self.scaling_after(pairs)?;
        if let Some(input) = self.int8_input() {
            scaling.iter().try_for_each(|&pair| check_suits(pair, input))?;
        }
        self.force_picture_scaling(pairs)
    }

    /// The same whatever an int8 input's range, as for a model that only ever saw dim pictures.
    pub fn force_picture_scaling(&mut self, pairs: &[[f32; 2]]) -> Result<()> {
        self.set_preprocessing(self.scaling_after(pairs)?, Pictures::Mixed);
        Ok(())
    }

    fn set_preprocessing(&mut self, scaling: Vec<[f32; 2]>, pictures: Pictures) {
        self.labels.scaling = scaling;
        self.labels.pictures = pictures;
        self.plan.steps()[0].set_scaling(Scaling(&self.labels.scaling), &mut self.theta);
        self.compiled.take();
    }

    /// Whether its [scaling](Model::scaling) came from an imported file's metadata. That is for pixels: pictures
    /// and whole numbers go through it, and floats go in as they are.
    pub fn scales_only_pixels(&self) -> bool {
        self.labels.pictures == Pictures::Declared
    }

    /// The scaling of one sample.
    pub(super) fn scaling_of(&self, sample: Sample) -> Scaling<'_> {
        if self.scales_only_pixels() && matches!(sample, Sample::Floats(_)) {
            Scaling::NONE
        } else {
            self.scaling()
        }
    }

    /// The scaling of the samples of `data`.
    pub(super) fn scaling_for(&self, data: &Dataset) -> Scaling<'_> {
        let are_pixels = data.is_bytes() || data.is_from_pictures();
        if self.scales_only_pixels() && !are_pixels { Scaling::NONE } else { self.scaling() }
    }

    /// Scales a picture whose pixels are floats, since predicting would take those as they are.
    pub(super) fn scale_float_pixels(&self, pixels: &mut [f32]) {
        let pairs = self.labels.scaling.iter().filter(|_| self.scales_only_pixels());
        pixels
            .iter_mut()
            .zip(pairs.cycle())
            .for_each(|(pixel, [scale, offset])| *pixel = *pixel * scale + offset);
    }

    /// Before it learns from `data` or is quantised on it, makes all its samples go the way that those do.
    pub(crate) fn settle_scaling(&mut self, data: &Dataset) {
        if self.scales_only_pixels() {
            let scaling = self.scaling_for(data).0.to_vec();
            let pictures = if scaling.is_empty() { Pictures::No } else { Pictures::Mixed };
            self.set_preprocessing(scaling, pictures);
        }
    }

    /// Whether a data set's flat rows hold one channel after another, as the TensorFlow Lite file that it
    /// came from does. Samples that have a shape have their channels last all the same.
    pub fn takes_planar_rows(&self) -> bool {
        self.labels.planar_rows
    }

    /// `data`, with any [planar rows](Model::takes_planar_rows) put in its own order.
    pub(super) fn interleaved(&self, data: &Dataset) -> Result<Dataset> {
        let input @ Shape { channels, .. } = self.input();
        if !self.takes_planar_rows() || data.shape() != Shape::flat(input.size()) {
            return Ok(data.clone());
        }
        data.rewritten(|_, values| -> Result<()> {
            let planes = crate::memory::copy_of(values)?;
            for (index, value) in values.iter_mut().enumerate() {
                *value = planes[index % channels * input.pixels() + index / channels];
            }
            Ok(())
        })
    }

    /// Its preprocessing, with `pairs` before it.
    fn scaling_after(&self, pairs: &[[f32; 2]]) -> Result<Vec<[f32; 2]>> {
        if self.takes_pictures() && !self.scales_only_pixels() {
            return Err(Error::mismatch("the model has its preprocessing already", "leave it as it is"));
        }
        Scaling(pairs).check(self.input().channels)?;
        let is_sane = |[scale, offset]: &[f32; 2]| scale.is_normal() && offset.is_finite();
        Error::require(
            !pairs.is_empty() && pairs.iter().all(is_sane),
            "the scaling",
            format!("{pairs:?}"),
            "finite numbers that keep black and white apart",
        )?;
        Ok(compose(pairs, if self.scales_only_pixels() { &[] } else { &self.labels.scaling }))
    }

    /// What the bytes of an int8 model's input stand for.
    fn int8_input(&self) -> Option<Affine> {
        let first = self.plan.steps().first().filter(|step| step.layer().int8)?;
        // In the first layer's record it follows the head's six words: see `docs/formats.md`.
        let [scale, zero] = *self.theta[first.weights()].get(6..)?.first_chunk()?;
        Some(Affine { scale, zero: zero.to_bits() as i32 })
    }
}

/// Refuses a channel's scaling if the int8 `input` could not tell most of its pixels apart.
fn check_suits([scale, offset]: [f32; 2], input: Affine) -> Result<()> {
    let [least, most] = [-128.0, 127.0].map(|byte| input.scale * (byte - input.zero as f32));
    let [black, white] = [offset, 255.0 * scale + offset];
    let within = (white.clamp(least, most) - black.clamp(least, most)).abs();
    let steps = within / input.scale;
    let fault = if within < LEAST_WITHIN * (white - black).abs() {
        "so that many would be cut off".into()
    } else if steps < FEWEST_STEPS && scale != 0.0 {
        format!("which is only {steps:.0} of its 255 steps")
    } else {
        return Ok(());
    };
    let [least, most, black, white] = [least, most, black, white].map(rounded);
    Err(Error::mismatch(
        format!(
            "the model's int8 input runs from {least} to {most}, and pixels would run from {black} to {white}, {fault}"
        ),
        "give the input's range as --pixels, or the scaling that the model was trained with; --force takes any",
    ))
}

/// To three significant digits.
fn rounded(value: f32) -> f32 {
    format!("{value:.2e}").parse().unwrap_or(value)
}
