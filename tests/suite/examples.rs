//! Runs each of picnn-std's examples.

use std::fs;
use std::path::Path;
use std::process::Command;

use picnn_std::image::{Rgb, RgbImage};
use picnn_std::{Dataset, Sample, Target};

use crate::in_repository;

fn run(program: &str, arguments: &[&Path]) -> String {
    let output = Command::new(program).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The numbers on the last line.
fn last_numbers(output: &str) -> Vec<f32> {
    output.lines().last().unwrap().split(' ').filter_map(|word| word.parse().ok()).collect()
}

#[test]
fn every_example_is_a_program_of_this_package() {
    for example in fs::read_dir(in_repository("picnn-std/examples")).unwrap() {
        let path = format!("examples/{}", example.unwrap().file_name().display());
        // Training the shipped digit model takes minutes, and the command's tests run the cluster under MPI.
        let elsewhere = ["examples/train_digits", "examples/cluster.rs"];
        let is_run = include_str!("../Cargo.toml").contains(&path) || elsewhere.contains(&&*path);
        assert!(is_run, "no test runs {path}");
    }
}

#[test]
fn the_appendix_learns_digits_from_two_csv_files() {
    let digits = Dataset::open(in_repository("assets/digits")).unwrap().split(0.3, 0).unwrap().1;
    let (mut samples, mut labels) = (String::new(), String::new());
    for example in digits.parts(1).next().unwrap().unwrap().examples() {
        let (Sample::Bytes(pixels), Target::Class(digit)) = example else { panic!("not a digit") };
        samples += &(pixels.iter().map(u8::to_string).collect::<Vec<_>>().join(",") + "\n");
        labels += &format!("{digit}\n");
    }
    let folder = tempfile::tempdir().unwrap();
    let paths = ["samples.csv", "labels.csv"].map(|name| folder.path().join(name));
    fs::write(&paths[0], samples).and_then(|()| fs::write(&paths[1], labels)).unwrap();
    let output = run(env!("CARGO_BIN_EXE_example-appendix"), &[&paths[0], &paths[1]]);
    assert!(matches!(last_numbers(&output)[..], [correct, all] if correct > 0.85 * all), "{output}");
}

#[test]
fn a_loop_of_ones_own_learns_digits() {
    let output = run(env!("CARGO_BIN_EXE_example-own-loop"), &[&in_repository("assets/digits")]);
    assert!(matches!(last_numbers(&output)[..], [correct, all] if correct > 0.9 * all), "{output}");
}

#[test]
fn the_demos_five_digits_are_read() {
    let output = run(env!("CARGO_BIN_EXE_example-read-digits"), &[Path::new("demo")]);
    assert_eq!(output.lines().next().unwrap().chars().filter(char::is_ascii_digit).count(), 5, "{output}");
}

#[test]
fn lbfgs_fits_a_sine() {
    let output = run(env!("CARGO_BIN_EXE_example-lbfgs"), &[]);
    assert!((last_numbers(&output)[1] - 1f32.sin()).abs() < 0.02, "{output}");
}

#[test]
fn a_folder_of_pictures_teaches_names() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
    let mut draw = |path: &Path, colour: [u8; 3], side: u32| {
        let ([left, top], grey) = ([(); 2].map(|()| random.u32(..side / 2)), random.u8(90..160));
        let inside = |x, y| (left..left + side / 2).contains(&x) && (top..top + side / 2).contains(&y);
        let picture =
            RgbImage::from_fn(side, side, |x, y| Rgb(if inside(x, y) { colour } else { [grey; 3] }));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        picture.save(path).unwrap();
    };
    let known = folder.path().join("known");
    for (class, colour) in [("cherry", [200, 20, 40]), ("lime", [60, 200, 40])] {
        (0..20).for_each(|index| draw(&known.join(format!("{class}/{index}.png")), colour, 14 + index % 4));
        draw(&folder.path().join(format!("{class}.jpg")), colour, 90);
    }
    let [cherry, lime] = ["cherry.jpg", "lime.jpg"].map(|name| folder.path().join(name));
    let output = run(env!("CARGO_BIN_EXE_example-pictures"), &[&known, &cherry, &lime]);
    assert_eq!(output.lines().count(), 2);
    for (line, class) in output.lines().zip(["cherry", "lime"]) {
        assert!(line.contains(&format!(": {class} ")) && last_numbers(line)[0] > 0.8, "{output}");
    }
}
