//! Picture files.

use std::fs::File;

use picnn_std::image::codecs::jpeg::JpegEncoder;
use picnn_std::image::{ExtendedColorType, ImageEncoder, imageops};
use picnn_std::{Dataset, Network, Trainer};
use serde_json::{Value, json};

use crate::support::pictures::page;
use crate::support::rig::Rig;

#[test]
fn completions_name_the_options() {
    let output = std::process::Command::new(crate::support::rig::PROGRAM).arg("--completions=bash").output();
    assert!(String::from_utf8(output.unwrap().stdout).unwrap().contains("--active-low"));
}

#[test]
fn each_is_read_by_itself_and_a_bad_one_stops_no_other() {
    let rig = Rig::new();
    for (name, text) in [("a.png", "307"), ("b.jpg", ""), ("c.png", "7")] {
        page(text, 320, 240).save(rig.path(name)).unwrap();
    }
    rig.write("bad.png", "no picture");
    let ended = rig.run("--json --source a.png bad.png b.jpg missing.jpg . c.png");
    let ended = ended.failed("bad.png").failed("missing.jpg").failed(". is a folder");
    assert_eq!(ended.all("source"), ["a.png", "b.jpg", "c.png"]);
    assert_eq!(ended.all("text"), ["307", "", "7"]);
    assert!(ended.all("ms").iter().all(Value::is_f64));

    let plain = rig.run("--source b.jpg c.png").succeeded().output;
    assert!(plain[0] == "b.jpg: nothing" && plain[1].starts_with("c.png: 7 ("), "{plain:?}");
}

#[test]
fn a_photograph_is_turned_as_its_exif_says() {
    let (rig, lying) = (Rig::new(), imageops::rotate270(&page("37", 320, 240)));
    let mut jpeg = JpegEncoder::new(File::create(rig.path("phone.jpg")).unwrap());
    jpeg.set_exif_metadata(b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0".into())
        .unwrap();
    jpeg.write_image(&lying, 240, 320, ExtendedColorType::L8).unwrap();
    assert_eq!(rig.run("--json --source phone.jpg").succeeded().all("text"), ["37"]);
}

#[test]
fn a_region_is_of_the_turned_frame_and_so_are_the_boxes() {
    let rig = Rig::new();
    imageops::rotate270(&page("37", 320, 240)).save(rig.path("a.png")).unwrap();
    let ended = rig.run("--json --source a.png --rotation 90 --region 0.5,0.1,0.5,0.9").succeeded();
    assert_eq!(ended.all("text"), ["7"]);
    let digit = &ended.all("digits")[0][0];
    assert_eq!(digit["digit"], json!(7));
    for (place, drawn) in [179, 72, 64, 103].into_iter().enumerate() {
        assert!(digit["box"][place].as_i64().unwrap().abs_diff(drawn) <= 8, "{digit}");
    }
}

#[test]
fn the_smallest_pictures_and_regions_give_nothing() {
    let rig = Rig::new();
    page("", 1, 1).save(rig.path("dot.png")).unwrap();
    page("7", 320, 240).save(rig.path("a.png")).unwrap();
    let ended = rig.run("--json --source dot.png a.png --region 0.9999,0,0.0001,1").succeeded();
    assert_eq!(ended.all("text"), ["", ""]);
    rig.run("--source a.png --region 100,100,200,200").failed("fractions");
}

#[test]
fn a_model_of_strokes_gets_the_ink_centred_unless_frames_are_to_stay_as_they_are() {
    let rig = Rig::new();
    let digits = Dataset::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../../assets/digits")).unwrap();
    let mut model = Network::for_data(&digits).unwrap().build(1).unwrap();
    Trainer::new().epochs(1).threads(1).fit(&mut model, &digits).unwrap();
    model.save(rig.path("digits.picnn")).unwrap();
    for digit in ["0", "3"] {
        page(digit, 320, 240).save(rig.path(&format!("{digit}.png"))).unwrap();
    }
    let line = "--json --source 0.png 3.png --model digits.picnn";
    let prepared = rig.run(line).succeeded();
    assert_eq!(prepared.all("label"), ["0", "3"]);
    assert_eq!(prepared.messages.matches("--as-is").count(), 1);
    let as_is = rig.run(&format!("{line} --as-is")).succeeded();
    assert!(as_is.all("confidence") != prepared.all("confidence") && !as_is.messages.contains("--as-is"));
    let half = rig.run(&format!("{line} --half")).succeeded();
    assert_eq!(half.all("label"), ["0", "3"]);
    assert_eq!(
        half.messages.contains("no half precision"),
        picnn_std::core::HalfPrecision::detect().is_none()
    );
}
