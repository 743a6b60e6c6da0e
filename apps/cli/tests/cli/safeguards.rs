//! Data on which plain training would save a useless model.

use std::path::PathBuf;

use fastrand::Rng;
use picnn_std::image::{GrayImage, ImageBuffer, Luma, Rgb, RgbImage};
use serde_json::json;

use crate::made::{between, flowers, pictures, with_flowers};
use crate::scratch::{Run, Scratch, assert_within, number};

#[test]
fn a_rate_is_only_a_rate() {
    let scratch = with_flowers();
    let model = |options: &str| {
        scratch.ok(&format!("train flowers.csv --epochs 2 --lr 0.001 {options} --out m.picnn"));
        scratch.read("m.picnn")
    };
    assert!(model("") == model("--optimizer adamw") && model("") != model("--optimizer sgd"));
}

#[test]
fn one_wild_cell_ruins_neither_training_nor_quantising() {
    let scratch = with_flowers();
    scratch.write("wild.csv", flowers(40, 1) + "999999,50,0.3,aster\n3,999999,0.1,lily\n3,90,999999,rose\n");
    let run = scratch.ok("train wild.csv --epochs 20 --validation 0 --test more.csv --json").says("clipped");
    assert_eq!(run.last()["test_accuracy"], 1.0);
    scratch.ok("quantize model.picnn wild.csv --out int8.picnn");
    assert_eq!(scratch.result("eval int8.picnn more.csv")["accuracy"], 1.0);
    scratch.ok("predict model.picnn wild.csv").says("as it did in training, in wild.csv:122 and 2 more");
    scratch.ok("train wild.csv --epochs 1 --keep-outliers --out kept.picnn");
    assert!(!scratch.ok("predict kept.picnn wild.csv").messages.contains("clips"));
    scratch.ok("train more.csv --epochs 1 --out clean.picnn");
    scratch.ok("predict clean.picnn wild.csv").says("means little, in wild.csv:122 and 2 more");
    assert_eq!(scratch.ok("predict model.picnn more.csv").messages.matches("warning").count(), 0);
}

#[test]
fn a_rare_class_is_named_and_the_result_is_compared_with_guessing() {
    let scratch = Scratch::new();
    let mut random = Rng::with_seed(1);
    // Even where faults occur, most samples are good.
    let row = |row| match row % 20 {
        0 => format!("{},fault\n", between(&mut random, 0.8, 1.0)),
        _ => format!("{},good\n", between(&mut random, 0.0, 1.0)),
    };
    scratch.write("d.csv", "level,label\n".to_owned() + &(0..1000).map(row).collect::<String>());
    let line = "train d.csv --test d.csv --epochs 10";
    let plain = scratch.result(&format!("{line} --class-weights none"));
    assert_eq!((&plain["worst_class"], number(&plain, "guessing_accuracy")), (&json!("fault"), 0.95));
    assert_within(&plain, "worst_class_accuracy", ..0.2);
    for option in ["", "--class-weights fault=19"] {
        assert_within(&scratch.result(&format!("{line} {option}")), "worst_class_accuracy", 0.7..);
    }
    scratch.ok(line).says("classes: fault (50), good (950)");
    scratch.refused(&format!("{line} --class-weights bad=2"), "\"bad\"");
}

#[test]
fn a_model_keeps_its_words() {
    let scratch = Scratch::new();
    let row =
        |row: usize| format!("0.{},{},{}\n", row % 7, ["Leeds", "York"][row % 2], ["west", "east"][row % 2]);
    scratch.write("d.csv", "a,town,label\n".to_owned() + &(0..100).map(row).collect::<String>());
    scratch.ok("train d.csv --epochs 20 --out m.xml");
    scratch.write("new.csv", "town,a\nyork,0.3\n");
    assert_eq!(scratch.result("predict m.xml new.csv")["label"], "east");
}

#[test]
fn a_validation_folder_is_validated_on_unless_a_share_is_given() {
    let scratch = Scratch::new();
    pictures(&scratch, "d/train", &["a", "b"], 10);
    pictures(&scratch, "d/valid", &["b", "a"], 10);
    let lines = scratch.ok("train d --epochs 40 --no-augment --json").says("20 samples of its own").lines();
    assert_within(&lines[39], "validation_accuracy", ..0.2);
    assert!(!scratch.ok("train d --epochs 1 --validation 0.2").messages.contains("of its own"));
}

