//! Class names from a file.

use picnn_std::{Layer, Result};

use crate::support::*;

fn names(text: impl AsRef<[u8]>, outputs: usize) -> Result<Vec<String>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let mut model = build([1, 1, 1], &[Layer::dense(outputs)]);
    model.load_class_names(&file).map(|()| model.class_names().to_vec())
}

#[test]
fn a_list_is_read_however_it_is_written() {
    for text in [
        "cat\nsea lion\ndog",
        "\u{feff}cat\r\nsea lion \r\ndog\r\n\r\n",
        "cat\rsea lion\rdog\r",
        "0 cat\n1 sea lion\n2 dog\n",
        "2: dog\n0: 'cat',\n1: \"sea lion\"\n",
        "1. cat\n2. sea lion\n3. dog\n",
        "0,cat\n1,sea lion\n2,dog\n",
        "cat, sea lion, dog\n",
        "background\ncat\nsea lion\ndog\n",
        "0  __background__\n1  cat\n2  sea lion\n3  dog\n",
    ] {
        assert_eq!(names(text, 3).unwrap(), ["cat", "sea lion", "dog"], "{text:?}");
    }
    let wide: Vec<u8> = "\u{feff}café\r\ntea".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(names(wide, 2).unwrap(), ["café", "tea"]);
}

#[test]
fn commas_and_numbers_that_are_part_of_a_name_stay() {
    for list in [
        ["tench, Tinca tinca", "goldfish, Carassius auratus"],
        ["1 euro", "2 euro"],
        ["5 kg", "10 lb"],
        ["1", "0"],
        ["background", "person"],
    ] {
        assert_eq!(names(list.join("\n"), 2).unwrap(), list);
    }
}

#[test]
fn imagenet_gets_the_background_that_its_model_has() {
    let list: String = (0..1000).map(|class| format!("thing {class}\n")).collect();
    assert_eq!(names(&list, 1001).unwrap()[..2], ["background", "thing 0"]);
    assert_eq!(names(&list, 1000).unwrap()[0], "thing 0");
}

#[test]
fn any_other_count_is_refused() {
    for (text, count) in [("", 0), ("cat\ndog", 2), ("name\ncat\ndog\nbird", 4)] {
        assert_refused(names(text, 3), &[&format!("{count} names"), "3 classes"]);
    }
}
