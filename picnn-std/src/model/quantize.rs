//! Turning a float model into an int8 one, by watching the ranges of its values on some data.

use picnn_core::{Affine, Runner, Scales, Step};

use super::Model;
use super::parts::{Part, Quantisation};
use crate::memory::zeros;
use crate::{Activation, Dataset, Error, Kind, Layer, Result};

/// More samples than this hardly widen the ranges.
const CALIBRATION_SAMPLES: usize = 2000;

/// The least and greatest values of a layer: before its activation, and after.
type Ranges = [[f32; 2]; 2];

impl Model {
    /// An int8 copy: a quarter of the size, and inference with integers alone, with the same bytes on every
    /// CPU. Its scales are fitted to up to 2,000 samples from all over `data`, which needs no labels.
    pub fn quantize(&self, data: &Dataset) -> Result<Self> {
        if self.is_quantized() {
            return Err(Error::mismatch(
                "the model is int8 already",
                "quantise the float model that it came from",
            ));
        }
        let float = self.folded()?.in_int8_form()?;
        let ranges = float.calibrate(data)?;
        let (first, mut scales) = (Affine::spanning(ranges[0][1]), Vec::<Quantisation>::new());
        for (layer, number) in float.network.layers.iter().zip(1..) {
            let inputs = layer.sources(number).map(|source| Quantisation::of_output(source, first, &scales));
            let Scales { sums, output, .. } =
                Scales::choose(layer, inputs, ranges[number][0], ranges[number][1]);
            scales.push(Quantisation::new(sums, output));
        }
        Self::from_int8_parts(float.input(), first, &float.parts()?, &scales, float.labels)
    }

    /// Whether any of its layers are int8.
    pub fn is_quantized(&self) -> bool {
        self.network.layers.iter().any(|layer| layer.int8)
    }

    /// The same model as int8 layers can have it. A batch normalisation that could not be folded becomes a
    /// 1x1 depthwise convolution, a merged pool's activation moves to its convolution, and a closing log
    /// softmax becomes a softmax.
    fn in_int8_form(mut self) -> Result<Self> {
        self.plan.steps().iter().try_for_each(|step| step.absorb_statistics(&mut self.theta))?;
        let rewrite = |(step, mut part): (&Step, Part)| {
            part.layer = step.as_applied();
            if let Kind::BatchNorm { .. } = part.layer.kind {
                (part.layer.kind, part.statistics) = (Layer::depthwise(1).kind, vec![]);
            }
            part.plain(step.input().channels)
        };
        let mut parts =
            self.plan.steps().iter().zip(self.parts()?).map(rewrite).collect::<Result<Vec<_>>>()?;
        if let Some(Part { layer: last @ Layer { activation: Activation::LogSoftmax, .. }, .. }) =
            parts.last_mut()
        {
            *last = last.softmax();
        }
        Self::from_parts(self.input(), &parts, self.labels)
    }

    /// The ranges of the input and of each layer.
    fn calibrate(&self, data: &Dataset) -> Result<Vec<Ranges>> {
        Error::require(!data.is_empty(), "the number of samples", 0, "at least 1")?;
        let chosen = (0..data.len().min(CALIBRATION_SAMPLES) as u32).collect::<Vec<_>>();
        let plan = &self.plan;
        let (mut arena, mut ranges) =
            (zeros(plan.arena_len())?, vec![[[0.0_f32; 2]; 2]; 1 + self.network.layers.len()]);
        let mut runner = Runner::new(plan, &self.theta, &mut arena)?.scaling(self.scaling());
        for part in self.match_shape(data)?.shuffled(0).select(&chosen).parts(1) {
            let part = part?;
            for index in 0..part.len() {
                runner.load([part.sample(index)])?.observe(&mut |layer, activated, values| {
                    let range = &mut ranges[layer][usize::from(activated)];
                    *range = values
                        .iter()
                        .fold(*range, |[least, most], &value| [least.min(value), most.max(value)]);
                });
            }
        }
        Ok(ranges)
    }
}