/// Has `save` draw level and upright bars, given the pixels that are on each.
fn bars(scratch: &Scratch, folder: &str, save: impl Fn(&dyn Fn(u32, u32) -> bool, PathBuf)) {
    for at in 2..14 {
        save(&|_, y| y == at, scratch.path(&format!("{folder}/level/{at}.png")));
        save(&|x, _| x == at, scratch.path(&format!("{folder}/upright/{at}.png")));
    }
}

#[test]
fn thermal_pictures_are_learned_despite_a_dead_pixel() {
    let scratch = Scratch::new();
    bars(&scratch, "d", |is_on, path| {
        let level = |x, y| if (x, y) == (0, 0) { 0 } else { 29_450 + 200 * u16::from(is_on(x, y)) };
        ImageBuffer::from_fn(16, 16, |x, y| Luma([level(x, y)])).save(path).unwrap();
    });
    assert_eq!(scratch.result("train d --test d --epochs 40 --no-augment")["test_accuracy"], 1.0);
}

#[test]
fn inverted_pictures_are_turned_back_unless_they_are_to_stay_as_they_are() {
    let scratch = Scratch::new();
    for (folder, levels) in [("dark", [0, 255]), ("light", [255, 0])] {
        bars(&scratch, folder, |is_on, path| {
            GrayImage::from_fn(16, 16, |x, y| Luma([levels[usize::from(is_on(x, y))]])).save(path).unwrap();
        });
    }
    scratch.ok("train dark --epochs 40");
    let loss = |data: &str| number(&scratch.result(&format!("eval model.picnn {data}")), "loss");
    assert!(loss("light") == loss("dark") && loss("light --as-is") > loss("dark"));
}

#[test]
fn a_coloured_scene_is_never_inverted() {
    let scratch = Scratch::new();
    bars(&scratch, "dark", |is_on, path| {
        RgbImage::from_fn(16, 16, |x, y| Rgb(if is_on(x, y) { [250, 200, 40] } else { [5; 3] }))
            .save(path)
            .unwrap();
    });
    scratch.ok("train dark --epochs 1");
    for (ground, inverted) in [([210, 200, 185], true), ([220, 150, 120], false)] {
        let picture = RgbImage::from_fn(16, 16, |_, y| Rgb(if y == 8 { [5; 3] } else { ground }));
        picture.save(scratch.path("new.png")).unwrap();
        assert_eq!(scratch.result("predict model.picnn new.png")["inverted"], inverted);
    }
}

#[test]
fn a_small_thin_digit_on_paper_is_found_for_a_model_of_strokes() {
    let scratch = Scratch::new();
    scratch.ok("train --epochs 2");
    let is_ink = |x: u32, y: u32| ((x as f32 - 70.0) / 0.7).hypot(y as f32 - 60.0).round() as u32 / 3 == 12;
    let page = GrayImage::from_fn(320, 240, |x, y| Luma([if is_ink(x, y) { 60 } else { 210 }]));
    page.save(scratch.path("page.png")).unwrap();
    let answer = scratch.ok("predict model.picnn page.png --json").says("centred the ink of page.png").last();
    assert_eq!((&answer["label"], &answer["centred"]), (&json!("0"), &json!(true)));
    assert_eq!(scratch.result("predict model.picnn page.png --as-is")["centred"], false);
}

#[test]
#[ignore = "needs the photographs, in the folder PICNN_PHOTOS"]
fn the_first_model_reads_photographs_of_one_digit() {
    let folder = PathBuf::from(std::env::var_os("PICNN_PHOTOS").expect("set PICNN_PHOTOS to the folder"));
    let scratch = Scratch::new();
    scratch.ok("train");
    let rows = csv::Reader::from_path(folder.join("labels.csv")).unwrap().into_records().map(Result::unwrap);
    let rows: Vec<_> = rows.filter(|row| row[1].len() == 1).collect();
    let mut command = scratch.command("predict model.picnn --json");
    let run = Run::from(command.args(rows.iter().map(|row| folder.join(&row[0]))).output().unwrap());
    let right =
        run.succeeded().lines().iter().zip(&rows).filter(|(line, row)| line["label"] == row[1]).count();
    println!("{right} of {} photographs", rows.len());
    assert!(right > 0 && 100 * right >= 92 * rows.len(), "{right} of {}", rows.len());
}

#[test]
fn an_error_names_its_file_once() {
    let scratch = with_flowers();
    scratch.write("other.csv", flowers(1, 1) + "3,90,0.2,tulip\n");
    scratch.run("eval flowers.picnn other.csv").says("error: other.csv:5: the model has no class");
}
