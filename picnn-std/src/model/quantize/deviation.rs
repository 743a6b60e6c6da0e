//! How far an int8 model's answers are from those of its float model. That needs no labels.

use std::collections::BTreeMap;
use std::fmt;

use picnn_core::class_of;

use crate::memory::{collect, with_capacity, zeros};
use crate::{Activation, Dataset, Kind, Model, Result};

/// The most outputs of the float model that are kept to compare with.
const MOST_OUTPUTS: usize = 1 << 22;

/// Every class counts the same, so that losing a rare one shows. With fewer samples than this it counts less.
const FULL_CLASS: f64 = 20.0;

/// A classifier is held to have changed only by what is beyond so many standard errors.
const STANDARD_ERRORS: f64 = 1.5;

/// Outputs that span more than this many times the spread of one of them are no logits.
const WIDEST_LOGITS: f64 = 64.0;

/// More rectified outputs than this are features, of which some are nearly always 0.
const MOST_RECTIFIED: usize = 16;

/// How far an int8 model's answers are from those of its float model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Deviation {
    of_classes: bool,
    share: f32,
    /// How much of the share may be the chance of few samples.
    chance: f32,
}

impl Deviation {
    /// For classes, the share of the answers that change, each weighted by how clear it was to the float model.
    /// For quantities, the root of the mean squared difference over the standard deviation of the float model's
    /// output, for the output that fares worst. For an arg max's indices, the share of them that change.
    pub fn share(self) -> f32 {
        self.share
    }

    fn exceeds(self, for_classes: f32, for_quantities: f32) -> bool {
        self.share - self.chance > if self.of_classes { for_classes } else { for_quantities }
    }

    /// Whether there is nothing to mend.
    pub(super) fn is_small(self) -> bool {
        !self.exceeds(0.01, 0.03)
    }

    /// Whether to give up being int8 to the end.
    pub(super) fn is_worth_floats(self) -> bool {
        self.exceeds(0.05, 0.05)
    }

    pub(super) fn is_ruin(self) -> bool {
        self.exceeds(0.1, 0.15)
    }

    /// A small gain may be chance, and is not worth a remedy's cost.
    pub(super) fn is_clearly_below(self, other: Self) -> bool {
        2.0 * self.share() < other.share() || (other.is_ruin() && !self.is_ruin())
    }
}

impl fmt::Display for Deviation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = 100.0 * self.share();
        if self.of_classes {
            write!(f, "changes {percent:.1}% of the float model's clear answers")
        } else {
            write!(f, "differs from the float model by up to {percent:.1}% of an output's standard deviation")
        }
    }
}

/// The float model's answers for some samples.
pub struct Judge {
    samples: Dataset,
    /// Each sample's outputs or, for classes, their probabilities.
    expected: Vec<f32>,
    units: Units,
    /// For quantities, the variance of each unit. Empty for classes.
    variances: Vec<f64>,
}

/// The groups of output values that share a unit, and so are judged together.
struct Units {
    /// The unit of each value.
    of_values: Vec<usize>,
    /// How many values each unit has.
    sizes: Vec<usize>,
    /// Whether each unit's values are indices, which are either right or wrong.
    are_indices: Vec<bool>,
}

impl Units {
    /// Each output has one for each channel, unless an activation sets their range.
    fn of(float: &Model) -> Result<Self> {
        let mut units =
            Self { of_values: with_capacity(float.outputs())?, sizes: vec![], are_indices: vec![] };
        float.plan().each_output(|number, shape| {
            let layer = float.network().computing(number);
            let count = match layer.map(|layer| (layer.kind, layer.activation)) {
                Some((Kind::ArgMax { .. } | Kind::Softmax { .. }, _)) => 1,
                None | Some((_, Activation::None)) => shape.channels,
                Some((_, Activation::Relu | Activation::LeakyRelu)) if shape.channels <= MOST_RECTIFIED => {
                    shape.channels
                }
                Some(_) => 1,
            };
            let own = units.sizes.len()..units.sizes.len() + count;
            units.of_values.extend(own.clone().cycle().take(shape.size()));
            units.sizes.resize(own.end, shape.size() / count);
            units
                .are_indices
                .resize(own.end, layer.is_some_and(|layer| matches!(layer.kind, Kind::ArgMax { .. })));
        });
        Ok(units)
    }
}

impl Judge {
    /// `samples` are in no order, so that the first stand for all.
    pub fn new(float: &Model, samples: &Dataset) -> Result<Self> {
        let count = samples.len().min((MOST_OUTPUTS / float.outputs()).max(2));
        let samples = samples.select(&(0..count as u32).collect::<Vec<_>>());
        let mut expected = outputs_of(float, &samples)?;
        let units = Units::of(float)?;
        let mut variances = variances(&expected, &units)?;
        if gives_classes(float, &samples, &expected, &variances) {
            expected = probabilities(float, expected)?;
            variances.clear();
        }
        Ok(Self { samples, expected, units, variances })
    }

    pub fn is_of_quantities(&self) -> bool {
        !self.variances.is_empty()
    }

    pub fn deviation_of(&self, int8: &Model) -> Result<Deviation> {
        let found = outputs_of(int8, &self.samples)?;
        Ok(match self.is_of_quantities() {
            true => Deviation { of_classes: false, share: self.worst_error(&found)?, chance: 0.0 },
            false => self.answers_changed(found.chunks(int8.outputs()).map(class_of)),
        })
    }

