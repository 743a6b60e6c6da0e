//! A float model on its way to int8.

use picnn_core::{Affine, Scales, Step};

use super::calibration::Calibration;
use super::placement::{self, Placement};
use super::{Judge, Quantized, units};
use crate::model::parts::{Part, Quantisation};
use crate::{Activation, Dataset, Error, Kind, Layer, Model, Result};

pub struct Draft<'a> {
    /// Gives the original's answers, with only what int8 layers can have.
    pub float: Model,
    samples: &'a Dataset,
    calibration: Calibration,
    /// Whether the input runs from −1 to 1, and must saturate there in place of the original's limits.
    saturates: bool,
    notes: Vec<String>,
}

impl<'a> Draft<'a> {
    pub fn of(original: &Model, samples: &'a Dataset) -> Result<Self> {
        let mut float = in_int8_form(original.folded()?.without_limits()?.0)?;
        let mut calibration = Calibration::new(&float, samples)?;
        if !calibration.saw_variety() {
            return Err(Error::mismatch(
                "the data has no two samples that differ, so it shows no ranges",
                "give samples that vary as those that the model will see do",
            ));
        }
        let limits = original.scaled_limits();
        if let Some(limits) = &limits {
            float = units::with_saturating_inputs(&float, &calibration.inputs, limits)?;
            calibration = Calibration::new(&float, samples)?;
        }
        Ok(Self { float, samples, calibration, saturates: limits.is_some(), notes: vec![] })
    }

    /// Lets each channel of the input use all of a byte, where one does not.
    pub fn even_inputs(&mut self) -> Result<bool> {
        if self.saturates {
            return Ok(false);
        }
        let even = units::with_even_inputs(&self.float, &self.calibration.inputs)?;
        self.change(even, "the inputs differ in their ranges, so each has a scale of its own")
    }

    /// The same for the output, which takes one more layer.
    pub fn even_outputs(&mut self) -> Result<bool> {
        let even = units::with_even_outputs(&self.float, &self.calibration.outputs)?;
        self.change(even, "one scale is too coarse for the outputs, so a last layer gives each its own")
    }

    /// Says whether there was a `float` model to change to.
    fn change(&mut self, float: Option<Model>, note: &str) -> Result<bool> {
        let Some(float) = float else { return Ok(false) };
        self.calibration = Calibration::new(&float, self.samples)?;
        self.float = float;
        self.notes.push(note.into());
        Ok(true)
    }

    /// Ever smaller numbers of layers that can be int8 before a float tail, and still do half of the work.
    pub fn int8_bodies(&self) -> Vec<usize> {
        let steps = self.float.plan.steps();
        let can_end = |&body: &usize| {
            let layers = placement::typed(&self.float.network, body, &self.calibration);
            let int8 = steps.iter().zip(&layers).filter(|(_, layer)| layer.int8);
            let macs = int8.map(|(step, _)| step.macs()).reduce(u64::saturating_add);
            macs.is_some_and(|macs| 2 * macs >= self.float.plan.macs())
        };
        // Each one costs a run through the samples, so the tail doubles.
        let bodies =
            (1..steps.len()).rev().filter(|&body| steps[body].parameters() > 0).filter(can_end).zip(1_u32..);
        bodies.filter(|(_, count)| count.is_power_of_two()).map(|(body, _)| body).collect()
    }

    /// The model whose first `layers` are int8 where they can be, with ranges that a share `trim` of the samples
    /// reach beyond.
    pub fn quantize(&self, layers: usize, trim: f32, judge: &Judge) -> Result<Quantized> {
        let model = self.int8_model(layers, trim)?;
        let mut notes = self.notes.clone();
        if trim > 0.0 {
            notes.push(
                "the layers' ranges leave out their rarest values, which makes their steps finer".into(),
            );
        }
        notes.extend(float_note(&model.network.layers));
        Ok(Quantized { deviation: judge.deviation_of(&model)?, model, notes })
    }

