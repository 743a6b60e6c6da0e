//! Turning a float model into an int8 one, by watching the ranges of its values on some data.

use picnn_core::{Affine, Job, Runner, Scales, Step};

use super::Model;
use crate::{Dataset, Error, Kind, Layer, Network, Result};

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
        let layers = float.network.layers.iter().map(|&layer| Layer { int8: true, ..layer }).collect();
        let network = Network { layers, ..Network::new(float.input()) };
        let plan = network.plan(Job::infer())?;
        let (mut theta, mut outputs) = (vec![0.0; plan.parameters()], vec![Affine::spanning(ranges[0][1])]);
        for ((old, new), number) in float.plan.steps().iter().zip(plan.steps()).zip(1..) {
            let inputs = new.layer().sources(number).map(|source| outputs[source.unwrap_or(0)]);
            let scales = Scales::choose(new.layer(), inputs, ranges[number][0], ranges[number][1]);
            new.quantise(
                &float.theta[old.weights().start..old.biases().end],
                &scales,
                float.scaling(),
                &mut theta,
            )?;
            outputs.push(scales.output);
        }
        Self::assemble(network, theta, float.labels)
    }

    /// Whether any of its layers are int8.
    pub fn is_quantized(&self) -> bool {
        self.network.layers.iter().any(|layer| layer.int8)
    }

    /// The same model as int8 layers can have it. A batch normalisation that could not be folded becomes a
    /// 1x1 depthwise convolution, and a merged pool's activation moves to its convolution.
    fn in_int8_form(self) -> Result<Self> {
        let rewrite = |step: &Step| match *step.layer() {
            layer @ Layer { kind: Kind::BatchNorm { .. }, .. } => {
                Layer { kind: Layer::depthwise(1).kind, ..layer }
            }
            layer => layer.activation(step.applied_activation()),
        };
        let mut theta = self.theta.clone();
        for step in self.plan.steps() {
            step.absorb_statistics(&mut theta)?;
        }
        theta.truncate(self.plan.trainable().end);
        Self::assemble(
            Network { layers: self.plan.steps().iter().map(rewrite).collect(), ..Network::new(self.input()) },
            theta,
            self.labels,
        )
    }

    /// The ranges of the input and of each layer.
    fn calibrate(&self, data: &Dataset) -> Result<Vec<Ranges>> {
        Error::require(!data.is_empty(), "the number of samples", 0, "at least 1")?;
        let chosen = (0..data.len().min(CALIBRATION_SAMPLES) as u32).collect::<Vec<_>>();
        let plan = &self.plan;
        let (mut arena, mut ranges) =
            (vec![0.0; plan.arena_len()], vec![[[0.0_f32; 2]; 2]; 1 + self.network.layers.len()]);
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
