//! Frozen layers and new heads.

use picnn_std::core::Job;
use picnn_std::{Dataset, Model, Trainer};

use crate::support::*;

/// Each layer's weights, biases and statistics.
fn by_layer(model: &Model) -> Vec<Vec<f32>> {
    let parts = model.plan().steps().iter().map(|step| [step.weights(), step.biases(), step.statistics()]);
    parts.map(|parts| parts.map(|range| &model.theta()[range]).concat()).collect()
}

fn pretrained() -> Model {
    trained(elaborate(), Trainer::new().epochs(20), &bars(150))
}

fn level_or_not() -> Dataset {
    let data = bars(90).with_classes((0..90).map(|i| u32::from(i % 3 == 0)).collect()).unwrap();
    data.with_class_names(["other", "flat"]).unwrap()
}

#[test]
fn frozen_layers_keep_their_weights_and_statistics() {
    let mut model = pretrained();
    for frozen in [1, 2, 4, 7, 0] {
        model.freeze(frozen);
        let (before, after) = (by_layer(&model), trained(model.clone(), Trainer::new().epochs(1), &bars(60)));
        for (index, (before, after)) in before.iter().zip(by_layer(&after)).enumerate() {
            assert_eq!(*before == after, index < frozen || after.is_empty(), "layer {index} of {frozen}");
        }
        assert_eq!(model.plan().trainable().start, model.plan().steps()[frozen].weights().start);
    }
    model.freeze(8);
    assert_refused(Trainer::new().fit(&mut model, &bars(9)), &["frozen", "freeze fewer"]);
}

#[test]
fn frozen_layers_need_less_memory() {
    let mut model = elaborate();
    let arena = |model: &Model| model.network().plan(Job::train().samples(8)).unwrap().arena_len();
    let all = arena(&model);
    model.freeze_body();
    assert!(arena(&model) < all * 3 / 4);
}

#[test]
fn a_new_head_learns_new_classes_on_the_old_body() {
    let (old, data) = (pretrained(), level_or_not());
    assert_refused(Trainer::new().fit(&mut old.clone(), &data), &["no class", "flat"]);
    let mut model = old.with_new_head(&data, 1).unwrap();
    model.freeze_body();
    let model = trained(model, Trainer::new().batch(8), &data);
    assert_eq!((model.class_names(), model.scaling()), (data.class_names(), old.scaling()));
    assert_eq!(by_layer(&model)[..7], by_layer(&old)[..7]);
    assert!(accuracy(&model, &data) > 0.95);
}

#[test]
fn a_new_head_learns_quantities_in_any_units() {
    let data = bars(90).with_values((0..90).map(|i| 1e6 + 1e3 * (i % 3) as f32).collect()).unwrap();
    let model = trained(pretrained().with_new_head(&data, 1).unwrap(), Trainer::new().batch(8), &data);
    assert!(model.class_names().is_empty());
    let rmse = model.evaluate(&data).unwrap().rmse.unwrap();
    assert!(rmse < 400.0, "{rmse}");
}
