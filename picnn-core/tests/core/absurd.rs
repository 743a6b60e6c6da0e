//! No description of a network panics the planner or, once it is planned, a run.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use picnn_core::*;

use crate::graphs::{Graph, closed, float_kinds};
use crate::support::*;

fn count(random: &mut Rng) -> usize {
    let absurd = [0, 1 << 14, 1 << 15, 1 << 16, 1 << 28, 1 << 31, usize::MAX / 2, usize::MAX - 1, usize::MAX];
    if random.bool() { random.usize(..12) } else { random.choice(absurd).unwrap() }
}

fn real(random: &mut Rng) -> f32 {
    random.choice([0.0, -1.0, 0.5, 1e-45, f32::MAX, f32::INFINITY, f32::NEG_INFINITY, f32::NAN]).unwrap()
}

fn spoil_one(random: &mut Rng, counts: &mut [usize]) {
    counts[random.usize(..counts.len())] = count(random);
}

fn spoil_value(random: &mut Rng, value: &mut Value) {
    let cells = |random: &mut Rng| random.choice([0, 1, 2, 5, 1 << 14, u16::MAX]).unwrap();
    match value {
        Value::Count(value) | Value::Choice(value, _) => *value = count(random),
        Value::Real(value) => *value = real(random),
        Value::Flag(flag) => *flag = !*flag,
        Value::Pair(counts) => spoil_one(random, counts),
        Value::Triple(counts) => spoil_one(random, counts),
        Value::Axes(axes) => *axes = Axes::NONE,
        Value::Order(order) => order[0] = order[1],
        Value::Window(window) => match random.usize(..4) {
            0 => spoil_one(random, &mut window.size),
            1 => spoil_one(random, &mut window.stride),
            2 => window.dilation[random.usize(..2)] = cells(random),
            _ => window.padding = Padding::Zeros([(); 2].map(|()| [cells(random), cells(random)])),
        },
    }
}

fn spoil(random: &mut Rng, layer: &mut Layer) {
    let mut attributes = layer.kind.attributes();
    match (random.usize(..12), attributes.as_mut_slice()) {
        (0, _) => layer.leak = real(random),
        (1, _) => layer.int8 = !layer.int8,
        (2, _) => layer.inputs = Inputs::of(&vec![count(random); random.usize(..2 * MAX_INPUTS)]),
        (3, _) => layer.kind = *random.choice(Kind::ALL).unwrap(),
        (_, []) => layer.activation = random.choice(Activation::ALL).unwrap(),
        (_, list) => {
            let index = random.usize(..list.len());
            spoil_value(random, &mut list[index].value);
            layer.kind = layer.kind.with_attributes(&attributes);
        }
    }
}

/// Returns whether it was small enough to run.
fn plan_and_run(input: Shape, layers: &[Layer], job: Job, random: &mut Rng) -> bool {
    let Ok(plan) = try_plan(input, layers, job) else { return false };
    if plan.arena_len() + plan.parameters() > 200_000 || plan.macs() > 200_000 {
        return false;
    }
    let mut theta = vec![0.0; plan.parameters()];
    plan.initialise(1, &mut theta).unwrap();
    let is_noise = random.bool();
    for step in plan.steps().iter().filter(|step| step.layer().int8) {
        let mut affine =
            || Affine { scale: real(random), zero: random.choice([0, -128, i32::MIN, i32::MAX]).unwrap() };
        let inputs: Vec<_> = (0..step.layer().inputs.len().max(1)).map(|_| affine()).collect();
        let scales = Scales { inputs: &inputs, sums: affine(), output: affine(), weights: &[], biases: &[] };
        let floats: Vec<_> = (0..step.parameters()).map(|_| real(random)).collect();
        step.quantise(&floats, &scales, Scaling::NONE, &mut theta).unwrap();
        if is_noise {
            let word =
                |random: &mut Rng| [0, 1 << 31, u32::MAX >> 1, u32::MAX, random.u32(..)][random.usize(..5)];
            theta[step.weights()].fill_with(|| f32::from_bits(word(random)));
        }
    }
    let samples = plan.job().samples.min(3);
    let x: Vec<_> = (0..samples * input.size()).map(|_| real(random)).collect();
    let outputs = predict(&plan, &theta, &x);
    assert_eq!(outputs.len(), samples * plan.output().size());

    let mut arena = arena(&plan);
    let mut runner = Runner::new(&plan, &theta, &mut arena).unwrap();
    let batch = runner.load(x.chunks(input.size()).map(Sample::Floats)).unwrap();
    let cost = random.choice([Cost::Mse, Cost::CrossEntropy]).unwrap();
    let mut gradient = vec![0.0; plan.trainable().len()];
    match batch.learn(vec![Target::Class(0); samples], Lesson { cost, weight: 1.0, noise: 0 }, &mut gradient)
    {
        Ok(_) => plan.update_statistics(&arena, &mut theta).unwrap(),
        Err(error) => assert_eq!(error, Error::NothingToLearn),
    }
    true
}

#[test]
fn spoiled_graphs_are_refused_or_run() {
    let all_kinds = float_kinds();
    let int8_kinds: Vec<_> = all_kinds.iter().copied().filter(Kind::has_int8_form).collect();
    let mut ran = [0; 2];
    for seed in 0..4000 {
        let random = &mut Rng::with_seed(seed);
        let int8 = random.usize(..3) == 0;
        let mut graph = Graph::random(random, if int8 { &int8_kinds } else { &all_kinds });
        graph.layers.truncate(random.usize(1..=6));
        graph.layers.iter_mut().for_each(|layer| layer.int8 = int8);
        for round in 0..6 {
            let mut layers = closed(&graph.layers);
            for _ in 0..round.min(3) {
                let index = random.usize(..layers.len());
                spoil(random, &mut layers[index]);
            }
            let mut sides = graph.input.sides();
            let mut counts = [random.usize(1..=3), 1, 1 << random.usize(..5), 0];
            match round {
                4 => spoil_one(random, &mut sides),
                5 => spoil_one(random, &mut counts),
                _ => {}
            }
            let [samples, threads, lanes, frozen] = counts;
            let job = Job::train().samples(samples).threads(threads).lanes(lanes).frozen(frozen);
            let job = Job { training: random.bool(), ..if random.bool() { job.here() } else { job } };
            let result = catch_unwind(AssertUnwindSafe(|| plan_and_run(sides.into(), &layers, job, random)));
            let did_run = result.unwrap_or_else(|_| panic!("seed {seed}: {sides:?} {layers:?} {job:?}"));
            ran[usize::from(int8)] += usize::from(did_run);
        }
    }
    assert!(ran[0] > 4000 && ran[1] > 1000, "{ran:?}");
}
