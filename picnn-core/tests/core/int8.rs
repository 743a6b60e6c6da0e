//! int8 layers: the same bytes from every instruction set, and within rounding of the float layers.

use fastrand::Rng;
use picnn_core::*;

use crate::support::*;

/// The layers' int8 twins with their θ, and the last one's output scale.
fn quantise(
    input: Shape,
    layers: &[Layer],
    floats: &[f32],
    x: &[f32],
    scaling: Scaling,
) -> (Vec<Layer>, Vec<f32>, Affine) {
    let int8: Vec<_> = layers.iter().map(|&layer| Layer { int8: true, ..layer }).collect();
    let (old, new) = (plan(input, layers, Job::infer()), plan(input, &int8, Job::infer()));
    let range = |values: &[f32]| {
        values.iter().fold([0.0_f32; 2], |[least, most], &value| [least.min(value), most.max(value)])
    };
    let mut theta = vec![0.0; new.parameters()];
    let mut outputs = vec![Affine::spanning(range(x))];
    for (index, layer) in int8.iter().enumerate() {
        let ranges = [Activation::None, layer.activation].map(|activation| {
            let so_far = [&layers[..index], &[layers[index].activation(activation)]].concat();
            let so_far = plan(input, &so_far, Job::infer().samples(x.len() / input.size()));
            range(&predict(&so_far, &floats[..so_far.parameters()], x))
        });
        let inputs: Vec<_> = layer.sources(index + 1).map(|source| outputs[source]).collect();
        let scales = Scales::choose(layer, &inputs, ranges[0], ranges[1]);
        let own = old.steps()[index];
        new.steps()[index]
            .quantise(&floats[own.weights().start..own.biases().end], &scales, scaling, &mut theta)
            .unwrap();
        outputs.push(scales.output);
    }
    (int8, theta, outputs[layers.len()])
}

#[test]
fn every_instruction_set_gives_the_same_bytes_near_the_floats() {
    let (mut close, mut count) = (0, 0);
    for seed in 0..650 {
        let random = &mut Rng::with_seed(seed);
        let ((input, layers), samples) = (random_network(random), random.usize(1..=3));
        if try_plan(
            input,
            &layers.iter().map(|&layer| Layer { int8: true, ..layer }).collect::<Vec<_>>(),
            Job::infer(),
        )
        .is_err()
        {
            continue;
        }
        let float = plan(input, &layers, Job::infer().samples(samples));
        let (floats, x) = (weights(&float, random), values(random, samples * input.size()));
        let (int8, theta, output) = quantise(input, &layers, &floats, &x, Scaling::NONE);
        let [first, rest @ ..] = &levels()
            .into_iter()
            .map(|lanes| predict(&plan(input, &int8, float.job().lanes(lanes)), &theta, &x))
            .collect::<Vec<_>>()[..]
        else {
            panic!()
        };
        rest.iter().for_each(|other| assert_eq!(other, first, "{input} {layers:?}"));
        let squares: f32 = first
            .iter()
            .zip(predict(&float, &floats, &x))
            .map(|(found, expected)| (found - expected).powi(2))
            .sum();
        let steps = (squares / first.len() as f32).sqrt() / output.scale;
        // One layer adds about a step of error. Several may magnify it, as when a softmax feeds another layer.
        assert!(layers.len() > 1 || first.len() < 8 || steps < 2.5, "{steps} steps off: {input} {layers:?}");
        (close, count) = (close + usize::from(steps < 4.0), count + 1);
    }
    assert!(count > 250 && close * 10 > count * 8, "{close} of {count}");
}

