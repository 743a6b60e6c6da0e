//! Every instruction set against the plain reference.

use fastrand::Rng;
use picnn_core::*;

use crate::reference::Tape;
use crate::support::*;

/// Returns whether the gradient was compared too, which it is unless a value sits on a corner.
pub fn matches_reference(input: Shape, layers: &[Layer], job: Job, samples: usize, random: &mut Rng) -> bool {
    let training = Job { training: true, ..job };
    let first = plan(input, layers, training);
    let (theta, x) = (weights(&first, random), values(random, samples * input.size()));
    let (len, targets) = (first.output().size(), values(random, samples * first.output().size()));

    let (tape, y) = Tape::run(&plan(input, layers, job), &theta, &x);
    // An exponential may leave the range in which `f32` keeps enough digits.
    if tape.values.iter().any(|value| value.abs() > 1e6) {
        return false;
    }
    let outputs: Vec<f64> = y.iter().map(|&var| tape.values[var]).collect();
    let (tape, y) = Tape::run(&first, &theta, &x);
    let slopes =
        y.iter().zip(&targets).map(|(&var, &t)| (var, (tape.values[var] - f64::from(t)) / len as f64));
    let gradient = tape.gradient(slopes);

    let comparable = tape.margin > 2e-6 && !first.trainable().is_empty();
    // A plan may also be for more lanes than the CPU has.
    for lanes in levels().into_iter().chain((lanes(MAX_LANES) < MAX_LANES).then_some(MAX_LANES)) {
        let what = (input, layers, job.lanes(lanes), samples);
        assert_close(&predict(&plan(input, layers, job.lanes(lanes)), &theta, &x), &outputs, 5e-5, &what);
        if comparable {
            let found = learn(&plan(input, layers, training.lanes(lanes)), &theta, &x, &targets, Cost::Mse).1;
            assert_close(&found, &gradient[first.trainable()], 3e-4, &what);
        }
    }
    comparable
}

#[test]
fn the_widest_vectors_are_chosen_at_run_time() {
    let expected: &[usize] = cfg_select! {
        target_arch = "x86_64" => match (is_x86_feature_detected!("avx512vbmi2"), is_x86_feature_detected!("avx2")) {
            (true, _) => &[1, 8, 16],
            (_, true) => &[1, 8],
            _ => &[1],
        },
        target_arch = "aarch64" => &[1, 4],
        _ => &[1],
    };
    assert_eq!(levels(), expected);
}

#[test]
fn random_networks() {
    let compared = (0..400).filter(|&seed| {
        let random = &mut Rng::with_seed(seed);
        let ((input, layers), samples) = (random_network(random), random.choice([1, 1, 2, 3, 5, 9]).unwrap());
        let frozen = if random.usize(..5) == 0 { random.usize(..layers.len()) } else { 0 };
        matches_reference(
            input,
            &layers,
            Job::infer().samples(samples + random.usize(..3)).frozen(frozen),
            samples,
            random,
        )
    });
    assert!(compared.count() > 300);
}

/// Full bundles, part of one, and fewer samples than were planned.
#[test]
fn random_networks_in_bundles() {
    let mut lengths = vec![];
    for seed in 0..500 {
        let random = &mut Rng::with_seed(seed);
        let ((input, layers), samples) = (random_network(random), random.choice([3, 8, 13, 16, 19]).unwrap());
        let frozen = if random.usize(..5) == 0 { random.usize(..layers.len()) } else { 0 };
        let job = Job::infer().samples(32).frozen(frozen).here();
        let training = plan(input, &layers, Job { training: true, ..job });
        if training.bundle() > 1
            && training.macs() < 30_000
            && matches_reference(input, &layers, job, samples, random)
        {
            lengths.push(layers.len());
        }
    }
    assert_eq!(
        lengths.iter().filter(|&&layers| layers > 2).count() > 20,
        lanes(MAX_LANES) > 1,
        "{lengths:?}"
    );
}

#[test]
fn dropout_is_the_same_in_bundles() {
    let layers = [Layer::conv(3, 3).tanh(), Layer::dropout(0.4), Layer::conv(2, 3), Layer::dense(2)];
    let (input, job, random) = (Shape::new(9, 8, 1), Job::train().samples(31), &mut Rng::with_seed(3));
    let [plain, bundled] = [job, job.here()].map(|job| plan(input, &layers, job));
    assert_eq!([plain.bundle(), bundled.bundle()], [1, lanes(MAX_LANES)]);
    let (theta, x, targets) =
        (weights(&plain, random), values(random, 31 * input.size()), values(random, 62));
    let [expected, found] = [plain, bundled].map(|plan| learn(&plan, &theta, &x, &targets, Cost::Mse).1);
    assert_close(&found, &expected.into_iter().map(f64::from).collect::<Vec<_>>(), 1e-5, &"dropout");
}

