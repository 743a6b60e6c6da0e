//! What a trainer learns, and from what.

use picnn_std::{
    Activation, Augment, Cost, Dataset, Layer, Learner, Network, Normalise, Objective, Sample, Schedule,
    Setup, Sgd, Shape, Target, Trainer,
};

use crate::support::*;

#[test]
fn the_defaults_learn_classes() {
    let (training, test) = bars(240).split(0.25, 0).unwrap();
    for model in [plain(), elaborate(), Network::for_data(&training).unwrap().build(1).unwrap()] {
        let model = trained(model, Trainer::new().epochs(40), &training);
        assert_eq!(model.class_names(), ["level", "upright", "slanting"]);
        assert!(accuracy(&model, &test) > 0.9, "{}", model.network());
    }
}

#[test]
fn a_network_is_chosen_for_any_shape() {
    let sides = [1, 2, 3, 7, 13, 20, 36, 49, 130];
    for (rows, columns) in sides.into_iter().flat_map(|rows| sides.map(|columns| (rows, columns))) {
        for shape in [1, 3].map(|channels| Shape::new(rows, columns, channels)) {
            let data = Dataset::from_bytes(shape, vec![0; shape.size()]).unwrap();
            for data in [data.clone().with_classes(vec![4]), data.with_values(vec![0.0; 5])] {
                let model = Network::for_data(&data.unwrap()).unwrap().build(1).unwrap();
                assert_eq!((model.input(), model.outputs()), (shape, 5));
            }
        }
    }
}

#[test]
fn one_output_tells_two_classes_apart() {
    let data = quantities(200, |a, b| [a - b]);
    let classes = whole(&data)
        .examples()
        .map(|(_, t)| u32::from(matches!(t, Target::Values(&[gap]) if gap > 0.0)))
        .collect();
    let data = data.with_classes(classes).unwrap();
    for last in [Layer::dense(1).sigmoid(), Layer::dense(1)] {
        let model = trained(build([1, 1, 2], &[last]), Trainer::new().epochs(20).rate(0.1), &data);
        assert!(accuracy(&model, &data) > 0.95);
    }
}

#[test]
fn one_output_that_is_no_probability_is_refused() {
    let data = Dataset::from_floats([1, 1, 1], vec![-1.0, 1.0]).unwrap().with_classes(vec![0, 1]).unwrap();
    for cost in [Cost::CrossEntropy, Cost::KlDivergence] {
        let mut model = build([1, 1, 1], &[Layer::dense(1)]);
        assert_refused(Trainer::new().cost(cost).fit(&mut model, &data), &["sigmoid"]);
    }
    let mut model = build([1, 1, 1], &[Layer::dense(1).softmax()]);
    assert_refused(Trainer::new().fit(&mut model, &data), &["always 1", "sigmoid"]);
}

#[test]
fn normalisation_is_fitted_to_the_training_part_alone() {
    let rows = |values: Vec<f32>| Dataset::from_floats([1, 1, 2], values).unwrap().with_values(vec![0.0; 4]);
    let places = rows(vec![0.0, 0.0, 1.0, 0.0, 2.0, 0.0, 3.0, 0.0]).unwrap();
    let held_back = whole(&places.split(0.25, 0).unwrap().1);
    let Sample::Floats(&[place, _]) = held_back.sample(0) else { panic!("not a row") };
    let mut values = vec![[10.0, 5.0], [20.0, 5.0], [30.0, 5.0]];
    values.insert(place as usize, [1e6, -1e6]);

    let deviation = (200f32 / 3.0).sqrt();
    for (how, first) in
        [(Normalise::MinMax, [0.05, -0.5]), (Normalise::Standard, [1.0 / deviation, -20.0 / deviation])]
    {
        let trainer = Trainer::new().epochs(1).shuffle(false).validation(0.25).normalise(how);
        let model = trained(regressor(1), trainer, &rows(values.concat()).unwrap());
        assert_close(model.scaling().0.as_flattened(), &[first[0], first[1], 0.0, 0.0], 1e-6);
    }
}

#[test]
fn a_trained_model_keeps_its_normalisation() {
    let first = trained(plain(), Trainer::new().epochs(1).normalise(Normalise::Standard), &bars(30));
    assert_eq!(trained(first.clone(), Trainer::new().epochs(1), &bars(60)).scaling(), first.scaling());
}

#[test]
fn regression_learns_in_any_units() {
    let data = quantities(300, |a, b| [3e6 + 1e5 * (a + b / 2.0), 1e-4 * (a - b)]);
    let mut model = regressor(2);
    for _ in ["new", "trained further"] {
        Trainer::new().epochs(60).fit(&mut model, &data).unwrap();
        let found = model.predict(Sample::Floats(&[0.7, 0.5])).unwrap();
        assert_close(&[(found[0] - 3e6) / 1e5, found[1] / 1e-4], &[0.95, 0.2], 0.06);
    }
}

