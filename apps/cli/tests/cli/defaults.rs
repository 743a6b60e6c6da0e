//! `picnn train DATA` alone does well on every kind of data.

use fastrand::Rng;

use crate::made::{arrays, between};
use crate::scratch::{Scratch, assert_within};

/// The result of training on `count` samples from `make`, and testing on 200 more.
fn learn(count: usize, shape: &str, make: impl Fn(usize, &mut Rng) -> (Vec<f32>, f32)) -> serde_json::Value {
    let (scratch, mut random) = (Scratch::new(), Rng::with_seed(1));
    for (name, count) in [("train", count), ("test", 200)] {
        arrays(&scratch, name, count, shape, |index| make(index, &mut random));
    }
    scratch.ok("train arrays --json").says("network: chosen for the data").says("training: ").last()
}

#[test]
#[cfg(target_os = "linux")]
fn five_classes_of_fifty_colour_pictures() {
    let (scratch, mut random) = (Scratch::new(), Rng::with_seed(1));
    for (part, each) in [("train", 50), ("test", 40)] {
        for (kind, name) in crate::made::SHAPES.iter().enumerate() {
            for index in 0..each {
                let path =
                    scratch.path(&format!("photos/{part}/{name}/{index}.{}", ["png", "jpg"][index % 2]));
                crate::made::shape(kind, [(); 2].map(|()| random.u32(60..120)), &mut random)
                    .save(path)
                    .unwrap();
            }
        }
    }
    let (result, peak) = scratch.measured("train photos", "VmHWM");
    assert_within(&result, "test_accuracy", 0.9..);
    assert!(peak <= 300_000_000, "{peak} bytes");
}

#[test]
fn a_table_that_no_line_divides() {
    let result = learn(300, "2", |_, random| {
        let [x, y] = [(); 2].map(|()| between(random, -1.0, 1.0));
        (vec![1000.0 * x, y], f32::from(x * y > 0.0))
    });
    assert_within(&result, "test_accuracy", 0.93..);
}

#[test]
fn a_wide_table_in_which_few_columns_matter() {
    let result = learn(300, "100", |_, random| {
        let row: Vec<f32> = (0..100).map(|_| between(random, -1.0, 1.0)).collect();
        // Its standard deviation is 1.
        let sum = row[..3].iter().sum();
        (row, sum)
    });
    assert_within(&result, "test_rmse", ..0.2);
}

#[test]
fn signals_that_differ_in_form() {
    let result = learn(120, "64, 2", |index, random| {
        let (pace, phase) = (between(random, 0.3, 0.6), between(random, 0.0, 7.0));
        let wave = |angle: f32| [angle.sin(), angle.sin().signum(), angle % 6.0 / 3.0 - 1.0][index % 3];
        let value = |at: usize| wave(phase + pace * (at / 2) as f32) + between(random, -0.3, 0.3);
        ((0..128).map(value).collect(), (index % 3) as f32)
    });
    assert_within(&result, "test_accuracy", 0.95..);
}

#[test]
fn signals_that_differ_only_in_when_something_happens() {
    let result = learn(120, "150, 1", |index, random| {
        let peak = 25 + 33 * (index % 4) + random.usize(..6);
        let value = |step: usize| f32::from(step.abs_diff(peak) < 3) + between(random, -0.3, 0.3);
        ((0..150).map(value).collect(), (index % 4) as f32)
    });
    assert_within(&result, "test_accuracy", 0.95..);
}

#[test]
fn every_shape_gets_a_network() {
    let shapes = "1|7, 1|8, 3|11, 1|17, 2|257, 1|5001, 1|2, 2, 1|3, 3, 3|2, 300, 1|40, 1, 2|28, 28, 5|49, 7, 3|240, 320, 3";
    for shape in shapes.split('|') {
        let (scratch, size) =
            (Scratch::new(), shape.split(", ").map(|side| side.parse::<usize>().unwrap()).product());
        arrays(&scratch, "train", 2, shape, |index| {
            ((0..size).map(|at| ((at + index) % 3) as f32 - 0.5).collect(), index as f32)
        });
        scratch.ok("train arrays --epochs 1");
        assert_within(&scratch.result("info model.picnn"), "macs", ..3e7);
    }
}
