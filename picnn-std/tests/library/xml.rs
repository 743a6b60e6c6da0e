//! Models as XML.

use std::fs;

use picnn_std::{Model, Trainer};

use crate::model_files::awkward_model;
use crate::support::*;

#[track_caller]
fn assert_opens_as(contents: impl AsRef<[u8]>, model: &Model) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("model.XML"), contents).unwrap();
    assert!(Model::load(folder.path().join("model.XML")).unwrap().to_bytes() == model.to_bytes());
}

#[test]
fn a_model_comes_back_to_the_bit() {
    for model in [awkward_model(), plain(), regressor(2)] {
        assert_opens_as(model.to_xml().unwrap(), &model);
    }
}

#[test]
fn it_trains_on_as_the_original_does() {
    let further = |model| trained(model, Trainer::new().epochs(1), &bars(30));
    let model = further(elaborate());
    assert!(
        further(Model::from_xml(&model.to_xml().unwrap()).unwrap()).to_bytes() == further(model).to_bytes()
    );
}

#[test]
fn names_stay_text() {
    let mut model = plain();
    for names in [
        ["\"/><class name=\"x", "<!-- ]]> &amp; &#0; '", "<script>alert(1)</script>"],
        ["", " two  spaces ", "a\tb\nc\r\nd\u{85}\u{2028}"],
    ] {
        model.set_class_names(names).unwrap();
        let text = model.to_xml().unwrap();
        assert_eq!(Model::from_xml(&text).unwrap().class_names(), names);
        // Other readers would turn these into spaces.
        assert!(!text.contains(['\t', '\r']) && !text.contains("b\nc"));
    }
    model.set_class_names(["bell\u{7}", "b", "c"]).unwrap();
    assert_refused(model.to_xml(), &["bell", ".picnn"]);
}

#[test]
fn it_survives_other_tools() {
    let model = awkward_model();
    let text = model.to_xml().unwrap();
    for resaved in [
        text.replace('\n', "\r\n"),
        format!("\u{feff}{text}"),
        text.replace('"', "'"),
        text.replace("/>", " />").replace("\n ", "\n\t"),
        text.split_whitespace().collect::<Vec<_>>().join(" ").replace("> <", "><"),
        text.split_once('\n').unwrap().1.into(),
        text.replace('一', "&#19968;").replace('😀', "&#x1F600;"),
        text.replace("<layer", "<!-- a layer --><layer").replace("\n      ", " <!-- eight more -->\n"),
        text.replace("<biases>", "<biases><![CDATA[").replace("</biases>", "]]></biases>"),
        text.replace("<layer type=\"flatten\"/>", "<layer type=\"flatten\">\n</layer>"),
        text.replace("<picnn ", "<!DOCTYPE picnn>\n<picnn "),
    ] {
        assert!(resaved != text);
        assert_opens_as(resaved, &model);
    }
    let wide = format!("\u{feff}{}", text.replace("UTF-8", "UTF-16"));
    assert_opens_as(Vec::from_iter(wide.encode_utf16().flat_map(u16::to_le_bytes)), &model);
}

#[test]
fn faults_are_named() {
    let mut model = regressor(1);
    model.theta_mut().fill(0.5);
    let text = model.to_xml().unwrap();
    let faults: [(_, _, &[&str]); _] = [
        ("0.5 ", "", &["layer 1's <weights>", "31 numbers", "32"]),
        ("0.5 ", "0,5 ", &["layer 1's <weights>", "0,5"]),
        ("0.5 ", "NaN ", &["layer 1's <weights>", "NaN"]),
        ("0.5 ", "1e99 ", &["layer 1's <weights>", "1e99"]),
        ("units=", "unit=", &["layer 1", "`unit`"]),
        ("units=\"16\"", "units=\"99999\"", &["layer 1", "199998"]),
        ("version=\"1\"", "version=\"3\" quantised=\"yes\"", &["version 3", "update picnn"]),
        ("pictures=\"no\"", "pictures=\"maybe\"", &["maybe", "on_dark"]),
        ("</weights>", "</wrong>", &["line 8", "wrong"]),
    ];
    for (old, new, words) in faults {
        assert_refused(Model::from_xml(&text.replacen(old, new, 1)), words);
    }
    for end in 0..text.trim_end().len() {
        assert!(Model::from_xml(&text[..end]).is_err(), "cut at {end}");
    }
}
