//! The options that say how a model learns.

use std::collections::HashSet;

use picnn_std::Model;
use serde_json::json;

use crate::made::{SHAPES, bars, houses, pictures, with_flowers};
use crate::scratch::{Scratch, assert_within, number};

#[test]
fn every_optimiser_schedule_cost_and_scaling_learns_in_its_own_way() {
    let (scratch, mut models) = (with_flowers(), HashSet::new());
    for (option, values) in [
        ("optimizer", "sgd nesterov adam adamw adagrad rmsprop"),
        ("schedule", "constant step cosine accuracy"),
        ("cost", "mse"),
        ("normalise", "minmax"),
        ("weight-decay", "0"),
        ("momentum", "0.5"),
        ("batch", "7"),
        ("seed", "1"),
        ("validation", "0 0.5"),
    ] {
        for value in values.split(' ') {
            let line =
                format!("train flowers.csv --test more.csv --epochs 30 --out a.picnn --{option} {value}");
            assert_within(&scratch.result(&line), "test_accuracy", 0.96..);
            assert!(models.insert(scratch.read("a.picnn")), "--{option} {value} changed nothing");
        }
    }
}

#[test]
fn schedules_set_the_rate() {
    let scratch = with_flowers();
    let rates = |options: &str| -> Vec<f64> {
        let lines = scratch
            .ok(&format!("train flowers.csv --lr 0.125 --epochs 4 --json --schedule {options}"))
            .lines();
        lines[..4].iter().map(|line| number(line, "lr")).collect()
    };
    assert_eq!(rates("constant"), [0.125; 4]);
    assert_eq!(rates("step --step-epochs 2 --step-factor 0.5"), [0.125, 0.125, 0.0625, 0.0625]);
    assert!(rates("cosine").is_sorted_by(|a, b| a > b));
    assert!(matches!(rates("one-cycle")[..], [a, b, c, d] if a < b && b > c && c > d));
    assert!(matches!(rates("accuracy")[..], [0.125, .., last] if last < 0.05));
}

#[test]
fn each_rule_stops_a_run_early() {
    let scratch = with_flowers();
    for (option, stop) in [
        ("target-error 0.1", "target_error"),
        ("least-gradient 0.1", "small_gradient"),
        ("patience 2", "no_improvement"),
    ] {
        let lines =
            scratch.ok(&format!("train flowers.csv --epochs 500 --json --{option}")).says("stopped:").lines();
        assert!(lines.len() < 500 && lines.last().unwrap()["stop"] == stop, "{option}");
    }
}

#[test]
fn the_same_command_gives_the_same_bytes() {
    let (scratch, mut models) = (Scratch::new(), HashSet::new());
    pictures(&scratch, "photos", &SHAPES[..2], 20);
    for options in [
        "",
        "--no-augment",
        "--no-shuffle",
        "--flip horizontal",
        "--net colour --threads 2",
        "--net colour --augment",
    ] {
        let [first, second] = ["", "--pin"].map(|pin| {
            scratch.ok(&format!("train photos --epochs 2 --out a.picnn {options} {pin}"));
            scratch.read("a.picnn")
        });
        assert!(first == second && models.insert(first), "{options}");
    }
}

#[test]
fn streamed_data_is_learned_as_well() {
    let scratch = Scratch::new();
    bars(&scratch, "train", 2000);
    bars(&scratch, "t10k", 40);
    let run = scratch
        .ok("train bars --memory 64K --epochs 2 --json")
        .says("streamed")
        .says("the order in the file");
    assert_eq!(run.last()["test_accuracy"], 1.0);
}

#[test]
fn regression_is_reported_in_the_targets_units() {
    let scratch = Scratch::new();
    scratch.write("houses/train.csv", houses(300, 1));
    scratch.write("houses/test.csv", houses(50, 2));
    let result = scratch.result("train houses");
    assert_within(&result, "test_rmse", 10.0..2000.0);
    assert_eq!(scratch.result("eval model.picnn houses")["rmse"], result["test_rmse"]);
    scratch.write("new.csv", "age,area\n10,100\n");
    let csv = scratch.ok("predict model.picnn new.csv --csv").out;
    let price: f32 = csv.trim().rsplit(',').next().unwrap().parse().unwrap();
    assert!((price - 340_000.0).abs() < 3000.0, "{csv}");
}

#[test]
fn fine_tuning_replaces_the_head_and_keeps_frozen_layers() {
    let scratch = with_flowers();
    scratch.write("two.csv", scratch.text("flowers.csv").replace("aster", "雑草").replace("lily", "雑草"));
    let line = "train two.csv --test two.csv --from flowers.picnn --freeze body --json";
    assert_eq!(scratch.ok(line).says("new head").last()["test_accuracy"], 1.0);
    assert_eq!(scratch.result("info model.picnn")["classes"], json!(["rose", "雑草"]));
    let [old, new] = ["flowers.picnn", "model.picnn"].map(|name| Model::load(scratch.path(name)).unwrap());
    let body = old.plan().steps().last().unwrap().weights().start;
    assert!(body > 0 && old.theta()[..body] == new.theta()[..body]);
}
