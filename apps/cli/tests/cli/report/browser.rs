//! Reports in headless Chromium.

use std::process::Command;

use picnn_std::image;

use super::with_picture_report;
use crate::scratch::{Run, Scratch};

const PHONE: u32 = 390;
const DESKTOP: u32 = 1100;

/// Opens a page of the folder, and gives what Chromium prints.
fn chromium(scratch: &Scratch, page: &str, options: &[&str]) -> String {
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync --user-data-dir=profile \
        --disable-background-networking --disable-component-update";
    let mut browser = Command::new("chromium");
    browser.current_dir(scratch.path(".")).args(flags.split(' ')).args(options);
    // Chromium cannot start its sandbox as root.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&scratch.path(page).metadata().unwrap()) == 0 {
        browser.arg("--no-sandbox");
    }
    browser.arg(format!("file://{}", scratch.path(page).display()));
    Run::from(browser.output().unwrap()).succeeded().out
}

/// What `layout.js` finds in `page.html` at that width. It is put in a frame, since a window cannot be so narrow.
fn layout(scratch: &Scratch, width: u32) -> serde_json::Value {
    let script = include_str!("layout.js");
    let frame = format!("<iframe src=page.html width={width} height=9000 onload=measure(this)></iframe>");
    scratch.write("frame.html", format!("<!doctype html><script>{script}</script>{frame}"));
    let page = chromium(scratch, "frame.html", &["--allow-file-access-from-files", "--dump-dom"]);
    let found = page.rsplit_once("<body>").unwrap().1.split_once("</body>").unwrap().0;
    serde_json::from_str(found).unwrap_or_else(|_| panic!("{found}"))
}

/// Insists that all of the page can be read on a phone and on a desktop. Gives the tables that scroll on each.
#[track_caller]
fn assert_legible(scratch: &Scratch) -> [String; 2] {
    [PHONE, DESKTOP].map(|width| {
        let found = layout(scratch, width);
        assert_eq!(found["faults"], serde_json::json!([]), "at {width} px");
        found["scrolling"].as_str().unwrap().to_owned()
    })
}

/// `page.html`, on a table with long names for its columns, whose label is given by each row's number.
fn with_table_report(options: &str, label: impl Fn(usize) -> String) -> Scratch {
    let scratch = Scratch::new();
    let mut random = fastrand::Rng::with_seed(1);
    let mut table =
        "temperature_of_the_north_bearing_in_celsius_mean,age,latitude of the station\n".to_owned();
    for row in 0..300 {
        table += &format!("{},{},{}\n", random.f32(), random.f32(), label(row));
    }
    scratch.write("a-table-with-a-name-that-is-longer-than-a-phone-is-wide.csv", table);
    let data = "a-table-with-a-name-that-is-longer-than-a-phone-is-wide.csv --label-column last";
    scratch.ok(&format!("train {data} {options} --epochs 2 --validation 0.5 --report page.html"));
    scratch
}

#[test]
#[ignore = "needs chromium on the PATH"]
fn curves_and_pictures_are_drawn() {
    let scratch = with_picture_report();
    chromium(&scratch, "page.html", &["--window-size=1100,2000", "--screenshot=seen.png"]);
    let seen = image::open(scratch.path("seen.png")).unwrap().into_rgb8();
    let count = |test: &dyn Fn([u8; 3]) -> bool| seen.pixels().filter(|pixel| test(pixel.0)).count();
    assert!(count(&|pixel| pixel == [0x24, 0x65, 0xc8]) > 300, "the curves are missing");
    assert!(
        count(&|[red, green, blue]| green > red.max(blue).saturating_add(10)) > 5000,
        "the pictures are missing"
    );
    assert_legible(&scratch);
}

#[test]
#[ignore = "needs chromium on the PATH"]
fn long_names_are_whole_and_a_matrix_says_when_it_scrolls() {
    for (classes, scrolls_on_a_phone) in [(2, false), (12, true), (30, true)] {
        let name = |row| format!("Tomato___Spider_mites_of_kind_{}_on_the_upper_leaves", row % classes);
        let [phone, desktop] = assert_legible(&with_table_report("", name));
        assert_eq!(phone.contains("matrix"), scrolls_on_a_phone, "{classes} classes");
        assert!(classes > 12 || !desktop.contains("matrix"), "{classes} classes");
    }
}

#[test]
#[ignore = "needs chromium on the PATH"]
fn long_numbers_fit_their_axes() {
    for (least, step) in [(51.507, 1e-6), (-122.4194, 1e-6), (1.7e9, 100.0)] {
        assert_legible(&with_table_report("--regression", |row| (least + step * row as f64).to_string()));
    }
}