    fn int8_model(&self, body: usize, trim: f32) -> Result<Model> {
        let float = &self.float;
        let Placement { network, origins } = Placement::new(&float.network, body, &self.calibration);
        if !network.layers.iter().any(|layer| layer.int8) {
            return Err(Error::mismatch("none of the model's layers can be int8", "use it as it is"));
        }
        let first = Affine::spanning(if self.saturates {
            [-1.0, 1.0]
        } else {
            self.calibration.range(0, true, trim)
        });
        let mut originals = float.parts()?.into_iter();
        let mut parts = vec![];
        let mut scales = Vec::<Quantisation>::new();
        for ((&layer, origin), number) in network.layers.iter().zip(origins).zip(1..) {
            let inputs = Quantisation::of_inputs(&layer, number, first, &scales);
            let [before, after] = [false, true].map(|after| self.calibration.range(origin, after, trim));
            let Scales { sums, output, .. } = Scales::choose(&layer, &inputs, before, after);
            scales.push(Quantisation::new(sums, output));
            let original = if converts(&layer) { None } else { originals.next() };
            parts.push(original.map_or(Part::new(layer, vec![], vec![]), |part| Part { layer, ..part }));
        }
        let mut model = Model::from_int8_parts(float.input(), first, &parts, &scales, float.labels.clone())?;
        model.network.names = network.names;
        Ok(model)
    }
}

fn converts(layer: &Layer) -> bool {
    matches!(layer.kind, Kind::Quantize | Kind::Dequantize)
}

/// Says which layers stay float, if any do.
fn float_note(layers: &[Layer]) -> Option<String> {
    const CALL: &str = "so firmware calls `predict`, not `predict_int8`";
    let first = layers.iter().position(|layer| !layer.int8)?;
    if layers[first..].iter().all(|layer| !layer.int8 || converts(layer)) {
        return Some(format!("from layer {} on it is float, {CALL}", first + 1));
    }
    let floats = layers.iter().zip(1..).filter(|(layer, _)| !layer.int8);
    let floats: Vec<String> =
        floats.map(|(layer, number)| format!("{number} ({})", layer.kind.name())).collect();
    let note = format!("these layers stay float: {}", floats.join(", "));
    Some(if layers[layers.len() - 1].int8 { note } else { format!("{note}; {CALL}") })
}

/// Whether it may come before a max pool as well as after it: it never falls, and takes any value.
fn commutes_with_max(activation: Activation) -> bool {
    use Activation::{Arctan, LeakyRelu, Relu, Relu6, Sigmoid, Tanh};
    matches!(activation, Relu | Relu6 | LeakyRelu | Tanh | Sigmoid | Arctan)
}

/// The same model as int8 layers can have it. A batch normalisation that could not be folded becomes a
/// 1x1 depthwise convolution, a merged pool's activation moves to its convolution where it may, and a closing
/// log softmax becomes a softmax.
fn in_int8_form(mut model: Model) -> Result<Model> {
    model.plan.steps().iter().try_for_each(|step| step.absorb_statistics(&mut model.theta))?;
    let rewrite = |(step, mut part): (&Step, Part)| {
        if [part.layer, step.as_applied()].iter().any(|layer| commutes_with_max(layer.activation)) {
            part.layer = step.as_applied();
        }
        if let Kind::BatchNorm { .. } = part.layer.kind {
            part.layer.kind = Layer::depthwise(1).kind;
            part.statistics.clear();
        }
        part.plain(step.input().channels)
    };
    let mut parts = model.plan.steps().iter().zip(model.parts()?).map(rewrite).collect::<Result<Vec<_>>>()?;
    if let Some(Part { layer: last @ Layer { activation: Activation::LogSoftmax, .. }, .. }) =
        parts.last_mut()
    {
        *last = last.softmax();
    }
    model.with_parts(&parts, model.labels.clone())
}
