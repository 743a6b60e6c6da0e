//! int8 layers against LiteRT's reference kernels. `tests/peers/int8.py` made the fixture.

use picnn_core::{Affine, Job, Runner, Sample, Scales, Scaling};
use picnn_std::{Activation, Network};

#[derive(serde::Deserialize)]
struct Case {
    network: String,
    weights: Vec<Vec<f32>>,
    /// These two have the input's, then each layer's.
    scales: Vec<(f32, i32)>,
    bytes: Vec<String>,
}

fn bytes(hex: &str) -> Vec<i8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap() as i8).collect()
}

/// What the case's first `count` layers give.
fn run(case: &Case, count: usize, lanes: usize) -> Vec<i8> {
    let mut network: Network = case.network.parse().unwrap();
    network.layers.truncate(count);
    network.layers.iter_mut().for_each(|layer| layer.int8 = true);
    let (plan, affine) = (network.plan(Job::infer().lanes(lanes)).unwrap(), |at: usize| Affine {
        scale: case.scales[at].0,
        zero: case.scales[at].1,
    });
    let (mut theta, mut arena) = (vec![0.0; plan.parameters()], vec![0.0; plan.arena_len()]);
    for (step, number) in plan.steps().iter().zip(1..) {
        let inputs = &step.layer().sources(number).map(affine).collect::<Vec<_>>();
        let sums = if step.layer().activation == Activation::Softmax { inputs[0] } else { affine(number) };
        step.quantise(
            &case.weights[number - 1],
            &Scales { inputs, sums, output: affine(number), weights: &[], biases: &[] },
            Scaling::NONE,
            &mut theta,
        )
        .unwrap();
    }
    let real: Vec<f32> = bytes(&case.bytes[0])
        .iter()
        .map(|&byte| (i32::from(byte) - affine(0).zero) as f32 * affine(0).scale)
        .collect();
    let mut runner = Runner::new(&plan, &theta, &mut arena).unwrap();
    real.chunks(plan.input().size())
        .flat_map(|sample| runner.load([Sample::Floats(sample)]).unwrap().predict_int8().unwrap().to_vec())
        .collect()
}

#[test]
fn every_layer_gives_the_same_bytes_and_softmax_is_within_one() {
    let cases: Vec<Case> = serde_json::from_str(include_str!("../fixtures/litert.json")).unwrap();
    assert_eq!(cases.len(), 2);
    for case in &cases {
        let network: Network = case.network.parse().unwrap();
        for (layer, count) in network.layers.iter().zip(1..) {
            for lanes in [1, 8, 16] {
                let (found, expected) = (run(case, count, lanes), bytes(&case.bytes[count]));
                assert_eq!(found.len(), expected.len());
                let wrong = found
                    .iter()
                    .zip(&expected)
                    .filter(|(a, b)| a.abs_diff(**b) > u8::from(layer.activation == Activation::Softmax));
                assert_eq!(wrong.count(), 0, "of {} bytes, with {lanes} lanes: {layer:?}", found.len());
            }
        }
    }
}