#[test]
fn regression_learns_in_any_units_from_values_that_span_0_to_1() {
    let values = Vec::from_iter((0..=200).map(|step| step as f32 / 200.0));
    let prices = values.iter().map(|value| 5e5 + 1e5 * value).collect();
    let data = Dataset::from_floats([1, 1, 1], values).unwrap().with_values(prices).unwrap();
    let model = build([1, 1, 1], &[Layer::dense(16).tanh(), Layer::dense(1)]);
    let model = trained(model, Trainer::new().validation(0.0).normalise(Normalise::MinMax), &data);
    assert!(model.evaluate(&data).unwrap().rmse.unwrap() < 3e3);
}

#[test]
fn regression_learns_in_any_units_whatever_follows_the_head() {
    let data = quantities(300, |a, b| [5e5 + 1e5 * (a - b)]);
    let (hidden, conv) = (Layer::dense(16).tanh(), Layer::conv(1, 1));
    let (pool, dense) = (Layer::global_avg_pool(), Layer::dense(1));
    for end in [&[conv][..], &[conv, pool], &[dense, Layer::flatten()], &[dense, Layer::depthwise(1)]] {
        let model = trained(build([1, 1, 2], &[&[hidden], end].concat()), Trainer::new().epochs(60), &data);
        assert!(model.evaluate(&data).unwrap().rmse.unwrap() < 5e3, "{}", model.network());
    }
}

#[test]
fn regression_learns_in_any_units_through_a_relu() {
    let data = quantities(300, |a, _| [1e5 * (1.0 + a), 1e-3 * (2.0 - a)]);
    let mut model = build([1, 1, 2], &[Layer::dense(2).relu()]);
    model.theta_mut().copy_from_slice(&[0.0, 0.0, 0.0, 0.0, 0.5, 0.5]);
    let found = trained(model, Trainer::new().rate(0.1), &data).predict(Sample::Floats(&[0.5, 0.1])).unwrap();
    assert_close(&[found[0] / 1e5, found[1] / 1e-3], &[1.5, 1.5], 0.01);
}

#[test]
fn regression_reports_its_errors_in_the_targets_units() {
    let (data, mut model) = (quantities(200, |a, _| [1e3 * a]), regressor(1));
    let history = Trainer::new().epochs(1).rate(1e-9).fit(&mut model, &data).unwrap();
    let (training, validation) = Trainer::new().split(&data).unwrap();
    let (epoch, held_back) = (history.epochs[0], model.evaluate(&validation).unwrap());
    assert_close(&[epoch.loss], &[model.evaluate(&training).unwrap().loss], 1e-4);
    assert_eq!(epoch.validation.unwrap().rmse, held_back.rmse);
}

#[test]
fn soft_targets_are_learned_as_they_are() {
    let data = Dataset::from_floats([1, 1, 2], vec![1.0, 0.0, 0.0, 1.0]).unwrap();
    let targets = [0.7, 0.2, 0.1, 0.25, 0.25, 0.5];
    let data = data.with_values(targets.to_vec()).unwrap();
    for cost in [Cost::CrossEntropy, Cost::KlDivergence] {
        let trainer = Trainer::new().cost(cost).rate(0.2).epochs(200).validation(0.0);
        let model = trained(build([1, 1, 2], &[Layer::dense(3).softmax()]), trainer, &data);
        assert_close(&model.predict_all(&data).unwrap(), &targets, 1e-3);
    }
}

#[test]
fn one_hot_targets_train_as_classes_do() {
    let train = |data: &Dataset| trained(plain(), Trainer::new().epochs(2).validation(0.0), data);
    assert_eq!(train(&bars(30).one_hot().unwrap()).theta(), train(&bars(30)).theta());
}

#[test]
fn the_callbacks_see_every_step_and_epoch() {
    let (mut steps, mut epochs) = (vec![], vec![]);
    let trainer = Trainer::new().epochs(2).batch(12).validation(0.0);
    let trainer = trainer.on_step(|done, all| steps.push((done, all))).on_epoch(|epoch| epochs.push(*epoch));
    let history = trainer.fit(&mut plain(), &bars(30)).unwrap();
    assert_eq!(steps, [12, 24, 30, 42, 54, 60].map(|done| (done, 60)));
    assert_eq!((epochs.len(), &epochs), (2, &history.epochs));
}

#[test]
fn the_accuracy_schedule_follows_the_last_validation() {
    let trainer = Trainer::new().schedule(Schedule::Accuracy).rate(0.02).epochs(8).validation(0.3);
    let epochs = trainer.fit(&mut plain(), &bars(120)).unwrap().epochs;
    assert!(epochs[0].rate == 0.02 && epochs[7].rate < 0.02);
    for pair in epochs.windows(2) {
        let errors = 1.0 - pair[0].validation.unwrap().accuracy.unwrap();
        assert_close(&[pair[1].rate], &[0.02 * errors.sqrt().max(0.05)], 1e-7);
    }
}

