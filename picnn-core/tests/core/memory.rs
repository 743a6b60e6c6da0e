//! Short runs of many kernels, for `.ci/checks/memory`. They leave out the reference, which valgrind makes too slow.

use fastrand::Rng;
use picnn_core::*;

use crate::graphs::{Graph, closed, float_kinds};
use crate::support::*;

fn predict_and_learn(input: Shape, layers: &[Layer], job: Job, random: &mut Rng) {
    for lanes in levels() {
        let job = job.lanes(lanes);
        let inference = plan(input, layers, job);
        let training = plan(input, layers, Job { training: true, ..job });
        let theta = weights(&training, random);
        let x = values(random, job.samples * input.size());
        let outputs = predict(&inference, &theta, &x);
        assert!(outputs.iter().all(|y| !y.is_nan()), "{input} {layers:?} {job:?}");
        if !training.trainable().is_empty() {
            learn(&training, &theta, &x, &outputs, Cost::Mse);
        }
    }
}

#[test]
fn chains() {
    for seed in 0..150 {
        let random = &mut Rng::with_seed(seed);
        let (input, layers) = random_network(random);
        if plan(input, &layers, Job::infer()).macs() < 30_000 {
            let samples = if seed % 5 == 0 { 8 } else { random.usize(1..=2) };
            predict_and_learn(input, &layers, Job::infer().samples(samples).here(), random);
        }
    }
}

#[test]
fn forks() {
    for seed in 0..200 {
        let random = &mut Rng::with_seed(seed);
        let Graph { input, layers, .. } = Graph::random(random, &float_kinds());
        predict_and_learn(input, &closed(&layers), Job::infer().samples(random.usize(1..=2)), random);
    }
}

#[test]
fn each_algorithm() {
    let layers = [Layer::depthwise(3).same(), Layer::conv(13, 3).same(), Layer::max_pool(2)];
    for algorithm in Algorithm::ALL {
        let job = Job { algorithm: Some(algorithm), ..Job::infer().samples(2).here() };
        predict_and_learn(Shape::new(6, 10, 16), &layers, job, &mut Rng::with_seed(1));
    }
}
