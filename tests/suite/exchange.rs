//! Models that PyTorch and Keras wrote, against what ONNX Runtime and LiteRT give for them.

use std::path::{Path, PathBuf};

use picnn_std::{Dataset, Layer, Model, Network, Shape};

use crate::in_repository;

/// Each file, its outputs for [`sample`], and for int8 the step between two outputs.
fn cases() -> Vec<(PathBuf, Vec<f32>, f32)> {
    let folder = in_repository("tests/fixtures/exchange");
    let read = |line| serde_json::from_str::<(String, _, _)>(line).unwrap();
    let text = std::fs::read_to_string(folder.join("expected.jsonl")).unwrap();
    text.lines().map(read).map(|(name, outputs, step)| (folder.join(name), outputs, step)).collect()
}

pub fn sample(model: &Model) -> Vec<f32> {
    (0..model.input().size()).map(|index| (index * 37 % 101) as f32 / 101.0).collect()
}

#[track_caller]
fn assert_gives(model: &Model, expected: &[f32], step: f32, what: impl std::fmt::Debug) {
    let found = model.predict(&sample(model)[..]).unwrap();
    let room = step + 1e-4 * expected.iter().fold(0.0, |most, value| value.abs().max(most));
    let near =
        found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= room);
    assert!(near, "{what:?} gives {found:?}, not {expected:?}");
}

#[test]
fn imported_models_give_their_runtimes_outputs_in_every_format() {
    for (path, expected, step) in cases() {
        let model = Model::load(&path).unwrap();
        assert_eq!(model.is_quantized(), step > 0.0, "{path:?}");
        if path.ends_with("residual-dynamic.tflite") {
            // LiteRT rounds the activations of such a model too, and picnn does not.
            assert_gives(&model, &expected, 0.02 * expected[1].abs(), &path);
            continue;
        }
        assert_gives(&model, &expected, step, &path);
        assert_gives(&Model::from_bytes(&model.to_bytes()).unwrap(), &expected, step, &path);
        if step == 0.0 {
            assert_gives(&Model::from_xml(&model.to_xml().unwrap()).unwrap(), &expected, 0.0, &path);
            assert_gives(&Model::from_onnx(&model.to_onnx().unwrap()).unwrap(), &expected, 0.0, &path);
            let text = model.network().to_string();
            assert_eq!(text.parse::<Network>().unwrap().to_string(), text);
        }
    }
}

/// It was converted from that file, whose dilation and padding the first version cannot hold.
#[test]
fn a_file_of_the_second_version_keeps_opening() {
    let (_, expected, _) =
        cases().into_iter().find(|(path, ..)| path.ends_with("signals-f32.tflite")).unwrap();
    assert_gives(
        &Model::load(in_repository("tests/fixtures/version-2.picnn")).unwrap(),
        &expected,
        0.0,
        "it",
    );
}

#[test]
fn the_reference_networks_come_back_from_onnx() {
    for name in ["paper", "figure1", "lenet", "convnet", "colour", "mobile"] {
        let model =
            Network::load(in_repository(&format!("assets/nets/{name}.toml"))).unwrap().build(1).unwrap();
        let expected = model.predict(&sample(&model)[..]).unwrap();
        assert_gives(&Model::from_onnx(&model.to_onnx().unwrap()).unwrap(), &expected, 0.0, name);
    }
}

#[test]
fn a_batch_normalisation_of_flattened_maps_comes_back_from_onnx() {
    let layers = [Layer::conv(4, 3), Layer::flatten(), Layer::batch_norm(), Layer::dense(3)];
    let mut model = layers.into_iter().fold(Network::new([5, 5, 2]), Network::then).build(1).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    model.theta_mut().fill_with(|| 0.1 + random.f32());
    let expected = model.predict(&sample(&model)[..]).unwrap();
    assert_gives(&Model::from_onnx(&model.to_onnx().unwrap()).unwrap(), &expected, 0.0, "it");
}