/// Frames of several bands, and scales from so coarse that every output is zero to so fine that sums overflow.
#[test]
fn large_frames_and_extreme_scales_give_the_same_bytes() {
    for seed in 0..400 {
        let random = &mut Rng::with_seed(seed);
        let (few, many) = (random.usize(1..=9), random.usize(1..=70));
        let [channels, maps] = if random.bool() { [few, many] } else { [random.usize(1..=many), few] };
        let (input, size) = (
            Shape::new(random.usize(9..50), random.usize(9..50), channels),
            [(); 2].map(|()| random.usize(1..=6)),
        );
        let layer = match seed % 8 {
            0..3 => Layer::conv_rect(maps, size),
            3..5 => Layer::depthwise_rect(size),
            5 => random.choice([Layer::max_pool_rect(size), Layer::avg_pool_rect(size)]).unwrap(),
            6 => random.choice([Layer::global_avg_pool(), Layer::dense(maps)]).unwrap(),
            _ => Layer::add(0),
        };
        let layer = layer.strides([(); 2].map(|()| random.choice([1, 1, 1, 2, 2, 3, 4]).unwrap()));
        let layer = if random.bool() { layer.same() } else { layer };
        let layers = match seed % 8 {
            0 => vec![layer.same(), Layer::max_pool(2)],
            7 => vec![Layer::depthwise(1), layer],
            _ => vec![layer],
        };
        let layers: Vec<_> = layers.into_iter().map(|layer| Layer { int8: true, ..layer }).collect();
        let one_lane = plan(input, &layers, Job::infer().lanes(1));
        let mut theta = vec![0.0; one_lane.parameters()];
        for step in one_lane.steps() {
            let mut affine = |powers| Affine {
                scale: (1.0 + random.f32()) * 2_f32.powi(random.i32(powers)),
                zero: if random.bool() { -128 } else { random.i32(-128..128) },
            };
            let (inputs, sums) =
                ([affine(-9..-5), affine(-9..-5)], affine(if seed % 3 == 0 { -40..20 } else { -7..-2 }));
            let scales = Scales {
                inputs: &inputs[..step.layer().inputs.len()],
                sums,
                output: sums,
                weights: &[],
                biases: &[],
            };
            step.quantise(&values(random, step.parameters()), &scales, Scaling::NONE, &mut theta).unwrap();
        }
        let x = values(random, input.size());
        let expected = predict(&one_lane, &theta, &x);
        for &lanes in &levels()[1..] {
            let found = predict(&plan(input, &layers, Job::infer().lanes(lanes)), &theta, &x);
            assert!(found == expected, "seed {seed}, {lanes} lanes: {input} {layers:?}");
        }
    }
}

/// Kernels are packed in blocks of words, which these fill and overflow.
#[test]
fn rounded_weights_give_the_record_of_their_floats_and_its_bytes_on_any_vectors() {
    for seed in 0..60 {
        let random = &mut Rng::with_seed(seed);
        let maps = random.usize(1..40);
        let input = Shape::new(3, 3, random.usize(1..80) * [1, 4][seed as usize % 2]);
        let kinds = [
            Layer::conv(maps, 1),
            Layer::conv(maps, 3),
            Layer::dense(maps),
            Layer::depthwise(3),
            Layer::conv_transpose(maps, 2),
        ];
        let layers = [Layer { int8: true, ..kinds[seed as usize % kinds.len()] }];
        let one_lane = plan(input, &layers, Job::infer().lanes(1));
        let step = one_lane.steps()[0];
        let maps = step.output().channels;
        let bytes = Vec::from_fn(step.parameters() - maps, |_| random.i8(-127..));
        let biases = values(random, maps);
        let floats: Vec<f32> =
            bytes.iter().map(|&byte| f32::from(byte) / 512.0).chain(biases.clone()).collect();
        let inputs = &[Affine { scale: 0.01, zero: random.i32(-128..128) }];
        let sums = Affine { scale: 0.05, zero: 0 };
        let scales = Scales { inputs, sums, output: sums, weights: &vec![1.0 / 512.0; maps], biases: &[] };

        let [mut theta, mut of_floats] = [(); 2].map(|()| vec![0.0_f32; one_lane.parameters()]);
        step.quantise_bytes(&bytes, &biases, &scales, Scaling::NONE, &mut theta).unwrap();
        step.quantise(&floats, &scales, Scaling::NONE, &mut of_floats).unwrap();
        assert!(theta.iter().zip(of_floats).all(|(a, b)| a.to_bits() == b.to_bits()), "seed {seed}");
        assert!(step.quantise_bytes(&bytes[1..], &biases, &scales, Scaling::NONE, &mut theta).is_err());

        let x = values(random, input.size());
        let expected = predict(&one_lane, &theta, &x);
        for &lanes in &levels()[1..] {
            let found = predict(&plan(input, &layers, Job::infer().lanes(lanes)), &theta, &x);
            assert!(found == expected, "seed {seed}, {lanes} lanes");
        }
    }
}

