//! `picnn show`.

use picnn_std::image;

use crate::made::{arrays, flowers, houses, idx, pictures};
use crate::scratch::{Run, Scratch};

/// A picture whose left half is white, and one that is black.
fn with_halves() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("train-images-idx3-ubyte", idx(&[2, 2, 2], &[255, 0, 255, 0, 0, 0, 0, 0]));
    scratch.write("train-labels-idx1-ubyte", idx(&[2], &[3, 8]));
    scratch
}

#[test]
fn pictures_are_characters_in_a_pipe_and_colours_on_a_terminal() {
    let scratch = with_halves();
    let out = scratch.ok("show .").out;
    let lines: Vec<&str> = out.lines().collect();
    assert_eq!(lines[..12], ["@@@@@@@@@@@@"; 12]);
    assert_eq!(lines[12], format!("{:26}8", "3"));
    let coloured = Run::from(scratch.command("show .").env("CLICOLOR_FORCE", "1").spawn().unwrap()).out;
    assert_eq!(coloured.matches("\x1b[38;2;255;255;255m").count(), 12 * 12);
}

#[test]
fn a_png_has_the_samples() {
    let scratch = with_halves();
    scratch.ok("show . --png seen.png");
    let sheet = image::open(scratch.path("seen.png")).unwrap().into_luma8();
    assert_eq!([50, 140, 230].map(|x| sheet.get_pixel(x, 90).0[0]), [255, 0, 0]);
}

#[test]
fn a_sorted_table_shows_each_class() {
    let scratch = Scratch::new();
    scratch.write("flowers.csv", flowers(20, 1));
    let out = scratch.ok("show flowers.csv --count 3").out;
    let starts: Vec<_> =
        out.lines().map(|line| line.split_whitespace().take(2).collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(starts, ["label source", "aster flowers.csv:2", "lily flowers.csv:22", "rose flowers.csv:42"]);
    assert!(out.contains("height"));
    assert_eq!(
        scratch.result("show flowers.csv --count 2"),
        serde_json::json!({ "label": "lily", "source": "flowers.csv:22" })
    );
}

#[test]
fn a_signal_is_drawn_even_without_labels() {
    let scratch = Scratch::new();
    arrays(&scratch, "train", 1, "8, 1", |_| ((0..8).map(|step| step as f32 - 0.5).collect(), 0.0));
    std::fs::remove_file(scratch.path("arrays/y_train.npy")).unwrap();
    assert!(scratch.ok("show arrays").says("--labels").out.starts_with("▁▂▃▄▅▆▇█  -0.5 to 6.5\nno label"));
    scratch.ok("show arrays --png seen.png");
    let sheet = image::open(scratch.path("seen.png")).unwrap().into_luma8();
    let height = |x| (0..180).position(|y| sheet.get_pixel(x, y).0[0] < 100).unwrap();
    assert!(height(20) > 150 && height(170) < 30);
}

/// What is under each picture in the first row of `seen.png`.
fn captions(scratch: &Scratch, count: u32) -> Vec<Vec<u8>> {
    let sheet = image::open(scratch.path("seen.png")).unwrap();
    (0..count).map(|index| sheet.crop_imm(12 + 180 * index, 180, 168, sheet.height()).into_bytes()).collect()
}

#[test]
fn different_names_never_look_the_same() {
    let long = |letter, before, after| format!("{}{letter}{}", "x".repeat(before), "x".repeat(after));
    let pairs = [[long('a', 30, 30), long('b', 30, 30)], [long('a', 200, 0), long('b', 200, 0)]];
    for [first, second] in pairs.into_iter().chain([["犬".into(), "猫".into()]]) {
        let scratch = Scratch::new();
        pictures(&scratch, "photos", &[&first, &second], 1);
        scratch.ok("show photos --png seen.png");
        let captions = captions(&scratch, 2);
        assert!(captions[0] != captions[1], "{first} and {second} look the same");

        let joined = scratch.ok("show photos --count 1").out.replace('\n', "");
        assert!(
            joined.contains(&format!("{first}…")) || joined.contains(&format!("{first}photos")),
            "{joined}"
        );
    }
}

#[test]
fn quantities_have_their_names() {
    let scratch = Scratch::new();
    scratch.write("houses.csv", houses(60, 1).replace("target", "price"));
    let line = "show houses.csv --label-column price --count 1";
    let price = scratch.result(line)["label"].as_str().unwrap().to_owned();
    assert!(scratch.ok(line).out.contains(&format!("price={price}")));
}

#[test]
fn floats_in_a_narrow_range_are_stretched_from_black_to_white() {
    let scratch = Scratch::new();
    arrays(&scratch, "train", 1, "2, 2, 1", |_| (vec![114.6, 114.9, 114.6, 114.9], 0.0));
    scratch.ok("show arrays --png seen.png");
    let sheet = image::open(scratch.path("seen.png")).unwrap().into_luma8();
    assert_eq!([50, 140].map(|x| sheet.get_pixel(x, 90).0[0]), [0, 255]);
}