#[test]
fn an_input_that_could_have_its_channels_last_comes_back_from_onnx() {
    let model = Network::new([5, 3, 2]).then(Layer::dense(3)).build(1).unwrap();
    assert_eq!(Model::from_onnx(&model.to_onnx().unwrap()).unwrap().input(), model.input());
}

#[test]
fn pictures_are_refused_until_their_scaling_is_given() {
    for name in ["torch-old.onnx", "pictures-uint8.tflite"] {
        let mut model = Model::load(in_repository("tests/fixtures/exchange").join(name)).unwrap();
        assert!(model.check_takes_pictures().unwrap_err().to_string().contains("--pixels"));
        let pixels: Vec<u8> = (0..model.input().size()).map(|index| (index * 37) as u8).collect();
        let scaled: Vec<f32> = pixels.iter().map(|&pixel| f32::from(pixel) / 255.0).collect();
        let expected = model.predict(&scaled[..]).unwrap();
        model.set_picture_scaling(&[[1.0 / 255.0, 0.0]]).unwrap();
        model.check_takes_pictures().unwrap();
        let found = model.predict(&pixels[..]).unwrap();
        assert!(found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 5e-3), "{found:?} {expected:?}");
    }
}

fn fixture(name: &str) -> Model {
    Model::load(in_repository("tests/fixtures/exchange").join(name)).unwrap()
}

/// Their outputs are among the [`cases`].
#[test]
fn a_dense_model_keeps_its_axes_but_for_a_pictures_channels() {
    for (name, shape) in [
        ("dense-6x6.onnx", [6, 6, 1]),
        ("dense-3x7.onnx", [3, 7, 1]),
        ("dense-10x3.onnx", [1, 10, 3]),
        ("dense-3x4x5.onnx", [4, 5, 3]),
        ("dense-4x5x3.onnx", [4, 5, 3]),
        ("dense-2x4x5.onnx", [2, 4, 5]),
        ("dense-f32.tflite", [6, 6, 1]),
        ("dense-int8.tflite", [6, 6, 1]),
    ] {
        assert_eq!(fixture(name).input(), Shape::from(shape), "{name}");
    }
    let model = fixture("dense-f32.tflite");
    let signal = Dataset::from_floats([1, 6, 6], sample(&model)).unwrap();
    assert_gives(&model, &model.predict_all(&signal).unwrap(), 0.0, "a signal");
}

#[test]
fn pixels_must_suit_an_int8_input() {
    let between = |black: f32, white: f32| [[(white - black) / 255.0, black]];
    for ([black, white], fault) in
        [([0.0, 255.0], "cut off"), ([-1.0, 1.0], "cut off"), ([2.0, 3.0], "cut off"), ([0.0, 0.1], "steps")]
    {
        let mut model = fixture("pictures-uint8.tflite");
        let message = model.set_picture_scaling(&between(black, white)).unwrap_err().to_string();
        assert!(message.contains("from 0 to 1,") && message.contains(fault), "{message}");
        assert!(!model.takes_pictures());
        model.force_picture_scaling(&between(black, white)).unwrap();
        assert!(model.takes_pictures());
    }
    let one_wrong_channel = [between(0.0, 1.0), between(0.0, 1.0), between(-2.0, 2.0)].concat();
    assert!(fixture("pictures-uint8.tflite").set_picture_scaling(&one_wrong_channel).is_err());
    assert!(fixture("torch-old.onnx").set_picture_scaling(&between(1.0, 1.0)).is_err());
}

#[test]
fn plain_outputs_are_classes_only_for_targets_that_could_be() {
    let model = fixture("sums.onnx");
    let samples = Dataset::from_floats([1, 1, 2], vec![1.0, 2.0]).unwrap();
    let on =
        |targets: [f32; 2]| model.evaluate(&samples.clone().with_values(targets.into()).unwrap()).unwrap();
    assert_eq!(on([0.9, 0.1]).accuracy(), Some(1.0));
    assert_eq!(on([0.2, 0.1]).accuracy(), None);
    assert_eq!((on([5.0, 1.0]).accuracy(), on([5.0, 1.0]).rmse), (None, Some(2.0)));
}

