//! `--report`.

mod browser;
mod regression;

use crate::made::{arrays, pictures, with_flowers};
use crate::scratch::Scratch;

#[track_caller]
fn assert_has(page: &str, pieces: &[&str]) {
    for piece in pieces {
        assert!(page.contains(piece), "the page lacks {piece:?}");
    }
    for piece in ["<script", "href=", "url(", "@import", ">NaN", "\"NaN", "NaN%", "<i>"] {
        assert!(!page.contains(piece), "the page has {piece:?}");
    }
    assert_eq!(page.matches("src=\"").count(), page.matches("src=\"data:image/png;base64,").count());
}

/// `page.html`, on a model that has learned too little to be right.
fn with_picture_report() -> Scratch {
    let scratch = Scratch::new();
    pictures(&scratch, "photos", &["<i>a&b", "猫"], 20);
    scratch.ok("train photos --epochs 2 --validation 0.5 --report page.html");
    scratch
}

#[test]
fn pictures_get_every_section_and_names_stay_text() {
    let page = with_picture_report().text("page.html");
    let sections =
        ["Learning curves", "Confusion matrix", "Worst mistakes", "kernels", "the validation part"];
    assert_has(&page, &sections);
    assert_has(
        &page,
        &["&lt;i&gt;a&amp;b", "猫", "alt=\"photos/", "alt=\"kernel 16\"", "<dt>samples</dt><dd>20</dd>"],
    );
}

#[test]
fn its_validation_part_is_the_trainers() {
    let scratch = with_picture_report();
    let epoch = scratch.ok("train photos --epochs 1 --validation 0.5 --report page.html").out;
    let accuracy = epoch.split_whitespace().find(|word| word.ends_with('%')).unwrap();
    assert_has(&scratch.text("page.html"), &[&format!("<dt>accuracy</dt><dd>{accuracy}</dd>")]);
    scratch.ok("train photos --epochs 0 --validation 0 --report page.html");
    assert_has(&scratch.text("page.html"), &["the training data", "<dt>samples</dt><dd>40</dd>"]);
}

#[test]
fn eval_finds_the_wrong_label_and_has_no_curves() {
    let scratch = with_flowers();
    scratch.write("wrong.csv", scratch.text("more.csv").replacen("rose", "aster", 1));
    scratch.ok("eval flowers.picnn wrong.csv --report page.html");
    let page = scratch.text("page.html");
    assert_has(&page, &["<bdi>wrong.csv:22</bdi>", "96.67%", ">height</td>"]);
    assert_eq!((page.matches("taken for").count(), page.contains("Learning curves")), (1, false));
}

#[test]
fn signals_in_hundreds_of_classes_make_a_small_page() {
    let scratch = Scratch::new();
    let sample =
        |index: usize| ((0..32).map(|step| ((index * step) as f32).sin()).collect(), (index % 300) as f32);
    arrays(&scratch, "train", 1200, "16, 2", sample);
    scratch.ok("train arrays --epochs 1 --report page.html");
    let page = scratch.text("page.html");
    assert_has(&page, &["most confused of 300 classes", "weakest classes", "class=\"signal\""]);
    assert!(page.len() < 200_000, "{} bytes", page.len());
}

#[cfg(target_os = "linux")]
#[test]
fn it_does_not_hold_every_samples_outputs() {
    let scratch = Scratch::new();
    // The outputs are 400 MB.
    let rows: String = (0..20_000).map(|row| format!("{row},{},class{}\n", row % 7, row % 5000)).collect();
    scratch.write("many.csv", format!("a,b,label\n{rows}"));
    scratch.write(
        "net.toml",
        "input = [2]\nlayers = [{ type = 'dense', units = 5000, activation = 'softmax' }]",
    );
    scratch.ok("train many.csv --net net.toml --epochs 0 --validation 0 --out m.picnn");
    let (_, peak) = scratch.measured("eval m.picnn many.csv --report page.html", "VmHWM");
    assert!(peak < 100 << 20, "{peak} bytes");
    assert_has(&scratch.text("page.html"), &["most confused of 5000 classes"]);
}
