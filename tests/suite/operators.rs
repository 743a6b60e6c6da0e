//! Each operator that the importers read, against ONNX Runtime and LiteRT's reference kernels.
//! `tests/peers/exchange/operator_fixtures.py` made the files.

use std::path::PathBuf;

use picnn_std::image::{DynamicImage, RgbImage};
use picnn_std::{Activation, Dataset, Import, Kind, Model, Shape};

use crate::exchange::sample;
use crate::in_repository;

const SHAPE: [usize; 3] = [6, 4, 3];

fn path(name: &str) -> PathBuf {
    in_repository("tests/fixtures/exchange/operators").join(name)
}

fn load(name: &str) -> Model {
    Import::new().shape(SHAPE).load(path(name)).unwrap()
}

/// Each file, and its outputs for [`sample`].
fn cases() -> Vec<(String, Vec<Vec<f32>>)> {
    let text = std::fs::read_to_string(path("expected.jsonl")).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn files() -> impl Iterator<Item = PathBuf> {
    cases().into_iter().map(|(name, _)| path(&name))
}

fn are_near(found: &[f32], expected: &[f32], share: f32) -> bool {
    let room = share * expected.iter().fold(0.0, |most, value| value.abs().max(most));
    found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= room)
}

fn kinds(model: &Model) -> Vec<&'static str> {
    model.network().layers.iter().map(|layer| layer.kind.name()).collect()
}

