//! A model that learned from outliers goes on clipping them, in every form that it takes.

use fastrand::Rng;
use picnn_std::data::Limits;
use picnn_std::{Dataset, Layer, Model, Network, Normalise, Trainer};

use crate::support::{assert_close, build, regressor, trained};

/// Rows whose target is the second value. The first is from `least` to 1 more, or in every tenth row `code`.
fn rows(least: f32, code: f32) -> Dataset {
    let mut random = Rng::with_seed(5);
    let row = |row| [if row % 10 == 3 { code } else { least + random.f32() }, random.f32()];
    let values = Vec::from_fn(400, row);
    let targets = values.iter().map(|row| row[1]).collect();
    Dataset::from_floats([1, 1, 2], values.into_flattened()).unwrap().with_values(targets).unwrap()
}

fn fitted(data: &Dataset) -> Model {
    trained(Network::for_data(data).unwrap().build(1).unwrap(), Trainer::new().epochs(30), data)
}

#[track_caller]
fn assert_limits(model: &Model, expected: [f32; 2]) {
    let [first, second] = model.limits().unwrap()[..] else { panic!("there are two columns") };
    assert_close(&[first.low(), first.high()], &expected, 0.05);
    assert_eq!(second, Limits::NONE);
}

#[test]
fn validation_and_testing_agree() {
    let data = rows(0.0, -9999.0);
    let mut model = Network::for_data(&data).unwrap().build(1).unwrap();
    let history = Trainer::new().epochs(30).validate_on(&data).fit(&mut model, &data).unwrap();
    let tested = model.evaluate(&data).unwrap().rmse.unwrap();
    assert!(tested < 0.03, "{tested}");
    assert_close(&[history.epochs[29].validation.unwrap().rmse.unwrap()], &[tested], 1e-5);
    assert_limits(&model, [-0.5, 1.5]);
    assert_eq!(model.beyond_limits(&data).unwrap(), Vec::from_fn(40, |index| 10 * index + 3));
    assert!(model.out_of_range(&data).unwrap().is_empty());
}

#[test]
fn clean_data_gives_no_limits() {
    let data = rows(0.0, 0.5);
    assert_eq!(*fitted(&data).network(), Network::for_data(&data).unwrap());
}

#[test]
fn every_file_and_the_int8_copy_clip_too() {
    let data = rows(0.0, -9999.0);
    let model = fitted(&data);
    let expected = model.predict_all(&data).unwrap();
    let copies = [
        Model::from_bytes(&model.to_bytes()),
        #[cfg(feature = "xml")]
        Model::from_xml(&model.to_xml().unwrap()),
        #[cfg(feature = "onnx")]
        Model::from_onnx(&model.to_onnx().unwrap()),
    ];
    for copy in copies.map(Result::unwrap) {
        assert_close(&copy.predict_all(&data).unwrap(), &expected, 1e-4);
        assert_limits(&copy, [-0.5, 1.5]);
        for calibration in [&data, &rows(0.0, 0.5)] {
            let int8 = copy.quantize(calibration).unwrap();
            assert!(int8.network().layers.iter().all(|layer| layer.int8));
            assert_close(&int8.predict_all(&data).unwrap(), &expected, 0.06);
        }
    }
}

#[test]
fn a_padded_signal_is_clipped_in_int8() {
    let mut random = Rng::with_seed(2);
    let mut values = Vec::from_fn(200 * 8, |_| 5.0 + random.f32());
    let targets = values.chunks(8).map(|steps| steps[0]).collect();
    values.iter_mut().skip(1).step_by(80).for_each(|value| *value = 9999.0);
    let data = Dataset::from_floats([1, 8, 1], values).unwrap().with_values(targets).unwrap();
    let network = [Layer::conv_rect(4, [1, 3]).same(), Layer::dense(1)];
    let model = trained(build([1, 8, 1], &network), Trainer::new().epochs(5), &data);
    let int8 = model.quantize(&data).unwrap();
    assert_close(&int8.predict_all(&data).unwrap(), &model.predict_all(&data).unwrap(), 0.02);
}

#[test]
fn further_training_widens_the_limits() {
    let model = trained(regressor(1), Trainer::new().epochs(1), &rows(0.0, -9999.0));
    let layers = model.network().layers.len();
    for trainer in [Trainer::new(), Trainer::new().normalise(Normalise::MinMax)] {
        let model = trained(model.clone(), trainer.epochs(1), &rows(2.0, 2.5));
        assert_limits(&model, [-0.5, 3.5]);
        assert_eq!(model.network().layers.len(), layers);
    }
}

#[test]
fn limits_outlast_new_preprocessing() {
    let data = rows(0.0, -9999.0);
    let mut model = trained(regressor(1), Trainer::new().epochs(1), &data);
    model.normalise(Normalise::MinMax, &data).unwrap();
    assert_limits(&model, [-0.5, 1.5]);
}