#[test]
fn unsupported_operators_are_all_named() {
    let mut bytes = std::fs::read(in_repository("tests/fixtures/exchange/torch-old.onnx")).unwrap();
    for (known, unknown) in [(b"Conv", b"Loop"), (b"Gemm", b"LSTM")] {
        while let Some(at) = bytes.windows(4).position(|word| word == known) {
            bytes[at..at + 4].copy_from_slice(unknown);
        }
    }
    let message = Model::from_onnx(&bytes).unwrap_err().to_string();
    assert!(message.contains("Loop") && message.contains("LSTM"), "{message}");
}

#[test]
fn external_weights_are_read_only_from_beside_the_model() {
    let (folder, source) =
        (tempfile::tempdir().unwrap(), in_repository("tests/fixtures/exchange/torch-new.onnx"));
    let (mut bytes, name) = (std::fs::read(&source).unwrap(), b"torch-new.onnx.data");
    while let Some(at) = bytes.windows(name.len()).position(|word| word == name) {
        bytes[at..at + 3].copy_from_slice(b"../");
    }
    std::fs::create_dir(folder.path().join("inner")).unwrap();
    std::fs::copy(source.with_extension("onnx.data"), folder.path().join("ch-new.onnx.data")).unwrap();
    std::fs::write(folder.path().join("inner/model.onnx"), bytes).unwrap();
    let message = Model::load(folder.path().join("inner/model.onnx")).unwrap_err().to_string();
    assert!(message.contains("beside"), "{message}");
}

#[test]
fn damaged_files_never_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    let rounds = std::env::var("PICNN_ROUNDS").map_or(300, |rounds| rounds.parse().unwrap());
    for path in cases().into_iter().map(|(path, ..)| path).chain(crate::operators::files()) {
        let read = if path.extension().unwrap() == "onnx" { Model::from_onnx } else { Model::from_tflite };
        let whole = std::fs::read(&path).unwrap();
        assert!(read(&whole[..whole.len() / 2]).is_err(), "half of {path:?} was read");
        for _ in 0..rounds {
            let mut bytes = whole.clone();
            for _ in 0..random.usize(1..4) {
                bytes[random.usize(..whole.len())] = [0, 1, 2, 127, 255, random.u8(..)][random.usize(..6)];
            }
            if let Ok(model) = read(&bytes) {
                assert_eq!(model.predict(&sample(&model)[..]).unwrap().len(), model.outputs());
            }
        }
    }
}

#[test]
fn other_frameworks_own_files_get_the_lines_that_convert_them() {
    for (name, call) in
        [("a.keras", "TFLiteConverter"), ("a.h5", "TFLiteConverter"), ("a.pt", "torch.onnx.export")]
    {
        assert!(Model::load(Path::new(name)).unwrap_err().to_string().contains(call));
    }
}

#[test]
fn forked_networks_come_back_from_onnx_with_their_shapes() {
    let mut wrong = vec![];
    for entry in std::fs::read_dir(in_repository("tests/fixtures/graphs")).unwrap() {
        let path = entry.unwrap().path();
        let model = Network::load(&path).unwrap().build(1).unwrap();
        match Model::from_onnx(&model.to_onnx().unwrap()) {
            Ok(back) => {
                assert_gives(&back, &model.predict(&sample(&model)[..]).unwrap(), 0.0, &path);
                assert_eq!(
                    (back.input(), back.output_shapes()),
                    (model.input(), model.output_shapes()),
                    "{path:?}"
                );
            }
            Err(error) => wrong.push(format!("{path:?}: {error}")),
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
