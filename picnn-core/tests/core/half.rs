//! Half precision against `f32`. A CPU without it must give the same bits as if it were not asked for.

use fastrand::Rng;
use picnn_core::*;

use crate::support::*;

/// Asked apart from the core. `.ci/checks/firmware` runs these tests on a CPU for which it holds.
fn cpu_has_half() -> bool {
    cfg_select! {
        target_arch = "aarch64" => std::arch::is_aarch64_feature_detected!("fp16"),
        _ => false,
    }
}

fn algorithms(plan: &VecPlan) -> Vec<Algorithm> {
    plan.steps().iter().filter_map(Step::algorithm).collect()
}

/// Checks a network whose convolutions all suit half precision. Returns its plan in that, and whether any
/// output differs.
fn compare(input: Shape, layers: &[Layer], job: Job, random: &mut Rng) -> (VecPlan, bool) {
    let job = job.algorithm(Algorithm::Half);
    let [single, half] = [job, job.half()].map(|job| plan(input, layers, job));
    let what = (input, layers, job);
    let taken = if cpu_has_half() { Algorithm::Half } else { Algorithm::Direct };
    assert!(algorithms(&single).iter().all(|&algorithm| algorithm == Algorithm::Direct), "{what:?}");
    assert!(algorithms(&half).iter().all(|&algorithm| algorithm == taken), "{what:?}");

    let theta = weights(&single, random);
    let x = values(random, job.samples * input.size());
    let expected = predict(&single, &theta, &x);
    let found = predict(&half, &theta, &x);
    let differs = found != expected;
    assert!(cpu_has_half() || !differs, "{what:?}");
    assert_close(&found, &expected.into_iter().map(f64::from).collect::<Vec<_>>(), 0.01, &what);
    (half, differs)
}

/// Counts on both sides of every tile's edge.
fn maps(random: &mut Rng) -> usize {
    random.choice([8, 9, 15, 16, 17, 24, 28, 32, 40, 63, 64, 72, 90]).unwrap()
}

#[test]
fn random_convolutions_are_close_to_f32() {
    let mut checked = 0;
    let mut differing = 0;
    for seed in 0..400 {
        let random = &mut Rng::with_seed(seed);
        let most = random.choice([1, 3, 7, 24]).unwrap();
        let input = Shape::new(random.usize(1..=most), random.usize(1..=most), width(random).min(25));
        let conv = Layer::conv_rect(maps(random), [random.usize(1..=3), random.usize(1..=3)])
            .strides([random.usize(1..=2), random.usize(1..=3)])
            .dilation([random.u16(1..=2), random.u16(1..=2)])
            .padding(random.choice([Padding::Valid, Padding::Same]).unwrap())
            .activation(random.choice([Activation::None, Activation::Relu6]).unwrap());
        let layers = [conv, Layer::max_pool(2)];
        let layers = &layers[..random.usize(1..=2)];
        let job = Job::infer().samples(random.usize(1..=3)).threads(random.usize(1..=3));
        if try_plan(input, layers, job).is_ok() {
            differing += usize::from(compare(input, layers, job, random).1);
            checked += 1;
        }
    }
    assert!(checked > 150, "only {checked} networks fit together");
    // A few windows see only padding, and so give their biases exactly.
    assert_eq!(10 * differing > 9 * checked, cpu_has_half());
}

#[test]
fn chains_with_residual_sums_and_prelus_are_close_to_f32() {
    let joins = JOINS.get();
    for seed in 0..24 {
        let random = &mut Rng::with_seed(seed);
        let input = Shape::new(random.usize(9..30), random.usize(3..20), 3);
        let narrow = maps(random).min(28);
        let layers = [
            Layer::conv(narrow, 3).same().strides([random.usize(1..=2); 2]).relu(),
            Layer::conv(maps(random), 1).activation(Activation::Relu6),
            Layer::depthwise(3).same().relu(),
            Layer::conv(narrow, 1),
            Layer::add(1),
            Layer::new(Kind::PRelu),
            Layer::conv(maps(random), 3).same(),
        ];
        let job = Job::infer().fusion(Fusion::Always(random.usize(1..5))).threads(random.usize(1..=3));
        let (half, differs) = compare(input, &layers, job, random);
        assert_eq!(differs, cpu_has_half(), "seed {seed}");
        assert!(half.steps()[..4].iter().all(|step| step.chain().is_some()), "seed {seed}");
    }
    assert!(JOINS.get() > joins);
}

#[test]
fn the_planner_takes_it_only_in_inference_and_where_it_pays() {
    let input = Shape::new(14, 14, 64);
    let layers = [Layer::conv(96, 1), Layer::conv(96, 1).groups(2), Layer::conv(4, 1), Layer::conv(16, 1)];
    let is_half = |job: Job| -> Vec<bool> {
        algorithms(&plan(input, &layers, job)).iter().map(|&algorithm| algorithm == Algorithm::Half).collect()
    };
    assert_eq!(is_half(Job::infer().half()), [cpu_has_half(), false, false, false]);
    for job in [Job::infer(), Job::infer().half().lanes(1), Job::train().half().frozen(2)] {
        assert_eq!(is_half(job), [false; 4], "{job:?}");
    }
}

#[test]
fn a_value_beyond_its_range_is_infinite_and_spoils_no_other_pixel() {
    let job = Job::infer().half().algorithm(Algorithm::Half);
    let plan = plan(Shape::new(1, 3, 2), &[Layer::conv(8, 1)], job);
    let mut theta = vec![0.0; plan.parameters()];
    theta[plan.steps()[0].weights()].fill(1.0);
    let found = predict(&plan, &theta, &[70_000.0, 0.0, 1.0, 2.0, 40_000.0, 40_000.0]);
    let expected =
        if cpu_has_half() { [f32::INFINITY, 3.0, f32::INFINITY] } else { [70_000.0, 3.0, 80_000.0] };
    assert_eq!(found, expected.map(|value| [value; 8]).as_flattened());
}