#[test]
fn bytes_are_scaled_as_shorts_are() {
    for channels in [1, 2, 3, 5] {
        for top in [0.9, 0.998, 1.0, 1.002, 1.1] {
            let (input, scaling) = (Shape::new(1, 257, channels), Scaling(&[[1.0 / 255.0, 0.0]]));
            let (int8, theta, _) =
                quantise(input, &[Layer::flatten()], &[], &vec![top; input.size()], scaling);
            let plan = plan(input, &int8, Job::infer());
            let mut arena = arena(&plan);
            let mut runner = Runner::new(&plan, &theta, &mut arena).unwrap();
            let bytes: Vec<u8> = (0..input.size()).map(|at| at as u8).collect();
            let shorts: Vec<i16> = bytes.iter().map(|&byte| byte.into()).collect();
            let found = runner.predict(&bytes[..]).unwrap().to_vec();
            assert_eq!(found, runner.predict(&shorts[..]).unwrap());
            let is_near =
                |(&byte, found): (&u8, f32)| ((f32::from(byte) / 255.0).min(top) - found).abs() < 0.003;
            assert!(bytes.iter().zip(found).all(is_near), "{channels} channels up to {top}");
        }
    }
}

/// A sum of 0.5 steps less a little: rounding twice takes it up, and rounding once down.
#[test]
fn convolutions_round_twice_and_dense_layers_once() {
    let (unit, quarter) = (Affine { scale: 1.0, zero: 0 }, Affine { scale: 4.0, zero: 0 });
    let scales = Scales { inputs: &[unit], sums: quarter, output: quarter, weights: &[], biases: &[] };
    for (layer, expected) in [(Layer::conv(1, 1), [1, 1, 0, -1, 1]), (Layer::dense(1), [0, 1, 0, -1, 1])] {
        let plan = plan(Shape::flat(2), &[Layer { int8: true, ..layer }], Job::infer().samples(5));
        let (mut theta, mut arena) = (vec![0.0; plan.parameters()], arena(&plan));
        plan.steps()[0].quantise(&[1.0, 127.0, 0.0], &scales, Scaling::NONE, &mut theta).unwrap();
        let samples = [[1_i16, 0], [2, 0], [-1, 0], [-3, 0], [3, 0]];
        let mut runner = Runner::new(&plan, &theta, &mut arena).unwrap();
        assert_eq!(runner.load(samples.iter().map(Sample::from)).unwrap().predict_int8().unwrap(), expected);
    }
}

/// TensorFlow Lite gives a map whose weights have died a bias of 2³⁰.
#[test]
fn a_sum_may_use_all_its_bits() {
    let (unit, coarse) = (Affine { scale: 1.0, zero: 0 }, Affine { scale: 3e7, zero: 0 });
    let biases = [1 << 30, -(1 << 30) - 128, 2_000_000_000, -2_000_000_000];
    let scales = Scales { inputs: &[unit], sums: coarse, output: coarse, weights: &[1.0], biases: &biases };
    for lanes in [1, 4, 8, 16] {
        for layer in [Layer::conv(4, 1), Layer::depthwise(1), Layer::dense(4)] {
            let plan = plan(Shape::flat(4), &[Layer { int8: true, ..layer }], Job::infer().lanes(lanes));
            let (mut theta, mut arena) = (vec![0.0; plan.parameters()], arena(&plan));
            let floats = vec![1.0; if layer.kind.name() == "depthwise" { 8 } else { 20 }];
            plan.steps()[0].quantise(&floats, &scales, Scaling::NONE, &mut theta).unwrap();
            let mut runner = Runner::new(&plan, &theta, &mut arena).unwrap();
            assert_eq!(
                runner.load([Sample::from(&[1_i16; 4])]).unwrap().predict_int8().unwrap(),
                [36, -36, 67, -67]
            );
        }
    }
}

