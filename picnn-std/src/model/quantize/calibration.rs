//! The ranges of a float model's values on some samples.

use picnn_core::Runner;

use crate::memory::{collect, zeros};
use crate::{Activation, Dataset, Model, Plan, Result};

/// The least and the greatest of some values.
pub type Range = [f32; 2];

const EMPTY: Range = [f32::INFINITY, f32::NEG_INFINITY];

fn widened([least, most]: Range, value: f32) -> Range {
    [least.min(value), most.max(value)]
}

fn widen_channels(channels: &mut [Range], values: &[f32]) {
    for pixel in values.chunks(channels.len()) {
        channels.iter_mut().zip(pixel).for_each(|(range, &value)| *range = widened(*range, value));
    }
}

/// A layer that computes nothing is not observed: it has its input's ranges.
fn fill_unseen(plan: &Plan, layers: &mut [[Vec<Range>; 2]]) {
    for (step, number) in plan.steps().iter().zip(1..) {
        if !layers[number][1].is_empty() {
            continue;
        }
        let source = step.layer().inputs.source(0, number);
        layers[number][1] = layers[source][1].clone();
        // A pool that is fused into a convolution has its activation applied, and observed, there.
        if step.layer().activation != Activation::None && !layers[source][0].is_empty() {
            layers[source][1] = layers[source][0].clone();
        }
    }
}

pub struct Calibration {
    /// Each sample's range in the input and in each layer: before its activation, and after.
    layers: Vec<[Vec<Range>; 2]>,
    /// The range of each channel of the input, after the preprocessing.
    pub inputs: Vec<Range>,
    /// The range of each channel of the output.
    pub outputs: Vec<Range>,
}

impl Calibration {
    pub fn new(float: &Model, samples: &Dataset) -> Result<Self> {
        let plan = float.plan();
        let mut layers = vec![[vec![], vec![]]; 1 + plan.steps().len()];
        let mut inputs = collect(plan.input().channels, std::iter::repeat(EMPTY))?;
        let mut outputs = collect(plan.output().channels, std::iter::repeat(EMPTY))?;
        let mut arena = zeros(plan.arena_len())?;
        let mut runner = Runner::new(plan, float.theta(), &mut arena)?.scaling(float.scaling());
        for part in samples.parts(1) {
            let part = part?;
            for index in 0..part.len() {
                let found = runner.load([part.sample(index)])?.observe(&mut |layer, activated, values| {
                    layers[layer][usize::from(activated)].push(values.iter().copied().fold(EMPTY, widened));
                    if layer == 0 {
                        widen_channels(&mut inputs, values);
                    }
                });
                widen_channels(&mut outputs, found);
            }
        }
        fill_unseen(plan, &mut layers);
        Ok(Self { layers, inputs, outputs })
    }

    /// Whether any two samples gave different ranges.
    pub fn saw_variety(&self) -> bool {
        self.layers.iter().flatten().any(|samples| samples.iter().any(|range| *range != samples[0]))
    }

    /// The range of a layer, or for 0 of the input. At each end a share `trim` of the samples reach beyond it.
    pub fn range(&self, layer: usize, activated: bool, trim: f32) -> Range {
        let samples = &self.layers[layer][usize::from(activated)];
        let skipped = (trim * samples.len() as f32) as usize;
        let end = |side: usize, outwards: f32| {
            let mut reaches: Vec<f32> = samples.iter().map(|range| outwards * range[side]).collect();
            reaches.sort_unstable_by(|a, b| b.total_cmp(a));
            reaches.get(skipped).map_or(0.0, |reach| outwards * reach)
        };
        [end(0, -1.0), end(1, 1.0)]
    }
}
