//! Copies of a data set that differ only in how they are saved give the same model.

use std::fs;

use picnn_std::image;

use crate::made::{SHAPES, flowers, gzip, pictures, with_flowers};
use crate::scratch::Scratch;

#[track_caller]
fn model_of(scratch: &Scratch, data: &str) -> Vec<u8> {
    scratch.ok(&format!("train {data} --epochs 2 --out copy.picnn"));
    scratch.read("copy.picnn")
}

fn with_columns(table: &str, order: &[usize]) -> String {
    let line =
        |line: &str| order.iter().map(|&i| line.split(',').nth(i).unwrap()).collect::<Vec<_>>().join(",");
    table.lines().map(|row| line(row) + "\n").collect()
}

#[test]
fn tables() {
    let (scratch, table) = (Scratch::new(), flowers(20, 1));
    scratch.write("flowers.csv", &table);
    let model = model_of(&scratch, "flowers.csv");
    let mut rows: Vec<&str> = table.lines().collect();
    fastrand::Rng::with_seed(1).shuffle(&mut rows[1..]);
    for (name, copy) in [
        ("shuffled.csv", rows.join("\n").into_bytes()),
        ("first.csv", with_columns(&table, &[3, 0, 1, 2]).into()),
        (
            "excel.csv",
            format!("\u{feff}{}", table.replace(',', ";").replace('.', ",").replace('\n', "\r\n")).into(),
        ),
        ("titled.tsv", format!("Flowers\n\n{}", table.replace(',', "\t")).into()),
        ("packed.csv.gz", gzip(&table)),
    ] {
        scratch.write(name, copy);
        assert!(model_of(&scratch, name) == model, "{name}");
    }
    scratch.write("pair/my_data.csv", with_columns(&table, &[0, 1, 2]));
    scratch.write("pair/my_labels.csv", with_columns(&table, &[3]));
    for data in ["pair", "pair/my_data.csv", "pair/my_data.csv --labels pair/my_labels.csv"] {
        assert!(model_of(&scratch, data) == model, "{data}");
    }
    scratch.write("pair/other.csv", &table);
    scratch.refused("train pair", "several sets");
    scratch.write("pair/my_data.csv", &table);
    scratch.write("pair/my_labels.csv", "aster\nlily\nrose\n");
    assert!(model_of(&scratch, "pair/my_data.csv") == model, "a list of classes was taken for the labels");
}

#[test]
fn columns_in_another_order_are_matched_by_name_or_pointed_out() {
    let scratch = with_flowers();
    scratch.write("turned.csv", with_columns(&scratch.text("more.csv"), &[2, 3, 0, 1]));
    assert_eq!(
        scratch.result("eval flowers.picnn turned.csv"),
        scratch.result("eval flowers.picnn more.csv")
    );
    let run =
        scratch.ok("train turned.csv --test flowers.csv --json").says("\"height\" to \"width\"; their order");
    assert_eq!(run.last()["test_accuracy"], 1.0);
}

#[test]
fn pictures_under_other_names_and_in_other_formats() {
    let scratch = Scratch::new();
    pictures(&scratch, "photos", &SHAPES[..2], 8);
    let model = model_of(&scratch, "photos");
    for class in &SHAPES[..2] {
        for (index, extension) in ["bmp", "tiff", "webp", "PNG"].iter().cycle().take(8).enumerate() {
            let old = scratch.path(&format!("photos/{class}/{index}.png"));
            let new = scratch.path(&format!("photos/{class}/copy {}.{extension}", 9 - index));
            image::open(&old).unwrap().save(new).unwrap();
            fs::remove_file(old).unwrap();
        }
    }
    scratch.write("photos/disc/.DS_Store", "");
    assert!(model_of(&scratch, "photos") == model);
}
