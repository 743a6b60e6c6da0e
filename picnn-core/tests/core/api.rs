//! The calls that a library user builds on: a loss of one's own, packed kernels, tensors and threads.

use std::sync::atomic::{AtomicUsize, Ordering};

use fastrand::Rng;
use picnn_core::*;

use crate::support::*;

const INPUT: Shape = Shape::new(6, 5, 3);

/// It has two outputs, of different shapes.
const FORKED: [Layer; 6] = [
    Layer::conv(4, 3).same().activation(Activation::Silu),
    Layer::batch_norm(),
    Layer::dropout(0.25),
    Layer::dense(3).softmax(),
    Layer::conv(2, 1).from(2).tanh(),
    Layer::outputs(&[4, 5]),
];

#[test]
fn a_loss_of_ones_own_gives_the_gradient_that_the_built_in_one_does() {
    let random = &mut Rng::with_seed(1);
    let plan = plan(INPUT, &FORKED, Job::train().samples(3).here());
    let len = plan.output().size();
    let theta = weights(&plan, random);
    let x = values(random, 3 * INPUT.size());
    let targets = values(random, 3 * len);
    let expected: Vec<f64> =
        learn(&plan, &theta, &x, &targets, Cost::Mse).1.into_iter().map(f64::from).collect();

    let mut arena = arena(&plan);
    let mut gradient = vec![0.0; plan.trainable().len()];
    let mut runner = Runner::new(&plan, &theta, &mut arena).unwrap();
    let pass = runner.load(x.chunks(INPUT.size()).map(Sample::Floats)).unwrap().forward(7).unwrap();
    let of_outputs: Vec<_> =
        pass.outputs().iter().zip(&targets).map(|(y, target)| (y - target) / len as f32).collect();
    pass.backward(&of_outputs, &mut gradient).unwrap();
    assert_close(&gradient, &expected, 1e-5, &"the gradient");

    let pass = runner.load([Sample::Floats(&x[..INPUT.size()])]).unwrap().forward(7).unwrap();
    assert!(matches!(pass.backward(&of_outputs, &mut gradient), Err(Error::Length { .. })));
}

#[test]
fn a_plan_for_inference_has_no_training_pass() {
    let plan = plan(INPUT, &FORKED, Job::infer());
    let theta = weights(&plan, &mut Rng::with_seed(1));
    let mut arena = arena(&plan);
    let mut runner = Runner::new(&plan, &theta, &mut arena).unwrap();
    let batch = runner.load([Sample::Bytes(&[0; INPUT.size()])]).unwrap();
    assert!(matches!(batch.forward(0), Err(Error::NothingToLearn)));
}

#[test]
fn packed_kernels_serve_their_own_plan_wherever_they_are_copied() {
    let random = &mut Rng::with_seed(2);
    let job = Job::infer().algorithm(Algorithm::Direct);
    let (own, other) = (plan(INPUT, &FORKED, job), plan(INPUT, &FORKED, job.lanes(2)));
    let theta = weights(&own, random);
    let x = values(random, INPUT.size());
    let mut packed = own.pack(&vec![0.0; theta.len()], vec![0.0; own.packed_len()]).unwrap();
    packed.repack(&own, &theta).unwrap();
    let mut work = arena(&own);
    for copy in &vec![packed.clone(); 8] {
        let mut runner = Runner::sharing(&own, &theta, copy, &mut work).unwrap();
        assert_eq!(runner.predict(&x[..]).unwrap(), predict(&own, &theta, &x));
    }
    assert!(matches!(Runner::sharing(&other, &theta, &packed, &mut work), Err(Error::OtherPlan)));
}

#[test]
fn tensors_hold_a_sample_and_its_outputs() {
    const PLAN: FixedPlan<6> = FixedPlan::new(INPUT, &FORKED, Job::infer());
    let growable = plan(INPUT, &FORKED, Job::infer());
    let theta = weights(&growable, &mut Rng::with_seed(3));
    let mut arena = [0.0; PLAN.arena_len()];
    let mut runner = Runner::new(&PLAN, &theta, &mut arena).unwrap();
    let mut sample = Tensor::<100, u8>::zeros(INPUT).unwrap();
    let mut outputs = Tensor::<{ PLAN.output().size() }>::new();
    sample[[2, 4, 1]] = 9;
    runner.predict_into(&sample, &mut outputs).unwrap();

    let mut x = [0.0; INPUT.size()];
    x[(2 * 5 + 4) * 3 + 1] = 9.0;
    let expected = predict(&growable, &theta, &x);
    let [classes, maps] = [0, 1].map(|index| PLAN.output_view(index, outputs.values()).unwrap());
    assert_eq!((classes.shape(), classes.values()), (Shape::flat(3), &expected[..3]));
    assert_eq!((maps.shape(), maps.values()), (Shape::new(6, 5, 2), &expected[3..]));
    assert_eq!(PLAN.output_view(2, outputs.values()), None);

    assert!(matches!(runner.predict_into(&sample, &mut Tensor::<3>::new()), Err(Error::Length { .. })));
    sample.reset(Shape::new(5, 6, 3)).unwrap();
    assert!(matches!(runner.predict_into(&sample, &mut outputs), Err(Error::SampleShape { .. })));
}

/// One sample whose output is one pixel leaves only the maps to share.
#[test]
fn threads_share_one_layers_feature_maps() {
    static JOINS: AtomicUsize = AtomicUsize::new(0);
    fn join(first: &mut (dyn FnMut() + Send), second: &mut (dyn FnMut() + Send)) {
        JOINS.fetch_add(1, Ordering::Relaxed);
        second();
        first();
    }
    let input = Shape::new(5, 5, 512);
    for layer in [Layer::dense(256), Layer::conv(256, 5)] {
        let random = &mut Rng::with_seed(4);
        let alone = plan(input, &[layer], Job::train());
        let shared = plan(input, &[layer], Job::train().threads(2));
        let theta = weights(&alone, random);
        let (x, targets) = (values(random, input.size()), values(random, 256));
        let expected: Vec<f64> =
            learn(&alone, &theta, &x, &targets, Cost::Mse).1.into_iter().map(f64::from).collect();

        let mut arena = arena(&shared);
        let mut gradient = vec![0.0; theta.len()];
        let mut runner = Runner::new(&shared, &theta, &mut arena).unwrap().joining(join);
        let lesson = Lesson { cost: Cost::Mse, weight: 1.0, noise: 7 };
        runner
            .load([Sample::Floats(&x)])
            .unwrap()
            .learn([Target::Values(&targets)], lesson, &mut gradient)
            .unwrap();
        assert!(JOINS.swap(0, Ordering::Relaxed) > 0, "{layer:?}");
        assert_close(&gradient, &expected, 1e-5, &layer);
    }
}
