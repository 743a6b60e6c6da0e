//! Each command's results, as text and as JSON.

use picnn_std::image::{GrayImage, Luma};
use serde_json::json;

use crate::made::{bars, with_flowers};
use crate::scratch::{Scratch, assert_within, number};

#[test]
fn completions_name_commands_and_options() {
    let script = crate::scratch::Scratch::new().ok("completions fish").out;
    assert!(script.contains("quantize") && script.contains("-l label-column"), "{script}");
}

#[test]
fn train_with_no_data_learns_the_sample_digits() {
    let scratch = Scratch::new();
    let lines = scratch.ok("train --epochs 2 --json").says("4,000 samples of 28x28x1, 10 classes").lines();
    assert_eq!((lines.len(), &lines[0]["epoch"], &lines[1]["epoch"]), (3, &json!(1), &json!(2)));
    assert_within(&lines[1], "loss", 0.0..number(&lines[0], "loss"));
    assert_within(&lines[2], "test_accuracy", 0.9..=1.0);
    assert_within(&lines[2], "samples_per_s", 1.0..);
    assert_eq!((&lines[2]["model"], scratch.listing().as_str()), (&json!("model.picnn"), "model.picnn"));
}

#[test]
fn an_epochs_line_has_error_accuracy_rate_and_time() {
    let out = with_flowers().ok("train flowers.csv --epochs 1 --test more.csv").out;
    for words in
        ["epoch   1  training error", "validation accuracy", "learning rate", "time", "of 30)", "saved"]
    {
        assert!(out.contains(words), "{out}");
    }
}

#[test]
fn a_folder_of_idx_files_is_tested_on_its_t10k_pair() {
    let scratch = Scratch::new();
    bars(&scratch, "train", 80);
    bars(&scratch, "t10k", 12);
    assert_eq!(scratch.result("train bars --epochs 30")["test_accuracy"], 1.0);
    assert_eq!(scratch.result("eval model.picnn bars")["samples"], 12);
}

#[test]
fn half_precision_has_a_note_where_the_cpu_lacks_it() {
    let scratch = with_flowers();
    let lacks_it = picnn_std::core::HalfPrecision::detect().is_none();
    for line in ["predict flowers.picnn more.csv", "eval flowers.picnn more.csv", "bench lenet --repeat 1"] {
        let half = scratch.ok(&format!("{line} --half"));
        assert_eq!(half.messages.contains("no half precision"), lacks_it, "{line}");
        assert_eq!(half.out, scratch.ok(line).out, "{line}");
    }
}

#[test]
fn eval_counts_each_class() {
    let scratch = with_flowers();
    scratch.write("wrong.csv", scratch.text("more.csv").replacen("rose", "aster", 3));
    let result = scratch.result("eval flowers.picnn wrong.csv");
    assert_eq!((&result["samples"], &result["accuracy"]), (&json!(30), &json!(0.9)));
    assert_eq!(result["confusion"], json!([[10, 0, 3], [0, 10, 0], [0, 0, 7]]));
    let out = scratch.ok("eval flowers.picnn wrong.csv").out;
    assert_eq!(
        out.lines().nth(1).unwrap().split_whitespace().collect::<Vec<_>>(),
        ["aster", "10", "0", "3", "13", "76.92%"]
    );
    assert!(out.ends_with("accuracy 90.00% (27 of 30)\n"), "{out}");
}

#[test]
fn predict_writes_text_json_and_csv() {
    let scratch = with_flowers();
    scratch.write("new.csv", "3,90,0.3\n1,50,0.3\n");
    assert!(scratch.ok("predict flowers.picnn new.csv").out.starts_with("new.csv:1: rose ("));
    let lines = scratch.ok("predict flowers.picnn new.csv --json").lines();
    assert_eq!((lines.len(), &lines[0]["label"], &lines[1]["label"]), (2, &json!("rose"), &json!("aster")));
    let scores: Vec<f32> = serde_json::from_value(lines[0]["scores"].clone()).unwrap();
    assert!((scores.iter().sum::<f32>() - 1.0).abs() < 1e-5 && scores[2] > 0.9, "{scores:?}");
    let csv = scratch.ok("predict flowers.picnn new.csv --csv").out;
    let first = format!("new.csv:1,rose,{2},{0},{1},{2}", scores[0], scores[1], scores[2]);
    assert_eq!(
        csv.lines().take(2).collect::<Vec<_>>(),
        ["source,label,confidence,score_aster,score_lily,score_rose", &first]
    );
}

#[test]
fn predict_keeps_a_name_from_becoming_a_formula() {
    let scratch = with_flowers();
    scratch.write("odd.csv", scratch.text("flowers.csv").replace("rose", "=1+1"));
    scratch.ok("train odd.csv --epochs 20");
    assert!(scratch.ok("predict model.picnn more.csv --csv").out.contains("more.csv:31,'=1+1,"));
}

#[test]
fn predict_passes_on_no_terminal_escape() {
    let scratch = with_flowers();
    scratch.write("odd.csv", scratch.text("flowers.csv").replace("rose", "ro\x1b[2J\u{9b}\x07se"));
    let training = scratch.ok("train odd.csv --epochs 20");
    for text in [training.messages, training.out] {
        assert!(!text.contains(['\x1b', '\u{9b}', '\x07']), "{text:?}");
    }
    for format in ["", "--csv"] {
        let out = scratch.ok(&format!("predict model.picnn more.csv {format}")).out;
        assert!(out.contains("[2J") && !out.contains(['\x1b', '\u{9b}', '\x07']), "{out:?}");
    }
}