#[test]
fn the_gradient_agrees_with_finite_differences() {
    let layers =
        [Layer::conv(2, 3).activation(Activation::Arctan), Layer::dropout(0.3), Layer::dense(3).softmax()];
    let (mut model, data) = (build([SIDE, SIDE, 1], &layers), bars(5));
    model.normalise(Normalise::MinMax, &data).unwrap();
    let mut objective =
        Objective::new(&model, Setup { augment: Some(Augment::STROKES), ..Setup::new(5) }).unwrap();
    let check = objective.check_gradient(model.theta(), &Vec::from_iter(whole(&data).examples())).unwrap();
    assert!(check.passed(), "{check:?}");
}

#[test]
fn settings_out_of_range_are_refused() {
    let new = Trainer::new;
    let bad: [(Trainer, &[&str]); _] = [
        (new().batch(0), &["batch size is 0"]),
        (new().rate(-1.0), &["learning rate is -1"]),
        (new().rate(f32::NAN), &["learning rate is NaN"]),
        (new().validation(1.0), &["validation share is 1"]),
        (new().target_error(f32::NAN), &["target error"]),
        (new().least_gradient(0.0), &["least gradient"]),
        (new().patience(0), &["patience is 0"]),
        (new().patience(2).validation(0.0), &["need validation samples"]),
        (new().schedule(Schedule::Step { every: 0, factor: 0.5 }), &["epochs between falls", "is 0"]),
        (new().schedule(Schedule::Step { every: 1, factor: -0.5 }), &["factor", "is -0.5"]),
        (new().augment(Augment { scale: 1.0, ..Augment::NONE }), &["augmentation", "scale"]),
        (new().resume(true), &["checkpoint"]),
    ];
    for (trainer, words) in bad {
        assert_refused(trainer.fit(&mut plain(), &bars(30)), words);
    }
}

#[test]
fn data_that_does_not_suit_the_model_is_refused() {
    let fit = |mut model, data| Trainer::new().fit(&mut model, &data);
    let unlabelled = Dataset::from_bytes([SIDE, SIDE, 1], bar_pixels(3)).unwrap();
    assert_refused(fit(plain(), unlabelled), &["no labels"]);
    assert_refused(fit(plain(), bars(3).select(&[])), &["samples is 0"]);
    assert_refused(fit(plain(), bars(3).with_classes(vec![0, 1, 3]).unwrap()), &["\"3\""]);
    assert_refused(fit(build([SIDE, SIDE, 1], &[Layer::dense(4)]), bars(3)), &["3 classes", "4 outputs"]);
    assert_refused(fit(regressor(2), quantities(9, |a, _| [a])), &["1 values", "gives 2"]);
}

#[test]
fn a_step_that_is_refused_moves_nothing() {
    let model = build([1, 1, 2], &[Layer::dense(8).relu(), Layer::dense(1)]);
    let mut learner = Learner::new(model.clone(), Sgd::new(0.9), Setup::new(1)).unwrap();
    let example = |values| (Sample::Floats(values), Target::Values(&[1.0]));
    assert_refused(learner.step(&[], 0.1), &["given 0"]);
    assert_refused(learner.step(&[example(&[1.0, 1.0]); 2], 0.1), &["given 2"]);
    assert_refused(learner.step(&[example(&[1.0])], 0.1), &["has 1 values"]);
    assert_refused(learner.step(&[example(&[1.0, 1.0])], f32::NAN), &["learning rate is NaN"]);
    assert_refused(learner.step(&[example(&[1e30, 1e30])], 0.1), &["diverged at step 1"]);
    assert_refused(learner.step(&[example(&[f32::NAN, 1.0])], 0.1), &["diverged at step 1"]);
    assert_eq!(learner.model().theta(), model.theta());
}

#[test]
fn the_two_columns_that_matter_are_found_among_many() {
    for columns in [100, 192] {
        let survey = |seed| {
            let mut random = fastrand::Rng::with_seed(seed);
            let answers = Vec::from_fn(600 * columns, |_| f32::from(random.u8(..6)));
            let classes = answers.chunks(columns).map(|row| u32::from(row[10] + row[37] > 5.0)).collect();
            Dataset::from_floats([1, 1, columns], answers).unwrap().with_classes(classes).unwrap()
        };
        let data = survey(1);
        let advice = picnn_std::Advice::for_data(&data);
        let optimizer = picnn_std::Adam::with_decoupled_decay(advice.weight_decay);
        let trainer = Trainer::new().optimizer(optimizer).rate(advice.rate);
        let model = trained(picnn_std::Network::for_data(&data).unwrap().build(1).unwrap(), trainer, &data);
        let found = accuracy(&model, &survey(2));
        assert!(found > 0.95, "{found} with {columns} columns");
    }
}
