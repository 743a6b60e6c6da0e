//! Float graphs that fork and join, against the plain reference and finite differences.

use std::collections::BTreeSet;

use fastrand::Rng;
use picnn_core::*;

use crate::graphs::{Graph, closed, float_kinds};
use crate::kernels::matches_reference;
use crate::support::*;

/// The names of what a graph has that a test should meet.
fn features(plan: &VecPlan) -> Vec<&'static str> {
    let shape =
        |number: usize| number.checked_sub(1).map_or(plan.input(), |index| plan.steps()[index].output());
    let mut found = vec![];
    for (step, number) in plan.steps().iter().zip(1..) {
        let layer = step.layer();
        found.extend([layer.kind.name(), layer.activation.name()]);
        let sources: Vec<_> = layer.sources(number).collect();
        let is_pair = layer.kind.input_counts() == (2..=2);
        let is_broadcast = |input: usize| is_pair && shape(sources[input]) != step.output();
        let others = [
            ("one input twice", sources.len() > 1 && sources[0] == sources[1]),
            ("the first broadcast", is_broadcast(0)),
            ("the second broadcast", is_broadcast(1)),
            ("both broadcast", is_broadcast(0) && is_broadcast(1)),
            ("a learned constant", sources.is_empty() && layer.bias),
            ("a fixed constant", sources.is_empty() && !layer.bias),
        ];
        found.extend(others.iter().filter(|(_, is_there)| *is_there).map(|(name, _)| name));
    }
    found
}

#[test]
fn random_graphs_match_the_reference() {
    let mut met = BTreeSet::new();
    let mut compared = 0;
    for seed in 0..1200 {
        let random = &mut Rng::with_seed(seed);
        let Graph { input, layers, .. } = Graph::random(random, &float_kinds());
        let layers = closed(&layers);
        let samples = random.choice([1, 1, 2, 3, 5]).unwrap();
        let frozen = if random.usize(..4) == 0 { random.usize(..layers.len()) } else { 0 };
        let job =
            Job::infer().samples(samples + random.usize(..2)).frozen(frozen).threads(random.usize(1..=3));
        if matches_reference(input, &layers, job, samples, random) {
            met.extend(features(&plan(input, &layers, job)));
            compared += 1;
        }
    }
    let kinds = float_kinds().into_iter().map(|kind| kind.name());
    let missed: Vec<_> =
        kinds.chain(Activation::ALL.map(Activation::name)).filter(|name| !met.contains(name)).collect();
    assert!(missed.is_empty(), "{missed:?}");
    assert_eq!(met.iter().filter(|name| name.contains(' ')).count(), 6, "{met:?}");
    assert!(compared > 500, "{compared}");
}

/// The first layers are of kinds that can work on bundles, and any may follow.
#[test]
fn random_graphs_in_bundles() {
    let names = ["conv", "depthwise", "max_pool", "flatten", "activation", "batch_norm", "dropout"];
    let can_bundle = |kind: &Kind| names.contains(&kind.name()) || kind.input_counts() == (2..=2);
    let first_kinds: Vec<_> = float_kinds().into_iter().filter(can_bundle).collect();
    let mut compared = 0;
    for seed in 0..300 {
        let random = &mut Rng::with_seed(seed);
        let mut graph = Graph::new(Shape::new(random.usize(3..=6), random.usize(3..=6), random.usize(1..=2)));
        graph.layers.extend([Layer::conv(graph.input.channels, 3).same().tanh(); 2]);
        (0..random.usize(1..=3)).for_each(|_| graph.grow(random, &first_kinds));
        if random.bool() {
            graph.layers.push(Layer::conv(2, 3).same().activation(random_activation(random)));
        }
        (0..random.usize(..3)).for_each(|_| graph.grow(random, &float_kinds()));
        let layers = closed(&graph.layers);
        let job = Job::infer().samples(32).frozen(random.choice([0, 0, 0, 1, 3]).unwrap()).here();
        let samples = random.choice([3, 8, 16, 19]).unwrap();
        let is_bundled = plan(graph.input, &layers, Job { training: true, ..job }).bundle() > 1;
        compared += usize::from(is_bundled && matches_reference(graph.input, &layers, job, samples, random));
    }
    assert_eq!(compared > 20, lanes(MAX_LANES) > 1, "{compared}");
}