    fn worst_error(&self, found: &[f32]) -> Result<f32> {
        let Units { of_values, sizes, are_indices } = &self.units;
        let mut errors = collect(sizes.len(), std::iter::repeat(0.0))?;
        for ((&found, &expected), &unit) in found.iter().zip(&self.expected).zip(of_values.iter().cycle()) {
            let square = (f64::from(found) - f64::from(expected)).powi(2);
            let error = if are_indices[unit] { square.min(1.0) } else { square };
            errors[unit] += error / (self.samples.len() * sizes[unit]) as f64;
        }
        let shares = errors.iter().enumerate().map(|(unit, &error)| {
            (if are_indices[unit] { error } else { (error / self.variances[unit]).sqrt() }) as f32
        });
        Ok(shares.map(|share| if share.is_nan() { f32::INFINITY } else { share }).fold(0.0, f32::max))
    }

    /// A changed answer loses what the float model's own had over it, so one that was in doubt loses little.
    /// That is set against the usual lead of an answer, since a model may be right and yet never sure.
    fn answers_changed(&self, chosen: impl Iterator<Item = usize>) -> Deviation {
        let rows = self.expected.chunks(self.expected.len() / self.samples.len());
        let mut counts = BTreeMap::<usize, f64>::new();
        rows.clone().for_each(|row| *counts.entry(class_of(row)).or_default() += 1.0);
        let mut leads = f64::MIN_POSITIVE;
        let mut lost = 0.0;
        let mut squares = 0.0;
        for (row, chosen) in rows.zip(chosen) {
            let best = class_of(row);
            let weight = 1.0 / counts[&best].max(FULL_CLASS);
            let others = (row.iter().sum::<f32>() - row[best]) / (row.len() - 1) as f32;
            leads += weight * f64::from(row[best] - others);
            let loss = weight * f64::from(row[best] - row[chosen]);
            lost += loss;
            squares += loss * loss;
        }
        let chance = STANDARD_ERRORS * squares.sqrt() / leads;
        Deviation { of_classes: true, share: (lost / leads) as f32, chance: chance as f32 }
    }
}

/// Unlike `predict_all`, it takes pictures whatever the model knows of them, as calibration does.
fn outputs_of(model: &Model, samples: &Dataset) -> Result<Vec<f32>> {
    let mut all = with_capacity(samples.len() * model.outputs())?;
    let mut outputs = zeros(model.outputs())?;
    for part in samples.parts(1) {
        let part = part?;
        for index in 0..part.len() {
            model.predict_into(part.sample(index), &mut outputs)?;
            all.extend_from_slice(&outputs);
        }
    }
    Ok(all)
}

/// The mean variance of the values in each unit, from each sample's `outputs`.
fn variances(outputs: &[f32], units: &Units) -> Result<Vec<f64>> {
    // A spread of less than this share of a value is an `f32`'s rounding.
    const FINEST: f64 = 1e-5;
    let width = units.of_values.len();
    let count = (outputs.len() / width) as f64;
    let mut variances = collect(units.sizes.len(), std::iter::repeat(f64::MIN_POSITIVE))?;
    for (output, &unit) in units.of_values.iter().enumerate() {
        let values = outputs[output..].iter().step_by(width).map(|&value| f64::from(value));
        let mean = values.clone().sum::<f64>() / count;
        let variance = values.map(|value| (value - mean).powi(2)).sum::<f64>() / count;
        variances[unit] += variance.max((FINEST * mean).powi(2)) / units.sizes[unit] as f64;
    }
    Ok(variances)
}

/// Labels settle it. Without them, an imported model's outputs have to show what they are.
fn gives_classes(float: &Model, samples: &Dataset, outputs: &[f32], variances: &[f64]) -> bool {
    if samples.target_width() > 0 {
        return float.classifies_on(samples);
    }
    if float.may_give_quantities() {
        // The largest value among several outputs, or in a whole map, is no answer.
        if !matches!(float.output_shapes()[..], [only] if only.pixels() == 1) {
            return false;
        }
        let least = outputs.iter().copied().fold(0.0, f32::min);
        let most = outputs.iter().copied().fold(0.0, f32::max);
        let is_logit = |variance: &f64| f64::from(most - least) < WIDEST_LOGITS * variance.sqrt();
        return float.classifies() && variances.iter().all(is_logit);
    }
    float.classifies() || (float.outputs() == 1 && float.network().last_activation() == Activation::Sigmoid)
}

/// A classifier's `outputs` as a probability for each class.
fn probabilities(float: &Model, mut outputs: Vec<f32>) -> Result<Vec<f32>> {
    if float.outputs() == 1 {
        let both = outputs.iter().flat_map(|second| [1.0 - second, *second]);
        outputs = collect(2 * outputs.len(), both)?;
    } else if float.network().last_activation() == Activation::None {
        for logits in outputs.chunks_mut(float.outputs()) {
            let largest = logits[class_of(logits)];
            let total: f32 = logits.iter().map(|logit| (logit - largest).exp()).sum();
            logits.iter_mut().for_each(|logit| *logit = (*logit - largest).exp() / total);
        }
    }
    outputs.iter_mut().for_each(|probability| *probability = probability.clamp(0.0, 1.0));
    Ok(outputs)
}