#[test]
fn batch_normalisation_has_room_at_every_width() {
    for (channels, columns) in (1..=160).flat_map(|channels| [(channels, 17), (channels, 30)]) {
        let (input, random) = (Shape::new(1, columns, channels), &mut Rng::with_seed(1));
        let plan = plan(input, &[Layer::batch_norm()], Job::infer());
        let outputs = predict(&plan, &weights(&plan, random), &values(random, input.size()));
        assert_eq!(outputs.len(), input.size());
    }
}

#[test]
fn inputs_of_many_bands() {
    let networks: [&[Layer]; 4] = [
        &[Layer::conv(5, 3).same().tanh(), Layer::conv(6, 3).same(), Layer::max_pool(2)],
        &[Layer::conv(18, 3).same(), Layer::max_pool(2), Layer::conv(4, 2).stride(2)],
        &[
            Layer::depthwise(3).same().tanh(),
            Layer::depthwise(5).same(),
            Layer::depthwise(3).stride(2).same(),
        ],
        &[Layer::conv(7, 1), Layer::conv(7, 3).same().tanh(), Layer::add(1), Layer::avg_pool(3)],
    ];
    for layers in networks {
        let mut random = Rng::with_seed(1);
        assert!((0..8).any(|_| matches_reference(
            Shape::new(37, 41, 2),
            layers,
            Job::infer().samples(2),
            2,
            &mut random
        )));
    }
}

/// These take Winograd's way wherever there are vectors: with few blocks 2x2 at a time, else 4x4.
#[test]
fn wide_3x3_convolutions() {
    let compared = (0..40).filter(|&seed| {
        let random = &mut Rng::with_seed(seed);
        let input = Shape::new(random.usize(4..=17), random.usize(4..=14), random.usize(12..=20));
        let conv = Layer::conv(random.usize(12..=18), 3).tanh();
        // The first layer is there to be given a gradient.
        let layers =
            [Layer::depthwise(1), if random.bool() { conv } else { conv.same() }, Layer::max_pool(2)];
        let (layers, samples) = (&layers[..random.usize(2..=3)], random.usize(1..=3));
        matches_reference(
            input,
            layers,
            Job::infer().samples(random.choice([3, 12]).unwrap()),
            samples,
            random,
        )
    });
    assert!(compared.count() > 25);
}

/// Whole vectors of maps slide along their rows. One map more, or a fourth tap, takes the general way.
#[test]
fn wide_depthwise_convolutions() {
    let compared = (0..80).filter(|&seed| {
        let random = &mut Rng::with_seed(seed);
        let input =
            Shape::new(random.usize(4..=7), random.usize(4..=19), random.choice([16, 16, 32, 17]).unwrap());
        let layer = Layer::depthwise(random.choice([3, 3, 3, 4]).unwrap())
            .strides([random.usize(1..=3), random.usize(1..=2)])
            .padding(Padding::Cells([(); 2].map(|()| [(); 2].map(|()| random.choice([0, 1, 1, 2]).unwrap()))))
            .activation(random.choice([Activation::None, Activation::Relu, Activation::Relu6]).unwrap());
        matches_reference(input, &[Layer::depthwise(1), layer], Job::infer().samples(2), 2, random)
    });
    assert!(compared.count() > 60);
}

/// A `const` plan cannot know the CPU.
#[test]
fn a_plan_for_vectors_runs_without_them() {
    let layers =
        [Layer::conv(2, 3).tanh(), Layer::conv(16, 1), Layer::conv(16, 3).same(), Layer::max_pool(2)];
    let (input, random) = (Shape::new(18, 20, 1), &mut Rng::with_seed(4));
    let [narrow, wide] = [1, 2].map(|lanes| plan(input, &layers, Job::train().lanes(lanes)));
    let (theta, x, targets) =
        (weights(&wide, random), values(random, input.size()), values(random, wide.output().size()));
    let [expected, found] = [narrow, wide].map(|plan| learn(&plan, &theta, &x, &targets, Cost::Mse).1);
    assert_close(&found, &expected.into_iter().map(f64::from).collect::<Vec<_>>(), 1e-5, &"two lanes");
}