#[test]
fn whole_numbers_are_scaled_as_floats_are() {
    let (input, scaling) = (Shape::new(1, 256, 2), Scaling(&[[1.0 / 255.0, 0.0], [0.004, -65.0]]));
    let (int8, theta, _) = quantise(input, &[Layer::flatten()], &[], &[[-0.217, 1.0]; 256].concat(), scaling);
    let plan = plan(input, &int8, Job::infer());
    let mut arena = arena(&plan);
    let mut runner = Runner::new(&plan, &theta, &mut arena).unwrap().scaling(scaling);
    let raw: Vec<i16> = (0..256).flat_map(|n| [n, 16_150 + 2 * n]).collect();
    let floats: Vec<f32> = raw.iter().map(|&raw| raw.into()).collect();
    let expected = runner.predict(&floats[..]).unwrap().to_vec();
    let different =
        runner.predict(&raw[..]).unwrap().iter().zip(&expected).filter(|(found, expected)| found != expected);
    assert!(different.inspect(|(found, expected)| assert!((*found - *expected).abs() < 0.005)).count() < 16);
    assert!((expected[2 * 100] - 100.0 / 255.0).abs() < 0.003 && (expected[2 * 100 + 1] - 0.4).abs() < 0.003);
}

#[test]
fn a_float_head_learns_on_an_int8_body_that_stays_apart() {
    let (input, random) = (Shape::new(8, 8, 1), &mut Rng::with_seed(1));
    let body = [Layer::conv(6, 3).relu(), Layer::max_pool(2), Layer::flatten()];
    let (floats, x) = (weights(&plan(input, &body, Job::infer()), random), values(random, 4 * 64));
    let (body, flash, _) = quantise(input, &body, &floats, &x, Scaling::NONE);
    let layers = [&body[..], &[Layer::dense(4).softmax()]].concat();
    let training = plan(input, &layers, Job::train().samples(4));
    assert_eq!(training.head_len(), 4 * 54 + 4);
    let (mut head, mut velocity, mut arena) = (vec![0.0; 220], vec![0.0; 220], arena(&training));
    training.initialise_head(1, &mut head).unwrap();
    for _ in 0..30 {
        let mut runner = Runner::with_head(&training, &flash, &head, &mut arena).unwrap();
        let lesson = Lesson { cost: Cost::CrossEntropy, weight: 0.25, noise: 0 };
        runner
            .load(x.chunks(64).map(Sample::Floats))
            .unwrap()
            .learn((0..4).map(Target::Class), lesson, &mut velocity)
            .unwrap();
        Sgd::step_in_place(&mut head, &mut velocity, 0.05, 0.9);
    }
    let outputs = predict(&plan(input, &layers, Job::infer().samples(4)), &[flash, head].concat(), &x);
    assert_eq!(outputs.chunks(4).map(class_of).collect::<Vec<_>>(), [0, 1, 2, 3]);
}

#[test]
fn any_words_in_a_record_run_without_a_panic() {
    for seed in 0..300 {
        let random = &mut Rng::with_seed(seed);
        let (input, layers) = random_network(random);
        let layers: Vec<_> = layers.iter().map(|&layer| Layer { int8: true, ..layer }).collect();
        if let Ok(plan) = try_plan(input, &layers, Job::infer()) {
            let word = |_| {
                f32::from_bits(
                    random
                        .choice([0, 1 << 31, u32::MAX >> 1, u32::MAX])
                        .filter(|_| random.bool())
                        .unwrap_or(random.u32(..)),
                )
            };
            let theta: Vec<f32> = (0..plan.parameters()).map(word).collect();
            assert_eq!(predict(&plan, &theta, &values(random, input.size())).len(), plan.output().size());
        }
    }
}

#[test]
fn convolutions_overwrite_their_input_and_the_rest_need_their_widest_pair() {
    let layers = [
        Layer::conv(8, 3).stride(2).same(),
        Layer::depthwise(3).same(),
        Layer::conv(16, 1),
        Layer::depthwise(3).stride(2).same(),
        Layer::global_avg_pool(),
    ];
    let plan = plan(
        Shape::new(96, 96, 3),
        &layers.map(|layer| Layer { int8: true, ..layer }),
        Job::infer().lanes(1),
    );
    assert!((48 * 48 * 16 + 24 * 24 * 16..47_000).contains(&(4 * plan.arena_len())), "{}", plan.arena_len());
}

#[test]
fn int8_layers_must_come_first() {
    let (float, int8) = (Layer::dense(2), Layer { int8: true, ..Layer::dense(2) });
    for layers in [&[float, int8][..], &[int8, int8, Layer::add(1)]] {
        assert!(matches!(
            try_plan(Shape::flat(2), layers, Job::infer()),
            Err(Error::Layer { misfit: Misfit::Int8Order, .. })
        ));
    }
}
