//! Random networks, and short ways to run one.

use std::cell::Cell;

use fastrand::Rng;
use picnn_core::*;

pub type VecPlan = Plan<Vec<Step>>;

pub fn try_plan(input: Shape, layers: &[Layer], job: Job) -> Result<VecPlan, Error> {
    Plan::within(input, layers.iter().copied().map(Step::new).collect(), job)
}

pub fn plan(input: Shape, layers: &[Layer], job: Job) -> VecPlan {
    try_plan(input, layers, job).unwrap()
}

/// The lane count of each instruction set that this CPU has.
pub fn levels() -> Vec<usize> {
    [1, 4, 8, 16].into_iter().filter(|&limit| lanes(limit) == limit).collect()
}

pub fn values(random: &mut Rng, count: usize) -> Vec<f32> {
    (0..count).map(|_| random.f32() * 2.0 - 1.0).collect()
}

/// Starting weights with nothing left at zero or one.
pub fn weights(plan: &VecPlan, random: &mut Rng) -> Vec<f32> {
    let mut theta = vec![0.0; plan.parameters()];
    plan.initialise(random.u64(..), &mut theta).unwrap();
    for step in plan.steps() {
        let is_uniform =
            matches!(step.layer().kind.weights(), Weights::Scales | Weights::Slopes | Weights::Values);
        let uniform = if is_uniform { step.weights() } else { 0..0 };
        for index in step.biases().chain(step.statistics()).chain(uniform) {
            theta[index] += random.f32() * 0.4 - 0.2;
        }
    }
    theta
}

/// An arena full of NaN, so that reading what was never written shows.
pub fn arena(plan: &VecPlan) -> Vec<f32> {
    vec![f32::NAN; plan.arena_len()]
}

thread_local! {
    /// How often this thread has shared work with another.
    pub static JOINS: Cell<usize> = const { Cell::new(0) };
}

fn join(first: &mut (dyn FnMut() + Send), second: &mut (dyn FnMut() + Send)) {
    JOINS.set(JOINS.get() + 1);
    std::thread::scope(|scope| {
        scope.spawn(first);
        second();
    });
}

pub fn predict(plan: &VecPlan, theta: &[f32], x: &[f32]) -> Vec<f32> {
    let mut arena = arena(plan);
    let mut runner = Runner::new(plan, theta, &mut arena).unwrap().joining(join);
    runner.load(x.chunks(plan.input().size()).map(Sample::Floats)).unwrap().predict().to_vec()
}

/// The summed cost, and its gradient.
pub fn learn(plan: &VecPlan, theta: &[f32], x: &[f32], targets: &[f32], cost: Cost) -> (f32, Vec<f32>) {
    let (mut arena, mut gradient) = (arena(plan), vec![0.0; plan.trainable().len()]);
    let mut runner = Runner::new(plan, theta, &mut arena).unwrap().joining(join);
    let batch = runner.load(x.chunks(plan.input().size()).map(Sample::Floats)).unwrap();
    let targets = targets.chunks(plan.output().size()).map(Target::Values);
    let total = batch.learn(targets, Lesson { cost, weight: 1.0, noise: 7 }, &mut gradient).unwrap();
    (total, gradient)
}

/// Compares to within `tolerance` of the largest expected value.
#[track_caller]
pub fn assert_close(found: &[f32], expected: &[f64], tolerance: f64, what: &dyn std::fmt::Debug) {
    assert_eq!(found.len(), expected.len(), "{what:?}");
    let limit = tolerance * expected.iter().fold(1e-2, |largest: f64, value| largest.max(value.abs()));
    for (index, (&found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            (f64::from(found) - expected).abs() <= limit,
            "value {index} is {found}, not {expected}: {what:?}"
        );
    }
}

/// Counts on both sides of every vector's and tile's edge.
pub fn width(random: &mut Rng) -> usize {
    random.choice([1, 2, 3, 4, 5, 7, 8, 9, 12, 13, 15, 16, 17, 24, 25, 31, 32, 33, 49, 65]).unwrap()
}

fn random_layer(random: &mut Rng, input: Shape, number: usize) -> Layer {
    let size = [random.usize(1..=5), random.usize(1..=5)];
    let mut layer = match random.usize(..19) {
        0..4 => Layer::conv_rect(width(random), size),
        4..6 => Layer::depthwise_rect(size),
        6 => Layer::max_pool_rect(size),
        7 => Layer::avg_pool_rect(size),
        8 => Layer::dense(width(random)),
        9 => Layer::input(input.channels * random.usize(1..=3)),
        10 => {
            random.choice([Layer::flatten(), Layer::global_avg_pool(), Layer::new(Kind::Activation)]).unwrap()
        }
        11 => Layer::conv(input.channels, 3).same(),
        12 => Layer::conv_rect(random.usize(1..6), size).method(Method::Fft),
        13 => Layer::batch_norm(),
        14 => Layer::radial_basis(width(random)),
        _ => Layer::add(random.usize(..number)),
    };
    if random.usize(..3) == 0 {
        layer = layer.strides([random.usize(1..=3), random.usize(1..=3)]);
    }
    let mut sides = || size.map(|side| [(); 2].map(|()| random.u16(..side as u16)));
    let paddings = [Padding::Cells(sides()), Padding::Zeros(sides()), Padding::Same, Padding::Same];
    if random.bool() {
        layer = layer.padding(random.choice(paddings).unwrap());
    }
    if random.usize(..4) == 0 {
        layer = layer.dilation([random.u16(1..=3), random.u16(1..=2)]);
    }
    if random.usize(..3) == 0 {
        layer = layer.groups(random.choice([2, 3, 4, input.channels]).unwrap());
    }
    layer.leak = random.choice([Layer::USUAL_LEAK, 0.3]).unwrap();
    if random.usize(..4) > 0 { layer.activation(random_activation(random)) } else { layer }
}

/// The activations that take any input. The square root and the logarithm need a positive one.
pub fn defined_everywhere() -> impl Iterator<Item = Activation> {
    Activation::ALL.into_iter().filter(|activation| !matches!(activation, Activation::Sqrt | Activation::Log))
}

/// A third of the time it is one that kernels apply themselves.
pub fn random_activation(random: &mut Rng) -> Activation {
    let clamps = [Activation::None, Activation::Relu, Activation::Relu6];
    let choices = if random.usize(..3) == 0 { clamps.to_vec() } else { defined_everywhere().collect() };
    random.choice(choices).unwrap()
}

/// A small network that fits together and has weights.
pub fn random_network(random: &mut Rng) -> (Shape, Vec<Layer>) {
    loop {
        let channels = if random.bool() { random.usize(1..=3) } else { width(random) };
        let input = Shape::new(random.usize(1..=13), random.usize(1..=19), channels);
        let (mut layers, mut shape, count) = (vec![], input, random.usize(1..=5));
        while layers.len() < count {
            let mut longer = [&layers[..], &[random_layer(random, shape, layers.len() + 1)]].concat();
            if matches!(longer[layers.len()].kind, Kind::Conv { .. }) && random.bool() {
                longer.push(if random.bool() { Layer::max_pool(2) } else { Layer::max_pool(2).tanh() });
            }
            if let Ok(plan) = try_plan(input, &longer, Job::infer()) {
                (layers, shape) = (longer, plan.output());
            }
        }
        let plan = plan(input, &layers, Job::infer());
        if plan.parameters() > 0 && plan.macs() < 200_000 {
            return (input, layers);
        }
    }
}
