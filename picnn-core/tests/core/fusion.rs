//! Chains of fused layers give what the same layers give one at a time.

use fastrand::Rng;
use picnn_core::*;

use crate::graphs::{Graph, closed, float_kinds};
use crate::support::*;

/// A graph that is tall enough for many bands, and mostly of kinds that can be fused.
pub fn tall_graph(random: &mut Rng) -> Graph {
    let names = [
        "conv",
        "conv",
        "depthwise",
        "depthwise",
        "max_pool",
        "avg_pool",
        "add",
        "add",
        "multiply",
        "concat",
        "split",
        "shuffle",
        "pad",
        "clip",
        "prelu",
        "activation",
        "cell_dense",
        "softmax",
        "flatten",
    ];
    let kinds = names.map(|name| float_kinds().into_iter().find(|kind| kind.name() == name).unwrap());
    let mut graph = Graph::new(Shape::new(random.usize(9..40), 4 * random.usize(1..=4), random.usize(1..=5)));
    while graph.layers.len() < 7 {
        if random.bool() {
            graph.grow(random, &kinds);
        } else {
            add_block(&mut graph, random);
        }
    }
    graph
}

/// An inverted residual block, as in MobileNetV2.
fn add_block(graph: &mut Graph, random: &mut Rng) {
    let before = graph.layers.len();
    let shape = if before == 0 {
        graph.input
    } else {
        plan(graph.input, &closed(&graph.layers), Job::infer()).steps()[before - 1].output()
    };
    let stride = random.usize(1..=2);
    graph.layers.extend([
        Layer::conv(4 * random.usize(1..=6), 1).activation(Activation::Relu6),
        Layer::depthwise(random.choice([3, 5]).unwrap())
            .same()
            .strides([stride, 1])
            .activation(Activation::HardSwish),
        Layer::conv(shape.channels, 1),
    ]);
    graph.layers.extend((stride == 1).then_some(Layer::add(before)));
    graph.layers.extend(random.bool().then_some(Layer::new(Kind::PRelu)));
}

/// Each way to fuse, on one thread and on several.
pub fn fusing_jobs() -> impl Iterator<Item = Job> {
    let ways =
        [(Fusion::ToFit(0), 1), (Fusion::Always(1), 1), (Fusion::Always(2), 2), (Fusion::Always(5), 3)];
    let jobs =
        move |lanes| ways.map(|(fusion, threads)| Job::infer().lanes(lanes).fusion(fusion).threads(threads));
    levels().into_iter().flat_map(jobs)
}

pub fn longest_chain(plan: &VecPlan) -> usize {
    plan.steps().iter().filter_map(Step::chain).map(|chain| chain.len()).max().unwrap_or(0)
}

#[test]
fn random_float_graphs_give_the_same_outputs_fused() {
    let mut long_chains = 0;
    for seed in 0..250 {
        let random = &mut Rng::with_seed(seed);
        let Graph { input, layers, .. } = tall_graph(random);
        let layers = closed(&layers);
        let plain = plan(input, &layers, Job::infer().lanes(1));
        let theta = weights(&plain, random);
        let x = values(random, input.size());
        let expected: Vec<_> = predict(&plain, &theta, &x).into_iter().map(f64::from).collect();
        if !expected.iter().all(|value| value.abs() < 1e4) {
            continue;
        }
        for job in fusing_jobs() {
            let fused = plan(input, &layers, job);
            long_chains += usize::from(longest_chain(&fused) > 4);
            assert_close(&predict(&fused, &theta, &x), &expected, 1e-3, &(job, input, &layers));
        }
    }
    assert!(long_chains > 200, "{long_chains}");
}

/// MobileNetV2's first layers, whose second block is 96 maps wide at half the input's size.
fn wide_middle() -> (Shape, Vec<Layer>) {
    let layers = vec![
        Layer::conv(32, 3).same().strides([2, 2]),
        Layer::depthwise(3).same(),
        Layer::conv(16, 1),
        Layer::conv(96, 1),
        Layer::depthwise(3).same().strides([2, 2]),
        Layer::conv(24, 1),
        Layer::global_avg_pool(),
    ];
    (Shape::new(224, 224, 3), layers.into_iter().map(|layer| Layer { int8: true, ..layer }).collect())
}

#[test]
fn firmware_fuses_only_as_far_as_it_must() {
    let (input, layers) = wide_middle();
    let fitted = |fusion| plan(input, &layers, Job::infer().lanes(1).fusion(fusion));
    let [whole, roomy, middling, least] =
        [Fusion::Off, Fusion::ToFit(2_000_000), Fusion::ToFit(700_000), Fusion::FIRMWARE].map(fitted);
    assert_eq!((roomy.arena_len(), longest_chain(&roomy)), (whole.arena_len(), 0));
    assert!(4 * whole.arena_len() > 1_500_000);
    assert!(4 * middling.arena_len() <= 700_000);
    assert!(4 * least.arena_len() < 210_000);
    assert!(longest_chain(&middling) < longest_chain(&least));
}

#[test]
fn threads_share_a_chain_with_one_join() {
    let (input, mut layers) = wide_middle();
    layers.pop();
    layers.iter_mut().for_each(|layer| layer.int8 = false);
    let shared = plan(
        Shape { rows: 64, ..input },
        &layers,
        Job::infer().algorithm(Algorithm::Direct).threads(2).fusion(Fusion::Always(8)),
    );
    let random = &mut Rng::with_seed(1);
    JOINS.set(0);
    predict(&shared, &weights(&shared, random), &values(random, shared.input().size()));
    assert_eq!((JOINS.get(), longest_chain(&shared)), (1, layers.len()));
}

#[test]
fn a_frame_may_be_fed_a_row_at_a_time() {
    let random = &mut Rng::with_seed(1);
    let Graph { input, layers, .. } = tall_graph(random);
    let plan = plan(input, &closed(&layers), Job::infer().fusion(Fusion::ToFit(0)));
    let theta = weights(&plan, random);
    let x = values(random, input.size());
    let mut arena = arena(&plan);
    let mut runner = Runner::new(&plan, &theta, &mut arena).unwrap();
    let row_len = input.stride(Axis::Rows);

    let mut feed = runner.feed();
    assert!(matches!(feed.row(&x[1..row_len]), Err(Error::Length { .. })));
    feed.row(&x[..row_len]).unwrap();
    assert!(matches!(feed.finish(), Err(Error::Length { found: 1, .. })));

    let mut feed = runner.feed();
    x.chunks(row_len).for_each(|row| feed.row(row).unwrap());
    assert!(matches!(feed.row(&x[..row_len]), Err(Error::Length { .. })));
    assert_eq!(feed.finish().unwrap().predict(), predict(&plan, &theta, &x));
}
