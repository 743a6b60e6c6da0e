//! Models on their way to and from other frameworks, and to int8.

use crate::made::{bars, pictures, with_flowers};
use crate::scratch::{Scratch, assert_within, number};

#[test]
fn a_model_goes_through_onnx_and_int8_with_its_preprocessing_and_classes() {
    let scratch = Scratch::new();
    bars(&scratch, "train", 200);
    bars(&scratch, "t10k", 40);
    let trained = scratch.result("train bars --epochs 10 --out bars.onnx");
    assert_within(&trained, "test_accuracy", 0.9..);
    let accuracy = |model| number(&scratch.result(&format!("eval {model} bars")), "accuracy");
    assert_eq!(accuracy("bars.onnx"), number(&trained, "test_accuracy"));
    let quantized = scratch.result("quantize bars.onnx bars --out int8.picnn");
    assert_within(&quantized, "accuracy_after", 0.9..);
    assert_eq!(accuracy("int8.picnn"), number(&quantized, "accuracy_after"));
    scratch.ok("convert int8.picnn int8.onnx");
    assert_eq!(accuracy("int8.onnx"), accuracy("int8.picnn"));
}

#[test]
fn an_imported_model_takes_pictures_once_it_is_told_how() {
    let scratch = Scratch::new();
    scratch.write("torch.onnx", include_bytes!("../../../../tests/fixtures/exchange/torch-old.onnx"));
    pictures(&scratch, "shapes", &["a", "b", "c"], 4);
    for line in ["predict torch.onnx shapes", "eval torch.onnx shapes", "train shapes --from torch.onnx"] {
        scratch.refused(line, "--pixels");
    }
    scratch.refused("convert torch.onnx own.picnn --pixels 0,1 --mean 1,2", "3 channels");
    scratch.refused("convert torch.onnx own.picnn --classes a,b", "3 outputs");
    scratch.ok("convert torch.onnx own.picnn --pixels -1,1 --mean 0.1,0.2,0.3 --std 0.5 --classes a,b,c");
    assert!(["a", "b", "c"].contains(&scratch.result("predict own.picnn shapes")["label"].as_str().unwrap()));
    let loss = |model| number(&scratch.result(&format!("eval {model} shapes")), "loss");
    scratch.ok("train shapes --from own.picnn --epochs 30 --validation 0 --out tuned.picnn");
    assert!(loss("tuned.picnn") < loss("own.picnn"));
}

#[test]
fn classes_come_from_a_list_or_from_a_file() {
    let scratch = with_flowers();
    scratch.write("my,labels.txt", "0 ant\r\n1 bee\r\n2 wasp\r\n");
    for option in ["my,labels.txt", "ant,bee,wasp", "ant --classes bee --classes wasp"] {
        scratch.ok(&format!("convert flowers.picnn named.picnn --classes {option}"));
        assert_eq!(scratch.result("info named.picnn")["classes"], serde_json::json!(["ant", "bee", "wasp"]));
    }
    scratch.refused("convert flowers.picnn named.picnn --classes absent.txt", "cannot read absent.txt");
}

#[test]
fn an_imported_regression_has_no_accuracy_and_no_classes() {
    let scratch = Scratch::new();
    scratch.write("sums.onnx", include_bytes!("../../../../tests/fixtures/exchange/sums.onnx"));
    // It gives the sum and the difference of two values.
    let row = |index| {
        let [a, b] = [index % 7, index % 5].map(f64::from);
        format!("{a},{b},{},{}\n", a + b + 3.0, a - b + 3.0)
    };
    scratch.write("rows.csv", "a,b,u,v\n".to_owned() + &(0..70).map(row).collect::<String>());
    for option in ["", "--regression"] {
        let data = format!("rows.csv --label-column u,v {option}");
        let tested = scratch.result(&format!("eval sums.onnx {data}"));
        assert!(tested["accuracy"].is_null(), "{tested}");
        assert_within(&tested, "rmse", 2.999..3.001);
        let tuned =
            scratch.result(&format!("train {data} --test rows.csv --from sums.onnx --out tuned.picnn"));
        assert_within(&tuned, "test_rmse", ..2.9);
        assert!(scratch.result("predict tuned.picnn rows.csv --label-column u,v")["label"].is_null());
    }
    let line = "predict sums.onnx rows.csv --label-column u,v --regression";
    assert!(scratch.result(line)["label"].is_null());
    scratch.ok("convert sums.onnx sums.picnn --regression");
    assert!(scratch.result("predict sums.picnn rows.csv --label-column u,v")["label"].is_null());
}

