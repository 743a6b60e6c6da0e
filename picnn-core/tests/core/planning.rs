//! Shapes, memory and refusals.

use fastrand::Rng;
use picnn_core::*;

use crate::reference::Tape;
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
fn a_const_plan_may_fork() {
    const LAYERS: [Layer; 11] = [
        Layer::conv(4, 3).stride(2).same().activation(Activation::HardSwish),
        Layer::mean(&[Axis::Rows, Axis::Columns]),
        Layer::cell_dense(4).activation(Activation::HardSigmoid),
        Layer::multiply(1),
        Layer::conv_transpose(3, 2).stride(2),
        Layer::upsample(2, Interpolation::Bilinear).from(1),
        Layer::concat(&[5, 0]),
        Layer::shuffle(2),
        Layer::softmax_along(&[Axis::Channels]),
        Layer::arg_max(Axis::Channels),
        Layer::outputs(&[9, 10]),
    ];
    const PLAN: FixedPlan<11> = FixedPlan::new(Shape::new(6, 4, 1), &LAYERS, Job::train());
    let late = plan(PLAN.input(), &LAYERS, PLAN.job());
    let random = &mut Rng::with_seed(1);
    let theta = weights(&late, random);
    let x = values(random, 24);
    let mut arena = [f32::NAN; PLAN.arena_len()];
    let mut runner = Runner::new(&PLAN, &theta, &mut arena).unwrap();
    assert_eq!(runner.predict(&x[..]).unwrap(), predict(&late, &theta, &x));
}

/// Blocks of eight layers, with skips within each, to the block before and to the very first.
fn long_graph(len: usize) -> Vec<Layer> {
    let block = |start: usize| {
        [
            Layer::conv(2 + start / 8 % 5, 1).activation(Activation::Silu),
            Layer::concat(&[start, start.min(8)]),
            Layer::conv(4, 3).same().tanh(),
            Layer::global_avg_pool().sigmoid(),
            Layer::multiply(start + 3),
            Layer::add(start),
            Layer::shuffle(2),
            Layer::maximum(start.saturating_sub(8)).tanh(),
        ]
    };
    (0..len).step_by(8).flat_map(block).collect()
}

#[test]
fn the_longest_graphs_plan_and_run() {
    let input = Shape::new(3, 3, 4);
    let random = &mut Rng::with_seed(1);
    for len in [1024, MAX_LAYERS] {
        let [inference, training] = [Job::infer(), Job::train()].map(|job| {
            let start = std::time::Instant::now();
            let plan = plan(input, &long_graph(len), job);
            println!("{len} layers, {job:?}: planned in {:?}", start.elapsed());
            plan
        });
        assert!(inference.work_len() < 1000, "{}", inference.work_len());
        let theta = weights(&training, random);
        let x = values(random, input.size());
        let (tape, y) = Tape::run(&inference, &theta, &x);
        let expected: Vec<_> = y.iter().map(|&var| tape.values[var]).collect();
        assert_close(&predict(&inference, &theta, &x), &expected, 1e-4, &len);
        let gradient = learn(&training, &theta, &x, &x, Cost::Mse).1;
        assert!(gradient.iter().all(|derivative| derivative.is_finite()));
    }
    let too_long = long_graph(MAX_LAYERS + 8);
    assert_eq!(try_plan(input, &too_long, Job::infer()).err(), Some(Error::LayerCount(MAX_LAYERS + 8)));
}

#[test]
fn output_padding_counts_before_the_padding_is_cut() {
    let window = Window { stride: [3; 2], padding: Padding::Cells([[2; 2]; 2]), ..Window::sliding([3; 2]) };
    let layer = Layer::new(Kind::ConvTranspose { maps: 1, window, output_padding: [2; 2] });
    assert_eq!(plan(Shape::new(1, 2, 1), &[layer], Job::infer()).output(), Shape::new(1, 4, 1));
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
