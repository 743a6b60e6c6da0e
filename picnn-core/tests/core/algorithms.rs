//! Each way to convolve, forced, against the one-lane kernel that the plain reference checks.

use fastrand::Rng;
use picnn_core::*;

use crate::support::*;

fn widen(values: Vec<f32>) -> Vec<f64> {
    values.into_iter().map(f64::from).collect()
}

/// Two convolutions that every algorithm can take, so that the second passes a gradient back.
fn convolutions(random: &mut Rng) -> (Shape, Vec<Layer>) {
    let input = Shape::new(random.usize(8..14), random.usize(8..19), random.usize(8..20));
    let first = Layer::conv(random.usize(8..35), 3).same().tanh();
    let second =
        Layer::conv(random.usize(1..35), 3).padding(random.choice([Padding::Valid, Padding::Same]).unwrap());
    let pool = random.bool().then_some(Layer::max_pool(2));
    (input, [first, second].into_iter().chain(pool).collect())
}

#[test]
fn each_algorithm_runs_when_forced_and_gives_the_same_outputs_and_gradients() {
    for (algorithm, seed) in
        Algorithm::ALL.into_iter().flat_map(|algorithm| (0..6).map(move |seed| (algorithm, seed)))
    {
        let random = &mut Rng::with_seed(seed);
        let (input, layers) = convolutions(random);
        let job = Job { bundles: true, ..Job::train().samples(random.usize(2..5)) };
        let plain = plan(input, &layers, job.lanes(1));
        let theta = weights(&plain, random);
        let x = values(random, job.samples * input.size());
        let targets = values(random, job.samples * plain.output().size());
        let outputs = widen(predict(&plain, &theta, &x));
        let gradient = widen(learn(&plain, &theta, &x, &targets, Cost::Mse).1);

        for lanes in levels() {
            let forced = plan(input, &layers, job.lanes(lanes).algorithm(algorithm));
            let what = (algorithm, lanes, input, &layers);
            let needs_vectors = algorithm != Algorithm::Fft;
            let expected = if lanes == 1 && needs_vectors { Algorithm::Direct } else { algorithm };
            assert!(forced.steps()[..2].iter().all(|step| step.algorithm() == Some(expected)), "{what:?}");
            assert_close(&predict(&forced, &theta, &x), &outputs, 1e-4, &what);
            assert_close(&learn(&forced, &theta, &x, &targets, Cost::Mse).1, &gradient, 1e-3, &what);
        }
    }
}

#[test]
fn a_layer_that_an_algorithm_does_not_suit_is_direct() {
    let layers = [Layer::conv(16, 3).dilation([2, 2]), Layer::dense(2)];
    for algorithm in [Algorithm::ByRows, Algorithm::Winograd2, Algorithm::Winograd4, Algorithm::Fft] {
        let plan = plan(Shape::new(9, 9, 16), &layers, Job::infer().algorithm(algorithm));
        let algorithms: Vec<_> = plan.steps().iter().map(Step::algorithm).collect();
        assert_eq!(algorithms, [Some(Algorithm::Direct), None], "{algorithm:?}");
    }
}