#[test]
fn quantizing_needs_no_labels() {
    let scratch = with_flowers();
    let unlabelled = |row: &str| row.rsplit_once(',').unwrap().0.to_owned() + "\n";
    scratch.write("bare.csv", scratch.text("more.csv").lines().map(unlabelled).collect::<String>());
    scratch.ok("quantize flowers.picnn more.csv --out labelled.picnn");
    assert!(scratch.result("quantize flowers.picnn bare.csv --out bare.picnn")["accuracy_after"].is_null());
    assert!(scratch.read("bare.picnn") == scratch.read("labelled.picnn"));
    scratch.refused("quantize flowers.picnn more.csv --label-column lable --out typo.picnn", "\"lable\"");
    pictures(&scratch, "photos", &["a", "b"], 6);
    pictures(&scratch, "others", &["x", "y", "z"], 6);
    scratch.ok("train photos --out photos.picnn");
    for data in ["photos/a", "others"] {
        let result = scratch.result(&format!("quantize photos.picnn {data} --out int8.picnn"));
        assert!(result["accuracy_after"].is_null(), "{result}");
    }
}

#[test]
fn a_ruined_model_is_saved_only_by_force() {
    let scratch = Scratch::new();
    scratch.write("sums.onnx", include_bytes!("../../../../tests/fixtures/exchange/sums.onnx"));
    scratch.ok("convert sums.onnx sums.picnn --regression");
    // Their difference is far below a step of either value.
    let row = |index: u32| format!("{},{}\n", 1000 * index, 1000 * index + index % 3);
    scratch.write("rows.csv", (0..100).map(row).collect::<String>());
    let line = "quantize sums.picnn rows.csv --index-column no --out int8.picnn";
    scratch.refused(line, "--force");
    assert!(!scratch.path("int8.picnn").exists());
    assert_within(&scratch.result(&format!("{line} --force")), "deviation", 0.15..);
}

#[test]
fn shape_fixes_open_sides_and_each_output_is_listed() {
    let scratch = Scratch::new();
    scratch.write("open.onnx", include_bytes!("../../../../tests/fixtures/exchange/operators/open.onnx"));
    scratch.write("moves.onnx", include_bytes!("../../../../tests/fixtures/exchange/operators/moves.onnx"));
    scratch.write("row.csv", ["0.5"; 72].join(","));
    for line in [
        "info open.onnx",
        "bench open.onnx --repeat 1",
        "convert open.onnx a.picnn",
        "predict open.onnx row.csv",
    ] {
        scratch.refused(line, "--shape");
        scratch.ok(&format!("{line} --shape 6x4x3"));
    }
    assert_eq!(scratch.result("info a.picnn")["input"], serde_json::json!([6, 4, 3]));
    assert!(scratch.result("predict a.picnn row.csv")["outputs"].is_null());
    let outputs = scratch.result("predict moves.onnx row.csv")["outputs"].take();
    let sizes: Vec<_> = outputs.as_array().unwrap().iter().map(|one| one.as_array().unwrap().len()).collect();
    assert_eq!(sizes[..3], [96, 48, 96]);
}

#[test]
fn bgr_takes_its_means_with_blue_first() {
    let scratch = Scratch::new();
    scratch.write("block.onnx", include_bytes!("../../../../tests/fixtures/exchange/operators/block.onnx"));
    scratch.write("rgb.csv", ["10.5,100,200"; 24].join(","));
    scratch.write("bgr.csv", ["200,100,10.5"; 24].join(","));
    scratch.ok("convert block.onnx own.picnn --pixels 0,1 --mean 0.1,0.5,0.9");
    scratch.ok("convert block.onnx changed.picnn --pixels 0,1 --mean 0.1,0.5,0.9 --bgr");
    let score = |line| scratch.result(line)["scores"][0].as_f64().unwrap();
    assert!((score("predict own.picnn bgr.csv") - score("predict changed.picnn rgb.csv")).abs() < 1e-5);
    scratch.refused("convert own.picnn again.picnn --bgr", ".onnx or .tflite");
}

#[test]
fn an_int8_graph_of_many_outputs_is_described_and_timed() {
    let scratch = Scratch::new();
    scratch
        .write("a.tflite", include_bytes!("../../../../tests/fixtures/exchange/operators/moves-int8.tflite"));
    assert_within(&scratch.result("info a.tflite"), "infer_bytes", 1.0..);
    assert_within(&scratch.result("bench a.tflite --seconds 0.01"), "infer_us", 0.0..);
}