/// Layers this large are split, and are too slow for the tape. One thread, checked above, is the reference.
#[test]
fn threads_that_share_a_layer_get_the_same_result() {
    let layers = [
        Layer::conv(24, 3).same().tanh(),
        Layer::conv(16, 3),
        Layer::depthwise(5).same(),
        Layer::batch_norm(),
        Layer::conv(13, 3).method(Method::Fft),
        Layer::conv(21, 3).same().tanh(),
        Layer::max_pool(2),
        Layer::avg_pool(3).stride(2),
        Layer::dense(301),
    ];
    let (input, random) = (Shape::new(61, 67, 3), &mut Rng::with_seed(2));
    // With fewer lanes, less work is worth a thread: 4 splits every layer.
    for (samples, threads, lanes) in [(1, 2, 4), (3, 3, 8), (2, 5, 16), (19, 2, 8)] {
        let [alone, shared] = [1, threads].map(|threads| {
            plan(input, &layers, Job::train().samples(samples).threads(threads).lanes(lanes).here())
        });
        let (theta, x, targets) =
            (weights(&alone, random), values(random, samples * input.size()), values(random, samples * 301));
        let wide = |values: Vec<f32>| values.into_iter().map(f64::from).collect::<Vec<_>>();
        assert_close(&predict(&shared, &theta, &x), &wide(predict(&alone, &theta, &x)), 1e-5, &threads);
        let [expected, found] = [alone, shared].map(|plan| learn(&plan, &theta, &x, &targets, Cost::Mse).1);
        assert_close(&found, &wide(expected), 1e-4, &threads);
    }
}

#[test]
fn activations_are_accurate_over_their_whole_range() {
    let x: Vec<f32> =
        (-400..=400).map(|n| (n as f32 / 30.0).sinh() / 500.0).chain([1e30, -1e30, 1e-20]).collect();
    let exact = [
        (Activation::Tanh, f64::tanh as fn(f64) -> f64),
        (Activation::Arctan, f64::atan),
        (Activation::Sigmoid, |x| 1.0 / (1.0 + (-x).exp())),
        (Activation::Silu, |x| x / (1.0 + (-x).exp())),
        (Activation::Softplus, |x| x.max(0.0) + (-x.abs()).exp().ln_1p()),
        (Activation::Abs, f64::abs),
    ];
    for (lanes, (activation, exact)) in levels().into_iter().flat_map(|lanes| exact.map(|pair| (lanes, pair)))
    {
        let plan =
            plan(Shape::flat(x.len()), &[Layer::flatten().activation(activation)], Job::infer().lanes(lanes));
        for (&x, y) in x.iter().zip(predict(&plan, &[], &x)) {
            let expected = exact(x.into());
            assert!(
                (f64::from(y) - expected).abs() <= 5e-7 * expected.abs() + 1e-24,
                "{activation:?}({x}) = {y}"
            );
        }
    }
}

#[test]
fn gelu_is_accurate_far_into_its_tail() {
    let x: Vec<f32> = (-800..=800).map(|n| n as f32 / 100.0).collect();
    let layers = [Layer::flatten().activation(Activation::Gelu)];
    for lanes in levels() {
        let plan = plan(Shape::flat(x.len()), &layers, Job::infer().lanes(lanes));
        for (x, y) in x.iter().map(|&x| f64::from(x)).zip(predict(&plan, &[], &x)) {
            let expected = x * 0.5 * libm::erfc(-x / std::f64::consts::SQRT_2);
            // Rounding x² costs more digits the further out it is.
            let limit = (6e-7 + 2e-7 * x.min(0.0).powi(2)) * expected.abs();
            assert!((f64::from(y) - expected).abs() <= limit, "gelu({x}) = {y}");
        }
    }
}

#[test]
fn scaling_is_applied_by_channel() {
    let plan = plan(Shape::new(1, 38, 3), &[Layer::flatten()], Job::infer());
    let mut arena = arena(&plan);
    let mut runner =
        Runner::new(&plan, &[], &mut arena).unwrap().scaling(Scaling(&[[1.0, 0.0], [2.0, 0.0], [0.5, -1.0]]));
    assert_eq!(
        runner.predict(Sample::Bytes(&[1, 2, 4, 10, 20, 40].repeat(19))).unwrap(),
        [1.0, 4.0, 1.0, 10.0, 40.0, 19.0].repeat(19)
    );
    assert_eq!(
        runner.predict(Sample::Bytes(&[1])),
        Err(Error::Length { buffer: "the sample", expected: 114, found: 1 })
    );
}