#[test]
fn every_output_is_that_of_the_models_own_runtime() {
    let mut wrong = vec![];
    for (name, expected) in cases() {
        // This one rounds its sums otherwise than picnn. Any other is held to far less than an int8 step.
        let share = if name.contains("uint8") { 0.02 } else { 2e-5 };
        let imported = load(&name);
        for model in [Model::from_bytes(&imported.to_bytes()).unwrap(), imported] {
            let sizes: Vec<usize> = model.output_shapes().iter().map(|shape| shape.size()).collect();
            assert_eq!(sizes, expected.iter().map(Vec::len).collect::<Vec<_>>(), "{name}");
            let mut all = &model.predict(&sample(&model)[..]).unwrap()[..];
            for (index, expected) in expected.iter().enumerate() {
                let found = all.split_off(..expected.len()).unwrap();
                if !are_near(found, expected, share) {
                    wrong.push(format!("{name}, output {index}: {found:?}, not {expected:?}"));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn maps_stay_channels_last_from_the_input_to_a_dense_layer() {
    assert_eq!(kinds(&load("block.onnx")), ["conv", "depthwise", "add", "concat", "max_pool", "dense"]);
    assert_eq!(kinds(&load("planes-f32.tflite")), ["conv"]);
}

#[test]
fn operators_between_quantising_ones_can_be_int8() {
    let model = Import::new().int8(true).load(path("block-qdq.onnx")).unwrap();
    let [found, expected] =
        [&model, &load("block-qdq.onnx")].map(|model| model.predict(&sample(model)[..]).unwrap());
    assert!(are_near(&found, &expected, 0.02), "{found:?}, not {expected:?}");
    assert!(model.network().layers.iter().all(|layer| layer.int8), "{:?}", kinds(&model));
}

#[test]
fn spelled_out_activations_and_shuffles_are_one_layer() {
    let model = load("activations.onnx");
    let count = |wanted| model.network().layers.iter().filter(|layer| layer.activation == wanted).count();
    assert_eq!([count(Activation::Silu), count(Activation::HardSwish)], [1, 2]);
    let layers = load("moves.onnx").network().layers.clone();
    assert!(layers.iter().any(|layer| layer.kind == Kind::Shuffle { groups: 2 }));
}

#[test]
fn layers_have_the_names_of_the_files_tensors() {
    let model = load("block.onnx").up_to("/MaxPool_output_0").unwrap();
    assert_eq!(model.plan().output(), Shape::new(3, 2, 8));
}

#[test]
fn open_sides_must_be_given_and_fixed_ones_stay() {
    assert!(Model::load(path("open.onnx")).unwrap_err().to_string().contains("--shape"));
    assert_eq!(Import::new().shape([9, 5, 3]).load(path("open.onnx")).unwrap().input(), Shape::new(9, 5, 3));
    let message = Import::new().shape([9, 5, 1]).load(path("open.onnx")).unwrap_err().to_string();
    assert!(message.contains("9x5x3"), "{message}");
}

#[test]
fn metadata_names_classes_and_scales_pixels_but_not_floats() {
    assert_eq!(load("open.onnx").class_names(), ["cat", "dog's toy"]);
    let pixels: Vec<u8> = (0..72).map(|index| (index * 37) as u8).collect();
    let scaled: Vec<f32> = pixels.iter().map(|&pixel| f32::from(pixel) / 127.5 - 1.0).collect();
    let picture = DynamicImage::from(RgbImage::from_raw(4, 6, pixels.clone()).unwrap());
    let imported = load("labelled-f32.tflite");
    for mut model in [Model::from_bytes(&imported.to_bytes()).unwrap(), imported] {
        assert_eq!(model.class_names(), ["ant", "bee", "wasp"]);
        let expected = model.predict(&scaled[..]).unwrap();
        let floats = Dataset::from_floats(SHAPE, scaled.clone()).unwrap();
        assert!(are_near(&model.predict_all(&floats).unwrap(), &expected, 1e-5));
        let varied = Dataset::from_floats(SHAPE, [scaled.clone(), sample(&model)].concat()).unwrap();
        assert!(are_near(&model.quantize(&varied).unwrap().predict(&scaled[..]).unwrap(), &expected, 0.05));
        for picture in [picture.clone(), picture.to_rgb16().into()] {
            let prepared = model.prepare(&picture).unwrap().0;
            assert!(are_near(&model.predict(prepared.sample()).unwrap(), &expected, 1e-4));
        }
        // The user's own scaling takes its place.
        model.set_picture_scaling(&[[1.0, 0.0]]).unwrap();
        assert!(are_near(&model.predict(&scaled[..]).unwrap(), &expected, 1e-5));
    }
}

#[test]
fn a_model_of_blue_first_takes_red_first_with_no_more_layers() {
    for name in ["block.onnx", "odd-scales-int8.tflite"] {
        let own = load(name);
        let changed = Import::new().bgr(true).load(path(name)).unwrap();
        let reversed: Vec<f32> =
            sample(&own).chunks(3).flat_map(|pixel| pixel.iter().rev()).copied().collect();
        let expected = own.predict(&sample(&own)[..]).unwrap();
        assert!(are_near(&changed.predict(&reversed[..]).unwrap(), &expected, 1e-5), "{name}");
        assert_eq!(kinds(&changed), kinds(&own));
    }
}

#[test]
fn flat_rows_of_a_planar_tensorflow_lite_file_are_in_its_own_order() {
    let model = load("planes-f32.tflite");
    let pixels = sample(&model);
    let planes = (0..3).flat_map(|channel| pixels[channel..].iter().step_by(3)).copied().collect();
    let expected = model.predict(&pixels[..]).unwrap();
    let sets =
        [Dataset::from_floats([1, 1, 72], planes), Dataset::from_floats(SHAPE, pixels)].map(Result::unwrap);
    let mut of_pictures = model.clone();
    of_pictures.set_picture_scaling(&[[1.0, 0.0]]).unwrap();
    let copies = [
        Model::from_bytes(&model.to_bytes()).unwrap(),
        Model::from_xml(&model.to_xml().unwrap()).unwrap(),
        Model::from_onnx(&model.to_onnx().unwrap()).unwrap(),
        of_pictures,
        model,
    ];
    for model in copies {
        assert!(sets.iter().all(|data| are_near(&model.predict_all(data).unwrap(), &expected, 1e-5)));
    }
}

#[test]
fn a_refusal_has_both_unknown_operators_and_known_ones_in_a_form_that_picnn_lacks() {
    let mut bytes = std::fs::read(path("activations.onnx")).unwrap();
    for (known, other) in
        [(&b"\x04Selu"[..], &b"\x04Sinh"[..]), (b"\x03Exp", b"\x03Sin"), (b"\x03Neg", b"\x03Tan")]
    {
        let at = bytes.windows(known.len()).position(|word| word == known).unwrap();
        bytes[at..at + known.len()].copy_from_slice(other);
    }
    let message = Model::from_onnx(&bytes).unwrap_err().to_string();
    for part in ["Sinh, at", "Tan, at", "Sin with a computed input"] {
        assert!(message.contains(part), "{message}");
    }
}

#[test]
fn a_softmax_that_is_rounded_still_gives_probabilities() {
    for int8 in [false, true] {
        let whole = Import::new().int8(int8).load(path("gated-qdq.onnx")).unwrap();
        let last =
            whole.network().layers.last().unwrap().sources(whole.network().layers.len()).last().unwrap();
        let model = whole.up_to(&last.to_string()).unwrap();
        let scores = model.predict(&sample(&model)[..]).unwrap();
        let guess = model.guess(&scores);
        assert_eq!(guess.confidence, scores[guess.class]);
    }
}
