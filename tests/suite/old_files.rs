//! Files that version 1 of each format saved must keep opening, and keep their meaning. They are never
//! made anew: a new version gets files of its own.

use picnn_core::{FixedPlan, Job, ModelFile, Runner, include_model};
use picnn_std::{Dataset, Model, Network, Trainer};

use crate::in_repository;

/// The files hold this network, trained on [`data`] by [`trainer`]. The checkpoint is from the second epoch.
const NETWORK: &str = r#"
    input = [6, 5, 1]
    layers = [
      { type = "input", maps = 2 },
      { type = "conv", maps = 3, kernel = [3, 2], padding = "same", method = "fft", activation = "tanh" },
      { type = "batch_norm", epsilon = 0.001, activation = "relu6" },
      { type = "depthwise", kernel = 3, stride = [2, 1], padding = "same", activation = "leaky_relu" },
      { type = "avg_pool", size = 2, stride = [2, 1], padding = "same", from = 2 },
      { type = "add", with = 4, activation = "arctan" },
      { type = "max_pool", size = [1, 2] },
      { type = "conv", maps = 4, kernel = 1, method = "direct", activation = "relu" },
      { type = "global_avg_pool" },
      { type = "flatten" },
      { type = "dropout", rate = 0.0 },
      { type = "radial_basis", units = 5 },
      { type = "dense", units = 4, activation = "sigmoid" },
      { type = "dense", units = 3 },
      { type = "softmax" },
    ]"#;

const CLASSES: [&str; 3] = ["ash", "bøk", "<cedar>"];

/// What the model gives for [`sample`].
const OUTPUTS: [f32; 3] = [0.389_111, 0.353_165, 0.257_724];

fn sample() -> [u8; 30] {
    std::array::from_fn(|cell| 8 * cell as u8)
}

fn data() -> Dataset {
    let pixels = (0..24 * 30).map(|cell: u32| (cell * cell % 83 * (1 + cell / 30 % 3)) as u8).collect();
    let data = Dataset::from_bytes([6, 5, 1], pixels).unwrap();
    data.with_classes((0..24).map(|index| index % 3).collect()).unwrap().with_class_names(CLASSES).unwrap()
}

fn trainer() -> Trainer<'static> {
    Trainer::new().epochs(3).batch(6).validation(0.25).patience(3).threads(1)
}

fn open(name: &str) -> Model {
    Model::load(in_repository("tests/fixtures").join(name)).unwrap()
}

#[track_caller]
fn assert_close(found: &[f32], expected: &[f32]) {
    let close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5);
    assert!(close && found.len() == expected.len(), "{found:?} should be {expected:?}");
}

#[test]
fn both_kinds_of_model_open() {
    for model in [open("version-1.picnn"), open("version-1.xml")] {
        assert_eq!(*model.network(), NETWORK.parse().unwrap());
        assert!(model.class_names() == CLASSES && model.takes_pictures());
        assert_close(&model.predict(&sample()[..]).unwrap(), &OUTPUTS);
    }
    assert_eq!(open("version-1.picnn").theta(), open("version-1.xml").theta());
}

/// It is a model of the same network, quantised on [`data`].
#[test]
fn the_int8_model_gives_the_same_bytes() {
    assert_eq!(
        open("version-1-int8.picnn").predict(&sample()).unwrap(),
        [100.0, 89.0, 67.0].map(|byte| byte / 256.0)
    );
}

#[test]
fn the_core_plans_an_included_model_at_compile_time() {
    const MODEL: ModelFile = include_model!("../fixtures/version-1.picnn");
    const PLAN: FixedPlan<{ MODEL.layer_count() }> = MODEL.plan(Job::infer().lanes(1));
    let mut arena = [0.0; PLAN.arena_len()];
    let runner = Runner::new(&PLAN, MODEL.theta().unwrap(), &mut arena).unwrap();
    assert_close(runner.scaling(MODEL.scaling().unwrap()).predict(&sample()[..]).unwrap(), &OUTPUTS);
    assert!(MODEL.class_names().eq(CLASSES));
}

#[test]
fn the_checkpoint_resumes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state");
    std::fs::copy(in_repository("tests/fixtures/version-1.checkpoint"), &path).unwrap();
    let (mut model, mut steps) = (NETWORK.parse::<Network>().unwrap().build(1).unwrap(), 0);
    trainer().checkpoint(path).resume(true).on_step(|_, _| steps += 1).fit(&mut model, &data()).unwrap();
    assert_eq!(steps, 5);
    assert_close(model.theta(), open("version-1.picnn").theta());
}
