//! Recording, and the loop of record, train and `--model`.

use std::fs;
use std::path::Path;
use std::process::Command;

use picnn_std::data::open_picture;
use picnn_std::{Layer, Model, Network, Reader, Trainer};

use crate::support::pictures::video;
use crate::support::rig::{Rig, build, succeed};

/// A square that moves over a belt. All three are as bright, so only colour tells them apart.
const THINGS: [(&str, [u8; 2]); 3] = [("<b>red", [100, 220]), ("blue", [220, 100]), ("empty", [128, 128])];
const VIEW: &str = "--rotation 90 --region 0,0.1,1,0.8";

fn film(rig: &Rig, [u, v]: [u8; 2], frames: std::ops::Range<usize>) {
    let mut video = b"YUV4MPEG2 W64 H48 C420jpeg\n".to_vec();
    for frame in frames {
        let (left, top) = (4 + frame * 7 % 13, frame * 5 % 11);
        let is_in =
            move |i: usize| (left..left + 12).contains(&(i % 32)) && (top..top + 12).contains(&(i / 32));
        video.extend(b"FRAME\n".iter().chain(&[100 + (frame * 11 % 50) as u8; 64 * 48]));
        video.extend(
            [u, v].into_iter().flat_map(|tint| (0..32 * 24).map(move |i| if is_in(i) { tint } else { 128 })),
        );
    }
    rig.write("clip.y4m", video);
}

/// Records each thing, and has `train` turn the folder into `things.picnn`.
pub fn teach(rig: &Rig, train: impl FnOnce(&Path, &Path)) {
    for (name, colour) in THINGS {
        film(rig, colour, 0..40);
        rig.run(&format!("--source clip.y4m {VIEW} --record things --label {name} --change 0")).succeeded();
    }
    train(&rig.path("things"), &rig.path("things.picnn"));
}

pub fn train_with_the_library(folder: &Path, out: &Path) {
    let data = Reader::new().shape([8, 8, 3]).open(folder).unwrap();
    let network = Network::new([8, 8, 3]).then(Layer::conv(4, 3).tanh()).then(Layer::dense(3).softmax());
    let mut model = network.build(1).unwrap();
    Trainer::new().epochs(60).fit(&mut model, &data).unwrap();
    model.save(out).unwrap();
}

/// Leaves a film of the first thing in `clip.y4m`.
pub fn assert_it_has_learned(rig: &Rig) {
    for (name, colour) in THINGS.into_iter().rev() {
        film(rig, colour, 50..55);
        let ended = rig.run(&format!("--json --source clip.y4m {VIEW} --model things.picnn")).succeeded();
        assert_eq!(ended.all("label"), [name; 5]);
    }
}

#[test]
fn what_is_recorded_can_be_learned_and_is_then_seen_as_in_training() {
    let rig = Rig::new();
    teach(&rig, train_with_the_library);
    assert_it_has_learned(&rig);

    film(&rig, THINGS[1].1, 0..3);
    let live = rig.run(&format!("--json --source clip.y4m {VIEW} --model things.picnn")).succeeded();
    let model = Model::load(rig.path("things.picnn")).unwrap();
    let recorded = [1, 2, 3].map(|frame| {
        let picture = open_picture(rig.path(&format!("things/blue/take-001-0000{frame}.png"))).unwrap();
        model.classify_picture(&picture).unwrap().confidence
    });
    assert_eq!(live.all("confidence"), recorded);

    let sort = |options| {
        rig.run(&format!("--source clip.y4m {VIEW} --model things.picnn --dry-run --steady 1 {options}"))
    };
    assert_eq!(
        sort("--gpio class:blue=17 --confidence 0.4").succeeded().output,
        ["frame 0: blue   ● blue=17"]
    );
    assert_eq!(
        sort("--gpio class:blue=17 --confidence 1").succeeded().output,
        ["frame 0: nothing   ○ blue=17"]
    );
    sort("--gpio class:green=17").failed("no class \"green\"");
}

#[test]
#[ignore = "needs cargo, to build the picnn command"]
fn the_picnn_command_learns_a_recording_with_no_options() {
    // With the features that `cargo test --workspace` has built already.
    let picnn =
        build(Command::new(env!("CARGO")).args(["build", "--workspace", "--bin=picnn", "--tests"]), "picnn");
    let rig = Rig::new();
    teach(&rig, |folder, out| {
        drop(succeed(Command::new(picnn).arg("train").arg(folder).arg("--out").arg(out)))
    });
    assert_it_has_learned(&rig);
}

#[test]
fn recording_counts_skips_what_it_has_seen_and_overwrites_nothing() {
    let rig = Rig::new();
    rig.write("clip.y4m", video("7773730_7"));
    let first = rig.run("--json --source clip.y4m --record saved --label x --count 3").succeeded();
    assert_eq!(first.all("saved"), [1, 1, 1, 2, 2, 2, 3]);
    rig.write("saved/x/take-001-00001.png", "kept");
    assert!(
        rig.run("--source clip.y4m --record saved --label x").succeeded().messages.contains("saved 4 of 100")
    );
    assert_eq!(fs::read(rig.path("saved/x/take-001-00001.png")).unwrap(), b"kept");
    assert!(rig.path("saved/x/take-002-00004.png").exists());
    assert_eq!(fs::read_dir(rig.path("saved/x")).unwrap().count(), 7);
}

#[test]
fn bad_labels_folders_and_models_are_refused() {
    let rig = Rig::new();
    rig.write("file", "neither a folder nor a model");
    rig.run("--source demo --record saved --label ../x").failed("no slash");
    rig.run("--source demo --record file --label x").failed("cannot record in file/x");
    rig.run("--source demo --model file").failed("file: not a usable model");
    Network::new([1, 1, 4])
        .then(Layer::dense(2).softmax())
        .build(1)
        .unwrap()
        .save(rig.path("table.picnn"))
        .unwrap();
    rig.run("--source demo --model table.picnn").failed("pictures");
}
