//! Turning a float model into an int8 one that answers as it does.

mod calibration;
mod deviation;
mod draft;
mod placement;
mod units;

pub use self::deviation::Deviation;
use self::deviation::Judge;
use self::draft::Draft;
use super::Model;
use crate::{Dataset, Error, Result};

/// More samples than this hardly widen the ranges.
const CALIBRATION_SAMPLES: usize = 2000;

/// The shares of the samples whose extremes may be left outside a layer's range, to make its steps finer.
const TRIMS: [f32; 3] = [0.0, 0.01, 0.2];

/// An int8 model, and how it compares with the float one that it was made from.
#[derive(Debug)]
pub struct Quantized {
    /// The int8 model.
    pub model: Model,
    /// How far its answers are from the float model's.
    pub deviation: Deviation,
    /// What was done to bring them closer, as sentences to show to the user.
    pub notes: Vec<String>,
}

impl Quantized {
    /// Gives [`Error::Ruined`] if its answers are too far from the float model's to be of use.
    pub fn check(&self) -> Result<()> {
        if self.deviation.is_ruin() { Err(Error::Ruined(self.deviation)) } else { Ok(()) }
    }

    /// Becomes `draft` with so many int8 `layers`, if some choice of ranges makes that clearly closer.
    fn improve(&mut self, draft: &Draft, layers: usize, judge: &Judge) -> Result<()> {
        for trim in TRIMS {
            if self.deviation.is_small() {
                break;
            }
            let other = draft.quantize(layers, trim, judge)?;
            if other.deviation.is_clearly_below(self.deviation) {
                *self = other;
            }
        }
        Ok(())
    }
}

impl Model {
    /// An int8 copy: a quarter of the size, and inference with integers alone, with the same bytes on every
    /// CPU. Its scales are fitted to up to 2,000 samples from all over `data`, which needs no labels.
    ///
    /// Where int8 alone would spoil the answers, the copy ends in float layers. Where that does not help
    /// either, the result is [`Error::Ruined`].
    pub fn quantize(&self, data: &Dataset) -> Result<Self> {
        let closest = self.quantize_closest(data)?;
        closest.check().map(|()| closest.model)
    }

    /// What [`Model::quantize`] makes, even if it is ruined, with an account of it.
    pub fn quantize_closest(&self, data: &Dataset) -> Result<Quantized> {
        if self.is_quantized() {
            return Err(Error::mismatch(
                "the model is int8 already",
                "quantise the float model that it came from",
            ));
        }
        if self.scales_only_pixels() {
            let mut settled = self.try_clone()?;
            settled.settle_scaling(data);
            return settled.quantize_closest(data);
        }
        Error::require(!data.is_empty(), "the number of samples", 0, "at least 1")?;
        let chosen: Vec<u32> = (0..data.len().min(CALIBRATION_SAMPLES) as u32).collect();
        let samples = self.match_shape(data)?.shuffled(0).select(&chosen);
        let samples = samples.clamped(&self.limits().unwrap_or_default())?.clip_outliers()?;
        let draft = Draft::of(self, &samples)?;
        let judge = Judge::new(&draft.float, &samples)?;
        let mut closest = search(draft, &judge)?;
        closest
            .notes
            .splice(..0, samples.notes().iter().filter(|note| !data.notes().contains(note)).cloned());
        Ok(closest)
    }

    /// Whether any of its layers are int8.
    pub fn is_quantized(&self) -> bool {
        self.network.layers.iter().any(|layer| layer.int8)
    }
}

/// Starts with the plain int8 model, and tries the remedies in the order of what they cost firmware.
fn search(mut draft: Draft, judge: &Judge) -> Result<Quantized> {
    let layers = draft.float.network.layers.len();
    let mut closest = draft.quantize(layers, 0.0, judge)?;
    if closest.deviation.is_small() {
        return Ok(closest);
    }
    draft.even_inputs()?;
    closest.improve(&draft, layers, judge)?;
    if closest.deviation.is_worth_floats() && judge.is_of_quantities() && draft.even_outputs()? {
        closest.improve(&draft, layers, judge)?;
    }
    for body in draft.int8_bodies() {
        if closest.deviation.is_worth_floats() {
            closest.improve(&draft, body, judge)?;
        }
    }
    Ok(closest)
}
