//! int8 models.

use picnn_std::{Dataset, Error, Layer, Model, Normalise, Trainer};

use crate::support::*;

fn float_layers(model: &Model) -> usize {
    model.network().layers.iter().filter(|layer| !layer.int8).count()
}

/// A model with these weights.
fn with_theta(input: [usize; 3], layers: &[Layer], theta: &[f32]) -> Model {
    let mut model = build(input, layers);
    model.theta_mut().copy_from_slice(theta);
    model
}

/// Samples of two channels, which `rule` makes of two values between 0 and 1.
fn samples(input: [usize; 3], rule: impl Fn(f32, f32) -> [f32; 2]) -> Dataset {
    let mut random = fastrand::Rng::with_seed(2);
    let values = (0..300 * input[0] * input[1]).flat_map(|_| rule(random.f32(), random.f32()));
    Dataset::from_floats(input, values.collect()).unwrap()
}

/// Checks that each output of `int8` stays within a `share` of its range from that of `float`.
#[track_caller]
fn assert_follows(int8: &Model, float: &Model, data: &Dataset, share: f32) {
    let [found, expected] = [int8, float].map(|model| model.predict_all(data).unwrap());
    for output in 0..float.outputs() {
        let column = |all: &[f32]| all[output..].iter().step_by(float.outputs()).copied().collect::<Vec<_>>();
        let least = column(&expected).into_iter().fold(f32::MAX, f32::min);
        let most = column(&expected).into_iter().fold(f32::MIN, f32::max);
        for (found, expected) in column(&found).into_iter().zip(column(&expected)) {
            assert!((found - expected).abs() <= share * (most - least), "{found} should be {expected}");
        }
    }
}

#[test]
fn an_int8_model_is_as_accurate_and_survives_its_file() {
    let data = bars(240);
    for float in [plain(), elaborate()] {
        let float = trained(float, Trainer::new().epochs(10), &data);
        let int8 = float.quantize(&data).unwrap();
        assert!(float_layers(&int8) == 0 && accuracy(&int8, &data) >= accuracy(&float, &data) - 0.01);
        assert_close(&int8.predict_all(&data).unwrap(), &float.predict_all(&data).unwrap(), 0.08);
        let (loaded, all) = (Model::from_bytes(&int8.to_bytes()).unwrap(), int8.predict_all(&data).unwrap());
        let one_by_one = whole(&data)
            .examples()
            .flat_map(|(sample, _)| loaded.predict(sample).unwrap())
            .collect::<Vec<_>>();
        assert_eq!((one_by_one, loaded.class_names()), (all, float.class_names()));
    }
}

#[test]
fn every_kind_of_layer_has_an_int8_form() {
    let pixels = (0..60 * 72).map(|cell: u32| (cell * cell % 83 * (1 + cell / 72 % 3)) as u8).collect();
    let data = Dataset::from_bytes([9, 8, 1], pixels).unwrap();
    let data = data.with_classes((0..60).map(|index| index % 3).collect()).unwrap();
    let late_activations =
        [Layer::conv(4, 3), Layer::max_pool(2).tanh(), Layer::batch_norm().relu(), Layer::dense(3).softmax()];
    for model in [everything().build(1).unwrap(), build([9, 8, 1], &late_activations)] {
        let float = trained(model, Trainer::new().epochs(30), &data);
        assert_close(
            &float.quantize(&data).unwrap().predict_all(&data).unwrap(),
            &float.predict_all(&data).unwrap(),
            0.06,
        );
    }
}

#[test]
fn a_quantity_keeps_its_units() {
    let data = quantities(200, |a, b| [5000.0 + 300.0 * a - 100.0 * b]);
    let float = trained(regressor(1), Trainer::new().epochs(40), &data);
    let [before, after] =
        [&float, &float.quantize(&data).unwrap()].map(|model| model.evaluate(&data).unwrap().rmse.unwrap());
    let largest = float.predict_all(&data).unwrap().into_iter().fold(0.0, f32::max);
    assert!(after < before + largest / 255.0, "{before} became {after}");
}

#[test]
fn only_a_new_head_can_learn() {
    let data = bars(240);
    let mut int8 = trained(plain(), Trainer::new().epochs(10), &data).quantize(&data).unwrap();
    assert_refused(Trainer::new().fit(&mut int8, &data), &["int8", "new head"]);
    assert_refused(int8.quantize(&data), &["int8 already"]);
    assert_refused(int8.normalise(Normalise::Standard, &data), &["built in"]);
    let tuned = trained(int8.with_new_head(&data, 1).unwrap(), Trainer::new().epochs(60), &data);
    let body = ..tuned.plan().trainable().start;
    assert!(body.end > 0 && accuracy(&tuned, &data) > 0.95, "{}", accuracy(&tuned, &data));
    assert_eq!(
        bytemuck::cast_slice::<_, u32>(&tuned.theta()[body]),
        bytemuck::cast_slice::<_, u32>(&int8.theta()[body])
    );
}

