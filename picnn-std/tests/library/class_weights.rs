//! Classes that count for more than others.

use picnn_std::{Advice, Dataset, Layer, Objective, Setup, Trainer};

use crate::support::{assert_close, assert_refused, build, whole};

fn with_counts(counts: [usize; 2]) -> Dataset {
    let classes = [vec![0; counts[0]], vec![1; counts[1]]].concat();
    Dataset::from_floats([1, 1, 1], vec![1.0; classes.len()]).unwrap().with_classes(classes).unwrap()
}

#[test]
fn a_weight_multiplies_its_samples_cost_and_gradient() {
    let model = build([1, 1, 1], &[Layer::dense(2).softmax()]);
    let data = Dataset::from_floats([1, 1, 1], vec![2.0, -1.0]).unwrap().with_classes(vec![0, 1]).unwrap();
    let mut objective = Objective::new(&model, Setup::new(2)).unwrap().class_weights(&[1.0, 3.0]);
    let (cost, gradient) = objective.evaluate(&[0.0; 4], &Vec::from_iter(whole(&data).examples())).unwrap();
    // Both outputs are 1/2, so each sample costs ln 2, and the first logit's gradients are -1/2 and +1/2.
    // Its weight has (1 × -1/2 × 2 + 3 × 1/2 × -1) / 2, and its bias (1 × -1/2 + 3 × 1/2) / 2.
    assert_close(&[cost], &[2.0 * std::f32::consts::LN_2], 1e-6);
    assert_close(gradient, &[-1.25, 1.25, 0.5, -0.5], 1e-6);
}

#[test]
fn only_classes_that_are_far_from_even_are_balanced() {
    assert_eq!(Advice::class_weights(&with_counts([80, 20])), None);
    assert_close(&Advice::class_weights(&with_counts([95, 5])).unwrap(), &[50.0 / 95.0, 10.0], 1e-6);
}

#[test]
fn there_must_be_a_positive_weight_for_each_class() {
    let fit = |weights: &[f32]| {
        let mut model = build([1, 1, 1], &[Layer::dense(2).softmax()]);
        Trainer::new().class_weights(weights).fit(&mut model, &with_counts([5, 5]))
    };
    assert_refused(fit(&[1.0]), &["one for each class"]);
    assert_refused(fit(&[1.0, 0.0]), &["above 0"]);
}
