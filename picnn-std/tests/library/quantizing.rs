//! int8 models.

use picnn_std::{Layer, Model, Normalise, Trainer};

use crate::support::*;

#[test]
fn an_int8_model_is_as_accurate_and_survives_its_file() {
    let data = bars(240);
    for float in [plain(), elaborate()] {
        let float = trained(float, Trainer::new().epochs(10), &data);
        let int8 = float.quantize(&data).unwrap();
        assert!(int8.is_quantized() && accuracy(&int8, &data) >= accuracy(&float, &data) - 0.01);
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
    let data = picnn_std::Dataset::from_bytes([9, 8, 1], pixels).unwrap();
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