#[test]
fn outputs_in_different_units_all_survive() {
    for [unit, offset] in [[1e2, 0.0], [1e9, 0.0], [1e-6, 0.0], [0.01, 51.5], [1.0, -1e4]] {
        let data = quantities(200, |a, b| [offset + unit * a, b]);
        let float = trained(regressor(2), Trainer::new().epochs(40), &data);
        let int8 = Model::from_bytes(&float.quantize(&data).unwrap().to_bytes()).unwrap();
        assert_follows(&int8, &float, &data, 0.03);
        assert!(int8.network().layers[..2].iter().all(|layer| layer.int8), "{unit} and {offset}");
    }
}

#[test]
fn outputs_that_were_taken_for_logits_survive_too() {
    let mut float = with_theta([1, 1, 2], &[Layer::dense(2)], &[1e4, 0.0, 0.0, 0.1, -5e3, 0.0]);
    float.set_class_names(["0", "1"]).unwrap();
    let data = samples([1, 1, 2], |a, b| [a, b]);
    assert_follows(&float.quantize(&data).unwrap(), &float, &data, 0.01);
}

#[test]
fn inputs_in_different_units_all_count() {
    let pascals_and_shares = |a, b| [101_000.0 + 500.0 * a, 0.01 * b];
    let weights = [0.002, 100.0];
    let convolution = Layer::conv_rect(1, [1, 2]);
    for (input, layers, theta) in [
        ([1, 1, 2], vec![Layer::dense(1)], [&weights[..], &[-203.0]].concat()),
        ([1, 2, 2], vec![Layer::flatten(), Layer::dense(1)], [&weights[..], &weights, &[-406.0]].concat()),
        ([1, 3, 2], vec![convolution], [&weights[..], &weights, &[-406.0]].concat()),
    ] {
        let float = with_theta(input, &layers, &theta);
        let data = samples(input, pascals_and_shares);
        let int8 = float.quantize(&data).unwrap();
        assert_follows(&int8, &float, &data, 0.01);
        assert_eq!(float_layers(&int8), 0);
    }
    // Padding must still stand for 0.
    let float = with_theta([1, 3, 2], &[convolution.same()], &[0.002, 100.0, 0.002, 100.0, -2.0]);
    let data = samples([1, 3, 2], |a, b| [500.0 * a, 0.01 * b]);
    assert_follows(&float.quantize(&data).unwrap(), &float, &data, 0.01);
}

#[test]
fn one_wild_value_spoils_no_range() {
    let float = with_theta([1, 1, 2], &[Layer::dense(1)], &[1.0, -1.0, 0.0]);
    let mut random = fastrand::Rng::with_seed(2);
    let mut values: Vec<f32> = (0..600).map(|_| random.f32()).collect();
    values[34] = 999_999.0;
    let closest = float.quantize_closest(&Dataset::from_floats([1, 1, 2], values).unwrap()).unwrap();
    assert_follows(&closest.model, &float, &samples([1, 1, 2], |a, b| [a, b]), 0.02);
    assert!(closest.notes[0].contains("999999"), "{:?}", closest.notes);
}

#[test]
fn a_head_that_int8_cannot_hold_stays_float() {
    // The logits differ by far less than they share.
    let theta = [1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 20.0, 0.0, 0.0, 20.0, 9000.0, 9000.0];
    let float = with_theta([1, 1, 2], &[Layer::dense(2), Layer::dense(2).softmax()], &theta);
    let data = samples([1, 1, 2], |a, b| [a, b]);
    let int8 = float.quantize(&data).unwrap();
    assert_eq!(float_layers(&int8), 1);
    assert_follows(&int8, &float, &data, 0.05);
}

#[test]
fn what_cannot_be_mended_is_refused() {
    // The class is in a difference that is far below a step of the input.
    let float = with_theta([1, 1, 2], &[Layer::dense(2).softmax()], &[9.0, -9.0, -9.0, 9.0, 0.0, 0.0]);
    let data = samples([1, 1, 2], |a, b| [1e4 * a, 1e4 * a + 2.0 * b - 1.0]);
    assert!(matches!(float.quantize(&data), Err(Error::Ruined(_))));
    let never_sure =
        with_theta([1, 1, 2], &[Layer::dense(2).softmax()], &[0.05, -0.05, -0.05, 0.05, 0.0, 0.0]);
    assert!(matches!(never_sure.quantize(&data), Err(Error::Ruined(_))));
    assert!(float.quantize_closest(&data).unwrap().model.is_quantized());
    assert_refused(float.quantize(&samples([1, 1, 2], |_, _| [1.0, 2.0])), &["no two samples"]);
}
