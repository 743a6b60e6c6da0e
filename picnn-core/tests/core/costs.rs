//! Costs against values worked out from their definitions.

use picnn_core::*;

use crate::support::*;

/// The cost and the outputs of a network that is nothing but `activation`.
fn take(activation: Activation, cost: Cost, x: &[f32], target: Target) -> Result<(f32, Vec<f32>), Error> {
    let plan = plan(Shape::flat(x.len()), &[Layer::flatten().activation(activation)], Job::infer());
    let mut arena = arena(&plan);
    let mut runner = Runner::new(&plan, &[], &mut arena)?;
    let (total, outputs) = runner.load([Sample::Floats(x)])?.test([target], cost)?;
    Ok((total, outputs.to_vec()))
}

#[test]
fn values_follow_the_definitions() {
    let (logits, soft) = ([1.0_f32.ln(), 3.0_f32.ln()], Target::Values(&[0.5, 0.5]));
    let cases = [
        (Activation::None, Cost::Mse, [1.0, 4.0], Target::Values(&[2.0, 1.0]), 10.0 / 4.0),
        (Activation::Softmax, Cost::Mse, logits, Target::Class(1), 0.125 / 4.0),
        (Activation::Softmax, Cost::CrossEntropy, logits, Target::Class(0), 4.0_f64.ln()),
        (Activation::None, Cost::CrossEntropy, logits, Target::Class(0), 4.0_f64.ln()),
        (Activation::Softmax, Cost::CrossEntropy, logits, soft, -0.5 * (0.25_f64 * 0.75).ln()),
        (Activation::Softmax, Cost::KlDivergence, logits, soft, 0.5 * (2.0_f64 * 2.0 / 3.0).ln()),
        (Activation::Sigmoid, Cost::CrossEntropy, logits, Target::Class(0), -(0.5_f64 * 0.25).ln()),
        (Activation::Sigmoid, Cost::KlDivergence, [0.0, 0.0], soft, 0.0),
    ];
    for (activation, cost, x, target, expected) in cases {
        assert_close(
            &[take(activation, cost, &x, target).unwrap().0],
            &[expected],
            1e-5,
            &(activation, cost),
        );
    }
    assert_close(
        &take(Activation::Softmax, Cost::CrossEntropy, &logits, soft).unwrap().1,
        &[0.25, 0.75],
        1e-6,
        &"outputs",
    );
}

#[test]
fn extreme_logits_give_finite_costs() {
    for cost in [Cost::CrossEntropy, Cost::KlDivergence] {
        assert_eq!(
            take(Activation::Softmax, cost, &[1e30, -1e30], Target::Class(1)).unwrap(),
            (2e30, vec![1.0, 0.0])
        );
        assert_eq!(take(Activation::Softmax, cost, &[1e30, -1e30], Target::Class(0)).unwrap().0, 0.0);
        assert_eq!(take(Activation::Sigmoid, cost, &[-1e4], Target::Class(1)).unwrap(), (1e4, vec![0.0]));
    }
}

#[test]
fn targets_that_do_not_fit_are_refused() {
    let refused = |target| take(Activation::Softmax, Cost::CrossEntropy, &[0.0; 3], target).unwrap_err();
    assert_eq!(refused(Target::Class(3)), Error::Label { label: 3, classes: 3 });
    assert_eq!(
        refused(Target::Values(&[1.0])),
        Error::Length { buffer: "the target", expected: 3, found: 1 }
    );
}

#[test]
fn a_nan_weight_shows_in_the_cost() {
    for lanes in levels() {
        let plan = plan(
            Shape::new(4, 4, 1),
            &[Layer::conv(2, 3).relu(), Layer::max_pool(2), Layer::dense(2).softmax()],
            Job::train().lanes(lanes),
        );
        let mut theta = vec![0.1; plan.parameters()];
        theta[0] = f32::NAN;
        assert!(learn(&plan, &theta, &[1.0; 16], &[1.0, 0.0], Cost::CrossEntropy).0.is_nan());
    }
}