/// Layers that are worth sharing are too slow for the tape, so one thread is the reference.
#[test]
fn threads_share_every_kind() {
    let input = Shape::new(37, 35, 18);
    for (kind, seed) in float_kinds().into_iter().flat_map(|kind| [(kind, 0), (kind, 1), (kind, 2)]) {
        let random = &mut Rng::with_seed(seed + 3 * kind.index() as u64);
        let mut graph = Graph::new(input);
        graph.layers.push(Layer::depthwise(1).tanh());
        graph.grow(random, &[kind]);
        let layers = closed(&graph.layers);
        let samples = [1, 2, 5][seed as usize];
        let job = Job::train().samples(samples).lanes(if samples == 1 { 1 } else { 8 });
        let [alone, shared] = [1, 3].map(|threads| plan(input, &layers, job.threads(threads)));
        let theta = weights(&alone, random);
        let x = values(random, samples * input.size());
        let targets = values(random, samples * alone.output().size());
        let wide = |values: Vec<f32>| values.into_iter().map(f64::from).collect::<Vec<_>>();
        JOINS.set(0);
        assert_close(&predict(&shared, &theta, &x), &wide(predict(&alone, &theta, &x)), 1e-5, &layers);
        assert!(JOINS.get() > 0);
        let [expected, found] = [alone, shared].map(|plan| learn(&plan, &theta, &x, &targets, Cost::Mse).1);
        assert_close(&found, &wide(expected), 1e-3, &layers);
    }
}

#[test]
fn random_graphs_pass_the_gradient_check() {
    // An index jumps, and a fixed bias has no gradient, though both change the cost.
    let kinds: Vec<_> = float_kinds().into_iter().filter(|kind| kind.name() != "arg_max").collect();
    let mut met = BTreeSet::new();
    for seed in 0..250 {
        let random = &mut Rng::with_seed(seed);
        let mut graph = Graph::new(Shape::new(3, 4, 2));
        graph.layers.push(Layer::conv(4, 1).tanh());
        (0..4).for_each(|_| graph.grow(random, &kinds));
        graph.layers.iter_mut().for_each(|layer| layer.bias |= !layer.inputs.is_empty());
        let plan = plan(graph.input, &closed(&graph.layers), Job::train().samples(3));
        if plan.parameters() > 400 {
            continue;
        }
        let mut theta = weights(&plan, random);
        let x = values(random, 3 * plan.input().size());
        let targets = values(random, 3 * plan.output().size());
        let pass = |theta: &[f32]| learn(&plan, theta, &x, &targets, Cost::Mse);
        let gradient = pass(&theta).1;
        // Where the gradient is small beside the cost, finite differences are all rounding.
        if gradient.iter().all(|derivative| derivative.abs() < 0.01 * pass(&theta).0) {
            continue;
        }
        let result = check_gradient(&mut theta, &gradient, |theta| Ok::<_, ()>(pass(theta).0)).unwrap();
        assert!(result.passed(), "{result:?}: {graph:?}");
        met.extend(features(&plan));
    }
    assert!(kinds.iter().all(|kind| met.contains(kind.name())), "{met:?}");
}

#[test]
fn a_learner_that_only_an_arg_max_reads_has_no_gradient() {
    let layers = [
        Layer::conv(5, 1).activation(Activation::Silu),
        Layer::arg_max(Axis::Channels),
        Layer::conv(2, 1).from(0),
        Layer::multiply(2),
    ];
    let input = Shape::new(3, 4, 3);
    let random = &mut Rng::with_seed(1);
    assert!(matches_reference(input, &layers, Job::infer().samples(2), 2, random));
    let plan = plan(input, &layers, Job::train());
    let gradient = learn(&plan, &weights(&plan, random), &values(random, 36), &[0.0; 24], Cost::Mse).1;
    let (behind, beside) = gradient.split_at(plan.steps()[2].weights().start);
    assert!(behind.iter().all(|&derivative| derivative == 0.0));
    assert!(beside.iter().all(|&derivative| derivative != 0.0));
}

#[test]
fn several_outputs_are_listed_in_their_order() {
    let layers = [Layer::conv(2, 3), Layer::dense(5), Layer::outputs(&[2, 0]), Layer::outputs(&[1, 3])];
    let input = Shape::new(4, 4, 1);
    let mut outputs = vec![];
    plan(input, &layers, Job::infer()).each_output(|number, shape| outputs.push((number, shape)));
    assert_eq!(outputs, [(1, Shape::new(2, 2, 2)), (2, Shape::flat(5)), (0, input)]);
}
