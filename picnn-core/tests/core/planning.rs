//! Shapes, memory and refusals.

use fastrand::Rng;
use picnn_core::*;

use crate::support::*;

const DIGIT: Shape = Shape::new(28, 28, 1);
const PAPER: [Layer; 5] = [
    Layer::conv(3, 3).relu(),
    Layer::max_pool(2),
    Layer::flatten(),
    Layer::dense(50).tanh(),
    Layer::dense(10).softmax(),
];

#[test]
fn a_const_plan_knows_its_sizes() {
    const PLAN: FixedPlan<5> = FixedPlan::new(DIGIT, &PAPER, Job::infer().lanes(1));
    assert_eq!((PLAN.parameters(), PLAN.macs()), (30 + 507 * 50 + 50 + 510, 44_102));
    assert_eq!(PLAN.steps()[3].weights(), 30..30 + 507 * 50);
    // The input and the pooled maps: the convolution's own 2,028 outputs are never stored.
    assert_eq!(PLAN.arena_len(), 784 + 507);
}

#[test]
fn dead_buffers_are_reused() {
    assert_eq!(
        plan(Shape::flat(100), &[Layer::dense(100).relu(); 20], Job::infer().lanes(1)).arena_len(),
        200
    );
}

#[test]
fn frozen_layers_need_no_training_memory() {
    let layers =
        [Layer::conv(16, 3).relu(), Layer::conv(16, 3).relu(), Layer::global_avg_pool(), Layer::dense(4)];
    let head = plan(DIGIT, &layers, Job::train().frozen(3));
    assert_eq!(head.trainable().len(), 16 * 4 + 4);
    assert_eq!(head.work_len(), plan(DIGIT, &layers, Job::infer()).work_len());
}

#[test]
fn misfits_name_their_layer() {
    let cases: [(&[Layer], &str); 8] = [
        (
            &[Layer::max_pool(8), Layer::conv(4, 5)],
            "layer 2 (conv): its 5x5 window is larger than its 3x3 input",
        ),
        (&[Layer::dense(0)], "layer 1 (dense): `units` is 0"),
        (&[Layer::conv(1, 3).stride(0)], "layer 1 (conv): `stride` is 0"),
        (&[Layer::dropout(1.0)], "layer 1 (dropout): `rate` is 1"),
        (&[Layer::conv(2, 3), Layer::add(0)], "layer 2 (add): it cannot join 28x28x1 to 26x26x2"),
        (&[Layer::add(1)], "layer 1 (add): it reads layer 1, which does not come before it"),
        (&[Layer::dense(3), Layer::dense(3).from(0)], "layer 1 (dense): no later layer reads its output"),
        (&[], "a network has from 1 to 4096 layers, and this one has 0"),
    ];
    for (layers, expected) in cases {
        let message = try_plan(DIGIT, layers, Job::infer()).unwrap_err().to_string();
        assert!(message.starts_with(expected), "{message}");
    }
}

#[test]
fn absurd_sizes_are_refused_and_the_rest_run() {
    let (random, mut ran) = (&mut Rng::with_seed(5), 0);
    for _ in 0..20_000 {
        let mut size = || {
            random.choice([0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 40, 1 << 14, 1 << 15, 1 << 28, usize::MAX]).unwrap()
        };
        let mut layer = || {
            let window = [size(), size()];
            let kinds = [
                Layer::conv_rect(size(), window),
                Layer::depthwise_rect(window),
                Layer::max_pool_rect(window),
                Layer::dense(size()),
                Layer::input(size()),
            ];
            let layer = kinds[size() % kinds.len()].strides([size(), size()]);
            if size() % 2 == 0 { layer } else { layer.same() }
        };
        let layers = [layer(), Layer::max_pool(2).same(), layer()];
        let (input, job) =
            (Shape::new(size(), size(), size()), Job::train().samples(size()).threads(size()).lanes(size()));
        if let Ok(plan) = try_plan(input, &layers, job)
            && plan.arena_len() + plan.parameters() < 100_000
            && plan.macs() < 100_000
        {
            assert!(
                predict(&plan, &vec![0.5; plan.parameters()], &vec![0.0; input.size()])
                    .iter()
                    .all(|y| y.is_finite())
            );
            ran += 1;
        }
    }
    assert!(ran > 100, "{ran}");
}

#[test]
fn buffers_of_the_wrong_size_are_refused() {
    let plan = plan(DIGIT, &PAPER, Job::infer());
    let (theta, mut arena, sample) = (vec![0.0; plan.parameters()], arena(&plan), Sample::Bytes(&[0; 784]));
    assert!(matches!(
        Runner::new(&plan, &theta, &mut arena[1..]),
        Err(Error::Length { buffer: "the arena", .. })
    ));
    assert!(matches!(Runner::new(&plan, &theta[1..], &mut arena), Err(Error::Length { buffer: "θ", .. })));
    let mut runner = Runner::new(&plan, &theta, &mut arena).unwrap();
    assert!(matches!(runner.load([sample; 2]), Err(Error::Samples { most: 1, found: 2 })));
    let lesson = Lesson { cost: Cost::Mse, weight: 1.0, noise: 0 };
    assert_eq!(
        runner.load([sample]).unwrap().learn([Target::Class(0)], lesson, &mut []),
        Err(Error::NothingToLearn)
    );
}

#[test]
fn starting_weights_suit_the_activation() {
    let spread = |layer: Layer| {
        let plan = plan(Shape::flat(300), &[layer], Job::infer());
        let mut theta = vec![0.0; plan.parameters()];
        plan.initialise(1, &mut theta).unwrap();
        theta.iter().map(|weight| weight * weight).sum::<f32>() / 30_000.0
    };
    assert_close(
        &[spread(Layer::dense(100).relu()) * 300.0, spread(Layer::dense(100).tanh()) * 400.0],
        &[2.0, 2.0],
        0.02,
        &"He, Glorot",
    );
}
