//! Each layer's float twin: its real weights and, for an int8 layer, the scales that round its values.

use picnn_core::{Affine, Int8Record, Int8Table, Step, Weights};

use crate::memory::{collect, zeros};
use crate::model::parts::Part;
use crate::{Kind, Layer, Model, Network, Result};

pub struct Twin {
    pub part: Part,
    pub int8: Option<Rounding>,
}

pub struct Rounding {
    /// Of its first input.
    pub input: Affine,
    /// Of each map's weights, if it has kernels.
    pub weights: Vec<f32>,
    /// Of what goes into its activation, if that is a step of its own.
    pub sums: Option<Affine>,
    pub output: Affine,
}

impl Model {
    /// The scale of its samples, if they are int8.
    pub(super) fn sample_scale(&self) -> Option<Affine> {
        self.plan.steps().first()?.int8_record(&self.theta)?.samples()
    }

    pub(super) fn twins(&self) -> Result<Vec<Twin>> {
        // The scale of the input and of each layer's output.
        let mut scales = vec![self.sample_scale()];
        let mut twins = vec![];
        for (step, number) in self.plan.steps().iter().zip(1..) {
            let record = step.int8_record(&self.theta);
            let input = step.layer().sources(number).next().and_then(|source| scales[source]);
            scales.push(record.as_ref().map(Int8Record::output));
            twins.push(match record {
                Some(record) => int8_twin(step, &record, input.unwrap_or(record.output()))?,
                None => Twin { part: self.part(step)?, int8: None },
            });
        }
        Ok(twins)
    }
}

fn int8_twin(step: &Step, record: &Int8Record, input: Affine) -> Result<Twin> {
    let layer = *step.layer();
    let output = record.output();
    let zero = record.sum_zero();
    let sums = match record.table() {
        // Its table raises e to its sums, which its float twin does too.
        _ if layer.kind.weights() == Weights::Centres => None,
        Int8Table::None => None,
        Int8Table::Outputs(table) => {
            Some(Affine { scale: fit_step(&layer, table, zero, input, output)?, zero })
        }
        Int8Table::Exponentials(table) => Some(Affine { scale: exponential_step(table), zero }),
    };
    let before_table = sums.unwrap_or(output);
    let mut weights = zeros(step.parameters())?;
    record.read_floats(input, before_table, &mut weights)?;

    let maps = step.output().channels;
    let has_biases = matches!(layer.kind.weights(), Weights::ByMap | Weights::ByTap | Weights::Centres);
    let biases = weights.split_off(weights.len() - if has_biases { maps } else { 0 });
    // A map whose factor is 0 has weights of 0, in any scale.
    let scales = (0..maps).map_while(|map| record.weight_scale(map, input, before_table));
    let scales = collect(maps, scales.map(|scale| if scale.is_normal() { scale } else { 1.0 }))?;
    Ok(Twin {
        part: Part::new(layer, weights, biases),
        int8: Some(Rounding { input, weights: scales, sums, output }),
    })
}

/// The step between two logits, from a softmax's table. An entry near 1/e of the first shows it most finely.
fn exponential_step(table: &[u16]) -> f32 {
    let steps = table.iter().rposition(|&entry| entry > u16::MAX / 3).unwrap_or(0).max(1);
    (f32::from(u16::MAX) / f32::from(table[steps]).max(0.25)).ln().max(1e-6) / steps as f32
}

/// A record keeps no step for the bytes that go into its table, so this finds the one that best gives that table.
fn fit_step(layer: &Layer, table: &[i8], zero: i32, input: Affine, output: Affine) -> Result<f32> {
    let alone = Layer { activation: layer.activation, leak: layer.leak, ..Layer::new(Kind::Activation) };
    let activation = Network::new([1, 1, table.len()]).then(alone).build(0)?;
    let misfit = |step: f32| -> Result<f32> {
        let sums: Vec<f32> = (-128..128).map(|byte| step * (byte as f32 - zero as f32)).collect();
        let values = activation.predict(&sums[..])?;
        let bytes =
            values.iter().map(|value| (value / output.scale + output.zero as f32).clamp(-128.0, 127.0));
        let squares = bytes.zip(table).map(|(byte, &entry)| (byte - f32::from(entry)).powi(2));
        // Below 0, a root or a logarithm has no value to compare.
        Ok(squares.filter(|square| !square.is_nan()).sum())
    };

    // Powers of two from 2⁻³² to 2³², then ever finer steps around the best.
    let mut best = (f32::INFINITY, 1.0);
    for (count, spacing) in [(64, 0.5), (8, 6e-2), (8, 8e-3), (8, 1e-3), (8, 1e-4)] {
        let centre: f32 = best.1;
        for step in (-count..=count).map(|index| centre * (spacing * index as f32).exp2()) {
            let own = misfit(step)?;
            if own < best.0 {
                best = (own, step);
            }
        }
    }
    // A layer that only moves values keeps its input's step, which is known exactly.
    let keeps_step = zero == input.zero && misfit(input.scale)? <= 1.05 * best.0;
    Ok(if keeps_step { input.scale } else { best.1 })
}
