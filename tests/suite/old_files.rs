//! Files that each version of a format saved must keep opening, and keep their meaning. They are never
//! made anew: a new version gets files of its own.

use picnn_core::{FixedPlan, Job, ModelFile, Runner, include_model};
use picnn_std::Model;

use crate::in_repository;
use crate::old_run::{CLASSES, data, network, row_network, rows, trainer, weighing_trainer};

/// What the model gives for [`sample`].
const OUTPUTS: [f32; 3] = [0.389_111, 0.353_165, 0.257_724];

fn sample() -> [u8; 30] {
    std::array::from_fn(|cell| 8 * cell as u8)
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
        assert_eq!(*model.network(), network());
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

/// They are models of `graphs/every-kind.toml`. The lists have the sum of each output.
#[test]
fn models_of_the_third_version_open() {
    let sample: [f32; 84] = std::array::from_fn(|cell| (cell * 37 % 84) as f32 / 42.0 - 1.0);
    let float = [53.171, 6.628, -15.723, 7.707, 7.000, 6.000, 40.510, 39.314, 109.000, 4.180, 6.000];
    let int8 = [52.803, 6.642, -15.713, 7.715, 7.035, 5.995, 40.283, 39.167, 107.000, 4.147, 6.000];
    for (name, expected) in [("version-3.picnn", float), ("version-3-int8.picnn", int8)] {
        let model = open(name);
        let outputs = model.predict(&sample).unwrap();
        let sum = |index| model.plan().output_view(index, &outputs).unwrap().values().iter().sum::<f32>();
        let sums: [f32; 11] = std::array::from_fn(sum);
        let close = sums.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 5e-3);
        assert!(close, "{name}: {sums:?} should be {expected:?}");
        assert_eq!(model.up_to("gate").unwrap().outputs(), 6);
    }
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
    let (mut model, mut steps) = (network().build(1).unwrap(), 0);
    trainer().checkpoint(path).resume(true).on_step(|_, _| steps += 1).fit(&mut model, &data()).unwrap();
    assert_eq!(steps, 5);
    assert_close(model.theta(), open("version-1.picnn").theta());
}

#[test]
fn the_checkpoint_of_the_second_version_resumes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state");
    std::fs::copy(in_repository("tests/fixtures/version-2.checkpoint"), &path).unwrap();
    let mut model = row_network().build(1).unwrap();
    let mut steps = 0;
    let trainer = weighing_trainer().checkpoint(path).resume(true).on_step(|_, _| steps += 1);
    trainer.fit(&mut model, &rows()).unwrap();
    assert_eq!(steps, 13);
    let unbroken = [0.582_667, 0.188_767, -0.375_83, 0.362_731, -1.177_101, 0.420_758, 0.075_157, -0.075_157];
    // The limits of its outlier follow the weights.
    assert_close(&model.theta()[..model.plan().trainable().end], &unbroken);
}
