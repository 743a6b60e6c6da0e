//! What is written, and what never is.

use std::fs;

use crate::made::{bars, pictures, with_flowers};

#[test]
fn an_unwritable_output_is_refused_before_training() {
    let scratch = with_flowers();
    fs::create_dir(scratch.path("folder.html")).unwrap();
    fs::create_dir(scratch.path("folder")).unwrap();
    let mut permissions = fs::metadata(scratch.path("flowers.picnn")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(scratch.path("flowers.picnn"), permissions).unwrap();
    for option in [
        "--out absent/a.picnn",
        "--out folder",
        "--out flowers.picnn",
        "--report absent/a.html",
        "--report folder.html",
    ] {
        scratch.refused(&format!("train flowers.csv {option}"), "cannot write");
    }
    scratch.refused("eval flowers.picnn more.csv --report absent/a.html", "cannot write");
}

#[test]
fn an_input_is_never_written_over() {
    let scratch = with_flowers();
    bars(&scratch, "train", 8);
    bars(&scratch, "t10k", 4);
    pictures(&scratch, "photos", &["a", "b"], 2);
    for name in ["link.picnn", "link.html"] {
        fs::hard_link(scratch.path("more.csv"), scratch.path(name)).unwrap();
    }
    for line in [
        "train bars --out bars/train-images-idx3-ubyte",
        "train bars --out ./bars/t10k-labels-idx1-ubyte",
        "train more.csv --out link.picnn",
        "train flowers.csv --test more.csv --out link.picnn",
        "train more.csv --report link.html",
        "eval flowers.picnn more.csv --report link.html",
        "show photos --png photos/a/0.png",
    ] {
        scratch.refused(line, "one of the files that this run reads");
    }
    scratch.refused("train more.csv --out more.csv", ".picnn, .xml or .onnx");
    scratch.refused("train --report more.csv", "must end in .html");
}

#[test]
fn the_default_name_never_replaces_a_file() {
    let scratch = with_flowers();
    scratch.write("model.picnn", "mine");
    for name in ["model-2.picnn", "model-3.picnn"] {
        assert_eq!(scratch.result("train flowers.csv --epochs 1")["model"], name);
    }
    assert_eq!(scratch.text("model.picnn"), "mine");
    assert_eq!(
        scratch.listing(),
        "flowers.csv flowers.picnn model-2.picnn model-3.picnn model.picnn more.csv"
    );
}

#[test]
fn a_run_that_diverges_leaves_the_old_model() {
    let scratch = with_flowers();
    let before = scratch.read("flowers.picnn");
    scratch.refused("train flowers.csv --lr 1e30 --out flowers.picnn", "diverged");
    assert!(scratch.read("flowers.picnn") == before);
}

#[test]
fn a_model_replaces_only_a_model() {
    let scratch = with_flowers();
    let others = [
        ("notes.txt", "a week's notes"),
        ("notes", "a week's notes"),
        ("notes.picnn", "a week's notes"),
        ("notes.onnx", "a week's notes"),
        ("boxes.xml", "<?xml version='1.0'?><annotation><picnn></picnn></annotation>"),
    ];
    for (name, text) in others {
        scratch.write(name, text);
        scratch.refused(&format!("train flowers.csv --epochs 1 --out {name}"), "not a model");
        scratch.refused(&format!("quantize flowers.picnn more.csv --out {name}"), "not a model");
        assert_eq!(scratch.run(&format!("convert flowers.picnn {name}")).code, Some(1));
        assert_eq!(scratch.text(name), text);
    }
    scratch.write("run.picnn.checkpoint", "a week's notes");
    for resume in ["", "--resume"] {
        scratch
            .refused(&format!("train flowers.csv --epochs 1 --out run.picnn {resume}"), "not a checkpoint");
    }
    assert_eq!(scratch.text("run.picnn.checkpoint"), "a week's notes");
    for name in ["model.picnn", "model.xml", "model.onnx"] {
        scratch.write(name, "");
        scratch.ok(&format!("convert flowers.picnn {name}"));
        scratch.ok(&format!("train flowers.csv --epochs 1 --out {name}"));
    }
    assert!(!scratch.listing().contains("lock"));
}
