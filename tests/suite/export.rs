//! What picnn can hold, it writes to ONNX and reads back.

use fastrand::Rng;
use picnn_std::{Dataset, Layer, Model, Network, Shape};

use crate::in_repository;

const GRAPHS: [&str; 6] =
    ["every-kind", "every-activation", "u-net", "squeeze-excite", "shuffle", "two-heads"];

/// A model with no weight at its starting value, since zeros and ones hide faults.
fn model(name: &str) -> Model {
    let network = Network::load(in_repository(&format!("tests/fixtures/graphs/{name}.toml"))).unwrap();
    let mut model = network.build(1).unwrap();
    let mut random = Rng::with_seed(2);
    model.theta_mut().iter_mut().for_each(|value| *value += 0.2 * random.f32() - 0.1);
    model
}

fn samples(shape: Shape) -> Dataset {
    let mut random = Rng::with_seed(3);
    Dataset::from_floats(shape, (0..50 * shape.size()).map(|_| 4.0 * random.f32() - 2.0).collect()).unwrap()
}

fn read_back(model: &Model) -> Model {
    let back = Model::from_onnx(&model.to_onnx().unwrap()).unwrap();
    assert_eq!(back.input(), model.input());
    assert_eq!(back.output_shapes(), model.output_shapes());
    back
}

/// How far each value is from the one expected, as a share of that one where it is above 1.
fn differences(found: &Model, expected: &Model) -> Vec<f32> {
    let data = samples(expected.input());
    let [found, expected] = [found, expected].map(|model| model.predict_all(&data).unwrap());
    found
        .iter()
        .zip(expected)
        .map(|(found, expected)| (found - expected).abs() / expected.abs().max(1.0))
        .collect()
}

#[test]
fn every_kind_and_activation_comes_back() {
    for name in GRAPHS {
        let model = model(name);
        let wrong =
            differences(&read_back(&model), &model).into_iter().position(|gap| gap.is_nan() || gap > 1e-4);
        assert_eq!(wrong.map(|index| index % model.outputs()), None, "{name}");
    }
}

#[test]
fn names_come_back() {
    let model = model("u-net");
    let back = read_back(&model);
    for name in model.network().names.values() {
        let [found, expected] = [&back, &model].map(|model| model.up_to(name).unwrap());
        assert!(differences(&found, &expected).iter().all(|&gap| gap < 1e-4), "{name}");
    }
}

#[test]
fn no_name_clashes_with_another_tensors() {
    let names = ["input", "output", "conv0", "constant1", "twice", "twice", ""];
    let layer = Layer::conv(2, 1).tanh();
    let mut network =
        names.into_iter().fold(Network::new([2, 2, 1]), |all, name| all.then(layer).called(name));
    network.join(Layer::outputs(&[]), &[7, 0, 2, 2]);
    let model = network.build(1).unwrap();
    assert!(differences(&read_back(&model), &model).iter().all(|&gap| gap < 1e-5));
}

#[test]
fn int8_models_come_back() {
    for name in GRAPHS {
        let float = model(name);
        let int8 = float.quantize_closest(&samples(float.input())).unwrap().model;
        let back = read_back(&int8);
        assert!(back.is_quantized(), "{name}");
        // Writing must lose far less than quantising did.
        let [written, quantised] = [&back, &float].map(|model| differences(model, &int8).iter().sum::<f32>());
        assert!(written < 0.25 * quantised, "{name}: {written} beside {quantised}");
    }
}

#[test]
fn int8_convolutions_stay_int8_throughout() {
    for name in ["lenet", "convnet", "mobile"] {
        let float = Network::named(name).unwrap().build(1).unwrap();
        let int8 = float.quantize_closest(&samples(float.input())).unwrap().model;
        let back = read_back(&int8);
        assert!(back.network().layers.iter().all(|layer| layer.int8), "{name}");
        assert!(differences(&back, &int8).iter().all(|&gap| gap <= 1.0 / 256.0), "{name}");
    }
}
