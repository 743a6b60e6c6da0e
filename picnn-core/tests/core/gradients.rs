//! Finite differences over every weight, for every layer, activation and cost.

use fastrand::Rng;
use picnn_core::*;

use crate::support::*;

fn check(layers: &[Layer], cost: Cost, spoil: impl Fn(&mut [f32])) -> GradientCheck {
    let (input, random) = (Shape::new(6, 7, 2), &mut Rng::with_seed(3));
    let plan = plan(input, layers, Job::train().samples(3));
    let (mut theta, x) = (weights(&plan, random), values(random, 3 * input.size()));
    let targets: Vec<f32> = values(random, 3 * plan.output().size()).iter().map(|t| t.abs()).collect();
    let mut gradient = learn(&plan, &theta, &x, &targets, cost).1;
    assert!(gradient[..3].iter().any(|&slope| slope != 0.0), "nothing reaches the first layer of {layers:?}");
    spoil(&mut gradient);
    check_gradient(&mut theta, &gradient, |theta| Ok::<_, ()>(learn(&plan, theta, &x, &targets, cost).0))
        .unwrap()
}

#[test]
fn every_layer_with_every_activation() {
    let layers = [
        Layer::input(6),
        Layer::conv_rect(4, [2, 3]),
        Layer::conv(4, 3).stride(2).same(),
        Layer::depthwise(3).same(),
        Layer::depthwise_rect([1, 3]).stride(2),
        Layer::max_pool(2),
        Layer::max_pool_rect([1, 3]),
        Layer::avg_pool(3).same(),
        Layer::global_avg_pool(),
        Layer::flatten(),
        Layer::dense(5),
        Layer::dropout(0.3),
        Layer::add(1),
        Layer::conv(6, 2).groups(3).dilation([2, 2]),
        Layer::batch_norm(),
        Layer::radial_basis(4),
        Layer::conv(2, 4).same().method(Method::Fft),
    ];
    for (layer, activation) in
        layers.into_iter().flat_map(|layer| defined_everywhere().map(move |activation| (layer, activation)))
    {
        let network = [Layer::conv(3, 2), Layer::conv(3, 1), layer.activation(activation), Layer::dense(3)];
        let result = check(&network, Cost::Mse, |_| ());
        assert!(result.passed(), "{layer:?} with {activation:?}: {result:?}");
    }
}

#[test]
fn square_roots_and_logarithms_of_positive_values() {
    for activation in [Activation::Sqrt, Activation::Log] {
        let network =
            [Layer::conv(3, 2).sigmoid(), Layer::avg_pool(2).activation(activation), Layer::dense(3)];
        let result = check(&network, Cost::Mse, |_| ());
        assert!(result.passed(), "{activation:?}: {result:?}");
    }
}

#[test]
fn every_cost_after_every_activation() {
    for cost in [Cost::Mse, Cost::CrossEntropy, Cost::KlDivergence] {
        for activation in defined_everywhere() {
            let result =
                check(&[Layer::conv(3, 3).tanh(), Layer::dense(4).activation(activation)], cost, |_| ());
            assert!(result.passed(), "{cost:?} after {activation:?}: {result:?}");
        }
    }
}

#[test]
fn a_wrong_gradient_fails_the_check() {
    let result =
        check(&[Layer::conv(3, 3).tanh(), Layer::dense(4)], Cost::Mse, |gradient| gradient[5] *= 1.2);
    assert!(!result.passed() && result.index == 5, "{result:?}");
}

#[test]
fn stepping_in_place_is_momentum_sgd() {
    let random = &mut Rng::with_seed(4);
    let mut theta = values(random, 37);
    let (mut in_place, mut state, mut velocity) = (theta.clone(), [0.0; 37], [0.0; 37]);
    for count in 1..5 {
        let gradient = values(random, 37);
        Sgd::new(0.9).step(Update {
            join: None,
            theta: &mut theta,
            gradient: &gradient,
            state: &mut state,
            rate: 0.1,
            count,
        });
        velocity.iter_mut().zip(gradient).for_each(|(velocity, slope)| *velocity += slope);
        Sgd::step_in_place(&mut in_place, &mut velocity, 0.1, 0.9);
    }
    assert_eq!(theta, in_place);
}