#[test]
fn predict_goes_on_past_a_bad_input() {
    let run = with_flowers().run("predict flowers.picnn absent.csv more.csv").says("absent.csv");
    assert_eq!((run.code, run.out.lines().count()), (Some(1), 30));
}

#[test]
fn predict_inverts_each_picture_that_is_dark_on_light() {
    let scratch = Scratch::new();
    bars(&scratch, "train", 80);
    scratch.ok("train bars --epochs 30");
    for (name, ink, paper) in [("a.png", 220, 0), ("b.png", 220, 0), ("pen.png", 30, 230)] {
        let pixel = |x, y| Luma([if (10..70).contains(&x) && y / 10 == 3 { ink } else { paper }]);
        GrayImage::from_fn(80, 80, pixel).save(scratch.path(&format!("new/{name}"))).unwrap();
    }
    // Paper that is dimmer towards its edges, with a small dot of ink.
    let shaded = |x: u32, y: u32| {
        Luma([if (x / 10, y / 10) == (3, 3) { 40 } else { 220 - x.abs_diff(40).max(y.abs_diff(40)) as u8 }])
    };
    GrayImage::from_fn(80, 80, shaded).save(scratch.path("shaded.png")).unwrap();
    scratch.ok("predict model.picnn shaded.png").says("inverted shaded.png");
    let run = scratch.ok("predict model.picnn new/a.png --json");
    assert_eq!((&run.last()["label"], run.messages.as_str()), (&json!("1"), ""));
    scratch.ok("predict model.picnn new/pen.png").says("inverted new/pen.png");
    let lines = scratch.ok("predict model.picnn new --json").says("inverted new/pen.png").lines();
    assert!(lines.iter().all(|line| line["label"] == "1"), "{lines:?}");
    assert_eq!(lines.iter().map(|line| line["inverted"] == true).collect::<Vec<_>>(), [false, false, true]);
}

#[test]
fn info_gives_sizes_and_a_network_file() {
    let scratch = Scratch::new();
    let info = scratch.result("info paper");
    assert_eq!(info["parameters"], 3 * 10 + 508 * 50 + 51 * 10);
    assert_eq!(info["macs"], 26 * 26 * 27 + 507 * 50 + 500);
    assert_within(&info, "infer_bytes", 1.0..number(&info, "train_bytes"));
    scratch.write("copy.toml", scratch.ok("info paper --toml").out);
    assert_eq!(scratch.result("info copy.toml"), info);
    for name in ["figure1", "lenet", "convnet", "colour", "mobile"] {
        assert!(scratch.ok(&format!("info {name}")).out.contains("softmax"));
    }
}

#[test]
fn bench_times_inference_and_training() {
    let scratch = Scratch::new();
    let result = scratch.result("bench paper --batch 8");
    assert!(number(&result, "infer_us") > 0.0 && number(&result, "train_samples_per_s") > 0.0);
    assert!(number(&result, "predict_samples_per_s") > 0.0);
    let result = scratch.result("bench paper --only train --optimizer adam --augment --seconds 0.01");
    assert!(result["infer_us"].is_null() && number(&result, "train_samples_per_s") > 0.0);
    assert_eq!(scratch.ok("bench paper --repeat 3").out, "");
}

#[test]
fn bench_times_each_layer() {
    let result = Scratch::new().result("bench lenet --layers --seconds 0.01");
    let layers = result["layers"].as_array().unwrap();
    let of_type = |name: &str| layers.iter().find(|layer| layer["type"] == name).unwrap();
    assert!(number(of_type("(sample)"), "us") > 0.0);
    assert!(of_type("conv")["algorithm"].is_string() && number(of_type("conv"), "share_of_peak") > 0.0);
    // The pool is part of its convolution.
    assert_eq!(number(of_type("max_pool"), "us"), 0.0);
}

#[test]
fn xml_is_exact_and_trains_further() {
    let scratch = with_flowers();
    scratch.ok("convert flowers.picnn flowers.xml");
    assert_eq!(scratch.result("convert flowers.xml back.picnn")["model"], "back.picnn");
    assert!(
        scratch.text("flowers.xml").contains("rose")
            && scratch.read("back.picnn") == scratch.read("flowers.picnn")
    );
    scratch.ok("train more.csv --from flowers.picnn --epochs 2 --out a.xml");
    scratch.ok("train more.csv --from flowers.xml --epochs 2 --out b.xml");
    assert!(
        scratch.text("a.xml") == scratch.text("b.xml")
            && scratch.text("a.xml") != scratch.text("flowers.xml")
    );
}

#[test]
fn quantize_reports_both_accuracies() {
    let scratch = with_flowers();
    let result = scratch.result("quantize flowers.picnn more.csv --out int8.picnn");
    assert_eq!((&result["accuracy_before"], &result["accuracy_after"]), (&json!(1.0), &json!(1.0)));
    scratch.ok("eval int8.picnn more.csv --report page.html");
    assert!(!scratch.text("page.html").contains("First layer"), "int8 records were drawn as weights");
    scratch.refused("quantize flowers.picnn more.csv --out flowers.picnn", "one of the files");
}
