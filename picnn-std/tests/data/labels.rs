//! How labels become classes or values, and labels in a file of their own.

use picnn_std::data::{DataError, Dataset, MatchLabels, Reader};

use crate::{Scratch, assert_noted, assert_refused, idx, labels, npy};

/// Reads `labels` for `count` samples.
fn read(reader: Reader, count: usize, labels: impl AsRef<[u8]>) -> Result<Dataset, DataError> {
    let scratch = Scratch::new();
    reader.labels(scratch.write("y", labels)).open(scratch.write("x.csv", "5,7\n".repeat(count)))
}

fn open(count: usize, labels: impl AsRef<[u8]>) -> Result<Dataset, DataError> {
    read(Reader::new(), count, labels)
}

#[test]
fn classes_are_numbered_whatever_the_order() {
    assert_eq!(open(6, "10\n3\n3.0\n 3\n-1\n-0\n").unwrap().class_names(), ["-1", "0", "3", "10"]);
    assert_eq!(open(4, "b\nankle boot\n7\nB\n").unwrap().class_names(), ["7", "B", "ankle boot", "b"]);
    assert_eq!(labels(&open(4, "target\nnoise\ntarget\nnoise\n").unwrap()), "target noise target noise");
}

#[test]
fn fractions_or_the_option_mean_regression() {
    assert_eq!(labels(&open(2, "1\n2.5\n").unwrap()), "[1.0] [2.5]");
    assert_eq!(labels(&read(Reader::new().regression(true), 2, "1\n2\n").unwrap()), "[1.0] [2.0]");
    assert_eq!(labels(&open(2, "0.25,0.75\n1,0\n").unwrap()), "[0.25, 0.75] [1.0, 0.0]");
    assert_refused(open(30, (0..30).map(|i| format!("{}\n", i * i)).collect::<String>()), "--regression");
    assert_refused(open(2, "1,5\n2,5\n"), "2 columns of labels");
}

#[test]
fn every_kind_of_file_gives_the_same_labels() {
    let wide = [2_i64, 0, 1].map(i64::to_le_bytes).concat();
    let letters = ['2', '0', '1'].map(|letter| u32::from(letter).to_le_bytes()).concat();
    let texts = [
        "2\r\n0\r\n1",
        "answer\n2\n0\n1\n",
        "id,label\n7,2\n8,0\n9,1\n",
        ",0\n0,2\n1,0\n2,1\n",
        "0,0,1\n1,0,0\n0,1,0\n",
    ];
    let arrays =
        [idx(&[3], &[2, 0, 1]), npy("<i8", "False", "(3,)", &wide), npy("<U1", "False", "(3, 1)", &letters)];
    for contents in texts.map(Vec::from).into_iter().chain(arrays) {
        assert_eq!(labels(&open(3, &contents).unwrap()), "2 0 1", "{:?}", String::from_utf8_lossy(&contents));
    }
}

#[test]
fn slips_are_refused_or_noted() {
    assert_refused(open(3, "1\n2\n"), "y: expected a label for each of 3 samples, found 2");
    assert_refused(open(2, "1\n2\n1\n"), "found 3");
    assert_refused(open(3, "l\n2\n1\n"), "y:1: expected a number as the label, found \"l\"");
    assert_refused(open(5, "1\nNA\n2\nNA\n1\n"), "y:2:");
    let data = open(7, "cat\ncat\ncat\ncat!\ndog\ndog\ndog\n").unwrap();
    assert_noted(&data, "\"cat\" and \"cat!\"");
    assert_noted(&data, "only one sample: \"cat!\"");
}

#[test]
fn two_files_are_paired_by_their_keys() {
    let scratch = Scratch::new();
    let samples = scratch.write("x.csv", "id,a,b\n1,5,6\n2,7,8\n");
    let open = |labels| Dataset::from_csv(&samples, scratch.write("y.csv", labels));
    assert_eq!(labels(&open("id,kind\n1,oak\n2,elm\n").unwrap()), "oak elm");
    assert_eq!(labels(&open("id,kind\n2,elm\n1,oak\n").unwrap()), "oak elm");
    assert_eq!(labels(&open("kind,ID\nelm,2.0\noak,1.0\n").unwrap()), "oak elm");
    assert_refused(open("id,kind\n2,elm\n3,oak\n"), "a label for \"1\"");
}

#[test]
fn numbers_out_of_order_need_the_option_whatever_they_are_called() {
    let rows = |row: fn(usize) -> String| (0..15).map(|place| row((place + 5) % 15)).collect::<String>();
    let tables = [
        "id,label\n".to_owned() + &rows(|key| format!("{},{}\n", 10 * key, key / 5)),
        "n,y\n".to_owned() + &rows(|key| format!("{key},{}\n", key / 5)),
        "label,sample\n".to_owned() + &rows(|key| format!("{},{}\n", key / 5, key + 1)),
        rows(|key| format!("{key},{}\n", key / 5)),
    ];
    for table in tables {
        assert_refused(open(15, &table), "--match-labels");
        let first = |by| labels(&read(Reader::new().match_labels(by), 15, &table).unwrap().select(&[0, 14]));
        assert_eq!([first(MatchLabels::Key), first(MatchLabels::Order)], ["0 2", "1 0"], "{table}");
    }
}

#[test]
fn a_header_never_becomes_a_label() {
    for header in ["species", "y", "0"] {
        let table = format!("{header}\n{}", "cat\ndog\n".repeat(3));
        assert_eq!(labels(&open(6, &table).unwrap()), "cat dog cat dog cat dog");
        assert_refused(open(7, &table), "may be a header");
    }
}

#[test]
fn spellings_of_a_name_are_one_class_but_for_single_letters() {
    let names = "cat\nCat\nCAT\ncat.\nｃａｔ\ncat\ndog\n";
    assert_eq!(open(7, names).unwrap().class_names(), ["cat", "dog"]);
    assert_eq!(read(Reader::new().keep_case(true), 7, names).unwrap().class_names().len(), 6);
    assert_eq!(open(4, "a\nA\nsign_b\nsign_B\n").unwrap().class_names(), ["A", "a", "sign_B", "sign_b"]);
}
